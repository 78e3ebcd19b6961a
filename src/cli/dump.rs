//! `rioroute dump`

use std::path::PathBuf;

use super::discover::{WalkArgs, gap_in};
use super::found_args::Input;
use super::live_args::LiveArgs;
use super::output;
use super::partial::PartialArgs;
use super::paths::{refuse_clashes, spare_chip_files};
use crate::discover::{DiscoverOptions, discover};
use crate::error::Result;
use crate::live::LiveOptions;
use crate::snapshot::dump;

/// Save every switch's routing state as a snapshot
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The fabric file, or an earlier snapshot; without it the fabric is discovered first
    #[arg(conflicts_with_all = ["id_bits", "chips"])]
    fabric: Option<PathBuf>,
    #[command(flatten)]
    live: LiveArgs,
    /// Borrow no entry, and leave out what cannot be reached without; needs FABRIC
    #[arg(long, requires = "fabric")]
    read_only: bool,
    /// Write the snapshot here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    partial: PartialArgs,
    #[command(flatten)]
    walk: WalkArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute dump --target mport:0 -o before.snapshot
  rioroute dump fabric.toml --target mport:0 --read-only | diff before.snapshot -";

pub(super) fn run(args: &Args) -> Result<()> {
    let input = args.fabric.as_deref().map(Input::load).transpose()?;
    let fabric = input.as_ref().map(|it| args.live.target.seen_from_host(it.fabric().clone()));
    let fabric = fabric.transpose()?;
    let fabric = fabric.as_ref();
    // A snapshot may replace the one that gives its fabric, but not a fabric file.
    let fabric_file = args.fabric.as_deref().filter(|_| matches!(input, Some(Input::Fabric(_))));
    let outputs = [args.output.as_deref()];
    refuse_clashes(&[fabric_file, args.live.target.file()], &outputs)?;
    spare_chip_files(fabric.map_or(&args.walk.chips, |it| &it.chip_files), &outputs)?;
    let options = LiveOptions { read_only: args.read_only, ..args.live.options()? };
    let mut gap = None;
    let snapshot = args.live.target.with(fabric, |transport| match fabric {
        Some(fabric) => dump(fabric, transport, &options),
        None => {
            let walk = DiscoverOptions { skips_groups: true, ..args.walk.options(options.clone()) };
            let found = discover(transport, &walk)?;
            gap = gap_in(&found);
            output::tell_each(found.warnings());
            dump(&found.fabric()?, transport, &options)
        }
    })?;
    output::tell_each(snapshot.warnings());
    // To leave out what no route leads to is what --read-only asks for.
    let missing = snapshot.missing_switches();
    let is_asked_for = args.read_only && !snapshot.has_lost_a_switch();
    if !missing.is_empty() && !is_asked_for {
        gap = Some(format!("the snapshot has no tables for `{}`", missing.join("`, `")));
    }
    let path = args.output.as_deref();
    args.partial.write(path, gap, &|| output::write(path, |out| snapshot.write(out)))
}
