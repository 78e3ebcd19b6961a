//! Getting the accesses of a repair to the two ends of a link.

use std::sync::atomic::AtomicBool;

use crate::chip::{port_driver, port_events};
use crate::device::repair::{Link, LinkEnd, Outcome, Tsi721Recovery, Way, Ways, repair};
use crate::device::{EndpointKind, Registers};
use crate::error::Result;
use crate::fabric::{Channel, Device, End};
use crate::live::Session;
use crate::reach::{Detour, DeviceRegisters, Navigator, Site, Wire, every_id};

/// Which IDs to try for an endpoint, with the limit on their number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Addresses {
    Likely = 6,
    Many = 300,
}

impl Session<'_, '_> {
    /// Runs the sequences on a link that is closed to other requests, from the tail of `channel`.
    pub(super) fn run_repair(&mut self, channel: Channel, which: Addresses) -> Result<Outcome> {
        let fabric = self.nav.fabric();
        let (near, far) = (fabric.tail(channel), fabric.head(channel));
        let has_way_round = self.is_reachable(far.device);
        let mut addresses = self.addresses_over(channel, which)?;
        if addresses.is_empty() && has_way_round {
            addresses = self.addresses_over(channel.reverse(), which)?;
        }
        let link = Link {
            near: self.link_end(near, Way::Near),
            far: self.link_end(far, if has_way_round { Way::Round } else { Way::Across(0) }),
            addresses: addresses.len(),
            far_is_switch: fabric.is_switch(far.device),
            was_silent: self.observed.silence(channel).is_some(),
            far_was_stopped: self.observed.port(far).is_some_and(|state| state.is_stopped()),
            spares_partner: !fabric.is_switch(far.device) && !fabric.endpoint(far.device).configure,
            searches_for_id: which == Addresses::Many,
        };
        let forced_id = self.forced_id(channel);
        let (nav, devices) = (&mut self.nav, [near.device, far.device]);
        let outcome = repair(
            &mut SessionWays { nav, devices, addresses, forced_id, crossed: None, deferred: None },
            link,
        )?;
        self.nav.return_loans().map(|()| outcome)
    }

    /// Whether a device has been read, and can be reached over the links that are open.
    pub(super) fn is_reachable(&self, device: Device) -> bool {
        self.observed.device(device).is_some()
            && (device == self.nav.fabric().host || self.nav.can_reach(device))
    }

    /// The IDs that can be steered over a channel, the likeliest first.
    fn addresses_over(
        &mut self,
        channel: Channel,
        which: Addresses,
    ) -> Result<Vec<(Channel, u16)>> {
        let fabric = self.nav.fabric();
        let mut ids = match fabric.is_switch(fabric.head(channel).device) {
            true => vec![self.nav.spare_id()],
            false => self.likely_ids(channel)?,
        };
        if which == Addresses::Many {
            // The first ID's domain is the one that is tried whole.
            let far = fabric.head(channel).device;
            ids.insert(0, self.repairs[channel.link()].heard_domain.unwrap_or(fabric.id(far)));
            ids = every_id(fabric.width, &ids);
        }
        let (mut addresses, forced_id) = (Vec::new(), self.forced_id(channel));
        for id in ids.into_iter().take(which as usize) {
            if steer(&mut self.nav, (channel, id), forced_id)?.is_some() {
                addresses.push((channel, id));
            }
        }
        self.nav.return_loans().map(|()| addresses)
    }

    /// The described ID of an endpoint that has not been found, if a request to it may take entries
    /// that other traffic needs.
    fn forced_id(&self, channel: Channel) -> Option<u16> {
        let fabric = self.nav.fabric();
        let is_forced = self.options.plan.allow_transient && self.is_unfound_endpoint(channel);
        is_forced.then(|| fabric.id(fabric.head(channel).device))
    }

    fn link_end(&self, End { device, port }: End, way: Way) -> LinkEnd {
        let fabric = self.nav.fabric();
        let is_tsi721 =
            !fabric.is_switch(device) && self.nav.kind(device) == Some(EndpointKind::Tsi721);
        let recovery =
            if is_tsi721 { &Tsi721Recovery } else { port_driver(fabric, device).recovery() };
        let mut end = LinkEnd::new(way, self.nav.serial(device), port, recovery);
        end.events = port_events(fabric, device, self.nav.serial(device), port);
        end
    }
}

/// Makes an ID lead over a channel, if that costs no other traffic or it is the `forced_id`.
fn steer<'f>(
    nav: &mut Navigator<'f, Wire<'_>>,
    (channel, id): (Channel, u16),
    forced_id: Option<u16>,
) -> Result<Option<Site<'f>>> {
    let site = nav.detour_over(channel, id)?;
    if site.is_some() || forced_id != Some(id) {
        return Ok(site);
    }
    nav.return_loans()?;
    let Some(path) = nav.borrowed_path_over(channel) else { return Ok(None) };
    nav.take_detour(&Detour::regardless(path.channels, false), id)
}

/// The ways to one link's ends, by a session's navigator.
struct SessionWays<'a, 'f, 'w> {
    nav: &'a mut Navigator<'f, Wire<'w>>,
    /// The near device and the far one.
    devices: [Device; 2],
    addresses: Vec<(Channel, u16)>,
    forced_id: Option<u16>,
    /// The channel that the last way crossed, if it crossed the link.
    crossed: Option<Channel>,
    /// The wire's stop flag, which is kept here while signals are deferred.
    deferred: Option<&'w AtomicBool>,
}

impl Ways for SessionWays<'_, '_, '_> {
    fn open(&mut self, way: Way) -> Result<Box<dyn Registers + '_>> {
        // The navigator would keep to its last path, which may end at either device.
        if let Some(channel) = self.crossed.take() {
            self.nav.close(channel);
        }
        let site = match way {
            Way::Near => self.nav.reach(self.devices[0])?,
            Way::Round => self.nav.reach(self.devices[1])?,
            Way::Across(address) => {
                let (channel, id) = self.addresses[address];
                self.crossed = Some(channel);
                let far = self.nav.fabric().head(channel).device;
                steer(self.nav, (channel, id), self.forced_id)?
                    .ok_or_else(|| self.nav.cannot_steer("to", far))?
            }
        };
        Ok(Box::new(DeviceRegisters { wire: self.nav.bus_mut(), site }))
    }

    fn defer_signals(&mut self, is_on: bool) {
        let stop = &mut self.nav.bus_mut().stop;
        match is_on {
            true => self.deferred = stop.take(),
            false => *stop = self.deferred.take(),
        }
    }
}
