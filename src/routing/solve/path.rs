//! Finding one path whose turns close no cycle, rearranging the order if it has to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::tree::MOST_SWITCHES;
use super::turns::{Turn, Turns};
use crate::routing::model::{Hop, Net, Node};

pub(super) struct Step {
    pub cost: u64,
    pub arrives: bool,
}

/// What a hop with a toll adds to a step: more than all else.
pub(super) const TOLL: u64 = 1 << 40;

pub(super) struct Path {
    pub hops: Vec<Hop>,
    /// These are held, for the caller to release.
    pub turns: Vec<Turn>,
}

pub(super) struct PathSearch<'a, F> {
    pub net: &'a Net<'a>,
    pub from: Node,
    /// What a turn that is out of order adds to a step.
    pub reordering_cost: u64,
    /// Whether a path that can deadlock is better than none.
    pub accepts_cycles: bool,
    /// Judges a hop after another, or as the first, and lists the turns that it needs.
    pub step: F,
}

impl<F: Fn(Option<Hop>, Hop, &mut Vec<Turn>) -> Option<Step>> PathSearch<'_, F> {
    pub fn run(&self, turns: &mut Turns) -> Option<Path> {
        /// Turns that are each possible may not be so together. Each try rules one out.
        const TRIES: usize = 8;
        for _ in 0..TRIES {
            let Some(path) = self.cheapest(turns, false) else { break };
            if turns.hold(&path.turns) {
                return Some(path);
            }
        }
        let path = self.accepts_cycles.then(|| self.cheapest(turns, true))??;
        turns.hold_regardless(&path.turns);
        Some(path)
    }

    /// Dijkstra's algorithm over hops, not nodes, as the way into a node decides the ways out.
    fn cheapest(&self, turns: &mut Turns, ignores_cycles: bool) -> Option<Path> {
        let net = self.net;
        let mut came_from: BTreeMap<Hop, Option<Hop>> = BTreeMap::new();
        let mut queue = BinaryHeap::from([Reverse((0, None, None))]);
        let mut needed = Vec::new();
        while let Some(Reverse((cost, last, before))) = queue.pop() {
            let mut has_arrived = false;
            if let Some(hop) = last {
                needed.clear();
                has_arrived = (self.step)(before, hop, &mut needed)?.arrives;
                if came_from.contains_key(&hop)
                    || !ignores_cycles && !needed.iter().all(|&turn| turns.is_possible(turn))
                {
                    continue;
                }
                came_from.insert(hop, before);
            }
            let way_back: Vec<Hop> = std::iter::successors(last, |it| came_from[it]).collect();
            let crossed: Vec<Node> =
                way_back.iter().map(|&hop| net.hops[hop].head).chain([self.from]).collect();
            if crossed.iter().filter(|&&node| net.is_switch(node)).count() > MOST_SWITCHES as usize
            {
                continue;
            }
            if has_arrived {
                return Some(self.path(way_back));
            }
            for hop in net.hops_from(crossed[0]) {
                needed.clear();
                if !crossed.contains(&net.hops[hop].head)
                    && let Some(step) = (self.step)(last, hop, &mut needed)
                {
                    let reordered = needed.iter().filter(|&&turn| !turns.is_in_order(turn)).count();
                    let cost = cost + step.cost + reordered as u64 * self.reordering_cost;
                    queue.push(Reverse((cost, Some(hop), last)));
                }
            }
        }
        None
    }

    fn path(&self, mut hops: Vec<Hop>) -> Path {
        hops.reverse();
        let (mut turns, mut last) = (Vec::new(), None);
        for &hop in &hops {
            (self.step)(last.replace(hop), hop, &mut turns);
        }
        Path { hops, turns }
    }
}
