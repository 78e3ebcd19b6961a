//! Choosing the destination ID of a request.

use super::{Navigator, RequestPath};
use crate::fabric::{Device, Fabric, IdWidth};
use crate::reach::Bus;

/// The IDs that an endpoint answers to. Many answer only to the one that they hold (TI's
/// `keystone_rio_port_init`; NXP's MSC8144E manual, table 16-14).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub held: u16,
    /// Another ID that it has been seen to answer to.
    pub other: Option<u16>,
}

impl Address {
    pub fn own(held: u16) -> Self {
        Self { held, other: None }
    }

    /// The ID to steer if the tables lead none to the endpoint. `other` is better, as no traffic uses it.
    pub fn to_steer(self) -> u16 {
        self.other.unwrap_or(self.held)
    }
}

/// The ID whose entries are borrowed under traffic. The all-ones ID will not do if it shares its
/// domain's entry with an ID of the fabric, or with one of `other_ids`.
pub(super) fn spare_id_under_traffic(fabric: &Fabric, other_ids: &[u16]) -> u16 {
    let ids = fabric.assigned_ids().chain(other_ids.iter().copied());
    let used: Vec<u16> = ids.map(|id| id | 0xff).collect();
    match (0xff..=u16::MAX).rev().step_by(0x100).find(|id| !used.contains(id)) {
        Some(unused) if fabric.width == IdWidth::Dev16 => unused,
        _ => fabric.width.all_ones(),
    }
}

impl<B: Bus> Navigator<'_, B> {
    /// The IDs that may address a device with nothing borrowed, in the order to try them. A switch
    /// answers to any ID that crosses it.
    pub(super) fn ids_to_address(&self, device: Device) -> Vec<u16> {
        if !self.fabric.is_switch(device) {
            let Address { held, other } = self.address(device);
            return [held].into_iter().chain(other).filter(|&id| id != self.spare_id).collect();
        }
        let described = self.fabric.endpoint_ids().map(|(_, id)| id);
        // A script cannot see whether the fabric has these, as an earlier version did not write them.
        let own = if self.is_live { self.switch_ids.of_switch(device) } else { Vec::new() };
        self.last_ids[device.index()].into_iter().chain(described).chain(own).collect()
    }

    /// The ID of a path, if the tables still lead it there. The path may have been found with
    /// borrowed entries that have since been given back.
    pub(super) fn id_that_still_leads(&self, path: &RequestPath) -> Option<u16> {
        // The first switch answers to any ID; the spare one is the custom.
        let is_first_switch = path.channels.len() == 1
            && self.fabric.is_switch(self.fabric.head(path.entrance()).device);
        (path.id != self.spare_id && !is_first_switch && self.leads_there(path)).then_some(path.id)
    }
}
