//! `rioroute counters`

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::exit::Status;
use super::live_args::LiveArgs;
use super::output;
use super::plan_args::wait;
use super::result_args::{ResultArgs, diagnostic_list};
use crate::error::Result;
use crate::health::Counters;
use crate::text::{Source, is_standard_stream};
use crate::transport::Maintenance;

/// How soon a signal ends the wait between two readings.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);

/// Read the switches' counters of packets, retries, drops and errors
///
/// Reading clears the counters of a CPS and of a Tsi57x, so let only one program read them.
/// Counters that are off are switched on. The exit status is 1 if some could not be read.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The fabric file; `-` is standard input
    fabric: PathBuf,
    #[command(flatten)]
    live: LiveArgs,
    /// Read twice, this far apart, to give rates; 0 reads once and gives only totals
    #[arg(long, value_name = "SECONDS", value_parser = wait, default_value = "1")]
    interval: Duration,
    /// Keep the totals in this file, in Prometheus's text format. They carry on from what it holds, and it is replaced atomically. `-` prints that format in place of the table
    #[arg(long, value_name = "FILE")]
    prometheus: Option<PathBuf>,
    /// Also use the counters that other software has set to count something else
    #[arg(long)]
    take_over: bool,
    #[command(flatten)]
    pub result: ResultArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute counters fabric.toml --target mport:0 --interval 10
  rioroute counters fabric.toml --target mport:0 --interval 0 --prometheus /var/lib/node_exporter/rioroute.prom";

pub(super) fn run(args: &Args) -> Result<Status> {
    let prometheus = args.prometheus.as_deref();
    let to_stream = prometheus.is_some_and(is_standard_stream);
    let result_path = args.result.path().or(args.result.json.then_some(Path::new("-")));
    let outputs = [result_path, prometheus];
    let fabric = args.live.target.load_fabric(&args.fabric, &[], &outputs)?;
    let options = args.live.options()?;
    let mut counters = Counters::new(&fabric)?;
    (counters.takes_over, counters.lock_wait) = (args.take_over, options.lock_wait);
    // What has been read is gone from the chips, so there must be somewhere to put it.
    args.result.require_writable()?;
    let file =
        prometheus.filter(|&path| !path.exists() && !to_stream || output::replaces_a_file(path));
    output::prepare_extra(file, &|_| Ok(())).map(drop)?;
    let mut problems = Vec::new();
    args.live.target.with(Some(&fabric), |transport| {
        read_into(&mut counters, transport, file)?;
        if !args.interval.is_zero() {
            problems.extend_from_slice(counters.problems());
            transport.set_idle(true)?;
            pause(args.interval, &options.stop);
            transport.set_idle(false)?;
            read_into(&mut counters, transport, file)?;
        }
        Ok(())
    })?;
    problems.retain(|it| !counters.problems().contains(it));
    problems.extend_from_slice(counters.problems());
    if prometheus.is_some() && file.is_none() {
        output::write(prometheus, &|out| counters.write_prometheus(out))?;
    }
    if !to_stream || result_path.is_some() {
        args.result.print(&counters, &|| {
            let mut object = counters.to_json();
            object["complete"] = problems.is_empty().into();
            object["problems"] = diagnostic_list(&problems);
            object
        })?;
    }
    output::tell_each(&problems);
    Ok(Status::of_verdict(problems.is_empty()))
}

/// Makes one reading. The file is read and replaced while this process has the target to itself,
/// so two runs that share it lose no counts.
fn read_into(
    counters: &mut Counters<'_>,
    transport: &mut dyn Maintenance,
    file: Option<&Path>,
) -> Result<()> {
    let Some(path) = file else { return counters.read(transport) };
    if path.exists() {
        let Source { name, text } = Source::read(path)?;
        counters.carry_on_from(&name, &text)?;
    }
    let outcome = counters.read(transport);
    outcome.and(output::write(file, &|out| counters.write_prometheus(out)))
}

fn pause(interval: Duration, stop: &AtomicBool) {
    let end = Instant::now() + interval;
    while !stop.load(Ordering::Relaxed) && Instant::now() < end {
        std::thread::sleep(end.saturating_duration_since(Instant::now()).min(SIGNAL_DELAY));
    }
}
