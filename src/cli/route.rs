//! `rioroute route`

use std::path::PathBuf;

use super::inputs::load_fabric_for;
use super::output;
use super::paths::refuse_clashes;
use super::routing_args::{RoutingArgs, open_routes};
use crate::error::Result;
use crate::fabric::Fabric;
use crate::routing::{lower_bound, route};
use crate::scheme::{Listing, Routes, check};
use crate::text::{self, counted};

/// Compute deadlock-free routes and print them as a routes file
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// The fabric file; `-` is standard input
    fabric: PathBuf,
    /// Keep the routes in this file as they are, and add the rest
    #[arg(long, value_name = "FILE")]
    routes: Option<PathBuf>,
    /// Complete the given routes even if the result can deadlock, with a warning
    #[arg(long, requires = "routes")]
    allow_deadlock: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    routing: RoutingArgs,
}

const AFTER_HELP: &str = "\
Examples:
  rioroute route fabric.toml -o fabric.routes
  rioroute route fabric.toml --routes by-hand.routes -o fabric.routes
  rioroute route fabric.toml --effort best --flows-only
  rioroute route fabric.toml --reroute-from fabric.routes --avoid sw0:4 -o repaired.routes";

pub(super) fn run(args: &Args) -> Result<()> {
    // A routes file may be completed in place.
    let outputs = [args.output.as_deref()];
    refuse_clashes(&[Some(&args.fabric)], &outputs)?;
    let fabric = load_fabric_for(&args.fabric, &outputs)?;
    let mut options = args.routing.options(&fabric)?;
    options.allows_deadlock = args.allow_deadlock;
    if let Some(path) = &args.routes {
        let mut listing =
            Listing::read(&fabric, &text::display_name(path), open_routes(&fabric, path)?)?;
        output::tell_each(&listing.warnings);
        listing.refuse_faults()?;
        options.given = Some(listing.routes()?);
    }
    let verdict = check(&fabric, route(&fabric, &options)?);
    let findings = verdict.findings();
    let mut summary =
        format!("{}; max load {}", counted(findings.route_count, "route"), findings.max_load);
    if findings.unrouted.is_none() {
        summary += &format!(" (lower bound {})", lower_bound(&fabric));
    } else if !options.flows_only {
        output::tell_each(&findings.unrouted);
    }
    let admissible = if args.allow_deadlock {
        findings.deadlocks.iter().for_each(|it| output::tell_each([&it.accepted(&fabric)]));
        verdict.accept_despite_deadlock()?
    } else {
        verdict.accept()?
    };
    if let Some(previous) = &options.previous {
        summary += &format!("; {} moved", moved_routes(&fabric, previous, admissible.routes()));
    }
    output::write(args.output.as_deref(), |out| admissible.routes().write(&fabric, out))?;
    output::tell(summary);
    Ok(())
}

/// The pairs that have a route in both, and not the same.
fn moved_routes(fabric: &Fabric, before: &Routes, after: &Routes) -> usize {
    let moved_to = |destination| {
        let funnels = [before, after].map(|routes| routes.to(fabric, destination));
        let has_moved = |&source: &_| {
            funnels.iter().all(|funnel| funnel.first(fabric, source).is_some())
                && funnels[0].path(fabric, source).ne(funnels[1].path(fabric, source))
        };
        fabric.endpoints().filter(has_moved).count()
    };
    fabric.endpoints().map(moved_to).sum()
}
