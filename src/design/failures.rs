//! What the failure of each single link and switch does. The names of the fields are the keys
//! of the JSON.

use std::cmp::Reverse;
use std::fmt;

use serde::Serialize;

use super::report::Load;
use super::table::{self, Table};
use crate::fabric::{Channel, Device, Fabric, Outage, Part};
use crate::progress::Progress;
use crate::routing::{RouteOptions, reroute_around};
use crate::scheme::{Admissible, Findings, Funnel, Routes, channel_loads};
use crate::text::counted;
use crate::threads::in_shares;
use crate::traffic::Traffic;

/// The version of the JSON.
const FORMAT: u32 = 1;

#[derive(Serialize)]
pub(crate) struct Study {
    format: u32,
    routes: u64,
    max_load: u64,
    single_points_of_failure: usize,
    /// The worst first.
    failures: Vec<Failure>,
}

/// Pairs are ordered: each is one route.
#[derive(Serialize)]
struct Failure {
    kind: &'static str,
    /// A switch, or one end of a link.
    name: String,
    other_end: Option<String>,
    is_single_point_of_failure: bool,
    pairs_cut: u64,
    pairs_restored: u64,
    pairs_lost: u64,
    multicast_trees_cut: usize,
    max_load: u64,
    /// The total throughput at saturation, over what it was.
    throughput: Option<f64>,
    /// Working switches whose tables the host can no longer change.
    switches_out_of_reach: usize,
    /// Why the router gave no usable routes.
    problem: Option<String>,
}

struct Bench<'a> {
    fabric: &'a Fabric,
    routes: &'a Routes,
    options: &'a RouteOptions,
    traffic: &'a Traffic,
    /// By channel.
    route_counts: Vec<u64>,
    before: State,
}

/// The figures of one set of routes.
#[derive(Clone, Copy)]
struct State {
    routes: u64,
    max_load: u64,
    throughput: Option<f64>,
}

impl Study {
    /// Every switch and link.
    pub fn all_parts(fabric: &Fabric) -> Vec<Part> {
        fabric.switches().map(Part::Device).chain(fabric.links().map(Part::Link)).collect()
    }

    pub fn new(
        scheme: &Admissible<'_>,
        parts: &[Part],
        options: &RouteOptions,
        traffic: &Traffic,
    ) -> Self {
        let (fabric, routes) = (scheme.fabric(), scheme.routes());
        let route_counts = channel_loads(fabric, routes);
        let before = State::of(fabric, routes, traffic, &route_counts);
        let bench = Bench { fabric, routes, options, traffic, route_counts, before };
        let progress = Progress::new("rerouting", parts.len());
        let fail_each = |parts: &[Part]| -> Vec<Failure> {
            parts.iter().map(|&part| bench.fail(part)).inspect(|_| progress.advance(1)).collect()
        };
        let mut failures: Vec<Failure> =
            in_shares(parts, fail_each).into_iter().flatten().collect();
        failures.sort_by_key(|it| Reverse((it.pairs_lost, it.max_load, it.pairs_cut)));
        Self {
            format: FORMAT,
            routes: before.routes,
            max_load: before.max_load,
            single_points_of_failure: failures.iter().filter(|it| it.pairs_lost > 0).count(),
            failures,
        }
    }
}

impl State {
    fn of(fabric: &Fabric, routes: &Routes, traffic: &Traffic, route_counts: &[u64]) -> Self {
        let count = |channel: Channel| route_counts[channel.index()];
        let between_switches = fabric.channels().filter(|&it| fabric.joins_switches(it));
        Self {
            routes: fabric.endpoints().flat_map(|it| fabric.outputs(it)).map(count).sum(),
            max_load: between_switches.map(count).max().unwrap_or(0),
            throughput: Load::of(fabric, routes, traffic, route_counts).throughput(),
        }
    }
}

impl Bench<'_> {
    fn fail(&self, part: Part) -> Failure {
        let (fabric, before) = (self.fabric, self.before);
        let outage = Outage::of(fabric, [part]);
        let pairs_cut = exits(fabric, part).iter().map(|it| self.route_counts[it.index()]).sum();
        let trees = self.routes.trees.iter();
        let multicast_trees_cut =
            trees.filter(|tree| tree.channels.iter().any(|&it| outage.cuts(it))).count();
        let rerouted = match stranded_endpoint(fabric, part) {
            _ if pairs_cut == 0 && multicast_trees_cut == 0 => Ok(before),
            Some(endpoint) => Ok(self.without(endpoint)),
            None => self.reroute(part),
        };
        let unchanged = State { routes: before.routes - pairs_cut, throughput: None, ..before };
        let after = *rerouted.as_ref().unwrap_or(&unchanged);
        let pairs_lost = before.routes - after.routes;
        let outage = outage.with_what_is_cut_off(fabric);
        let (kind, name, other_end) = match part {
            Part::Device(switch) => ("switch", fabric.name(switch).to_owned(), None),
            Part::Link(link) => {
                ("link", fabric.channel_name(link), Some(fabric.channel_name(link.reverse())))
            }
        };
        Failure {
            kind,
            name,
            other_end,
            is_single_point_of_failure: pairs_lost > 0,
            pairs_cut,
            pairs_restored: pairs_cut.saturating_sub(pairs_lost),
            pairs_lost,
            multicast_trees_cut,
            max_load: after.max_load,
            throughput: after.throughput.zip(before.throughput).map(|(now, then)| now / then),
            switches_out_of_reach: (fabric.switches())
                .filter(|&it| outage.lacks(it) && part != Part::Device(it))
                .count(),
            problem: rerouted.err(),
        }
    }

    /// Nothing can be rerouted, so the router is spared.
    fn without(&self, endpoint: Device) -> State {
        let (fabric, mut routes) = (self.fabric, self.routes.clone());
        routes.funnels.iter_mut().for_each(|funnel| funnel.set_start(fabric, endpoint, None));
        routes.funnels[fabric.endpoint_index(endpoint)] = Funnel::empty(fabric);
        State::of(fabric, &routes, self.traffic, &channel_loads(fabric, &routes))
    }

    /// Multicast members that the failure cuts off are no fault of the new routes.
    fn reroute(&self, part: Part) -> Result<State, String> {
        let fabric = self.fabric;
        let routes = reroute_around(fabric, self.routes, part, self.options).map_err(|error| {
            error.diagnostics().first().map(|it| it.message().to_owned()).unwrap_or_default()
        })?;
        let findings = Findings::of(fabric, &routes);
        let faults = findings.faulty_routes.iter().map(|it| it.diagnostic(fabric));
        match faults.chain(findings.deadlocks.iter().map(|it| it.diagnostic(fabric))).next() {
            Some(fault) => Err(fault.message().to_owned()),
            None => Ok(State::of(fabric, &routes, self.traffic, &channel_loads(fabric, &routes))),
        }
    }
}

impl Failure {
    fn add_to(&self, table: &mut Table) {
        let ends = self.other_end.as_ref().map(|end| format!(" - {end}")).unwrap_or_default();
        let part = format!("{} {}{ends}", self.kind, self.name);
        let throughput = self.throughput.map_or("-".to_owned(), |it| format!("{:.0}%", 100.0 * it));
        let note = |count: usize, noun, rest| {
            (count > 0).then(|| format!("{} {rest}", counted(count, noun)))
        };
        let notes = [
            note(self.multicast_trees_cut, "multicast tree", "cut"),
            note(self.switches_out_of_reach, "switch", "out of the host's reach"),
            self.problem.as_ref().map(|cause| format!("rerouting failed: {cause}")),
        ];
        let notes = Vec::from_iter(notes.into_iter().flatten()).join("; ");
        let (cut, restored, lost) = (self.pairs_cut, self.pairs_restored, self.pairs_lost);
        table.row([&part, &cut, &restored, &lost, &self.max_load, &throughput, &notes]);
    }
}

impl fmt::Display for Study {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut summary = Table::new("With everything working", &[]);
        summary.fact("routed pairs", self.routes);
        summary.fact("worst load", self.max_load);
        let mut tables = vec![summary];
        let (fatal, others) = self.failures.split_at(self.single_points_of_failure);
        for (title, failures) in
            [("Single points of failure", fatal), ("Failures that rerouting mends", others)]
        {
            let heading: &[&str] = match failures {
                [] => &[],
                _ => &["part", "pairs cut", "restored", "lost", "worst load", "throughput", ""],
            };
            let mut table = Table::new(format!("{title}: {}", failures.len()), heading);
            failures.iter().for_each(|failure| failure.add_to(&mut table));
            tables.push(table);
        }
        table::write_all(out, &tables)
    }
}

/// The channels of which a route that crosses the part uses exactly one.
fn exits(fabric: &Fabric, part: Part) -> Vec<Channel> {
    match part {
        Part::Device(switch) => fabric.outputs(switch).collect(),
        Part::Link(link) => vec![link, link.reverse()],
    }
}

/// The endpoint that has no link but this one.
fn stranded_endpoint(fabric: &Fabric, part: Part) -> Option<Device> {
    let Part::Link(link) = part else { return None };
    let ends = [fabric.tail(link).device, fabric.head(link).device];
    ends.into_iter().find(|&it| !fabric.is_switch(it) && fabric.outputs(it).count() == 1)
}
