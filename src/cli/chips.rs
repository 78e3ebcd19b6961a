//! `rioroute chips`

use std::path::PathBuf;

use super::output;
use crate::error::Result;
use crate::fabric::{Catalog, Evidence, Model};
use crate::text::{Source, in_columns};

/// List the switch models and their limits
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rioroute chips\n  rioroute chips my-chip.toml")]
pub(super) struct Args {
    /// Chip files of your own, to check and list too
    files: Vec<PathBuf>,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let mut catalog = Catalog::built_in().clone();
    for path in &args.files {
        catalog.add_file(&Source::read(path)?)?;
    }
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
    let mut models: Vec<&Model> = catalog.models().iter().collect();
    models.sort_by_key(|model| model.facts().name);
    let rows: Vec<[String; 9]> =
        [heading.map(String::from)].into_iter().chain(models.into_iter().map(row)).collect();
    output::write(None, |out| in_columns(&rows).try_for_each(|line| writeln!(out, "{line}")))
}

fn row(model: &Model) -> [String; 9] {
    let facts = model.facts();
    let evidence = match model.evidence {
        Evidence::VendorTrace => "vendor trace",
        Evidence::Driver => "driver source",
        Evidence::Specification => "specification",
        Evidence::User => "your file",
    };
    [
        model.name.clone(),
        model.label.clone().unwrap_or("-".to_owned()),
        facts.name.to_owned(),
        model.identity.map_or("-".to_owned(), |identity| format!("{identity:#010x}")),
        model.ports.map_or(format!("up to {}", model.most_ports()), |count| {
            model.port_set(count).to_string()
        }),
        if facts.has_per_port_tables { "per port" } else { "shared" }.to_owned(),
        model.masks.to_string(),
        evidence.to_owned(),
        facts.wide_ids_in_words.to_owned(),
    ]
}
