//! Keeping every ID, assigned or not, from circling while old and new entries are mixed.
//!
//! Unless the user has accepted a deadlock, the old and new routes together have no cycle of turns.
//! So each loop has an entry that no route needs. That entry can drop until the others are new.

use std::collections::BTreeSet;

use super::{Candidate, Orderer, WriteStrategy};
use crate::chip::{Setting, Value};
use crate::fabric::{Channel, IdWidth, PortSet};
use crate::plan::traffic::written_inputs;
use crate::plan::{Goal, RunningState};

/// The high and low bytes that the tables tell apart.
pub(super) struct IdBytes {
    pub highs: BTreeSet<u8>,
    lows: BTreeSet<u8>,
}

impl IdBytes {
    pub fn new(before: &RunningState<'_>, goal: &Goal<'_>) -> Self {
        if goal.fabric.width == IdWidth::Dev8 {
            return Self { highs: [0].into(), lows: (0..=u8::MAX).collect() };
        }
        let old = before.ids.iter().flatten().chain(before.multicast.iter().map(|it| &it.1));
        let ids = goal.fabric.assigned_ids().chain(old.copied());
        let (mut highs, mut lows): (BTreeSet<u8>, BTreeSet<u8>) =
            ids.map(|id| id.to_be_bytes().into()).unzip();
        // A table may serve domain 0 and the lowest unused one. One low byte stands for the rest.
        highs.insert(0);
        highs.extend((0..=u8::MAX).find(|high| !highs.contains(high)));
        lows.extend((0..=u8::MAX).find(|low| !lows.contains(low)));
        Self { highs, lows }
    }

    /// The IDs that a setting may decide on, with one example for all that are treated alike.
    fn ids(&self, setting: Setting, entries_are_ids: bool) -> Vec<u16> {
        let (highs, lows) = match setting {
            Setting::Association(id) => return vec![id],
            Setting::Entry(id) if entries_are_ids => return vec![id],
            Setting::Entry(at) => (&self.highs, &[at as u8].into()),
            Setting::Domain(high) => (&[high].into(), &self.lows),
            _ => (&self.highs, &self.lows),
        };
        let with = |&high: &u8| lows.iter().map(move |&low| u16::from_be_bytes([high, low]));
        highs.iter().flat_map(with).collect()
    }
}

/// An input of a switch, an ID, and the ports that its packets leave by.
pub(super) type Outputs = (Channel, u16, PortSet);

/// A packet that circles.
pub(super) struct Loop {
    pub id: u16,
    pub cycle: Vec<Channel>,
}

impl Orderer<'_, '_> {
    /// The present outputs of every input and ID that a write may redirect.
    pub(super) fn outputs_affected_by(&self, write: Candidate) -> Vec<Outputs> {
        let chip = &self.goal.chips[write.switch.index()];
        let ids = self.id_bytes.ids(write.setting, chip.entries_are_ids());
        let of_input = |input| ids.iter().map(move |&id| (input, id, self.ports_after(input, id)));
        written_inputs(self.goal.fabric, write.switch, write.copy).flat_map(of_input).collect()
    }

    pub(super) fn ports_after(&self, input: Channel, id: u16) -> PortSet {
        self.network().outputs(input, id).map(|it| self.goal.fabric.tail(it).port).collect()
    }

    /// A loop that a write has closed, and that some endpoint's packets can enter. `before` has the
    /// outputs before that write.
    pub(super) fn new_loop(&self, before: &[Outputs]) -> Option<Loop> {
        before.iter().find_map(|&(input, id, old)| {
            if self.ports_after(input, id).minus(old).is_empty() {
                return None;
            }
            let (fabric, cycle) = (self.goal.fabric, self.spread(input, id).cycle()?);
            let is_start = |it: Channel| !fabric.is_switch(fabric.tail(it).device);
            let feeds = |feeder: Channel, channel| {
                self.is_open[feeder.link()]
                    && self.network().outputs(feeder, id).any(|it| it == channel)
            };
            self.has_upstream(input, &is_start, &feeds).then_some(Loop { id, cycle })
        })
    }

    /// Makes one of the writes that only a loop has held up. Another entry of that loop is first
    /// set to drop.
    pub(super) fn break_loop(&mut self) -> bool {
        let (fabric, done) = (self.goal.fabric, self.changes.len());
        while let Some((write, found)) = self.held_up.pop() {
            let written = written_inputs(fabric, write.switch, write.copy);
            let mut others =
                found.cycle.iter().filter(|&&input| written.clone().all(|it| it != input));
            if others.any(|&input| self.drop_for_now(input, found.id))
                && self.try_write(write, WriteStrategy::Split)
            {
                self.look_again(write.switch);
                break;
            }
        }
        self.changes.len() > done
    }

    /// Sets an entry to drop until its new value is written. That is done only once for each entry,
    /// so that the change comes to an end.
    fn drop_for_now(&mut self, input: Channel, id: u16) -> bool {
        let (goal, end) = (self.goal, self.goal.fabric.head(input));
        let (chip, switch) = (&goal.chips[end.device.index()], end.device);
        let Ok(decision) = chip.lookup_onward(&self.images[switch.index()], end.port, id) else {
            return false;
        };
        let (entry, value) = (decision.entry, chip.blank_entry());
        let copy = chip.copy_for(entry, end.port);
        let is_made = entry.is_route_entry()
            && !matches!(
                self.images[switch.index()].get(entry, end.port),
                Some(Value::Drop | Value::Default)
            )
            && goal.images[switch.index()].get(entry, end.port).is_some()
            && !self.dropped.contains(&(input, entry))
            && self
                .attempt(Candidate { switch, setting: entry, copy, value }, WriteStrategy::Deliver);
        if is_made {
            self.dropped.insert((input, entry));
            self.look_again(switch);
        }
        is_made
    }

    /// Notes a loop that could not be avoided. A loop through tables that rioroute did not write is
    /// ignored, since it must not keep them from being replaced.
    pub(super) fn accept_loop(&mut self, Loop { id, cycle }: Loop, cause: &str) {
        let fabric = self.goal.fabric;
        if cycle.iter().all(|&it| !self.is_foreign[fabric.head(it).device.index()]) {
            let (id, names) = (fabric.width.show(id), fabric.show_cycle(&cycle));
            self.circling
                .get_or_insert_with(|| format!("{cause} would send ID {id} round {names}"));
        }
    }
}
