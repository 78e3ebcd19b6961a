//! What the mock's packets meet after each write of a change.

use std::collections::{BTreeMap, BTreeSet};

use rioroute::{Admissible, Error, ErrorKind, Maintenance, Mock};

use super::support::{assert_carries, tap};
use crate::check::naive::has_cycle;
use crate::random::Design;

pub type Change<'a> = &'a dyn Fn(&mut dyn Maintenance) -> rioroute::Result<()>;

/// Packets that reach a receiver.
#[derive(Debug, PartialEq)]
enum Stream<'a> {
    Unicast { from: &'a str, port: u8, to: &'a str },
    Multicast { from: &'a str, id: u16, to: &'a str },
}

/// A fabric in service that is to be changed. The new design has all the old one's cables.
pub struct Traffic<'a> {
    pub mock: &'a Mock,
    pub old: &'a Design,
    pub new: &'a Design,
    pub goal: &'a Admissible<'a>,
    pub context: &'a str,
}

impl<'a> Traffic<'a> {
    /// Sends all pairs and groups after each write of `change`, and returns the mock as it is left.
    pub fn assert_seamless(&self, change: Change) -> Mock {
        let (after, kept) = self.outcome_of(change);
        self.after_each_write(change, |mock, write| {
            assert_eq!(self.first_to_circle(mock), None, "after {write}\n{}", self.context);
            assert_eq!(self.first_stranger(mock), None, "after {write}\n{}", self.context);
            assert_eq!(self.first_lost(mock, &kept), None, "after {write}\n{}", self.context);
        });
        after
    }

    /// Requires `refusal` to name a risk that the mock shows when the change is `forced`.
    pub fn assert_risk_is_real(&self, refusal: &Error, forced: Change) -> Mock {
        let (after, kept) = self.outcome_of(forced);
        let (mut loses, mut circles, mut turns) = (false, false, self.turns(self.mock));
        self.after_each_write(forced, |mock, _| {
            loses |= self.first_lost(mock, &kept).is_some() || self.first_stranger(mock).is_some();
            circles |= self.first_to_circle(mock).is_some();
            turns.extend(self.turns(mock));
        });
        let fault = &refusal.diagnostics()[0];
        let is_real = match fault.code() {
            "transient-loss" => loses || self.moves_a_local_domain(&after),
            "transient-loop" => circles,
            "transient-deadlock" => has_cycle(turns),
            _ => false,
        };
        let has_way_out = fault.remedy().is_some_and(|it| it.contains("--allow-transient"));
        let is_verdict = refusal.kind() == ErrorKind::Verdict;
        assert!(is_real && has_way_out && is_verdict, "{refusal}\n{}", self.context);
        after
    }

    /// The mock after the change, and the streams that work both before and after.
    fn outcome_of(&self, change: Change) -> (Mock, Vec<Stream<'a>>) {
        let mut after = self.mock.clone();
        change(&mut after).unwrap_or_else(|error| panic!("{error}\n{}", self.context));
        assert_carries(&after, self.goal, self.context);
        let (mut kept, at_the_end) = (self.working(self.mock), self.working(&after));
        kept.retain(|stream| at_the_end.contains(stream));
        assert!(!kept.is_empty());
        (after, kept)
    }

    fn after_each_write(&self, change: Change, mut look: impl FnMut(&Mock, &str)) {
        let mut mock = self.mock.clone();
        let mut watched = tap(&mut mock, |mock, target, offset, value| {
            mock.write(target, offset, value)?;
            // Locks, selectors and questions decide nothing.
            let is_question =
                [(0x80, 0x70), (0x88, 0x60)].iter().any(|it| offset == it.0 && value & it.1 == 0);
            let is_selector = [0x70, 0x84].contains(&offset) || offset & 0xff0ff == 0x11070;
            if offset != 0x68 && !is_selector && !is_question {
                look(mock, &format!("{target} {offset:#x} = {value:#x}"));
            }
            Ok(())
        });
        change(&mut watched).unwrap();
    }

    fn first_lost<'p>(&self, mock: &Mock, kept: &'p [Stream<'a>]) -> Option<&'p Stream<'a>> {
        let now = self.working(mock);
        kept.iter().find(|stream| !now.contains(stream))
    }

    /// Tries each high byte in use with each low byte, from every port.
    fn first_to_circle(&self, mock: &Mock) -> Option<(&'a str, u8, u16)> {
        let ids = || self.old.ids().chain(self.new.ids());
        let highs: BTreeSet<u16> = ids().map(|id| id & 0xff00).chain([0]).collect();
        let lows: BTreeSet<u16> = ids().map(|id| id & 0xff).collect();
        let ports = self.old.endpoints.iter().flat_map(|(name, _, ports)| {
            (0..ports.len() as u8).map(move |port| (name.as_str(), port))
        });
        let ids =
            Vec::from_iter(highs.iter().flat_map(|high| lows.iter().map(move |low| high | low)));
        let mut packets =
            ports.flat_map(|(from, port)| ids.iter().map(move |&id| (from, port, id)));
        packets.find(|&(from, port, id)| mock.send_from(from, port, id).unwrap().loops())
    }

    /// A lasting group, and an endpoint that gets a copy although it is never a member.
    fn first_stranger(&self, mock: &Mock) -> Option<(u16, String)> {
        self.old.groups.iter().find_map(|(id, senders, members)| {
            let (_, new_senders, new_members) = self.new.groups.iter().find(|it| it.0 == *id)?;
            let is_stranger =
                |name: &String| !members.contains(name) && !new_members.contains(name);
            // A sender with several ports may use only one, and the others lead anywhere.
            let lasts = |it: &&(String, u16, Vec<_>)| {
                senders.contains(&it.0) && new_senders.contains(&it.0) && it.2.len() == 1
            };
            let sent =
                self.old.endpoints.iter().filter(lasts).map(|it| mock.send(&it.0, *id).unwrap());
            let mut receivers = sent.flat_map(|it| it.receivers()).map(|it| it.0.to_owned());
            Some((*id, receivers.find(is_stranger)?))
        })
    }

    /// Each pair is sent to the ID that its destination has at this moment.
    fn working(&self, mock: &Mock) -> Vec<Stream<'a>> {
        let is_wide = mock.fabric().id_width().bits() == 16;
        let mut streams = Vec::new();
        for (to, ..) in &self.old.endpoints {
            let register = mock.peek(to, 0x60).unwrap();
            let id = if is_wide { register as u16 } else { (register >> 16) as u16 & 0xff };
            for (from, _, ports) in self.old.endpoints.iter().filter(|it| it.0 != *to) {
                for port in 0..ports.len() as u8 {
                    if mock.send_from(from, port, id).unwrap().receivers() == [(to.as_str(), 1)] {
                        streams.push(Stream::Unicast { from, port, to });
                    }
                }
            }
        }
        for &(id, ref senders, ref members) in &self.old.groups {
            for (from, _, ports) in self.old.endpoints.iter().filter(|it| senders.contains(&it.0)) {
                // A member may get two copies while a tree moves, and by any of the sender's ports.
                let receivers = |port| mock.send_from(from, port, id).unwrap().receivers();
                let reached = Vec::from_iter((0..ports.len() as u8).flat_map(receivers));
                for to in members.iter().filter(|&to| to != from) {
                    if reached.iter().any(|it| it.0 == to) {
                        streams.push(Stream::Multicast { from, id, to });
                    }
                }
            }
        }
        streams
    }

    /// A Tsi57x hides the entry of its local domain. Once another domain is local, packets take
    /// that entry, and arrive only if it happens to be right.
    fn moves_a_local_domain(&self, after: &Mock) -> bool {
        let mut switches = self.old.switches.iter().enumerate();
        switches.any(|(number, &(model, _))| {
            let base = |mock: &Mock, port: u32| {
                mock.peek(&format!("s{number}"), 0x1_1078 + 0x100 * port).unwrap()
            };
            model == "tsi578" && (0..16).any(|port| base(self.mock, port) != base(after, port))
        })
    }

    /// Each channel, by number, with one that a packet which holds it may wait for.
    fn turns(&self, mock: &Mock) -> BTreeSet<(usize, usize)> {
        let cables = self.new.cables();
        let ends = cables.as_flattened();
        let numbers: BTreeMap<&String, usize> = ends.iter().zip(0..).collect();
        let device = |end: usize| ends[end].split_once(':').unwrap().0;
        let ids: BTreeSet<u16> = self.old.ids().chain(self.new.ids()).collect();
        let mut turns = BTreeSet::new();
        for (from, _, ports) in &self.new.endpoints {
            for (port, &id) in (0..ports.len() as u8).flat_map(|it| std::iter::repeat(it).zip(&ids))
            {
                let channels = mock.send_from(from, port, id).unwrap().channels();
                let crossed = Vec::from_iter(channels.iter().map(|name| numbers[name]));
                for (at, &held) in crossed.iter().enumerate() {
                    let onward =
                        crossed[at + 1..].iter().filter(|&&it| device(it) == device(held ^ 1));
                    turns.extend(onward.map(|&next| (held, next)));
                }
            }
        }
        turns
    }
}
