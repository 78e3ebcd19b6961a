//! `rioroute simulate`

use std::path::{Path, PathBuf};

use super::exit::Status;
use super::inputs::load_fabric;
use super::output;
use super::result_args::ResultArgs;
use super::routes_args::{RoutesArgs, accept};
use super::traffic_args::PatternName;
use crate::design::{Picture, ReportOptions};
use crate::error::Result;
use crate::simulate::{SimulateOptions, simulate, sweep};
use crate::text::display_name;

/// Send packets along the routes, and measure rates, latency and deadlock
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// The fabric file; `-` is standard input
    fabric: PathBuf,
    /// The share of its link's time that each sender tries to fill [default: the rates in the file]
    #[arg(long, value_name = "X")]
    load: Option<f64>,
    /// With --load: who sends to whom [default: the file's flows, else uniform]
    #[arg(long, value_enum, ignore_case = true, value_name = "PATTERN")]
    traffic: Option<PatternName>,
    /// The payload of a packet, for a pattern other than the file's flows
    #[arg(long, value_name = "N", default_value_t = SimulateOptions::default().payload_bytes)]
    payload_bytes: u16,
    /// How many packets to create; the first tenth are the warm-up
    #[arg(long, value_name = "N", default_value_t = SimulateOptions::default().packets)]
    packets: u64,
    /// The seed of the random times and destinations
    #[arg(long, value_name = "N", default_value_t = SimulateOptions::default().seed)]
    seed: u64,
    /// Make this many runs, at loads that rise evenly to the full one
    #[arg(long, value_name = "RUNS")]
    sweep: Option<u32>,
    /// Print the HTML report of the fabric, with these figures and the plot of a sweep
    #[arg(long, conflicts_with = "json")]
    html: bool,
    #[command(flatten)]
    pub result: ResultArgs,
    #[command(flatten)]
    routes: RoutesArgs,
    #[command(flatten)]
    switches: SwitchArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "How the switches work")]
struct SwitchArgs {
    /// How the packets queue at a sender and at a switch input
    #[arg(long, value_enum, ignore_case = true, default_value = "fifo")]
    queues: Queues,
    /// The packets that a switch input has room for, in all its queues together
    #[arg(long, value_name = "N", default_value_t = SimulateOptions::default().buffer_packets)]
    buffer_packets: u32,
    /// When a switch starts to send a packet on
    #[arg(long, value_enum, ignore_case = true, default_value = "cut-through")]
    switching: Switching,
    /// What a switch takes to route a header
    #[arg(long, value_name = "NANOSECONDS", default_value_t = SimulateOptions::default().switch_delay_ns)]
    switch_delay: u16,
    /// What holds a sender back when the fabric is congested
    #[arg(long, value_enum, ignore_case = true, default_value = "none")]
    flow_control: FlowControl,
    /// After this time a sender restarts a stopped flow without an XON
    #[arg(long, value_name = "NANOSECONDS", default_value_t = SimulateOptions::default().xoff_timeout_ns)]
    xoff_timeout: u32,
    /// Lose this share of the XON packets, to try that timeout
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    xon_loss: f64,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Queues {
    /// One queue for each priority, whose first packet can block the rest
    Fifo,
    /// Virtual output queues: one for each destination at a sender, and each output at an input
    Voq,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Switching {
    /// As soon as it has routed the header
    CutThrough,
    /// When it has the whole packet
    StoreAndForward,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FlowControl {
    /// Only the back-pressure of each link
    None,
    /// Also the XOFF and XON packets of RapidIO Part 9
    Xoff,
}

const AFTER_HELP: &str = "\
The status is 1 after a deadlock, or if a flow misses its latency budget.

Examples:
  rioroute simulate fabric.toml                                The file's flows at their rates
  rioroute simulate fabric.toml --load 0.6 --traffic uniform --queues voq
  rioroute simulate fabric.toml --load 1 --sweep 10 --html -o fabric.html";

pub(super) fn run(args: &Args) -> Result<Status> {
    let fabric = load_fabric(&args.fabric, &args.routes.files(), &[args.result.path()])?;
    let switches = &args.switches;
    let options = SimulateOptions {
        load: args.load,
        traffic: args.traffic.map(|name| name.pattern_for(&fabric)).transpose()?,
        payload_bytes: args.payload_bytes,
        packets: args.packets,
        seed: args.seed,
        virtual_output_queues: switches.queues == Queues::Voq,
        buffer_packets: switches.buffer_packets,
        store_and_forward: switches.switching == Switching::StoreAndForward,
        switch_delay_ns: switches.switch_delay,
        flow_control: switches.flow_control == FlowControl::Xoff,
        xoff_timeout_ns: switches.xoff_timeout,
        xon_loss: switches.xon_loss,
    };
    options.validate()?;
    // Routes that can deadlock are simulated, with a warning: that shows whether they do.
    let scheme = accept(args.routes.verdict(&fabric)?, true)?;
    let simulation = match args.sweep {
        Some(runs) => sweep(&scheme, &options, runs)?,
        None => simulate(&scheme, &options)?,
    };
    output::tell_each(&simulation.warnings);
    if args.html {
        let report = ReportOptions {
            traffic: options.traffic,
            packet_bytes: simulation.packet_bytes,
            switch_delay_ns: options.switch_delay_ns,
        };
        let mut picture = Picture::new(&scheme, &report)?;
        picture.keep_avoiding(args.routes.routing.avoided());
        simulation.add_to(&mut picture);
        let (page, left_out) =
            picture.html(&display_name(args.fabric.file_name().map_or(&*args.fabric, Path::new)));
        output::tell_each(&left_out);
        output::write(args.result.path(), &|out| out.write_all(page.as_bytes()))?;
    } else {
        args.result.print_serialized(&simulation)?;
    }
    Ok(Status::of_verdict(simulation.is_sound()))
}
