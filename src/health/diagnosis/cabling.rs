//! The causes behind a link that leads to the wrong place: swapped cables, and wrong cards.

use super::{Cause, Examiner, Remedy};
use crate::fabric::{Catalog, Channel, Device, Port};
use crate::health::{Crossing, LinkState, Stranger};

impl Examiner<'_, '_> {
    pub(super) fn examine_cabling(&mut self) {
        for link in self.fabric.links() {
            match self.health.stranger(link) {
                _ if self.explained.cuts(link) => {}
                Some((channel, &Stranger::Chip { identity })) => self.blame_chip(channel, identity),
                Some((channel, &Stranger::Elsewhere { device, port })) => {
                    self.blame_cable(channel, device, port);
                }
                Some((channel, Stranger::Twin)) => {
                    self.blame_one_cable(channel, "another device of the same kind");
                }
                None => {}
            }
        }
    }

    fn blame_chip(&mut self, channel: Channel, identity: u32) {
        let (fabric, device) = (self.fabric, self.fabric.head(channel).device);
        let catalog = Catalog::built_in();
        let found = match catalog.with_identity(identity) {
            Some(model) => format!("a {}", model.chip_name()),
            None => format!("a device with the identity {identity:#010x}"),
        };
        // The described chip has answered by another link, so it is this cable that is wrong.
        if self.health.device(device).is_some() {
            return self.blame_one_cable(channel, &found);
        }
        let expected = if fabric.is_switch(device) {
            format!("a {}", fabric.switch(device).model.chip_name())
        } else if let Some(identity) = fabric.endpoint(device).identity {
            format!("an endpoint with the identity {identity:#010x}")
        } else {
            "an endpoint".to_owned()
        };
        let (name, from) = (fabric.name(device), fabric.channel_name(channel));
        let slot = fabric.slot_of(device).and_then(|name| fabric.find_slot(name));
        let (message, devices) = match slot.filter(|it| self.are_unseen(&it.devices)) {
            Some(slot) => (format!("the wrong card is in {}", slot.name), slot.devices),
            None => (format!("the wrong device is in the place of {name}"), vec![device]),
        };
        let cause = Cause::new("wrong-card", Remedy::ByHand, message)
            .detail(format!(
                "Found {found} behind {from}, but expected {name}, which is {expected}."
            ))
            .detail("Fit the part that the fabric file describes, or correct the file.");
        self.blame(cause, &devices, &[channel]);
    }

    /// `channel` has led to `port` of `device`. The port of an endpoint is not known.
    fn blame_cable(&mut self, channel: Channel, device: Device, port: Option<Port>) {
        let (fabric, health) = (self.fabric, self.health);
        let is_confirmed = |link: Channel| {
            [link, link.reverse()]
                .iter()
                .any(|it| health.crossings[it.index()] == Crossing::Answered)
        };
        let mut described_there = fabric.outputs(device).filter(|&it| {
            port.is_none_or(|port| fabric.tail(it).port == port)
                && it.link() != channel.link()
                && !is_confirmed(it)
                && health.port_state(it) != LinkState::Down
        });
        let found = match port {
            Some(port) => format!("{}:{port}", fabric.name(device)),
            None => fabric.name(device).to_owned(),
        };
        let is_miswired = |it: &Channel| health.stranger(*it).is_some();
        let other = described_there.clone().find(is_miswired).or_else(|| described_there.next());
        let Some(other) = other.filter(|&it| !self.explained.cuts(it)) else {
            return self.blame_one_cable(channel, &found);
        };
        let [one, two] = [channel, other].map(|it| fabric.link_name(it));
        let [from, expected, elsewhere] =
            [channel, channel.reverse(), other].map(|it| fabric.channel_name(it));
        let cause = Cause::new(
            "swapped",
            Remedy::ByHand,
            format!("these two cables are swapped: {one} and {two}"),
        )
        .detail(format!("Found {found} behind {from}, but expected {expected}."))
        .detail(format!(
            "Exchange the plugs at {expected} and {elsewhere}, or correct the fabric file."
        ));
        self.blame(cause, &[], &[channel, other]);
    }

    fn blame_one_cable(&mut self, channel: Channel, found: &str) {
        let [from, expected] = [channel, channel.reverse()].map(|it| self.fabric.channel_name(it));
        let message =
            format!("the cable at {from} leads to {found}, but should lead to {expected}");
        let cause = Cause::new("miswired", Remedy::ByHand, message)
            .detail("Move the cable, or correct the fabric file.");
        self.blame(cause, &[], &[channel]);
    }
}
