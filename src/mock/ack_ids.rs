//! The link protocol: ackIDs, and what happens when the two ends disagree about them.
//!
//! Sources: RapidIO 4.1 Part 6, §6.13.2; Part 8, §A.5.

use super::Mock;
use super::alarms::Alarm;
use super::chip::Chip;
use super::counters::Counted;
use super::event::Event;
use super::links::Packet;
use super::loss::{Cause, Loss};
use super::port::{INPUT_ERROR_SEEN, LinkState, OUTPUT_ERROR_SEEN, OUTPUT_STOPPED, PORT_ERROR};
use crate::fabric::{Device, End, Family};

// Bits of Error Detect (Part 8, §2.5.15).
const NOT_ACCEPTED: u32 = 0x10_0000;
const UNEXPECTED_ACK_ID: u32 = 0x8_0000;
const ACK_ID_NOT_OUTSTANDING: u32 = 0x20;

const CAPTURE_IS_VALID: u32 = 0x8000_0000;

/// How many data packets a link in service is taken to have carried each way.
const COUNTS_IN_SERVICE: [u16; 2] = [9, 5];

impl Mock {
    pub(super) fn is_in_step(&self, from: End, to: End) -> bool {
        self.port(from).link.outstanding == self.port(to).link.inbound
    }

    /// Sends a maintenance packet over one link, and gives the port at which it arrives.
    pub(super) fn transmit(&mut self, from: End) -> Result<End, Loss> {
        if self.send_again(from) {
            self.save_link(from);
        }
        let to = self.cross(from, Packet::Maintenance)?;
        if !self.is_in_step(from, to) {
            self.refuse(from, to);
            self.save_link(from);
            self.count_crossing(to, from, Counted::Refusal, 1);
            return Err(Loss { at: from, cause: Cause::OutOfStep });
        }
        self.acknowledge(from, to);
        self.count_crossing(from, to, Counted::Unicast, 1);
        if self.socket(from).is_watched || self.socket(to).is_watched {
            self.save_link(from);
        }
        Ok(to)
    }

    fn acknowledge(&mut self, from: End, to: End) {
        let next = self.port(to).link.inbound.wrapping_add(1) & self.ack_id_mask(from);
        self.port_mut(to).link.inbound = next;
        let sender = &mut self.port_mut(from).link;
        (sender.outstanding, sender.has_unacknowledged) = (next, false);
    }

    fn refuse(&mut self, from: End, to: End) {
        let sender = &mut self.port_mut(from).link;
        sender.has_unacknowledged = true;
        sender.detected |= NOT_ACCEPTED;
        let ack_id = sender.outstanding;
        let receiver = &mut self.port_mut(to).link;
        receiver.errors |= INPUT_ERROR_SEEN;
        receiver.detected |= UNEXPECTED_ACK_ID;
        receiver.captured = CAPTURE_IS_VALID | u32::from(ack_id);
        self.raise_port_error(from, to);
    }

    /// `from` has learnt that its partner expects an ackID that is not outstanding.
    fn raise_port_error(&mut self, from: End, to: End) {
        // IDT's `resync_ackids` counts on the partner of an RXS to go on trying.
        let halts = self.family(to.device) != Some(Family::Rxs);
        let sender = &mut self.port_mut(from).link;
        let is_new = sender.errors & PORT_ERROR == 0;
        sender.errors |= PORT_ERROR | OUTPUT_ERROR_SEEN | if halts { OUTPUT_STOPPED } else { 0 };
        sender.detected |= ACK_ID_NOT_OUTSTANDING;
        sender.is_halted |= halts;
        if is_new {
            self.raise(from, Alarm::PortError);
        }
    }

    /// Sends the packet that a port has kept. False if it has none, or the link does not allow it.
    fn send_again(&mut self, from: End) -> bool {
        if self.socket(from).peer.is_none() || !self.port(from).link.has_unacknowledged {
            return false;
        }
        match self.cross(from, Packet::Maintenance) {
            Ok(to) if self.is_in_step(from, to) => self.acknowledge(from, to),
            Ok(to) => self.refuse(from, to),
            Err(_) => return false,
        }
        true
    }

    /// Lets both ends of a link act on a change to either.
    pub(super) fn settle(&mut self, end: End) {
        self.notice_link(end);
        for end in self.link_ends(end) {
            self.send_again(end);
        }
    }

    /// What an output that is error-stopped does with its partner's link response.
    pub(super) fn recover_output(&mut self, from: End, to: End) {
        if self.port(from).link.is_halted {
            return;
        }
        self.port_mut(from).link.errors &= !OUTPUT_STOPPED;
        if !self.is_in_step(from, to) {
            self.raise_port_error(from, to);
        }
    }

    /// Saves a link's ackIDs in the mock file from now on. They are left out until they are read or
    /// disturbed, so that reading a healthy fabric leaves its file as it is.
    pub(super) fn watch(&mut self, end: End) {
        if self.link_ends(end).all(|end| self.socket(end).is_watched) {
            return;
        }
        if self.link_ends(end).all(|end| !self.socket(end).is_watched) {
            self.count_data(end);
        }
        self.save_link(end);
    }

    /// The partner of a port, if both are set up for data.
    fn partner_in_service(&self, end: End) -> Option<End> {
        let peer = self.link_ends(end).nth(1)?;
        (self.port(end).is_open() && self.port(peer).is_open()).then_some(peer)
    }

    /// Moves the ackIDs of a link in service off 0, as its data packets would have. The mock's own
    /// data packets take no ackIDs.
    fn count_data(&mut self, end: End) {
        let Some(peer) = self.partner_in_service(end) else { return };
        for ((from, to), count) in [(end, peer), (peer, end)].into_iter().zip(COUNTS_IN_SERVICE) {
            if self.is_in_step(from, to) && self.port(to).link.inbound == 0 {
                self.port_mut(from).link.outstanding = count;
                self.port_mut(to).link.inbound = count;
            }
        }
    }

    fn save_link(&mut self, end: End) {
        for end in self.link_ends(end) {
            self.happen(Event::AckIds(end, self.port(end).link));
        }
    }

    /// Zeroes one end's ackIDs and errors, and leaves its partner's.
    pub(super) fn reset_port(&mut self, end: End) {
        self.watch(end);
        self.port_mut(end).link = LinkState::default();
    }

    /// Starts both ends from ackID 0, as if software had realigned them.
    pub(super) fn bring_in_step(&mut self, end: End) {
        for end in self.link_ends(end) {
            let link = &mut self.port_mut(end).link;
            let errors = if link.errors & PORT_ERROR == 0 { link.errors } else { 0 };
            *link = LinkState { errors, ..LinkState::default() };
        }
    }

    /// Resets a device while its partners keep their ackIDs. Those in service send to it at once.
    pub(super) fn restart(&mut self, device: Device) {
        let ends: Vec<End> = self.ports_of(device).collect();
        let mut senders = Vec::new();
        for end in ends {
            self.watch(end);
            self.count_data(end);
            senders.extend(self.partner_in_service(end));
        }
        self.drop_links(device);
        self.chips[device.index()] = Some(Chip::new(&self.fabric, device, None));
        self.notice_links(device);
        for peer in senders {
            self.port_mut(peer).link.has_unacknowledged |=
                self.cross(peer, Packet::Maintenance).is_ok();
            self.send_again(peer);
        }
    }
}
