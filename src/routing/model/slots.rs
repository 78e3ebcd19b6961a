//! The places where an exit is chosen for each destination.

use std::ops::Range;

use super::{Hop, Net, Node};
use crate::fabric::Device;
use crate::scheme::Routes;

/// A whole node, or one input of a switch that is split.
pub(in crate::routing) type Slot = usize;

/// Which type B switches choose for each input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::routing) enum Split {
    WhereKeptRoutesDiffer,
    Everywhere,
}

struct SlotFacts {
    node: Node,
    /// The reverses of the hops that lead here.
    ways_back: Range<Hop>,
    /// How many endpoints' routes begin here.
    sources: u32,
}

pub(in crate::routing) struct Slots {
    slots: Vec<SlotFacts>,
    /// By node, and one more.
    firsts: Vec<Slot>,
    /// By hop.
    after: Vec<Slot>,
    /// By endpoint.
    of_source: Vec<Option<Slot>>,
}

impl Slots {
    pub fn new<'r>(net: &Net, split: Split, kept: impl Iterator<Item = &'r Routes>) -> Self {
        let fabric = net.fabric;
        let mut is_wanted = vec![split == Split::Everywhere; fabric.device_count()];
        for (input, _) in kept.flat_map(|it| &it.funnels).flat_map(|it| it.exceptions()) {
            is_wanted[fabric.head(*input).device.index()] = true;
        }
        let mut this = Self {
            slots: Vec::new(),
            firsts: vec![0],
            after: vec![0; net.hops.len()],
            of_source: vec![None; fabric.endpoint_count()],
        };
        for node in 0..net.node_count() {
            let (device, hops) = (net.device(node), net.hops_from(node));
            let beside = fabric.outputs(device).map(|channel| fabric.head(channel).device);
            let sources: Vec<Device> = (beside.chain([device]))
                .filter(|&it| !fabric.is_switch(it) && net.home(it) == Some(node))
                .collect();
            if net.is_switch(node)
                && is_wanted[device.index()]
                && fabric.switch(device).per_port_tables
            {
                hops.for_each(|hop| this.add(net, node, hop..hop + 1, &[]));
                sources.chunks(1).for_each(|source| this.add(net, node, 0..0, source));
            } else {
                this.add(net, node, hops, &sources);
            }
            this.firsts.push(this.slots.len());
        }
        this
    }

    fn add(&mut self, net: &Net, node: Node, ways_back: Range<Hop>, sources: &[Device]) {
        let slot = self.slots.len();
        ways_back.clone().for_each(|hop| self.after[net.hops[hop].reverse] = slot);
        let mut count = 0;
        for &source in sources {
            let place = &mut self.of_source[net.fabric.endpoint_index(source)];
            count += u32::from(place.replace(slot).is_none());
        }
        self.slots.push(SlotFacts { node, ways_back, sources: count });
    }

    pub fn all(&self) -> Range<Slot> {
        0..self.slots.len()
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    pub fn node(&self, slot: Slot) -> Node {
        self.slots[slot].node
    }

    pub fn of_node(&self, node: Node) -> Range<Slot> {
        self.firsts[node]..self.firsts[node + 1]
    }

    pub fn is_split(&self, node: Node) -> bool {
        self.of_node(node).len() > 1
    }

    pub fn any_is_split(&self) -> bool {
        self.firsts.windows(2).any(|pair| pair[1] - pair[0] > 1)
    }

    pub fn after(&self, hop: Hop) -> Slot {
        self.after[hop]
    }

    /// The hops that lead to a slot.
    pub fn inputs<'a>(&self, net: &'a Net, slot: Slot) -> impl Iterator<Item = Hop> + use<'a> {
        net.hops[self.slots[slot].ways_back.clone()].iter().map(|hop| hop.reverse)
    }

    pub fn of_source(&self, net: &Net, source: Device) -> Option<Slot> {
        self.of_source[net.fabric.endpoint_index(source)]
    }

    pub fn source_count(&self, slot: Slot) -> u32 {
        self.slots[slot].sources
    }
}

/// By slot: the hop chosen for one destination, in a byte.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::routing) struct Exits(Box<[u8]>);

impl Exits {
    /// A node has at most 255 hops.
    const NONE: u8 = u8::MAX;

    pub fn none(slots: &Slots) -> Self {
        Self(vec![Self::NONE; slots.count()].into())
    }

    pub fn get(&self, net: &Net, slots: &Slots, slot: Slot) -> Option<Hop> {
        let place = Some(self.0[slot]).filter(|&place| place != Self::NONE)?;
        Some(net.hops_from(slots.node(slot)).start + usize::from(place))
    }

    pub fn set(&mut self, net: &Net, slot: Slot, hop: Hop) {
        self.0[slot] = (hop - net.hops_from(net.hops[hop].tail).start) as u8;
    }

    pub fn iter<'a>(
        &'a self,
        net: &'a Net,
        slots: &'a Slots,
    ) -> impl Iterator<Item = (Slot, Hop)> + 'a {
        slots.all().filter_map(|slot| Some((slot, self.get(net, slots, slot)?)))
    }
}
