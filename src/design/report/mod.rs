//! The figures of a fabric and its routes. The names of the fields are the keys of the JSON.

mod along;
mod latency;
mod lengths;
mod load;
mod options;
mod rates;
mod shape;
mod usage;

use std::fmt;

use serde::Serialize;

use super::table::{self, Table};
use crate::error::Result;
use crate::fabric::{Channel, Fabric};
use crate::graph::{Graph, Planes};
use crate::scheme::{Admissible, channel_loads, highest_between_switches};
use crate::text::counted;
use crate::traffic::{RoundTripCount, Traffic, TrafficPattern};
use latency::Latency;
use lengths::Lengths;
pub(super) use load::{Load, routed_pairs};
pub use options::ReportOptions;
use rates::Rates;
use shape::Shape;
use usage::SwitchUse;

/// The version of the JSON.
const FORMAT: u32 = 1;

/// The figures of a fabric and its routes, as `rioroute report` gives them. `Display` prints its
/// tables. `Serialize` gives the object of its `--json`, which has more figures than the methods
/// here; `docs/design.md` defines them all.
///
/// ```
/// use rioroute::{Fabric, Report, ReportOptions};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let routes = rioroute::route(&fabric, &Default::default())?;
/// let scheme = rioroute::check(&fabric, routes).accept()?;
/// let report = Report::new(&scheme, &ReportOptions::default())?;
/// assert_eq!((report.diameter(), report.route_count()), (2, Some(90)));
/// println!("{report}");
/// # Ok::<(), rioroute::Error>(())
/// ```
#[derive(Debug, Serialize)]
pub struct Report {
    format: u32,
    #[serde(flatten)]
    shape: Shape,
    #[serde(flatten)]
    routed: Option<Routed>,
}

#[derive(Debug, Serialize)]
struct Routed {
    routes: u64,
    max_load: u64,
    deadlock_free: bool,
    deadlock_cycles: Vec<Vec<String>>,
    route_lengths: Lengths,
    /// The round trips, if the fabric is a dual star.
    round_trips: Option<RoundTripCount>,
    /// The latencies, if every link has a rate.
    latency: Option<Latency>,
    table_use: Vec<SwitchUse>,
    traffic: Load,
    /// The headroom, if some rate is carried over a link with a rate.
    headroom: Option<f64>,
    /// The use of the channels, if some flow or group has a rate.
    rates: Option<Rates>,
    /// Whether the rates take the place of `traffic` in the tables.
    #[serde(skip)]
    shows_only_rates: bool,
}

impl Report {
    /// Only the figures that hold whatever the routes are. The others are then `None`.
    pub fn without_routes(fabric: &Fabric) -> Self {
        Self { format: FORMAT, shape: Shape::of(fabric, &Graph::new(fabric)), routed: None }
    }

    /// All the figures. It fails only for unusable options: routes that can deadlock, or do not
    /// fit the chips, are reported on like any others.
    pub fn new(scheme: &Admissible<'_>, options: &ReportOptions) -> Result<Self> {
        let (fabric, routes, cycles) = (scheme.fabric(), scheme.routes(), scheme.deadlock_cycles());
        let (traffic, timing) = (Traffic::new(fabric, options.traffic)?, options.timing()?);
        let graph = Graph::new(fabric);
        let route_counts = channel_loads(fabric, routes);
        let route_lengths = Lengths::of(fabric, &graph, routes);
        let names =
            |cycle: &Vec<Channel>| cycle.iter().map(|&it| fabric.channel_name(it)).collect();
        let rates = Rates::of(fabric, routes);
        let headroom = rates.as_ref().and_then(|rates| rates.headroom);
        let is_all_rated = fabric.flows.iter().all(|flow| flow.rate.is_some());
        let is_of_the_file = matches!(options.traffic, None | Some(TrafficPattern::Flows));
        let routed = Routed {
            headroom,
            rates,
            shows_only_rates: headroom.is_some() && is_all_rated && is_of_the_file,
            routes: route_lengths.routes,
            max_load: highest_between_switches(fabric, &route_counts),
            deadlock_free: cycles.is_empty(),
            deadlock_cycles: cycles.iter().map(names).collect(),
            route_lengths,
            round_trips: Planes::find(fabric).map(|it| RoundTripCount::of(fabric, &it, routes)),
            latency: Latency::of(fabric, routes, &traffic, timing),
            table_use: usage::of_switches(fabric, routes),
            traffic: Load::of(fabric, routes, &traffic, &route_counts),
        };
        Ok(Self { format: FORMAT, shape: Shape::of(fabric, &graph), routed: Some(routed) })
    }

    /// The longest of the shortest paths between endpoints, in links between switches.
    pub fn diameter(&self) -> u64 {
        self.shape.diameter
    }

    /// The mean of the shortest paths between endpoints, in links between switches.
    pub fn mean_distance(&self) -> f64 {
        self.shape.mean_distance
    }

    /// The links in the smallest cut found that halves the endpoints. A smaller one may exist.
    /// It is `None` if all endpoints are on one switch, as the two connectivities are.
    pub fn bisection(&self) -> Option<usize> {
        self.shape.bisection
    }

    /// The fewest paths with no link in common between the switches of any two endpoints.
    pub fn link_connectivity(&self) -> Option<usize> {
        self.shape.link_connectivity
    }

    /// The fewest paths with no switch in common between the switches of any two endpoints.
    pub fn switch_connectivity(&self) -> Option<usize> {
        self.shape.switch_connectivity
    }

    /// How many pairs have a route.
    pub fn route_count(&self) -> Option<u64> {
        Some(self.routed.as_ref()?.routes)
    }

    /// The most routes on one channel between switches.
    pub fn max_load(&self) -> Option<u64> {
        Some(self.routed.as_ref()?.max_load)
    }

    /// Whether no channels can wait for each other in a cycle.
    pub fn is_deadlock_free(&self) -> Option<bool> {
        Some(self.routed.as_ref()?.deadlock_free)
    }

    /// Whether every switch can hold its tables. [`check_fit`](crate::check_fit) says why not.
    pub fn fits(&self) -> Option<bool> {
        Some(self.routed.as_ref()?.table_use.iter().all(|switch| switch.fits))
    }

    /// All the traffic that is carried when the first channel is full, if any is. It is in Gbit/s
    /// if every link has a rate, and otherwise in multiples of one link's rate.
    pub fn throughput(&self) -> Option<f64> {
        self.routed.as_ref()?.traffic.throughput()
    }

    /// The factor by which all rates of the fabric can grow before a channel is full. It is below
    /// 1 if a channel is overloaded, and `None` if no rate is carried over a link with a rate.
    pub fn headroom(&self) -> Option<f64> {
        self.routed.as_ref()?.headroom
    }

    /// The longest time that a packet of the traffic takes from end to end through idle
    /// store-and-forward switches. It is `None` unless every link has a rate.
    pub fn worst_store_and_forward_ns(&self) -> Option<u64> {
        Some(self.routed.as_ref()?.latency.as_ref()?.worst_store_and_forward_ns())
    }

    /// The same for cut-through switches.
    pub fn worst_cut_through_ns(&self) -> Option<u64> {
        Some(self.routed.as_ref()?.latency.as_ref()?.worst_cut_through_ns())
    }

    #[cfg(feature = "pictures")]
    pub(super) fn load(&self) -> Option<&Load> {
        self.routed.as_ref().map(|routed| &routed.traffic)
    }

    pub(super) fn tables(&self) -> Vec<Table> {
        let mut tables = vec![self.shape.table()];
        if let Some(routed) = &self.routed {
            tables.push(routed.table());
            tables.extend(routed.rates.iter().flat_map(Rates::tables));
            if !routed.shows_only_rates {
                tables.extend(routed.traffic.tables());
            }
            tables.extend(routed.latency.as_ref().map(Latency::table));
            tables.push(usage::table(&routed.table_use));
        }
        table::without_empty(tables)
    }
}

impl Routed {
    fn table(&self) -> Table {
        let mut table = Table::new("Routes", &[]);
        table.fact("routed pairs", self.routes);
        self.route_lengths.describe(&mut table);
        let most = counted(self.max_load, "route");
        table.fact("max load", format!("{most} on one channel between switches"));
        if let Some(RoundTripCount { total, on_both_planes }) = self.round_trips {
            let text = format!("{on_both_planes} of {total} need both planes of the dual star");
            table.fact("round trips", text);
        }
        if self.deadlock_free {
            table.fact("deadlock", "impossible");
        }
        for cycle in &self.deadlock_cycles {
            table.fact("deadlock", format!("possible round {}", cycle.join(" -> ")));
        }
        table
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        table::write_all(out, &self.tables())
    }
}
