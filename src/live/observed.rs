//! What a survey has seen of a fabric's devices and links.

use super::Difference;
use crate::device::{Condition, PortState};
use crate::error::{Diagnostic, Error};
use crate::fabric::{Channel, Device, End, Fabric, Outage};
use crate::health::Stranger;
use crate::regs::standard::PortStatus;

/// All that a survey has seen, apart from the route tables. It is a plain value: nothing here
/// touches the fabric.
#[derive(Clone, Debug)]
pub(crate) struct Observed<'f> {
    pub fabric: &'f Fabric,
    /// The parts that were not looked for.
    pub(super) skipped: Outage,
    /// Whether entries could be borrowed. If not, a device that was not reached may still be there.
    pub(super) could_borrow: bool,
    /// False if the host has no ID or no Master Enable, in which case nothing else was read.
    pub host_can_send: bool,
    /// By device; none for one that has not answered.
    pub(super) devices: Vec<Option<DeviceState>>,
    /// By link.
    pub(super) probes: Vec<Probe>,
    /// Wrong chips and cables, and a host that cannot send.
    pub differences: Vec<Difference>,
    pub warnings: Vec<Diagnostic>,
    /// What has answered over each miswired channel.
    pub(super) strangers: Vec<(Channel, Stranger)>,
}

/// A device's registers as the survey first saw them.
#[derive(Clone, Debug)]
pub(super) struct DeviceState {
    pub tag: u32,
    /// The tag since the survey, which may have given it one.
    pub tag_now: u32,
    /// Whether the tag reads as 0 whatever it is.
    pub hides_tag: bool,
    /// The Base Device ID register of an endpoint, and its ID there.
    pub raw_id: u32,
    pub id: u16,
    /// The ID that it receives messages by, if that has a register of its own.
    pub message_id: Option<u16>,
    pub is_discovered: bool,
    pub has_master_enable: bool,
    /// The linked ports.
    pub ports: Vec<PortState>,
}

/// What came of sending a request over a link.
#[derive(Clone, Debug)]
pub(super) enum Probe {
    Untried,
    /// The described device answered at its far end.
    Answered,
    /// Nothing answered; this is the error.
    Silent(Error),
    /// Another device or port answered; the error says which.
    Miswired(Error),
}

impl<'f> Observed<'f> {
    pub(super) fn nothing(fabric: &'f Fabric, skipped: Outage, could_borrow: bool) -> Self {
        Self {
            fabric,
            skipped,
            could_borrow,
            host_can_send: true,
            devices: vec![None; fabric.device_count()],
            probes: vec![Probe::Untried; fabric.link_count()],
            differences: Vec::new(),
            warnings: Vec::new(),
            strangers: Vec::new(),
        }
    }

    pub(super) fn device(&self, device: Device) -> Option<&DeviceState> {
        self.devices[device.index()].as_ref()
    }

    pub(super) fn probe(&self, link: Channel) -> &Probe {
        &self.probes[link.link()]
    }

    pub(super) fn is_untried(&self, link: Channel) -> bool {
        matches!(self.probe(link), Probe::Untried)
    }

    /// The error of the last request over a link, if nothing answered it.
    pub(super) fn silence(&self, link: Channel) -> Option<&Error> {
        match self.probe(link) {
            Probe::Silent(error) => Some(error),
            _ => None,
        }
    }

    /// Whether a link is up, and yet nothing answers behind it. It is false where the silence has
    /// another explanation: the response may have had no way back, as nothing could be borrowed, or
    /// a port does not route maintenance packets.
    pub(super) fn is_up_but_silent(&self, link: Channel) -> bool {
        self.could_borrow
            && self.silence(link).is_some()
            && self.is_up(link)
            && self.ends(link).all(|(_, state)| state.routes_maintenance)
    }

    pub fn has_answered(&self, device: Device) -> bool {
        self.device(device).is_some()
    }

    pub fn port(&self, end: End) -> Option<PortState> {
        self.device(end.device)?.ports.iter().copied().find(|it| it.port == end.port)
    }

    /// The ends of a link that have been seen, the given channel's tail first.
    pub(super) fn ends(&self, channel: Channel) -> impl Iterator<Item = (End, PortState)> + '_ {
        let ends = [self.fabric.tail(channel), self.fabric.head(channel)];
        ends.into_iter().filter_map(|end| Some((end, self.port(end)?)))
    }

    /// Whether either end of a link has been seen.
    pub(super) fn is_seen(&self, link: Channel) -> bool {
        self.ends(link).next().is_some()
    }

    /// Whether a link has been seen, and nothing about it stops maintenance packets.
    pub(super) fn is_up(&self, link: Channel) -> bool {
        !self.skipped.cuts(link)
            && !matches!(self.probe(link), Probe::Miswired(_))
            && self.is_seen(link)
            && self.ends(link).all(|(_, state)| state.obstacle().is_none())
    }

    /// Whether a link is error-stopped in one direction, and still passes data in the other.
    pub(super) fn carries_one_way(&self, link: Channel) -> bool {
        let is_clear = |end: End, stop: u32| {
            let stops = self.port(end).and_then(PortState::stop_bits);
            stops.is_some_and(|it| {
                it & (stop | PortStatus::PORT_ERROR | PortStatus::OUTPUT_FAILED) == 0
            })
        };
        let carries = |it: Channel| {
            is_clear(self.fabric.tail(it), PortStatus::OUTPUT_STOPPED)
                && is_clear(self.fabric.head(it), PortStatus::INPUT_STOPPED)
        };
        self.is_open_for_data(link) && carries(link) != carries(link.reverse())
    }

    /// Whether the ends of a link that have been seen are enabled for data.
    pub(super) fn is_open_for_data(&self, link: Channel) -> bool {
        self.ends(link).all(|(_, state)| state.is_open_for_data())
    }

    /// Whether a device has answered. An endpoint that sets itself up is never asked, so a live
    /// link has to stand for it. One whose links cannot be read is taken to be there.
    pub(super) fn is_present(&self, device: Device) -> bool {
        let fabric = self.fabric;
        let sets_itself_up = !fabric.is_switch(device) && !fabric.endpoint(device).configure;
        self.device(device).is_some()
            || (sets_itself_up && fabric.outputs(device).any(|it| self.is_up(it)))
            || fabric.is_hidden(device)
    }

    /// Whether a link has trained, so that something is plugged in.
    pub(super) fn has_trained(&self, link: Channel) -> bool {
        !self.skipped.cuts(link)
            && self.is_seen(link)
            && self.ends(link).all(|(_, state)| !state.is(Condition::Down))
    }

    /// Whether rioroute had finished setting a device up. If its tag cannot be read, the host's counts.
    pub(super) fn was_ours(&self, device: Device) -> bool {
        self.device(device).is_some_and(|it| {
            let has_tag = it.tag == self.fabric.node(device).tag;
            it.is_discovered && (has_tag || (it.hides_tag && self.was_ours(self.fabric.host)))
        })
    }

    pub(super) fn note_tag_given(&mut self, device: Device) {
        if let Some(state) = &mut self.devices[device.index()] {
            state.tag_now = self.fabric.node(device).tag;
        }
    }

    /// The endpoints that have answered, and whose Master Enable is set.
    pub(super) fn senders(&self) -> impl Iterator<Item = (Device, &DeviceState)> + Clone {
        let found = self.fabric.endpoints().filter_map(|it| Some((it, self.device(it)?)));
        found.filter(|(_, state)| state.has_master_enable)
    }
}
