//! Seeing a snapshot as one of another description of the same hardware.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::Snapshot;
use crate::device::Condition;
use crate::error::{Error, Result};
use crate::fabric::{Device, End, Fabric};
use crate::live::Gap;

impl Snapshot {
    /// The same state under the names, IDs and groups of `fabric`. Devices are matched by their
    /// cables from the host, so a snapshot of a discovered fabric will do.
    pub fn described_by(&self, fabric: Fabric) -> Result<Self> {
        if fabric.width != self.fabric.width {
            let (ours, theirs) = (self.fabric.width.bits(), fabric.width.bits());
            let cause =
                format!("the snapshot is of {ours}-bit IDs, and the fabric has {theirs}-bit IDs");
            return Err(Error::usage(cause, "dump the hardware again, with this fabric file"));
        }
        let (twins, ports) = self.match_cables(&fabric);
        let mut new = Self::empty(fabric);
        new.inventory.ports = ports;
        for device in new.fabric.devices() {
            let Some(&twin) = twins.get(&device) else {
                new.inventory.gaps.insert(device, Gap::Absent);
                continue;
            };
            new.inventory.gaps.extend(self.inventory.gaps.get(&twin).map(|&gap| (device, gap)));
            if self.inventory.cannot_send.contains(&twin) {
                new.inventory.cannot_send.insert(device);
            }
            if new.fabric.is_switch(device) {
                new.images[device.index()] = self.images[twin.index()].clone();
                new.unconfirmed_inputs[device.index()] = self.unconfirmed_inputs[twin.index()];
                let (old, chip) = (&self.chips[twin.index()], &mut new.chips[device.index()]);
                old.layout.into_iter().for_each(|it| chip.set_layout(it));
                chip.hides_shared_registers = old.hides_shared_registers;
                continue;
            }
            let id = self.inventory.ids.get(&twin).copied().unwrap_or(self.fabric.id(twin));
            let is_known = !self.inventory.gaps.contains_key(&twin);
            if is_known && id != new.fabric.id(device) {
                new.inventory.ids.insert(device, id);
            }
        }
        new.tell_absent_from_unread();
        Ok(new)
    }

    /// Matches each device of `fabric` with its twin in the snapshot, if it has one. Also returns
    /// the ports of `fabric` that are out of order.
    fn match_cables(
        &self,
        fabric: &Fabric,
    ) -> (BTreeMap<Device, Device>, BTreeMap<End, Condition>) {
        let own = &self.fabric;
        // Without a host on both sides, the walk starts from the first endpoint that both name.
        let has_hosts = fabric.has_host() && own.has_host();
        let namesake = fabric.endpoints().find_map(|it| Some((it, own.same_as(fabric, it)?)));
        let (root, own_root) = match namesake {
            Some(pair) if !has_hosts => pair,
            _ => (fabric.host, own.host),
        };
        let mut twins = BTreeMap::from([(root, own_root)]);
        let (mut taken, mut ports) = (BTreeSet::from([own_root]), BTreeMap::new());
        let mut pending = VecDeque::from_iter(fabric.outputs(root));
        let family = |fabric: &Fabric, device: Device| {
            fabric.is_switch(device).then(|| fabric.switch(device).model.family)
        };
        while let Some(channel) = pending.pop_front() {
            let (near, far) = (fabric.tail(channel), fabric.head(channel));
            let Some(link) = own.channel_from(twins[&near.device], near.port) else {
                ports.insert(near, Condition::Down);
                continue;
            };
            let found = own.head(link);
            let is_twin = match twins.get(&far.device) {
                Some(&twin) => twin == found.device,
                None => {
                    !taken.contains(&found.device)
                        && family(fabric, far.device) == family(own, found.device)
                }
            };
            // Not every endpoint reports which of its ports a request came in by.
            if !is_twin || (found.port != far.port && fabric.is_switch(far.device)) {
                ports.insert(near, Condition::Miswired);
                continue;
            }
            for (end, twin) in [(near, own.tail(link)), (far, found)] {
                ports.extend(self.inventory.ports.get(&twin).map(|&condition| (end, condition)));
            }
            if taken.insert(found.device) {
                twins.insert(far.device, found.device);
                if !has_hosts || fabric.is_switch(far.device) {
                    pending.extend(fabric.outputs(far.device));
                }
            }
        }
        (twins, ports)
    }
}
