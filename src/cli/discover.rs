//! `rioroute discover`

use std::path::PathBuf;

use serde_json::Value;

use super::fabric_file_args::{FabricFileArgs, fabric_json};
use super::live_args::LiveArgs;
use super::output;
use super::partial::PartialArgs;
use super::paths::{refuse_clashes, spare_chip_files};
use super::result_args::diagnostic_list;
use super::target_args::id_width;
use crate::discover::{DiscoverOptions, Discovery, discover};
use crate::error::Result;
use crate::fabric::IdWidth;
use crate::live::LiveOptions;

/// Walk an unknown fabric, print its fabric file, and leave it as it was
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    live: LiveArgs,
    #[command(flatten)]
    walk: WalkArgs,
    /// Also look behind locked-out, disabled and boundary ports, and close them again
    #[arg(long)]
    open_ports: bool,
    #[command(flatten)]
    pub file: FabricFileArgs,
    #[command(flatten)]
    partial: PartialArgs,
}

/// What a fabric file would say, for a command that has none.
#[derive(clap::Args)]
pub(super) struct WalkArgs {
    /// How wide the fabric's IDs are: 8 or 16 [default: 8]
    #[arg(long, value_name = "BITS", value_parser = id_width)]
    id_bits: Option<IdWidth>,
    /// A file of switch models that are not built in; may be repeated
    #[arg(long, value_name = "FILE")]
    pub chips: Vec<PathBuf>,
}

impl WalkArgs {
    pub fn options(&self, live: LiveOptions) -> DiscoverOptions {
        let (width, chip_files) = (self.id_bits.unwrap_or_default(), self.chips.clone());
        DiscoverOptions { width, chip_files, live, ..DiscoverOptions::default() }
    }
}

const EXAMPLES: &str = "\
Examples:
  rioroute discover --target mport:0 -o fabric.toml
  rioroute discover --target mock:lab.mock --id-bits 16 --open-ports";

pub(super) fn run(args: &Args) -> Result<()> {
    let outputs = [args.file.result.path()];
    refuse_clashes(&[args.live.target.file()], &outputs)?;
    spare_chip_files(&args.walk.chips, &outputs)?;
    args.file.require_replaceable("discover")?;
    let options = args.walk.options(args.live.options()?);
    let options = DiscoverOptions { open_ports: args.open_ports, ..options };
    let found = args.live.target.with(None, |transport| discover(transport, &options))?;
    output::tell_each(found.warnings());
    let write = || args.file.write("discover", &found, &|| object(&found));
    args.partial.write(&args.file.result, gap_in(&found), &write)
}

fn object(found: &Discovery) -> Result<Value> {
    let mut object = fabric_json(&found.fabric()?);
    object["complete"] = found.is_complete().into();
    object["warnings"] = diagnostic_list(found.warnings());
    Ok(object)
}

/// What a walk has missed, if anything.
pub(super) fn gap_in(found: &Discovery) -> Option<String> {
    (!found.is_complete()).then(|| "not every link could be followed".to_owned())
}
