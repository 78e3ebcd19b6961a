//! The multicast groups that the tables of a running fabric carry.

use std::collections::BTreeSet;

use super::Explorer;
use super::map::{Map, PortRef};
use super::switch::Switch;
use crate::chip::{Setting, Value};
use crate::error::Result;
use crate::fabric::Port;

/// One ID that some switch copies, and the endpoints that it joins. They are given by node.
#[derive(Default)]
pub(super) struct FoundGroup {
    pub id: u16,
    /// Those whose packets reach every member but themselves, once each.
    pub senders: BTreeSet<usize>,
    pub members: BTreeSet<usize>,
    /// Those whose packets reach only some members, or some more than once.
    pub partial_senders: BTreeSet<usize>,
    /// Whether a copy leaves by a link that was not looked behind.
    pub leaves_the_map: bool,
}

/// Where the copies of one packet go.
#[derive(Default)]
struct Copies {
    receivers: BTreeSet<usize>,
    /// A copy circles, or an endpoint gets two.
    has_surplus: bool,
    leaves_the_map: bool,
}

impl Explorer<'_> {
    /// Reads what `Map::groups` needs of the tables that were too vast to read whole.
    pub(super) fn read_group_entries(&mut self) -> Result<()> {
        let ids: Vec<u16> = self.map.copied_ids(false).into_iter().collect();
        for node in self.map.switch_nodes().collect::<Vec<usize>>() {
            let switch = self.map.switch(node);
            if switch.chip.linked.iter().any(|it| ids.iter().any(|&id| !switch.knows(it, id))) {
                self.with_switch(node, &mut |switch, bus| {
                    switch.chip.read_ids(bus, &mut switch.image, &ids)
                })?;
            }
        }
        self.unwind(0)
    }
}

impl Switch {
    /// The IDs that select a multicast mask.
    fn copied_ids(&self) -> BTreeSet<u16> {
        let claimed =
            self.image.cells.iter().filter_map(|(setting, cell)| match (setting, cell.common?) {
                (Setting::Association(id), Value::Mask(_))
                | (Setting::GroupId(_), Value::Id(id)) => Some(id),
                _ => None,
            });
        claimed.chain(self.ids_with(&|value| matches!(value, Value::Mask(_)))).collect()
    }

    /// Whether a group could cross it unseen.
    pub fn may_hide_groups(&self) -> bool {
        self.chip.hides_shared_registers
            || self.chip.has_associations() && self.image.defaults.associations.is_none()
            || self.chip.linked.iter().any(|input| self.entry(input, 0) == Some(Setting::Mode))
    }
}

impl Map {
    /// The IDs that select a mask in the switches that hold garbage, or else in the others.
    pub fn copied_ids(&self, in_garbage: bool) -> BTreeSet<u16> {
        let switches = self.switch_nodes().map(|node| self.switch(node));
        let is_garbage = |it: &Switch| it.holds_garbage || !self.has_traffic;
        switches.filter(|it| is_garbage(it) == in_garbage).flat_map(Switch::copied_ids).collect()
    }

    /// Each ID that a mask delivers somewhere, from the lowest.
    pub fn groups(&self) -> Vec<FoundGroup> {
        let groups = self.copied_ids(false).into_iter().map(|id| self.group(id));
        groups.filter(|group| !group.members.is_empty() || group.leaves_the_map).collect()
    }

    fn group(&self, id: u16) -> FoundGroup {
        let mut group = FoundGroup { id, ..FoundGroup::default() };
        let starts = self.ports().map(|it| it.0).filter(|&it| self.leads_from_endpoint(it));
        let sent: Vec<(usize, Copies)> = starts.map(|it| (it.node, self.copies(it, id))).collect();
        for (_, copies) in &sent {
            group.members.extend(&copies.receivers);
            group.leaves_the_map |= copies.leaves_the_map;
        }
        for (node, copies) in sent.iter().filter(|it| !it.1.receivers.is_empty()) {
            let mut missed = group.members.difference(&copies.receivers);
            match missed.all(|it| it == node) && !copies.has_surplus {
                true => group.senders.insert(*node),
                false => group.partial_senders.insert(*node),
            };
        }
        group.partial_senders = &group.partial_senders - &group.senders;
        group
    }

    /// The IDs that plain entries deliver to an endpoint which holds another, each with that
    /// endpoint. Those that only share an entry with one of `assigned` are left out.
    pub fn extra_ids(&self, assigned: &[u16]) -> BTreeSet<(u16, usize)> {
        let mut extra = BTreeSet::new();
        for node in self.switch_nodes() {
            let (switch, inputs) = (self.switch(node), self.switch(node).chip.linked.iter());
            let endpoint = |port: Port| {
                self.peer(PortRef { node, port }).filter(|&end| self.leads_from_endpoint(end))
            };
            let entries = |&id: &u16| inputs.clone().filter_map(move |it| switch.entry(it, id));
            let taken: BTreeSet<Setting> = assigned.iter().flat_map(entries).collect();
            let is_local = |value| matches!(value, Value::Port(port) if endpoint(port).is_some());
            for id in
                switch.ids_with(&is_local).into_iter().filter(|&it| it != self.width.all_ones())
            {
                let has_own_entry = |&input: &Port| matches!(switch.entry(input, id), Some(it @ Setting::Entry(_)) if !taken.contains(&it));
                let ends = inputs
                    .clone()
                    .filter(has_own_entry)
                    .filter_map(|it| endpoint(switch.exit(it, id)?));
                extra.extend(ends.map(|end| (id, end.node)));
            }
        }
        extra
    }

    /// Whether a port is an endpoint's, and leads to a switch that somebody has programmed.
    fn leads_from_endpoint(&self, end: PortRef) -> bool {
        let switch = self.peer(end).and_then(|it| self.nodes[it.node].switch.as_ref());
        self.nodes[end.node].switch.is_none() && switch.is_some_and(|it| !it.holds_garbage)
    }

    fn copies(&self, start: PortRef, id: u16) -> Copies {
        let (mut copies, mut crossed) = (Copies::default(), BTreeSet::new());
        let mut pending = vec![start];
        while let Some(exit) = pending.pop() {
            let Some(input) = self.peer(exit) else {
                let found = self.nodes[exit.node].found_ports.get(&exit.port);
                copies.leaves_the_map |= found.is_some_and(|it| it.has_link());
                continue;
            };
            let is_again = !crossed.insert(exit);
            match &self.nodes[input.node].switch {
                None if input.node == start.node => {}
                None => copies.has_surplus |= !copies.receivers.insert(input.node),
                Some(_) if is_again => copies.has_surplus = true,
                Some(switch) if switch.holds_garbage => copies.leaves_the_map = true,
                Some(switch) => {
                    let decision = switch.chip.lookup(&switch.image, input.port, id);
                    let ports = decision.map(|it| it.action.outputs()).unwrap_or_default();
                    pending.extend(ports.iter().map(|port| PortRef { port, ..input }));
                }
            }
        }
        copies
    }
}
