//! `rioroute failures`

use std::path::{Path, PathBuf};

use super::exit::Status;
use super::output::FabricOutput;
use super::result_args::ResultArgs;
use super::routes_args::RoutesArgs;
use super::traffic_args::PatternName;
use super::{inputs, output};
use crate::design::{FailureOptions, FailureStudy, Survival};
use crate::error::Result;
use crate::fabric::{Fabric, Part};
use crate::plan::{PlanOptions, failover};
use crate::routing::RouteOptions;
use crate::scheme::Admissible;
use crate::traffic::ChannelUse;

/// Show what the failure of each link, switch and card does, or prepare the script that mends one
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
#[command(mut_arg("routes", |it| it.conflicts_with_all(["avoid", "flows_only", "reroute_from"])))]
pub(super) struct Args {
    /// The fabric file; `-` is standard input
    fabric: PathBuf,
    /// Exit with status 1 unless, after the loss of any one link, switch or card, a host can still
    /// reprogram the fabric, all remaining pairs and groups are connected, and the rates still fit
    #[arg(long, conflicts_with_all = ["traffic", "script"])]
    must_survive: bool,
    /// Study only this switch (NAME), card (SLOT) or link (NAME:PORT); may be repeated
    #[arg(long, value_name = "NAME[:PORT]")]
    only: Vec<String>,
    /// The traffic whose throughput is compared [default: the file's flows, else uniform]
    #[arg(long, value_enum, ignore_case = true, value_name = "PATTERN")]
    traffic: Option<PatternName>,
    #[command(flatten)]
    pub result: ResultArgs,
    #[command(flatten)]
    routes: RoutesArgs,
    #[command(flatten)]
    recovery: RecoveryArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Preparing for one failure")]
struct RecoveryArgs {
    /// Print the script that reroutes the running fabric once this switch, card or link has failed
    #[arg(long, value_name = "NAME[:PORT]")]
    #[arg(conflicts_with_all = ["only", "traffic", "avoid"])]
    script: Option<String>,
    /// Save the fabric file of what is then left
    #[arg(long, value_name = "FILE", requires = "script")]
    fabric_out: Option<PathBuf>,
    /// Replace the fabric file even if it was written or edited by hand
    #[arg(long, requires = "fabric_out")]
    force: bool,
    /// Save its routes
    #[arg(long, value_name = "FILE", requires = "script")]
    routes_out: Option<PathBuf>,
    /// Make the change even if packets can be lost, or can deadlock, while it runs
    #[arg(long, requires = "script")]
    allow_transient: bool,
    /// The endpoint that the switches were set up to send their error reports to
    #[arg(long, value_name = "ENDPOINT", requires = "script")]
    port_writes_to: Option<String>,
}

const AFTER_HELP: &str = "\
Examples:
  rioroute failures fabric.toml
  rioroute failures fabric.toml --must-survive
  rioroute failures fabric.toml --routes fabric.routes --only hub --only left:9 --json
  rioroute failures fabric.toml --routes fabric.routes --script left:9 -o left-9.script";

pub(super) fn run(args: &Args) -> Result<Status> {
    let outputs = [
        args.result.path().or(Some(Path::new("-"))),
        args.recovery.fabric_out.as_deref(),
        args.recovery.routes_out.as_deref(),
    ];
    let fabric = inputs::load_fabric(&args.fabric, &args.routes.files(), &outputs)?;
    let routing = args.routes.routing.options(&fabric)?;
    if let Some(name) = &args.recovery.script {
        // A misspelt name is refused before the routes are computed.
        Part::all_avoidable_named(&fabric, name)?;
        write_script(args, &running_routes(args, &fabric)?, name, &routing)?;
        return Ok(Status::Done);
    }
    let mut options = FailureOptions { only: args.only.clone(), traffic: None, routing };
    // Misspelt names are refused before the routes are computed.
    options.require_known_parts(&fabric)?;
    if args.must_survive {
        let scheme = running_routes(args, &fabric)?;
        output::tell_each(&ChannelUse::of(&fabric, scheme.routes()).doubts(&fabric));
        let survival = Survival::new(&scheme, &options)?;
        args.result.print_serialized(&survival)?;
        return Ok(Status::of_verdict(survival.survives()));
    }
    options.traffic = args.traffic.map(|name| name.pattern_for(&fabric)).transpose()?;
    let study = FailureStudy::new(&running_routes(args, &fabric)?, &options)?;
    args.result.print_serialized(&study)?;
    Ok(Status::Done)
}

/// Here `--effort` goes with `--routes`, as it steers the rerouting.
fn running_routes<'f>(args: &Args, fabric: &'f Fabric) -> Result<Admissible<'f>> {
    let mut routes = args.routes.clone();
    if routes.routes.is_some() {
        routes.routing = Default::default();
    }
    routes.admissible(fabric)
}

fn write_script(
    args: &Args,
    before: &Admissible<'_>,
    failed: &str,
    options: &RouteOptions,
) -> Result<()> {
    let RecoveryArgs { fabric_out, force, routes_out, allow_transient, port_writes_to, .. } =
        &args.recovery;
    let failover = failover(before, failed, options)?;
    output::tell_each(failover.warnings());
    let options = PlanOptions {
        allow_transient: *allow_transient,
        port_writes_to: port_writes_to.clone(),
        ..PlanOptions::default()
    };
    let plan = failover.plan(&options)?;
    output::tell_each(plan.warnings());
    let routes = output::prepare_extra(routes_out.as_deref(), &|out| {
        failover.routes().write(failover.fabric(), out)
    })?;
    let fabric = fabric_out.as_deref().map(|path| {
        FabricOutput { path: Some(path), command: "failures", force: *force }
            .prepare(&failover.description)
    });
    let fabric = fabric.transpose()?;
    args.result.print_plan(&plan)?;
    fabric.map_or(Ok(()), output::Prepared::commit)?;
    routes.commit()
}
