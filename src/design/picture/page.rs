//! One page with the drawing, the figures and the tables, which loads nothing from elsewhere.

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

use super::drawing::Drawing;
use super::switch_tables::switch_tables;
use super::{Highlight, Picture, plain};
use crate::design::markup::table;
use crate::error::Diagnostic;
use crate::fabric::{Fabric, Port};
use crate::scheme::{Funnel, Routes};

/// Endpoints times devices. Beyond this, routes and tables would make a page too large to open.
const MOST_ENTRIES: usize = 2_000_000;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

impl Picture<'_> {
    /// One HTML page that loads nothing else: the drawing, the figures and each switch's tables.
    /// It comes with a warning for each part that the fabric is too large for.
    pub fn html(&self, title: &str) -> (String, Vec<Diagnostic>) {
        let (fabric, title) = (self.fabric, plain(title));
        let drawing = Drawing::new(fabric);
        let mut left_out: Vec<Diagnostic> = (drawing.as_ref().err().iter())
            .flat_map(|error| error.diagnostics())
            .map(|it| it.clone().into_warning())
            .collect();
        let is_small = fabric.endpoint_count() * fabric.device_count() <= MOST_ENTRIES;
        if self.routes.is_some() && !is_small {
            let cause = "the routes and tables of this fabric are too many for a page";
            left_out.push(
                Diagnostic::warning("limit", cause)
                    .help("this is no fault of the fabric; `rioroute route` lists the routes"),
            );
        }
        let routes = if is_small { self.routes } else { None };
        let highlight = self.highlight();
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
                    @for it in &left_out { p.notice { "Left out: " (it.message()) "." } }
                    @if let Ok(drawing) = &drawing {
                        (self.controls(routes, highlight.as_ref()))
                        figure { (self.markup(drawing, highlight.as_ref(), false)) }
                        script { (PreEscaped(include_str!("page.js"))) }
                    }
                    div.figures {
                        @for it in &self.report.tables() { section { h2 { (it.title) } (table(it)) } }
                    }
                    @for section in &self.sections { (section) }
                    @if let Some(routes) = routes { (self.tables(routes)) }
                }
            }
            "\n"
        };
        (page.into_string(), left_out)
    }

    fn tables(&self, routes: &Routes) -> Markup {
        const MOST_OPEN: usize = 8;
        let fabric = self.fabric;
        html! {
            h2 { "Switch tables" }
            @for (switch, it) in fabric.switches().zip(switch_tables(fabric, routes)) {
                details id={"switch" (switch.0)} open[fabric.switch_count() <= MOST_OPEN] {
                    summary { (self.about_device(switch)) }
                    (table(&it))
                }
            }
        }
    }

    fn controls(&self, routes: Option<&Routes>, highlight: Option<&Highlight>) -> Markup {
        let fabric = self.fabric;
        let endpoints = html! {
            option value="" {}
            @for (index, it) in fabric.endpoints().enumerate() { option value=(index) { (plain(fabric.name(it))) } }
        };
        let cycles = self.cycles.iter().map(|cycle| Highlight::cycle(fabric, cycle));
        let trees = self.routes.iter().flat_map(|routes| &routes.trees);
        let mut others: Vec<Highlight> =
            cycles.chain(trees.map(|it| Highlight::of_tree(fabric, it))).collect();
        if let Some(chosen) = highlight.filter(|it| !others.contains(it)) {
            others.insert(0, chosen.clone());
        }
        let numbers = |it: &Highlight| {
            Vec::from_iter(it.channels.iter().map(|it| it.0.to_string())).join(" ")
        };
        html! {
            form autocomplete="off" {
                @if let Some(routes) = routes {
                    label { "Route from " select #from { (endpoints) } }
                    label { "to " select #to { (endpoints) } }
                    script #routes type="application/json" { (PreEscaped(route_data(fabric, routes))) }
                }
                label hidden[others.is_empty()] {
                    "Highlight "
                    select #others {
                        option value="" { "nothing" }
                        @for it in &others {
                            option value=(numbers(it)) selected[Some(it) == highlight] { (it.name) }
                        }
                    }
                }
                label { input #fit type="checkbox" checked; " Fit to the window" }
            }
            output #caption { @if let Some(it) = highlight { (it.name) } }
        }
    }
}

/// What the page's script follows routes by. It holds numbers only, so it needs no escaping.
#[derive(Serialize)]
struct RouteData {
    /// By device and port: the channel that leaves it.
    outputs: Vec<BTreeMap<Port, u32>>,
    /// By channel: the device that it enters.
    heads: Vec<u32>,
    funnels: Vec<FunnelData>,
}

#[derive(Serialize)]
struct FunnelData {
    starts: Vec<Option<Port>>,
    exits: Vec<Option<Port>>,
    exceptions: BTreeMap<u32, Port>,
}

fn route_data(fabric: &Fabric, routes: &Routes) -> String {
    let port = |channel| fabric.tail(channel).port;
    let funnel = |funnel: &Funnel| FunnelData {
        starts: fabric.endpoints().map(|it| funnel.first(fabric, it).map(port)).collect(),
        exits: fabric.switches().map(|it| funnel.exit(it)).collect(),
        exceptions: funnel.exceptions().iter().map(|&(input, exit)| (input.0, exit)).collect(),
    };
    let outputs = |device| fabric.outputs(device).map(|it| (port(it), it.0)).collect();
    let data = RouteData {
        outputs: fabric.devices().map(outputs).collect(),
        heads: fabric.channels().map(|it| fabric.head(it).device.0).collect(),
        funnels: routes.funnels.iter().map(funnel).collect(),
    };
    serde_json::to_string(&data).expect("numbers always serialise")
}
