//! Following the described traffic through the tables that a fabric was found to hold.

use fixedbitset::FixedBitSet;

use super::diagnosis::Damage;
use crate::chip::Network;
use crate::fabric::{Channel, Device, Fabric, PortSet};
use crate::scheme::{Funnel, Loss, MulticastTree, Routes};

/// What is known of the switches' route tables.
pub(crate) trait Tables {
    /// The ports by which the switch at the end of `input` sends an ID on, if that is known.
    fn exits(&self, input: Channel, id: u16) -> Option<PortSet>;

    /// Whether a switch's entries were not read, but only concluded from where requests came out.
    fn is_inferred(&self, _switch: Device) -> bool {
        false
    }
}

impl Tables for Network<'_> {
    fn exits(&self, input: Channel, id: u16) -> Option<PortSet> {
        let (end, at) = (self.fabric.head(input), self.fabric.head(input).device.index());
        Some(self.chips[at].lookup(&self.images[at], end.port, id).ok()?.action.outputs())
    }
}

/// An entry that is not as planned, or that loses packets.
#[derive(Clone, Copy, Debug)]
pub(super) struct WrongEntry {
    pub input: Channel,
    pub id: u16,
    pub found: PortSet,
    /// None if there is no plan, or if the plan sends no such packet there.
    pub planned: Option<PortSet>,
}

/// What the tables make of the traffic.
pub(super) struct Traffic {
    /// It includes the pairs that are only feared to be lost.
    pub loss: Loss,
    /// The pairs whose fate depends on entries that were not read.
    pub unsure_pairs: u64,
    /// Whether a planned route crosses a dead part, although both its endpoints still work.
    pub needs_detour: bool,
    /// Whether such a route has not been seen to go round it.
    pub lacks_detour: bool,
    /// The entries that lose packets between working endpoints.
    pub losing: Vec<WrongEntry>,
    /// The entries on planned routes that differ from the plan.
    pub departures: Vec<WrongEntry>,
    /// By link: whether it works, and yet the routes that should cross it all keep off it.
    pub is_bypassed: Vec<bool>,
}

/// By device: whether an endpoint's route in a funnel crosses a channel that `is_meant`.
pub(super) fn crosses(
    fabric: &Fabric,
    funnel: &Funnel,
    is_meant: &dyn Fn(Channel) -> bool,
) -> Vec<bool> {
    let mut known: Vec<Option<bool>> = vec![None; fabric.channel_count()];
    let (mut answers, mut path) = (vec![false; fabric.device_count()], Vec::new());
    for from in fabric.endpoints() {
        let mut channels = funnel.path(fabric, from).inspect(|&it| path.push(it));
        let answer = channels.find_map(|it| known[it.index()].or(is_meant(it).then_some(true)));
        drop(channels);
        answers[from.index()] = answer.unwrap_or(false);
        path.drain(..).for_each(|it| known[it.index()] = Some(answers[from.index()]));
    }
    answers
}

/// What becomes of a packet from one channel on.
#[derive(Clone, Copy)]
struct Fate {
    end: End,
    /// Whether an entry on the way was not read, and was taken to be as planned.
    is_assumed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Delivered,
    AtDeadPart,
    /// The entry of this input drops it, or sends it into a loop or to the wrong endpoint.
    AtEntry(Channel),
    Unknown,
}

/// Follows the packets for one destination at a time.
struct Follower<'a> {
    fabric: &'a Fabric,
    routes: Option<&'a Routes>,
    tables: &'a dyn Tables,
    damage: &'a Damage,
    /// By channel, for the destination at hand.
    fates: Vec<Option<Fate>>,
}

impl Follower<'_> {
    /// The channel after `input`, or how the packet ends there; and whether that is only assumed.
    fn step(&self, input: Channel, to: Device) -> (Result<Channel, End>, bool) {
        let (fabric, device) = (self.fabric, self.fabric.head(input).device);
        if self.damage.blocked.cuts(input) {
            return (Err(End::AtDeadPart), false);
        }
        if device == to {
            return (Err(End::Delivered), false);
        }
        let planned = || self.routes?.to(fabric, to).next(fabric, input).ok_or(End::Unknown).ok();
        let exits = fabric.is_switch(device).then(|| self.tables.exits(input, fabric.id(to)));
        let Some(exits) = exits.flatten() else { return (planned().ok_or(End::Unknown), true) };
        let next = exits.iter().next().and_then(|port| fabric.channel_from(device, port));
        let leads_on = |&next: &Channel| {
            let next_device = fabric.head(next).device;
            let may_pass = fabric.is_switch(next_device) || Some(next) == planned();
            exits.len() == 1 && next != input.reverse() && (may_pass || next_device == to)
        };
        (next.filter(leads_on).ok_or(End::AtEntry(input)), false)
    }

    fn fate(&mut self, first: Channel, to: Device) -> Fate {
        let (mut path, mut channel) = (Vec::new(), first);
        let mut fate = loop {
            if let Some(fate) = self.fates[channel.index()] {
                break fate;
            }
            // A packet that comes here again is in a loop.
            self.fates[channel.index()] =
                Some(Fate { end: End::AtEntry(channel), is_assumed: false });
            let (next, is_assumed) = self.step(channel, to);
            path.push((channel, is_assumed));
            match next {
                Ok(next) => channel = next,
                Err(end) => break Fate { end, is_assumed: false },
            }
        };
        for (channel, is_assumed) in path.into_iter().rev() {
            fate.is_assumed |= is_assumed;
            self.fates[channel.index()] = Some(fate);
        }
        fate
    }

    /// The fate of a pair, and the channel that it starts by. A sender may use any of its ports.
    fn fate_of_pair(&mut self, from: Device, to: Device) -> Option<(Channel, Fate)> {
        let fabric = self.fabric;
        let planned = self.routes.and_then(|routes| routes.to(fabric, to).first(fabric, from));
        let starts = planned.into_iter().chain(fabric.outputs(from));
        starts.map(|start| (start, self.fate(start, to))).min_by_key(|&(start, fate)| {
            match (fate.end, fate.is_assumed) {
                (End::Delivered, false) => 0,
                (End::Delivered, true) if Some(start) == planned => 0,
                (End::Unknown, _) | (_, true) => 1,
                (End::AtEntry(_), _) if planned.is_none() => 2,
                _ => 3,
            }
        })
    }

    /// Whether all the other members get a sender's packet, when it starts by `first`.
    fn reaches_members(&self, group: usize, first: Channel, tree: Option<&MulticastTree>) -> bool {
        let (fabric, group) = (self.fabric, &self.fabric.groups[group]);
        let mut is_crossed = FixedBitSet::with_capacity(fabric.channel_count());
        let mut is_reached = FixedBitSet::with_capacity(fabric.device_count());
        let mut pending = vec![first];
        while let Some(channel) = pending.pop() {
            let device = fabric.head(channel).device;
            if self.damage.blocked.cuts(channel) || is_crossed.put(channel.index()) {
                continue;
            }
            is_reached.insert(device.index());
            if fabric.is_switch(device) {
                let exits = self.tables.exits(channel, group.id);
                let exits = exits.or_else(|| Some(tree?.exits(fabric, device))).unwrap_or_default();
                pending.extend(exits.iter().filter_map(|port| fabric.channel_from(device, port)));
            }
        }
        let is_due = |it: &&Device| **it != fabric.tail(first).device && self.is_expected(**it);
        group.members.iter().filter(is_due).all(|it| is_reached.contains(it.index()))
    }

    /// Whether an endpoint belongs in its groups.
    fn is_expected(&self, endpoint: Device) -> bool {
        !self.damage.excused.lacks(endpoint)
            && self.routes.is_none_or(|routes| !routes.left_out.contains(&endpoint))
    }

    /// Whether a group is whole. The entries that keep it from being so go to `losing`.
    fn is_whole(&self, index: usize, losing: &mut Vec<WrongEntry>) -> bool {
        let (fabric, group) = (self.fabric, &self.fabric.groups[index]);
        group.senders.iter().filter(|&&it| self.is_expected(it)).all(|&sender| {
            let tree = self.routes.and_then(|routes| routes.tree(fabric, group.id, sender));
            if fabric.outputs(sender).any(|first| self.reaches_members(index, first, tree)) {
                return true;
            }
            let channels = tree.map_or(&[][..], |tree| &tree.channels);
            let is_dead =
                |&it: &Channel| self.damage.blocked.cuts(it) || self.damage.cut_off.cuts(it);
            if !channels.iter().any(|it| is_dead(it) && !self.damage.excused.cuts(*it)) {
                losing.extend(channels.iter().find_map(|&input| {
                    let switch =
                        Some(fabric.head(input).device).filter(|&it| fabric.is_switch(it))?;
                    let tree = tree?.leading_to(fabric, |it| self.is_expected(it));
                    let (found, planned) =
                        (self.tables.exits(input, group.id)?, tree.exits(fabric, switch));
                    let entry = WrongEntry { input, id: group.id, found, planned: Some(planned) };
                    (!planned.minus(found).is_empty()).then_some(entry)
                }));
            }
            false
        })
    }

    fn entry(&self, input: Channel, to: Device, is_on_plan: bool) -> Option<WrongEntry> {
        let (fabric, id) = (self.fabric, self.fabric.id(to));
        let switch = Some(input).filter(|&it| fabric.is_switch(fabric.head(it).device));
        let next = self.routes.and_then(|routes| routes.to(fabric, to).next(fabric, input));
        let planned = next.map(|it| PortSet::from_iter([fabric.tail(it).port]));
        let found = self.tables.exits(switch?, id)?;
        Some(WrongEntry { input, id, found, planned: if is_on_plan { planned } else { None } })
    }
}

/// By device: a number that two switches share if working links join them.
fn islands(fabric: &Fabric, damage: &Damage) -> Vec<Option<Device>> {
    let mut islands = vec![None; fabric.device_count()];
    for first in fabric.switches() {
        let mut pending = vec![first];
        while let Some(switch) = pending.pop() {
            if fabric.is_switch(switch) && islands[switch.index()].is_none() {
                islands[switch.index()] = Some(first);
                let links = fabric.outputs(switch).filter(|&it| !damage.blocked.cuts(it));
                pending.extend(links.map(|it| fabric.head(it).device));
            }
        }
    }
    islands
}

impl Traffic {
    /// Follows every pair and group. Without `routes`, every pair has to arrive.
    pub fn follow(
        fabric: &Fabric,
        routes: Option<&Routes>,
        tables: &dyn Tables,
        damage: &Damage,
    ) -> Self {
        let mut follower = Follower { fabric, routes, tables, damage, fates: Vec::new() };
        let islands = islands(fabric, damage);
        let working = |it: Device| fabric.outputs(it).filter(|&it| !damage.blocked.cuts(it));
        let island = |link: Channel| islands[fabric.head(link).device.index()];
        let is_connected = |from: Device, to: Device| {
            working(from).any(|one| working(to).any(|other| island(one) == island(other)))
        };
        let is_due = |from: Device, to: Device| {
            !damage.excused.lacks(from)
                && !damage.excused.lacks(to)
                && routes.is_none_or(|routes| routes.to(fabric, to).first(fabric, from).is_some())
        };
        let count = fabric.endpoint_count();
        let place = |from, to| fabric.endpoint_index(to) * count + fabric.endpoint_index(from);
        let mut is_lost = FixedBitSet::with_capacity(count * count);
        let (mut unsure_pairs, mut needs_detour, mut lacks_detour) = (0, false, false);
        let (mut losing, mut departures) = (Vec::new(), Vec::new());
        let mut is_crossed = vec![false; fabric.channel_count() / 2];
        let mut is_bypassed = is_crossed.clone();
        for to in fabric.endpoints() {
            follower.fates = vec![None; fabric.channel_count()];
            let funnel = routes.map(|routes| routes.to(fabric, to));
            let is_hit = funnel.map(|it| crosses(fabric, it, &|it| damage.blocked.cuts(it)));
            // Each is by channel, and keeps a shared stretch from being walked again.
            let [mut is_compared, mut is_due_here, mut is_taken, mut is_blamed] =
                [(); 4].map(|()| FixedBitSet::with_capacity(fabric.channel_count()));
            for from in fabric.endpoints().filter(|&from| from != to && is_due(from, to)) {
                let Some((start, fate)) = follower.fate_of_pair(from, to) else { continue };
                let is_hit = is_hit.as_ref().is_some_and(|it| it[from.index()]);
                let is_sure = !fate.is_assumed && fate.end != End::Unknown;
                let arrives = fate.end == End::Delivered && (is_sure || !is_hit);
                is_lost.set(place(from, to), !arrives);
                unsure_pairs += u64::from(!arrives && !is_sure && is_connected(from, to));
                if damage.cut_off.lacks(from) || damage.cut_off.lacks(to) {
                    continue;
                }
                needs_detour |= is_hit;
                lacks_detour |= !arrives && (is_hit || fate.end == End::AtDeadPart);
                let planned = || funnel.into_iter().flat_map(|it| it.path(fabric, from));
                if !is_hit {
                    let new = planned().take_while(|it| !is_compared.put(it.index()));
                    let entries = new.filter_map(|input| follower.entry(input, to, true));
                    departures.extend(entries.filter(|it| Some(it.found) != it.planned));
                }
                if let End::AtEntry(input) = fate.end
                    && !is_blamed.put(input.index())
                {
                    losing.extend(follower.entry(input, to, is_compared.contains(input.index())));
                }
                if is_sure && !is_hit {
                    let new = planned().take_while(|it| !is_due_here.put(it.index()));
                    new.for_each(|it| is_bypassed[it.link()] = true);
                }
                if is_sure && arrives {
                    let path =
                        std::iter::successors(Some(start), |&it| follower.step(it, to).0.ok());
                    let new = path.take_while(|it| !is_taken.put(it.index()));
                    new.for_each(|it| is_crossed[it.link()] = true);
                }
            }
        }
        is_bypassed.iter_mut().zip(is_crossed).for_each(|(it, is_crossed)| *it &= !is_crossed);
        let groups = 0..fabric.groups.len();
        let is_whole: Vec<bool> = groups.map(|it| follower.is_whole(it, &mut losing)).collect();
        let is_delivered = |from, to| !is_lost.contains(place(from, to));
        let loss = Loss::count(fabric, &is_due, &is_delivered, &|group| is_whole[group]);
        Self { loss, unsure_pairs, needs_detour, lacks_detour, losing, departures, is_bypassed }
    }
}
