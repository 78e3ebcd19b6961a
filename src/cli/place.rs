//! `rioroute place`

use std::path::{Path, PathBuf};

use super::exit::Status;
use super::inputs::load_fabric;
use super::output::{self, FabricOutput, Prepared};
use super::result_args::ResultArgs;
use super::routes_args::RoutesArgs;
use super::routing_args::EffortName;
use crate::error::Result;
use crate::place::{DeadlineVerdict, PlaceOptions, Program, place};
use crate::text::display_name;

/// Place a dataflow program on the endpoints, and schedule one iteration of it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The fabric file, in which each endpoint that can run tasks has a `kind`
    fabric: PathBuf,
    /// The program file, with the tasks and the messages between them
    program: PathBuf,
    /// Exit with status 1 unless one iteration ends within this many microseconds
    #[arg(long, value_name = "US")]
    deadline: Option<f64>,
    /// Use the cheapest set of endpoints that meets the deadline, and show what dearer ones gain
    #[arg(long)]
    cheapest: bool,
    /// A slot, a device (NAME) or a link (NAME:PORT) that is dead or absent; may be repeated
    #[arg(long, value_name = "NAME[:PORT]")]
    without: Vec<String>,
    /// Send the messages by the routes in this file, not by computed ones
    #[arg(long, value_name = "FILE")]
    routes: Option<PathBuf>,
    /// How long to search for a shorter schedule
    #[arg(long, value_enum, ignore_case = true, default_value = "default")]
    effort: EffortName,
    #[command(flatten)]
    pub result: ResultArgs,
    #[command(flatten)]
    files: FileArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Further results")]
struct FileArgs {
    /// Write a Gantt chart of the endpoints and links, as one HTML page
    #[arg(long, value_name = "FILE")]
    gantt: Option<PathBuf>,
    /// Write a C header that gives each task's endpoint
    #[arg(long, value_name = "FILE")]
    header: Option<PathBuf>,
    /// Write the fabric file, with the program's traffic as its flows
    #[arg(long, value_name = "FILE")]
    fabric_out: Option<PathBuf>,
    /// For those flows, start an iteration every this many microseconds [default: back to back]
    #[arg(long, value_name = "US", requires = "fabric_out")]
    period: Option<f64>,
    /// Replace the fabric file even if it was written or edited by hand
    #[arg(long, requires = "fabric_out")]
    force: bool,
    /// Save the routes that the schedule was made for
    #[arg(long, value_name = "FILE")]
    routes_out: Option<PathBuf>,
}

const EXAMPLES: &str = "\
If the deadline is missed, only the result and the chart are written.

Examples:
  rioroute place fabric.toml radar.toml --gantt radar.html
  rioroute place fabric.toml radar.toml --deadline 900 --cheapest
  rioroute place fabric.toml radar.toml --fabric-out placed.toml --period 1000 --header tasks.h";

pub(super) fn run(args: &Args) -> Result<Status> {
    let FileArgs { gantt, header, fabric_out, period, force, routes_out } = &args.files;
    let [gantt, header, fabric_out, routes_out] =
        [gantt, header, fabric_out, routes_out].map(Option::as_deref);
    let result_out = args.result.path().or(Some(Path::new("-")));
    let outputs = [result_out, gantt, header, fabric_out, routes_out];
    let fabric =
        load_fabric(&args.fabric, &[Some(&args.program), args.routes.as_deref()], &outputs)?;
    let fabric_file = FabricOutput { path: fabric_out, command: "place", force: *force };
    fabric_file.require_replaceable()?;
    let program = Program::load(&args.program)?;
    let routes = RoutesArgs { routes: args.routes.clone(), ..RoutesArgs::default() };
    let scheme = routes.admissible(&fabric)?;
    let options = PlaceOptions {
        effort: args.effort.into(),
        deadline_us: args.deadline,
        cheapest: args.cheapest,
        without: args.without.clone(),
    };
    let placement = place(&scheme, &program, &options)?;
    let is_in_time = matches!(placement.deadline_verdict(), None | Some(DeadlineVerdict::Met));

    let title = display_name(args.program.file_name().map_or(&*args.program, Path::new));
    let mut files: Vec<Prepared<'_>> = vec![output::prepare_extra(gantt, &|out| {
        out.write_all(placement.html(&title).as_bytes())
    })?];
    if is_in_time {
        files.push(output::prepare_extra(routes_out, &|out| {
            placement.routes().write(&fabric, out)
        })?);
        if header.is_some() {
            let text = placement.header()?;
            files.push(output::prepare_extra(header, &|out| out.write_all(text.as_bytes()))?);
        }
        if fabric_out.is_some() {
            files.push(fabric_file.prepare(&placement.fabric_with_flows(*period)?.description())?);
        }
    }
    args.result.print_serialized(&placement)?;
    files.into_iter().try_for_each(Prepared::commit)?;
    Ok(Status::of_verdict(is_in_time))
}
