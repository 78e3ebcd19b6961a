//! Sorting a fabric's parts into present, absent, down and unreached.

use std::collections::{BTreeMap, BTreeSet};

use super::observed::{Observed, Probe};
use crate::device::Condition;
use crate::fabric::{Device, End, Outage, Part};

/// Why a device is not present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    /// Every path to it crosses a link that is down.
    Absent,
    /// It may be there, but only a borrowed entry would lead to it.
    Unread,
    /// No link that is down rules it out, and yet no request reached it.
    Unreached,
}

/// Everything outside the route tables that bears on delivery and is not as described. A part that
/// is not listed is present and in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inventory {
    pub gaps: BTreeMap<Device, Gap>,
    /// The linked ports that are down, or otherwise out of order.
    pub ports: BTreeMap<End, Condition>,
    /// The endpoints that have another ID, with the one that they have.
    pub ids: BTreeMap<Device, u16>,
    /// The endpoints whose Master Enable is clear.
    pub cannot_send: BTreeSet<Device>,
}

impl Observed<'_> {
    /// Sorts the parts by what has been seen of them.
    pub fn inventory(&self) -> Inventory {
        let (fabric, mut inventory) = (self.fabric, Inventory::default());
        let down = fabric.links().filter(|&link| self.is_seen(link) && !self.is_up(link));
        let ruled_out = Outage::of(fabric, down.map(Part::Link)).with_what_is_cut_off(fabric);
        let is_gap =
            |&it: &Device| !self.is_present(it) || fabric.is_hidden(it) && ruled_out.lacks(it);
        for device in fabric.devices().filter(is_gap) {
            let gap = match (ruled_out.lacks(device), self.could_borrow) {
                (true, _) => Gap::Absent,
                (false, false) => Gap::Unread,
                (false, true) => Gap::Unreached,
            };
            inventory.gaps.insert(device, gap);
        }
        for endpoint in fabric.endpoints() {
            let Some(state) = self.device(endpoint) else { continue };
            if state.id != fabric.id(endpoint) {
                inventory.ids.insert(endpoint, state.id);
            }
            if !state.has_master_enable {
                inventory.cannot_send.insert(endpoint);
            }
        }
        for link in fabric.links() {
            let of_link = match self.probe(link) {
                Probe::Miswired(_) => Some(Condition::Miswired),
                _ => self.is_up_but_silent(link).then_some(Condition::Silent),
            };
            for (end, state) in self.ends(link) {
                if let Some(condition) = of_link.or(state.condition()) {
                    inventory.ports.insert(end, condition);
                }
            }
        }
        inventory
    }
}
