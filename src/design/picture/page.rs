//! One page for a design review, which loads nothing from elsewhere.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::drawing::Drawing;
use super::inputs::inputs;
use super::study::Study;
use super::switch_tables::switch_tables;
use super::{Picture, inventory, plain};
use crate::design::markup::table;
use crate::error::{Diagnostic, Error};
use crate::scheme::Routes;
use crate::text::counted;

/// Endpoints times devices. Beyond this, routes and tables would make a page too large to open.
const MOST_ENTRIES: usize = 2_000_000;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

impl Picture<'_> {
    /// One HTML page that loads nothing else: the verdict, the drawing, the IDs and groups, the
    /// single failures, the figures and each switch's tables. It runs the router once for each
    /// failure. It comes with a warning for each part that the fabric is too large for.
    pub fn html(&self, title: &str) -> (String, Vec<Diagnostic>) {
        let (fabric, title) = (self.fabric, plain(title));
        let mut left_out = Vec::new();
        let mut leave_out = |error: Error| {
            left_out.extend(error.diagnostics().iter().map(|it| it.clone().into_warning()));
        };
        let drawing = Drawing::new(fabric).map_err(&mut leave_out).ok();
        let study = self.scheme.and_then(|scheme| {
            Study::new(scheme, &self.avoided, self.most_work).map_err(leave_out).ok()
        });
        left_out.extend(study.as_ref().and_then(Study::warning));
        let is_small =
            fabric.endpoint_count().saturating_mul(fabric.device_count()) <= MOST_ENTRIES;
        if self.scheme.is_some() && !is_small {
            let cause = "the routes and tables of this fabric are too many for a page";
            let remedy = "this is no fault; `rioroute route` lists the routes";
            left_out.push(Diagnostic::warning("limit", cause).help(remedy));
        }
        let routes = if is_small { self.routes() } else { None };
        let (id_map, inputs) = (inventory::id_map(fabric), inputs(fabric, self.routes()));
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (title) }
                    p.note { (self.contents()) }
                    (self.verdict(study.as_ref()))
                    @for it in &left_out { p.notice { "Left out: " (it.message()) "." } }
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
                    div.figures {
                        @for it in &self.report.tables() { section { h2 { (it.title) } (table(it)) } }
                    }
                    @if let Some(routes) = routes { (self.tables(routes)) }
                    footer { h2 { (inputs.title) } (table(&inputs)) }
                    @if drawing.is_some() { script { (PreEscaped(include_str!("page.js"))) } }
                }
            }
            "\n"
        };
        (page.into_string(), left_out)
    }

    fn contents(&self) -> String {
        let fabric = self.fabric;
        let counts = [
            (fabric.slots().len(), "card"),
            (fabric.switch_count(), "switch"),
            (fabric.endpoint_count(), "endpoint"),
            (fabric.links().count(), "link"),
        ];
        let counts = counts.iter().filter(|it| it.0 > 0).map(|&(count, noun)| counted(count, noun));
        format!("RapidIO fabric: {}", Vec::from_iter(counts).join(", "))
    }

    fn figure(&self, drawing: &Drawing, routes: Option<&Routes>, study: Option<&Study>) -> Markup {
        html! {
            section #picture {
                h2 { "Picture" }
                div.controls { (self.controls(routes, study)) }
                figure { (self.markup(drawing, self.highlight().as_ref(), false)) }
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

fn failures(study: &Study, has_drawing: bool) -> Markup {
    html! {
        section #failures {
            h2 { "Single failures" }
            p.note {
                "A failure is survived if a host can still reprogram the fabric, all remaining pairs and groups are connected, and the rates still fit. "
                "An endpoint that loses its last link goes with the failed part. "
                "The table has " (study.cases.len()) " of the " (study.part_count) " failures, the worst first."
            }
            @if !study.cases.is_empty() { div.long { (study.table(has_drawing)) } }
        }
    }
}
