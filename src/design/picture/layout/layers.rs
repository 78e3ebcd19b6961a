//! Trees and stars, in rows with the endpoints at the bottom.

use crate::design::picture::geometry::{Point, point};
use crate::graph::Graph;

const SWEEPS: usize = 4;
const GAP_IN_ROW: f64 = 28.0;

/// By node: its row, counted from the bottom. None if the graph is no kind of tree.
pub(in crate::design::picture) fn levels(graph: &Graph) -> Option<Vec<usize>> {
    let levels = depths_in_tree(graph).unwrap_or_else(|| graph.hops(&graph.terminals()));
    let flat = graph.links.iter().filter(|(_, [a, b])| levels[*a] == levels[*b]).count();
    let bottom = levels.iter().filter(|&&level| level == 0).count();
    (bottom > 1 && 5 * flat <= graph.links.len())
        .then(|| levels.into_iter().map(|level| level as usize).collect())
}

/// A tree that branches hangs from its centre, wherever its endpoints are.
fn depths_in_tree(graph: &Graph) -> Option<Vec<u32>> {
    let degrees: Vec<usize> = graph.nodes().map(|node| graph.distinct_arcs(node).len()).collect();
    let is_tree = degrees.iter().sum::<usize>() == 2 * (degrees.len() - 1);
    if !is_tree || degrees.iter().all(|&degree| degree <= 2) {
        return None;
    }
    let deepest = |depths: &Vec<u32>| depths.iter().copied().max().unwrap_or(0);
    let depths = graph.nodes().map(|root| graph.hops(&[root])).min_by_key(deepest)?;
    let bottom = deepest(&depths);
    Some(depths.iter().map(|depth| bottom - depth).collect())
}

pub(super) fn centres(graph: &Graph, levels: &[usize], largest: Point) -> Vec<Point> {
    let mut rows: Vec<Vec<usize>> = vec![Vec::new(); levels.iter().max().map_or(0, |top| top + 1)];
    graph.nodes().for_each(|node| rows[levels[node]].push(node));
    let width = rows.iter().map(Vec::len).max().unwrap_or(0) as f64 * (largest.x + GAP_IN_ROW);
    let mut xs = vec![0.0; levels.len()];
    let spread = |row: &[usize], xs: &mut [f64]| {
        for (place, &node) in row.iter().enumerate() {
            xs[node] = (place as f64 + 0.5) * width / row.len() as f64;
        }
    };
    rows.iter().for_each(|row| spread(row, &mut xs));
    let upwards = (1..rows.len()).map(|level| (level, level - 1));
    let sweep = upwards.clone().chain(upwards.rev().map(|(above, below)| (below, above)));
    for (level, fixed) in std::iter::repeat_n(sweep, SWEEPS).flatten() {
        // Whole pixels, so that nodes with the same neighbours tie and keep their order.
        rows[level].sort_by_cached_key(|&node| {
            let others = graph.arcs(node).iter().filter(|arc| levels[arc.to()] == fixed);
            let (sum, count) =
                others.fold((0, 0), |(sum, n), arc| (sum + xs[arc.to()] as u64, n + 1));
            sum.checked_div(count).unwrap_or(xs[node] as u64)
        });
        spread(&rows[level], &mut xs);
    }
    let pitch = largest.y + (width / 4.0).clamp(130.0, 600.0);
    graph.nodes().map(|node| point(xs[node], -(levels[node] as f64) * pitch)).collect()
}
