//! The ways that responses take from an endpoint with several ports.
//!
//! A response leaves by the port that its request came in by, which need not be the port that the
//! route back starts from. From there it is led onto that endpoint's routes. The ways follow from
//! the routes alone, so a routes file need not hold them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use fixedbitset::FixedBitSet;

use super::commonest;
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::scheme::{Dependencies, Routes};

/// The cost of a hop, and of a turn that nothing takes yet, which limits the turns that others can add.
const HOP_COST: u64 = 1;
const NEW_TURN_COST: u64 = 4;
/// The cost of a link that may be out of order, a slot that may be empty, or a spare port of the host.
const DOUBTFUL_HOP_COST: u64 = 1 << 20;
/// How many ways are tried. Each failed try rules out one turn that would close a cycle.
const MOST_TRIES: usize = 64;

/// The responses to one endpoint from one port of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Response {
    pub asker: Device,
    /// The channel that they leave by.
    pub start: Channel,
}

#[derive(Default)]
pub(super) struct Responses {
    /// By the endpoint that asked: the channel after each one that only responses take.
    pub ways: BTreeMap<Device, BTreeMap<Channel, Channel>>,
    /// Those for which no way was found.
    pub missing: Vec<Response>,
}

impl Responses {
    /// `used` holds, by destination, the channels of its routes. A pair without a route back gets
    /// no way either.
    pub fn find(fabric: &Fabric, routes: &Routes, used: &[FixedBitSet], outage: &Outage) -> Self {
        let responders: Vec<Device> = fabric.endpoints_with_several_ports().collect();
        let (mut all, mut turns) = (Self::default(), None);
        for (asker, own) in fabric.endpoints().zip(used) {
            let mut ways = Ways { fabric, routes, outage, asker, used: own, next: BTreeMap::new() };
            for start in responders.iter().filter_map(|&it| start(fabric, routes, asker, it)) {
                if outage.cuts(start) || outage.lacks(asker) || ways.arrives(start) {
                    continue;
                }
                let way = match commonest(ways.exits(fabric.head(start).device).map(port(fabric))) {
                    // Unless endpoints forward, nothing waits for the first channel, so no cycle
                    // can close here.
                    Some((_, exit)) if !fabric.has_forwarders() => Some(vec![start, exit]),
                    _ => {
                        let turns = turns.get_or_insert_with(|| Turns::of(fabric, routes, used));
                        ways.search(start, turns)
                    }
                };
                match way {
                    Some(way) => ways.next.extend(way.array_windows().map(|&[a, b]| (a, b))),
                    None => all.missing.push(Response { asker, start }),
                }
            }
            if !ways.next.is_empty() {
                all.ways.insert(asker, ways.next);
            }
        }
        all
    }
}

/// The channel that `responder` answers `asker` by, if both directions are routed.
fn start(fabric: &Fabric, routes: &Routes, asker: Device, responder: Device) -> Option<Channel> {
    routes.to(fabric, asker).first(fabric, responder)?;
    routes.to(fabric, responder).path(fabric, asker).last().map(Channel::reverse)
}

/// Orders channels as the entries that name them are.
fn port(fabric: &Fabric) -> impl Fn(Channel) -> (u8, Channel) {
    |channel| (fabric.tail(channel).port, channel)
}

/// The turns of all routes, trees and responses so far.
pub(super) struct Turns<'a> {
    taken: Dependencies<'a>,
    /// Those that were found to close a cycle.
    refused: BTreeSet<(Channel, Channel)>,
    /// By channel: whether any route uses it.
    busy: FixedBitSet,
}

impl<'a> Turns<'a> {
    pub fn of(fabric: &'a Fabric, routes: &Routes, used: &[FixedBitSet]) -> Self {
        let mut busy = FixedBitSet::with_capacity(fabric.channel_count());
        used.iter().for_each(|used| busy.union_with(used));
        Self { taken: Dependencies::of(fabric, routes), refused: BTreeSet::new(), busy }
    }

    /// Takes all the turns of a way, or none.
    fn take(&mut self, way: &[Channel]) -> bool {
        let turns = Vec::from_iter(way.array_windows().map(|&[from, to]| (from, to)));
        self.taken.add_without_cycle(&turns).map_err(|turn| self.refused.insert(turn)).is_ok()
    }
}

/// The routes and responses to one endpoint.
pub(super) struct Ways<'a> {
    pub fabric: &'a Fabric,
    pub routes: &'a Routes,
    pub outage: &'a Outage,
    pub asker: Device,
    pub used: &'a FixedBitSet,
    pub next: BTreeMap<Channel, Channel>,
}

impl Ways<'_> {
    fn arrives(&self, channel: Channel) -> bool {
        self.used.contains(channel.index())
            || self.next.contains_key(&channel)
            || self.fabric.head(channel).device == self.asker
    }

    /// The exit of each input of a switch that has one.
    fn exits(&self, switch: Device) -> impl Iterator<Item = Channel> + '_ {
        let (fabric, funnel) = (self.fabric, self.routes.to(self.fabric, self.asker));
        let exit = move |input: Channel| match self.used.contains(input.index()) {
            true => funnel.next(fabric, input),
            false => self.next.get(&input).copied(),
        };
        let outputs = fabric.relays(switch).then(|| fabric.outputs(switch));
        outputs.into_iter().flatten().map(Channel::reverse).filter_map(exit)
    }

    /// The channels that may follow `input`.
    fn choices(&self, input: Channel) -> Vec<Channel> {
        let (fabric, switch) = (self.fabric, self.fabric.head(input).device);
        let beside = |channel: Channel| fabric.head(channel).device;
        if !fabric.relays(switch) {
            return Vec::new();
        }
        if !fabric.routes_by_input(switch) {
            if let Some(exit) = self.exits(switch).next() {
                return vec![exit];
            }
            // The one entry would let through a pair that is to be dropped here.
            let funnel = self.routes.to(fabric, self.asker);
            let is_unrouted = |it: Device| {
                !fabric.is_switch(it) && it != self.asker && funnel.first(fabric, it).is_none()
            };
            let mut live = fabric.outputs(switch).filter(|&it| !self.outage.cuts(it));
            // Unless the route of an endpoint that is absent has the entry in the whole fabric.
            let crosses = |it: Device| funnel.path(fabric, it).any(|hop| beside(hop) == switch);
            if !fabric.is_a_host(self.asker)
                && live.any(|it| is_unrouted(beside(it)))
                && !fabric.endpoints().filter(|&it| self.outage.lacks(it)).any(crosses)
            {
                return Vec::new();
            }
        }
        let leads_on = |&it: &Channel| fabric.relays(beside(it)) || beside(it) == self.asker;
        fabric.outputs(switch).filter(|&it| !self.outage.cuts(it)).filter(leads_on).collect()
    }

    /// A way from `start` onto the routes that closes no cycle. Its turns are added to `turns`.
    pub fn search(&self, start: Channel, turns: &mut Turns<'_>) -> Option<Vec<Channel>> {
        for _ in 0..MOST_TRIES {
            let way = self.cheapest(start, turns)?;
            if turns.take(&way) {
                return Some(way);
            }
        }
        None
    }

    /// Dijkstra's algorithm over channels, up to one from which packets arrive already.
    fn cheapest(&self, start: Channel, turns: &Turns<'_>) -> Option<Vec<Channel>> {
        let fabric = self.fabric;
        let mut came_from: BTreeMap<Channel, Option<Channel>> = BTreeMap::new();
        let mut queue = BinaryHeap::from([Reverse((0, start, None))]);
        while let Some(Reverse((cost, last, before))) = queue.pop() {
            if came_from.contains_key(&last) {
                continue;
            }
            came_from.insert(last, before);
            let mut way = Vec::from_iter(std::iter::successors(Some(last), |it| came_from[it]));
            if self.arrives(last) {
                way.reverse();
                return Some(way);
            }
            for next in self.choices(last) {
                let is_crossed = |&it: &Channel| fabric.head(it).device == fabric.head(next).device;
                let returns = fabric.head(next).device == fabric.tail(start).device;
                if !returns && !way.iter().any(is_crossed) && !turns.refused.contains(&(last, next))
                {
                    queue.push(Reverse((cost + self.cost(last, next, turns), next, Some(last))));
                }
            }
        }
        None
    }

    fn cost(&self, last: Channel, next: Channel, turns: &Turns<'_>) -> u64 {
        let (fabric, end) = (self.fabric, self.fabric.head(next));
        let is_idle = [next, next.reverse()].iter().all(|it| !turns.busy.contains(it.index()));
        let is_doubtful = match fabric.is_switch(end.device) {
            true => fabric.node(end.device).optional,
            false => fabric.is_spare_host_port(end),
        };
        HOP_COST
            + NEW_TURN_COST * u64::from(!turns.taken.contains(last, next))
            + DOUBTFUL_HOP_COST * (u64::from(is_idle) + u64::from(is_doubtful))
    }
}
