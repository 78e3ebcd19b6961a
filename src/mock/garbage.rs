//! A whole fabric as some earlier owner left it.

use std::collections::VecDeque;

use super::chip::Chip;
use super::event::Event;
use super::noise::{Garbage, Noise};
use super::port::LOCKOUT;
use super::port_registers::RXS_MAINTENANCE_ENABLE;
use super::switch::part11::{ADD_PORT, DELETE_ALL_PORTS, MASK_PORT};
use crate::fabric::{Channel, Device, Fabric, Family};

/// The chips that the `start garbage` line of a mock file stands for. Existing files rely on this
/// never changing.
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
        for output in fabric.outputs(device) {
            let may_be_barred = !sets_itself_up && !is_way_in(fabric, &distances, output);
            let port = fabric.tail(output).port;
            if may_be_barred && noise.at(u32::MAX).at(port).one_in(4) {
                chip.ports[usize::from(port)].control |= LOCKOUT;
            }
        }
        Some(chip)
    };
    fabric.devices().map(chip).collect()
}

/// The rest of the garbage, which a mock file spells out.
pub(super) fn writes(fabric: &Fabric, seed: u64) -> Vec<Event> {
    let distances = distances(fabric);
    let is_rxs = |&switch: &Device| fabric.switch(switch).model.family == Family::Rxs;
    let outputs = fabric.switches().filter(is_rxs).flat_map(|switch| fabric.outputs(switch));
    let cleared = outputs.filter(|&it| !is_way_in(fabric, &distances, it)).filter_map(|output| {
        let end = fabric.tail(output);
        let offset = RXS_MAINTENANCE_ENABLE + 0x100 * u32::from(end.port);
        let is_clear = Noise(seed).at(end.device.0).at(offset).one_in(4);
        is_clear.then_some(Event::Write { device: end.device, offset, value: 0 })
    });
    let is_gen1 = |&switch: &Device| fabric.switch(switch).model.family == Family::CpsGen1;
    let masks = fabric.switches().filter(is_gen1).flat_map(|it| gen1_masks(fabric, it, seed));
    cleared.chain(masks).collect()
}

/// The seed gives each input of a CPS masks of its own, but a Gen1 has one set for all of them.
fn gen1_masks(fabric: &Fabric, device: Device, seed: u64) -> impl Iterator<Item = Event> + '_ {
    let switch = fabric.switch(device);
    (0..switch.model.masks).flat_map(move |mask| {
        let noise = Noise(seed).at(device.0).at(MASK_PORT).at(mask);
        let ports = switch.ports.iter().filter(move |&port| noise.at(port).one_in(3));
        let additions = ports.map(|port| u32::from(port) << 8 | ADD_PORT);
        let commands = std::iter::once(DELETE_ALL_PORTS).chain(additions);
        commands.map(move |it| Event::Write { device, offset: MASK_PORT, value: mask << 16 | it })
    })
}

/// Whether requests enter a device by the port that `output` leaves. If that port were closed,
/// no software could open it.
fn is_way_in(fabric: &Fabric, distances: &[u32], output: Channel) -> bool {
    let distance = |channel: Channel| distances[fabric.tail(channel).device.index()];
    carries_requests(fabric, output.reverse()) && distance(output.reverse()) < distance(output)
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
