//! Finding the dimensions of a mesh, torus or hypercube from its links alone.

use super::{Arc, Graph, Sets};

/// By link: its dimension. Opposite sides of a square run the same way, and so do two links of
/// a node that span no square of their own. Most graphs come out as one dimension.
pub(crate) fn link_dimensions(graph: &Graph) -> Vec<usize> {
    let arcs: Vec<Vec<Arc>> = graph.nodes().map(|node| graph.distinct_arcs(node)).collect();
    let mut dimensions = Sets::new(graph.links.len());
    // By node two steps away: the place of each first step in `near`, and the second step.
    let mut ways: Vec<Vec<(usize, Arc)>> = vec![Vec::new(); arcs.len()];
    for (node, near) in arcs.iter().enumerate() {
        let place_of = |other: usize| near.binary_search_by_key(&other, |arc| arc.to()).ok();
        for arc in graph.arcs(node) {
            dimensions
                .join(arc.link(), place_of(arc.to()).map_or(arc.link(), |at| near[at].link()));
        }
        let second_steps = || {
            let from =
                |(place, arc): (usize, &Arc)| arcs[arc.to()].iter().map(move |&on| (place, on));
            near.iter().enumerate().flat_map(from).filter(|(_, on)| on.to() != node)
        };
        second_steps().for_each(|(place, on)| ways[on.to()].push((place, on)));
        let mut spans_square = vec![false; near.len() * near.len()];
        for (_, on) in second_steps() {
            if let [(a, from_a), (b, from_b)] = ways[on.to()][..]
                && place_of(on.to()).is_none()
            {
                dimensions.join(near[a].link(), from_b.link());
                dimensions.join(near[b].link(), from_a.link());
                spans_square[a * near.len() + b] = true;
            }
            ways[on.to()].clear();
        }
        for b in 0..near.len() {
            for a in (0..b).filter(|a| !spans_square[a * near.len() + b]) {
                dimensions.join(near[a].link(), near[b].link());
            }
        }
    }
    dimensions.numbered()
}
