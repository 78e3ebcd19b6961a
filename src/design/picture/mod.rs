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

pub(crate) use highlight::Highlight;

use super::Report;
use super::table::decimal;
use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::Routes;
use crate::text::counted;
use shade::Shade;

/// What a picture shows.
pub(crate) struct Scene<'a> {
    pub fabric: &'a Fabric,
    pub report: &'a Report,
    pub routes: Option<&'a Routes>,
    pub cycles: &'a [Vec<Channel>],
    /// None for the first deadlock, if there is one.
    pub chosen: Option<Highlight>,
}

impl Scene<'_> {
    fn highlight(&self) -> Option<Highlight> {
        self.chosen.clone().or_else(|| Some(Highlight::cycle(self.fabric, self.cycles.first()?)))
    }

    fn shade(&self, channel: Channel) -> Shade {
        let utilisation = self.report.load().map(|load| load.channels[channel.index()].utilisation);
        utilisation.map_or(shade::IDLE, shade::for_utilisation)
    }

    fn about_channel(&self, channel: Channel) -> String {
        let fabric = self.fabric;
        let [from, to] = [channel, channel.reverse()].map(|it| fabric.channel_name(it));
        let rate = fabric.rate(channel).map(|rate| format!(", {rate}")).unwrap_or_default();
        let load = self.report.load().map(|load| {
            let it = &load.channels[channel.index()];
            let (routes, percent) = (counted(it.routes, "route"), 100.0 * it.utilisation);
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
    let role = if device == fabric.host { ", host" } else { "" };
    format!("{}{role}", fabric.width.show(fabric.id(device)))
}

/// Without the characters that XML forbids even when escaped, or that reorder the text near them.
fn plain(text: &str) -> String {
    let is_unfit = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_unfit, "\u{fffd}")
}
