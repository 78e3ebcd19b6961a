//! `rioroute route`

use std::path::PathBuf;

use serde_json::json;

use super::inputs::load_fabric;
use super::output;
use super::result_args::{ResultArgs, file_text};
use super::routes_args::{accept, compute};
use super::routing_args::{RoutingArgs, read_routes};
use crate::error::Result;
use crate::routing::{lower_bound, numbering_advice};
use crate::scheme::RoutesFile;
use crate::text::counted;

/// Compute deadlock-free routes and print them as a routes file
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// The fabric file; `-` is standard input
    fabric: PathBuf,
    /// Keep the routes in this file as they are, and compute those that it lacks
    #[arg(long, value_name = "FILE")]
    routes: Option<PathBuf>,
    /// Complete the given routes even if the result can deadlock, with a warning
    #[arg(long, requires = "routes")]
    allow_deadlock: bool,
    #[command(flatten)]
    pub result: ResultArgs,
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
    let routes_files = [args.routes.as_deref(), args.routing.reroute_from.as_deref()];
    // A routes file may be completed in place, but not replaced by JSON.
    let kept_files = if args.result.json { &routes_files[..] } else { &[] };
    let fabric = load_fabric(&args.fabric, kept_files, &[args.result.path()])?;
    let mut options = args.routing.options(&fabric)?;
    options.allow_deadlock = args.allow_deadlock;
    if let Some(path) = &args.routes {
        let file = read_routes(&fabric, path, |name, it| RoutesFile::read(&fabric, name, it))?;
        output::tell_each(file.warnings());
        options.given = Some(file.into_routes()?);
    }
    let verdict = compute(&fabric, &options)?;
    let (count, max_load) = (verdict.route_count(), verdict.max_load());
    let mut summary = format!("{}; max load {max_load}", counted(count, "route"));
    if verdict.unrouted_pairs() == 0 {
        summary += &format!(" (lower bound {})", lower_bound(&fabric));
    } else if !options.flows_only {
        output::tell_each(verdict.unrouted_warning());
    }
    let scheme = accept(verdict, args.allow_deadlock)?;
    output::tell_each(&numbering_advice(&fabric, scheme.routes(), &options));
    let moved = options.previous.as_ref().map(|it| scheme.moved_since(it)).transpose()?;
    if let Some(moved) = moved {
        summary += &format!("; {moved} moved");
    }
    if args.result.json {
        args.result.print_object(&json!({
            "routes": count,
            "max_load": max_load,
            "moved": moved,
            "routes_file": file_text(&|out| scheme.routes().write(&fabric, out)),
        }))?;
    } else {
        output::write(args.result.path(), &|out| scheme.routes().write(&fabric, out))?;
    }
    output::tell(summary);
    Ok(())
}
