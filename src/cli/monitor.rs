//! `rioroute monitor`

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime};

use super::exit::Status;
use super::live_args::LiveArgs;
use super::output::unwritable;
use super::plan_args::{GoalArgs, wait};
use super::result_args::{ResultArgs, with_format};
use crate::error::Result;
use crate::monitor::{Event, Monitor, MonitorOptions};
use crate::plan::PlanOptions;
use crate::text::is_standard_stream;

/// Watch a running fabric, print each change, and with --repair mend it
///
/// It runs until it gets SIGINT, SIGTERM or SIGHUP. It holds locks only while it writes, so other
/// commands can run beside it.
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_arg("json", |it| it.help("Print each change as a JSON object on a line of its own")),
    mut_arg("output", |it| it.help("Append the changes to this file instead of printing them")),
)]
pub(super) struct Args {
    #[command(flatten)]
    live: LiveArgs,
    /// Repair links, set up what was reset or inserted, and route round what is dead
    #[arg(long)]
    repair: bool,
    /// Make one round, and then exit with the status that `rioroute status` would have
    #[arg(long)]
    once: bool,
    /// How long to wait between two rounds, unless a port-write arrives [default: 0.25]
    #[arg(long, value_name = "SECONDS", value_parser = wait)]
    interval: Option<Duration>,
    /// How long to leave a link unused after its second failure; further failures make that longer [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = wait)]
    hold_down: Option<Duration>,
    /// Make a repair even if packets can be lost, or can deadlock, while it runs
    #[arg(long)]
    allow_transient: bool,
    /// Do not arm the switches to discard the traffic for a dead port
    #[arg(long, requires = "repair")]
    no_discard: bool,
    #[command(flatten)]
    pub result: ResultArgs,
    #[command(flatten)]
    goal: GoalArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute monitor fabric.toml --routes fabric.routes --target mport:0
  rioroute monitor fabric.toml --routes fabric.routes --target mport:0 --repair --json
  rioroute monitor fabric.toml --target mock:fabric.mock --repair --once";

pub(super) fn run(args: &Args) -> Result<Status> {
    let (inputs, outputs) = (args.goal.routes.files(), [args.result.path()]);
    let fabric = args.live.target.load_fabric(&args.goal.fabric, &inputs, &outputs)?;
    let scheme = args.goal.scheme(&fabric)?;
    let (defaults, plan) = (MonitorOptions::default(), args.goal.options());
    let plan = PlanOptions { allow_transient: args.allow_transient, ..plan };
    let options = MonitorOptions {
        repair: args.repair,
        discard: !args.no_discard,
        interval: args.interval.unwrap_or(defaults.interval),
        hold_down: args.hold_down.unwrap_or(defaults.hold_down),
        live: args.live.options_for(&args.goal, plan)?,
    };
    let stop = options.live.stop.clone();
    let mut monitor = Monitor::new(&scheme, options)?;
    let path = args.result.path().filter(|path| !is_standard_stream(path));
    let (mut out, mut lost) = (open(path)?, None);
    let mut tell = |event: Event| {
        let line = if args.result.json { json_line(&event) } else { format!("{event}\n") };
        let written = out.write_all(line.as_bytes()).and_then(|()| out.flush());
        // A full disk or a reader that has gone is no reason to stop mending a fabric.
        if let (Err(fault), None) = (written, &lost) {
            stop.fetch_or(!args.repair, Ordering::Relaxed);
            if args.repair {
                log::warn!(
                    "the changes cannot be printed ({fault}); the monitor goes on repairing"
                );
            }
            lost = Some(fault);
        }
    };
    args.live.target.with(Some(&fabric), |transport| match args.once {
        true => monitor.round(transport, Instant::now(), &mut tell),
        false => monitor.run(transport, &mut tell),
    })?;
    match lost {
        Some(fault) if fault.kind() != io::ErrorKind::BrokenPipe => Err(unwritable(path, &fault)),
        _ => Ok(Status::of_verdict(!args.once || monitor.is_healthy())),
    }
}

fn open(path: Option<&Path>) -> Result<Box<dyn Write>> {
    let Some(path) = path else { return Ok(Box::new(io::stdout())) };
    let file = File::options().append(true).create(true).open(path);
    Ok(Box::new(file.map_err(|fault| unwritable(Some(path), &fault))?))
}

fn json_line(event: &Event) -> String {
    let mut object = with_format(event.to_json());
    let time = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    object["time"] = (time.as_millis() as f64 / 1000.0).into();
    format!("{object}\n")
}
