//! `rioroute verify`

use serde_json::json;

use super::inputs::load_fabric;
use super::live_args::LiveArgs;
use super::output;
use super::plan_args::GoalArgs;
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
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    goal: GoalArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute verify fabric.toml --routes fabric.routes --target mport:0
  rioroute verify fabric.toml --routes fabric.routes --target mport:0 --read-only --json";

pub(super) fn run(args: &Args) -> Result<()> {
    let fabric = load_fabric(&args.goal.fabric)?;
    let scheme = args.goal.scheme(&fabric)?;
    let options = args.live.options_for(&args.goal, args.goal.options())?;
    let options = LiveOptions { read_only: args.read_only, ..options };
    let Verification { differences, unreached, warnings } =
        args.live.target.with(Some(&fabric), |it| verify(&scheme, it, &options))?;
    output::tell_each(&warnings);
    output::write(None, |out| {
        if args.json {
            let warnings: Vec<&str> = warnings.iter().map(Diagnostic::message).collect();
            let object = json!({
                "matches": differences.is_empty(),
                "differences": differences,
                "unreached": unreached,
                "warnings": warnings,
            });
            return writeln!(out, "{object:#}");
        }
        differences.iter().try_for_each(|difference| writeln!(out, "{difference}"))?;
        unreached.iter().try_for_each(|name| writeln!(out, "not reached: `{name}`"))?;
        let is_all_read =
            unreached.is_empty() && warnings.iter().all(|it| it.code() != "unchecked");
        match (differences.is_empty(), is_all_read) {
            (true, true) => writeln!(out, "the hardware is as described"),
            (true, false) => writeln!(out, "all that was read is as described"),
            (false, _) => Ok(()),
        }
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
