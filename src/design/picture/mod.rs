//! Pictures of a fabric: SVG, DOT, and a page that holds the whole report.
//!
//! All markup is built with `maud`, which escapes whatever is put into it.

mod dot;
mod drawing;
mod geometry;
mod highlight;
mod layout;
mod page;
mod shade;
mod svg;
mod switch_tables;
mod wires;

use super::markup::plain;
use super::table::decimal;
use super::{Report, ReportOptions};
use crate::error::Result;
use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::{Admissible, Routes};
use crate::text::counted;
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
    routes: Option<&'a Routes>,
    cycles: &'a [Vec<Channel>],
    /// None for the first deadlock, if there is one.
    chosen: Option<Highlight>,
    /// Further parts of the page, which follow the figures.
    sections: Vec<maud::Markup>,
}

impl<'a> Picture<'a> {
    /// A picture of a fabric and its routes, which fails as [`Report::new`] does. If the routes can
    /// deadlock, a cycle is highlighted until something else is.
    pub fn new(scheme: &'a Admissible<'_>, options: &ReportOptions) -> Result<Self> {
        Ok(Self {
            fabric: scheme.fabric(),
            report: Report::new(scheme, options)?,
            routes: Some(scheme.routes()),
            cycles: scheme.deadlock_cycles(),
            chosen: None,
            sections: Vec::new(),
        })
    }

    /// A picture of the fabric alone.
    pub fn without_routes(fabric: &'a Fabric) -> Self {
        let report = Report::without_routes(fabric);
        Self { fabric, report, routes: None, cycles: &[], chosen: None, sections: Vec::new() }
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
        self.chosen = Some(Highlight::route(self.fabric, self.routes, from, to)?);
        Ok(())
    }

    /// Highlights a sender's tree to the multicast group with that ID, and nothing else. It fails
    /// if there is none.
    pub fn highlight_tree(&mut self, id: u16, sender: &str) -> Result<()> {
        self.highlight_tree_as_typed(&self.fabric.width.show(id), sender)
    }

    /// The error quotes the ID as the user wrote it, even if it is no number.
    pub(crate) fn highlight_tree_as_typed(&mut self, id: &str, sender: &str) -> Result<()> {
        self.chosen = Some(Highlight::tree(self.fabric, self.routes, id, sender)?);
        Ok(())
    }

    fn highlight(&self) -> Option<Highlight> {
        self.chosen.clone().or_else(|| Some(Highlight::cycle(self.fabric, self.cycles.first()?)))
    }

    fn shade(&self, channel: Channel) -> Shade {
        let of_rates = self.report.rates().map(|it| it.channels[channel.index()].capacity_used);
        let of_load = || Some(self.report.load()?.channels[channel.index()].utilisation);
        of_rates.unwrap_or_else(of_load).map_or(shade::IDLE, shade::for_utilisation)
    }

    fn about_channel(&self, channel: Channel) -> String {
        let fabric = self.fabric;
        let [from, to] = [channel, channel.reverse()].map(|it| fabric.channel_name(it));
        let rate = fabric.rate(channel).map(|rate| format!(", {rate}")).unwrap_or_default();
        let load = self.report.load().map(|load| {
            let it = &load.channels[channel.index()];
            let (routes, percent) = (counted(it.routes, "route"), 100.0 * it.utilisation);
            if let Some(rates) = self.report.rates() {
                return format!(": {routes}, {}", rates.channels[channel.index()]);
            }
            format!(": {routes}, load {}, {percent:.0}% at saturation", decimal(it.load))
        });
        plain(&format!("{from} → {to}{rate}{}", load.unwrap_or_default()))
    }

    fn about_device(&self, device: Device) -> String {
        plain(&format!("{} ({})", self.fabric.name(device), kind(self.fabric, device)))
    }
}

/// A switch's model, or an endpoint's ID.
fn kind(fabric: &Fabric, device: Device) -> String {
    if fabric.is_switch(device) {
        let model = &fabric.switch(device).model;
        return model.label.as_ref().unwrap_or(&model.name).clone();
    }
    let role = if device == fabric.host && fabric.has_host() { ", host" } else { "" };
    format!("{}{role}", fabric.width.show(fabric.id(device)))
}
