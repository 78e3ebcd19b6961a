//! `rioroute chips`

use std::path::PathBuf;

use super::output;
use crate::error::Result;
use crate::fabric::{Evidence, ModelInfo, PortSet, switch_models};
use crate::text::in_columns;

/// List the switch models and their limits
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rioroute chips\n  rioroute chips my-chip.toml")]
pub(super) struct Args {
    /// Chip files of your own, to check and list too
    files: Vec<PathBuf>,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let models = switch_models(&args.files)?;
    let heading = [
        "model",
        "chip",
        "family",
        "identity",
        "ports",
        "tables",
        "masks",
        "rests on",
        "16-bit IDs",
    ];
    let rows: Vec<[String; 9]> =
        [heading.map(String::from)].into_iter().chain(models.into_iter().map(row)).collect();
    output::write(None, |out| in_columns(&rows).try_for_each(|line| writeln!(out, "{line}")))
}

fn row(model: ModelInfo) -> [String; 9] {
    let evidence = match model.evidence {
        Evidence::VendorTrace => "vendor trace",
        Evidence::Driver => "driver source",
        Evidence::Specification => "specification",
        Evidence::User => "your file",
    };
    let ports = if model.needs_port_count {
        format!("up to {}", model.most_ports)
    } else {
        PortSet::from_iter(model.ports).to_string()
    };
    [
        model.name,
        model.label.unwrap_or("-".to_owned()),
        model.family.to_owned(),
        model.identity.map_or("-".to_owned(), |identity| format!("{identity:#010x}")),
        ports,
        if model.per_port_tables { "per port" } else { "shared" }.to_owned(),
        model.masks.to_string(),
        evidence.to_owned(),
        model.wide_ids.to_owned(),
    ]
}
