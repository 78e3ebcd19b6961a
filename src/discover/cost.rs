//! What it would do to a fabric's traffic to borrow the entries of an ID.

use super::map::{Map, PortRef};
use super::switch::Switch;
use crate::chip::{Setting, Value};
use crate::fabric::{IdWidth, Port};
use crate::tables::Action;

/// The IDs whose entries requests may borrow, the best first. With 16 bits the all-ones ID can
/// share its entry with a domain in use, or lie beyond a flat table.
pub(super) fn spare_ids(width: IdWidth) -> &'static [u16] {
    if width == IdWidth::Dev8 { &[0xff] } else { &[0xffff, 0xefff, 0x01ff] }
}

/// What it costs to borrow an ID's entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BorrowCost {
    None,
    /// The ID's own packets may take another path, to the port that it is thought to be behind.
    Reroutes,
    /// No packet uses the entry, but one for an assigned ID that is dropped now would follow it.
    Shares,
    /// Packets may be using it.
    Diverts,
    /// Our responses need the same entry.
    CutsUsOff,
}

/// What it would cost to borrow one spare ID at a switch, judged when the switch was found.
#[derive(Clone, Copy)]
pub(super) struct Spare {
    /// This and `entry` are for the input that the switch was first met by.
    cost: BorrowCost,
    entry: Option<Setting>,
    /// Whether some input routes IDs with the same high byte.
    domain_is_routed: bool,
}

impl Switch {
    pub fn judge_spare(&self, input: Port, id: u16, host_id: u16) -> Spare {
        let entry = self.entry(input, id);
        // A default port that cannot be read is left alone, at the price of a change of mode.
        let needs_new_mode = entry.is_some_and(|it| self.chip.hides(it));
        let cost = if self.shares_entry_with_host(input, id, host_id) {
            BorrowCost::CutsUsOff
        } else if self.is_idle(input, id) && !needs_new_mode {
            BorrowCost::None
        } else {
            BorrowCost::Diverts
        };
        let domain = |input: Port| self.image.get(Setting::Domain(id.to_be_bytes()[0]), input);
        let is_routed = |value| matches!(value, Value::Port(_) | Value::Mask(_) | Value::Table(_));
        let domain_is_routed = self.chip.linked.iter().filter_map(domain).any(is_routed);
        Spare { cost, entry, domain_is_routed }
    }

    /// Whether no packet can depend on the entry that `id` selects at `input`.
    pub fn is_idle(&self, input: Port, id: u16) -> bool {
        let Ok(decision) = self.chip.lookup(&self.image, input, id) else { return false };
        let mut outputs = decision.action.outputs().intersection(self.chip.linked);
        if self.chip.is_per_input(decision.entry) && !self.chip.inputs_share_table() {
            outputs = outputs.without(input);
        }
        let is_nobodys = id == self.chip.width.all_ones() && self.chip.entries_are_ids();
        decision.entry != Setting::Mode && (is_nobodys || outputs.is_empty())
    }

    pub fn entry(&self, input: Port, id: u16) -> Option<Setting> {
        self.chip.entry_for(&self.image, input, id).ok()
    }

    fn shares_entry_with_host(&self, input: Port, id: u16, host_id: u16) -> bool {
        let is_shared = |setting: Setting| match setting {
            Setting::Entry(_) | Setting::Domain(_) => {
                self.chip.inputs_share_table() || !self.chip.is_per_input(setting)
            }
            _ => setting == Setting::Default,
        };
        // The inputs of a Tsi57x need not agree on their mode.
        let is_hosts = |setting: Setting| {
            self.chip.linked.iter().any(|it| self.entry(it, host_id) == Some(setting))
        };
        self.entry(input, id).is_some_and(|setting| is_shared(setting) && is_hosts(setting))
    }
}

impl Map {
    /// The spare ID that disturbs the switches on a path least.
    pub fn spare_id(&self, path: &[(Port, PortRef)]) -> u16 {
        let ids = spare_ids(self.width);
        let cost = |&choice: &usize| {
            let is_assigned =
                |bits: u16| self.endpoint_ids().any(|it| (it ^ ids[choice]) & bits == 0);
            let mut spares = self.switch_nodes().map(|it| self.switch(it).spares[choice]);
            let domain_is_used = is_assigned(0xff00) || spares.any(|it| it.domain_is_routed);
            let low_byte_is_used = is_assigned(0xff);
            let costs = path.iter().map(|(_, exit)| {
                let spare = self.switch(exit.node).spares[choice];
                let shares = match spare.entry {
                    Some(Setting::Domain(_)) => domain_is_used,
                    Some(Setting::Entry(_)) => low_byte_is_used,
                    _ => true,
                };
                spare.cost.max(if shares { BorrowCost::Shares } else { BorrowCost::None })
            });
            (costs.clone().max(), costs.filter(|&cost| cost != BorrowCost::None).count())
        };
        match ids {
            [only] => *only,
            _ => ids[(0..ids.len()).min_by_key(cost).unwrap_or_default()],
        }
    }

    /// What it costs to steer any ID out of a port, once the tables have been read.
    pub fn cost_of_detour(&self, exit: PortRef, id: u16) -> BorrowCost {
        let path = self.detour(exit, id).steered;
        let cost = |(depth, &(input, hop)): (usize, &(Port, PortRef))| {
            let switch = self.switch(hop.node);
            let Ok(decision) = switch.chip.lookup(&switch.image, input, id) else {
                return BorrowCost::Diverts;
            };
            let has_no_route =
                decision.decider == Setting::Default && decision.entry != decision.decider;
            let is_alike = |&it: &u16| it != id && switch.entry(input, it) == Some(decision.entry);
            let mut alike = self.endpoint_ids().filter(is_alike);
            if decision.action == Action::Forward(hop.port) {
                BorrowCost::None
            } else if switch.shares_entry_with_host(input, id, self.host_id) {
                BorrowCost::CutsUsOff
            } else if !self.has_traffic || switch.holds_garbage {
                BorrowCost::None
            } else if switch.chip.hides(decision.entry) {
                BorrowCost::Diverts
            } else if switch.is_idle(input, id) {
                match alike.any(|other| self.rides_along(other, id, &path[depth..])) {
                    true => BorrowCost::Shares,
                    false if self.has_endpoint(id) => BorrowCost::Reroutes,
                    false => BorrowCost::None,
                }
            } else if alike.next().is_some() || matches!(decision.action, Action::Replicate(_)) {
                BorrowCost::Diverts
            } else if has_no_route && !self.has_endpoint(id) {
                BorrowCost::None
            } else {
                BorrowCost::Reroutes
            }
        };
        path.iter().enumerate().map(cost).max().unwrap_or(BorrowCost::None)
    }

    /// Whether a packet for `other` would follow one for `id` to the end of a steered path.
    fn rides_along(&self, other: u16, id: u16, path: &[(Port, PortRef)]) -> bool {
        path.iter().all(|&(input, hop)| {
            let switch = self.switch(hop.node);
            switch.entry(input, other) == switch.entry(input, id)
                || switch.exit(input, other) == Some(hop.port)
        })
    }
}
