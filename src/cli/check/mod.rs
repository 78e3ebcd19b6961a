//! `rioroute check`

mod found;
mod json;
mod judgement;
mod watch;

use std::path::PathBuf;

pub(super) use judgement::Judgement;

use super::found_args::{FoundArgs, Input, audit};
use super::routes_args::{RoutesArgs, complete_trees};
use super::status::Status;
use crate::chip::{always_fits, require_fit};
use crate::error::{Diagnostic, ErrorKind, Result};
use crate::fabric::Fabric;
use crate::routing::lower_bound;
use crate::scheme::{Findings, Listing, Routes};
use crate::snapshot::dump;

/// Check that the routes are admissible, cannot deadlock and fit the chips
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
    /// Print the verdict and every problem as one JSON object
    #[arg(long)]
    json: bool,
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
    let input = Input::load(&args.fabric)?;
    if let Some(snapshot) = args.found.tables(&input, dump)? {
        return found::print(&audit(&snapshot, &args.routes)?, args.json);
    }
    let fabric = input.fabric();
    let mut judgement = match args.routes.listing(fabric)? {
        Some(listing) => judge_file(fabric, listing)?,
        None => judge_computed(fabric, &args.routes)?,
    };
    // The bound is for all pairs over all links.
    if judgement.findings.as_ref().is_some_and(|it| it.unrouted.is_none()) {
        judgement.lower_bound = Some(lower_bound(fabric));
    }
    judgement.allows_deadlock = args.routes.allow_deadlock;
    judgement.print(fabric, args.json)
}

fn judge_file(fabric: &Fabric, mut listing: Listing) -> Result<Judgement> {
    let refusals = refusals_of(complete_trees(fabric, &mut listing))?;
    let lacks_trees = !refusals.is_empty();
    let routes = (!lacks_trees && !always_fits(fabric)).then(|| listing.routes()).transpose()?;
    let mut findings = listing.into_findings()?;
    if lacks_trees {
        // The refusal says why there are none.
        findings.other_faults.clear();
    }
    match routes {
        Some(routes) => judge_fit(fabric, &routes, findings),
        None => Ok(Judgement { findings: Some(findings), refusals, ..Judgement::default() }),
    }
}

fn judge_computed(fabric: &Fabric, args: &RoutesArgs) -> Result<Judgement> {
    match args.computed(fabric) {
        Ok(routes) => judge_fit(fabric, &routes, Findings::of(fabric, &routes)),
        Err(error) => Ok(Judgement { refusals: refusals_of(Err(error))?, ..Judgement::default() }),
    }
}

fn judge_fit(fabric: &Fabric, routes: &Routes, findings: Findings) -> Result<Judgement> {
    let fit = if findings.is_admissible() { require_fit(fabric, routes) } else { Ok(()) };
    Ok(Judgement { findings: Some(findings), refusals: refusals_of(fit)?, ..Judgement::default() })
}

/// A negative verdict becomes part of the report; any other error ends the command.
fn refusals_of(outcome: Result<()>) -> Result<Vec<Diagnostic>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::Verdict => Ok(error.diagnostics().to_vec()),
        other => other.map(|()| Vec::new()),
    }
}
