//! `rioroute apply`

use std::path::Path;

use super::inputs::load_fabric_for;
use super::live_args::LiveArgs;
use super::output;
use super::paths::refuse_clashes;
use super::plan_args::{GoalArgs, WritingArgs};
use crate::error::Result;
use crate::live::{Applied, LiveOptions, apply};
use crate::plan::{PlanOptions, compile};
use crate::text::counted;

/// Program a fabric, and read it back
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("target", unless_dry_run))]
pub(super) struct Args {
    #[command(flatten)]
    live: LiveArgs,
    /// Open no device; print the script that would bring the fabric up from cold
    #[arg(long)]
    dry_run: bool,
    /// Accept devices that carry each other's tags, as after a deliberate swap
    #[arg(long)]
    retag: bool,
    /// Bring links that are stopped or out of step back to work
    #[arg(long)]
    repair: bool,
    /// Say what was done; by default a successful run prints only warnings
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    goal: GoalArgs,
    #[command(flatten)]
    writing: WritingArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute apply fabric.toml --target mock --summary
  rioroute apply fabric.toml --routes fabric.routes --target mport:0 --wait 10
  rioroute apply fabric.toml --routes fabric.routes --target mport:0 --switch card3";

/// A dry run opens nothing, so any target will do.
fn unless_dry_run(target: clap::Arg) -> clap::Arg {
    target
        .required(false)
        .required_unless_present("dry_run")
        .default_value_if("dry_run", "true", "mock")
}

pub(super) fn run(args: &Args) -> Result<()> {
    // The routes of `--reroute-from` may be renewed in place.
    let inputs =
        [Some(&*args.goal.fabric), args.goal.routes.routes.as_deref(), args.live.target.file()];
    let outputs = [args.writing.routes_out.as_deref(), args.dry_run.then_some(Path::new("-"))];
    refuse_clashes(&inputs, &outputs)?;
    let fabric = load_fabric_for(&args.goal.fabric, &outputs)?;
    let scheme = args.goal.routes.admissible(&fabric)?;
    let plan = args.writing.options(&args.goal);
    // Nothing is saved or opened for a scheme that does not compile.
    let script = compile(&scheme, &PlanOptions { switch: None, ..plan.clone() })?;
    if args.dry_run {
        let script = if plan.switch.is_some() { compile(&scheme, &plan)? } else { script };
        output::tell_each(script.warnings());
        args.writing.save_routes(&scheme)?;
        return output::write(None, |out| script.write_script(out));
    }
    drop(script);
    args.writing.save_routes(&scheme)?;
    let options = LiveOptions {
        retag: args.retag,
        repair: args.repair,
        ..args.live.options_for(&args.goal, plan)?
    };
    args.live.target.wait_for_device(options.plan.link_wait)?;
    let applied = args.live.target.with(Some(&fabric), |it| apply(&scheme, it, &options))?;
    report(&applied, args.summary)
}

pub(super) fn report(applied: &Applied, wants_summary: bool) -> Result<()> {
    output::tell_each(&applied.warnings);
    if !wants_summary {
        return Ok(());
    }
    let (loaded, changes) =
        (counted(applied.switches_loaded, "switch"), counted(applied.changes, "change"));
    output::print(format_args!(
        "programmed and read back: {loaded} written whole, {changes} to the others"
    ))
}
