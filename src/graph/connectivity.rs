//! How many independent paths join the worst-served pair of endpoints.
//!
//! Terminals are taken one at a time, and each needs paths only to the *set* of switches taken
//! before it (S. Even, 1975), so that most searches end a few links away.

use std::collections::{BTreeSet, VecDeque};

use super::Graph;

const UNLIMITED: u32 = u32::MAX / 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unshared {
    Links,
    Switches,
}

/// Paths that share no link. None if every endpoint hangs off the same switch.
pub(crate) fn link_connectivity(graph: &Graph) -> Option<usize> {
    connectivity(graph, Unshared::Links)
}

/// Paths that share no switch between their ends.
pub(crate) fn switch_connectivity(graph: &Graph) -> Option<usize> {
    connectivity(graph, Unshared::Switches)
}

fn connectivity(graph: &Graph, unshared: Unshared) -> Option<usize> {
    let terminals = distinct_terminals(graph);
    let mut network = Network::new(graph, unshared);
    let degrees = terminals.iter().map(|&terminal| network.neighbours[terminal].len());
    if terminals.len() < 2 {
        return None;
    }
    let mut fewest = degrees.min()?;
    let mut is_taken = vec![false; 2 * graph.nodes().len()];
    let mut switches_taken = 0;
    for (place, &terminal) in terminals.iter().enumerate() {
        let enough = if unshared == Unshared::Links { 1 } else { fewest };
        if switches_taken >= enough {
            fewest = network.paths(terminal, |vertex| is_taken[vertex], fewest);
        } else {
            for &earlier in &terminals[..place] {
                fewest = network.paths_between(graph, terminal, earlier, fewest);
            }
        }
        if graph.is_switch(terminal) {
            is_taken[exit(terminal)] = true;
            switches_taken += 1;
        }
    }
    Some(fewest)
}

/// Switches first, each near those before it. Two endpoints that are cabled alike stand for all such.
fn distinct_terminals(graph: &Graph) -> Vec<usize> {
    let hops = graph.hops(&[0]);
    let mut terminals = graph.terminals();
    terminals.sort_by_key(|&node| (!graph.is_switch(node), hops[node]));
    let mut seen = BTreeSet::new();
    terminals.retain(|&node| {
        let mut cabling: Vec<usize> = graph.arcs(node).iter().map(|arc| arc.to()).collect();
        cabling.sort_unstable();
        graph.is_switch(node) || (0..2).any(|copy| seen.insert((cabling.clone(), copy)))
    });
    terminals
}

fn entry(node: usize) -> usize {
    2 * node
}

fn exit(node: usize) -> usize {
    2 * node + 1
}

/// A flow network with each node split into an entry and an exit vertex.
struct Network {
    unshared: Unshared,
    /// By node, rising. A neighbour is repeated for each link that counts.
    neighbours: Vec<Vec<usize>>,
    /// By vertex: the edges that leave it. Edges `2n` and `2n + 1` undo each other.
    edges: Vec<Vec<usize>>,
    /// By edge.
    heads: Vec<usize>,
    room: Vec<u32>,
    /// By vertex: the edge that the search came by. All none between searches.
    came_by: Vec<Option<usize>>,
}

impl Network {
    fn new(graph: &Graph, unshared: Unshared) -> Self {
        let vertices = 2 * graph.nodes().len();
        let mut network = Self {
            unshared,
            neighbours: Vec::new(),
            edges: vec![Vec::new(); vertices],
            heads: Vec::new(),
            room: Vec::new(),
            came_by: vec![None; vertices],
        };
        for node in graph.nodes() {
            let mut neighbours: Vec<usize> = graph.arcs(node).iter().map(|arc| arc.to()).collect();
            neighbours.sort_unstable();
            if unshared == Unshared::Switches {
                neighbours.dedup();
            }
            if graph.is_switch(node) {
                let room = if unshared == Unshared::Switches { 1 } else { UNLIMITED };
                network.add_edge(entry(node), exit(node), room);
            }
            neighbours.iter().for_each(|&other| network.add_edge(exit(node), entry(other), 1));
            network.neighbours.push(neighbours);
        }
        network
    }

    fn add_edge(&mut self, tail: usize, head: usize, room: u32) {
        for (from, to, room) in [(tail, head, room), (head, tail, 0)] {
            self.edges[from].push(self.heads.len());
            self.heads.push(to);
            self.room.push(room);
        }
    }

    fn paths_between(&mut self, graph: &Graph, a: usize, b: usize, most: usize) -> usize {
        // Dense graphs have too many pairs to search, and enough paths of one or two links.
        let leads_to_b = |&&near: &&usize| {
            near == b || graph.is_switch(near) && self.neighbours[b].binary_search(&near).is_ok()
        };
        if self.unshared == Unshared::Switches
            && self.neighbours[a].iter().filter(leads_to_b).count() >= most
        {
            return most;
        }
        self.paths(a, |vertex| vertex == entry(b), most)
    }

    /// Counts up to `most` paths, and leaves the network as it was.
    fn paths(&mut self, source: usize, is_goal: impl Fn(usize) -> bool, most: usize) -> usize {
        let mut used = Vec::new();
        let found = (0..most).take_while(|_| self.augment(source, &is_goal, &mut used)).count();
        used.into_iter().rev().for_each(|edge| self.send(edge ^ 1));
        found
    }

    fn augment(
        &mut self,
        source: usize,
        is_goal: impl Fn(usize) -> bool,
        used: &mut Vec<usize>,
    ) -> bool {
        let start = exit(source);
        let (mut pending, mut touched) = (VecDeque::from([start]), Vec::new());
        let mut goal = None;
        'search: while let Some(vertex) = pending.pop_front() {
            for &edge in self.edges[vertex].iter().filter(|&&edge| self.room[edge] > 0) {
                let head = self.heads[edge];
                if head != start && self.came_by[head].is_none() {
                    self.came_by[head] = Some(edge);
                    touched.push(head);
                    pending.push_back(head);
                    if is_goal(head) {
                        goal = Some(head);
                        break 'search;
                    }
                }
            }
        }
        let mut vertex = goal.unwrap_or(start);
        while let Some(edge) = self.came_by[vertex] {
            self.send(edge);
            used.push(edge);
            vertex = self.heads[edge ^ 1];
        }
        touched.into_iter().for_each(|vertex| self.came_by[vertex] = None);
        goal.is_some()
    }

    fn send(&mut self, edge: usize) {
        self.room[edge] -= 1;
        self.room[edge ^ 1] += 1;
    }
}
