//! Placing a dataflow program on a fabric's endpoints, and scheduling one iteration of it.

mod cheapest;
mod flows;
mod gantt;
mod hardware;
mod header;
mod json;
mod limits;
mod placement;
mod program;
mod search;
mod text;
mod timetable;

pub use placement::{DeadlineVerdict, PlacedMessage, PlacedTask, Placement};
pub use program::Program;

use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, Fabric, Outage};
use crate::routing::{Effort, RouteOptions, routes_despite};
use crate::scheme::Admissible;
use cheapest::Price;
use hardware::Hardware;
use placement::Trade;
use search::{Problem, Time, lower_bound, search};
use timetable::Timetable;

const PICOSECONDS_PER_MICROSECOND: f64 = 1e6;

/// Choices for [`place`]. Start from `PlaceOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlaceOptions {
    /// How long to search. It counts steps, not seconds, so that results repeat.
    pub effort: Effort,
    /// The microseconds that one iteration may take.
    pub deadline_us: Option<f64>,
    /// Use the cheapest set of endpoints that meets the deadline, and not the fastest.
    pub cheapest: bool,
    /// Devices, slots and links (`NAME:PORT`) that are dead. The routes go round them as those of
    /// a degraded [`apply`](crate::apply) do.
    pub without: Vec<String>,
}

/// Gives each task an endpoint, and each of its firings and messages a time.
///
/// A missed deadline is no error: ask [`Placement::deadline_verdict`]. A task that no endpoint can
/// run is a negative verdict.
pub fn place<'a>(
    scheme: &Admissible<'a>,
    program: &'a Program,
    options: &PlaceOptions,
) -> Result<Placement<'a>> {
    let fabric = scheme.fabric();
    let deadline = options.deadline_us.map(|it| positive_time("deadline", it)).transpose()?;
    let missing =
        Outage::none(fabric).with_named(fabric, &options.without)?.with_unlinked_endpoints(fabric);
    let routes = if options.without.is_empty() {
        scheme.routes().clone()
    } else {
        routes_despite(scheme, &missing, &RouteOptions::default())?.routes().clone()
    };
    let hardware = Hardware::new(fabric, &routes, program, &missing)?;
    let seats = hardware.seats(fabric, program)?;
    let problem =
        Problem { firings: &program.iteration.firings, machine: &hardware.machine, seats };
    let steps = match options.effort {
        Effort::Fast => 1_000_000,
        Effort::Default => 30_000_000,
        Effort::Best => 300_000_000,
    };
    let lower_bound = lower_bound(&problem);
    log::info!("Search for the shortest schedule");
    let mut solution = search(&problem, steps, lower_bound);
    let mut trade = None;
    if options.cheapest {
        log::info!("Search for the cheapest set of endpoints");
        let prices = Vec::from_iter(hardware.endpoints.iter().map(|&it| price(fabric, it)));
        let limit = deadline.unwrap_or(Time::MAX);
        let choice = cheapest::choose(&problem, &prices, solution.clone(), limit, steps);
        let in_time = choice.offers.iter().find(|offer| offer.solution.makespan <= limit);
        solution = in_time.or(choice.offers.last()).map_or(solution, |it| it.solution.clone());
        trade = Some(Trade::new(&choice, &hardware));
    }
    let timetable = Timetable::new(fabric, program, &hardware, &problem, &solution)?;
    Ok(Placement { fabric, routes, program, timetable, lower_bound, deadline, trade })
}

fn price(fabric: &Fabric, endpoint: Device) -> Price {
    let neighbours = fabric.outputs(endpoint).map(|link| fabric.head(link).device).collect();
    Price { cost: fabric.endpoint(endpoint).cost, neighbours }
}

fn positive_time(what: &str, microseconds: f64) -> Result<Time> {
    if (1e-6..=1e12).contains(&microseconds) {
        return Ok(picoseconds(microseconds));
    }
    Err(Diagnostic::error("out-of-range", format!("the {what} cannot be {microseconds} us"))
        .help("give a number of microseconds above zero, up to 1e12")
        .into_input_error())
}

fn picoseconds(microseconds: f64) -> Time {
    (microseconds * PICOSECONDS_PER_MICROSECOND).round() as Time
}

fn microseconds(time: Time) -> f64 {
    time as f64 / PICOSECONDS_PER_MICROSECOND
}
