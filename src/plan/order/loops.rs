//! Keeping every ID from circling while old and new entries are mixed, also those that belong to
//! nobody at that moment.
//!
//! The old and new routes together have no cycle of turns, or the change needs consent anyway. So
//! a loop has an entry that no route needs, which can drop until the loop's other entries are new.

use std::collections::BTreeSet;

use super::{Change, Orderer, WriteStrategy};
use crate::chip::{Setting, Value};
use crate::fabric::{Channel, Device, IdWidth, Port, PortSet};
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

    /// One of each kind of ID that a setting may decide on.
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
    /// What a write to a setting may change.
    pub(super) fn outputs_under(
        &self,
        switch: Device,
        setting: Setting,
        copy: Option<Port>,
    ) -> Vec<Outputs> {
        let (fabric, chip) = (self.goal.fabric, &self.goal.chips[switch.index()]);
        let ids = self.id_bytes.ids(setting, chip.entries_are_ids());
        let inputs = fabric.inputs(switch);
        let inputs = inputs.filter(|&it| copy.is_none_or(|port| fabric.head(it).port == port));
        let of_input = |input| ids.iter().map(move |&id| (input, id, self.ports_after(input, id)));
        inputs.flat_map(of_input).collect()
    }

    pub(super) fn ports_after(&self, input: Channel, id: u16) -> PortSet {
        self.network().outputs(input, id).map(|it| self.goal.fabric.tail(it).port).collect()
    }

    /// A loop that some endpoint's packet is led into, now that the outputs are no longer `before`.
    pub(super) fn new_loop(&self, before: &[Outputs]) -> Option<Loop> {
        before.iter().find_map(|&(input, id, old)| {
            if self.ports_after(input, id).minus(old).is_empty() {
                return None;
            }
            let cycle = self.network().spread(input, id, |it| self.is_open[it.link()]).cycle()?;
            let fabric = self.goal.fabric;
            let is_start = |it: Channel| !fabric.is_switch(fabric.tail(it).device);
            self.may_come_from(input, id, is_start).then_some(Loop { id, cycle })
        })
    }

    fn may_come_from(&self, input: Channel, id: u16, is_start: impl Fn(Channel) -> bool) -> bool {
        let fabric = self.goal.fabric;
        let (mut pending, mut seen) = (vec![input], BTreeSet::from([input]));
        while let Some(channel) = pending.pop() {
            if !self.is_open[channel.link()] {
                continue;
            }
            if is_start(channel) {
                return true;
            }
            let feeders = fabric.onward(fabric.tail(channel).device).map(Channel::reverse);
            let feeds = |&it: &Channel| self.network().outputs(it, id).any(|it| it == channel);
            pending.extend(feeders.filter(feeds).filter(|&it| seen.insert(it)));
        }
        false
    }

    /// Makes one of the writes that only a loop has held up, after a drop on that loop.
    pub(super) fn break_loop(&mut self) -> bool {
        let done = self.changes.len();
        while let Some((Change::Write { switch, setting, copy, value }, found)) = self.held_up.pop()
        {
            let fabric = self.goal.fabric;
            let is_written = |input: Channel| {
                let end = fabric.head(input);
                end.device == switch && copy.is_none_or(|port| port == end.port)
            };
            if found
                .cycle
                .iter()
                .filter(|&&it| !is_written(it))
                .any(|&input| self.drop_for_now(input, found.id))
                && self.try_write(switch, setting, copy, value, WriteStrategy::Split)
            {
                self.look_again(switch);
                break;
            }
        }
        self.changes.len() > done
    }

    /// Each entry is dropped only once, so that the change comes to an end.
    fn drop_for_now(&mut self, input: Channel, id: u16) -> bool {
        let (goal, end) = (self.goal, self.goal.fabric.head(input));
        let (chip, switch) = (&goal.chips[end.device.index()], end.device);
        let Ok(decision) = chip.lookup_onward(&self.images[switch.index()], end.port, id) else {
            return false;
        };
        let (entry, value) = (decision.entry, chip.blank_entry());
        let copy = chip.copy_for(entry, end.port);
        let is_made = matches!(entry, Setting::Entry(_) | Setting::Domain(_))
            && !matches!(
                self.images[switch.index()].get(entry, end.port),
                Some(Value::Drop | Value::Default)
            )
            && goal.images[switch.index()].get(entry, end.port).is_some()
            && !self.dropped.contains(&(input, entry))
            && self.attempt(switch, entry, copy, value, WriteStrategy::Deliver);
        if is_made {
            self.dropped.insert((input, entry));
            self.look_again(switch);
        }
        is_made
    }

    /// Notes a loop that could not be avoided. One in tables that rioroute did not write is no
    /// reason to keep them.
    pub(super) fn accept_loop(&mut self, Loop { id, cycle }: Loop, cause: &str) {
        let fabric = self.goal.fabric;
        if cycle.iter().all(|&it| !self.is_foreign[fabric.head(it).device.index()]) {
            let names: Vec<String> = cycle.iter().map(|&it| fabric.channel_name(it)).collect();
            let (id, names) = (fabric.width.show(id), names.join(" -> "));
            self.circling.get_or_insert_with(|| format!("{cause} sends ID {id} round {names}"));
        }
    }
}
