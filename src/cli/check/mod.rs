//! `rioroute check`

mod found;
mod watch;

use std::path::PathBuf;

use super::exit::Status;
use super::found_args::{FoundArgs, Input, audit_against, given_routes};
use super::output;
use super::result_args::ResultArgs;
use super::routes_args::RoutesArgs;
use crate::error::Result;
use crate::routing::Judgement;
use crate::scheme::Admissible;
use crate::snapshot::dump_and_diagnose;

/// Check that the routes are valid, cannot deadlock, fit the chips and carry their rates
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rioroute check fabric.toml                                 Compute routes and check them
  rioroute check fabric.toml --routes fabric.routes          Check your own
  rioroute check fabric.toml --routes fabric.routes --json   The same, for a program to read
  rioroute check fabric.toml --routes fabric.routes --watch  Check again at every save
  rioroute check fabric.toml --target mport:0                Audit the hardware's tables
  rioroute check before.snapshot                             Audit saved ones")]
pub(super) struct Args {
    /// The fabric file, or a snapshot to audit
    fabric: PathBuf,
    #[command(flatten)]
    pub result: ResultArgs,
    /// With --target: list every problem, and not only the causes behind them
    #[arg(long, requires = "target")]
    all: bool,
    /// Check again whenever the fabric file or the routes file changes, until interrupted
    #[arg(long, conflicts_with = "target")]
    watch: bool,
    #[command(flatten)]
    routes: RoutesArgs,
    #[command(flatten)]
    found: FoundArgs,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    if !args.watch {
        return check_once(args);
    }
    let others = args.routes.routes.iter().chain(&args.found.snapshot);
    let files: Vec<&PathBuf> = [&args.fabric].into_iter().chain(others).collect();
    watch::watch(&files, || check_once(args))
}

fn check_once(args: &Args) -> Result<Status> {
    let input = args.found.load(&args.fabric, &args.routes, args.result.path())?;
    if args.found.is_given() || matches!(input, Input::Snapshot(_)) {
        let scheme = given_routes(input.fabric(), &args.routes)?;
        let routes = scheme.as_ref().map(Admissible::routes);
        let snapshot = args.found.tables(&input, |fabric, transport, options| {
            dump_and_diagnose(fabric, transport, options, routes)
        })?;
        if let Some(snapshot) = snapshot {
            let audit = audit_against(&snapshot, scheme.as_ref(), &args.routes)?;
            return found::print(&audit, &snapshot, args.all, &args.result);
        }
    }
    let fabric = input.fabric();
    let mut judgement = match args.routes.file(fabric)? {
        Some(file) => Judgement::of_file(file)?,
        None => Judgement::of_computed(fabric, &args.routes.routing.options(fabric)?)?,
    };
    if args.routes.allow_deadlock {
        judgement.accept_deadlock();
    }
    print(&judgement, &args.result)?;
    Ok(Status::of_verdict(judgement.problem_count() == 0))
}

fn print(judgement: &Judgement<'_>, result: &ResultArgs) -> Result<()> {
    if !result.json {
        judgement.diagnostics().for_each(|diagnostic| output::tell_each([&diagnostic]));
    }
    // The object takes one line, so that `--watch` gives a line for each check.
    result.write(&format_args!("{judgement}\n"), &|out| Ok(serde_json::to_writer(out, judgement)?))
}
