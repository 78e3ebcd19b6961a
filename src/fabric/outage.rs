//! The parts of a fabric that are described but not there: empty slots, and dead links.

use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric};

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

    /// Devices (`NAME`) and links (`NAME:PORT`), and whatever they cut off from the host.
    pub fn named(fabric: &Fabric, names: &[String]) -> Result<Self> {
        let mut outage = Self::none(fabric);
        for name in names.iter().map(|name| name.trim()) {
            let found = if name.contains(':') {
                fabric.channel_named(name).map(|link| outage.add_link(link))
            } else {
                fabric.device_named(name).map(|device| outage.add_device(fabric, device))
            };
            found.map_err(Diagnostic::into_input_error)?;
        }
        if outage.lacks(fabric.host) {
            return Err(Diagnostic::error("usage", "the host cannot be left out")
                .help("name another device, or a link")
                .into_input_error());
        }
        if !names.is_empty() {
            outage.add_what_is_cut_off(fabric);
        }
        Ok(outage)
    }

    pub fn add_link(&mut self, channel: Channel) {
        self.links[channel.link()] = true;
    }

    pub fn add_device(&mut self, fabric: &Fabric, device: Device) {
        self.devices[device.index()] = true;
        fabric.outputs(device).for_each(|channel| self.add_link(channel));
    }

    /// Maintenance packets cannot get to those devices, so they are as good as absent.
    pub fn add_what_is_cut_off(&mut self, fabric: &Fabric) {
        let mut is_reached = vec![false; fabric.device_count()];
        is_reached[fabric.host.index()] = true;
        let mut pending = vec![fabric.host_channel()];
        while let Some(channel) = pending.pop() {
            let device = fabric.head(channel).device;
            if !self.cuts(channel)
                && !std::mem::replace(&mut is_reached[device.index()], true)
                && fabric.is_switch(device)
            {
                pending.extend(fabric.outputs(device));
            }
        }
        for device in fabric.devices().filter(|device| !is_reached[device.index()]) {
            self.add_device(fabric, device);
        }
    }

    pub fn lacks(&self, device: Device) -> bool {
        self.devices[device.index()]
    }

    pub fn cuts(&self, channel: Channel) -> bool {
        self.links[channel.link()]
    }
}
