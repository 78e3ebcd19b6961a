//! The definitions, word for word and with no thought of speed, on random fabrics.

use std::collections::BTreeSet;

use fastrand::Rng;

/// Devices are numbered with the switches first.
pub struct Net {
    /// By switch.
    is_type_b: Vec<bool>,
    device_count: usize,
    channels: Vec<Channel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel {
    from: usize,
    port: usize,
    to: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub source: usize,
    pub destination: usize,
    pub channels: BTreeSet<Channel>,
}

impl Net {
    /// Connected, with loops, parallel links and endpoints of two ports.
    pub fn random(random: &mut Rng) -> Self {
        let switches = random.usize(2..7);
        let is_type_b = (0..switches).map(|_| random.bool()).collect();
        let device_count = switches + random.usize(2..7);
        let mut net = Self { is_type_b, device_count, channels: Vec::new() };
        for device in 1..device_count {
            net.link(device, random.usize(..device.min(switches)));
        }
        for _ in 0..random.usize(..7) {
            net.link(random.usize(..device_count), random.usize(..switches));
        }
        if random.u8(..8) == 0 {
            net.link(switches, switches + 1);
        }
        net
    }

    fn link(&mut self, one: usize, other: usize) {
        for (from, to) in [(one, other), (other, one)].into_iter().filter(|_| one != other) {
            let port = self.channels.iter().filter(|channel| channel.from == from).count();
            self.channels.push(Channel { from, port, to });
        }
    }

    fn is_switch(&self, device: usize) -> bool {
        device < self.is_type_b.len()
    }

    pub fn toml(&self) -> String {
        let link = |ends: &[Channel]| format!("[\"{}\", \"{}\"]", word(&ends[0]), word(&ends[1]));
        let links: Vec<String> = self.channels.chunks(2).map(link).collect();
        let mut text = format!("host = \"n{}\"\n", self.is_type_b.len());
        text += &format!("links = [{}]\n", links.join(", "));
        for device in 0..self.device_count {
            text += &match self.is_type_b.get(device).map(|&is_b| if is_b { 'b' } else { 'a' }) {
                Some(kind) => {
                    format!("switches.n{device} = {{ model = \"generic-{kind}\", ports = 32 }}\n")
                }
                None => format!("endpoints.n{device} = {{ id = {device} }}\n"),
            };
        }
        text
    }

    /// Every ordered pair of endpoints, shuffled.
    pub fn pairs(&self, random: &mut Rng) -> Vec<(usize, usize)> {
        let endpoints = || self.is_type_b.len()..self.device_count;
        let pairs = endpoints().flat_map(|source| endpoints().map(move |it| (source, it)));
        let mut pairs: Vec<_> = pairs.filter(|(source, it)| source != it).collect();
        random.shuffle(&mut pairs);
        pairs
    }

    /// A random walk between the two, which now and then is spoilt.
    pub fn random_route(&self, random: &mut Rng, (source, destination): (usize, usize)) -> Route {
        let is_wild = random.u8(..12) == 0;
        let mut path: Vec<Channel> = Vec::new();
        while path.last().is_none_or(|last| last.to != destination) {
            let at = path.last().map_or(source, |last| last.to);
            let is_new = |to| path.iter().all(|it| it.from != to);
            let is_fit = |to| is_wild || to == destination || self.is_switch(to) && is_new(to);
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
        let device = |word: &str| word.trim_matches(['n', ':']).parse().unwrap();
        let channel = |name: &&str| *self.channels.iter().find(|it| word(it) == *name).unwrap();
        let channels = words[3..].iter().map(channel).collect();
        Route { source: device(words[0]), destination: device(words[2]), channels }
    }

    pub fn broken_rules(&self, route: &Route) -> Vec<&'static str> {
        let &Route { source, destination, ref channels } = route;
        let leaving = |device| channels.iter().filter(|it| it.from == device).count();
        let entering = |device| channels.iter().filter(|it| it.to == device).count();
        let (switches, endpoints): (Vec<_>, Vec<_>) =
            (0..self.device_count).partition(|&device| self.is_switch(device));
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
                let depend = input.to == other_input.to
                    && (!self.is_type_b[input.to] || input == other_input);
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
        let inner = self.channels.iter().filter(|it| self.is_switch(it.from.max(it.to)));
        let load = |channel| routes.iter().filter(|it| it.channels.contains(channel)).count();
        inner.map(load).max().unwrap_or(0)
    }
}

impl Route {
    /// With its channels in any order.
    pub fn line(&self, random: &mut Rng) -> String {
        let mut words: Vec<String> = self.channels.iter().map(word).collect();
        random.shuffle(&mut words);
        format!("n{} -> n{}: {}", self.source, self.destination, words.join(" "))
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
fn has_cycle<T: Copy + Ord>(mut arcs: BTreeSet<(T, T)>) -> bool {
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
    format!("n{}:{}", channel.from, channel.port)
}
