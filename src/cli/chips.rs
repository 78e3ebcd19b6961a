//! `rioroute chips`

use std::path::PathBuf;

use super::output;
use crate::error::Result;
use crate::fabric::{Catalog, Evidence, Family, Model};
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
    models.sort_by_key(|model| model.family.name());
    let rows: Vec<[String; 9]> =
        [heading.map(String::from)].into_iter().chain(models.into_iter().map(row)).collect();
    output::write(None, |out| in_columns(&rows).try_for_each(|line| writeln!(out, "{line}")))
}

fn row(model: &Model) -> [String; 9] {
    let family = model.family;
    let evidence = match model.evidence {
        Evidence::VendorTrace => "vendor trace",
        Evidence::Driver => "driver source",
        Evidence::Specification => "specification",
        Evidence::User => "your file",
    };
    let wide_ids = match family {
        Family::GenericA | Family::GenericB => "any",
        Family::CpsGen2 => "whole domains, and one table of low bytes",
        Family::Rxs => "whole domains, and four tables of low bytes",
        Family::Tsi57x => "below 0x200; or whole domains, and low bytes in one",
        Family::Tsi568 => "below 0x200",
        Family::CpsGen1 => "none",
    };
    [
        model.name.clone(),
        model.label.clone().unwrap_or("-".to_owned()),
        family.name().to_owned(),
        model.identity.map_or("-".to_owned(), |identity| format!("{identity:#010x}")),
        model.ports.map_or(format!("up to {}", model.most_ports()), |count| {
            model.port_set(count).to_string()
        }),
        if family.has_per_port_tables() { "per port" } else { "shared" }.to_owned(),
        model.masks.to_string(),
        evidence.to_owned(),
        wide_ids.to_owned(),
    ]
}
