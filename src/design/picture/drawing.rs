//! Everything in a picture, with its place. No two boxes or labels overlap.

use super::geometry::{Line, Point, Rect, point};
use super::layout::{FRAME_MARGIN, FRAME_TITLE, Shelf};
use super::{kind, layout, plain, wires};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric};
use crate::graph::Graph;

/// The limits of a drawing. Its layout takes time that grows with their square, and nobody could
/// read more.
const MOST_BOXES: usize = 1024;
const MOST_LINKS: usize = 4096;

/// Monospaced letters are at most this share of their size wide.
const LETTER_WIDTH: f64 = 0.62;
const NAME_SIZE: f64 = 13.0;
pub(super) const SMALL_SIZE: f64 = 11.0;
const LONGEST_NAME: usize = 24;

pub(super) const HEADER_HEIGHT: f64 = 38.0;
/// Where a name starts in an endpoint's row, after its two load marks and its port.
pub(super) const ROW_INDENT: f64 = 50.0;
const ROW_HEIGHT: f64 = 17.0;
const ROWS_IN_COLUMN: usize = 8;
const PADDING: f64 = 5.0;
const PORT_LABEL_HEIGHT: f64 = 13.0;

/// A switch with its endpoints listed under it, or an endpoint that stands alone.
pub(super) struct Block {
    pub device: Device,
    pub bounds: Rect,
    /// The channel to each endpoint.
    pub rows: Vec<(Channel, Rect)>,
}

/// The outline of the card in one slot.
pub(super) struct Frame {
    pub name: String,
    pub bounds: Rect,
    /// Where the name goes.
    pub label: Rect,
    /// The slot may be empty.
    pub is_optional: bool,
}

pub(super) struct Drawing {
    pub frames: Vec<Frame>,
    pub blocks: Vec<Block>,
    /// Each channel, with the whole of its link's line.
    pub wires: Vec<(Channel, Line)>,
    /// The number of the port that a channel leaves, wherever there is room for it.
    pub ports: Vec<(Channel, Rect)>,
}

impl Drawing {
    pub fn new(fabric: &Fabric) -> Result<Self> {
        let by_cards = Graph::keeping_cards_apart(fabric);
        let has_frames = !fabric.slots().is_empty() && require_drawable(&by_cards).is_ok();
        let graph = if has_frames { by_cards } else { Graph::new(fabric) };
        require_drawable(&graph)?;
        let shelf = has_frames.then(|| Shelf::new(fabric, &graph));
        let levels = shelf.as_ref().map_or_else(|| layout::levels(&graph), Shelf::levels);
        let mut blocks = Vec::from_iter(
            graph.nodes().map(|node| block(fabric, &graph, node, levels.as_deref(), has_frames)),
        );
        let sizes = Vec::from_iter(blocks.iter().map(|block| block.bounds.size));
        let (centres, frames) = match &shelf {
            Some(shelf) => framed(fabric, &graph, shelf, &sizes),
            None => {
                let largest = sizes.iter().copied().fold(Point::default(), Point::max);
                (layout::centres(&graph, levels.as_deref(), largest), Vec::new())
            }
        };
        for (block, centre) in blocks.iter_mut().zip(centres) {
            block.bounds.centre = centre;
            block.rows.iter_mut().for_each(|(_, row)| row.centre = row.centre + centre);
        }
        let boxes: Vec<Rect> = blocks.iter().map(|block| block.bounds).collect();
        let lines = wires::lines(&graph, &boxes, levels.as_deref());
        let wires: Vec<(Channel, Line)> = (graph.links.iter().zip(lines))
            .flat_map(|(&(channel, _), line)| {
                [(channel.reverse(), line.reversed()), (channel, line)]
            })
            .collect();
        let taken = boxes.into_iter().chain(frames.iter().map(|it| it.label)).collect();
        let ports = port_labels(fabric, &wires, taken);
        Ok(Self { frames, blocks, wires, ports })
    }

    pub fn bounds(&self) -> Rect {
        let boxes =
            self.blocks.iter().map(|it| it.bounds).chain(self.frames.iter().map(|it| it.bounds));
        let corners = boxes.flat_map(|it| [it.top_left(), it.bottom_right()]);
        Rect::around(corners.chain(self.wires.iter().flat_map(|(_, line)| line.0.iter().copied())))
    }
}

/// The centre of each node's box, and the frame of each slot.
fn framed(
    fabric: &Fabric,
    graph: &Graph,
    shelf: &Shelf<'_>,
    sizes: &[Point],
) -> (Vec<Point>, Vec<Frame>) {
    let names = Vec::from_iter(
        shelf.units.iter().map(|nodes| fabric.slot_of(graph.devices[nodes[0]]).map(shortened)),
    );
    let title_widths =
        Vec::from_iter(names.iter().map(|it| it.as_ref().map(|it| width(it, NAME_SIZE))));
    let (centres, outlines) = shelf.place(sizes, &title_widths);
    let frame = |(unit, name): (usize, Option<String>)| {
        let (bounds, size) = (outlines[unit], point(title_widths[unit]?, FRAME_TITLE - 4.0));
        let drop = if shelf.is_below(unit) { bounds.size.y - FRAME_TITLE } else { 4.0 };
        let label =
            Rect { centre: bounds.top_left() + point(FRAME_MARGIN, drop) + size * 0.5, size };
        let is_optional =
            shelf.units[unit].iter().all(|&it| fabric.node(graph.devices[it]).optional);
        Some(Frame { name: name?, bounds, label, is_optional })
    };
    (centres, names.into_iter().enumerate().filter_map(frame).collect())
}

fn require_drawable(graph: &Graph) -> Result<()> {
    if graph.nodes().len() <= MOST_BOXES && graph.links.len() <= MOST_LINKS {
        return Ok(());
    }
    let message = format!(
        "the drawing would have {} boxes and {} links; the limits are {MOST_BOXES} boxes and {MOST_LINKS} links",
        graph.nodes().len(),
        graph.links.len()
    );
    Err(Diagnostic::error("limit", message)
        .help(
            "draw the fabric with `rioroute report --dot`, and lay that out with Graphviz's `sfdp`",
        )
        .into_input_error())
}

/// The box of one node, centred on the origin.
fn block(
    fabric: &Fabric,
    graph: &Graph,
    node: usize,
    levels: Option<&[usize]>,
    has_frames: bool,
) -> Block {
    let device = graph.devices[node];
    let far_end = |channel: Channel| fabric.head(channel).device;
    let channels: Vec<Channel> =
        fabric.outputs(device).filter(|&it| graph.homes[far_end(it).index()] == node).collect();
    let columns = channels.len().div_ceil(ROWS_IN_COLUMN).max(1);
    let rows = channels.len().div_ceil(columns);
    let row_widths = channels
        .iter()
        .map(|&it| ROW_INDENT + width(&short_name(fabric, far_end(it), has_frames), SMALL_SIZE));
    let on_one_edge = levels.map_or(0, |levels| {
        let count = |order| {
            graph.arcs(node).iter().filter(|it| levels[it.to()].cmp(&levels[node]) == order).count()
        };
        count(std::cmp::Ordering::Less).max(count(std::cmp::Ordering::Greater))
    });
    let inner_widths = [
        width(&short_name(fabric, device, has_frames), NAME_SIZE),
        width(&subtitle(fabric, device), SMALL_SIZE),
        (row_widths.fold(0.0, f64::max) + PADDING) * columns as f64,
        on_one_edge as f64 * wires::SPACING - 2.0 * PADDING,
    ];
    let inner_width = inner_widths.into_iter().fold(40.0, f64::max);
    let list_height = if rows == 0 { 0.0 } else { rows as f64 * ROW_HEIGHT + PADDING };
    let mut size = point(inner_width + 2.0 * PADDING, HEADER_HEIGHT + list_height);
    if has_frames {
        // Parallel links between the switches of a card leave by the side, and need room there.
        let arcs = graph.arcs(node);
        let parallel = arcs.iter().map(|arc| arcs.iter().filter(|it| it.to() == arc.to()).count());
        size.y = size.y.max(parallel.max().unwrap_or(0) as f64 * wires::SPACING);
    }
    let row_size = point(inner_width / columns as f64, ROW_HEIGHT);
    let first = point(PADDING, HEADER_HEIGHT + PADDING / 2.0) + (row_size - size) * 0.5;
    let row = |place: usize| Rect {
        centre: first
            + point((place / rows) as f64 * row_size.x, (place % rows) as f64 * row_size.y),
        size: row_size,
    };
    let rows = channels.into_iter().enumerate().map(|(place, it)| (it, row(place))).collect();
    Block { device, bounds: Rect { centre: Point::default(), size }, rows }
}

/// Places the port numbers. Each slides along its line until it is clear of everything before it.
fn port_labels(
    fabric: &Fabric,
    wires: &[(Channel, Line)],
    mut taken: Vec<Rect>,
) -> Vec<(Channel, Rect)> {
    const STEP: f64 = 3.0;
    const MOST_STEPS: u32 = 24;
    let label = |(channel, line): &(Channel, Line)| {
        let text = fabric.tail(*channel).port.to_string();
        let size = point(width(&text, SMALL_SIZE) + 4.0, PORT_LABEL_HEIGHT);
        let distances = (3..MOST_STEPS).map(|steps| f64::from(steps) * STEP);
        let label = distances
            .take_while(|&distance| distance < line.length() / 2.0)
            .map(|distance| Rect { centre: line.first(distance).tip().0, size })
            .find(|label| !taken.iter().any(|other| other.overlaps(label.grown(1.0))))?;
        taken.push(label);
        Some((*channel, label))
    };
    wires.iter().filter_map(label).collect()
}

/// A device's label. A frame names its slot, so the devices in it leave that out.
pub(super) fn short_name(fabric: &Fabric, device: Device, has_frames: bool) -> String {
    let slot = if has_frames { fabric.slot_of(device) } else { None };
    shortened(&fabric.name(device)[slot.map_or(0, |slot| slot.len() + 1)..])
}

pub(super) fn subtitle(fabric: &Fabric, device: Device) -> String {
    shortened(&kind(fabric, device))
}

/// A name cut to length. Names that are alike usually differ at one end, so the middle goes.
fn shortened(text: &str) -> String {
    let text = plain(text);
    let letters: Vec<char> = text.chars().collect();
    if letters.len() <= LONGEST_NAME {
        return text;
    }
    let (start, end) =
        (&letters[..LONGEST_NAME / 2], &letters[letters.len() - LONGEST_NAME / 2 + 1..]);
    start.iter().chain(&['…']).chain(end).collect()
}

/// The width of a text. Letters beyond Latin, Greek and Cyrillic may be twice as wide.
pub(super) fn width(text: &str, size: f64) -> f64 {
    let cells: u32 = text.chars().map(|letter| if letter < '\u{530}' { 1 } else { 2 }).sum();
    f64::from(cells) * size * LETTER_WIDTH
}
