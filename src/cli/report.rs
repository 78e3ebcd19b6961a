//! `rioroute report`

use std::path::PathBuf;

use super::result_args::ResultArgs;
use super::routes_args::{RoutesArgs, accept};
use super::traffic_args::PatternName;
use super::{inputs, output};
use crate::design::{Report, ReportOptions};
use crate::error::{Error, Result};
use crate::fabric::Fabric;
use crate::routing::{check_fit, numbering_advice};
use crate::scheme::Admissible;

/// Print a fabric's distances, bisection, loads, latency and table use, or draw it
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, mut_arg("json", |it| it.group("format")))]
pub(super) struct Args {
    /// The fabric file; `-` is standard input
    fabric: PathBuf,
    #[command(flatten)]
    pub result: ResultArgs,
    /// The traffic to load the routes with [default: the file's flows, else uniform]
    #[arg(long, value_enum, ignore_case = true, value_name = "PATTERN")]
    traffic: Option<PatternName>,
    /// The packet's size on the link, for latency
    #[arg(long, value_name = "N", default_value_t = ReportOptions::default().packet_bytes)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    packet_bytes: u16,
    /// What a switch takes to route a header, for latency
    #[arg(long, value_name = "NANOSECONDS")]
    #[arg(default_value_t = ReportOptions::default().switch_delay_ns)]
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
    /// Print one self-contained page for a design review: the verdict, the drawing and the tables
    #[arg(long, groups = ["format", "picture"])]
    html: bool,
    /// Study the failure of every part for the page, even if a large fabric takes minutes
    #[arg(long, requires = "html", conflicts_with_all = ["no_routes", "svg", "dot", "json"])]
    all_failures: bool,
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
        let cause = "with --no-routes no route is computed, so the flags for computing routes have no effect";
        return Err(Error::usage(cause, "leave one of the flags out"));
    }
    let fabric = inputs::load_fabric(&args.fabric, &args.routes.files(), &[args.result.path()])?;
    let options = ReportOptions {
        traffic: args.traffic.map(|name| name.pattern_for(&fabric)).transpose()?,
        packet_bytes: args.packet_bytes,
        switch_delay_ns: args.switch_delay,
    };
    let scheme =
        if args.no_routes { None } else { Some(accept(args.routes.verdict(&fabric)?, true)?) };
    if let Some(scheme) = &scheme
        && scheme.routes().remarks.load_with_free_ids.is_some()
    {
        let routing = args.routes.routing.options(&fabric)?;
        output::tell_each(&numbering_advice(&fabric, scheme.routes(), &routing));
    }
    log::info!("Measure the fabric");
    if args.picture.html || args.picture.svg || args.picture.dot {
        return draw(args, &fabric, scheme.as_ref(), &options);
    }
    let report = match &scheme {
        Some(scheme) => Report::new(scheme, &options)?,
        None => Report::without_routes(&fabric),
    };
    if report.fits() == Some(false) {
        warn_of_misfits(scheme.as_ref());
    }
    args.result.print_serialized(&report)
}

fn warn_of_misfits(scheme: Option<&Admissible<'_>>) {
    if let Some(Err(misfit)) = scheme.map(check_fit) {
        misfit.diagnostics().iter().for_each(|it| output::tell_each([&it.clone().into_warning()]));
    }
}

#[cfg(feature = "pictures")]
fn draw(
    args: &Args,
    fabric: &Fabric,
    scheme: Option<&Admissible<'_>>,
    options: &ReportOptions,
) -> Result<()> {
    use std::path::Path;

    use crate::design::Picture;

    let mut picture = match scheme {
        Some(scheme) => Picture::new(scheme, options)?,
        None => Picture::without_routes(fabric),
    };
    if picture.report().fits() == Some(false) {
        warn_of_misfits(scheme);
    }
    picture.keep_avoiding(args.routes.routing.avoided());
    if args.picture.all_failures {
        picture.study_every_failure();
    }
    match (&args.picture.show_route[..], &args.picture.show_tree[..]) {
        ([from, to], _) => picture.highlight_route(from, to)?,
        (_, [id, sender]) => picture.highlight_tree_as_typed(id, sender)?,
        _ => {}
    }
    let path = args.result.path();
    if args.picture.dot {
        return output::write(path, &|out| picture.write_dot(out));
    }
    let text = if args.picture.svg {
        picture.svg()?
    } else {
        let name = args.fabric.file_name().map_or(&*args.fabric, Path::new);
        let (page, left_out) = picture.html(&crate::text::display_name(name));
        output::tell_each(&left_out);
        page
    };
    output::write(path, &|out| out.write_all(text.as_bytes()))
}

#[cfg(not(feature = "pictures"))]
fn draw(_: &Args, _: &Fabric, scheme: Option<&Admissible<'_>>, _: &ReportOptions) -> Result<()> {
    use crate::error::Diagnostic;

    warn_of_misfits(scheme);
    Err(Diagnostic::error("no-pictures", "this build of rioroute cannot draw")
        .help("use one that was built with the `pictures` feature, as it is by default")
        .into_input_error())
}
