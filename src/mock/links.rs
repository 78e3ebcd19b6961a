//! Cables, and which packets get across them.

use super::Mock;
use super::chip::port_count;
use super::loss::{Cause, Loss};
use super::port::{
    INPUT_ENABLE, INPUT_STOPPED, LOCKOUT, OUTPUT_ENABLE, OUTPUT_STOPPED, PORT_DISABLE, PortState,
};
use crate::fabric::{End, Fabric, Family};

// Bits of a port's Error and Status register (RapidIO 4.1 Part 6, §7.6).
const UNINITIALISED: u32 = 0x1;
const PORT_OK: u32 = 0x2;

// The slowest lanes that need each idle sequence, in Mbaud (Part 6, §4.7 and §5.1).
const IDLE2_SPEED: u32 = 6250;
const IDLE3_SPEED: u32 = 10_312;

/// What is plugged into a port.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Socket {
    pub peer: Option<End>,
    pub condition: Condition,
    pub idle: IdleSequence,
    /// A mock file holds the port's ackIDs.
    pub is_watched: bool,
    /// The port's switch has seen the link go down, and not yet come up.
    pub was_down: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Condition {
    #[default]
    Sound,
    Cut,
    /// Down for this many more reads of either end's status, which is never 0.
    Training(u32),
}

/// Numbered as Error and Status shows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum IdleSequence {
    #[default]
    One = 0,
    Two = 2,
    Three = 3,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packet {
    Maintenance,
    Data,
}

/// By device and port: the cables as the fabric describes them.
pub(super) fn sockets(fabric: &Fabric) -> Vec<Vec<Socket>> {
    let socket = |end: End| {
        let channel = fabric.channel_from(end.device, end.port);
        let speed = channel.and_then(|it| fabric.rate(it)).map_or(0, |rate| rate.megabaud());
        let peer = channel.map(|channel| fabric.head(channel));
        Socket { peer, idle: idle_sequence(fabric, end, speed), ..Socket::default() }
    };
    let of_device =
        |device| (0..port_count(fabric, device)).map(|port| socket(End { device, port })).collect();
    fabric.devices().map(of_device).collect()
}

/// The sequence that a port would choose at that speed.
fn idle_sequence(fabric: &Fabric, End { device, .. }: End, megabaud: u32) -> IdleSequence {
    let family = fabric.is_switch(device).then(|| fabric.switch(device).model.family);
    match megabaud {
        _ if matches!(family, Some(Family::Tsi568 | Family::Tsi57x | Family::CpsGen1)) => {
            IdleSequence::One
        }
        IDLE3_SPEED.. if fabric.node(device).port_stride > 0x20 => IdleSequence::Three,
        IDLE2_SPEED.. => IdleSequence::Two,
        _ => IdleSequence::One,
    }
}

impl Mock {
    /// What is plugged into a port. Nothing is, if the device has no such port.
    pub(super) fn socket(&self, end: End) -> Socket {
        self.sockets[end.device.index()].get(usize::from(end.port)).copied().unwrap_or_default()
    }

    pub(super) fn socket_mut(&mut self, end: End) -> &mut Socket {
        &mut self.sockets[end.device.index()][usize::from(end.port)]
    }

    /// A port of a device that is in its slot.
    pub(super) fn port(&self, end: End) -> &PortState {
        &self.chip(end.device).expect("the slot is filled").ports[usize::from(end.port)]
    }

    pub(super) fn port_mut(&mut self, end: End) -> &mut PortState {
        let chip = self.chips[end.device.index()].as_mut();
        &mut chip.expect("the slot is filled").ports[usize::from(end.port)]
    }

    /// A port and then its partner, less those whose slots are empty.
    pub(super) fn link_ends(&self, end: End) -> impl Iterator<Item = End> + use<> {
        let ends = [Some(end), self.socket(end).peer];
        ends.map(|end| end.filter(|end| self.chip(end.device).is_some())).into_iter().flatten()
    }

    /// A port, if its side of the link can train.
    fn live_port(&self, end: End) -> Option<&PortState> {
        let port = &self.chip(end.device)?.ports[usize::from(end.port)];
        let is_plugged_in = self.socket(end).condition == Condition::Sound;
        (is_plugged_in && !port.is_off && port.control & PORT_DISABLE == 0).then_some(port)
    }

    pub(super) fn trained_partner(&self, end: End) -> Option<End> {
        let peer = self.socket(end).peer?;
        self.live_port(end).and(self.live_port(peer)).map(|_| peer)
    }

    fn idle_in_use(&self, end: End) -> IdleSequence {
        let Socket { peer, idle, .. } = self.socket(end);
        peer.map_or(idle, |peer| idle.min(self.socket(peer).idle))
    }

    pub(super) fn ack_id_mask(&self, end: End) -> u16 {
        match self.idle_in_use(end) {
            IdleSequence::One => 0x1f,
            IdleSequence::Two => 0x3f,
            IdleSequence::Three => 0xfff,
        }
    }

    /// The port at which a packet that leaves by `from` arrives. A maintenance packet changes the
    /// link, so its ackID is left to [`transmit`](Self::transmit).
    pub(super) fn cross(&self, from: End, packet: Packet) -> Result<End, Loss> {
        let lost = |at: End, cause: Cause| Loss { at, cause };
        let to = self.socket(from).peer.ok_or(lost(from, Cause::NoLink))?;
        let (near, far) =
            self.live_port(from).zip(self.live_port(to)).ok_or(lost(from, Cause::LinkDown))?;
        let is_data = packet == Packet::Data;
        Err(if near.link.is_halted {
            lost(from, Cause::PortError)
        } else if self.is_failed(from) {
            lost(from, Cause::Failed)
        } else if near.link.errors & OUTPUT_STOPPED != 0 {
            lost(from, Cause::ErrorStopped)
        } else if far.link.errors & INPUT_STOPPED != 0 {
            lost(to, Cause::ErrorStopped)
        } else if (near.control | far.control) & LOCKOUT != 0 {
            lost(if near.control & LOCKOUT != 0 { from } else { to }, Cause::LockedOut)
        } else if !(is_data || near.passes_maintenance && far.passes_maintenance) {
            lost(if near.passes_maintenance { to } else { from }, Cause::MaintenanceOff)
        } else if is_data && near.link.outstanding != far.link.inbound {
            lost(from, Cause::OutOfStep)
        } else if is_data && near.control & OUTPUT_ENABLE == 0 {
            lost(from, Cause::OutputOff)
        } else if is_data && far.control & INPUT_ENABLE == 0 {
            lost(to, Cause::InputOff)
        } else {
            return Ok(to);
        })
    }

    /// A link trains in spite of a lockout or an error, so "port OK" does not mean that packets pass.
    pub(super) fn port_status(&self, end: End) -> u32 {
        let port = self.port(end);
        let held = port.status_settings | port.link.errors | port.latched;
        match self.trained_partner(end) {
            Some(_) => held | PORT_OK | (self.idle_in_use(end) as u32) << 28,
            None => held & !(INPUT_STOPPED | OUTPUT_STOPPED) | UNINITIALISED,
        }
    }

    /// Lets a training link make progress. True if there was one.
    pub(super) fn note_poll(&mut self, end: End) -> bool {
        let mut was_training = false;
        for end in std::iter::once(end).chain(self.socket(end).peer) {
            let condition = &mut self.socket_mut(end).condition;
            if let Condition::Training(polls) = *condition {
                *condition = Condition::after_polls(polls - 1);
                was_training = true;
            }
        }
        if was_training {
            self.notice_link(end);
        }
        was_training
    }
}

impl Condition {
    pub fn after_polls(polls: u32) -> Self {
        if polls == 0 { Self::Sound } else { Self::Training(polls) }
    }
}
