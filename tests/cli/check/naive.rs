//! The definitions, word for word and with no thought of speed, on random fabrics.

use std::collections::BTreeSet;
use std::fmt;

use fastrand::Rng;

use crate::random::Design;

pub struct Net {
    /// By switch.
    is_type_b: Vec<bool>,
    devices: Vec<Device>,
    /// The two of a link are neighbours.
    channels: Vec<Channel>,
}

/// A device, which prints as its name in a [`Design`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Device {
    Switch(usize),
    Endpoint(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel {
    from: Device,
    port: usize,
    to: Device,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub source: Device,
    pub destination: Device,
    pub channels: BTreeSet<Channel>,
}

impl Device {
    fn named(name: &str) -> Self {
        let number = name[1..].trim_end_matches(':').parse().unwrap();
        if name.starts_with('s') { Self::Switch(number) } else { Self::Endpoint(number) }
    }

    fn is_switch(self) -> bool {
        matches!(self, Self::Switch(_))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(number) => write!(out, "s{number}"),
            Self::Endpoint(number) => write!(out, "e{number}"),
        }
    }
}

impl Net {
    /// The design has only generic switches, with tables of their own type.
    pub fn of(design: &Design) -> Self {
        let channel = |near: &str, far: &str| {
            let [(from, port), (to, _)] = [near, far].map(|end| end.split_once(':').unwrap());
            Channel {
                from: Device::named(from),
                port: port.parse().unwrap(),
                to: Device::named(to),
            }
        };
        let both_ways = |[one, other]: [String; 2]| [channel(&one, &other), channel(&other, &one)];
        let switches = (0..design.switches.len()).map(Device::Switch);
        Self {
            is_type_b: design.switches.iter().map(|it| it.0 == "generic-b").collect(),
            devices: switches.chain((0..design.endpoints.len()).map(Device::Endpoint)).collect(),
            channels: design.cables().into_iter().flat_map(both_ways).collect(),
        }
    }

    /// Every ordered pair of endpoints, shuffled.
    pub fn pairs(&self, random: &mut Rng) -> Vec<(Device, Device)> {
        let endpoints = || self.devices.iter().copied().filter(|it| !it.is_switch());
        let pairs = endpoints().flat_map(|source| endpoints().map(move |it| (source, it)));
        let mut pairs: Vec<_> = pairs.filter(|(source, it)| source != it).collect();
        random.shuffle(&mut pairs);
        pairs
    }

    /// A random walk between the two, which now and then is spoilt.
    pub fn random_route(&self, random: &mut Rng, (source, destination): (Device, Device)) -> Route {
        let is_wild = random.u8(..12) == 0;
        let mut path: Vec<Channel> = Vec::new();
        while path.last().is_none_or(|last| last.to != destination) {
            let at = path.last().map_or(source, |last| last.to);
            let is_new = |to| path.iter().all(|it| it.from != to);
            let is_fit = |to: Device| is_wild || to == destination || to.is_switch() && is_new(to);
            let exits = self.channels.iter().filter(|it| it.from == at && is_fit(it.to));
            match random.choice(exits.copied().collect::<Vec<_>>()) {
                Some(exit) => path.push(exit),
                None => path.clear(),
            }
        }
        let stray = random.usize(..self.channels.len());
        match random.u8(..24) {
            0 => _ = path.remove(random.usize(..path.len())),
            1 => path.push(self.channels[stray]),
            2 | 3 => path.extend([self.channels[stray], self.channels[stray ^ 1]]),
            _ => {}
        }
        Route { source, destination, channels: path.into_iter().collect() }
    }

    pub fn parse(&self, line: &str) -> Route {
        let words: Vec<&str> = line.split(' ').collect();
        let channel = |name: &&str| *self.channels.iter().find(|it| word(it) == *name).unwrap();
        let channels = words[3..].iter().map(channel).collect();
        Route { source: Device::named(words[0]), destination: Device::named(words[2]), channels }
    }

    pub fn broken_rules(&self, route: &Route) -> Vec<&'static str> {
        let &Route { source, destination, ref channels } = route;
        let leaving = |device| channels.iter().filter(|it| it.from == device).count();
        let entering = |device| channels.iter().filter(|it| it.to == device).count();
        let (switches, endpoints): (Vec<Device>, Vec<Device>) =
            self.devices.iter().partition(|it| it.is_switch());
        let mut strangers = endpoints.into_iter().filter(|&it| it != source && it != destination);
        let holds = [
            ("R1", leaving(source) == 1),
            ("R2", entering(destination) == 1),
            ("R3", entering(source) == 0),
            ("R4", leaving(destination) == 0),
            ("R5", switches.iter().all(|&it| entering(it) == leaving(it) && leaving(it) <= 1)),
            ("R6", strangers.all(|it| entering(it) + leaving(it) == 0)),
            ("R7", channels.len() <= 257),
            ("R8", !has_cycle(channels.iter().map(|it| (it.from, it.to)).collect())),
        ];
        holds.into_iter().filter(|(_, holds)| !holds).map(|(rule, _)| rule).collect()
    }

    pub fn conflict(&self, one: &Route, other: &Route) -> bool {
        let conflict_at = |(input, exit): (Channel, Channel)| {
            other.turns().into_iter().any(|(other_input, other_exit)| {
                let is_type_b = matches!(input.to, Device::Switch(it) if self.is_type_b[it]);
                let depend = input.to == other_input.to && (!is_type_b || input == other_input);
                depend && exit != other_exit
            })
        };
        one.destination == other.destination && one.turns().into_iter().any(conflict_at)
    }

    /// The words under which a route may be refused, after the sound ones before it.
    pub fn objections(&self, route: &Route, sound: &[Route]) -> Vec<&'static str> {
        let broken = self.broken_rules(route);
        let conflicts = || sound.iter().any(|other| self.conflict(route, other));
        if broken.is_empty() && conflicts() { vec!["conflict"] } else { broken }
    }

    pub fn max_load(&self, routes: &[Route]) -> usize {
        let inner = self.channels.iter().filter(|it| it.from.is_switch() && it.to.is_switch());
        let load = |channel| routes.iter().filter(|it| it.channels.contains(channel)).count();
        inner.map(load).max().unwrap_or(0)
    }
}

impl Route {
    /// With its channels in any order.
    pub fn line(&self, random: &mut Rng) -> String {
        let mut words: Vec<String> = self.channels.iter().map(word).collect();
        random.shuffle(&mut words);
        format!("{} -> {}: {}", self.source, self.destination, words.join(" "))
    }

    fn turns(&self) -> Vec<(Channel, Channel)> {
        let exit = |input: &Channel| self.channels.iter().find(|exit| exit.from == input.to);
        self.channels.iter().filter_map(|input| Some((*input, *exit(input)?))).collect()
    }
}

pub fn can_deadlock(routes: &[Route]) -> bool {
    has_cycle(routes.iter().flat_map(Route::turns).collect())
}

/// Arcs that nothing leads to are in no cycle. What is left when none can go is cycles.
pub fn has_cycle<T: Copy + Ord>(mut arcs: BTreeSet<(T, T)>) -> bool {
    loop {
        let heads: BTreeSet<T> = arcs.iter().map(|&(_, to)| to).collect();
        let before = arcs.len();
        arcs.retain(|(from, _)| heads.contains(from));
        if arcs.len() == before {
            return before > 0;
        }
    }
}

fn word(channel: &Channel) -> String {
    format!("{}:{}", channel.from, channel.port)
}
