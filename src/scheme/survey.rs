//! Follows all routes to a destination at once, each channel once, for their faults, loads
//! and dependencies.

use super::fault::{Cause, Conflict, RouteFault};
use super::pairs::Pairs;
use super::rules::{Breach, MOST_CHANNELS, Pair, Rules};
use super::{Dependencies, Funnel, Routes};
use crate::fabric::{Channel, Device, Fabric};
use crate::threads::map_in_parallel;

/// What the funnels seen so far add up to. Faulty routes count for nothing else.
pub(super) struct Survey<'f> {
    fabric: &'f Fabric,
    pub faults: Vec<RouteFault>,
    /// By channel.
    pub loads: Vec<u64>,
    pub dependencies: Dependencies<'f>,
    pub pairs: Pairs<'f>,
    tree: Tree,
}

/// The channels that one funnel uses. Each leads to one other, so they form a tree.
struct Tree {
    /// The channels that leave sources.
    starts: Vec<Channel>,
    /// Those that leave switches, each after the one that it leads to.
    branches: Vec<Branch>,
    /// By channel: its place in `branches`, if the branch there agrees.
    places: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Branch {
    channel: Channel,
    /// The place of the next channel; none at the destination.
    next: Option<u32>,
    /// Channels from here to the destination, this one included.
    length: usize,
    /// Routes that come straight from their source.
    joining: u32,
}

/// By channel: how many routes use it. Multicast is not counted.
pub(crate) fn channel_loads(fabric: &Fabric, routes: &Routes) -> Vec<u64> {
    Survey::of(fabric, routes).loads
}

/// The most routes on one channel between switches.
pub(crate) fn max_load(fabric: &Fabric, routes: &Routes) -> u64 {
    highest_between_switches(fabric, &channel_loads(fabric, routes))
}

/// The highest of the `loads`, which are by channel, on a channel between switches.
pub(crate) fn highest_between_switches(fabric: &Fabric, loads: &[u64]) -> u64 {
    let between_switches = fabric.channels().filter(|&it| fabric.joins_switches(it));
    between_switches.map(|channel| loads[channel.index()]).max().unwrap_or(0)
}

impl<'f> Dependencies<'f> {
    /// Those of all routes and multicast trees.
    pub fn of(fabric: &'f Fabric, routes: &Routes) -> Self {
        let mut all = Survey::of(fabric, routes).dependencies;
        let turns = routes.trees.iter().flat_map(|tree| tree.turns(fabric));
        turns.for_each(|(held, next)| all.add(held, next));
        all
    }
}

impl<'f> Survey<'f> {
    pub fn new(fabric: &'f Fabric) -> Self {
        Self {
            fabric,
            faults: Vec::new(),
            loads: vec![0; fabric.channel_count()],
            dependencies: Dependencies::new(fabric),
            pairs: Pairs::new(fabric),
            tree: Tree {
                starts: Vec::new(),
                branches: Vec::new(),
                places: vec![0; fabric.channel_count()],
            },
        }
    }

    pub fn of(fabric: &'f Fabric, routes: &Routes) -> Self {
        let destinations: Vec<Device> = fabric.endpoints().collect();
        Self::of_some(fabric, routes, &destinations)
    }

    fn of_some(fabric: &'f Fabric, routes: &Routes, destinations: &[Device]) -> Self {
        /// Less work than this does not pay for another thread.
        const PAIRS_IN_A_SHARE: usize = 1 << 19;
        if destinations.len() * fabric.endpoint_count() <= PAIRS_IN_A_SHARE {
            let mut survey = Self::new(fabric);
            destinations.iter().for_each(|&it| survey.add(it, routes.to(fabric, it)));
            return survey;
        }
        let (early, late) = destinations.split_at(destinations.len() / 2);
        let halves = map_in_parallel(&[early, late], |half| Self::of_some(fabric, routes, half));
        halves.into_iter().reduce(Self::merged).unwrap_or_else(|| Self::new(fabric))
    }

    fn merged(mut self, other: Self) -> Self {
        self.faults.extend(other.faults);
        self.loads.iter_mut().zip(other.loads).for_each(|(ours, theirs)| *ours += theirs);
        self.dependencies.merge(&other.dependencies);
        self.pairs.merge(other.pairs);
        self
    }

    /// Adds the routes to one destination. It takes each destination at most once.
    pub fn add(&mut self, destination: Device, funnel: &Funnel) {
        let fabric = self.fabric;
        if !self.tree.follow(fabric, destination, funnel) {
            let sound = self.without_faulty_routes(destination, funnel);
            let is_sound = self.tree.follow(fabric, destination, &sound);
            debug_assert!(is_sound);
        }
        let Tree { starts, branches, .. } = &mut self.tree;
        starts.iter().for_each(|start| self.loads[start.index()] += 1);
        self.pairs.add(destination, starts.iter().map(|&start| fabric.tail(start).device));
        // Nothing waits for a channel that leaves a source, unless that source forwards.
        if fabric.has_forwarders() {
            let turns = starts.iter().filter_map(|&it| Some((it, funnel.next(fabric, it)?)));
            turns.for_each(|(start, next)| self.dependencies.add(start, next));
        }
        while let Some(Branch { channel, next, joining, .. }) = branches.pop() {
            self.loads[channel.index()] += u64::from(joining);
            if let Some(next) = next.map(|place| &mut branches[place as usize]) {
                next.joining += joining;
                self.dependencies.add(channel, next.channel);
            }
        }
    }

    /// The slow way, route by route, for a funnel that is known to hold a fault.
    fn without_faulty_routes(&mut self, destination: Device, funnel: &Funnel) -> Funnel {
        let fabric = self.fabric;
        let mut rules = Rules::new(fabric);
        let mut sound = funnel.clone();
        let mut kept: Vec<Option<(Pair, Channel)>> = vec![None; fabric.device_count()];
        for source in fabric.endpoints().filter(|&source| funnel.has_start(fabric, source)) {
            let pair = Pair { source, destination };
            let mut path: Vec<Channel> = funnel.path(fabric, source).collect();
            let cause = match (rules.arrange(pair, &mut path), path.last()) {
                (Err(breach), _) => Some(Cause::Breach(breach)),
                (_, Some(&last)) if source == destination => {
                    Some(Cause::Breach(Breach::EntersSource(last)))
                }
                _ => conflict_at_shared_table(fabric, funnel, pair, path, &mut kept),
            };
            if let Some(cause) = cause {
                sound.set_start(fabric, source, None);
                self.faults.push(RouteFault { pair, origin: None, cause });
            }
        }
        sound
    }
}

/// The conflict of a route with an earlier one at a type A switch, which a funnel made for type B
/// switches can hold. `kept` has, by switch, a route that crosses it.
fn conflict_at_shared_table(
    fabric: &Fabric,
    funnel: &Funnel,
    pair: Pair,
    path: Vec<Channel>,
    kept: &mut [Option<(Pair, Channel)>],
) -> Option<Cause> {
    let switch = |exit: Channel| fabric.tail(exit).device;
    let exits = || path[1..].iter().copied().filter(|&it| !fabric.routes_by_input(switch(it)));
    let clash = exits().find_map(|exit| {
        kept[switch(exit).index()].filter(|&(_, other)| other != exit).map(|other| (exit, other))
    });
    let Some((exit, (other, _))) = clash else {
        exits().for_each(|exit| kept[switch(exit).index()] = Some((pair, exit)));
        return None;
    };
    let other_path = funnel.path(fabric, other.source).collect();
    Some(Cause::Conflict(Box::new(Conflict::new(fabric, &path, exit, other, other_path))))
}

impl Tree {
    /// Whether all the funnel's routes are sound and agree.
    fn follow(&mut self, fabric: &Fabric, destination: Device, funnel: &Funnel) -> bool {
        self.starts.clear();
        self.branches.clear();
        let mut fresh = Vec::new();
        for source in fabric.endpoints().filter(|&source| funnel.has_start(fabric, source)) {
            let Some(start) = funnel.first(fabric, source) else { return false };
            self.starts.push(start);
            let mut last = start;
            let joined = loop {
                let Some(next) = funnel.next(fabric, last) else { break None };
                if let Some(place) = self.place_of(next) {
                    break Some(place);
                }
                if fresh.len() == MOST_CHANNELS {
                    return false;
                }
                fresh.push(next);
                last = next;
            };
            if source == destination || joined.is_none() && fabric.head(last).device != destination
            {
                return false;
            }
            if let Some(second) = self.graft(&mut fresh, joined) {
                second.joining += 1;
                if second.length >= MOST_CHANNELS {
                    return false;
                }
            }
        }
        // With one exit for each switch, a second visit would have been a loop.
        funnel.exceptions().is_empty() || self.crosses_switches_soundly(fabric)
    }

    fn place_of(&self, channel: Channel) -> Option<u32> {
        let place = self.places[channel.index()];
        self.branches.get(place as usize).filter(|it| it.channel == channel).map(|_| place)
    }

    /// Empties `path` into the tree, leading to the branch at `next`, and gives its first branch.
    fn graft(&mut self, path: &mut Vec<Channel>, mut next: Option<u32>) -> Option<&mut Branch> {
        while let Some(channel) = path.pop() {
            let length = 1 + next.map_or(0, |next| self.branches[next as usize].length);
            let place = self.branches.len() as u32;
            self.places[channel.index()] = place;
            self.branches.push(Branch { channel, next, length, joining: 0 });
            next = Some(place);
        }
        next.map(|place| &mut self.branches[place as usize])
    }

    /// Whether no route crosses a switch twice, and each type A switch has one exit. It goes
    /// depth first from the destination, and marks the switches on the way.
    fn crosses_switches_soundly(&self, fabric: &Fabric) -> bool {
        let switch = |place: usize| fabric.tail(self.branches[place].channel).device;
        let mut first_feeder: Vec<Option<usize>> = vec![None; self.branches.len()];
        let mut next_feeder = first_feeder.clone();
        let mut pending: Vec<usize> = Vec::new();
        for (place, branch) in self.branches.iter().enumerate() {
            match branch.next {
                Some(next) => next_feeder[place] = first_feeder[next as usize].replace(place),
                None => pending.push(place),
            }
        }
        let mut is_closed = vec![false; fabric.device_count()];
        let mut way: Vec<Device> = Vec::new();
        while let Some(place) = pending.pop() {
            for left in way.drain(self.branches[place].length - 1..) {
                is_closed[left.index()] = !fabric.routes_by_input(left);
            }
            if std::mem::replace(&mut is_closed[switch(place).index()], true) {
                return false;
            }
            way.push(switch(place));
            pending.extend(std::iter::successors(first_feeder[place], |&it| next_feeder[it]));
        }
        true
    }
}
