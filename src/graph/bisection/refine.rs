//! Improving a cut by moving one node at a time (Fiduccia and Mattheyses, 1982).

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::graph::Graph;

/// A pass gives up after this many moves without a better cut.
const PATIENCE: usize = 300;

/// Nodes wait in three queues, so that a move can be chosen to restore the balance.
const INSIDE: usize = 0;
const OUTSIDE: usize = 1;
const WEIGHTLESS: usize = 2;

pub(super) struct Cut<'g> {
    graph: &'g Graph,
    /// What the inside should weigh.
    goal: usize,
    weight: usize,
    /// By node.
    pub inside: Vec<bool>,
    /// Links with one end inside.
    pub size: usize,
    /// By node: how much smaller the cut gets if it changes sides.
    gains: Vec<isize>,
}

impl<'g> Cut<'g> {
    pub fn new(graph: &'g Graph, goal: usize, inside: Vec<bool>) -> Self {
        let gains = graph.nodes().map(|node| -(graph.arcs(node).len() as isize)).collect();
        let mut cut =
            Self { graph, goal, weight: 0, inside: vec![false; inside.len()], size: 0, gains };
        graph.nodes().filter(|&node| inside[node]).for_each(|node| cut.flip(node));
        cut
    }

    /// How good the cut is: first its imbalance, then its size. Lower is better.
    pub fn score(&self) -> (usize, usize) {
        (self.weight.abs_diff(self.goal), self.size)
    }

    pub fn refined(mut self) -> Self {
        while self.improve() {}
        self
    }

    /// Moves each node at most once, even for the worse, and returns to the best cut seen.
    fn improve(&mut self) -> bool {
        let mut queues: [BinaryHeap<(isize, usize)>; 3] = Default::default();
        self.graph
            .nodes()
            .for_each(|node| queues[self.queue_of(node)].push((self.gains[node], node)));
        let mut has_moved = vec![false; self.inside.len()];
        let (mut moves, mut best, mut moves_to_best) = (Vec::new(), self.score(), 0);
        while moves.len() < moves_to_best + PATIENCE
            && let Some(node) = self.next_move(&mut queues, &has_moved)
        {
            self.flip(node);
            has_moved[node] = true;
            moves.push(node);
            for other in self.graph.arcs(node).iter().map(|arc| arc.to()) {
                queues[self.queue_of(other)].push((self.gains[other], other));
            }
            if self.score() < best {
                (best, moves_to_best) = (self.score(), moves.len());
            }
        }
        moves[moves_to_best..].iter().for_each(|&node| self.flip(node));
        moves_to_best > 0
    }

    fn next_move(
        &self,
        queues: &mut [BinaryHeap<(isize, usize)>; 3],
        has_moved: &[bool],
    ) -> Option<usize> {
        let is_stale = |&(gain, node): &(isize, usize)| has_moved[node] || gain != self.gains[node];
        for queue in queues.iter_mut() {
            while queue.peek().is_some_and(is_stale) {
                queue.pop();
            }
        }
        let allowed: &[usize] = match self.weight.cmp(&self.goal) {
            Ordering::Less => &[OUTSIDE, WEIGHTLESS],
            Ordering::Equal => &[INSIDE, OUTSIDE, WEIGHTLESS],
            Ordering::Greater => &[INSIDE, WEIGHTLESS],
        };
        allowed.iter().filter_map(|&queue| queues[queue].peek()).max().map(|&(_, node)| node)
    }

    fn queue_of(&self, node: usize) -> usize {
        match (self.graph.weights[node], self.inside[node]) {
            (0, _) => WEIGHTLESS,
            (_, true) => INSIDE,
            (_, false) => OUTSIDE,
        }
    }

    fn flip(&mut self, node: usize) {
        self.size = self.size.saturating_add_signed(-self.gains[node]);
        self.gains[node] = -self.gains[node];
        self.inside[node] = !self.inside[node];
        let weight = self.graph.weights[node];
        self.weight = if self.inside[node] { self.weight + weight } else { self.weight - weight };
        for other in self.graph.arcs(node).iter().map(|arc| arc.to()) {
            self.gains[other] += if self.inside[other] == self.inside[node] { -2 } else { 2 };
        }
    }
}
