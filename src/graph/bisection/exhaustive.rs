//! Trying every cut of a small graph, by branch and bound.

use crate::graph::Graph;

const MOST_NODES: usize = 100;
/// Counted in steps, not time, so that every machine gives the same answer.
const MOST_STEPS: u32 = 2_000_000;

#[derive(Default)]
pub(super) struct Outcome {
    /// By node: the best cut found below the size to beat.
    pub inside: Option<Vec<bool>>,
    /// No cut was left untried.
    pub is_complete: bool,
}

pub(super) fn smaller_cut(graph: &Graph, half: usize, size_to_beat: usize) -> Outcome {
    let count = graph.nodes().len();
    if count > MOST_NODES {
        return Outcome::default();
    }
    let mut search = Search {
        graph,
        room: [graph.weights.iter().sum::<usize>() - half, half],
        sides: vec![None; count],
        links_to: vec![[0; 2]; count],
        size_to_beat,
        steps_left: MOST_STEPS,
        inside: None,
    };
    search.place(&tightly_ordered(graph), 0);
    Outcome { inside: search.inside, is_complete: search.steps_left > 0 }
}

/// Next comes the node with most links to those before it, so that bad choices show early.
fn tightly_ordered(graph: &Graph) -> Vec<usize> {
    let mut left: Vec<usize> = graph.nodes().collect();
    let mut links_back = vec![0; left.len()];
    let next = || {
        let rank = |&at: &usize| (links_back[left[at]], graph.arcs(left[at]).len());
        let node = left.remove((0..left.len()).max_by_key(rank)?);
        graph.arcs(node).iter().for_each(|arc| links_back[arc.to()] += 1);
        Some(node)
    };
    std::iter::from_fn(next).collect()
}

/// Side 1 is the inside.
struct Search<'g> {
    graph: &'g Graph,
    /// By side: the weight that it still takes.
    room: [usize; 2],
    /// By node.
    sides: Vec<Option<usize>>,
    /// By node not yet placed: its links to each side.
    links_to: Vec<[usize; 2]>,
    size_to_beat: usize,
    steps_left: u32,
    inside: Option<Vec<bool>>,
}

impl Search<'_> {
    /// Tries both sides for each of the nodes that are `left`. `least` is a bound on the cut: the
    /// links cut so far, and for each node left the fewer of its links to either side.
    fn place(&mut self, left: &[usize], least: usize) {
        if least >= self.size_to_beat || self.steps_left == 0 {
            return;
        }
        self.steps_left -= 1;
        let Some((&node, rest)) = left.split_first() else {
            self.size_to_beat = least;
            self.inside = Some(self.sides.iter().map(|&side| side == Some(1)).collect());
            return;
        };
        let (weight, links) = (self.graph.weights[node], self.links_to[node]);
        let is_mirrored = left.len() == self.sides.len() && self.room[0] == self.room[1];
        for side in 0..if is_mirrored { 1 } else { 2 } {
            if weight > self.room[side] {
                continue;
            }
            self.room[side] -= weight;
            self.sides[node] = Some(side);
            let forced = self.count_links(node, side, 1);
            self.place(rest, least + links[1 - side].saturating_sub(links[side]) + forced);
            self.count_links(node, side, -1);
            self.sides[node] = None;
            self.room[side] += weight;
        }
    }

    /// Counts a node's links towards a side, or takes them away. It gives by how much the
    /// neighbours' smaller counts change.
    fn count_links(&mut self, node: usize, side: usize, change: isize) -> usize {
        let mut changed = 0;
        for arc in self.graph.arcs(node).iter().filter(|arc| self.sides[arc.to()].is_none()) {
            let links = &mut self.links_to[arc.to()];
            let before = links[0].min(links[1]);
            links[side] = links[side].saturating_add_signed(change);
            changed += links[0].min(links[1]).abs_diff(before);
        }
        changed
    }
}
