//! `rioroute verify`

use serde_json::json;

use super::exit::Status;
use super::found_args::Input;
use super::live_args::LiveArgs;
use super::output;
use super::plan_args::GoalArgs;
use super::remedy::WithRemedy;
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
    /// Change no route-table entry, even for a moment. A device that no ID leads to is then listed as not reached
    #[arg(long, requires = "target")]
    read_only: bool,
    /// Read only the route entries of assigned IDs. This is much quicker, but does not find an entry that forwards an unassigned ID
    #[arg(long)]
    assigned_only: bool,
    /// With --target i2c: also compare the widths and speeds that `apply --set-links` sets
    #[arg(long, requires = "target", conflicts_with = "direct")]
    links: bool,
    /// List every difference, and not only the causes behind them
    #[arg(long)]
    all: bool,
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

/// How many differences are listed below the diagnosis, unless all are asked for.
const DIFFERENCES_SHOWN: usize = 5;

pub(super) fn run(args: &Args) -> Result<Status> {
    let inputs = [&args.goal.routes.files()[..], &args.source.files(), &[args.live.target.file()]];
    let input = Input::load(&args.goal.fabric, &inputs.concat(), args.result.path())?;
    let plan = PlanOptions {
        switch: args.source.switch.clone(),
        set_links: args.links,
        ..args.goal.options()
    };
    let options = args.live.options_for(&args.goal, plan)?;
    let options =
        LiveOptions { read_only: args.read_only, assigned_only: args.assigned_only, ..options };
    let Compared { verification, subject, is_against_snapshot } =
        args.source.compare(&input, &args.live, &args.goal, &options)?;
    let Verification { differences, unreached, warnings, diagnosis } = verification;
    let (state, standard) = if is_against_snapshot {
        ("saved", "the saved state")
    } else {
        ("described", "the description")
    };
    let is_diagnosed = !diagnosis.causes.is_empty();
    let is_brief = is_diagnosed && !args.all;
    let diagnosis = WithRemedy::new(&diagnosis, args.all);
    let text = std::fmt::from_fn(|out| {
        if is_diagnosed {
            let (count, is_cut) =
                (differences.len(), is_brief && differences.len() > DIFFERENCES_SHOWN);
            let rest = if is_cut { ". These are the first; --all lists them all" } else { "" };
            writeln!(
                out,
                "{diagnosis}\nThe hardware has {} from the description{rest}:",
                counted(count, "difference")
            )?;
        }
        if is_brief {
            let mut first = differences.iter().take(DIFFERENCES_SHOWN);
            return first.try_for_each(|difference| writeln!(out, "{difference}"));
        }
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
        diagnosis.add_to(json!({
            "matches": differences.is_empty(),
            "assigned_only": args.assigned_only,
            "differences": differences,
            "unreached": unreached,
            "warnings": warnings,
        }))
    })?;
    if !is_brief {
        output::tell_each(&warnings);
    } else if !warnings.is_empty() && !args.result.json {
        output::tell(format_args!("note: --all also gives {}", counted(warnings.len(), "warning")));
    }
    if differences.is_empty() || is_diagnosed {
        return Ok(Status::of_verdict(differences.is_empty()));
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
    let remedy = match args.live.target.is_i2c() {
        true => {
            "`rioroute apply` mends routes and ports, and with --set-links speeds and widths; pass the --routes that it was given"
        }
        false => {
            "`rioroute apply` mends routes, ports and IDs, and with --repair stopped links; pass the --routes that it was given"
        }
    };
    Err(Diagnostic::error("differs", cause).help(remedy).into_verdict())
}
