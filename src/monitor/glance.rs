//! The cheapest look that shows whether a fabric is still as it was left.
//!
//! It reads each device's tag and the status of each port, and a few route entries in turn. Links
//! between switches come first, so that a dead one is known after the fewest reads.

use crate::chip::Setting;
use crate::device::{PORT_BARS, PORT_ENABLES, PortState, id_in, register};
use crate::error::Result;
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::live::{Observed, holds_remembered};
use crate::reach::{Navigator, Wire};
use crate::regs::standard::{BaseDeviceId, ComponentTag, GeneralControl, PortControl};

/// The most IDs whose entries one glance reads.
const MOST_IDS: usize = 40;

/// What a glance has found.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Sight {
    AsBefore,
    /// These links are down, and nothing else was seen to differ.
    LinksDown(Vec<Channel>),
    /// Something else differs, or a device has not answered.
    Changed,
}

/// Whether a glance can see every device. It writes nothing, so it cannot borrow an entry.
pub(super) fn sees_all(
    nav: &Navigator<'_, Wire<'_>>,
    seen: &Observed<'_>,
    outage: &Outage,
) -> bool {
    let fabric = nav.fabric();
    let is_seen = |it: Device| nav.is_routed_to(it) && !nav.hides_tag(it);
    fabric.devices().filter(|&it| seen.has_answered(it) && !outage.lacks(it)).all(is_seen)
}

pub(super) struct Glance<'a, 'f, 'w> {
    pub nav: &'a mut Navigator<'f, Wire<'w>>,
    pub seen: &'a Observed<'f>,
    pub outage: &'a Outage,
    /// Counts the glances, to choose the entries that this one reads.
    pub turn: usize,
}

impl Glance<'_, '_, '_> {
    pub fn take(&mut self) -> Result<Sight> {
        let fabric = self.nav.fabric();
        let (mut down, mut later) = (Vec::new(), Vec::new());
        let mut is_read = vec![false; fabric.link_count()];
        let (first, rest): (Vec<Device>, Vec<Device>) = (self.nearest_first().into_iter())
            .partition(|&it| fabric.is_switch(it) || it == fabric.host);
        for device in first {
            // A dead link has cut it off, and its other links are read from their far ends.
            if !self.nav.is_routed_to(device) {
                continue;
            }
            if !self.has_tag(device)? {
                return Ok(Sight::Changed);
            }
            for channel in fabric.outputs(device) {
                if std::mem::replace(&mut is_read[channel.link()], true) {
                    later.push(channel);
                } else if !self.is_port_as_before(channel, &mut down)? {
                    return Ok(Sight::Changed);
                }
            }
        }
        for endpoint in rest {
            if down.is_empty() && !self.has_tag(endpoint)? {
                return Ok(Sight::Changed);
            }
            // An answer has shown that its only port works.
            if fabric.outputs(endpoint).count() > 1 {
                later.extend(fabric.outputs(endpoint));
            }
        }
        for channel in later {
            if down.is_empty() && !self.is_port_as_before(channel, &mut down)? {
                return Ok(Sight::Changed);
            }
        }
        if down.is_empty() { self.check_one_input() } else { Ok(Sight::LinksDown(down)) }
    }

    fn is_in_use(&self, device: Device) -> bool {
        self.seen.has_answered(device) && !self.outage.lacks(device)
    }

    /// The devices in use, so that no request crosses a link before its status has been read.
    fn nearest_first(&self) -> Vec<Device> {
        let fabric = self.nav.fabric();
        let mut order = vec![fabric.host];
        let mut next = 0;
        while let Some(&device) = order.get(next) {
            let is_child = |&it: &Channel| self.nav.parent(fabric.head(it).device) == Some(it);
            order.extend(fabric.outputs(device).filter(is_child).map(|it| fabric.head(it).device));
            next += 1;
        }
        order.retain(|&it| self.is_in_use(it));
        order
    }

    /// Whether a device still has its tag, which a reset or a replacement takes away.
    fn has_tag(&mut self, device: Device) -> Result<bool> {
        Ok(self.nav.read(device, register!(ComponentTag))? == self.nav.fabric().node(device).tag)
    }

    /// Whether a port's status is unchanged. A link that has gone down is added to `down` instead.
    fn is_port_as_before(&mut self, channel: Channel, down: &mut Vec<Channel>) -> Result<bool> {
        let end = self.nav.fabric().tail(channel);
        let status = self.nav.read(end.device, self.nav.serial(end.device).status(end.port))?;
        let was = self.seen.port(end).and_then(PortState::stop_bits);
        let is = PortState { status, ..PortState::assumed_up(end.port) }.stop_bits();
        if (was, is) == (Some(0), None) {
            self.nav.close(channel);
            down.push(channel.min(channel.reverse()));
            return Ok(true);
        }
        Ok(was == is)
    }

    /// Reads the settings of one link's end, and some of the route entries of that input.
    fn check_one_input(&mut self) -> Result<Sight> {
        let fabric = self.nav.fabric();
        let (pass, at) = (self.turn / fabric.channel_count(), self.turn % fabric.channel_count());
        let (input, end) = (Channel(at as u32), fabric.head(Channel(at as u32)));
        if self.outage.cuts(input) || !self.is_in_use(end.device) {
            return Ok(Sight::AsBefore);
        }
        let serial = self.nav.serial(end.device);
        let control = self.nav.read(end.device, serial.control(end.port))?;
        let is_narrower =
            |old: PortState| (old.control ^ control) & PortControl::TRAINED_WIDTH != 0;
        if control & (PORT_ENABLES | PORT_BARS) != PORT_ENABLES
            || self.seen.port(end).is_some_and(is_narrower)
        {
            return Ok(Sight::Changed);
        }
        if !fabric.is_switch(end.device) {
            let id = id_in(fabric.width, self.nav.read(end.device, register!(BaseDeviceId))?);
            let general = GeneralControl(self.nav.read(end.device, serial.general())?);
            let is_set_up = id == fabric.id(end.device) && general.master_enable();
            return Ok(if is_set_up { Sight::AsBefore } else { Sight::Changed });
        }
        let (chip, image) = (self.nav.chip(end.device), self.nav.image(end.device));
        if chip.reads_through_selectors() {
            return Ok(Sight::AsBefore);
        }
        let mut settings: Vec<Setting> = Vec::new();
        for id in ids_of_pass(fabric, pass) {
            let mut met = chip.settings_met(image, end.port, id);
            met.retain(|it| !settings.contains(it));
            settings.append(&mut met);
        }
        let is_same = holds_remembered(self.nav, (end.device, end.port), &settings)?;
        Ok(if is_same { Sight::AsBefore } else { Sight::Changed })
    }
}

/// The IDs whose entries are read in one pass over all inputs. There are no more of them than the
/// fabric has ports, so that a glance stays cheaper than a whole poll.
fn ids_of_pass(fabric: &Fabric, pass: usize) -> impl Iterator<Item = u16> + '_ {
    let count = MOST_IDS.min(fabric.channel_count());
    let passes = fabric.assigned_ids().count().div_ceil(count);
    fabric.assigned_ids().skip(pass % passes * count).take(count)
}
