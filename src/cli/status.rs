//! `rioroute status`

use std::fmt;

use super::exit::Status;
use super::output;
use super::plan_args::GoalArgs;
use super::remedy::WithRemedy;
use super::result_args::ResultArgs;
use super::target_args::TargetArgs;
use crate::error::Result;
use crate::health::{self, Poller};

/// Show the state of every link, and name the cause of what is wrong
///
/// It writes nothing and takes no lock, so it can run beside anything else. The exit status is 1
/// unless all is well.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    target: TargetArgs,
    /// List every link and every cause, also when something is wrong
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    pub result: ResultArgs,
    #[command(flatten)]
    goal: GoalArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute status fabric.toml --routes fabric.routes --target mport:0
  rioroute status fabric.toml --routes fabric.routes --target mport:0 --host cpu2 --json";

pub(super) fn run(args: &Args) -> Result<Status> {
    let (inputs, outputs) = (args.goal.routes.files(), [args.result.path()]);
    let fabric = args.target.load_fabric(&args.goal.fabric, &inputs, &outputs)?;
    let scheme = args.goal.scheme(&fabric)?;
    let poller = Poller::new(&scheme, &args.goal.options())?;
    let status = health::Status::of(&args.target.with_reading(&fabric, |it| poller.poll(it))?);
    let diagnosis = WithRemedy::new(&status.diagnosis, args.all);
    let text = fmt::from_fn(|out| {
        write!(out, "{diagnosis}")?;
        status.write_links(out, args.all)
    });
    args.result.print(&text, &|| diagnosis.add_to(status.to_json()))?;
    output::tell_each(&status.warnings);
    Ok(Status::of_verdict(status.is_healthy()))
}
