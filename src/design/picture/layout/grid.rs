//! Chains, meshes, tori and hypercubes, in rows and columns.

use std::collections::BTreeSet;

use crate::design::picture::geometry::{Point, point};
use crate::graph::{Graph, Sets, link_dimensions};

/// By node: its column and row. None unless the graph is a chain or has several dimensions.
pub(super) fn cells(graph: &Graph) -> Option<Vec<Point>> {
    let dimensions = link_dimensions(graph);
    let degrees = || graph.nodes().map(|node| graph.distinct_arcs(node).len());
    let is_chain = degrees().max() <= Some(2) && degrees().min() == Some(1);
    let last = *dimensions.iter().max().filter(|&&last| last > 0 || is_chain)?;
    let mut axes: Vec<(usize, Vec<usize>)> =
        (0..=last).map(|dimension| axis(graph, &dimensions, dimension)).collect();
    let count = axes.iter().try_fold(1, |count: usize, (side, _)| count.checked_mul(*side));
    if count != Some(graph.nodes().len()) {
        return None;
    }
    axes.sort_by_key(|&(side, _)| std::cmp::Reverse(side));
    let mut cells = vec![[0; 2]; graph.nodes().len()];
    let mut extent = [1; 2];
    for (side, places) in axes {
        let way = usize::from(extent[1] < extent[0]);
        for (cell, place) in cells.iter_mut().zip(places) {
            // Every other copy is mirrored, which keeps more neighbours side by side.
            let within = if place % 2 == 0 { cell[way] } else { extent[way] - 1 - cell[way] };
            cell[way] = place * extent[way] + within;
        }
        extent[way] *= side;
    }
    let are_distinct = cells.iter().collect::<BTreeSet<_>>().len() == cells.len();
    are_distinct.then(|| cells.iter().map(|&[x, y]| point(x as f64, y as f64)).collect())
}

/// The length of one dimension, and each node's place along it.
fn axis(graph: &Graph, dimensions: &[usize], dimension: usize) -> (usize, Vec<usize>) {
    let links =
        || graph.links.iter().zip(dimensions).map(|(&(_, ends), &it)| (ends, it == dimension));
    let mut slices = Sets::new(graph.nodes().len());
    links().filter(|&(_, is_along)| !is_along).for_each(|([a, b], _)| slices.join(a, b));
    let slices = slices.numbered();
    let side = slices.iter().max().map_or(0, |last| last + 1);
    let mut neighbours = vec![BTreeSet::new(); side];
    for ([a, b], _) in links().filter(|&(_, is_along)| is_along) {
        neighbours[slices[a]].insert(slices[b]);
        neighbours[slices[b]].insert(slices[a]);
    }
    let mut places: Vec<Option<usize>> = vec![None; side];
    let mut pending = Vec::from_iter((0..side).min_by_key(|&slice| neighbours[slice].len()));
    let mut placed = 0;
    while let Some(slice) = pending.pop() {
        if places[slice].is_none() {
            places[slice] = Some(placed);
            placed += 1;
            pending.extend(neighbours[slice].iter().rev());
        }
    }
    (side, slices.into_iter().map(|slice| places[slice].unwrap_or_default()).collect())
}
