//! Recognising meshes, tori, hypercubes and other Cartesian products, from the graph alone.
//!
//! In a product, two links that meet belong to different dimensions only if they span exactly
//! one square, and opposite sides of that square belong to the same dimension.

use fastrand::Rng;

use super::{order_by, up_down, up_then_down};
use crate::fabric::Device;
use crate::routing::model::{Hop, Net, Node};

/// Dimension after dimension, forwards and backwards, and up/down along each. None if there
/// is only one dimension.
pub(super) fn orders(net: &Net) -> Option<[Vec<Hop>; 2]> {
    let mut graph = Graph::of(net);
    (0..net.switch_count()).for_each(|corner| graph.join_around(corner));
    let dimension_of: Vec<Option<usize>> = (net.hops.iter())
        .map(|hop| graph.edge(hop.tail, hop.head).map(|edge| graph.class(edge)))
        .collect();
    let mut dimensions: Vec<usize> = dimension_of.iter().flatten().copied().collect();
    dimensions.sort_unstable();
    dimensions.dedup();
    // Each dimension at least doubles the switches.
    if !(2..=net.switch_count().max(1).ilog2() as usize).contains(&dimensions.len()) {
        return None;
    }
    let places_along = |&dimension: &usize| {
        let is_open = |hop: Hop| dimension_of[hop] == Some(dimension);
        up_down::places(net, is_open, &mut Rng::with_seed(0))
    };
    let places: Vec<Vec<usize>> = dimensions.iter().map(places_along).collect();
    Some([false, true].map(|is_backwards| {
        order_by(net, |hop| {
            let index = dimensions.partition_point(|&it| Some(it) < dimension_of[hop]);
            let stage = if is_backwards { dimensions.len() - index } else { index };
            (stage, up_then_down(net, &places[index], hop))
        })
    }))
}

/// The switches as built, so that an avoided link does not hide the shape. Parallel links are
/// one edge.
struct Graph {
    /// By switch, sorted.
    neighbours: Vec<Vec<Node>>,
    /// By switch: the number of its first edge. An edge is numbered at its lower end.
    first_edges: Vec<usize>,
    /// By edge: another of its class, or itself for the one that stands for the class.
    classes: Vec<usize>,
}

impl Graph {
    fn of(net: &Net) -> Self {
        let fabric = net.fabric;
        let beside = |switch: Device| {
            let links = fabric.outputs(switch).filter(|&it| fabric.joins_switches(it));
            let mut heads: Vec<Node> = links.map(|it| fabric.head(it).device.index()).collect();
            heads.sort_unstable();
            heads.dedup();
            heads
        };
        let neighbours: Vec<Vec<Node>> = fabric.switches().map(beside).collect();
        let mut count = 0;
        let first_edge = |beside: &Vec<Node>| {
            count += beside.len();
            count - beside.len()
        };
        let first_edges = neighbours.iter().map(first_edge).collect();
        Self { neighbours, first_edges, classes: (0..count).collect() }
    }

    fn edge(&self, one: Node, other: Node) -> Option<usize> {
        let (low, high) = (one.min(other), one.max(other));
        Some(self.neighbours.get(low)?.binary_search(&high).ok()? + self.first_edges[low])
    }

    fn class(&mut self, mut edge: usize) -> usize {
        while self.classes[edge] != edge {
            self.classes[edge] = self.classes[self.classes[edge]];
            edge = self.classes[edge];
        }
        edge
    }

    fn join(&mut self, one: (Node, Node), other: (Node, Node)) {
        if let (Some(one), Some(other)) = (self.edge(one.0, one.1), self.edge(other.0, other.1)) {
            let (one, other) = (self.class(one), self.class(other));
            self.classes[one] = other;
        }
    }

    fn join_around(&mut self, corner: Node) {
        let beside = self.neighbours[corner].clone();
        for (index, &left) in beside.iter().enumerate() {
            for &right in &beside[..index] {
                match self.far_corner(corner, left, right) {
                    Some(far) => {
                        self.join((corner, left), (right, far));
                        self.join((corner, right), (left, far));
                    }
                    None => self.join((corner, left), (corner, right)),
                }
            }
        }
    }

    /// The fourth corner, if the three are in just one square, which has no diagonal.
    fn far_corner(&self, corner: Node, left: Node, right: Node) -> Option<Node> {
        if self.edge(left, right).is_some() {
            return None;
        }
        let mut shared = (self.neighbours[left].iter().copied())
            .filter(|&far| far != corner && self.edge(right, far).is_some());
        shared.next().filter(|&far| shared.next().is_none() && self.edge(corner, far).is_none())
    }
}
