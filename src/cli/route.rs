//! `rioroute route`

use std::path::PathBuf;

use super::inputs::load_fabric_for;
use super::output;
use super::paths::refuse_clashes;
use super::routes_args::accept;
use super::routing_args::{RoutingArgs, open_routes};
use crate::error::Result;
use crate::routing::{lower_bound, numbering_advice, route};
use crate::scheme::{RoutesFile, check};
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
    options.allow_deadlock = args.allow_deadlock;
    if let Some(path) = &args.routes {
        let file =
            RoutesFile::read(&fabric, &text::display_name(path), open_routes(&fabric, path)?)?;
        output::tell_each(file.warnings());
        options.given = Some(file.into_routes()?);
    }
    let verdict = check(&fabric, route(&fabric, &options)?);
    let mut summary =
        format!("{}; max load {}", counted(verdict.route_count(), "route"), verdict.max_load());
    if verdict.unrouted_pairs() == 0 {
        summary += &format!(" (lower bound {})", lower_bound(&fabric));
    } else if !options.flows_only {
        output::tell_each(verdict.unrouted_warning());
    }
    let scheme = accept(verdict, args.allow_deadlock)?;
    output::tell_each(&numbering_advice(&fabric, scheme.routes(), &options));
    if let Some(previous) = &options.previous {
        summary += &format!("; {} moved", scheme.moved_since(previous)?);
    }
    output::write(args.output.as_deref(), |out| scheme.routes().write(&fabric, out))?;
    output::tell(summary);
    Ok(())
}
