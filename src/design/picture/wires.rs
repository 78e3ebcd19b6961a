//! The line that each link takes between its two boxes.

use std::collections::BTreeMap;

use super::geometry::{Line, Point, Rect, point};
use super::layout::GAP;
use crate::graph::Graph;

/// Between links that run side by side: room for a port number.
pub(super) const SPACING: f64 = 21.0;
/// Between detours that share a gap.
const LANE: f64 = 11.0;
const CLEARANCE: f64 = 18.0;
/// A link between rows leaves its box straight, for this far.
pub(super) const STUB: f64 = 33.0;

/// By link of the graph: its line, from its first end to its second.
pub(super) fn lines(graph: &Graph, boxes: &[Rect], levels: Option<&[usize]>) -> Vec<Line> {
    let mut lines = vec![Line(Vec::new()); graph.links.len()];
    let mut bundles: BTreeMap<[usize; 2], Vec<usize>> = BTreeMap::new();
    let stubs = levels.map(|levels| stubs(graph, boxes, levels)).unwrap_or_default();
    for (link, &(_, [a, b])) in graph.links.iter().enumerate() {
        match (stubs.get(&(link, a)), stubs.get(&(link, b))) {
            (Some(from), Some(to)) => lines[link] = Line(vec![from[0], from[1], to[1], to[0]]),
            _ => bundles.entry([a, b]).or_default().push(link),
        }
    }
    // Short links go first, and get the inner lanes.
    let mut bundles = Vec::from_iter(bundles);
    bundles.sort_by_key(|&([a, b], _)| (boxes[a].centre - boxes[b].centre).length() as u64);
    let largest = boxes.iter().fold(Point::default(), |largest, it| largest.max(it.size));
    let mut board = Board { boxes, largest, lanes: Vec::new() };
    for (ends, links) in bundles {
        for (place, &link) in links.iter().enumerate() {
            lines[link] = board.line(ends, place, links.len());
        }
    }
    lines
}

/// The offset of one of `count` links that share `room`.
fn side_by_side(place: usize, count: usize, room: f64) -> f64 {
    (place as f64 - (count - 1) as f64 / 2.0) * SPACING.min(room / count as f64)
}

/// By link between two rows, and node: where it meets the box, and where it turns.
fn stubs(graph: &Graph, boxes: &[Rect], levels: &[usize]) -> BTreeMap<(usize, usize), [Point; 2]> {
    let mut half_heights = vec![0.0; levels.len()];
    for (&level, it) in levels.iter().zip(boxes) {
        half_heights[level] = f64::max(half_heights[level], it.size.y / 2.0);
    }
    let mut stubs = BTreeMap::new();
    for (node, &Rect { centre, size }) in boxes.iter().enumerate() {
        for (way, order) in [(-1.0, std::cmp::Ordering::Greater), (1.0, std::cmp::Ordering::Less)] {
            let mut arcs = graph.arcs(node).to_vec();
            arcs.retain(|arc| levels[arc.to()].cmp(&levels[node]) == order);
            arcs.sort_by(|a, b| boxes[a.to()].centre.x.total_cmp(&boxes[b.to()].centre.x));
            for (place, arc) in arcs.iter().enumerate() {
                let x = side_by_side(place, arcs.len(), size.x);
                let depths = [size.y / 2.0, half_heights[levels[node]] + STUB];
                stubs.insert((arc.link(), node), depths.map(|y| centre + point(x, way * y)));
            }
        }
    }
    stubs
}

struct Board<'a> {
    boxes: &'a [Rect],
    largest: Point,
    /// The middle piece of each detour so far.
    lanes: Vec<(Point, Point)>,
}

impl Board<'_> {
    /// The line of one of `count` parallel links. It is straight if that crosses no box, and
    /// otherwise the nearest free detour. If there is none, it runs straight behind the boxes.
    fn line(&mut self, ends: [usize; 2], place: usize, count: usize) -> Line {
        let [from, to] = ends.map(|end| self.boxes[end]);
        let along = (to.centre - from.centre).direction();
        let across = along.normal();
        let room = from.size.min(to.size);
        let shift = across * side_by_side(place, count, room.x.min(room.y));
        let straight = clipped(from, to, vec![from.centre + shift, to.centre + shift]);
        if self.is_clear(&straight, ends) {
            return straight;
        }
        let half_width = self.largest.dot(across.abs()) / 2.0;
        let slant = along * (self.largest.dot(along.abs()) / 2.0).min(half_width);
        let lanes = ((half_width + GAP.dot(across.abs())) / LANE) as u32;
        let offsets =
            (1..=lanes).flat_map(|lane| [1.0, -1.0].map(|way| way * LANE * f64::from(lane)));
        for aside in offsets.map(|offset| across * offset) {
            let lane = (from.centre + slant + aside, to.centre - slant + aside);
            if [from, to].iter().any(|end| end.grown(CLEARANCE).is_crossed(lane.0, lane.1)) {
                continue;
            }
            let detour = clipped(from, to, vec![from.centre, lane.0, lane.1, to.centre]);
            if self.is_clear(&detour, ends) && self.is_free(lane) {
                self.lanes.push(lane);
                return detour;
            }
        }
        straight
    }

    fn is_clear(&self, line: &Line, ends: [usize; 2]) -> bool {
        let others = || self.boxes.iter().enumerate().filter(|(node, _)| !ends.contains(node));
        line.pieces().all(|(a, b)| !others().any(|(_, it)| it.grown(CLEARANCE).is_crossed(a, b)))
    }

    fn is_free(&self, (from, to): (Point, Point)) -> bool {
        let (along, length) = ((to - from).direction(), (to - from).length());
        let is_near = |at: Point| (at - from).dot(along.normal()).abs() < LANE * 0.7;
        !self.lanes.iter().any(|&(a, b)| {
            let (start, end) = ((a - from).dot(along), (b - from).dot(along));
            is_near(a) && is_near(b) && start.max(end) > 0.0 && start.min(end) < length
        })
    }
}

/// The part of a line that lies between two boxes. `points` start inside one and end inside the
/// other.
fn clipped(from: Rect, to: Rect, mut points: Vec<Point>) -> Line {
    let last = points.len() - 1;
    (points[0], points[last]) =
        (from.exit(points[0], points[1]), to.exit(points[last], points[last - 1]));
    Line(points)
}
