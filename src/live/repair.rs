//! Bringing a link that is stopped or out of step back to work. The sequences are in
//! `device/repair`; this finds the ways to the link's ends, and reports the outcome.

use std::sync::atomic::AtomicBool;

use super::Session;
use super::observed::Probe;
use crate::chip::port_driver;
use crate::device::repair::{Failure, Link, LinkEnd, Outcome, Tsi721Recovery, Way, Ways, repair};
use crate::device::{EndpointKind, Registers, register};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, End};
use crate::reach::{DeviceRegisters, Navigator, RequestPath, Wire};
use crate::regs::standard::DeviceIdentity;

impl Session<'_, '_> {
    /// Repairs a link, of which at least the end that `channel` leaves has been read. Returns
    /// whether it is worth sending a request over it now.
    pub(super) fn repair_link(&mut self, channel: Channel) -> Result<bool> {
        let fabric = self.nav.fabric();
        let was_open = self.nav.is_open(channel);
        self.nav.return_loans()?;
        self.nav.close(channel);
        // The end that is reached only over the link must be neither locked out nor reset.
        let is_tail_near = self.is_reachable(fabric.tail(channel).device);
        let channel = if is_tail_near { channel } else { channel.reverse() };
        let (near, far) = (fabric.tail(channel), fabric.head(channel));
        let has_way_round = self.is_reachable(far.device);
        let paths = self.paths_across(channel, has_way_round);
        let link = Link {
            near: self.link_end(near, Way::Near)?,
            far: self.link_end(far, if has_way_round { Way::Round } else { Way::Across(0) })?,
            addresses: paths.len(),
            far_is_switch: fabric.is_switch(far.device),
            was_silent: self.observed.silence(channel).is_some(),
            spares_partner: !fabric.is_switch(far.device) && !fabric.endpoint(far.device).configure,
        };
        let mut ways = SessionWays { nav: &mut self.nav, ends: [near, far], paths, deferred: None };
        let outcome = repair(&mut ways, link).map_err(|error| {
            error.map_first(|it| it.note(format!("while repairing {}", self.link_name(channel))))
        });
        if was_open {
            self.nav.open(channel);
        }
        match outcome? {
            Outcome::Broken(failure) => {
                self.observed.probes[channel.link()] =
                    Probe::Silent(self.stays_broken(channel, failure));
                self.nav.close(channel);
                return Ok(false);
            }
            Outcome::Repaired { has_set_status } => self.report_repair(channel, has_set_status),
            Outcome::Sound => {}
        }
        for end in [near, far] {
            if self.observed.device(end.device).is_some() {
                self.reread_status(end)?;
            }
        }
        Ok(self.observed.is_up(channel))
    }

    /// Whether a device has been read, and can be reached over the links that are open.
    fn is_reachable(&self, device: Device) -> bool {
        self.observed.device(device).is_some()
            && (device == self.nav.fabric().host || self.nav.can_reach(device))
    }

    /// The requests that cross a link, the likeliest to be answered first.
    fn paths_across(&self, channel: Channel, has_way_round: bool) -> Vec<RequestPath> {
        let fabric = self.nav.fabric();
        let over = |channel: Channel| match channel == fabric.host_channel() {
            true => Some(RequestPath { id: self.nav.spare_id(), channels: vec![channel] }),
            false => self.nav.borrowed_path_over(channel),
        };
        let reverse = || if has_way_round { over(channel.reverse()) } else { None };
        let Some(path) = over(channel).or_else(reverse) else { return Vec::new() };
        if fabric.is_switch(fabric.head(path.entrance()).device) {
            return vec![path];
        }
        vec![path]
    }

    fn link_end(&mut self, End { device, port }: End, way: Way) -> Result<LinkEnd> {
        let fabric = self.nav.fabric();
        let is_tsi721 = !fabric.is_switch(device)
            && !matches!(way, Way::Across(_))
            && EndpointKind::with_identity(self.nav.read(device, register!(DeviceIdentity))?)
                == EndpointKind::Tsi721;
        let recovery =
            if is_tsi721 { &Tsi721Recovery } else { port_driver(fabric, device).recovery() };
        Ok(LinkEnd::new(way, self.nav.serial(device), port, recovery))
    }

    fn link_name(&self, channel: Channel) -> String {
        let [from, to] = [channel, channel.reverse()].map(|it| self.nav.fabric().channel_name(it));
        format!("the link from `{from}` to `{to}`")
    }

    fn report_repair(&mut self, channel: Channel, has_set_status: bool) {
        let cause =
            format!("{} was stopped or out of step, and is repaired", self.link_name(channel));
        let mut report = Diagnostic::warning("repaired", cause);
        if has_set_status {
            report = report.note(format!(
                "`{}` could not answer until its Error and Status register was written; check the settings in that register",
                self.nav.fabric().channel_name(channel.reverse())
            ));
        }
        self.observed.warnings.push(report);
    }

    fn stays_broken(&self, channel: Channel, failure: Failure) -> Error {
        let fabric = self.nav.fabric();
        let cause =
            format!("{} could not be repaired: {}", self.link_name(channel), failure.reason());
        Diagnostic::error("not-repaired", cause)
            .help(format!(
                "check the cable and `{}`, or reset the devices at both ends; `--avoid {}` does without the link",
                fabric.name(fabric.head(channel).device),
                fabric.channel_name(channel)
            ))
            .into_device_error()
    }
}

/// The ways to one link's ends, by a session's navigator.
struct SessionWays<'a, 'f, 'w> {
    nav: &'a mut Navigator<'f, Wire<'w>>,
    /// The near end and the far one.
    ends: [End; 2],
    paths: Vec<RequestPath>,
    /// The flag that a signal sets, while it is taken from the wire.
    deferred: Option<&'w AtomicBool>,
}

impl Ways for SessionWays<'_, '_, '_> {
    fn open(&mut self, way: Way) -> Result<Box<dyn Registers + '_>> {
        let site = match way {
            Way::Near => self.nav.reach(self.ends[0].device)?,
            Way::Round => self.nav.reach(self.ends[1].device)?,
            Way::Across(address) => self.nav.follow(&self.paths[address], false)?,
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
