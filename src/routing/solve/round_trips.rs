//! Drawing a route onto the plane of a dual star that the route back takes.

use super::Solution;
use super::tree::Tree;
use crate::fabric::{Device, Flow};
use crate::graph::{PlaneSet, Planes};
use crate::routing::model::{Hop, Problem, Slot};

/// The round trips that are to stay on one plane.
pub(super) struct RoundTrips {
    /// By node.
    planes: Vec<PlaneSet>,
    /// By endpoint.
    target_of: Vec<Option<usize>>,
    /// By target: each source, and the member that it has a round trip with.
    pairs: Vec<Vec<(Device, Device)>>,
    /// What it gains to bring one round trip onto one plane.
    worth: f64,
    /// Whether a slot whose routes back are divided evenly is drawn to one plane all the same.
    pub breaks_ties: bool,
    /// By slot, for the open tree: how many of its routes have their way back on each plane alone.
    wishes: Vec<[u32; 2]>,
}

impl RoundTrips {
    /// The pairs that have one of `flows` in each direction, or all pairs if there are no flows.
    pub fn new(problem: &Problem, planes: &Planes, flows: &[Flow], worth: f64) -> Self {
        let Problem { net, demand, .. } = problem;
        let fabric = net.fabric;
        let is_flow = |pair| flows.binary_search_by_key(&pair, |it| (it.from, it.to)).is_ok();
        let counts = |&(one, other): &(Device, Device)| {
            flows.is_empty() || is_flow((one, other)) && is_flow((other, one))
        };
        let (mut target_of, mut pairs) = (vec![None; fabric.endpoint_count()], Vec::new());
        for (index, target) in demand.targets.iter().enumerate() {
            let mut own = Vec::new();
            for &member in &target.members {
                target_of[fabric.endpoint_index(member)] = Some(index);
                let sources = demand.sources(fabric, member).into_iter();
                own.extend(sources.map(|source| (source, member)).filter(counts));
            }
            pairs.push(own);
        }
        let planes = (0..net.node_count()).map(|node| planes.of(net.device(node))).collect();
        Self { planes, target_of, pairs, worth, breaks_ties: true, wishes: Vec::new() }
    }

    /// The planes that the route between two endpoints crosses.
    fn crossed(&self, solution: &Solution, from: Device, to: Device) -> PlaneSet {
        let Problem { net, slots, .. } = solution.problem;
        let target = self.target_of[net.fabric.endpoint_index(to)];
        let Some((target, first)) = target.zip(slots.of_source(net, from)) else {
            return PlaneSet::NONE;
        };
        let next = |&slot: &Slot| Some(slots.after(solution.exits[target].get(net, slots, slot)?));
        let way = std::iter::successors(Some(first), next);
        way.map(|slot| self.planes[slots.node(slot)]).collect()
    }

    /// How many ordered pairs need both planes to get there and back.
    pub fn on_both_planes(&self, solution: &Solution) -> usize {
        let needs_both = |&&(from, to): &&(Device, Device)| {
            self.crossed(solution, from, to).with(self.crossed(solution, to, from))
                == PlaneSet::BOTH
        };
        self.pairs.iter().flatten().filter(needs_both).count()
    }

    /// Notes which planes the routes of a tree should take.
    pub fn open(&mut self, solution: &Solution, tree: &Tree) {
        let Problem { net, slots, .. } = solution.problem;
        let mut wishes = vec![[0; 2]; slots.count()];
        for &(source, member) in &self.pairs[tree.target] {
            let back = self.crossed(solution, member, source).only();
            if let Some((slot, plane)) = slots.of_source(net, source).zip(back) {
                wishes[slot][plane] += 1;
            }
        }
        for slot in slots.all() {
            // Two cards that use both planes alike have no reason to prefer either, so they agree
            // on one by their numbers. That also shares the pairs of cards out evenly.
            let [first, second] = wishes[slot];
            if self.breaks_ties && first == second {
                wishes[slot] = [0; 2];
                wishes[slot][(slots.node(slot) + tree.root) % 2] = first + second;
            }
        }
        for (slot, hop) in tree.exits().rev() {
            let (own, next) = (wishes[slot], &mut wishes[slots.after(hop)]);
            *next = [next[0] + own[0], next[1] + own[1]];
        }
        self.wishes = wishes;
    }

    /// What it gains if a slot of the open tree leaves by `new` in place of `old`.
    pub fn gain(&self, tree: &Tree, slot: Slot, old: Hop, new: Hop) -> f64 {
        let Problem { net, slots, .. } = tree.problem;
        let split_by = |exit: Hop| {
            let hops = tree.way(slots.after(exit)).map(|(_, hop)| hop).chain([exit]);
            let nodes = hops.map(|hop| net.hops[hop].head).chain([slots.node(slot)]);
            let crossed: PlaneSet = nodes.map(|node| self.planes[node]).collect();
            let misses = (0..2).filter(|&plane| crossed.contains(1 - plane));
            f64::from(misses.map(|plane| self.wishes[slot][plane]).sum::<u32>())
        };
        (split_by(old) - split_by(new)) * self.worth
    }
}
