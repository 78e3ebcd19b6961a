//! Simulating packets on the routes that will be programmed.

mod engine;
mod histogram;
mod measure;
mod model;
mod options;
mod outcome;
mod page;
mod text;

pub use options::SimulateOptions;
pub use outcome::{
    FlowControlCounts, Latency, SimulatedChannel, SimulatedFlow, Simulation, SweepPoint,
};

use crate::error::{Diagnostic, Result};
use crate::progress::Progress;
use crate::scheme::Admissible;
use crate::text::counted;
use crate::threads::map_in_parallel;
use model::Model;

const MOST_RUNS: u32 = 200;
/// In picoseconds, which is about a day.
const LONGEST_RUN: f64 = 1e17;

/// Sends packets along the routes, and measures their rates and latencies.
///
/// A deadlock or a missed latency budget is no error: ask [`Simulation::is_sound`].
pub fn simulate(scheme: &Admissible<'_>, options: &SimulateOptions) -> Result<Simulation> {
    let mut simulation = sweep(scheme, options, 1)?;
    simulation.sweep.clear();
    Ok(simulation)
}

/// Makes that many runs side by side, at loads that rise evenly to the one that `options` gives.
/// The result is that of the last, with a point for each in [`Simulation::sweep`].
pub fn sweep(scheme: &Admissible<'_>, options: &SimulateOptions, runs: u32) -> Result<Simulation> {
    if !(1..=MOST_RUNS).contains(&runs) {
        return Err(Diagnostic::error("out-of-range", format!("a sweep cannot have {runs} runs"))
            .help(format!("use from 1 to {MOST_RUNS}"))
            .into_input_error());
    }
    let model = Model::new(scheme, options)?;
    let frequency: f64 = model.flows.iter().map(|it| it.frequency * f64::from(it.segments)).sum();
    if options.packets as f64 * f64::from(runs) / frequency > LONGEST_RUN {
        return Err(Diagnostic::error(
            "limit",
            "at these rates the packets would take more than a day of simulated time",
        )
        .help("create fewer packets, or raise the rates")
        .into_input_error());
    }
    log::info!("Send {} in each run", counted(options.packets, "packet"));
    let progress = Progress::new("simulating", runs as usize);
    let results = map_in_parallel(&Vec::from_iter(1..=runs), |&run| {
        let scale = f64::from(run) / f64::from(runs);
        let simulation =
            Simulation::new(scheme.fabric(), &model, scale, &engine::run(&model, options, scale));
        progress.advance(1);
        (simulation.point(), (run == runs).then_some(simulation))
    });
    let (points, simulations): (Vec<SweepPoint>, Vec<Option<Simulation>>) =
        results.into_iter().unzip();
    let mut last = simulations.into_iter().flatten().next().expect("the last run is kept");
    last.sweep = points;
    Ok(last)
}
