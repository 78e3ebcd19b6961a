//! Numbering the switches for up/down routing.

use std::collections::{BinaryHeap, VecDeque};

use fastrand::Rng;

use crate::routing::model::{Hop, Net, Node};

/// By switch: its place in an order by maximum adjacency, along the hops that `is_open` admits.
/// Next comes the switch with most links to those before it. Only the first of each connected
/// part has none, so every switch can go up to that one and down to any other.
///
/// Switches that are sure to be there are numbered together, so that they need no optional one.
pub(super) fn places(net: &Net, is_open: impl Fn(Hop) -> bool, rng: &mut Rng) -> Vec<usize> {
    let lots: Vec<u32> = net.switches().map(|_| rng.u32(..)).collect();
    let is_optional = |switch: Node| net.fabric.node(net.device(switch)).optional;
    let mut roots: Vec<Node> = net.switches().collect();
    roots.sort_by_key(|&switch| (is_optional(switch), lots[switch]));
    let mut roots = roots.into_iter();

    let mut places = vec![None; net.switch_count()];
    let mut links_back = vec![0; net.switch_count()];
    let mut frontier: BinaryHeap<(u32, u32, Node)> = BinaryHeap::new();
    let mut beyond = VecDeque::new();
    let mut placed = 0;
    while let Some(switch) = (frontier.pop().map(|(.., switch)| switch))
        .or_else(|| beyond.pop_front())
        .or_else(|| roots.next())
    {
        if places[switch].is_some() {
            continue;
        }
        places[switch] = Some(placed);
        placed += 1;
        for hop in net.hops_from(switch).filter(|&hop| net.joins_switches(hop) && is_open(hop)) {
            let next = net.hops[hop].head;
            if is_optional(switch) || is_optional(next) {
                beyond.push_back(next);
            } else {
                links_back[next] += 1;
                frontier.push((links_back[next], lots[next], next));
            }
        }
    }
    places.into_iter().flatten().collect()
}
