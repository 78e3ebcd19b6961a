//! `rioroute chips`

use std::path::PathBuf;

use serde_json::{Value, json};

use super::paths::spare_chip_files;
use super::result_args::ResultArgs;
use crate::error::Result;
use crate::fabric::{Evidence, ModelInfo, PortSet, switch_models};
use crate::text::in_columns;

/// List the switch models and their limits
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rioroute chips\n  rioroute chips my-chip.toml")]
pub(super) struct Args {
    /// Chip files of your own, to check and list too
    files: Vec<PathBuf>,
    #[command(flatten)]
    pub result: ResultArgs,
}

pub(super) fn run(args: &Args) -> Result<()> {
    spare_chip_files(&args.files, &[args.result.path()])?;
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
        [heading.map(String::from)].into_iter().chain(models.iter().cloned().map(row)).collect();
    let table: String = in_columns(&rows).map(|line| format!("{line}\n")).collect();
    args.result.print(&table, &|| json!({ "models": models.iter().map(entry).collect::<Value>() }))
}

fn entry(model: &ModelInfo) -> Value {
    json!({
        "name": model.name,
        "chip": model.label,
        "family": model.family,
        "identity": model.identity,
        "ports": model.ports,
        "needs_port_count": model.needs_port_count,
        "per_port_tables": model.per_port_tables,
        "masks": model.masks,
        "rests_on": evidence_in_words(model.evidence),
        "wide_ids": model.wide_ids,
    })
}

fn evidence_in_words(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::VendorTrace => "vendor trace",
        Evidence::Driver => "driver source",
        Evidence::Specification => "specification",
        Evidence::User => "your file",
    }
}

fn row(model: ModelInfo) -> [String; 9] {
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
        evidence_in_words(model.evidence).to_owned(),
        model.wide_ids.to_owned(),
    ]
}
