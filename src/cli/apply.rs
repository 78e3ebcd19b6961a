//! `rioroute apply`

use std::io::Write;
use std::path::Path;

use clap::builder::Resettable;
use serde_json::json;

use super::exit::Status;
use super::live_args::LiveArgs;
use super::output;
use super::paths::refuse_clashes;
use super::plan_args::{GoalArgs, WritingArgs};
use super::result_args::{ResultArgs, diagnostic_list};
use crate::error::Result;
use crate::live::{
    Applied, Degradation, LiveOptions, apply, apply_over_i2c, preview, preview_over_i2c,
};
use crate::plan::{PlanOptions, compile};
use crate::routing::{RouteOptions, with_lost_pairs};
use crate::scheme::{Admissible, Routes, check};
use crate::text::counted;

/// Program a fabric, and read it back
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("target", unless_dry_run), mut_arg("host", |it| it.requires(Resettable::Reset)))]
pub(super) struct Args {
    #[command(flatten)]
    live: LiveArgs,
    /// Open no device; print the script that would bring the fabric up from cold
    #[arg(long)]
    dry_run: bool,
    /// Read the target and change no route; print the writes that would be made, and the flows that would move
    #[arg(long, conflicts_with_all = ["dry_run", "repair"])]
    preview: bool,
    /// Start from the routes that the hardware holds, and move only those that must; --routes-out saves the result
    #[arg(long, conflicts_with_all = ["dry_run", "routes"])]
    keep_routes: bool,
    /// Accept devices that carry each other's tags, as after a deliberate swap
    #[arg(long)]
    retag: bool,
    /// Bring links that are stopped or out of step back to work
    #[arg(long)]
    repair: bool,
    /// Read only the route entries of assigned IDs. This is much quicker, but does not clear an entry that forwards an unassigned ID
    #[arg(long)]
    assigned_only: bool,
    /// If any part is dead or wrong, leave the fabric as it was. By default the routes go round it, and the status is 4
    #[arg(long)]
    all_or_nothing: bool,
    /// Say what was done; by default a successful run prints only warnings
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    pub result: ResultArgs,
    #[command(flatten)]
    goal: GoalArgs,
    #[command(flatten)]
    writing: WritingArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute apply fabric.toml --target mock --summary
  rioroute apply fabric.toml --routes fabric.routes --target mport:0 --wait 10
  rioroute apply fabric.toml --routes fabric.routes --target mport:0 --switch card3
  rioroute apply board.toml --target i2c --set-links
  rioroute apply edited.toml --target mport:0 --preview
  rioroute apply edited.toml --target mport:0 --keep-routes --routes-out fabric.routes";

/// A dry run opens nothing, so any target will do.
fn unless_dry_run(target: clap::Arg) -> clap::Arg {
    target
        .required(false)
        .required_unless_present("dry_run")
        .default_value_if("dry_run", "true", "mock")
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let target = &args.live.target;
    let prints = args.dry_run || args.preview || args.result.json;
    let result_out = args.result.path().or(prints.then_some(Path::new("-")));
    let outputs = [args.writing.routes_out.as_deref(), result_out];
    // The file of `--reroute-from` is left out, since it may be renewed in place.
    let fabric =
        target.load_fabric(&args.goal.fabric, &[args.goal.routes.routes.as_deref()], &outputs)?;
    let scheme = args.goal.scheme(&fabric)?;
    let plan = PlanOptions { out_of_band: target.is_i2c(), ..args.writing.options(&args.goal) };
    if !target.is_i2c() && !args.dry_run {
        fabric.require_host()?;
        plan.require_in_band()?;
    }
    // Nothing is saved or opened for a scheme that does not compile.
    let set_links = plan.set_links && plan.switch.is_none();
    let script = compile(&scheme, &PlanOptions { switch: None, set_links, ..plan.clone() })?;
    let routes_out = args.writing.routes_out.as_deref();
    let save_routes = |out: &mut dyn Write| scheme.routes().write(&fabric, out);
    if args.dry_run {
        let script = if plan.switch.is_some() { compile(&scheme, &plan)? } else { script };
        output::tell_each(script.warnings());
        let routes = output::prepare_extra(unless_it_exists(routes_out, "dry run"), &save_routes)?;
        args.result.print_plan(&script)?;
        return routes.commit().map(|()| Status::Done);
    }
    drop(script);
    args.result.require_writable()?;
    let routes_out =
        if args.preview { unless_it_exists(routes_out, "preview") } else { routes_out };
    let routes = output::prepare_extra(routes_out, &save_routes)?;
    let options = LiveOptions {
        keep_routes: args.keep_routes.then(|| keeping_options(args, &scheme)).transpose()?,
        retag: args.retag,
        repair: args.repair,
        assigned_only: args.assigned_only,
        allow_degraded: !args.all_or_nothing,
        ..args.live.options_for(&args.goal, plan)?
    };
    target.wait_for_device(options.plan.link_wait)?;
    let (applied, previewed) = if args.preview {
        let previewed = match target.is_i2c() {
            true => target.with_i2c(&fabric, |it| preview_over_i2c(&scheme, it, &options))?,
            false => target.with(Some(&fabric), |it| preview(&scheme, it, &options))?,
        };
        (previewed.outcome.clone(), Some(previewed))
    } else if target.is_i2c() {
        (target.with_i2c(&fabric, |it| apply_over_i2c(&scheme, it, &options))?, None)
    } else {
        (target.with(Some(&fabric), |it| apply(&scheme, it, &options))?, None)
    };
    let kept = applied.kept_routes.clone().map(|it| check(&fabric, it).accept()).transpose()?;
    let planned = kept.as_ref().unwrap_or(&scheme);
    match (&applied.routes, &applied.degradation) {
        (Some(in_use), Some(_)) if routes_out.is_some() && *in_use != *planned.routes() => {
            drop(routes);
            save_detours(args, planned, in_use)?;
        }
        _ if kept.is_some() => {
            drop(routes);
            output::prepare_extra(routes_out, &|out| planned.routes().write(&fabric, out))?
                .commit()?;
        }
        _ => routes.commit()?,
    }
    match previewed {
        Some(previewed) => super::preview::print(&previewed, &fabric, &args.result)?,
        None => report(&applied, args.summary, &args.result)?,
    }
    if kept.is_some()
        && routes_out.is_none()
        && !args.preview
        && scheme.moved_since(planned.routes())? > 0
    {
        output::tell(
            "note: the kept routes are not the computed ones; save them with --routes-out, and give that file to `verify`, `monitor` and the next `apply`",
        );
    }
    Ok(if applied.faults.is_empty() { Status::Done } else { Status::Degraded })
}

/// A file that is there may be the only record of the routes in use, so a run that changes nothing
/// does not replace it.
fn unless_it_exists<'p>(routes_out: Option<&'p Path>, run: &str) -> Option<&'p Path> {
    if routes_out.is_some_and(Path::is_file) {
        output::tell(format_args!("note: a {run} leaves the file of --routes-out as it is"));
        return None;
    }
    routes_out
}

/// The routes of `--reroute-from` are in `scheme` by now. They say which port each sender uses.
fn keeping_options(args: &Args, scheme: &Admissible<'_>) -> Result<RouteOptions> {
    let previous = args.goal.routes.routing.reroute_from.as_ref().map(|_| scheme.routes().clone());
    Ok(RouteOptions { previous, ..args.goal.routing_options(scheme.fabric())? })
}

/// Writes the file of `--routes-out` for a fabric that does not run as planned.
fn save_detours(args: &Args, planned: &Admissible<'_>, in_use: &Routes) -> Result<()> {
    let (fabric, path) = (planned.fabric(), args.writing.routes_out.as_deref());
    // The same command has to find the plan again when the dead parts are back.
    let holds_the_plan =
        refuse_clashes(&[args.goal.routes.routing.reroute_from.as_deref()], &[path]).is_err();
    let routes = if holds_the_plan {
        output::tell(
            "note: the file of --routes-out is read again by this command, so it gets the planned routes, without the detours",
        );
        planned.routes().clone()
    } else {
        with_lost_pairs(planned, in_use)
    };
    output::prepare_extra(path, &|out| routes.write(fabric, out))?.commit()
}

pub(super) fn report(applied: &Applied, wants_summary: bool, result: &ResultArgs) -> Result<()> {
    tell_diagnostics(applied);
    if applied.degradation.is_none() && !applied.faults.is_empty() {
        output::tell("the rest of the fabric is programmed");
    }
    if applied.moved_flows > 0 {
        let flows = counted(applied.moved_flows, "working flow");
        output::tell(format_args!("note: moved {flows} to other routes"));
    }
    if !wants_summary && !result.json && result.path().is_none() {
        return Ok(());
    }
    let (loaded, changes) =
        (counted(applied.switches_loaded, "switch"), counted(applied.changes, "change"));
    let summary =
        format!("programmed and read back: {loaded} written whole, {changes} to the others\n");
    result.print(&summary, &|| applied_json(applied))
}

pub(super) fn tell_diagnostics(applied: &Applied) {
    output::tell_each(applied.warnings.iter().chain(&applied.faults));
    output::tell_each(&applied.degradation.as_ref().map(Degradation::summary));
}

pub(super) fn applied_json(applied: &Applied) -> serde_json::Value {
    json!({
        "degraded": !applied.faults.is_empty(),
        "switches_loaded": applied.switches_loaded,
        "changes": applied.changes,
        "moved_flows": applied.moved_flows,
        "degradation": applied.degradation.as_ref().map(|it| json!({
            "dead_parts": it.dead_parts,
            "loss": it.loss.to_json(),
            "lost_rates": it.lost_rates,
            "overloads": it.overloads,
            "moved_routes": it.moved_routes,
            "sender_ports": it.sender_ports,
        })),
        "problems": diagnostic_list(&applied.faults),
        "warnings": diagnostic_list(&applied.warnings),
    })
}
