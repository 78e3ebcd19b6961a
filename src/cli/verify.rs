//! `rioroute verify`

use serde_json::json;

use super::inputs::load_fabric_for;
use super::live_args::LiveArgs;
use super::output;
use super::paths::refuse_clashes;
use super::plan_args::GoalArgs;
use super::result_args::ResultArgs;
use crate::error::{Diagnostic, Result};
use crate::live::{LiveOptions, Verification, verify};
use crate::text::counted;

/// Compare the hardware with its description
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    live: LiveArgs,
    /// Borrow no entry, and list what cannot be reached without
    #[arg(long)]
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
  rioroute verify fabric.toml --routes fabric.routes --target mport:0 --read-only --json";

pub(super) fn run(args: &Args) -> Result<()> {
    let [fabric, routes, old_routes] = args.goal.routes.inputs(&args.goal.fabric);
    let outputs = [args.result.path()];
    refuse_clashes(&[fabric, routes, old_routes, args.live.target.file()], &outputs)?;
    let fabric = args.live.target.seen_from_host(load_fabric_for(&args.goal.fabric, &outputs)?)?;
    let scheme = args.goal.scheme(&fabric)?;
    let options = args.live.options_for(&args.goal, args.goal.options())?;
    let options =
        LiveOptions { read_only: args.read_only, assigned_only: args.assigned_only, ..options };
    let Verification { differences, unreached, warnings } =
        args.live.target.with(Some(&fabric), |it| verify(&scheme, it, &options))?;
    output::tell_each(&warnings);
    let text = std::fmt::from_fn(|out| {
        differences.iter().try_for_each(|difference| writeln!(out, "{difference}"))?;
        unreached.iter().try_for_each(|name| writeln!(out, "not reached: `{name}`"))?;
        let is_all_read = !args.assigned_only
            && unreached.is_empty()
            && warnings.iter().all(|it| it.code() != "unchecked");
        match (differences.is_empty(), is_all_read) {
            (true, true) => writeln!(out, "the hardware is as described"),
            (true, false) => writeln!(out, "all that was read is as described"),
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
    let cause = format!(
        "the hardware has {} from the description",
        counted(differences.len(), "difference")
    );
    Err(Diagnostic::error("differs", cause)
        .help("`rioroute apply` mends routes, ports and IDs, and with --repair stopped links; pass the --routes that it was given")
        .into_verdict())
}
