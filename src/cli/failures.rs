//! `rioroute failures`

use std::path::PathBuf;

use super::routes_args::RoutesArgs;
use super::{inputs, output, report};
use crate::design::{Part, Pattern, Study, Traffic};
use crate::error::Result;

/// Show what the failure of each link and switch does, or prepare the script that mends one
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// The fabric file; `-` is standard input
    fabric: PathBuf,
    /// Study only this switch (NAME) or link (NAME:PORT); may be repeated
    #[arg(long, value_name = "NAME[:PORT]")]
    only: Vec<String>,
    /// The traffic whose throughput is compared [default: the file's flows, else uniform]
    #[arg(long, value_enum, ignore_case = true, value_name = "PATTERN")]
    traffic: Option<Pattern>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    routes: RoutesArgs,
}

const AFTER_HELP: &str = "\
Examples:
  rioroute failures fabric.toml
  rioroute failures fabric.toml --routes fabric.routes --only hub --only left:9 --json";

pub(super) fn run(args: &Args) -> Result<()> {
    let fabric = inputs::load_fabric(&args.fabric)?;
    let named = args.only.iter().map(|name| Part::named(&fabric, name));
    let mut parts =
        if args.only.is_empty() { Part::all(&fabric) } else { named.collect::<Result<_>>()? };
    parts.sort_unstable();
    parts.dedup();
    let traffic = Traffic::new(&fabric, args.traffic)?;
    let scheme = args.routes.admissible(&fabric)?;
    let study = Study::new(&scheme, &parts, &args.routes.routing.options(&fabric)?, &traffic);
    report::write_figures(args.output.as_deref(), args.json, &study)
}
