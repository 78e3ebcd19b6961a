//! The fabric as a graph, and the figures that hold whatever the routes are.

mod bisection;
mod connectivity;
mod dimensions;
mod distance;
mod planes;
mod sets;
mod tally;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

pub(crate) use bisection::bisect;
pub(crate) use connectivity::{link_connectivity, switch_connectivity};
pub(crate) use dimensions::link_dimensions;
pub(crate) use distance::distances;
pub(crate) use planes::{PlaneSet, Planes};
pub(crate) use sets::Sets;
pub(crate) use tally::Tally;

use crate::fabric::{Channel, Device, Fabric};

/// The distance to a node that no path leads to.
pub(crate) const UNREACHED: u32 = u32::MAX;

/// A fabric as an undirected graph. The nodes are the switches, then the endpoints that do not
/// hang off exactly one switch. Every other endpoint only adds weight to its switch. An endpoint
/// that forwards counts as a switch with that one endpoint on it.
pub(crate) struct Graph {
    pub switch_count: usize,
    /// By node.
    pub devices: Vec<Device>,
    /// By node: how many endpoints it stands for.
    pub weights: Vec<usize>,
    /// By device: its own node, or its switch's.
    pub homes: Vec<usize>,
    /// By link: its first channel, and the nodes at that channel's tail and head.
    pub links: Vec<(Channel, [usize; 2])>,
    /// By node.
    arcs: Vec<Vec<Arc>>,
}

/// A link as seen from one of its nodes.
#[derive(Clone, Copy)]
pub(crate) struct Arc {
    to: u32,
    link: u32,
}

impl Arc {
    pub fn to(self) -> usize {
        self.to as usize
    }

    pub fn link(self) -> usize {
        self.link as usize
    }
}

impl Graph {
    pub fn new(fabric: &Fabric) -> Self {
        Self::with_homes(fabric, only_switch)
    }

    /// As `new`, but an endpoint is also a node if its switch is on another card.
    #[cfg(feature = "pictures")]
    pub fn keeping_cards_apart(fabric: &Fabric) -> Self {
        Self::with_homes(fabric, |fabric, endpoint| {
            only_switch(fabric, endpoint)
                .filter(|&it| fabric.slot_of(it) == fabric.slot_of(endpoint))
        })
    }

    /// The graph that has one node for each of the `groups` of nodes. It serves to lay them out, so
    /// every node counts as a switch.
    #[cfg(feature = "pictures")]
    pub fn merged(&self, groups: &[Vec<usize>]) -> Self {
        let mut group_of = vec![0; self.devices.len()];
        for (group, nodes) in groups.iter().enumerate() {
            nodes.iter().for_each(|&node| group_of[node] = group);
        }
        let links = self.links.iter().map(|&(link, ends)| (link, ends.map(|end| group_of[end])));
        let links = Vec::from_iter(links.filter(|(_, [a, b])| a != b));
        Self {
            switch_count: groups.len(),
            devices: groups.iter().map(|nodes| self.devices[nodes[0]]).collect(),
            weights: groups.iter().map(|it| it.iter().map(|&it| self.weights[it]).sum()).collect(),
            homes: self.homes.iter().map(|&node| group_of[node]).collect(),
            arcs: arcs_of(groups.len(), &links),
            links,
        }
    }

    fn with_homes(fabric: &Fabric, switch_of: fn(&Fabric, Device) -> Option<Device>) -> Self {
        let mut devices: Vec<Device> = fabric.switches().chain(fabric.forwarders()).collect();
        let switch_count = devices.len();
        let mut homes: Vec<usize> = (0..fabric.switch_count()).collect();
        let mut weights = vec![0; switch_count];
        for endpoint in fabric.endpoints() {
            let own = devices[..switch_count].binary_search(&endpoint).ok();
            let home =
                own.or(switch_of(fabric, endpoint).map(Device::index)).unwrap_or(devices.len());
            if home == devices.len() {
                devices.push(endpoint);
                weights.push(0);
            }
            weights[home] += 1;
            homes.push(home);
        }
        let ends =
            |link| [fabric.tail(link), fabric.head(link)].map(|end| homes[end.device.index()]);
        let links: Vec<(Channel, [usize; 2])> =
            fabric.links().map(|link| (link, ends(link))).filter(|(_, [a, b])| a != b).collect();
        let arcs = arcs_of(devices.len(), &links);
        Self { switch_count, devices, weights, homes, links, arcs }
    }

    pub fn nodes(&self) -> std::ops::Range<usize> {
        0..self.devices.len()
    }

    pub fn is_switch(&self, node: usize) -> bool {
        node < self.switch_count
    }

    pub fn arcs(&self, node: usize) -> &[Arc] {
        &self.arcs[node]
    }

    /// One arc to each neighbour, by rising node.
    pub fn distinct_arcs(&self, node: usize) -> Vec<Arc> {
        let mut arcs = self.arcs[node].clone();
        arcs.sort_by_key(|arc| arc.to);
        arcs.dedup_by_key(|arc| arc.to);
        arcs
    }

    /// The nodes that stand for endpoints.
    pub fn terminals(&self) -> Vec<usize> {
        self.nodes().filter(|&node| self.weights[node] > 0).collect()
    }

    /// By node: the endpoints that it stands for.
    pub fn residents(&self, fabric: &Fabric) -> Vec<Vec<Device>> {
        let mut residents = vec![Vec::new(); self.devices.len()];
        fabric.endpoints().for_each(|it| residents[self.homes[it.index()]].push(it));
        residents
    }

    /// By node: the links that a packet from `source` crosses to get there.
    pub fn packet_hops(&self, source: usize) -> Vec<u32> {
        self.search(&[source], |node| node == source || self.is_switch(node))
    }

    /// By node: the links to the nearest of `sources`, through endpoints too.
    pub fn hops(&self, sources: &[usize]) -> Vec<u32> {
        self.search(sources, |_| true)
    }

    /// How many of the `hops` between two nodes join two switches.
    pub fn switch_hops(&self, ends: [usize; 2], hops: u32) -> u32 {
        hops.saturating_sub(ends.map(|end| u32::from(!self.is_switch(end))).iter().sum())
    }

    fn search(&self, sources: &[usize], forwards: impl Fn(usize) -> bool) -> Vec<u32> {
        let mut hops = vec![UNREACHED; self.devices.len()];
        sources.iter().for_each(|&source| hops[source] = 0);
        let mut pending = VecDeque::with_capacity(hops.len());
        pending.extend(sources);
        while let Some(node) = pending.pop_front() {
            if !forwards(node) {
                continue;
            }
            for arc in self.arcs(node) {
                if hops[arc.to()] == UNREACHED {
                    hops[arc.to()] = hops[node] + 1;
                    pending.push_back(arc.to());
                }
            }
        }
        hops
    }

    /// Every node, each followed by those first reached through it.
    pub fn depth_first_order(&self, root: usize) -> Vec<usize> {
        let mut seen = vec![false; self.devices.len()];
        let (mut order, mut pending) = (Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                order.push(node);
                pending.extend(self.arcs(node).iter().rev().map(|arc| arc.to()));
            }
        }
        order
    }
}

fn arcs_of(node_count: usize, links: &[(Channel, [usize; 2])]) -> Vec<Vec<Arc>> {
    let mut arcs = vec![Vec::new(); node_count];
    for (link, &(_, [a, b])) in (0..).zip(links) {
        arcs[a].push(Arc { to: b as u32, link });
        arcs[b].push(Arc { to: a as u32, link });
    }
    arcs
}

fn only_switch(fabric: &Fabric, endpoint: Device) -> Option<Device> {
    let mut neighbours = fabric.outputs(endpoint).map(|channel| fabric.head(channel).device);
    let first = neighbours.next()?;
    (fabric.is_switch(first) && neighbours.all(|other| other == first)).then_some(first)
}
