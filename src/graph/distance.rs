//! Shortest paths between endpoints.

use super::{Graph, Tally, UNREACHED};
use crate::threads::in_shares;

/// The lengths of shortest paths, over ordered pairs of distinct endpoints that some path joins.
#[derive(Default)]
pub(crate) struct Distances {
    pub switch_links: Tally,
    /// The lengths with the endpoints' own links.
    pub all_links: Tally,
    pub pairs_without_path: u64,
}

/// Measures the shortest paths. `switch_count` is the number of real switches, whose endpoints have
/// links that the graph leaves out.
pub(crate) fn distances(graph: &Graph, switch_count: usize) -> Distances {
    let terminals = graph.terminals();
    let mut total = Distances::default();
    for part in in_shares(&terminals, |sources| from(graph, switch_count, sources, &terminals)) {
        total.switch_links.merge(part.switch_links);
        total.all_links.merge(part.all_links);
        total.pairs_without_path += part.pairs_without_path;
    }
    total
}

fn from(graph: &Graph, switch_count: usize, sources: &[usize], terminals: &[usize]) -> Distances {
    let mut found = Distances::default();
    for &source in sources {
        let hops = graph.packet_hops(source);
        for &target in terminals {
            let targets = graph.weights[target] - usize::from(target == source);
            let pairs = (graph.weights[source] * targets) as u64;
            if hops[target] == UNREACHED {
                found.pairs_without_path += pairs;
                continue;
            }
            let own_links = u32::from(source < switch_count) + u32::from(target < switch_count);
            found.switch_links.add(graph.switch_hops([source, target], hops[target]).into(), pairs);
            found.all_links.add((hops[target] + own_links).into(), pairs);
        }
    }
    found
}
