//! `--json` and `-o`, which every command that gives a result takes.

use std::cell::Cell;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::output;
use crate::error::{Diagnostic, ErrorKind, Result};
use crate::plan::Plan;
use crate::text::Content;

/// The value of `format` in the objects that the commands make. A new key does not change it.
const FORMAT: u32 = 1;

#[derive(clap::Args, Default)]
pub(super) struct ResultArgs {
    /// Print the result as one JSON object, for a program to read
    #[arg(long)]
    pub json: bool,
    /// Write the result to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[arg(skip)]
    is_printed: Cell<bool>,
}

impl ResultArgs {
    pub fn on_standard_output(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    /// The file of `-o`, for `refuse_clashes`.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref()
    }

    /// A command that changes hardware asks this first, so that it cannot fail at its very end.
    pub fn require_writable(&self) -> Result<()> {
        let file = self.path().filter(|&path| !path.exists() || output::replaces_a_file(path));
        output::prepare_extra(file, &|_| Ok(())).map(drop)
    }

    /// Prints `text`, which has its own line ends, or else the object with `format` added.
    pub fn print(&self, text: &dyn Display, object: &dyn Fn() -> Value) -> Result<()> {
        self.write(text, &|out| Ok(serde_json::to_writer_pretty(out, &with_format(object()))?))
    }

    /// As `print`, for a caller that has seen `--json`.
    pub fn print_object(&self, object: &Value) -> Result<()> {
        self.print(&"", &|| object.clone())
    }

    /// As `print`, for a result of the library, which serialises its own `format`.
    pub fn print_serialized(&self, result: &(impl Display + Serialize)) -> Result<()> {
        self.write(result, &|out| Ok(serde_json::to_writer_pretty(out, result)?))
    }

    /// Prints a plan as a script, or in the form of `compile --json`.
    pub fn print_plan(&self, plan: &Plan) -> Result<()> {
        self.is_printed.set(true);
        output::write(self.path(), &|out| {
            if self.json { plan.write_json(out) } else { plan.write_script(out) }
        })
    }

    /// Prints `text`, or else what `object` writes and a line end.
    pub fn write(&self, text: &dyn Display, object: Content<'_>) -> Result<()> {
        self.is_printed.set(true);
        output::write(self.path(), &|out| {
            if !self.json {
                return write!(out, "{text}");
            }
            object(out)?;
            writeln!(out)
        })
    }

    /// Passes on the outcome of a command. If a negative verdict has stopped it before it had a
    /// result, `--json` prints the reasons, so that there is an object whenever the status is 1.
    pub fn conclude<T>(&self, outcome: Result<T>) -> Result<T> {
        if let Err(error) = &outcome
            && error.kind() == ErrorKind::Verdict
            && self.json
            && !self.is_printed.get()
        {
            self.print_object(&json!({ "problems": diagnostic_list(error.diagnostics()) }))?;
        }
        outcome
    }
}

/// Adds the key `format` to an object. A command that prints an object a line calls it for each.
pub(super) fn with_format(mut object: Value) -> Value {
    object["format"] = FORMAT.into();
    object
}

/// The text of a file, for an object that holds it.
pub(super) fn file_text(write: Content<'_>) -> Value {
    let mut bytes = Vec::new();
    write(&mut bytes).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&bytes).into()
}

/// Faults or warnings as a JSON list. Each has `rule`, `message`, `notes` and `remedy`.
pub(super) fn diagnostic_list(diagnostics: &[Diagnostic]) -> Value {
    let entry = |diagnostic: &Diagnostic| {
        json!({
            "rule": diagnostic.code(),
            "message": diagnostic.message(),
            "notes": diagnostic.notes().collect::<Value>(),
            "remedy": diagnostic.remedy(),
        })
    };
    diagnostics.iter().map(entry).collect()
}
