//! Pictures of a fabric: SVG, DOT, and a page that holds the whole report.
//!
//! All markup is built with `maud`, which escapes whatever is put into it.

mod colouring;
mod controls;
mod dot;
mod drawing;
mod geometry;
mod highlight;
mod inputs;
mod inventory;
mod layout;
mod page;
mod route_data;
mod shade;
mod study;
mod svg;
mod switch_tables;
mod verdict;
mod wires;

use super::markup::plain;
use super::{Report, ReportOptions};
use crate::error::Result;
use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::{Admissible, Routes};
use colouring::Colouring;
use highlight::Highlight;
use shade::Shade;

/// A drawing of a fabric, with its channels coloured by load if it has routes. It can be written
/// as SVG, as DOT, or as a page that holds the whole report. It needs the `pictures` feature.
///
/// ```
/// use rioroute::{Fabric, Picture, ReportOptions};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let routes = rioroute::route(&fabric, &Default::default())?;
/// let scheme = rioroute::check(&fabric, routes).accept()?;
/// let mut picture = Picture::new(&scheme, &ReportOptions::default())?;
/// picture.highlight_route("cpu", "dsp0")?;
/// assert!(picture.svg()?.contains("route cpu → dsp0"));
/// # Ok::<(), rioroute::Error>(())
/// ```
#[derive(Debug)]
pub struct Picture<'a> {
    fabric: &'a Fabric,
    report: Report,
    scheme: Option<&'a Admissible<'a>>,
    /// The shade of each channel, if there are routes.
    colouring: Option<Colouring>,
    /// The parts that the routes were made to avoid, which stay unused after a failure.
    avoided: Vec<String>,
    /// How much the study of failures may cost.
    most_work: usize,
    /// What the caller has highlighted. Without it, the first deadlock cycle is highlighted.
    chosen: Option<Highlight>,
    /// Further parts of the page, which follow the drawing.
    sections: Vec<maud::Markup>,
}

impl<'a> Picture<'a> {
    /// A picture of a fabric and its routes, which fails as [`Report::new`] does. If the routes can
    /// deadlock, a cycle is highlighted until something else is.
    pub fn new(scheme: &'a Admissible<'_>, options: &ReportOptions) -> Result<Self> {
        let report = Report::new(scheme, options)?;
        let colouring = report.load().map(|load| Colouring::new(scheme, load, options.traffic));
        Ok(Self { scheme: Some(scheme), colouring, ..Self::of(scheme.fabric(), report) })
    }

    /// A picture of the fabric alone.
    pub fn without_routes(fabric: &'a Fabric) -> Self {
        Self::of(fabric, Report::without_routes(fabric))
    }

    fn of(fabric: &'a Fabric, report: Report) -> Self {
        Self {
            fabric,
            report,
            scheme: None,
            colouring: None,
            avoided: Vec::new(),
            most_work: study::USUAL_WORK,
            chosen: None,
            sections: Vec::new(),
        }
    }

    /// Makes [`html`](Self::html) study the failure of every link, switch and card, however long
    /// that takes. Otherwise it studies only some of them on a large fabric, and says so.
    pub fn study_every_failure(&mut self) {
        self.most_work = usize::MAX;
    }

    pub(crate) fn keep_avoiding(&mut self, names: &[String]) {
        self.avoided = names.to_vec();
    }

    #[cfg(feature = "simulate")]
    pub(crate) fn add_section(&mut self, section: maud::Markup) {
        self.sections.push(section);
    }

    /// The figures that the picture shows.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Highlights the route between two endpoints, and nothing else. It fails if there is none.
    pub fn highlight_route(&mut self, from: &str, to: &str) -> Result<()> {
        self.chosen = Some(Highlight::route(self.fabric, self.routes(), from, to)?);
        Ok(())
    }

    /// Highlights a sender's tree to the multicast group with that ID, and nothing else. It fails
    /// if there is none.
    pub fn highlight_tree(&mut self, id: u16, sender: &str) -> Result<()> {
        self.highlight_tree_as_typed(&self.fabric.width.show(id), sender)
    }

    /// As `highlight_tree`, for an ID as the user wrote it. The error quotes it, even if it is no
    /// number.
    pub(crate) fn highlight_tree_as_typed(&mut self, id: &str, sender: &str) -> Result<()> {
        self.chosen = Some(Highlight::tree(self.fabric, self.routes(), id, sender)?);
        Ok(())
    }

    fn routes(&self) -> Option<&'a Routes> {
        self.scheme.map(Admissible::routes)
    }

    fn cycles(&self) -> &'a [Vec<Channel>] {
        self.scheme.map(Admissible::deadlock_cycles).unwrap_or_default()
    }

    fn highlight(&self) -> Option<Highlight> {
        self.chosen.clone().or_else(|| Some(Highlight::cycle(self.fabric, self.cycles().first()?)))
    }

    fn shade(&self, channel: Channel) -> Shade {
        self.colouring.as_ref().map_or(shade::IDLE, |it| it.channels[channel.index()].0)
    }

    fn about_channel(&self, channel: Channel) -> String {
        let fabric = self.fabric;
        let [from, to] = [channel, channel.reverse()].map(|it| fabric.channel_name(it));
        let rate = fabric.rate(channel).map(|rate| format!(", {rate}")).unwrap_or_default();
        let load =
            self.colouring.as_ref().map(|it| format!(": {}", it.channels[channel.index()].1));
        plain(&format!("{from} → {to}{rate}{}", load.unwrap_or_default()))
    }

    fn about_device(&self, device: Device) -> String {
        plain(&format!("{} ({})", self.fabric.name(device), kind(self.fabric, device)))
    }
}

/// A switch's model, or an endpoint's ID.
fn kind(fabric: &Fabric, device: Device) -> String {
    if fabric.is_switch(device) {
        return fabric.switch(device).model.chip_name().to_owned();
    }
    let role = match fabric.has_host() && fabric.is_a_host(device) {
        true if device == fabric.host => ", host",
        true => ", standby",
        false => "",
    };
    format!("{}{role}", fabric.width.show(fabric.id(device)))
}
