//! The routes that a fabric's tables carry.

use fixedbitset::FixedBitSet;

use crate::chip::Network;
use crate::fabric::{Channel, Device};
use crate::scheme::{Funnel, MulticastTree, Routes};

/// The routes and trees that the images deliver over the links that are open, for the pairs and
/// senders that `wanted` has. A sender with several ports is tried by its port in `wanted` first.
/// Nothing is checked, so the result may be able to deadlock.
pub(crate) fn routes_held(
    network: Network<'_>,
    wanted: &Routes,
    is_open: &dyn Fn(Channel) -> bool,
) -> Routes {
    let fabric = network.fabric;
    let funnel = |to: Device| funnel_held(network, to, wanted.to(fabric, to), is_open);
    let tree = |wanted: &MulticastTree| {
        let group = &fabric.groups[wanted.group];
        let mut starts =
            wanted.channels.first().copied().into_iter().chain(fabric.outputs(wanted.sender));
        starts.find_map(|first| {
            let spread = network.spread(first, group.id, is_open);
            let is_tree = !spread.has_loop() && spread.copies.values().all(|&count| count == 1);
            let crossed = spread.crossings.iter().map(|it| it.channel).filter(|&it| is_open(it));
            let tree = MulticastTree { channels: crossed.collect(), ..*wanted };
            let is_member = |it: Device| it != wanted.sender && group.members.contains(&it);
            let tree = tree.leading_to(fabric, is_member);
            (is_tree && !tree.channels.is_empty()).then_some(tree)
        })
    };
    Routes {
        remarks: Default::default(),
        funnels: fabric.endpoints().map(funnel).collect(),
        trees: wanted.trees.iter().filter_map(tree).collect(),
        left_out: wanted.left_out.clone(),
    }
}

fn funnel_held(
    network: Network<'_>,
    destination: Device,
    wanted: &Funnel,
    is_open: &dyn Fn(Channel) -> bool,
) -> Funnel {
    let (fabric, id) = (network.fabric, network.fabric.id(destination));
    let mut funnel = Funnel::empty(fabric);
    // The channels from which packets are known to arrive.
    let mut arrives = FixedBitSet::with_capacity(fabric.channel_count());
    arrives.extend(fabric.outputs(destination).map(|it| it.reverse().index()));
    // The ranges of a forwarding endpoint cannot be read. They are taken to carry `wanted`.
    let mut forwarded = FixedBitSet::with_capacity(fabric.channel_count());
    if fabric.has_forwarders() {
        let channels = fabric.endpoints().flat_map(|source| wanted.path(fabric, source));
        forwarded.extend(
            channels.filter(|&it| fabric.is_forwarder(fabric.head(it).device)).map(Channel::index),
        );
    }
    let next = |&input: &Channel| match forwarded.contains(input.index()) {
        true => wanted.next(fabric, input),
        false => network.next(input, id),
    };
    for source in fabric.endpoints() {
        let Some(usual) = wanted.first(fabric, source) else { continue };
        let way_from = |first: Channel| {
            let mut way = Vec::new();
            let path = std::iter::successors(Some(first), next).take(fabric.device_count());
            for channel in path.take_while(|&it| is_open(it)) {
                way.push(channel);
                if arrives.contains(channel.index()) {
                    return Some(way);
                }
            }
            None
        };
        let Some(way) = [usual].into_iter().chain(fabric.outputs(source)).find_map(way_from) else {
            continue;
        };
        funnel.set_start(fabric, source, Some(fabric.tail(way[0]).port));
        for &[input, output] in way.array_windows() {
            let exit = fabric.tail(output);
            match funnel.exit(exit.device) {
                None => funnel.set_exit(exit.device, exit.port),
                Some(usual) if usual != exit.port => funnel.set_exception(input, exit.port),
                Some(_) => {}
            }
            arrives.insert(input.index());
        }
    }
    funnel
}
