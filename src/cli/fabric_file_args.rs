//! The flags of every command whose result is a fabric file.

use std::fmt::Display;

use serde_json::{Value, json};

use super::output::{self, FabricOutput};
use super::result_args::ResultArgs;
use crate::error::Result;
use crate::fabric::Fabric;
use crate::text::{FileKind, Source};

#[derive(clap::Args)]
pub(super) struct FabricFileArgs {
    #[command(flatten)]
    pub result: ResultArgs,
    /// Replace the output file even if it was written or edited by hand
    #[arg(long, requires = "output")]
    force: bool,
}

impl FabricFileArgs {
    /// Refuses to replace a file that somebody may have worked on. JSON has no mark of its origin,
    /// so it may replace any file but a fabric file.
    pub fn require_replaceable(&self, command: &'static str) -> Result<()> {
        let is_fabric_file = |old: Source| FileKind::of(&old.text) == Some(FileKind::Fabric);
        let old = self.result.path().filter(|path| output::replaces_a_file(path));
        if self.result.json && !old.is_some_and(|it| Source::read(it).is_ok_and(is_fabric_file)) {
            return Ok(());
        }
        self.output(command).require_replaceable()
    }

    /// Writes the `text` of the file that `command` has made, or with `--json` the `object`.
    pub fn write(
        &self,
        command: &'static str,
        text: &dyn Display,
        object: &dyn Fn() -> Result<Value>,
    ) -> Result<()> {
        if !self.result.json {
            return self.output(command).write(text);
        }
        self.require_replaceable(command)?;
        let mut object = object()?;
        object["fabric_file"] = text.to_string().into();
        self.result.print_object(&object)
    }

    fn output(&self, command: &'static str) -> FabricOutput<'_> {
        FabricOutput { path: self.result.path(), command, force: self.force }
    }
}

/// The keys that the objects of all these commands have, besides `fabric_file`.
pub(super) fn fabric_json(fabric: &Fabric) -> Value {
    let switches = fabric.list_switches().map(|it| json!({ "name": it.name, "model": it.model }));
    let endpoints = fabric
        .list_endpoints()
        .map(|it| json!({ "name": it.name, "id": it.id_is_given.then_some(it.id) }));
    let links = fabric.list_links().map(|link| json!(link.ends.map(|end| end.to_string())));
    json!({
        "switches": switches.collect::<Value>(),
        "endpoints": endpoints.collect::<Value>(),
        "links": links.collect::<Value>(),
    })
}
