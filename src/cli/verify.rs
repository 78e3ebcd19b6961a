//! `rioroute verify`

use serde_json::json;

use super::found_args::Input;
use super::live_args::LiveArgs;
use super::output;
use super::paths::{refuse_clashes, spare_chip_files};
use super::plan_args::GoalArgs;
use super::result_args::ResultArgs;
use super::verify_source::{Compared, SourceArgs};
use crate::error::{Diagnostic, Result};
use crate::live::{LiveOptions, Verification};
use crate::plan::PlanOptions;
use crate::text::counted;

/// Compare the hardware, a snapshot or a switch's register values with the description
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("target", |it| it.required(false)))]
pub(super) struct Args {
    #[command(flatten)]
    live: LiveArgs,
    #[command(flatten)]
    source: SourceArgs,
    /// Borrow no entry, and list what cannot be reached without
    #[arg(long, requires = "target")]
    read_only: bool,
    /// Read only the route entries of assigned IDs. This is much quicker, but does not find an entry that forwards an unassigned ID
    #[arg(long)]
    assigned_only: bool,
    #[command(flatten)]
    pub result: ResultArgs,
    #[command(flatten)]
    goal: GoalArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute verify fabric.toml --routes fabric.routes --target mport:0
  rioroute verify fabric.toml --routes fabric.routes --target mport:0 --read-only --json
  rioroute verify fabric.toml --switch sw0 --registers sw0.txt    Values read over JTAG or I2C
  rioroute verify fabric.toml --snapshot before.snapshot
  rioroute verify before.snapshot --target mport:0                Has anything changed since?";

pub(super) fn run(args: &Args) -> Result<()> {
    let [fabric, routes, old_routes] = args.goal.routes.inputs(&args.goal.fabric);
    let outputs = [args.result.path()];
    let [registers, snapshot] = args.source.files();
    let inputs = [fabric, routes, old_routes, registers, snapshot, args.live.target.file()];
    refuse_clashes(&inputs, &outputs)?;
    let input = Input::load(&args.goal.fabric)?;
    spare_chip_files(&input.fabric().chip_files, &outputs)?;
    let plan = PlanOptions { switch: args.source.switch.clone(), ..args.goal.options() };
    let options = args.live.options_for(&args.goal, plan)?;
    let options =
        LiveOptions { read_only: args.read_only, assigned_only: args.assigned_only, ..options };
    let Compared { verification, subject, is_against_snapshot } =
        args.source.compare(&input, &args.live, &args.goal, &options)?;
    let Verification { differences, unreached, warnings } = verification;
    let (state, standard) = if is_against_snapshot {
        ("saved", "the saved state")
    } else {
        ("described", "the description")
    };
    output::tell_each(&warnings);
    let text = std::fmt::from_fn(|out| {
        differences.iter().try_for_each(|difference| writeln!(out, "{difference}"))?;
        unreached.iter().try_for_each(|name| writeln!(out, "not reached: `{name}`"))?;
        let is_all_read = !args.assigned_only
            && unreached.is_empty()
            && warnings.iter().all(|it| it.code() != "unchecked");
        match (differences.is_empty(), is_all_read) {
            (true, true) => writeln!(out, "{subject} is as {state}"),
            (true, false) => writeln!(out, "all that was read is as {state}"),
            (false, _) => Ok(()),
        }
    });
    args.result.print(&text, &|| {
        let warnings: Vec<&str> = warnings.iter().map(Diagnostic::message).collect();
        json!({
            "matches": differences.is_empty(),
            "assigned_only": args.assigned_only,
            "differences": differences,
            "unreached": unreached,
            "warnings": warnings,
        })
    })?;
    if differences.is_empty() {
        return Ok(());
    }
    if differences.iter().all(|it| it.kind == "unchecked") {
        let cause =
            format!("{subject} could not be compared in full, though nothing was seen to differ");
        return Err(Diagnostic::error("unchecked", cause)
            .help("read what is named above too; `rioroute dump FABRIC --switch NAME --list` gives a switch's offsets")
            .into_verdict());
    }
    let cause =
        format!("{subject} has {} from {standard}", counted(differences.len(), "difference"));
    Err(Diagnostic::error("differs", cause)
        .help("`rioroute apply` mends routes, ports and IDs, and with --repair stopped links; pass the --routes that it was given")
        .into_verdict())
}
