//! The parts of a fabric that are described but not there: empty slots, and dead links.

use super::{Channel, Device, Fabric};
use crate::error::{Diagnostic, Result};

/// A device or a link that may be missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Device(Device),
    /// The first of the link's two channels.
    Link(Channel),
}

impl Part {
    /// The part that `NAME` or `NAME:PORT` stands for. Either end names a link.
    pub fn named(fabric: &Fabric, name: &str) -> Result<Self> {
        Self::parse(fabric, name, Fabric::device_named)
    }

    /// As `named`, but an endpoint is refused.
    pub fn switch_or_link_named(fabric: &Fabric, name: &str) -> Result<Self> {
        Self::parse(fabric, name, Fabric::switch_named)
    }

    fn parse(
        fabric: &Fabric,
        name: &str,
        find_device: fn(&Fabric, &str) -> std::result::Result<Device, Diagnostic>,
    ) -> Result<Self> {
        let name = name.trim();
        let part = if name.contains(':') {
            fabric.channel_named(name).map(|it| Self::Link(it.min(it.reverse())))
        } else {
            find_device(fabric, name).map(Self::Device)
        };
        part.map_err(Diagnostic::into_input_error)
    }
}

/// A set of missing devices and links. A missing device takes its links with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Outage {
    devices: Vec<bool>,
    links: Vec<bool>,
}

impl Outage {
    pub fn none(fabric: &Fabric) -> Self {
        Self {
            devices: vec![false; fabric.device_count()],
            links: vec![false; fabric.channel_count() / 2],
        }
    }

    /// These parts and nothing else.
    pub fn of(fabric: &Fabric, parts: impl IntoIterator<Item = Part>) -> Self {
        let mut outage = Self::none(fabric);
        for part in parts {
            match part {
                Part::Device(device) => outage.add_device(fabric, device),
                Part::Link(link) => outage.add_link(link),
            }
        }
        outage
    }

    /// The named parts, and whatever they cut off from the host.
    pub fn named(fabric: &Fabric, names: &[String]) -> Result<Self> {
        let parts = names.iter().map(|name| Part::named(fabric, name));
        let outage = Self::of(fabric, parts.collect::<Result<Vec<Part>>>()?);
        if outage.lacks(fabric.host) {
            return Err(Diagnostic::error("usage", "the host cannot be left out")
                .help("name another device, or a link")
                .into_input_error());
        }
        Ok(if names.is_empty() { outage } else { outage.with_what_is_cut_off(fabric) })
    }

    pub fn add_link(&mut self, channel: Channel) {
        self.links[channel.link()] = true;
    }

    pub fn add_device(&mut self, fabric: &Fabric, device: Device) {
        self.devices[device.index()] = true;
        fabric.outputs(device).for_each(|channel| self.add_link(channel));
    }

    /// Adds the devices that the host's maintenance packets can no longer reach.
    pub fn with_what_is_cut_off(mut self, fabric: &Fabric) -> Self {
        let mut is_reached = vec![false; fabric.device_count()];
        is_reached[fabric.host.index()] = true;
        let mut pending = vec![fabric.host_channel()];
        while let Some(channel) = pending.pop() {
            let device = fabric.head(channel).device;
            if !self.cuts(channel) && !std::mem::replace(&mut is_reached[device.index()], true) {
                pending.extend(fabric.onward(device));
            }
        }
        for device in fabric.devices().filter(|device| !is_reached[device.index()]) {
            self.add_device(fabric, device);
        }
        self
    }

    pub fn lacks(&self, device: Device) -> bool {
        self.devices[device.index()]
    }

    pub fn cuts(&self, channel: Channel) -> bool {
        self.links[channel.link()]
    }
}
