//! A simulation as a section of the HTML report, with a plot of latency against load.

use maud::{Markup, html};

use super::{Latency, Simulation, SweepPoint};
use crate::design::Picture;
use crate::design::markup::{plain, table};

const LEFT: f64 = 80.0;
const RIGHT: f64 = 620.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = 300.0;

impl Simulation {
    /// Adds the figures to the page of a report, and the plot if this is a sweep.
    pub fn add_to(&self, picture: &mut Picture<'_>) {
        let section = html! {
            section {
                h2 { "Simulation" }
                @for sentence in self.summary() { p { (plain(&sentence)) } }
                @if let Some(plot) = Plot::of(&self.sweep) { (plot.markup()) }
                @for it in &self.tables() { h3 { (it.title) } (table(it)) }
            }
        };
        picture.add_section(section);
    }
}

/// A plot of latency against load. Past saturation the latency grows without bound, so its axis is
/// logarithmic.
struct Plot {
    points: Vec<(f64, Latency)>,
    most_load: f64,
    /// The powers of ten at the bottom and the top.
    decades: [i32; 2],
}

impl Plot {
    fn of(sweep: &[SweepPoint]) -> Option<Self> {
        let points =
            Vec::from_iter(sweep.iter().filter_map(|it| Some((it.offered, it.latency_ns?))));
        let powers = points
            .iter()
            .flat_map(|(_, it)| [it.mean, it.p99])
            .map(|it| libm::log10(it).floor() as i32);
        let decades = [powers.clone().min()?, powers.max()? + 1];
        Some(Self { most_load: sweep.last()?.offered, points, decades })
    }

    fn x(&self, load: f64) -> String {
        format!("{:.1}", LEFT + (RIGHT - LEFT) * load / self.most_load)
    }

    fn y(&self, power: f64) -> String {
        let [low, high] = self.decades.map(f64::from);
        format!("{:.1}", BOTTOM - (BOTTOM - TOP) * (power - low) / (high - low))
    }

    fn markup(&self) -> Markup {
        html! {
            svg viewBox="0 0 700 350" width="700" style="max-width:100%;font:12px sans-serif" role="img" aria-label="Latency against load" {
                @for power in self.decades[0]..=self.decades[1] {
                    @let y = self.y(power.into());
                    line x1=(LEFT) x2=(RIGHT) y1=(y) y2=(y) stroke="#d5dbe1" {}
                    text x=(LEFT - 8.0) y=(y) dy="4" text-anchor="end" { (time_label(power)) }
                }
                @for load in (0..=5).map(|step| self.most_load * f64::from(step) / 5.0) {
                    line x1=(self.x(load)) x2=(self.x(load)) y1=(TOP) y2=(BOTTOM) stroke="#d5dbe1" {}
                    text x=(self.x(load)) y=(BOTTOM + 18.0) text-anchor="middle" { (format!("{load:.2}")) }
                }
                text x=(f64::midpoint(LEFT, RIGHT)) y=(BOTTOM + 40.0) text-anchor="middle" { "offered load, as a share of a sender's link" }
                text transform={"translate(14 " (f64::midpoint(TOP, BOTTOM)) ") rotate(-90)"} text-anchor="middle" { "latency" }
                (self.curve("mean", "#1d4ed8", 14.0, |it| it.mean))
                (self.curve("99%", "#c2410c", -4.0, |it| it.p99))
            }
        }
    }

    fn curve(
        &self,
        name: &str,
        colour: &str,
        label_drop: f64,
        time: fn(&Latency) -> f64,
    ) -> Markup {
        let places = Vec::from_iter(
            self.points.iter().map(|(load, it)| [self.x(*load), self.y(libm::log10(time(it)))]),
        );
        html! {
            polyline points=(Vec::from_iter(places.iter().map(|it| it.join(","))).join(" ")) fill="none" stroke=(colour) stroke-width="2" {}
            @for [x, y] in &places { circle cx=(x) cy=(y) r="3" fill=(colour) {} }
            @if let Some([x, y]) = places.last() { text x=(x) y=(y) dx="8" dy=(label_drop) fill=(colour) { (name) } }
        }
    }
}

/// Ten to that power of nanoseconds.
fn time_label(power: i32) -> String {
    let power = power.max(0) as usize;
    let unit = (power / 3).min(3);
    format!("1{} {}", "0".repeat(power - 3 * unit), ["ns", "µs", "ms", "s"][unit])
}
