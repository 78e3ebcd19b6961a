//! Fabrics with slots, whose nodes stay together card by card.
//!
//! A star or a dual star is drawn as a shelf: the payload cards stand in one row in the order of
//! their slots, with the switch cards above and below them. The cards of any other fabric are laid
//! out as single switches would be.

use super::GAP;
use crate::design::picture::geometry::{Point, Rect, point};
use crate::fabric::Fabric;
use crate::graph::{Graph, Sets};
use crate::text::natural_key;

/// Between a frame and the boxes in it.
pub(in crate::design::picture) const FRAME_MARGIN: f64 = 6.0;
/// The room in a frame for the name of its slot.
pub(in crate::design::picture) const FRAME_TITLE: f64 = 20.0;
/// Between neighbours that no link joins.
const NARROW_GAP: f64 = 10.0;
/// Between the switches of a switch card, whose links fan out widely.
const WIDE_GAP: f64 = 180.0;
/// A longer row would be too wide to read.
const MOST_IN_ROW: usize = 64;

const BELOW: usize = 0;
const PAYLOAD: usize = 1;
const ABOVE: usize = 2;

pub(in crate::design::picture) struct Shelf<'g> {
    graph: &'g Graph,
    /// The nodes of each unit, which is a card or a node that is on none. The lone nodes come
    /// first, and the slots follow in natural order.
    pub units: Vec<Vec<usize>>,
    /// The graph that has one node for each unit.
    backplane: Graph,
    /// By unit: its row. None if the fabric is no star.
    rows: Option<Vec<usize>>,
}

impl<'g> Shelf<'g> {
    pub fn new(fabric: &Fabric, graph: &'g Graph) -> Self {
        let slot = |node: usize| fabric.slot_of(graph.devices[node]);
        let mut nodes = Vec::from_iter(graph.nodes());
        nodes.sort_by_cached_key(|&node| slot(node).map(natural_key));
        let units = nodes.chunk_by(|&a, &b| slot(a).is_some() && slot(a) == slot(b));
        let units = Vec::from_iter(units.map(<[usize]>::to_vec));
        let backplane = graph.merged(&units);
        let rows = rows(graph, &units, &backplane);
        Self { graph, units, backplane, rows }
    }

    /// By node: its row, counted from the bottom.
    pub fn levels(&self) -> Option<Vec<usize>> {
        let mut levels = vec![0; self.graph.nodes().len()];
        for (nodes, &row) in self.units.iter().zip(self.rows.as_ref()?) {
            nodes.iter().for_each(|&node| levels[node] = row);
        }
        Some(levels)
    }

    /// Whether a unit is in the bottom row. All its links are then at its top, so its name goes at
    /// the bottom.
    pub fn is_below(&self, unit: usize) -> bool {
        self.rows.as_ref().is_some_and(|rows| rows[unit] == BELOW)
    }

    /// The centre of each node and the outline of each unit. `sizes` is by node. `title_widths` is
    /// by unit, and None for one that gets no frame.
    pub fn place(&self, sizes: &[Point], title_widths: &[Option<f64>]) -> (Vec<Point>, Vec<Rect>) {
        let mut centres = vec![Point::default(); sizes.len()];
        let mut outlines = Vec::new();
        for (unit, title_width) in title_widths.iter().enumerate() {
            let inside = self.arrange(unit, sizes, &mut centres);
            let is_below = self.is_below(unit);
            outlines.push(title_width.map_or(inside, |it| frame_around(inside, it, is_below)));
        }
        let origins = match &self.rows {
            Some(rows) => self.origins_in_rows(rows, &outlines),
            None => {
                let largest = outlines.iter().fold(Point::default(), |size, it| size.max(it.size));
                let levels = super::levels(&self.backplane);
                super::centres(&self.backplane, levels.as_deref(), largest)
            }
        };
        for ((nodes, outline), origin) in self.units.iter().zip(&mut outlines).zip(origins) {
            outline.centre = outline.centre + origin;
            nodes.iter().for_each(|&node| centres[node] = centres[node] + origin);
        }
        (centres, outlines)
    }

    /// Puts the nodes of a unit round the origin, and gives their bounds.
    fn arrange(&self, unit: usize, sizes: &[Point], centres: &mut [Point]) -> Rect {
        let (graph, mut nodes) = (self.graph, self.units[unit].clone());
        let unit_of = |node: usize| self.backplane.homes[graph.devices[node].index()];
        let outside = |node: usize| {
            graph.arcs(node).iter().map(|arc| unit_of(arc.to())).filter(|&it| it != unit)
        };
        let is_linked_inside = nodes.iter().any(|&it| outside(it).count() < graph.arcs(it).len());
        let row = self.rows.as_ref().map(|rows| rows[unit]);
        let gap = match row {
            Some(PAYLOAD) if !is_linked_inside => point(NARROW_GAP, 0.0),
            Some(ABOVE | BELOW) => {
                // Each switch stands on the side of the slots that it serves.
                nodes.sort_by_cached_key(|&it| {
                    16 * outside(it).sum::<usize>() / outside(it).count().max(1)
                });
                point(WIDE_GAP, 0.0)
            }
            _ => GAP,
        };
        let columns = if row.is_some() { nodes.len() } else { (nodes.len() - 1).isqrt() + 1 };
        let pitch = nodes.iter().fold(Point::default(), |size, &it| size.max(sizes[it])) + gap;
        let counts = point(columns as f64, nodes.len().div_ceil(columns) as f64);
        for (place, &node) in nodes.iter().enumerate() {
            let cell = point((place % columns) as f64 + 0.5, (place / columns) as f64 + 0.5)
                - counts * 0.5;
            centres[node] = point(cell.x * pitch.x, cell.y * pitch.y);
        }
        Rect { centre: Point::default(), size: point(counts.x * pitch.x, counts.y * pitch.y) - gap }
    }

    /// By unit: where its origin goes.
    fn origins_in_rows(&self, rows: &[usize], outlines: &[Rect]) -> Vec<Point> {
        let in_row = |row: usize| (0..rows.len()).filter(move |&unit| rows[unit] == row);
        let span = |row: usize| {
            let is_linked =
                self.backplane.links.iter().any(|(_, ends)| ends.map(|it| rows[it]) == [row; 2]);
            let gap = if is_linked { GAP.x } else { NARROW_GAP };
            in_row(row).map(|unit| outlines[unit].size.x + gap).sum::<f64>()
        };
        let height = |row: usize| in_row(row).map(|unit| outlines[unit].size.y).fold(0.0, f64::max);
        let width = span(PAYLOAD).max(span(ABOVE)).max(span(BELOW));
        let mut origins = vec![Point::default(); rows.len()];
        for (row, way) in [(BELOW, 1.0), (PAYLOAD, 0.0), (ABOVE, -1.0)] {
            let y =
                way * ((height(PAYLOAD) + height(row)) / 2.0 + (width / 9.0).clamp(130.0, 500.0));
            let filled: f64 = in_row(row).map(|unit| outlines[unit].size.x).sum();
            let gap = (width - filled) / in_row(row).count().max(1) as f64;
            let mut left = gap / 2.0;
            for unit in in_row(row) {
                origins[unit] = point(left + outlines[unit].size.x / 2.0, y);
                left += outlines[unit].size.x + gap;
            }
        }
        origins
    }
}

fn frame_around(inside: Rect, title_width: f64, is_below: bool) -> Rect {
    let way = if is_below { 1.0 } else { -1.0 };
    let size = point(inside.size.x.max(title_width), inside.size.y + FRAME_TITLE);
    Rect { centre: point(0.0, way * FRAME_TITLE / 2.0), size }.grown(FRAME_MARGIN)
}

/// By unit: its row. None unless a few switch cards serve all the other units.
fn rows(graph: &Graph, units: &[Vec<usize>], backplane: &Graph) -> Option<Vec<usize>> {
    // A switch card may have a processor of its own.
    let is_hub = Vec::from_iter(backplane.nodes().map(|unit| {
        let degree = backplane.distinct_arcs(unit).len();
        let reaches_most = degree > 2 && 2 * degree >= units.len();
        graph.is_switch(units[unit][0]) && (backplane.weights[unit] == 0 || reaches_most)
    }));
    let (hubs, payload): (Vec<usize>, Vec<usize>) = backplane.nodes().partition(|&it| is_hub[it]);
    let serves_payload = |&hub: &usize| backplane.arcs(hub).iter().any(|arc| !is_hub[arc.to()]);
    let sideways = backplane.links.iter().filter(|(_, [a, b])| !is_hub[*a] && !is_hub[*b]).count();
    let is_star = payload.len() >= hubs.len().max(2)
        && payload.iter().map(|&unit| units[unit].len()).sum::<usize>() <= MOST_IN_ROW
        && sideways <= payload.len()
        && !hubs.is_empty()
        && hubs.iter().all(serves_payload);
    if !is_star {
        return None;
    }
    // Linked switch cards share a row, so that no link has to cross the payload cards.
    let mut planes = Sets::new(units.len());
    for &(_, [a, b]) in backplane.links.iter().filter(|(_, [a, b])| is_hub[*a] && is_hub[*b]) {
        planes.join(a, b);
    }
    let firsts = Vec::from_iter(hubs.iter().copied().filter(|&hub| planes.lowest(hub) == hub));
    let mut rows = vec![PAYLOAD; units.len()];
    for hub in hubs {
        let first = planes.lowest(hub);
        rows[hub] = if firsts.iter().step_by(2).any(|&it| it == first) { ABOVE } else { BELOW };
    }
    Some(rows)
}
