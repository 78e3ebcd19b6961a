//! The fewest links whose loss splits the endpoints in halves.
//!
//! That is NP-hard, so a search for good cuts is paired with proofs that no better one exists.

mod congestion;
mod exhaustive;
mod refine;

use super::Graph;
use crate::fabric::Channel;
use congestion::Congestion;
use refine::Cut;

/// How many links, besides the most congested ones, a search for a cut starts from.
const EXTRA_STARTS: usize = 12;

pub(crate) struct Bisection {
    /// The best cut found.
    pub links: Vec<Channel>,
    /// No cut has fewer links.
    pub lower_bound: usize,
    /// The endpoints on each side: as even as whole switches allow.
    pub sides: [usize; 2],
}

/// Searches for the bisection. There is none if all endpoints are on one switch.
pub(crate) fn bisect(graph: &Graph) -> Option<Bisection> {
    let (even_split, half) = most_even_split(&graph.weights);
    if half == 0 {
        return None;
    }
    let sides = [half, graph.weights.iter().sum::<usize>() - half];
    let mut search =
        Search { graph, half, best: Cut::new(graph, half, even_split).refined(), lower_bound: 1 };
    for proof in [congestion::through_hubs, congestion::between_all_pairs] {
        if !search.is_settled()
            && let Some(Congestion { lower_bound, busiest_link }) = proof(graph, sides)
        {
            search.lower_bound = search.lower_bound.max(lower_bound);
            search.start_from(busiest_link);
        }
    }
    for link in (0..graph.links.len()).step_by(graph.links.len().div_ceil(EXTRA_STARTS)) {
        search.start_from(link);
    }
    search.try_every_cut();
    let inside = &search.best.inside;
    let cut = graph.links.iter().filter(|(_, [a, b])| inside[*a] != inside[*b]);
    let links = cut.map(|&(channel, _)| channel).collect();
    Some(Bisection { links, lower_bound: search.lower_bound, sides })
}

struct Search<'g> {
    graph: &'g Graph,
    /// The weight of the lighter side.
    half: usize,
    best: Cut<'g>,
    lower_bound: usize,
}

impl Search<'_> {
    fn is_settled(&self) -> bool {
        self.best.size <= self.lower_bound
    }

    /// Tries the nodes nearer to one end of a link than to the other, which cuts a grid
    /// straight; whole subtrees; and those with every inner switch left outside.
    fn start_from(&mut self, link: usize) {
        if self.is_settled() {
            return;
        }
        let graph = self.graph;
        let ends = graph.links[link].1;
        let [near, far] = ends.map(|end| graph.hops(&[end]));
        let mut by_side: Vec<usize> = graph.nodes().collect();
        by_side.sort_by_key(|&node| (i64::from(near[node]) - i64::from(far[node]), near[node]));
        let by_subtree = graph.depth_first_order(ends[0]);
        let terminals =
            by_subtree.iter().copied().filter(|&node| graph.weights[node] > 0).collect();
        for order in [by_side, by_subtree, terminals] {
            if self.is_settled() {
                return;
            }
            let cut = Cut::new(graph, self.half, self.filled_from(&order)).refined();
            if cut.score() < self.best.score() {
                self.best = cut;
            }
        }
    }

    fn filled_from(&self, order: &[usize]) -> Vec<bool> {
        let (mut inside, mut room) = (vec![false; self.graph.nodes().len()], self.half);
        for &node in order {
            if room > 0 && self.graph.weights[node] <= room {
                inside[node] = true;
                room -= self.graph.weights[node];
            }
        }
        inside
    }

    fn try_every_cut(&mut self) {
        if self.is_settled() {
            return;
        }
        let outcome = exhaustive::smaller_cut(self.graph, self.half, self.best.size);
        if let Some(inside) = outcome.inside {
            self.best = Cut::new(self.graph, self.half, inside);
        }
        if outcome.is_complete {
            self.lower_bound = self.best.size;
        }
    }
}

/// The heaviest set of nodes that has at most half the weight, and its weight.
fn most_even_split(weights: &[usize]) -> (Vec<bool>, usize) {
    let half = weights.iter().sum::<usize>() / 2;
    // By sum: the last node of the first set found to weigh that much.
    let mut last: Vec<Option<usize>> = vec![None; half + 1];
    let mut heaviest = 0;
    for (node, &weight) in weights.iter().enumerate().filter(|&(_, &weight)| weight > 0) {
        for sum in (weight..=half.min(heaviest + weight)).rev() {
            if last[sum].is_none() && (sum == weight || last[sum - weight].is_some()) {
                last[sum] = Some(node);
                heaviest = heaviest.max(sum);
            }
        }
        if heaviest == half {
            break;
        }
    }
    let (mut inside, mut sum) = (vec![false; weights.len()], heaviest);
    while let Some(node) = last[sum] {
        inside[node] = true;
        sum -= weights[node];
    }
    (inside, heaviest)
}
