//! Recognising the two planes of a dual star, from the graph alone.
//!
//! The payload cards are the nodes that hold endpoints and have fewer neighbours than any of their
//! neighbours. The other switches are the hubs. Linked hubs are of one plane, unless some card
//! would then have all its uplinks in that plane.

use super::{Graph, Sets};
use crate::fabric::{Device, Fabric};

/// None, one or both of the planes 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PlaneSet(u8);

impl PlaneSet {
    pub const NONE: Self = Self(0);
    pub const BOTH: Self = Self(0b11);

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, plane: usize) -> bool {
        self.0 & 1 << plane != 0
    }

    /// The plane, if there is just one.
    pub fn only(self) -> Option<usize> {
        (0..2).find(|&plane| self.0 == 1 << plane)
    }
}

impl FromIterator<Self> for PlaneSet {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, Self::with)
    }
}

/// The plane of each hub of a dual star.
pub(crate) struct Planes {
    /// By device.
    planes: Vec<PlaneSet>,
}

impl Planes {
    /// The planes, if the hubs form two and most endpoints are on cards with uplinks to both.
    pub fn find(fabric: &Fabric) -> Option<Self> {
        let graph = Graph::new(fabric);
        let (neighbours, weights) = without_branches(&graph);
        let is_card = |node: usize| {
            let is_smaller = |&other: &usize| neighbours[node].len() < neighbours[other].len();
            weights[node] > 0
                && !neighbours[node].is_empty()
                && (!graph.is_switch(node) || neighbours[node].iter().all(is_smaller))
        };
        let (cards, mut hubs): (Vec<usize>, Vec<usize>) =
            graph.nodes().partition(|&it| is_card(it));
        hubs.retain(|&hub| graph.is_switch(hub) && !neighbours[hub].is_empty());
        let is_hub = |node: &usize| hubs.binary_search(node).is_ok();
        let uplinks =
            |&card: &usize| Vec::from_iter(neighbours[card].iter().copied().filter(is_hub));
        let mut uplinks = Vec::from_iter(cards.iter().map(uplinks));
        let served = cards.iter().zip(&uplinks).filter(|(_, it)| it.len() > 1);
        let served: usize = served.map(|(&card, _)| weights[card]).sum();
        uplinks.retain(|hubs| hubs.len() > 1);
        if uplinks.len() < 2 || 3 * served < 2 * fabric.endpoint_count() {
            return None;
        }
        let mut sets = Sets::new(graph.devices.len());
        for &hub in &hubs {
            for &other in neighbours[hub].iter().filter(|&it| *it > hub && is_hub(it)) {
                let both = [sets.lowest(hub), sets.lowest(other)];
                let mut is_inside = |hub: &usize| both.contains(&sets.lowest(*hub));
                if both[0] != both[1] && !uplinks.iter().any(|it| it.iter().all(&mut is_inside)) {
                    sets.join(hub, other);
                }
            }
        }
        let (mut planes, mut firsts) = (vec![PlaneSet::NONE; fabric.device_count()], Vec::new());
        for &hub in &hubs {
            let first = sets.lowest(hub);
            firsts.extend((first == hub).then_some(hub));
            let plane = firsts.iter().take(2).position(|&it| it == first)?;
            planes[hub] = PlaneSet(1 << plane);
        }
        (firsts.len() == 2).then_some(Self { planes })
    }

    /// The plane that a hub is in. Any other device is in none.
    pub fn of(&self, device: Device) -> PlaneSet {
        self.planes[device.index()]
    }
}

/// By node: its neighbours and its endpoints, once each switch with a single neighbour has been
/// merged into that neighbour.
fn without_branches(graph: &Graph) -> (Vec<Vec<usize>>, Vec<usize>) {
    let beside = |node| Vec::from_iter(graph.distinct_arcs(node).iter().map(|arc| arc.to()));
    let mut neighbours = Vec::from_iter(graph.nodes().map(beside));
    let mut weights = graph.weights.clone();
    let mut pending = Vec::from_iter(graph.nodes());
    while let Some(node) = pending.pop() {
        if let [parent] = neighbours[node][..] {
            neighbours[node].clear();
            neighbours[parent].retain(|&it| it != node);
            weights[parent] += std::mem::take(&mut weights[node]);
            pending.push(parent);
        }
    }
    (neighbours, weights)
}
