//! `rioroute dump`

use std::fmt;
use std::path::PathBuf;

use serde_json::json;

use super::discover::{WalkArgs, gap_in};
use super::found_args::Input;
use super::live_args::LiveArgs;
use super::output;
use super::partial::PartialArgs;
use super::paths::{refuse_clashes, spare_chip_files};
use super::result_args::{ResultArgs, diagnostic_list, file_text};
use crate::discover::{DiscoverOptions, discover};
use crate::error::Result;
use crate::fabric::Fabric;
use crate::live::LiveOptions;
use crate::snapshot::{RegisterFile, dump};

/// Save every switch's routing state as a snapshot
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("target", |it| it.required(false).required_unless_present("list")))]
pub(super) struct Args {
    /// The fabric file, or an earlier snapshot; without it the fabric is discovered first
    #[arg(conflicts_with_all = ["id_bits", "chips"])]
    fabric: Option<PathBuf>,
    #[command(flatten)]
    live: LiveArgs,
    /// Change no route-table entry, even for a moment. A switch that no ID leads to is then left out. Needs FABRIC
    #[arg(long, requires = "fabric")]
    read_only: bool,
    /// Read the tables of this switch only; needs FABRIC
    #[arg(long, value_name = "NAME", requires = "fabric")]
    switch: Option<String>,
    /// Read nothing, and print the offsets that hold that switch's routing state, for `verify --registers`
    #[arg(long, requires = "switch", conflicts_with_all = ["target", "read_only", "partial"])]
    list: bool,
    #[command(flatten)]
    pub result: ResultArgs,
    #[command(flatten)]
    partial: PartialArgs,
    #[command(flatten)]
    walk: WalkArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute dump --target mport:0 -o before.snapshot
  rioroute dump fabric.toml --target mport:0 --read-only | diff before.snapshot -
  rioroute dump fabric.toml --switch sw0 --list    The offsets to read over JTAG or I2C";

pub(super) fn run(args: &Args) -> Result<()> {
    let input = args.fabric.as_deref().map(Input::read).transpose()?;
    let fabric = input.as_ref().map(|it| args.live.target.seen_from_host(it.fabric().clone()));
    let fabric = fabric.transpose()?;
    let fabric = fabric.as_ref();
    // A snapshot may replace the one that gives its fabric, but not a fabric file.
    // Nor may one switch's tables, a list or JSON replace a whole snapshot.
    let is_kept =
        matches!(input, Some(Input::Fabric(_))) || args.switch.is_some() || args.result.json;
    let fabric_file = if is_kept { args.fabric.as_deref() } else { None };
    let outputs = [args.result.path()];
    refuse_clashes(&[fabric_file, args.live.target.file()], &outputs)?;
    spare_chip_files(fabric.map_or(&args.walk.chips, |it| &it.chip_files), &outputs)?;
    if let (true, Some(fabric), Some(switch)) = (args.list, fabric, &args.switch) {
        return print_offsets(args, fabric, switch);
    }
    let mut options = LiveOptions { read_only: args.read_only, ..args.live.options()? };
    options.plan.switch = args.switch.clone();
    let mut gap = None;
    let snapshot = match fabric {
        Some(fabric) => args.live.target.dump(fabric, &options),
        None => args.live.target.with(None, |transport| {
            let walk = DiscoverOptions { skips_groups: true, ..args.walk.options(options.clone()) };
            let found = discover(transport, &walk)?;
            gap = gap_in(&found);
            output::tell_each(found.warnings());
            dump(&found.fabric()?, transport, &options)
        }),
    }?;
    output::tell_each(snapshot.warnings());
    // To leave out what no route leads to is what --read-only asks for. With --switch, the
    // dump has failed unless that switch was read.
    let missing = snapshot.missing_switches();
    let is_asked_for = args.switch.is_some() || (args.read_only && !snapshot.has_lost_a_switch());
    if !missing.is_empty() && !is_asked_for {
        gap = Some(format!("the snapshot has no tables for `{}`", missing.join("`, `")));
    }
    let is_complete = gap.is_none() && missing.is_empty();
    args.partial.write(&args.result, gap, &|| match args.result.json {
        false => output::write(args.result.path(), &|out| snapshot.write(out)),
        true => args.result.print_object(&json!({
            "complete": is_complete,
            "missing_switches": missing,
            "snapshot_file": file_text(&|out| snapshot.write(out)),
            "warnings": diagnostic_list(snapshot.warnings()),
        })),
    })
}

fn print_offsets(args: &Args, fabric: &Fabric, switch: &str) -> Result<()> {
    let offsets = RegisterFile::offsets(fabric, switch)?;
    let text =
        fmt::from_fn(|out| offsets.iter().try_for_each(|offset| writeln!(out, "{offset:#08x}")));
    args.result.print(&text, &|| json!({ "switch": switch, "offsets": offsets }))
}
