//! Fails one part, reroutes round it, and compares the figures.

use std::borrow::Cow;

use super::casualty::Casualty;
use super::obstacles::Obstacles;
use super::{Failure, first_cause};
use crate::design::report::{Load, routed_pairs};
use crate::fabric::{Channel, Device, Fabric, Outage, Part};
use crate::routing::{RouteOptions, reroute_around};
use crate::scheme::{
    Admissible, Findings, Funnel, Routes, channel_loads, highest_between_switches,
};
use crate::traffic::{ChannelUse, Traffic};

/// The working fabric, which each failure is compared with.
pub(super) struct Baseline<'a> {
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
    headroom: Option<f64>,
}

impl State {
    fn of(fabric: &Fabric, routes: &Routes, traffic: &Traffic, route_counts: &[u64]) -> Self {
        Self {
            routes: routed_pairs(fabric, routes, route_counts),
            max_load: highest_between_switches(fabric, route_counts),
            throughput: Load::of(fabric, routes, traffic, route_counts).throughput(),
            headroom: ChannelUse::of(fabric, routes).headroom(),
        }
    }
}

impl<'a> Baseline<'a> {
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

    pub fn fail(&self, casualty: &Casualty) -> Failure {
        let (fabric, before) = (self.fabric, self.before);
        let outage = Outage::of(fabric, casualty.parts.iter().copied());
        let view = self.view_despite(&outage);
        let pairs_cut = self.pairs_cut(&casualty.parts, &outage);
        let trees = self.routes.trees.iter();
        let multicast_trees_cut =
            trees.filter(|tree| tree.channels.iter().any(|&it| outage.cuts(it))).count();
        let rerouted = match stranded_endpoint(fabric, &casualty.parts) {
            _ if pairs_cut == 0 && multicast_trees_cut == 0 => Ok((before, None, 0)),
            Some(endpoint) => Ok((self.without(endpoint), None, 0)),
            None => self.reroute(&view, casualty.parts[0], &outage),
        };
        let unchanged =
            State { routes: before.routes - pairs_cut, throughput: None, headroom: None, ..before };
        let (after, problem, pairs_needing_another_port) =
            rerouted.unwrap_or_else(|cause| (unchanged, Some(cause), 0));
        let pairs_lost = before.routes - after.routes;
        let dead = outage.clone().with_what_is_cut_off(&view);
        let Casualty { kind, name, other_end, .. } = casualty.clone();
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
            headroom: after.headroom,
            switches_out_of_reach: (fabric.switches())
                .filter(|&it| dead.lacks(it) && !outage.lacks(it))
                .count(),
            problem,
        }
    }

    /// The fabric as the host that reaches most of it sees it. Without standby hosts, only the
    /// described port is tried.
    fn view_despite(&self, outage: &Outage) -> Cow<'a, Fabric> {
        let fabric = self.fabric;
        if fabric.hosts.len() == 1 {
            return Cow::Borrowed(fabric);
        }
        let unreached = |view: &Fabric| {
            let dead = outage.clone().with_what_is_cut_off(view);
            fabric.devices().filter(|&device| dead.lacks(device)).count()
        };
        let views = fabric.host_ports().into_iter().map(|port| fabric.seen_from(port));
        views.min_by_key(unreached).map_or(Cow::Borrowed(fabric), Cow::Owned)
    }

    /// How many routes cross the failed `parts`.
    fn pairs_cut(&self, parts: &[Part], outage: &Outage) -> u64 {
        let (fabric, count) = (self.fabric, |it: Channel| self.route_counts[it.index()]);
        match *parts {
            [Part::Link(link)] => count(link) + count(link.reverse()),
            [Part::Device(switch)] if fabric.is_switch(switch) => {
                fabric.outputs(switch).map(count).sum()
            }
            // A route can cross several parts of a card.
            _ => {
                let cut_in = |funnel: &Funnel| {
                    let is_cut =
                        |&from: &Device| funnel.path(fabric, from).any(|it| outage.cuts(it));
                    fabric.endpoints().filter(is_cut).count() as u64
                };
                self.routes.funnels.iter().map(cut_in).sum()
            }
        }
    }

    /// The figures once an endpoint has lost its only link. That leaves nothing to reroute.
    fn without(&self, endpoint: Device) -> State {
        let fabric = self.fabric;
        let routes = self.routes.without(fabric, &Outage::of(fabric, [Part::Device(endpoint)]));
        State::of(fabric, &routes, self.traffic, &channel_loads(fabric, &routes))
    }

    /// Reroutes round a failure. It gives the figures afterwards, any problem, and the number of
    /// pairs that need another port. Multicast members that the failure cuts off are no fault of
    /// the new routes.
    fn reroute(
        &self,
        view: &Fabric,
        part: Part,
        outage: &Outage,
    ) -> Result<(State, Option<String>, u64), String> {
        let fabric = self.fabric;
        let options = RouteOptions { outage: Some(outage.clone()), ..self.options.clone() };
        let mut routes =
            reroute_around(fabric, self.routes, part, &options).map_err(|it| first_cause(&it))?;
        let findings = Findings::of(fabric, &routes);
        let faults = findings.faulty_routes.iter().map(|it| it.diagnostic(fabric));
        let deadlocks = findings.deadlocks.iter().map(|it| it.diagnostic(fabric));
        if let Some(fault) = faults.chain(deadlocks).next() {
            return Err(fault.message().to_owned());
        }
        let obstacles = Obstacles::remove(view, outage, self.routes, &mut routes);
        let rates = ChannelUse::of(fabric, &routes);
        let overload = rates.overloaded().first().map(|&it| rates.describe_overload(fabric, it));
        let problems = obstacles.in_words(fabric).chain(overload);
        let state = State::of(fabric, &routes, self.traffic, &channel_loads(fabric, &routes));
        let problem = problems.reduce(|one, other| format!("{one}; {other}"));
        Ok((state, problem, obstacles.pairs_needing_another_port))
    }
}

/// If the failed part is the only link of an endpoint, that endpoint.
fn stranded_endpoint(fabric: &Fabric, parts: &[Part]) -> Option<Device> {
    let &[Part::Link(link)] = parts else { return None };
    let ends = [fabric.tail(link).device, fabric.head(link).device];
    ends.into_iter().find(|&it| !fabric.is_switch(it) && fabric.outputs(it).count() == 1)
}
