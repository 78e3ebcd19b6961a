//! A mock to which things happen, also between two accesses, and that notices a lost packet.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use rioroute::{Delivery, IdWidth, Maintenance, Mock, Target, TransportError};

type Access<T> = Result<T, TransportError>;

/// Something that happens to a link, which is named by one of its ends, or to a device.
#[derive(Clone, Debug)]
pub enum Mishap {
    Cut(String),
    Return(String),
    PortError(String),
    Reboot(String),
    Reset(String),
    Remove(String),
    Insert(String),
}

pub struct World {
    pub mock: Mock,
    pub rng: Rng,
    cables: Vec<[String; 2]>,
    switches: Vec<String>,
    /// The host comes first.
    endpoints: Vec<(String, u16)>,
    cut: BTreeSet<String>,
    removed: BTreeSet<String>,
    /// The pairs that must not lose a packet, by their places in `endpoints`.
    untouched: Vec<(usize, usize)>,
    /// The ports of the parts that have failed during a repair, which may have chosen to use them.
    pub failed_midway: BTreeSet<String>,
    /// After this many more accesses, something happens.
    pub mishap_in: Option<u32>,
    /// What happens then, if it is not to be drawn.
    pub planned: Option<Mishap>,
    /// After this many more accesses, the monitor's process is killed.
    pub killed_in: Option<u32>,
    /// Whether no channel may stall.
    pub forbids_stalls: bool,
    /// What has happened, for the message of a failure.
    pub log: Vec<String>,
    pub mishaps: u64,
    pub mishaps_midway: u64,
}

fn device_of(port: &str) -> &str {
    port.split_once(':').map_or(port, |it| it.0)
}

impl World {
    pub fn new(mock: Mock, seed: u64) -> Self {
        let fabric = mock.fabric();
        let cable =
            |it: rioroute::LinkInfo<'_>| it.ends.map(|it| format!("{}:{}", it.device, it.port));
        let mut endpoints =
            Vec::from_iter(fabric.list_endpoints().map(|it| (it.name.to_owned(), it.id)));
        endpoints.sort_by_key(|it| it.0 != fabric.host().device);
        Self {
            cables: fabric.list_links().map(cable).collect(),
            switches: fabric.list_switches().map(|it| it.name.to_owned()).collect(),
            endpoints,
            mock,
            rng: Rng::with_seed(seed),
            cut: BTreeSet::new(),
            removed: BTreeSet::new(),
            untouched: Vec::new(),
            failed_midway: BTreeSet::new(),
            mishap_in: None,
            planned: None,
            killed_in: None,
            forbids_stalls: false,
            log: vec![format!("seed {seed}")],
            mishaps: 0,
            mishaps_midway: 0,
        }
    }

    fn pick(&mut self, names: Vec<String>) -> Option<String> {
        let at = self.rng.u32(..names.len().max(1) as u32);
        names.into_iter().nth(at as usize)
    }

    fn is_live(&self, cable: &[String; 2]) -> bool {
        !self.cut.contains(&cable[0])
            && cable.iter().all(|it| !self.removed.contains(device_of(it)))
    }

    /// The more is broken, the likelier it is that something comes back.
    pub fn draw(&mut self) -> Mishap {
        loop {
            let live = self.cables.iter().filter(|it| self.is_live(it));
            let (links, ports): (Vec<String>, Vec<String>) =
                live.map(|it| (it[0].clone(), it[1].clone())).unzip();
            let others = self.endpoints[1..].iter().map(|it| &it.0).chain(&self.switches);
            let devices = Vec::from_iter(others.filter(|it| !self.removed.contains(*it)).cloned());
            let broken = (self.cut.len() + self.removed.len()) as u32;
            let mishap = match self.rng.u32(..12 + 6 * broken) {
                0..5 => self.pick(links).map(Mishap::Cut),
                5 => self.pick([links, ports].concat()).map(Mishap::PortError),
                6..9 => self.pick(devices).map(Mishap::Reboot),
                9..11 => self.pick(devices).map(Mishap::Reset),
                11 => self.pick(devices).map(Mishap::Remove),
                turn if turn % 3 > 0 => {
                    self.pick(Vec::from_iter(self.cut.clone())).map(Mishap::Return)
                }
                _ => self.pick(Vec::from_iter(self.removed.clone())).map(Mishap::Insert),
            };
            if let Some(mishap) = mishap {
                return mishap;
            }
        }
    }

    /// What brings every part back.
    pub fn returns(&self) -> Vec<Mishap> {
        let links = self.cut.iter().cloned().map(Mishap::Return);
        links.chain(self.removed.iter().cloned().map(Mishap::Insert)).collect()
    }

    /// The ports, at both ends, of the links that a mishap takes away.
    fn ports_hit_by(&self, mishap: &Mishap) -> BTreeSet<String> {
        let is_hit = |port: &String| match mishap {
            Mishap::Cut(it) | Mishap::PortError(it) => port == it,
            Mishap::Reboot(it) | Mishap::Reset(it) | Mishap::Remove(it) => device_of(port) == it,
            Mishap::Return(_) | Mishap::Insert(_) => false,
        };
        self.cables.iter().filter(|it| it.iter().any(is_hit)).flatten().cloned().collect()
    }

    pub fn inflict(&mut self, mishap: &Mishap) {
        self.log.push(format!("{mishap:?}"));
        self.mishaps += 1;
        let (hit, mut untouched) = (self.ports_hit_by(mishap), std::mem::take(&mut self.untouched));
        untouched.retain(|&pair| !self.send(pair).channels().iter().any(|it| hit.contains(it)));
        self.untouched = untouched;
        self.mock.lose_port_writes(self.rng.u64(..3));
        let mock = &mut self.mock;
        match mishap {
            Mishap::Cut(port) => mock.cut(port).map(|()| _ = self.cut.insert(port.clone())),
            Mishap::Return(port) => mock.mend(port).map(|()| _ = self.cut.remove(port)),
            Mishap::PortError(port) => mock.stop_with_port_error(port),
            Mishap::Reboot(device) => mock.reboot(device),
            Mishap::Reset(device) => mock.reset(device),
            Mishap::Remove(it) => mock.remove(it).map(|()| _ = self.removed.insert(it.clone())),
            Mishap::Insert(it) => mock.insert(it).map(|()| _ = self.removed.remove(it)),
        }
        .unwrap();
    }

    fn send(&self, (from, to): (usize, usize)) -> Delivery<'_> {
        self.mock.send(&self.endpoints[from].0, self.endpoints[to].1).unwrap()
    }

    fn is_delivered(&self, pair: (usize, usize)) -> bool {
        let delivery = self.send(pair);
        delivery.require_delivered().is_ok()
            && delivery.receivers() == [(&*self.endpoints[pair.1].0, 1)]
    }

    fn pairs_among(&self, is_in: impl Fn(&str) -> bool) -> Vec<(usize, usize)> {
        let places =
            Vec::from_iter((0..self.endpoints.len()).filter(|&at| is_in(&self.endpoints[at].0)));
        let pairs = places.iter().flat_map(|&from| places.iter().map(move |&to| (from, to)));
        pairs.filter(|(from, to)| from != to).collect()
    }

    /// From now on, the pairs that are delivered have to stay so until something touches them.
    pub fn watch_pairs(&mut self) {
        self.untouched = self.pairs_among(|it| !self.removed.contains(it));
        self.untouched =
            self.untouched.iter().copied().filter(|&it| self.is_delivered(it)).collect();
        self.failed_midway.clear();
    }

    /// The devices that cables and switches join to the port that the host sends by.
    pub fn connected(&self) -> BTreeSet<&str> {
        let host = self.mock.fabric().host();
        let mut reached = BTreeSet::from([host.device]);
        let passes = |port: &str, reached: &BTreeSet<&str>| {
            let device = device_of(port);
            *port == format!("{}:{}", host.device, host.port)
                || (reached.contains(device) && self.switches.iter().any(|it| it == device))
        };
        for _ in 0..=self.switches.len() {
            for [one, other] in self.cables.iter().filter(|it| self.is_live(it)) {
                for (from, to) in [(one, other), (other, one)] {
                    if passes(from, &reached) {
                        reached.insert(device_of(to));
                    }
                }
            }
        }
        reached
    }

    /// A pair or a group that is connected, and yet is not delivered.
    pub fn shortfall(&self) -> Option<String> {
        let connected = self.connected();
        let pairs = self.pairs_among(|it| connected.contains(it));
        if let Some(pair) = pairs.into_iter().find(|&it| !self.is_delivered(it)) {
            return Some(self.describe(pair));
        }
        for group in self.mock.fabric().list_groups() {
            for sender in group.from.iter().filter(|it| connected.contains(*it)) {
                let ports = self.cables.iter().flatten().filter(|it| device_of(it) == *sender);
                let is_whole = |port: &String| {
                    let delivery = self.mock.send_named(port, &group.id.to_string()).unwrap();
                    let is_due = |it: &&&str| *it != sender && connected.contains(*it);
                    group.to.iter().filter(is_due).all(|it| delivery.receivers().contains(&(it, 1)))
                };
                if !ports.clone().any(is_whole) {
                    return Some(format!("group {:#x} from {sender}", group.id));
                }
            }
        }
        None
    }

    fn describe(&self, pair: (usize, usize)) -> String {
        format!("{} -> {}: {}", self.endpoints[pair.0].0, self.endpoints[pair.1].0, self.send(pair))
    }

    #[track_caller]
    pub fn fail(&self, what: &str) -> ! {
        let log = &self.log[self.log.len().saturating_sub(40).max(1)..];
        let fabric = self.cables.iter().map(|it| it.join("-")).collect::<Vec<_>>().join(" ");
        panic!("{}: {what}\n{fabric}\n{}", self.log[0], log.join("\n"))
    }

    pub fn require_no_stall(&self) {
        let stalled = if self.forbids_stalls { self.mock.stalled_channels() } else { Vec::new() };
        if !stalled.is_empty() {
            self.fail(&format!("these channels stall: {stalled:?}"));
        }
    }

    fn require_no_loss(&mut self) {
        let mut untouched = std::mem::take(&mut self.untouched);
        untouched.retain(|&pair| {
            if self.is_delivered(pair) {
                return true;
            }
            // A repair cannot know of a part that has failed since it looked.
            let from = &self.endpoints[pair.0].0;
            let ports = self.cables.iter().flatten().filter(|it| device_of(it) == from);
            let ways = ports.map(|it| self.mock.send_named(it, &self.endpoints[pair.1].0).unwrap());
            let is_hit = |way: Delivery<'_>| {
                let way = way.to_string();
                way.split_whitespace()
                    .any(|it| self.failed_midway.contains(it.trim_end_matches(',')))
            };
            if !ways.into_iter().any(is_hit) {
                self.fail(&format!("an untouched pair has lost a packet: {}", self.describe(pair)));
            }
            false
        });
        self.untouched = untouched;
    }

    fn before_access(&mut self) -> Access<()> {
        if self.killed_in == Some(0) {
            return Err(TransportError::fatal("killed"));
        }
        self.killed_in = self.killed_in.map(|it| it - 1);
        if self.mishap_in == Some(0) {
            let mishap = self.planned.take().unwrap_or_else(|| self.draw());
            self.log.push("during the round:".to_owned());
            self.failed_midway.extend(self.ports_hit_by(&mishap));
            (self.forbids_stalls, self.mishaps_midway) = (false, self.mishaps_midway + 1);
            self.inflict(&mishap);
        }
        self.mishap_in = self.mishap_in.and_then(|it| it.checked_sub(1));
        Ok(())
    }
}

impl Maintenance for World {
    fn set_id_width(&mut self, width: IdWidth) -> Access<()> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Access<u32> {
        self.before_access()?;
        self.mock.read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Access<()> {
        self.before_access()?;
        let outcome = self.mock.write(target, offset, value);
        // These only select an entry, or take a lock.
        if ![0x68, 0x70, 0x1_0070].contains(&offset) {
            self.log.push(format!("write {target} {offset:#x} {value:#x}"));
            self.require_no_loss();
            self.require_no_stall();
            self.log.pop();
        }
        outcome
    }

    fn receive_port_writes(&mut self, is_on: bool) -> Access<bool> {
        self.mock.receive_port_writes(is_on)
    }

    fn next_port_write(&mut self, wait: Duration) -> Access<Option<[u32; 4]>> {
        self.mock.next_port_write(wait)
    }
}
