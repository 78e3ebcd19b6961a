//! Fails one part, reroutes round it, and compares the figures.

use std::borrow::Cow;

use super::Failure;
use super::casualty::Casualty;
use super::obstacles::Obstacles;
use crate::design::report::Load;
use crate::fabric::{Channel, Device, Fabric, Outage, Part};
use crate::routing::{RouteOptions, reroute_around};
use crate::scheme::{Admissible, Findings, Funnel, Routes, channel_loads};
use crate::traffic::{ChannelUse, Traffic};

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
    headroom: Option<f64>,
}

impl State {
    fn of(fabric: &Fabric, routes: &Routes, traffic: &Traffic, route_counts: &[u64]) -> Self {
        let count = |channel: Channel| route_counts[channel.index()];
        let between_switches = fabric.channels().filter(|&it| fabric.joins_switches(it));
        Self {
            routes: fabric.endpoints().flat_map(|it| fabric.outputs(it)).map(count).sum(),
            max_load: between_switches.map(count).max().unwrap_or(0),
            throughput: Load::of(fabric, routes, traffic, route_counts).throughput(),
            headroom: ChannelUse::of(fabric, routes).headroom(),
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

    /// The routes that cross the failed `parts`.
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

    /// Nothing can be rerouted, so the router is spared.
    fn without(&self, endpoint: Device) -> State {
        let (fabric, mut routes) = (self.fabric, self.routes.clone());
        routes.funnels.iter_mut().for_each(|funnel| funnel.set_start(fabric, endpoint, None));
        routes.funnels[fabric.endpoint_index(endpoint)] = Funnel::empty(fabric);
        routes.trees.retain(|tree| tree.sender != endpoint);
        routes.trees.iter_mut().for_each(|it| *it = it.leading_to(fabric, |it| it != endpoint));
        State::of(fabric, &routes, self.traffic, &channel_loads(fabric, &routes))
    }

    /// The figures afterwards, any problem, and the pairs that need another port. Multicast members
    /// that the failure cuts off are no fault of the new routes.
    fn reroute(
        &self,
        view: &Fabric,
        part: Part,
        outage: &Outage,
    ) -> Result<(State, Option<String>, u64), String> {
        let fabric = self.fabric;
        let options = RouteOptions { outage: Some(outage.clone()), ..self.options.clone() };
        let mut routes = reroute_around(fabric, self.routes, part, &options).map_err(|error| {
            error.diagnostics().first().map(|it| it.message().to_owned()).unwrap_or_default()
        })?;
        let findings = Findings::of(fabric, &routes);
        let faults = findings.faulty_routes.iter().map(|it| it.diagnostic(fabric));
        let deadlocks = findings.deadlocks.iter().map(|it| it.diagnostic(fabric));
        if let Some(fault) = faults.chain(deadlocks).next() {
            return Err(fault.message().to_owned());
        }
        let obstacles = Obstacles::remove(view, outage, self.routes, &mut routes);
        let rates = ChannelUse::of(fabric, &routes);
        let overload = rates.overloaded().first().map(|&it| rates.describe_overload(fabric, it));
        let problems = obstacles.in_words(fabric).into_iter().chain(overload);
        let state = State::of(fabric, &routes, self.traffic, &channel_loads(fabric, &routes));
        let problem = problems.reduce(|one, other| format!("{one}; {other}"));
        Ok((state, problem, obstacles.pairs_needing_another_port))
    }
}

/// The endpoint that has no link but this one.
fn stranded_endpoint(fabric: &Fabric, parts: &[Part]) -> Option<Device> {
    let &[Part::Link(link)] = parts else { return None };
    let ends = [fabric.tail(link).device, fabric.head(link).device];
    ends.into_iter().find(|&it| !fabric.is_switch(it) && fabric.outputs(it).count() == 1)
}
