//! Full meshes, and graphs nearly as dense, round a circle.

use std::f64::consts::TAU;

use crate::design::picture::geometry::{Point, point};
use crate::graph::Graph;

/// The circle has to grow with the square of this.
const MOST_NODES: usize = 24;

/// By node: its place. None unless most pairs of nodes are joined.
pub(super) fn cells(graph: &Graph) -> Option<Vec<Point>> {
    let count = graph.nodes().len();
    let arcs: usize = graph.nodes().map(|node| graph.distinct_arcs(node).len()).sum();
    if !(4..=MOST_NODES).contains(&count) || 3 * arcs < 2 * count * (count - 1) {
        return None;
    }
    let step = TAU / count as f64;
    // A link from one neighbour of a node to the other must pass clear of it.
    let radius = (0.7 / (1.0 - on_unit_circle(step).x)).max(1.5 / step);
    let place = |node| on_unit_circle((node as f64 - 0.5) * step - TAU / 4.0) * radius;
    Some(graph.nodes().map(place).collect())
}

/// The point at that angle. It is found by doubling a tiny angle, since `sin` and `cos` may differ
/// between machines.
fn on_unit_circle(angle: f64) -> Point {
    const DOUBLINGS: u32 = 16;
    let tiny = point(1.0, angle / f64::from(1 << DOUBLINGS)).direction();
    (0..DOUBLINGS).fold(tiny, |at, _| at.squared())
}
