//! Fails one part, reroutes round it, and compares the figures.

use super::Failure;
use super::obstacles::Obstacles;
use crate::design::report::Load;
use crate::fabric::{Channel, Device, Fabric, Outage, Part};
use crate::routing::{RouteOptions, reroute_around};
use crate::scheme::{Admissible, Findings, Funnel, Routes, channel_loads};
use crate::traffic::Traffic;

/// The working fabric, which each failure is compared with.
pub(super) struct Bench<'a> {
    fabric: &'a Fabric,
    routes: &'a Routes,
    options: &'a RouteOptions,
    traffic: &'a Traffic,
    /// By channel.
    route_counts: Vec<u64>,
    pub before: State,
}

/// The figures of one set of routes.
#[derive(Clone, Copy)]
pub(super) struct State {
    pub routes: u64,
    pub max_load: u64,
    throughput: Option<f64>,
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

impl<'a> Bench<'a> {
    pub fn new(
        scheme: &'a Admissible<'_>,
        options: &'a RouteOptions,
        traffic: &'a Traffic,
    ) -> Self {
        let (fabric, routes) = (scheme.fabric(), scheme.routes());
        let route_counts = channel_loads(fabric, routes);
        let before = State::of(fabric, routes, traffic, &route_counts);
        Self { fabric, routes, options, traffic, route_counts, before }
    }

    pub fn fail(&self, part: Part) -> Failure {
        let (fabric, before) = (self.fabric, self.before);
        let outage = Outage::of(fabric, [part]);
        let pairs_cut = exits(fabric, part).iter().map(|it| self.route_counts[it.index()]).sum();
        let trees = self.routes.trees.iter();
        let multicast_trees_cut =
            trees.filter(|tree| tree.channels.iter().any(|&it| outage.cuts(it))).count();
        let rerouted = match stranded_endpoint(fabric, part) {
            _ if pairs_cut == 0 && multicast_trees_cut == 0 => Ok((before, Obstacles::default())),
            Some(endpoint) => Ok((self.without(endpoint), Obstacles::default())),
            None => self.reroute(part, &outage),
        };
        let unchanged = State { routes: before.routes - pairs_cut, throughput: None, ..before };
        let (after, pairs_needing_another_port, problem) = match rerouted {
            Ok((after, met)) => (after, met.pairs_needing_another_port, met.in_words(fabric)),
            Err(cause) => (unchanged, 0, Some(cause)),
        };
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
            is_single_point_of_failure: pairs_lost > 0 || problem.is_some(),
            pairs_cut,
            pairs_restored: pairs_cut.saturating_sub(pairs_lost),
            pairs_lost,
            pairs_needing_another_port,
            multicast_trees_cut,
            max_load: after.max_load,
            throughput: after.throughput.zip(before.throughput).map(|(now, then)| now / then),
            switches_out_of_reach: (fabric.switches())
                .filter(|&it| outage.lacks(it) && part != Part::Device(it))
                .count(),
            problem,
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
    fn reroute(&self, part: Part, outage: &Outage) -> Result<(State, Obstacles), String> {
        let fabric = self.fabric;
        let mut routes =
            reroute_around(fabric, self.routes, part, self.options).map_err(|error| {
                error.diagnostics().first().map(|it| it.message().to_owned()).unwrap_or_default()
            })?;
        let findings = Findings::of(fabric, &routes);
        let faults = findings.faulty_routes.iter().map(|it| it.diagnostic(fabric));
        let deadlocks = findings.deadlocks.iter().map(|it| it.diagnostic(fabric));
        if let Some(fault) = faults.chain(deadlocks).next() {
            return Err(fault.message().to_owned());
        }
        let obstacles = Obstacles::remove(fabric, outage, self.routes, &mut routes);
        Ok((State::of(fabric, &routes, self.traffic, &channel_loads(fabric, &routes)), obstacles))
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
