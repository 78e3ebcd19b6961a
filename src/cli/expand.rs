//! `rioroute expand`

use std::path::PathBuf;

use super::fabric_file_args::{FabricFileArgs, fabric_json};
use super::inputs::load_fabric;
use crate::error::Result;

/// Print a fabric file with its cards, slots and patterns written out
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// The fabric file or devicetree, or `-` for standard input
    fabric: PathBuf,
    #[command(flatten)]
    pub file: FabricFileArgs,
}

const AFTER_HELP: &str = "\
The result describes the same fabric. It lists every device, link and flow, and gives every ID.

Examples:
  rioroute expand dual-star.toml
  rioroute expand dual-star.toml -o flat.toml";

pub(super) fn run(args: &Args) -> Result<()> {
    let description = load_fabric(&args.fabric, &[], &[args.file.result.path()])?.description();
    args.file.write("expand", &description, &|| Ok(fabric_json(&description.build("<expanded>")?)))
}
