//! Where each node goes. Every layout keeps boxes of the given size apart.

mod cards;
mod circle;
mod grid;
mod layers;
mod stress;

pub(super) use cards::{FRAME_MARGIN, FRAME_TITLE, Shelf};
pub(super) use layers::levels;

use super::geometry::{Point, point};
use crate::graph::Graph;

/// Room between boxes, for links and their port numbers.
pub(super) const GAP: Point = point(84.0, 84.0);

/// By node: the centre of its box, which is at most `largest`.
pub(super) fn centres(graph: &Graph, levels: Option<&[usize]>, largest: Point) -> Vec<Point> {
    if let Some(levels) = levels {
        return layers::centres(graph, levels, largest);
    }
    let pitch = largest + GAP;
    let cells =
        grid::cells(graph).or_else(|| circle::cells(graph)).unwrap_or_else(|| stress::cells(graph));
    cells.into_iter().map(|cell| point(cell.x * pitch.x, cell.y * pitch.y)).collect()
}
