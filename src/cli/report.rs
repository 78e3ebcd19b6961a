//! `rioroute report`

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::paths::refuse_clashes;
use super::routes_args::RoutesArgs;
use super::{inputs, output};
use crate::chip::require_fit;
use crate::design::{Report, Timing};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Fabric};
use crate::scheme::Routes;
use crate::traffic::{Pattern, Traffic};

/// Print a fabric's distances, bisection, loads, latency and table use, or draw it
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// The fabric file; `-` is standard input
    fabric: PathBuf,
    /// Print one JSON object, which has the load of every channel too
    #[arg(long, group = "format")]
    json: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The traffic to load the routes with [default: the file's flows, else uniform]
    #[arg(long, value_enum, ignore_case = true, value_name = "PATTERN")]
    traffic: Option<Pattern>,
    /// The packet's size on the link, for latency
    #[arg(long, value_name = "N", default_value_t = 256)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    packet_bytes: u16,
    /// What a switch takes to route a header, for latency
    #[arg(long, value_name = "NANOSECONDS", default_value_t = 100)]
    switch_delay: u16,
    /// Give only the figures that hold whatever the routes are
    #[arg(long, conflicts_with_all = ["routes", "traffic", "packet_bytes", "switch_delay"])]
    no_routes: bool,
    #[command(flatten)]
    routes: RoutesArgs,
    #[command(flatten)]
    picture: PictureArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Pictures")]
struct PictureArgs {
    /// Print one self-contained page: the drawing, the figures and each switch's tables
    #[arg(long, groups = ["format", "picture"])]
    html: bool,
    /// Print the drawing alone
    #[arg(long, groups = ["format", "picture"])]
    svg: bool,
    /// Print the fabric for Graphviz
    #[arg(long, groups = ["format", "picture"])]
    dot: bool,
    /// Highlight a route [default: a deadlock cycle, if there is one]
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"], action = clap::ArgAction::Set)]
    #[arg(requires = "picture", conflicts_with_all = ["no_routes", "show_tree"])]
    show_route: Vec<String>,
    /// Highlight a multicast tree
    #[arg(long, num_args = 2, value_names = ["ID", "SENDER"], action = clap::ArgAction::Set)]
    #[arg(requires = "picture", conflicts_with = "no_routes")]
    show_tree: Vec<String>,
}

const AFTER_HELP: &str = "\
Routes that can deadlock, or do not fit a chip, are reported on like any others, with a warning.

Examples:
  rioroute report fabric.toml
  rioroute report fabric.toml --routes fabric.routes --traffic transpose --json
  rioroute report fabric.toml --html -o fabric.html
  rioroute report fabric.toml --svg --show-route cpu dsp0 -o route.svg
  rioroute generate torus 64x64 | rioroute report - --no-routes";

pub(super) fn run(args: &Args) -> Result<()> {
    if args.no_routes && args.routes.routing.is_used() {
        let cause = "with --no-routes no route is computed, so nothing can steer one";
        return Err(Diagnostic::error("usage", cause)
            .help("leave one of the flags out")
            .into_input_error());
    }
    let outputs = [args.output.as_deref()];
    refuse_clashes(&args.routes.inputs(&args.fabric), &outputs)?;
    let fabric = inputs::load_fabric_for(&args.fabric, &outputs)?;
    if args.no_routes {
        return print(args, &fabric, &Report::of_shape(&fabric), None, &[]);
    }
    let traffic = Traffic::new(&fabric, args.traffic)?;
    let verdict = args.routes.verdict(&fabric)?;
    let deadlocks = verdict.findings().deadlocks.clone();
    deadlocks.iter().for_each(|it| output::tell_each([&it.accepted(&fabric)]));
    let cycles: Vec<Vec<Channel>> = deadlocks.into_iter().map(|it| it.cycle).collect();
    let scheme = verdict.accept_despite_deadlock()?;
    let timing = Timing { packet_bytes: args.packet_bytes, switch_delay_ns: args.switch_delay };
    let report = Report::new(&scheme, &cycles, &traffic, timing);
    if !report.fits()
        && let Err(misfit) = require_fit(&fabric, scheme.routes())
    {
        misfit.diagnostics().iter().for_each(|it| output::tell_each([&it.clone().into_warning()]));
    }
    print(args, &fabric, &report, Some(scheme.routes()), &cycles)
}

fn print(
    args: &Args,
    fabric: &Fabric,
    report: &Report,
    routes: Option<&Routes>,
    cycles: &[Vec<Channel>],
) -> Result<()> {
    if args.picture.html || args.picture.svg || args.picture.dot {
        return draw(args, fabric, report, routes, cycles);
    }
    write_figures(args.output.as_deref(), args.json, report)
}

pub(super) fn write_figures(
    path: Option<&Path>,
    as_json: bool,
    figures: &(impl Display + Serialize),
) -> Result<()> {
    output::write(path, |out| {
        if !as_json {
            return write!(out, "{figures}");
        }
        serde_json::to_writer_pretty(&mut *out, figures)?;
        writeln!(out)
    })
}

#[cfg(feature = "pictures")]
fn draw(
    args: &Args,
    fabric: &Fabric,
    report: &Report,
    routes: Option<&Routes>,
    cycles: &[Vec<Channel>],
) -> Result<()> {
    use crate::design::picture::{Highlight, Scene};

    let (picture, path) = (&args.picture, args.output.as_deref());
    let chosen = match (routes, &picture.show_route[..], &picture.show_tree[..]) {
        (Some(routes), [from, to], _) => Some(Highlight::route(fabric, routes, from, to)?),
        (Some(routes), _, [id, sender]) => Some(Highlight::tree(fabric, routes, id, sender)?),
        _ => None,
    };
    let scene = Scene { fabric, report, routes, cycles, chosen };
    if picture.dot {
        return output::write(path, |out| scene.write_dot(out));
    }
    let text = if picture.svg {
        scene.svg()?
    } else {
        let name = args.fabric.file_name().map_or(&*args.fabric, Path::new);
        let (page, left_out) = scene.page(&crate::text::display_name(name));
        output::tell_each(&left_out);
        page
    };
    output::write(path, |out| out.write_all(text.as_bytes()))
}

#[cfg(not(feature = "pictures"))]
fn draw(_: &Args, _: &Fabric, _: &Report, _: Option<&Routes>, _: &[Vec<Channel>]) -> Result<()> {
    Err(Diagnostic::error("no-pictures", "this build of rioroute cannot draw")
        .help("use one that was built with the `pictures` feature, as it is by default")
        .into_input_error())
}
