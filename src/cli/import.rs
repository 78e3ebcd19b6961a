//! `rioroute import`

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::exit::Status;
use super::fabric_file_args::{FabricFileArgs, fabric_json};
use super::output;
use super::paths::refuse_clashes;
use super::result_args::{diagnostic_list, file_text};
use crate::error::Result;
use crate::import::{ImportOptions, Imported, import};
use crate::text::counted;

/// Convert a configuration of IDT's fabric management daemon, and find its faults
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rioroute import fmd.conf -o fabric.toml --routes-out fabric.routes
  rioroute route fabric.toml --routes fabric.routes -o whole.routes   Replace the faulty routes
  rioroute import fmd.conf --model MAIN_SWITCH=cps1848                Correct a switch's type

Faulty routes are written as comments, and make the status 1.")]
pub(super) struct Args {
    /// The daemon's configuration file
    conf: PathBuf,
    #[command(flatten)]
    pub file: FabricFileArgs,
    /// Write the routes that the daemon's tables give to this file
    #[arg(long, value_name = "FILE")]
    routes_out: Option<PathBuf>,
    /// The model of the switches with this name or type; may be repeated
    #[arg(long, value_name = "NAME=MODEL", value_parser = name_and_model)]
    model: Vec<(String, String)>,
}

/// Tries the choice at once, so that an unknown model is reported as a bad argument.
fn name_and_model(text: &str) -> std::result::Result<(String, String), String> {
    let (name, model) = text.rsplit_once('=').ok_or("write NAME=MODEL")?;
    ImportOptions::default().set_model(name, model).map_err(|error| {
        let fault = &error.diagnostics()[0];
        format!("{}; {}", fault.message(), fault.remedy().unwrap_or_default())
    })?;
    Ok((name.to_owned(), model.to_owned()))
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let fabric_out = args.file.result.path().unwrap_or(Path::new("-"));
    refuse_clashes(&[Some(&args.conf)], &[Some(fabric_out), args.routes_out.as_deref()])?;
    let mut options = ImportOptions::default();
    for (name, model) in &args.model {
        options.set_model(name, model)?;
    }
    let imported = import(&args.conf, &options)?;
    let routes =
        output::prepare_extra(args.routes_out.as_deref(), &|out| imported.write_routes(out))?;
    args.file.write("import", &imported.description, &|| Ok(object(&imported)))?;
    routes.commit()?;
    output::tell_each(imported.warnings().iter().chain(imported.faults()));
    output::tell(summary(&imported));
    Ok(Status::of_verdict(imported.faults().is_empty()))
}

fn object(imported: &Imported) -> Value {
    let mut object = fabric_json(imported.fabric());
    object["routes"] = imported.route_count().into();
    object["routes_file"] = file_text(&|out| imported.write_routes(out));
    object["problems"] = diagnostic_list(imported.faults());
    object["warnings"] = diagnostic_list(imported.warnings());
    object
}

fn summary(imported: &Imported) -> String {
    let fabric = imported.fabric();
    let left_out = match imported.refused_routes().len() {
        0 => String::new(),
        count => format!("; left out {}", counted(count, "faulty route")),
    };
    format!(
        "imported {}, {}, {} and {}{left_out}",
        counted(fabric.list_switches().count(), "switch"),
        counted(fabric.list_endpoints().count(), "endpoint"),
        counted(imported.route_count(), "route"),
        counted(fabric.list_groups().count(), "multicast group"),
    )
}
