//! Giving each host port a way to every switch, so that no entry has to be borrowed to reach one.
//!
//! Most switches lie on some route from the host. For each of the others, such as those of an idle
//! plane, an unassigned ID is led there, where it is dropped. These entries are added to the finished
//! images, and take only the place of entries that no route meets. So they never move a route.

use std::collections::VecDeque;

use super::switch_access::{MOST_CHANNELS, SwitchAccess, first_channel};
use super::{Chip, Image, Network, Setting, Value};
use crate::fabric::{Channel, Device, End, Fabric, Outage, SwitchIds};
use crate::scheme::{Dependencies, Routes};
use crate::tables::Action;

/// How many ways to one switch are tried. If each closes a cycle with the routes, the shortest is
/// taken. Requests are sent one at a time, so that is no worse than borrowing the same way.
const MOST_TRIES: usize = 8;

/// What is known while ways are added to the images.
struct WayFinder<'a> {
    fabric: &'a Fabric,
    routes: &'a Routes,
    outage: &'a Outage,
    chips: &'a [Chip],
    images: &'a mut [Image],
    /// The turns of the routes and of the ways so far. They are gathered when first needed.
    turns: Option<Dependencies<'a>>,
    entries: Vec<(Device, Setting)>,
}

/// Leads an unassigned ID to each switch that no endpoint's ID leads to, from each host port. The
/// images carry `routes` despite `outage`. Returns the entries that were added to them.
pub(crate) fn add_ways_to_switches(
    fabric: &Fabric,
    routes: &Routes,
    outage: &Outage,
    chips: &[Chip],
    images: &mut [Image],
) -> Vec<(Device, Setting)> {
    if !fabric.has_host() {
        return Vec::new();
    }
    let (endpoint_ids, mut switch_ids) =
        (Vec::from_iter(fabric.endpoint_ids().map(|it| it.1)), None);
    let mut finder =
        WayFinder { fabric, routes, outage, chips, images, turns: None, entries: Vec::new() };
    for port in fabric.host_ports() {
        let Some(first) = first_channel(fabric, outage, port) else { continue };
        let access = finder.network().access_by(outage, first, &endpoint_ids);
        for switch in fabric.switches().filter(|&it| !outage.lacks(it)) {
            if access[switch.index()] != SwitchAccess::Direct {
                let ids = switch_ids.get_or_insert_with(|| SwitchIds::of(fabric)).of_switch(switch);
                finder.improve(first, switch, &ids, access[switch.index()]);
            }
        }
    }
    finder.entries
}

impl WayFinder<'_> {
    fn network(&self) -> Network<'_> {
        Network { fabric: self.fabric, chips: self.chips, images: self.images }
    }

    /// Adds the entries by which one of `ids` gives a better access to a switch than it `has`.
    fn improve(&mut self, first: Channel, switch: Device, ids: &[u16], has: SwitchAccess) {
        // Fabrics with one host were first released without these ways, and the entries of their
        // assigned IDs have to stay as they are.
        let may_turn_responses = self.fabric.hosts.len() > 1;
        let is_direct = self.lead(first, switch, ids, SwitchAccess::Direct)
            || (may_turn_responses && self.lead_with_new_way_back(first, switch, ids));
        if !is_direct && has == SwitchAccess::Borrowed {
            self.lead(first, switch, ids, SwitchAccess::AnsweredElsewhere);
        }
    }

    /// Whether one of `ids` could be led to a switch, with at least the `wanted` access.
    fn lead(&mut self, first: Channel, switch: Device, ids: &[u16], wanted: SwitchAccess) -> bool {
        ids.iter().any(|&id| {
            self.way_without_cycle(first, switch, id, wanted)
                .is_some_and(|way| self.write(&way, id))
        })
    }

    /// As `lead`, after making a way back for the responses. The neighbours of a switch on the first
    /// plane may all send the host's ID back to it, although the host asks by the second plane. No
    /// packet can use an entry that names its own input, so such an entry can be given another exit.
    fn lead_with_new_way_back(&mut self, first: Channel, switch: Device, ids: &[u16]) -> bool {
        let (fabric, host_id) = (self.fabric, self.fabric.id(self.fabric.tail(first).device));
        for input in fabric.outputs(switch).filter(|&it| fabric.joins_switches(it)) {
            let End { device, port } = fabric.head(input);
            let chip = &self.chips[device.index()];
            let Ok(found) = chip.lookup_onward(&self.images[device.index()], port, host_id) else {
                continue;
            };
            let sharers = self.ids_using(device, found.entry, host_id);
            let is_unused = found.action == Action::Forward(port)
                && fabric.switch(device).per_port_tables
                && chip.is_per_input(found.entry)
                && sharers.iter().all(|&id| id == host_id || chip.owner_of(id).is_none());
            for output in fabric.outputs(device).filter(|&it| is_unused && it != input.reverse()) {
                let exit = Value::Port(fabric.tail(output).port);
                self.images[device.index()].set(found.entry, Some(port), Some(exit));
                let circles = |&id: &u16| self.network().spread(input, id, |_| true).has_loop();
                if self.network().response(self.outage, first, input.reverse())
                    == SwitchAccess::Direct
                    && !sharers.iter().any(circles)
                    && self.lead(first, switch, ids, SwitchAccess::Direct)
                {
                    return true;
                }
                self.images[device.index()].set(found.entry, Some(port), Some(Value::Port(port)));
            }
        }
        false
    }

    /// A short way whose turns close no cycle with the routes, or else the shortest.
    fn way_without_cycle(
        &mut self,
        first: Channel,
        switch: Device,
        id: u16,
        wanted: SwitchAccess,
    ) -> Option<Vec<Channel>> {
        let (mut refused, mut shortest) = (Vec::new(), None);
        for _ in 0..MOST_TRIES {
            let Some(way) = self.shortest_way(first, switch, (id, wanted), &refused) else { break };
            let (fabric, routes) = (self.fabric, self.routes);
            let turns = self.turns.get_or_insert_with(|| Dependencies::of(fabric, routes));
            // The way cannot avoid the host's own channel, so the turn from it is not judged.
            let wanted = Vec::from_iter(way[1..].array_windows().map(|&[from, to]| (from, to)));
            let Err(closing) = turns.add_without_cycle(&wanted) else {
                turns.add_path(&way);
                return Some(way);
            };
            refused.push(closing);
            shortest.get_or_insert(way);
        }
        shortest
    }

    /// A breadth-first search over the switches that can send `id` on, or already do.
    fn shortest_way(
        &self,
        first: Channel,
        switch: Device,
        (id, wanted): (u16, SwitchAccess),
        refused: &[(Channel, Channel)],
    ) -> Option<Vec<Channel>> {
        let fabric = self.fabric;
        let mut entrances: Vec<Option<Channel>> = vec![None; fabric.switch_count()];
        entrances[fabric.head(first).device.index()] = Some(first);
        let mut pending = VecDeque::from([(first, 1)]);
        while let Some((input, length)) = pending.pop_front() {
            let end = fabric.head(input);
            let (chip, image) = (&self.chips[end.device.index()], &self.images[end.device.index()]);
            let exit = chip.sure_exit(image, end.port, id);
            if length == MOST_CHANNELS
                || (exit.is_none() && self.free_entry(end.device, id).is_none())
            {
                continue;
            }
            for output in fabric.outputs(end.device) {
                let next = fabric.head(output).device;
                let is_possible = fabric.is_switch(next)
                    && exit.is_none_or(|port| port == fabric.tail(output).port)
                    && entrances[next.index()].is_none()
                    && !self.outage.cuts(output)
                    && !refused.contains(&(input, output));
                if is_possible && next != switch {
                    entrances[next.index()] = Some(output);
                    pending.push_back((output, length + 1));
                } else if is_possible
                    && self.network().response(self.outage, first, output) >= wanted
                {
                    let before = |it: &Channel| *entrances.get(fabric.tail(*it).device.index())?;
                    let mut way = Vec::from_iter(std::iter::successors(Some(output), before));
                    way.reverse();
                    return Some(way);
                }
            }
        }
        None
    }

    /// The entry by which every input of a switch drops an ID, if they all use the same.
    fn free_entry(&self, switch: Device, id: u16) -> Option<Setting> {
        let (chip, image) = (&self.chips[switch.index()], &self.images[switch.index()]);
        let dropping_entry = |input| {
            let found = chip.lookup_onward(image, input, id).ok()?;
            let is_entry = found.entry.is_route_entry();
            (is_entry && found.action == Action::Drop).then_some(found.entry)
        };
        let mut entries = chip.linked.iter().map(dropping_entry);
        let entry = entries.next()??;
        entries.all(|it| it == Some(entry)).then_some(entry)
    }

    /// Makes `id` follow a way. It changes nothing, and returns false, if an assigned ID uses one of
    /// the entries, or if an ID that uses one would then circle or reach an endpoint.
    fn write(&mut self, way: &[Channel], id: u16) -> bool {
        let (fabric, mut written) = (self.fabric, Vec::new());
        for &output in &way[1..] {
            let End { device, port } = fabric.tail(output);
            if let Some(entry) = self.free_entry(device, id) {
                let image = &mut self.images[device.index()];
                written.push((output, entry, image.get(entry, port)));
                image.set(entry, None, Some(Value::Port(port)));
            }
        }
        let is_harmless = |&(output, entry, _): &(Channel, Setting, Option<Value>)| {
            let switch = fabric.tail(output).device;
            self.ids_using(switch, entry, id).into_iter().all(|other| {
                let spread = self.network().spread(output, other, |_| true);
                let is_assigned = self.chips[switch.index()].owner_of(other).is_some();
                !is_assigned && !spread.has_loop() && spread.copies.is_empty()
            })
        };
        let leads_there =
            self.network().sure_path(way[0], id).take(way.len()).eq(way.iter().copied());
        let is_sound = leads_there && written.iter().all(is_harmless);
        for (output, entry, old) in written {
            let switch = fabric.tail(output).device;
            match is_sound {
                true => self.entries.push((switch, entry)),
                false => self.images[switch.index()].set(entry, None, old),
            }
        }
        is_sound
    }

    /// The IDs that some input of a switch looks up in the same entry as `id`.
    fn ids_using(&self, switch: Device, entry: Setting, id: u16) -> Vec<u16> {
        let (chip, image) = (&self.chips[switch.index()], &self.images[switch.index()]);
        if chip.entries_are_ids() {
            return vec![id];
        }
        let [high, low] = id.to_be_bytes();
        let alike = (0..=u8::MAX).map(|byte| match entry {
            Setting::Domain(_) => u16::from_be_bytes([high, byte]),
            _ => u16::from_be_bytes([byte, low]),
        });
        let uses_it = |&other: &u16| {
            chip.linked.iter().any(|input| chip.entry_for(image, input, other) == Ok(entry))
        };
        alike.filter(uses_it).collect()
    }
}
