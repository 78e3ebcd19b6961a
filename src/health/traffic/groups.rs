//! Whether the members of a multicast group get its packets.

use fixedbitset::FixedBitSet;

use super::WrongEntry;
use super::follower::Follower;
use crate::fabric::{Channel, Device, Group};
use crate::scheme::MulticastTree;

/// What the tables make of one group.
#[derive(Default)]
pub(super) struct GroupFate {
    /// Whether a member misses the packets of a sender. Those in empty slots do not count.
    pub is_lost: bool,
    /// Whether one would by the planned tree, but a detour may lie in entries that were not read.
    pub may_be_lost: bool,
    /// Whether a planned tree crosses a dead part on its way to a member that works.
    pub needs_detour: bool,
    /// Whether such a member has been seen to miss the packets.
    pub lacks_detour: bool,
    /// The entries that differ from the plan, unless the group needs a detour.
    pub departures: Vec<WrongEntry>,
}

impl Follower<'_> {
    pub fn fate_of_group(&self, group: &Group) -> GroupFate {
        let (fabric, damage) = (self.fabric, self.damage);
        let is_expected = |it: Device| {
            !damage.excused.lacks(it)
                && self.routes.is_none_or(|routes| !routes.left_out.contains(&it))
        };
        let is_alive = |it: Device| is_expected(it) && !damage.cut_off.lacks(it);
        let mut fate = GroupFate::default();
        for &sender in group.senders.iter().filter(|&&it| is_expected(it)) {
            let tree = self.routes.and_then(|routes| routes.tree(fabric, group.id, sender));
            let mut is_assumed = false;
            let reached = |first| self.reached(group.id, first, tree, &mut is_assumed);
            let spreads: Vec<FixedBitSet> = fabric.outputs(sender).map(reached).collect();
            let serves = |is_due: &dyn Fn(Device) -> bool| {
                let mut members =
                    group.members.iter().filter(|&&it| it != sender && is_due(it)).peekable();
                members.peek().is_none()
                    || spreads
                        .iter()
                        .any(|reached| members.clone().all(|it| reached.contains(it.index())))
            };
            let (Some(tree), true) = (tree, is_alive(sender)) else {
                fate.is_lost |= !serves(&is_expected);
                continue;
            };
            let needed = tree.leading_to(fabric, is_alive);
            let needs_detour = needed.channels.iter().any(|&it| damage.blocked.cuts(it));
            fate.needs_detour |= needs_detour;
            if needs_detour && is_assumed && !serves(&is_alive) {
                fate.may_be_lost = true;
                fate.is_lost |= group.members.iter().any(|&it| is_expected(it) && !is_alive(it));
            } else {
                fate.is_lost |= !serves(&is_expected);
                fate.lacks_detour |= needs_detour && !serves(&is_alive);
            }
            // The branch to a member that is gone may have been taken out, or not.
            fate.departures.extend(needed.channels.iter().find_map(|&input| {
                let switch = Some(fabric.head(input).device).filter(|&it| fabric.is_switch(it))?;
                let (found, planned) =
                    (self.tables.exits(input, group.id)?, tree.exits(fabric, switch));
                let is_right = needed.exits(fabric, switch).minus(found).is_empty()
                    && found.minus(planned).is_empty();
                (!is_right).then_some(WrongEntry {
                    input,
                    id: group.id,
                    found,
                    planned: Some(planned),
                })
            }));
        }
        if fate.needs_detour {
            fate.departures.clear();
        }
        fate
    }

    /// By device: whether a packet that starts by `first` gets to it. Where an entry was not read,
    /// the packet is taken to follow the planned tree, and `is_assumed` is set.
    fn reached(
        &self,
        id: u16,
        first: Channel,
        tree: Option<&MulticastTree>,
        is_assumed: &mut bool,
    ) -> FixedBitSet {
        let fabric = self.fabric;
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
                let exits = self.tables.exits(channel, id);
                *is_assumed |= exits.is_none();
                let exits = exits.or_else(|| Some(tree?.exits(fabric, device))).unwrap_or_default();
                pending.extend(exits.iter().filter_map(|port| fabric.channel_from(device, port)));
            }
        }
        is_reached
    }
}
