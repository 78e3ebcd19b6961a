//! `rioroute expand`

use std::path::PathBuf;

use super::inputs::load_fabric_for;
use super::output::FabricOutput;
use super::paths::refuse_clashes;
use crate::error::Result;

/// Print a fabric file with its cards, slots and patterns written out
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// The fabric file or devicetree, or `-` for standard input
    fabric: PathBuf,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file even if it was written or edited by hand
    #[arg(long, requires = "output")]
    force: bool,
}

const AFTER_HELP: &str = "\
The result describes the same fabric. It lists every device, link and flow, and gives every ID.

Examples:
  rioroute expand dual-star.toml
  rioroute expand dual-star.toml -o flat.toml";

pub(super) fn run(args: &Args) -> Result<()> {
    let path = args.output.as_deref();
    refuse_clashes(&[Some(&args.fabric)], &[path])?;
    let fabric = load_fabric_for(&args.fabric, &[path])?;
    FabricOutput { path, command: "expand", force: args.force }.write(&fabric.description())
}
