//! The drawing as SVG. Each channel is the half of its link next to the port that it leaves.

use std::collections::BTreeSet;

use maud::{Markup, PreEscaped, html};

use super::drawing::{self, Block, Drawing, HEADER_HEIGHT, ROW_INDENT, SMALL_SIZE};
use super::geometry::{Line, Point, Rect, point};
use super::shade::{HIGHLIGHT, Shade};
use super::wires::STUB;
use super::{Highlight, Picture};
use crate::error::Result;
use crate::fabric::Channel;

const MARGIN: f64 = 16.0;
const LEGEND_LINE: f64 = 20.0;
const SWATCH: f64 = 22.0;
/// From the middle of a line of text down to its baseline.
const DROP: f64 = 4.0;

impl Picture<'_> {
    /// The drawing as an SVG document. It fails for more than 1,024 switches, or more than 4,096
    /// links between them.
    pub fn svg(&self) -> Result<String> {
        Ok(self.markup(&Drawing::new(self.fabric)?, true).into_string() + "\n")
    }

    /// The `svg` element. A page has its own legend, which keeps its size when the drawing shrinks.
    pub(super) fn markup(&self, drawing: &Drawing, has_legend: bool) -> Markup {
        let highlight = self.highlight();
        let painter = Painter {
            picture: self,
            has_frames: !drawing.frames.is_empty(),
            lit: highlight.iter().flat_map(|it| &it.channels).copied().collect(),
        };
        let bounds = drawing.bounds();
        let corner = point(bounds.top_left().x, bounds.bottom_right().y + MARGIN / 2.0);
        let (legend, legend_end) =
            if has_legend { self.legend(corner, highlight.as_ref()) } else { (html! {}, corner) };
        let page =
            Rect::around([bounds.top_left(), bounds.bottom_right(), legend_end]).grown(MARGIN);
        let [x, y, width, height] = numbers(page);
        html! {
            svg.fabric.dimmed[highlight.is_some()] xmlns="http://www.w3.org/2000/svg" role="img"
                viewBox={(x) " " (y) " " (width) " " (height)} width=(width) height=(height) {
                style { (PreEscaped(include_str!("svg.css"))) }
                (rectangle("paper", page))
                @for frame in &drawing.frames {
                    (rectangle(if frame.is_optional { "frame optional" } else { "frame" }, frame.bounds))
                }
                @for (channel, line) in &drawing.wires { (painter.wire(*channel, line)) }
                @for block in &drawing.blocks { (painter.block(block)) }
                @for frame in &drawing.frames { (text("name slot", frame.label.centre, &frame.name)) }
                @for &(channel, place) in &drawing.ports {
                    (rectangle("paper", place))
                    (text("port", place.centre, &self.fabric.tail(channel).port.to_string()))
                }
                (legend)
            }
        }
    }

    /// The legend whose top left is `corner`, and its bottom right.
    fn legend(&self, corner: Point, highlight: Option<&Highlight>) -> (Markup, Point) {
        let mut lines: Vec<Vec<(Option<Shade>, String)>> = Vec::new();
        if let Some(colouring) = &self.colouring {
            lines.push(vec![(None, colouring.title.clone())]);
            lines.push(colouring.scale.iter().map(|&it| (Some(it), it.label.to_owned())).collect());
        }
        lines.extend(highlight.map(|it| vec![(Some(HIGHLIGHT), it.name.clone())]));
        let (mut pieces, mut end) = (String::new(), corner);
        for line in lines {
            end.y += LEGEND_LINE;
            let mut at = point(corner.x, end.y);
            for (stroke, label) in line {
                if let Some(Shade { colour, width, .. }) = stroke {
                    let ends = points(&[at, at + point(SWATCH, 0.0)]);
                    pieces +=
                        &html! { polyline points=(ends) stroke=(colour) stroke-width=(width) {} }.0;
                    at.x += SWATCH + 5.0;
                }
                pieces += &text("small", at, &label).0;
                at.x += drawing::width(&label, SMALL_SIZE) + 10.0;
            }
            end = end.max(at);
        }
        (PreEscaped(pieces), end)
    }
}

struct Painter<'a> {
    picture: &'a Picture<'a>,
    has_frames: bool,
    lit: BTreeSet<Channel>,
}

impl Painter<'_> {
    fn channel(&self, channel: Channel, shapes: Markup) -> Markup {
        html! {
            g.channel.lit[self.lit.contains(&channel)] id={"c" (channel.0)}
                color=(self.picture.shade(channel).colour) {
                title { (self.picture.about_channel(channel)) }
                (shapes)
            }
            "\n"
        }
    }

    fn wire(&self, channel: Channel, line: &Line) -> Markup {
        let width = self.picture.shade(channel).width;
        let half = line.first(line.length() / 2.0);
        // Links cross in the middle, so the arrowhead stays near the port, but not on a bend.
        let bend = (line.0[1] - line.0[0]).length();
        let (tip, heading) =
            half.first(if bend < STUB - 1.0 { bend + STUB } else { STUB - 1.0 }).tip();
        let shapes = html! {
            polyline.halo points=(points(&line.0)) {}
            polyline.wire points=(points(&half.0)) stroke-width=(width) {}
            (arrowhead(tip, heading, 6.0 + 1.6 * width))
        };
        self.channel(channel, shapes)
    }

    fn block(&self, block: &Block) -> Markup {
        let (fabric, device) = (self.picture.fabric, block.device);
        let top = point(block.bounds.centre.x, block.bounds.top_left().y);
        let header = Rect {
            centre: top + point(0.0, HEADER_HEIGHT / 2.0),
            size: point(block.bounds.size.x, HEADER_HEIGHT),
        };
        html! {
            (rectangle("block", block.bounds))
            g.header data-device=(device.0) {
                title { (self.picture.about_device(device)) }
                (rectangle(if fabric.is_switch(device) { "switch" } else { "endpoint" }, header))
                (text("name", top + point(0.0, 13.0), &drawing::short_name(fabric, device, self.has_frames)))
                (text("kind", top + point(0.0, 28.0), &drawing::subtitle(fabric, device)))
            }
            "\n"
            @for &(channel, place) in &block.rows { (self.row(channel, place)) }
        }
    }

    /// An endpoint under its switch: a mark for each direction, the port and the name.
    fn row(&self, down: Channel, place: Rect) -> Markup {
        const MARK: f64 = 9.0;
        let fabric = self.picture.fabric;
        let endpoint = fabric.head(down).device;
        let at = |x: f64| point(place.top_left().x + x, place.centre.y);
        let mark = |channel, x, way: f64| {
            self.channel(
                channel,
                arrowhead(at(x) + point(0.0, way * MARK / 2.0), point(0.0, way), MARK),
            )
        };
        let class =
            if endpoint == fabric.host && fabric.has_host() { "small host" } else { "small" };
        html! {
            (mark(down.reverse(), 6.0, -1.0))
            (mark(down, 15.0, 1.0))
            (text("row-port", at(ROW_INDENT - 6.0), &fabric.tail(down).port.to_string()))
            g data-device=(endpoint.0) {
                title { (self.picture.about_device(endpoint)) }
                (text(class, at(ROW_INDENT), &drawing::short_name(fabric, endpoint, self.has_frames)))
            }
        }
    }
}

fn arrowhead(tip: Point, heading: Point, size: f64) -> Markup {
    let (base, side) = (tip - heading * size, heading.normal() * (size / 2.0));
    html! { polygon points=(points(&[tip, base + side, base - side])) {} }
}

fn rectangle(class: &str, place: Rect) -> Markup {
    let [x, y, width, height] = numbers(place);
    html! { rect class=(class) x=(x) y=(y) width=(width) height=(height) {} }
}

/// A label. `at` is level with the middle of its letters.
fn text(class: &str, at: Point, words: &str) -> Markup {
    html! { text class=(class) x=(number(at.x)) y=(number(at.y + DROP)) { (words) } }
}

fn points(points: &[Point]) -> String {
    let pairs: Vec<String> =
        points.iter().map(|at| format!("{},{}", number(at.x), number(at.y))).collect();
    pairs.join(" ")
}

fn numbers(place: Rect) -> [String; 4] {
    [place.top_left().x, place.top_left().y, place.size.x, place.size.y].map(number)
}

fn number(value: f64) -> String {
    // Adding zero turns -0 into 0.
    ((value * 10.0).round() / 10.0 + 0.0).to_string()
}
