//! Degraded `apply` on random redundant fabrics, judged by the mock's packets and the cables alone.

use std::collections::BTreeSet;

use fastrand::Rng;
use rioroute::{Admissible, Applied, LiveOptions, Maintenance, Mock, apply, verify};

use super::support::{assert_carries, live_options, running, tap};
use crate::check::naive::has_cycle;
use crate::random::{Design, EVERY_KIND, Numbering, Recipe, Tally, WIDE_FAMILIES};
use crate::random::{scheme_that_fits, seeds};

#[derive(Clone, Debug, PartialEq)]
enum Fault {
    /// The link at this port is down.
    Cut(String),
    /// The link at this port has trained, but is stopped.
    Stopped(String),
    Removed(String),
}

/// Packets for one ID from one port, and an endpoint that they are for.
#[derive(Clone, Debug, PartialEq)]
struct Stream<'a> {
    from: &'a str,
    port: u8,
    id: u16,
    to: &'a str,
}

impl Stream<'_> {
    fn arrives(&self, mock: &Mock) -> bool {
        let delivery = mock.send_from(self.from, self.port, self.id).unwrap();
        delivery.receivers().iter().any(|&(name, _)| name == self.to)
    }
}

/// A random fabric, and the faults that it has now.
struct Case<'a> {
    design: &'a Design,
    planned: &'a Admissible<'a>,
    faults: Vec<Fault>,
    seed: u64,
    /// What has happened so far, for the message of a failure.
    history: String,
}

fn device_of(port: &str) -> &str {
    port.split_once(':').unwrap().0
}

fn options() -> LiveOptions {
    let mut options = live_options();
    options.allow_degraded = true;
    options
}

impl<'a> Case<'a> {
    fn context(&self) -> String {
        format!("seed {}:{}\n{}", self.seed, self.history, self.design.text())
    }

    /// Breaks a part that still works. The host's own link and switch are spared.
    fn add_fault(&mut self, mock: &mut Mock, rng: &mut Rng) {
        let first_switch = format!("s{}", self.design.endpoints[0].2[0].0);
        let mut cables = self.working_cables();
        cables.retain(|ends| ends[0] != "e0:0");
        if cables.is_empty() {
            return;
        }
        let port = cables[rng.u32(..cables.len() as u32) as usize][rng.u32(..2) as usize].clone();
        let device = device_of(&port);
        let fault = match rng.u32(..6) {
            0 | 1 if device != "e0" && device != first_switch => Fault::Removed(device.to_owned()),
            2 => Fault::Stopped(port),
            _ => Fault::Cut(port),
        };
        match &fault {
            Fault::Cut(port) => mock.cut(port),
            Fault::Stopped(port) => mock.stop_on_error(port),
            Fault::Removed(device) => mock.remove(device),
        }
        .unwrap();
        self.history += &format!(" {fault:?},");
        self.faults.push(fault);
    }

    fn mend_last_fault(&mut self, mock: &mut Mock) {
        self.history += " mend the last,";
        match self.faults.pop().unwrap() {
            Fault::Cut(port) | Fault::Stopped(port) => mock.mend(&port),
            Fault::Removed(device) => mock.insert(&device),
        }
        .unwrap();
    }

    fn working_cables(&self) -> Vec<[String; 2]> {
        let breaks = |fault: &Fault, end: &String| match fault {
            Fault::Cut(port) | Fault::Stopped(port) => port == end,
            Fault::Removed(device) => device == device_of(end),
        };
        let mut cables = self.design.cables();
        cables.retain(|ends| !self.faults.iter().any(|it| ends.iter().any(|end| breaks(it, end))));
        cables
    }

    /// The ports that working cables join to the host's port, through switches only.
    fn connected_ports(&self) -> BTreeSet<String> {
        let (cables, mut ports) = (self.working_cables(), BTreeSet::from(["e0:0".to_owned()]));
        let mut switches = BTreeSet::new();
        for _ in 0..=self.design.switch_count() {
            for ends in &cables {
                if ends.iter().any(|end| end == "e0:0" || switches.contains(device_of(end))) {
                    ports.extend(ends.iter().cloned());
                    switches.extend(
                        ends.iter().map(|it| device_of(it)).filter(|it| it.starts_with('s')),
                    );
                }
            }
        }
        ports
    }

    /// Each pair and each copy of a group among the connected endpoints, from each connected port.
    fn due_streams(&self) -> Vec<Vec<Stream<'a>>> {
        let ports = self.connected_ports();
        let is_connected = |name: &str| ports.iter().any(|it| device_of(it) == name);
        let mut all = Vec::new();
        for (from, _, links) in self.design.endpoints.iter().filter(|it| is_connected(&it.0)) {
            let unicast = self.design.endpoints.iter().map(|(to, id, _)| (*id, to));
            let groups = self.design.groups.iter().filter(|(_, senders, _)| senders.contains(from));
            let copies = groups.flat_map(|(id, _, members)| members.iter().map(|to| (*id, to)));
            for (id, to) in unicast.chain(copies).filter(|(_, to)| *to != from && is_connected(to))
            {
                let own =
                    (0..links.len() as u8).filter(|it| ports.contains(&format!("{from}:{it}")));
                all.push(own.map(|port| Stream { from, port, id, to }).collect());
            }
        }
        all
    }

    /// Applies. What is delivered both before and after has to be so after every write.
    fn apply_under_traffic(&mut self, mock: &mut Mock) -> Applied {
        self.history += " apply,";
        let mut after = mock.clone();
        let applied = self.apply(&mut after);
        let mut kept: Vec<Stream> = self.due_streams().concat();
        // A stopped link may still pass packets one way, but what crosses it is touched by the fault.
        let working = self.working_cables().concat();
        let is_untouched = |it: &Stream| {
            let channels = mock.send_from(it.from, it.port, it.id).unwrap().channels();
            channels.iter().all(|channel| working.contains(channel))
        };
        kept.retain(|it| it.arrives(mock) && is_untouched(it) && it.arrives(&after));
        let mut watched = tap(mock, |mock, target, offset, value| {
            mock.write(target, offset, value)?;
            if ![0x68, 0x70, 0x84].contains(&offset) && offset & 0xff0ff != 0x11070 {
                let lost = kept.iter().find(|it| !it.arrives(mock));
                assert_eq!(
                    lost,
                    None,
                    "after {target} {offset:#x} = {value:#x}\n{}",
                    self.context()
                );
            }
            Ok(())
        });
        self.apply(&mut watched);
        applied
    }

    fn apply(&self, transport: &mut dyn Maintenance) -> Applied {
        let applied = apply(self.planned, transport, &options());
        applied.unwrap_or_else(|error| panic!("{error}\n{}", self.context()))
    }

    fn assert_serves_what_is_connected(&self, mock: &mut Mock, applied: &Applied) {
        let context = self.context();
        for choices in self.due_streams() {
            assert!(choices.iter().any(|it| it.arrives(mock)), "{choices:?} is lost\n{context}");
        }
        assert_eq!(mock.locked_devices(), [""; 0], "{context}");
        assert_eq!(applied.faults.is_empty(), self.faults.is_empty(), "{context}");
        let (paths, planned) =
            (self.paths(applied.routes.as_ref().unwrap()), self.paths(self.planned.routes()));
        let mut turns = BTreeSet::new();
        for (from, to, path) in &paths {
            let delivery = mock.send_named(&path[0], to).unwrap();
            assert_eq!(&delivery.channels(), path, "{from} -> {to}\n{context}");
            turns.extend(path.array_windows().map(|[held, next]| (held, next)));
        }
        assert!(!has_cycle(turns), "{context}");
        if let Some(degradation) = &applied.degradation {
            assert_eq!(degradation.loss.pairs, (planned.len() - paths.len()) as u64, "{context}");
        }
        let again = self.apply(mock);
        assert_eq!((again.switches_loaded, again.changes), (0, 0), "{context}");
    }

    /// The source, the destination and the channels of each route.
    fn paths(&self, routes: &rioroute::Routes) -> Vec<(String, String, Vec<String>)> {
        let mut text = Vec::new();
        routes.write(self.planned.fabric(), &mut text).unwrap();
        let route = |line: &str| {
            let ((from, rest), false) = (line.split_once(" -> ")?, line.starts_with('#')) else {
                return None;
            };
            let (to, path) = rest.split_once(": ")?;
            Some((from.to_owned(), to.to_owned(), path.split(' ').map(str::to_owned).collect()))
        };
        String::from_utf8(text).unwrap().lines().filter_map(route).collect()
    }
}

/// Returns whether some route had to go round a fault.
fn survive(seed: u64, design: &Design) -> bool {
    let fabric = design.fabric();
    let Some(planned) = scheme_that_fits(design, &fabric) else { return false };
    let (rng, is_cold) = (&mut Rng::with_seed(seed), seed.is_multiple_of(2));
    let mut case =
        Case { design, planned: &planned, faults: Vec::new(), seed, history: String::new() };
    let mut mock = if is_cold { Mock::new(&fabric) } else { running(&planned, seed) };
    let (count, mut has_moved) = (rng.u32(1..=3), false);
    for number in 1..=count {
        case.add_fault(&mut mock, rng);
        // Some faults come at once, and some while the fabric runs round earlier ones.
        if number == count || rng.bool() {
            let applied = case.apply_under_traffic(&mut mock);
            case.assert_serves_what_is_connected(&mut mock, &applied);
            has_moved |= applied.degradation.is_some_and(|it| it.moved_routes > 0);
        }
    }
    while !case.faults.is_empty() {
        case.mend_last_fault(&mut mock);
        if case.faults.is_empty() || rng.bool() {
            let applied = case.apply_under_traffic(&mut mock);
            case.assert_serves_what_is_connected(&mut mock, &applied);
        }
    }
    assert_carries(&mock, &planned, &case.context());
    let mut read_only = options();
    read_only.read_only = true;
    let found = verify(&planned, &mut mock, &read_only).unwrap();
    assert_eq!(found.differences, [], "{}", case.context());
    has_moved
}

fn survive_all(count: u64, models: &[&'static str], numbering: Numbering) {
    let recipe = Recipe {
        switches: 3..7,
        spare_links: 2,
        endpoints: 4..8,
        ..Recipe::to_program(models, numbering)
    };
    let mut tally = Tally::default();
    let only = std::env::var("RIOROUTE_DEAD_PARTS_SEED").ok().map(|it| it.parse().unwrap());
    if let Some(seed) = only {
        survive(seed, &Design::of(seed, recipe));
        return;
    }
    for seed in seeds(count) {
        tally.count(survive(seed, &Design::of(seed, recipe.clone())));
    }
    tally.require_percent(20, "fabrics had routes go round a fault");
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn all_that_is_connected_is_served_and_the_plan_comes_back() {
    survive_all(24, &EVERY_KIND, Numbering::Narrow);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn the_same_holds_with_16_bit_ids() {
    survive_all(6, &WIDE_FAMILIES, Numbering::DomainPerSwitch);
}
