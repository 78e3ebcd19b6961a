//! Following every ID that the tables can tell apart, to stop those that circle or go astray.

use std::collections::BTreeSet;

use super::{Circling, LoopBreaker};
use crate::chip::{Network, Setting, Value};
use crate::fabric::{Channel, Device};
use crate::tables::Action;

/// Where a packet need not be followed further.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    Nowhere,
    /// On a route to this endpoint, which delivers it.
    OnRouteTo(Device),
    /// Where its low byte is looked at. Those channels are noted.
    AtLowByte,
}

impl LoopBreaker<'_> {
    /// Breaks each loop that a drop can break, up to the first that none can.
    pub(super) fn scan(&mut self) -> Result<(), Circling> {
        let (fabric, outage) = (self.tables.fabric, &self.tables.outage);
        // What is absent or avoided may come to send all the same.
        let is_start = |&channel: &Channel| {
            let [from, to] = [fabric.tail(channel).device, fabric.head(channel).device];
            (!fabric.is_switch(from) || outage.lacks(from)) && fabric.is_switch(to)
        };
        let starts: Vec<Channel> = fabric.channels().filter(is_start).collect();
        for (id, endpoint) in fabric.unicast_ids() {
            self.settle(id, &starts, Stop::OnRouteTo(endpoint))?;
            starts.iter().for_each(|&start| self.keep_from_strangers(start, id, endpoint));
        }
        for (index, group) in fabric.groups.iter().enumerate() {
            let idle = group.senders.iter().filter(|&&it| !self.tables.has_tree(index, it));
            let idle: Vec<Channel> = idle.flat_map(|&sender| fabric.outputs(sender)).collect();
            idle.into_iter().for_each(|start| self.keep_out(start, group.id));
            self.settle(group.id, &starts, Stop::Nowhere)?;
        }
        (0..=u8::MAX).try_for_each(|high| self.scan_domain(high, &starts))
    }

    /// Drops a packet that has no route from `start`, if it would reach the wrong endpoint.
    fn keep_from_strangers(&mut self, start: Channel, id: u16, endpoint: Device) {
        let fabric = self.tables.fabric;
        if self.tables.carries(endpoint, start) {
            return;
        }
        let network = Network { fabric, chips: self.chips, images: self.images };
        let off_route = |it: &Channel| !self.tables.carries(endpoint, *it);
        let path: Vec<Channel> = network.path(start, id).take_while(off_route).collect();
        let is_stranger = |it: Device| !fabric.is_switch(it) && it != endpoint;
        if path.last().is_some_and(|&last| is_stranger(fabric.head(last).device)) {
            _ = path.into_iter().any(|input| self.drop_if_unneeded(input, id, false));
        }
    }

    /// Drops a group's ID at the port of a sender that has no tree, so that its packets reach nobody.
    fn keep_out(&mut self, start: Channel, id: u16) {
        if self.decision(start, id).is_some_and(|it| it.action != Action::Drop) {
            self.drop_if_unneeded(start, id, true);
        }
    }

    /// Keeps a domain's unassigned IDs from circling. They all go the same way until a switch looks
    /// at the low byte, so one stands for all up to there.
    fn scan_domain(&mut self, high: u8, starts: &[Channel]) -> Result<(), Circling> {
        let chips = self.chips;
        let id = |low: u8| u16::from_be_bytes([high, low]);
        let is_unassigned = |&id: &u16| !chips[0].is_assigned(id);
        let Some(any) = (0..=u8::MAX).map(id).find(is_unassigned) else { return Ok(()) };
        self.settle(any, starts, Stop::AtLowByte)?;
        let inputs = std::mem::take(&mut self.low_byte_inputs);
        let tables: BTreeSet<(Device, u16)> = (inputs.iter())
            .filter_map(|&input| match self.decision(input, any)?.entry {
                Setting::Entry(at) => Some((self.tables.fabric.head(input).device, at & 0xff00)),
                _ => None,
            })
            .collect();
        let mut ids = BTreeSet::new();
        for (switch, first) in tables {
            let entries = Setting::Entry(first)..=Setting::Entry(first | 0xff);
            for (setting, cell) in self.images[switch.index()].cells.range(entries) {
                let drops = matches!(cell.common, Some(Value::Drop | Value::Default));
                if let (Setting::Entry(at), false) = (setting, drops && cell.exceptions.is_empty())
                {
                    ids.insert(id(at as u8));
                }
            }
        }
        for id in ids.into_iter().filter(is_unassigned) {
            // A loop that cannot be broken may still be shut off on the way to it.
            self.settle(id, &inputs, Stop::Nowhere)
                .or_else(|_| self.settle(id, starts, Stop::Nowhere))?;
        }
        Ok(())
    }

    /// Keeps one ID from circling.
    pub(super) fn settle(
        &mut self,
        id: u16,
        starts: &[Channel],
        stop: Stop,
    ) -> Result<(), Circling> {
        let mut walk = std::mem::take(&mut self.walk);
        walk.begin(id);
        self.low_byte_inputs.clear();
        let outcome = starts.iter().try_for_each(|&start| {
            while !self.is_delivered(start, stop)
                && let Some(circling) = walk.find_loop(start, &mut |it| self.exits(it, id, stop))
            {
                if !self.cut(&circling) {
                    return Err(circling);
                }
            }
            Ok(())
        });
        self.walk = walk;
        outcome
    }

    fn is_delivered(&self, channel: Channel, stop: Stop) -> bool {
        matches!(stop, Stop::OnRouteTo(endpoint) if self.tables.carries(endpoint, channel))
    }

    /// The channels after `input`. An entry that would return the packet to the switch that it
    /// came from becomes a drop, if it can.
    fn exits(&mut self, input: Channel, id: u16, stop: Stop) -> Vec<Channel> {
        let (fabric, end) = (self.tables.fabric, self.tables.fabric.head(input));
        let Some(decision) = self.decision(input, id) else { return Vec::new() };
        if let (Stop::AtLowByte, Setting::Entry(_)) = (stop, decision.entry) {
            self.low_byte_inputs.push(input);
            return Vec::new();
        }
        if decision.action == Action::Forward(end.port)
            && fabric.joins_switches(input)
            && let Some(entry) = self.own_entry(input, id, false)
        {
            self.drop_at(input, entry);
            return Vec::new();
        }
        let ports = decision.action.outputs().iter();
        let exits = ports.filter_map(|port| fabric.channel_from(end.device, port));
        exits.filter(|&exit| !self.is_delivered(exit, stop)).collect()
    }
}
