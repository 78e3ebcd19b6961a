//! A whole fabric as some earlier owner left it.

use std::collections::VecDeque;

use super::chip::{Chip, LOCKOUT};
use super::noise::{Garbage, Noise};
use crate::fabric::{Channel, Device, Fabric};

pub(super) fn chips(fabric: &Fabric, seed: u64) -> Vec<Option<Chip>> {
    let mut ids: Vec<u16> = fabric.endpoints().map(|endpoint| fabric.id(endpoint)).collect();
    ids.extend(fabric.groups.iter().map(|group| group.id));
    // Maintenance depends on these two.
    ids.extend([fabric.width.all_ones(), fabric.id(fabric.host)].repeat(ids.len().div_ceil(4)));
    let host_ids: Vec<u16> =
        ids.iter().copied().filter(|&id| id != fabric.width.all_ones()).collect();
    let distances = distances(fabric);
    let chip = |device: Device| {
        let ids = if device == fabric.host { &host_ids } else { &ids };
        let noise = Noise(seed).at(device.0);
        let mut chip = Chip::new(fabric, device, Some(Garbage { noise, ids }));
        let sets_itself_up = !fabric.is_switch(device) && !fabric.endpoint(device).configure;
        for output in fabric.outputs(device).filter(|_| !sets_itself_up) {
            // Nobody could ever clear a lockout on the way in.
            let is_way_in = carries_requests(fabric, output.reverse())
                && distances[fabric.head(output).device.index()] < distances[device.index()];
            let port = fabric.tail(output).port;
            if !is_way_in && noise.at(u32::MAX).at(port).one_in(4) {
                chip.controls[usize::from(port)] |= LOCKOUT;
            }
        }
        Some(chip)
    };
    fabric.devices().map(chip).collect()
}

fn carries_requests(fabric: &Fabric, channel: Channel) -> bool {
    let from = fabric.tail(channel);
    fabric.is_switch(from.device) || from.device == fabric.host && from.port == fabric.host_port
}

/// By device: the fewest links that a request from the host has to cross.
fn distances(fabric: &Fabric) -> Vec<u32> {
    let mut distances = vec![u32::MAX; fabric.device_count()];
    distances[fabric.host.index()] = 0;
    let mut pending = VecDeque::from([fabric.host]);
    while let Some(device) = pending.pop_front() {
        for output in fabric.outputs(device).filter(|&it| carries_requests(fabric, it)) {
            let next = fabric.head(output).device;
            if distances[next.index()] == u32::MAX {
                distances[next.index()] = distances[device.index()] + 1;
                pending.push_back(next);
            }
        }
    }
    distances
}
