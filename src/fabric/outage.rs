//! The parts of a fabric that are described but not there: empty slots, and dead links.

use std::collections::BTreeSet;

use super::{Channel, Device, Fabric};
use crate::error::{Diagnostic, Error, Result};

/// A device or a link that may be missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Device(Device),
    /// The first of the link's two channels.
    Link(Channel),
}

impl Part {
    /// The parts that a name stands for: a device, a link by either end, or every device of a slot.
    pub fn all_named(fabric: &Fabric, name: &str) -> Result<Vec<Self>> {
        Self::parse(fabric, name, Fabric::device_named)
    }

    /// As `all_named`, but a lone endpoint is refused.
    pub fn all_avoidable_named(fabric: &Fabric, name: &str) -> Result<Vec<Self>> {
        Self::parse(fabric, name, Fabric::switch_named)
    }

    fn parse(
        fabric: &Fabric,
        name: &str,
        find_device: fn(&Fabric, &str) -> std::result::Result<Device, Diagnostic>,
    ) -> Result<Vec<Self>> {
        let name = name.trim();
        if let Some(slot) = fabric.find_slot(name) {
            return Ok(slot.devices.into_iter().map(Self::Device).collect());
        }
        let part = if name.contains(':') {
            fabric.channel_named(name).map(|it| Self::Link(it.min(it.reverse())))
        } else {
            find_device(fabric, name).map(Self::Device)
        };
        part.map(|part| vec![part]).map_err(Diagnostic::into_input_error)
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
        Self::none(fabric).with(fabric, parts)
    }

    pub fn with(mut self, fabric: &Fabric, parts: impl IntoIterator<Item = Part>) -> Self {
        for part in parts {
            match part {
                Part::Device(device) => self.add_device(fabric, device),
                Part::Link(link) => self.add_link(link),
            }
        }
        self
    }

    /// Adds the named parts and nothing else.
    pub fn with_named(self, fabric: &Fabric, names: &[String]) -> Result<Self> {
        let parts = names.iter().map(|name| Part::all_named(fabric, name));
        Ok(self.with(fabric, parts.collect::<Result<Vec<Vec<Part>>>>()?.concat()))
    }

    /// The named parts, and whatever they cut off from the host. They must spare the host's link.
    pub fn named(fabric: &Fabric, names: &[String]) -> Result<Self> {
        let outage = Self::none(fabric).with_named(fabric, names)?;
        if fabric.has_host && outage.lacks(fabric.host) {
            return Err(Error::usage(
                "the host cannot be left out",
                "name another device, or a link",
            ));
        }
        if fabric.has_host && outage.cuts(fabric.host_channel()) {
            return Err(outage.host_cut_off(fabric).into_verdict());
        }
        Ok(if names.is_empty() { outage } else { outage.with_what_is_cut_off(fabric) })
    }

    /// For an outage that takes the link by which the host programs the fabric.
    pub fn host_cut_off(&self, fabric: &Fabric) -> Diagnostic {
        let port = fabric.channel_name(fabric.host_channel());
        let cause = format!(
            "the parts that are left out take the link at `{port}` with them, and the host reaches every switch by that link"
        );
        let remedy = match fabric.outputs(fabric.host).find(|&it| !self.cuts(it)) {
            Some(other) => {
                let other = fabric.channel_name(other);
                format!("send by another port: add `--host {other}`, or write `host = \"{other}\"` in the fabric file")
            }
            None => {
                "send from another host: name one of the `standby_hosts` with --host, or another endpoint as `host` in the fabric file".into()
            }
        };
        Diagnostic::error("host-cut-off", cause).help(remedy)
    }

    /// For avoided parts that separate `from` from the `lost` endpoints, though those still have links.
    pub fn cut_apart(&self, fabric: &Fabric, from: Device, lost: &[Device]) -> Diagnostic {
        let flag = |link: Channel| match fabric.head(link).device {
            switch if fabric.is_switch(switch) => format!("--avoid {}", fabric.name(switch)),
            _ => format!("--avoid {}", fabric.channel_name(link.min(link.reverse()))),
        };
        let links = lost.iter().flat_map(|&it| fabric.outputs(it)).filter(|&it| !self.cuts(it));
        let flags = Vec::from_iter(links.map(flag).collect::<BTreeSet<String>>()).join(" ");
        let (from, lost) = (fabric.name(from), fabric.some_names(lost));
        Diagnostic::error(
            "cut-apart",
            format!("without the avoided parts, no path leads from `{from}` to {lost}"),
        )
        .note("an endpoint is given up only if all its links lead to avoided parts")
        .help(format!("avoid fewer parts, or do without these endpoints too by adding `{flags}`"))
    }

    pub fn add_link(&mut self, channel: Channel) {
        self.links[channel.link()] = true;
    }

    pub fn add_device(&mut self, fabric: &Fabric, device: Device) {
        self.devices[device.index()] = true;
        fabric.outputs(device).for_each(|channel| self.add_link(channel));
    }

    /// Adds the endpoints that have lost all their links.
    pub fn with_unlinked_endpoints(mut self, fabric: &Fabric) -> Self {
        for endpoint in fabric.endpoints().filter(|&it| fabric.outputs(it).next().is_some()) {
            if fabric.outputs(endpoint).all(|link| self.cuts(link)) {
                self.add_device(fabric, endpoint);
            }
        }
        self
    }

    /// Adds the devices that the host's maintenance packets can no longer reach. An endpoint that
    /// they never could, since it hangs on another, stays as long as it has a link.
    pub fn with_what_is_cut_off(mut self, fabric: &Fabric) -> Self {
        if !fabric.has_host {
            return self.with_all_but_largest_part(fabric);
        } else if fabric.has_forwarders() {
            return self.with_what_forwarding_cannot_reach(fabric);
        }
        let (before, now) = (Self::none(fabric).reached(fabric), self.reached(fabric));
        let hangs_on_endpoints = |it: Device| {
            !before[it.index()]
                && !fabric.is_switch(it)
                && fabric.outputs(it).all(|link| !fabric.is_switch(fabric.head(link).device))
        };
        let (beyond, cut_off): (Vec<Device>, Vec<Device>) =
            fabric.devices().filter(|it| !now[it.index()]).partition(|&it| hangs_on_endpoints(it));
        cut_off.into_iter().for_each(|device| self.add_device(fabric, device));
        for device in beyond {
            if fabric.outputs(device).all(|link| self.cuts(link)) {
                self.add_device(fabric, device);
            }
        }
        self
    }

    /// Adds the devices outside the part that still has the most endpoints linked together. Out of
    /// band there is no host whose side would be the one to keep.
    pub fn with_all_but_largest_part(mut self, fabric: &Fabric) -> Self {
        let mut roots: Vec<Option<Device>> = vec![None; fabric.device_count()];
        let (mut largest, mut most_endpoints) = (None, 0);
        for root in fabric.devices().filter(|&it| !self.lacks(it)) {
            let (mut pending, mut endpoints) = (vec![root], 0);
            while let Some(device) = pending.pop() {
                if roots[device.index()].is_none() {
                    roots[device.index()] = Some(root);
                    endpoints += usize::from(!fabric.is_switch(device));
                    let links = fabric.outputs(device).filter(|&link| !self.cuts(link));
                    pending.extend(links.map(|link| fabric.head(link).device));
                }
            }
            if endpoints > most_endpoints {
                (largest, most_endpoints) = (Some(root), endpoints);
            }
        }
        fabric
            .devices()
            .filter(|it| roots[it.index()] != largest)
            .for_each(|it| self.add_device(fabric, it));
        self
    }

    /// As `with_what_is_cut_off`. An endpoint stays as long as unicast data gets to it, unless it
    /// needs a way through switches for maintenance or for multicast.
    fn with_what_forwarding_cannot_reach(mut self, fabric: &Fabric) -> Self {
        let (before, mut stays) = (Self::none(fabric).reached(fabric), self.reached(fabric));
        let relays = fabric.devices().filter(|&it| stays[it.index()] && fabric.relays(it));
        let mut pending =
            Vec::from_iter(relays.chain([fabric.host]).flat_map(|it| fabric.outputs(it)));
        while let Some(channel) = pending.pop() {
            let device = fabric.head(channel).device;
            let needs_switches = fabric.is_switch(device)
                || fabric.endpoint(device).configure && before[device.index()]
                || before[device.index()] && fabric.groups.iter().any(|it| it.includes(device));
            if !self.cuts(channel)
                && !needs_switches
                && !std::mem::replace(&mut stays[device.index()], true)
                && fabric.relays(device)
            {
                pending.extend(fabric.outputs(device));
            }
        }
        fabric.devices().filter(|it| !stays[it.index()]).for_each(|it| self.add_device(fabric, it));
        self
    }

    /// By device: whether the host's maintenance packets get to it.
    fn reached(&self, fabric: &Fabric) -> Vec<bool> {
        let mut is_reached = vec![false; fabric.device_count()];
        is_reached[fabric.host.index()] = true;
        let mut pending = vec![fabric.host_channel()];
        while let Some(channel) = pending.pop() {
            let device = fabric.head(channel).device;
            if !self.cuts(channel) && !std::mem::replace(&mut is_reached[device.index()], true) {
                pending.extend(fabric.onward(device));
            }
        }
        is_reached
    }

    pub fn lacks(&self, device: Device) -> bool {
        self.devices[device.index()]
    }

    pub fn cuts(&self, channel: Channel) -> bool {
        self.links[channel.link()]
    }
}
