//! `rioroute compile`

use std::path::PathBuf;

use super::inputs::load_fabric;
use super::output;
use super::plan_args::{GoalArgs, WritingArgs};
use super::routes_args::RoutesArgs;
use crate::error::Result;
use crate::plan::{PlanOptions, compile, compile_change};

/// Print the register writes that set a fabric up
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The endpoints and ports are already set up: write only the switches' tables
    #[arg(long)]
    tables_only: bool,
    /// The switches are fresh from reset: skip what a reset is confirmed to have done
    #[arg(long, conflicts_with = "from")]
    from_reset: bool,
    /// Print only the change from a running fabric that was set up from this file
    #[arg(long, value_name = "OLD_FABRIC", conflicts_with = "switch")]
    from: Option<PathBuf>,
    /// The routes that the running fabric was set up with, if they were not computed
    #[arg(long, value_name = "FILE", requires = "from")]
    from_routes: Option<PathBuf>,
    #[command(flatten)]
    goal: GoalArgs,
    #[command(flatten)]
    writing: WritingArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute compile fabric.toml -o fabric.script --routes-out fabric.routes
  rioroute compile fabric.toml --routes fabric.routes --tables-only
  rioroute compile new.toml --routes new.routes --from old.toml --from-routes old.routes";

pub(super) fn run(args: &Args) -> Result<()> {
    let fabric = load_fabric(&args.goal.fabric)?;
    let scheme = args.goal.routes.admissible(&fabric)?;
    let options = PlanOptions {
        tables_only: args.tables_only,
        from_reset: args.from_reset,
        ..args.writing.options(&args.goal)
    };
    let plan = match &args.from {
        None => compile(&scheme, &options)?,
        Some(path) => {
            let old = load_fabric(path)?;
            // They are running already, so whether they can deadlock is no reason to stop.
            let routes = RoutesArgs { routes: args.from_routes.clone(), ..RoutesArgs::default() };
            compile_change(&routes.verdict(&old)?.accept_despite_deadlock()?, &scheme, &options)?
        }
    };
    output::tell_each(plan.warnings());
    args.writing.save_routes(&scheme)?;
    output::write(args.output.as_deref(), |out| plan.write_script(out))
}
