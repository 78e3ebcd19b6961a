//! `rioroute restore`

use std::path::PathBuf;
use std::time::Duration;

use super::apply::report;
use super::found_args::audit;
use super::live_args::LiveArgs;
use super::output;
use super::paths::refuse_clashes;
use super::plan_args::wait;
use super::result_args::ResultArgs;
use super::routes_args::RoutesArgs;
use crate::error::{Diagnostic, Result};
use crate::snapshot::{Snapshot, restore};
use crate::text::counted;

/// Check the tables in a snapshot, and write them back to the switches
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The file that `rioroute dump` wrote; `-` is standard input
    snapshot: PathBuf,
    #[command(flatten)]
    live: LiveArgs,
    /// Only the pairs in this routes file have to arrive
    #[arg(long, value_name = "FILE")]
    routes: Option<PathBuf>,
    /// Accept tables that can deadlock, with a warning
    #[arg(long)]
    allow_deadlock: bool,
    /// Write the tables despite any problem but a loop; the status is still 1
    #[arg(long)]
    force: bool,
    /// Make the change even if packets can be lost, or can deadlock, while it runs
    #[arg(long)]
    allow_transient: bool,
    /// Accept devices that carry each other's tags, as after a deliberate swap
    #[arg(long)]
    retag: bool,
    /// How long links may take to come up [default: 0.5]
    #[arg(long, value_name = "SECONDS", value_parser = wait)]
    wait: Option<Duration>,
    /// Say what was done; by default a successful run prints only warnings
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    pub result: ResultArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute restore before.snapshot --target mport:0
  rioroute restore inherited.snapshot --target mport:0 --force --summary";

pub(super) fn run(args: &Args) -> Result<()> {
    let inputs = [Some(&*args.snapshot), args.routes.as_deref(), args.live.target.file()];
    refuse_clashes(&inputs, &[args.result.path()])?;
    args.result.require_writable()?;
    let mut snapshot = Snapshot::load(&args.snapshot)?;
    snapshot.fabric = args.live.target.seen_from_host(snapshot.fabric)?;
    let (routes, allow_deadlock) = (args.routes.clone(), args.allow_deadlock);
    let audit = audit(
        &snapshot.as_restored(),
        &RoutesArgs { routes, allow_deadlock, ..RoutesArgs::default() },
    )?;
    output::tell_each(audit.warnings());
    let problems = counted(audit.problem_count(), "problem");
    if args.force {
        audit.problems().into_iter().for_each(|it| output::tell_each([&it.clone().into_warning()]));
    } else if audit.problem_count() > 0 {
        output::tell_each(audit.problems());
        return Err(Diagnostic::error(
            "faulty",
            format!("the snapshot has {problems}; nothing was written"),
        )
        .help("mend the file, or add --force to write it as it is")
        .into_verdict());
    }
    let mut options = args.live.options()?;
    options.retag = args.retag;
    options.plan.allow_transient = args.allow_transient;
    options.plan.link_wait = args.wait.unwrap_or(options.plan.link_wait);
    let restored =
        args.live.target.with(Some(snapshot.fabric()), |it| restore(&snapshot, it, &options))?;
    report(&restored, args.summary, &args.result)?;
    if audit.problem_count() == 0 {
        return Ok(());
    }
    Err(Diagnostic::error("faulty", format!("the tables were written, with {problems}"))
        .help("`rioroute apply` writes correct tables")
        .into_verdict())
}
