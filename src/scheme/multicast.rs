//! Checks multicast trees.

use std::collections::{BTreeMap, BTreeSet};

use super::MulticastTree;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device, Fabric, Group, PortSet};

/// How a tree crosses a switch.
#[derive(Clone, Copy)]
struct Crossing {
    input: Channel,
    outputs: PortSet,
}

impl MulticastTree {
    /// `multicast 0x80 from adc0`
    pub(crate) fn name(&self, fabric: &Fabric) -> String {
        let id = fabric.width.show(fabric.groups[self.group].id);
        format!("multicast {id} from {}", fabric.name(self.sender))
    }

    /// Each channel that leaves a switch, after the one that feeds it.
    pub(crate) fn turns<'a>(
        &'a self,
        fabric: &'a Fabric,
    ) -> impl Iterator<Item = (Channel, Channel)> + 'a {
        let mut inputs: BTreeMap<Device, Channel> = BTreeMap::new();
        self.channels.iter().filter_map(move |&channel| {
            inputs.insert(fabric.head(channel).device, channel);
            let from = Some(fabric.tail(channel).device).filter(|&it| fabric.is_switch(it))?;
            Some((*inputs.get(&from)?, channel))
        })
    }

    /// The ports by which the tree leaves a switch.
    pub(crate) fn exits(&self, fabric: &Fabric, switch: Device) -> PortSet {
        let tails = self.channels.iter().map(|&channel| fabric.tail(channel));
        tails.filter(|end| end.device == switch).map(|end| end.port).collect()
    }

    /// The tree without the branches that lead to none of the endpoints that it `serves`.
    pub(crate) fn leading_to(&self, fabric: &Fabric, serves: impl Fn(Device) -> bool) -> Self {
        let (mut channels, mut feeders) = (Vec::new(), BTreeSet::new());
        for &channel in self.channels.iter().rev() {
            let next = fabric.head(channel).device;
            if feeders.contains(&next) || !fabric.is_switch(next) && serves(next) {
                feeders.insert(fabric.tail(channel).device);
                channels.push(channel);
            }
        }
        channels.reverse();
        Self { channels, ..*self }
    }

    /// Puts each channel after the one that feeds it. Those that nothing feeds go last.
    pub(crate) fn arrange(&mut self, fabric: &Fabric) {
        let mut leaving: BTreeMap<Device, Vec<Channel>> = BTreeMap::new();
        self.channels.sort_unstable_by_key(|&channel| fabric.tail(channel));
        self.channels.dedup();
        for channel in self.channels.drain(..) {
            leaving.entry(fabric.tail(channel).device).or_default().push(channel);
        }
        self.channels = leaving.remove(&self.sender).unwrap_or_default();
        let mut done = 0;
        while let Some(&input) = self.channels.get(done) {
            self.channels.extend(leaving.remove(&fabric.head(input).device).unwrap_or_default());
            done += 1;
        }
        self.channels.extend(leaving.into_values().flatten());
    }
}

/// One fault for each group whose trees do not do its job, for all but the endpoints `left_out`.
pub(super) fn faults(
    fabric: &Fabric,
    trees: &[MulticastTree],
    left_out: &[Device],
) -> Vec<Diagnostic> {
    let fault = |(index, group): (usize, &Group)| {
        let cause = check_group(fabric, &group.without(left_out), of_group(trees, index)).err()?;
        let message = format!("multicast {}: {cause}", fabric.width.show(group.id));
        let fault = Diagnostic::error("multicast", message).at(fabric.group_declaration(group), "");
        Some(fault.help("compute the trees again for this fabric"))
    };
    fabric.groups.iter().enumerate().filter_map(fault).collect()
}

/// The trees of one group, out of `trees` that are sorted by group.
pub(super) fn of_group(trees: &[MulticastTree], group: usize) -> &[MulticastTree] {
    let start = trees.partition_point(|tree| tree.group < group);
    &trees[start..start + trees[start..].partition_point(|tree| tree.group == group)]
}

/// Checks one group's trees, which are sorted by sender. The error is the first cause found.
pub(crate) fn check_group(
    fabric: &Fabric,
    group: &Group,
    trees: &[MulticastTree],
) -> Result<(), String> {
    if let Some([tree, _]) = trees.array_windows().find(|[one, next]| one.sender == next.sender) {
        return Err(format!("`{}` has two trees", fabric.name(tree.sender)));
    }
    let mut crossings = Vec::new();
    for &sender in &group.senders {
        let tree = trees.binary_search_by_key(&sender, |tree| tree.sender).ok();
        let channels = tree.map_or(&[][..], |at| &trees[at].channels);
        let crossed = follow(fabric, group, sender, channels).map_err(|cause| match tree {
            Some(_) => format!("the tree from `{}` {cause}", fabric.name(sender)),
            None => format!("`{}` has no tree", fabric.name(sender)),
        })?;
        crossings.extend(crossed.into_iter().map(|(switch, crossing)| (switch, sender, crossing)));
    }
    crossings.sort_by_key(|&(switch, ..)| switch);
    crossings.chunk_by(|one, next| one.0 == next.0).try_for_each(|it| check_mask(fabric, it))
}

/// The switches that a sender's tree crosses, if it gives each other member one copy.
fn follow(
    fabric: &Fabric,
    group: &Group,
    sender: Device,
    channels: &[Channel],
) -> Result<BTreeMap<Device, Crossing>, String> {
    let mut reached: BTreeMap<Device, Crossing> = BTreeMap::new();
    for (index, &channel) in channels.iter().enumerate() {
        let (from, to) = (fabric.tail(channel), fabric.head(channel).device);
        match reached.get_mut(&from.device).filter(|_| fabric.is_switch(from.device)) {
            Some(crossing) => crossing.outputs.insert(from.port),
            None if index == 0 && from.device == sender => {}
            None => return Err(format!("cannot get to `{}`", fabric.channel_name(channel))),
        }
        let is_member = to != sender && group.members.binary_search(&to).is_ok();
        if !fabric.is_switch(to) && !is_member {
            return Err(format!("gives `{}` a copy that it should not get", fabric.name(to)));
        }
        if reached.insert(to, Crossing { input: channel, outputs: PortSet::default() }).is_some() {
            return Err(format!("reaches `{}` twice", fabric.name(to)));
        }
    }
    if let Some(&missed) =
        group.members.iter().find(|&&it| it != sender && !reached.contains_key(&it))
    {
        return Err(format!("does not reach `{}`", fabric.name(missed)));
    }
    reached.retain(|&device, _| fabric.is_switch(device));
    Ok(reached)
}

/// A switch with one mask for all inputs sends on all its ports but the one that the packet
/// came in by (RapidIO 4.1 Part 11, §2.2). `crossings` holds one switch's, with their senders.
fn check_mask(fabric: &Fabric, crossings: &[(Device, Device, Crossing)]) -> Result<(), String> {
    let device = crossings[0].0;
    let switch = fabric.switch(device);
    if switch.per_port_tables && switch.model.facts().has_per_port_masks {
        return check_input_masks(fabric, crossings);
    }
    let mask = crossings.iter().fold(PortSet::default(), |mask, (.., it)| mask.union(it.outputs));
    let differs = |it: &Crossing| mask.without(fabric.head(it.input).port) != it.outputs;
    let Some((_, sender, crossing)) = crossings.iter().find(|(.., it)| differs(it)) else {
        return Ok(());
    };
    Err(format!(
        "`{}` has one mask for all senders, with ports {mask}, but the tree from `{}` leaves by {}",
        fabric.name(device),
        fabric.name(*sender),
        crossing.outputs
    ))
}

/// Checks a switch with a mask for each input, which still cannot tell apart two senders that come
/// in by one port.
fn check_input_masks(
    fabric: &Fabric,
    crossings: &[(Device, Device, Crossing)],
) -> Result<(), String> {
    let mut firsts: BTreeMap<Channel, (Device, PortSet)> = BTreeMap::new();
    for &(switch, sender, Crossing { input, outputs }) in crossings {
        let (first, mask) = *firsts.entry(input).or_insert((sender, outputs));
        if mask != outputs {
            return Err(format!(
                "the trees from `{}` and `{}` enter `{}` by port {}, but leave it differently",
                fabric.name(first),
                fabric.name(sender),
                fabric.name(switch),
                fabric.head(input).port
            ));
        }
    }
    Ok(())
}
