//! One page for a design review, which loads nothing from elsewhere.

use maud::{Markup, html};

use super::drawing::Drawing;
use super::inputs::inputs;
use super::study::Study;
use super::switch_tables::switch_tables;
use super::{Picture, inventory};
use crate::design::markup::{figures, page, table};
use crate::error::{Diagnostic, Error};
use crate::scheme::Routes;
use crate::text::counted;

/// Endpoints times devices. Beyond this, routes and tables would make a page too large to open.
const MOST_ENTRIES: usize = 2_000_000;

/// A drawing that is wider than this many pixels is too small to read on an upright sheet.
const WIDEST_UPRIGHT: f64 = 1000.0;

impl Picture<'_> {
    /// One HTML page that loads nothing else: the verdict, the drawing, the IDs and groups, the
    /// single failures, the figures and each switch's tables. It runs the router once for each
    /// failure. It comes with a warning for each part that the fabric is too large for.
    pub fn html(&self, title: &str) -> (String, Vec<Diagnostic>) {
        let (fabric, mut left_out) = (self.fabric, Vec::new());
        let mut leave_out = |error: Error| {
            for fault in error.diagnostics() {
                let remedy = fault.remedy().unwrap_or_default();
                let remedy = format!("this is no fault, but the page goes without it; {remedy}");
                left_out.push(fault.clone().into_warning().help(remedy));
            }
        };
        let drawing = Drawing::new(fabric).map_err(&mut leave_out).ok();
        let study = self.scheme.and_then(|scheme| {
            Study::new(scheme, &self.avoided, self.most_work).map_err(leave_out).ok()
        });
        left_out.extend(study.as_ref().and_then(Study::warning));
        let is_small =
            fabric.endpoint_count().saturating_mul(fabric.device_count()) <= MOST_ENTRIES;
        if self.scheme.is_some() && !is_small {
            let cause = "the fabric is too large for the page to hold its routes and switch tables";
            let remedy = "this is no fault; `rioroute route` lists the routes";
            left_out.push(Diagnostic::warning("limit", cause).help(remedy));
        }
        let routes = if is_small { self.routes() } else { None };
        let (id_map, inputs) = (inventory::id_map(fabric), inputs(fabric, self.routes()));
        let body = html! {
            p.note { (self.contents()) }
            (self.verdict(study.as_ref()))
            @for it in &left_out { (notice(it)) }
            @if let Some(drawing) = &drawing { (self.figure(drawing, routes, study.as_ref())) }
            @for section in &self.sections { (section) }
            div.lists {
                section #ids { h2 { (id_map.title) } div.long { (table(&id_map)) } }
                section #groups {
                    h2 { "Multicast groups" }
                    @if fabric.groups.is_empty() { p { "The fabric has none." } } @else {
                        div.long { (inventory::groups(fabric, drawing.is_some() && self.scheme.is_some())) }
                    }
                }
            }
            @if let Some(study) = &study { (failures(study, drawing.is_some())) }
            (figures(&self.report.tables()))
            @if let Some(routes) = routes { (self.tables(routes)) }
            footer { h2 { (inputs.title) } (table(&inputs)) }
        };
        let script = drawing.map(|_| include_str!("page.js"));
        (page(title, include_str!("page.css"), script, body), left_out)
    }

    fn contents(&self) -> String {
        let fabric = self.fabric;
        let counts = [
            (fabric.slots().len(), "card"),
            (fabric.switch_count(), "switch"),
            (fabric.endpoint_count(), "endpoint"),
            (fabric.link_count(), "link"),
        ];
        let counts = counts.iter().filter(|it| it.0 > 0).map(|&(count, noun)| counted(count, noun));
        format!("RapidIO fabric: {}", Vec::from_iter(counts).join(", "))
    }

    fn figure(&self, drawing: &Drawing, routes: Option<&Routes>, study: Option<&Study>) -> Markup {
        let size = drawing.bounds().size;
        html! {
            section #picture .wide[size.x > WIDEST_UPRIGHT && size.x > 1.2 * size.y] {
                h2 { "Picture" }
                div.controls { (self.controls(routes, study)) }
                figure { (self.markup(drawing, false)) }
                @if let Some(colouring) = &self.colouring {
                    p.legend {
                        (colouring.title) ":"
                        @for it in &colouring.scale {
                            " " span { i style={"border-top:" (it.width) "px solid " (it.colour)} {} (it.label) }
                        }
                    }
                }
                p.note {
                    "Each half of a link shows the channel that leaves that end, and the numbers are ports. "
                    "Under a switch, ▲ is the channel from an endpoint and ▼ the one to it."
                    @if drawing.frames.iter().any(|it| it.is_optional) { " A card with a dashed outline is optional." }
                }
            }
        }
    }

    fn tables(&self, routes: &Routes) -> Markup {
        const MOST_OPEN: usize = 8;
        let fabric = self.fabric;
        html! {
            section #tables {
                h2 { "Switch tables" }
                @for (switch, it) in fabric.switches().zip(switch_tables(fabric, routes)) {
                    details id={"switch" (switch.0)} open[fabric.switch_count() <= MOST_OPEN] {
                        summary { (self.about_device(switch)) }
                        (table(&it))
                    }
                }
            }
        }
    }
}

/// Says what the page leaves out, and how to get it.
fn notice(warning: &Diagnostic) -> Markup {
    let remedy = warning.remedy().unwrap_or_default();
    let (first, rest) = remedy.split_at(remedy.ceil_char_boundary(1));
    html! {
        p.notice {
            b { "This report is incomplete: " (warning.message()) ". " }
            (first.to_uppercase())
            @for (index, part) in rest.split('`').enumerate() {
                @if index % 2 == 1 { code { (part) } } @else { (part) }
            }
            "."
        }
    }
}

fn failures(study: &Study, has_drawing: bool) -> Markup {
    html! {
        section #failures {
            h2 { "Single failures" }
            p.note {
                "A failure is survived if a host can still reprogram the fabric, all remaining pairs and groups are connected, and the rates still fit. "
                "An endpoint that loses its last link goes with the failed part. "
                "The worst failures come first. "
                @if study.cases.len() < study.part_count {
                    b { "The table has only " (study.cases.len()) " of the " (study.part_count) " failures: " }
                    "those of the host's own link, switch and card, and of the parts that carry the most routes."
                }
            }
            @if !study.cases.is_empty() { div.long { (study.table(has_drawing)) } }
        }
    }
}
