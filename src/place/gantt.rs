//! A Gantt chart of the endpoints and channels, as one page that loads nothing else.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::Placement;
use super::search::{Span, Time};
use super::text::show_time;
use crate::design::markup::{figures, page, plain};
use crate::fabric::{Channel, Device};

/// One firing or one transfer in a row of the chart.
#[derive(Clone)]
struct Bar {
    label: String,
    span: Span,
    is_critical: bool,
}

/// The time axis that all rows share.
struct Axis {
    end: Time,
    deadline: Option<Time>,
}

impl Placement<'_> {
    /// One HTML page with a row for each endpoint and channel, and the critical path marked.
    pub fn html(&self, title: &str) -> String {
        let fabric = self.fabric;
        // A deadline far beyond the schedule would squeeze it into a corner.
        let deadline = self.deadline.filter(|&it| it <= 2 * self.timetable.end());
        let axis = Axis { end: self.timetable.end().max(deadline.unwrap_or(1)), deadline };
        let link = |it: Channel| {
            format!("{} → {}", fabric.channel_name(it), fabric.channel_name(it.reverse()))
        };
        let body = html! {
            @for sentence in self.summary() { p { (sentence) } }
            p.legend {
                span.task { "task" } span.message { "message" } span.critical { "critical path" }
                @if axis.deadline.is_some() { span.limit { "deadline" } }
                label { "Zoom: " }
                @for zoom in [1, 4, 16] {
                    label { input type="radio" name="zoom" id={"zoom" (zoom)} checked[zoom == 1]; (zoom) "× " }
                }
            }
            div.chart {
                (axis.heading("Endpoints"))
                @for (endpoint, bars) in self.endpoint_rows() { (axis.row(fabric.name(endpoint), "task", &bars)) }
                (axis.heading("Channels"))
                @for (channel, bars) in self.channel_rows() { (axis.row(&link(channel), "message", &bars)) }
            }
            (figures(&self.tables()))
        };
        page(title, include_str!("gantt.css"), None, body)
    }

    fn endpoint_rows(&self) -> BTreeMap<Device, Vec<Bar>> {
        let mut rows: BTreeMap<Device, Vec<Bar>> = BTreeMap::new();
        for run in self.timetable.runs_in_order() {
            let label = self.program.graph.name(run.task).to_owned();
            let bar = Bar { label, span: run.span, is_critical: run.is_critical };
            rows.entry(self.timetable.endpoints[run.task]).or_default().push(bar);
        }
        rows
    }

    /// The channels that leave one device stand together.
    fn channel_rows(&self) -> Vec<(Channel, Vec<Bar>)> {
        let graph = &self.program.graph;
        let mut rows: BTreeMap<Channel, Vec<Bar>> = BTreeMap::new();
        for send in &self.timetable.sends {
            let label = graph.message_name(&graph.messages[send.batch.message]);
            let bar = Bar { label, span: send.span, is_critical: send.is_critical };
            send.channels
                .iter()
                .for_each(|&channel| rows.entry(channel).or_default().push(bar.clone()));
        }
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|row| self.fabric.tail(row.0));
        rows
    }
}

impl Axis {
    fn percent(&self, time: Time) -> String {
        format!("{:.3}%", 100.0 * time as f64 / self.end as f64)
    }

    fn heading(&self, name: &str) -> Markup {
        const MOST_TICKS: Time = 12;
        let steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * Time::pow(10, power)));
        let step = steps.into_iter().find(|step| self.end / step < MOST_TICKS).unwrap_or(self.end);
        html! {
            div.row.heading {
                div.name { (name) }
                div.lane {
                    @for tick in (0..=self.end / step).map(|count| count * step) {
                        span.tick style={"left:" (self.percent(tick))} { (show_time(tick)) " us" }
                    }
                }
            }
        }
    }

    fn row(&self, name: &str, class: &str, bars: &[Bar]) -> Markup {
        html! {
            div.row {
                div.name title=(plain(name)) { (plain(name)) }
                div.lane {
                    @for Bar { label, span, is_critical } in bars {
                        div.bar.(class).critical[*is_critical]
                            style={"left:" (self.percent(span.start)) ";width:" (self.percent(span.end - span.start))}
                            title={(plain(label)) ": " (show_time(span.start)) " to " (show_time(span.end)) " us"}
                        { span { (plain(label)) } }
                    }
                    @if let Some(deadline) = self.deadline {
                        div.deadline style={"left:" (self.percent(deadline))} title="the deadline" {}
                    }
                }
            }
        }
    }
}
