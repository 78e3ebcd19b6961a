//! The figures of a fabric and its routes. The names of the fields are the keys of the JSON.

mod along;
mod latency;
mod lengths;
mod load;
mod shape;
mod usage;

use std::fmt;

use serde::Serialize;

use super::table::{self, Table};
use crate::fabric::{Channel, Fabric};
use crate::graph::Graph;
use crate::scheme::{Admissible, channel_loads};
use crate::text::counted;
use crate::traffic::Traffic;
use latency::Latency;
pub(crate) use latency::Timing;
use lengths::Lengths;
pub(super) use load::Load;
use shape::Shape;
use usage::SwitchUse;

/// The version of the JSON.
const FORMAT: u32 = 1;

#[derive(Serialize)]
pub(crate) struct Report {
    format: u32,
    #[serde(flatten)]
    shape: Shape,
    #[serde(flatten)]
    routed: Option<Routed>,
}

#[derive(Serialize)]
struct Routed {
    routes: u64,
    max_load: u64,
    deadlock_free: bool,
    deadlock_cycles: Vec<Vec<String>>,
    route_lengths: Lengths,
    /// None unless every link has a rate.
    latency: Option<Latency>,
    table_use: Vec<SwitchUse>,
    traffic: Load,
}

impl Report {
    /// Only the figures that hold whatever the routes are.
    pub fn of_shape(fabric: &Fabric) -> Self {
        Self { format: FORMAT, shape: Shape::of(fabric, &Graph::new(fabric)), routed: None }
    }

    /// `cycles` are the deadlocks that the check found.
    pub fn new(
        scheme: &Admissible<'_>,
        cycles: &[Vec<Channel>],
        traffic: &Traffic,
        timing: Timing,
    ) -> Self {
        let (fabric, routes) = (scheme.fabric(), scheme.routes());
        let graph = Graph::new(fabric);
        let route_counts = channel_loads(fabric, routes);
        let route_lengths = Lengths::of(fabric, &graph, routes);
        let names =
            |cycle: &Vec<Channel>| cycle.iter().map(|&it| fabric.channel_name(it)).collect();
        let between_switches = fabric.channels().filter(|&it| fabric.joins_switches(it));
        let routed = Routed {
            routes: route_lengths.routes,
            max_load: between_switches.map(|it| route_counts[it.index()]).max().unwrap_or(0),
            deadlock_free: cycles.is_empty(),
            deadlock_cycles: cycles.iter().map(names).collect(),
            route_lengths,
            latency: Latency::of(fabric, routes, traffic, timing),
            table_use: usage::of_switches(fabric, routes),
            traffic: Load::of(fabric, routes, traffic, &route_counts),
        };
        Self { format: FORMAT, shape: Shape::of(fabric, &graph), routed: Some(routed) }
    }

    /// Whether every switch can hold its tables.
    pub fn fits(&self) -> bool {
        self.routed.iter().flat_map(|routed| &routed.table_use).all(|switch| switch.fits)
    }

    #[cfg(feature = "pictures")]
    pub(super) fn load(&self) -> Option<&Load> {
        self.routed.as_ref().map(|routed| &routed.traffic)
    }

    pub(super) fn tables(&self) -> Vec<Table> {
        let mut tables = vec![self.shape.table()];
        if let Some(routed) = &self.routed {
            tables.push(routed.table());
            tables.extend(routed.traffic.tables());
            tables.extend(routed.latency.as_ref().map(Latency::table));
            tables.push(usage::table(&routed.table_use));
        }
        tables.retain(|table| !table.rows.is_empty());
        tables
    }
}

impl Routed {
    fn table(&self) -> Table {
        let mut table = Table::new("Routes", &[]);
        table.fact("routed pairs", self.routes);
        self.route_lengths.describe(&mut table);
        let most = counted(self.max_load, "route");
        table.fact("worst load", format!("{most} on one channel between switches"));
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
