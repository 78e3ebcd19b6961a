//! Following the described traffic through the tables that a fabric was found to hold.

mod follower;
mod groups;

use fixedbitset::FixedBitSet;

use self::follower::{End, Follower};
use super::diagnosis::Damage;
use crate::chip::Network;
use crate::fabric::{Channel, Device, Fabric, PortSet};
use crate::scheme::{Funnel, Loss, Routes};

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
    /// All that was not seen to arrive, including `unsure_pairs` and `unsure_groups`.
    pub loss: Loss,
    /// How many pairs may still arrive, because their entries were not read.
    pub unsure_pairs: u64,
    /// The IDs of the groups of which the same is true.
    pub unsure_groups: Vec<u16>,
    /// Whether a planned route crosses a dead part, although both its endpoints still work.
    pub needs_detour: bool,
    /// Whether such a route has been seen to end at the dead part.
    pub lacks_detour: bool,
    /// Whether such a route may end there, and none has been seen to go round the part.
    pub may_lack_detour: bool,
    /// The entries that lose packets between working endpoints.
    pub losing: Vec<WrongEntry>,
    /// The entries on planned routes that differ from the plan.
    pub departures: Vec<WrongEntry>,
    /// By channel: whether a pair was seen to be delivered over it.
    pub is_crossed: Vec<bool>,
    /// By channel: whether it works, and yet the routes that should cross it all keep off it.
    pub is_bypassed: Vec<bool>,
}

/// By endpoint: whether its route in a funnel crosses a channel for which `is_sought` holds.
pub(super) fn crosses(
    fabric: &Fabric,
    funnel: &Funnel,
    is_sought: &dyn Fn(Channel) -> bool,
) -> Vec<bool> {
    let mut known: Vec<Option<bool>> = vec![None; fabric.channel_count()];
    let (mut answers, mut path) = (vec![false; fabric.device_count()], Vec::new());
    for from in fabric.endpoints() {
        let mut channels = funnel.path(fabric, from).inspect(|&it| path.push(it));
        let answer = channels.find_map(|it| known[it.index()].or(is_sought(it).then_some(true)));
        drop(channels);
        answers[from.index()] = answer.unwrap_or(false);
        path.drain(..).for_each(|it| known[it.index()] = Some(answers[from.index()]));
    }
    answers
}

/// By switch: the lowest switch that working links join it to.
fn islands(fabric: &Fabric, damage: &Damage) -> Vec<Option<Device>> {
    let mut islands = vec![None; fabric.device_count()];
    for first in fabric.devices() {
        let mut pending = vec![first];
        while let Some(switch) = pending.pop() {
            if fabric.relays(switch) && islands[switch.index()].is_none() {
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
        let (mut may_lack_detour, mut has_seen_detour) = (false, false);
        let (mut losing, mut departures) = (Vec::new(), Vec::new());
        let mut is_crossed = vec![false; fabric.channel_count()];
        let mut is_bypassed = is_crossed.clone();
        // By dead link: whether a pair was seen to end there, and how many would by the plan.
        let mut is_still_used = vec![false; fabric.link_count()];
        let mut feared_at = vec![0; is_still_used.len()];
        for to in fabric.endpoints() {
            follower.fates = vec![None; fabric.channel_count()];
            let funnel = routes.map(|routes| routes.to(fabric, to));
            let is_hit = funnel.map(|it| crosses(fabric, it, &|it| damage.blocked.cuts(it)));
            // Each is by channel, and keeps a shared stretch from being walked again.
            let [mut is_compared, mut is_planned, mut is_taken, mut is_blamed] =
                [(); 4].map(|()| FixedBitSet::with_capacity(fabric.channel_count()));
            for from in fabric.endpoints().filter(|&from| from != to && is_due(from, to)) {
                let Some((start, fate)) = follower.fate_of_pair(from, to) else { continue };
                let is_hit = is_hit.as_ref().is_some_and(|it| it[from.index()]);
                let is_sure = !fate.is_assumed && fate.end != End::Unknown;
                let arrives = fate.end == End::Delivered && (is_sure || !is_hit);
                is_lost.set(place(from, to), !arrives);
                match fate.end {
                    _ if arrives || !is_connected(from, to) => {}
                    End::AtDeadPart(link) if is_sure => is_still_used[link.link()] = true,
                    End::AtDeadPart(link) => feared_at[link.link()] += 1,
                    _ => unsure_pairs += u64::from(!is_sure),
                }
                if damage.cut_off.lacks(from) || damage.cut_off.lacks(to) {
                    continue;
                }
                needs_detour |= is_hit;
                let is_stuck = !arrives && (is_hit || matches!(fate.end, End::AtDeadPart(_)));
                lacks_detour |= is_stuck && is_sure;
                may_lack_detour |= is_stuck;
                has_seen_detour |= is_hit && arrives;
                let planned = || funnel.into_iter().flat_map(|it| it.path(fabric, from));
                if !is_hit {
                    let new = planned().take_while(|it| !is_compared.put(it.index()));
                    let entries = new.flat_map(|input| fabric.ids(to).map(move |id| (input, id)));
                    let entries =
                        entries.filter_map(|(input, id)| follower.entry(input, (to, id), true));
                    departures.extend(entries.filter(|it| Some(it.found) != it.planned));
                }
                if let End::AtEntry(input) = fate.end
                    && !is_blamed.put(input.index())
                {
                    losing.extend(follower.entry(
                        input,
                        (to, fabric.id(to)),
                        is_compared.contains(input.index()),
                    ));
                }
                if is_sure && !is_hit {
                    let new = planned().take_while(|it| !is_planned.put(it.index()));
                    new.for_each(|it| is_bypassed[it.index()] = true);
                }
                if is_sure && arrives {
                    let path =
                        std::iter::successors(Some(start), |&it| follower.step(it, to).0.ok());
                    let new = path.take_while(|it| !is_taken.put(it.index()));
                    new.for_each(|it| is_crossed[it.index()] = true);
                }
            }
        }
        // A detour takes every pair off a dead link, so one pair that is seen there speaks for all.
        let feared = feared_at.into_iter().zip(is_still_used).filter(|&(_, is_used)| !is_used);
        unsure_pairs += feared.map(|(pairs, _)| pairs).sum::<u64>();
        is_bypassed.iter_mut().zip(&is_crossed).for_each(|(it, is_crossed)| *it &= !is_crossed);
        let (mut is_whole, mut unsure_groups) = (Vec::new(), Vec::new());
        for group in &fabric.groups {
            let mut fate = follower.fate_of_group(group);
            is_whole.push(!fate.is_lost && !fate.may_be_lost);
            unsure_groups.extend((fate.may_be_lost && !fate.is_lost).then_some(group.id));
            needs_detour |= fate.needs_detour;
            lacks_detour |= fate.lacks_detour;
            may_lack_detour |= fate.may_be_lost;
            departures.append(&mut fate.departures);
        }
        // As for pairs: if the routes have not been moved, the unread entries are as planned.
        unsure_groups.retain(|_| !lacks_detour);
        let is_delivered = |from, to| !is_lost.contains(place(from, to));
        let loss = Loss::count(fabric, &is_due, &is_delivered, &|group| is_whole[group]);
        Self {
            loss,
            unsure_pairs,
            unsure_groups,
            needs_detour,
            lacks_detour,
            may_lack_detour: may_lack_detour && !has_seen_detour,
            losing,
            departures,
            is_crossed,
            is_bypassed,
        }
    }
}
