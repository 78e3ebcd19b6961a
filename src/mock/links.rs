//! Cables, and which packets get across them.

use super::Mock;
use super::chip::{INPUT_ENABLE, LOCKOUT, OUTPUT_ENABLE, PORT_DISABLE, port_count};
use super::loss::{Cause, Loss};
use crate::fabric::{End, Fabric};

// Bits of a port's Error and Status register (RapidIO 4.1 Part 6, §7.6).
const UNINITIALISED: u32 = 0x1;
const PORT_OK: u32 = 0x2;
const OUTPUT_ERROR_STOPPED: u32 = 0x1_0000;
const OUTPUT_ERROR_SEEN: u32 = 0x2_0000;

/// What is plugged into a port.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Socket {
    pub peer: Option<End>,
    pub condition: Condition,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Condition {
    #[default]
    Sound,
    Cut,
    /// Down for this many more reads of either end's status, which is never 0.
    Training(u32),
    ErrorStopped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packet {
    Maintenance,
    Data,
}

/// By device and port: the cables as the fabric describes them.
pub(super) fn sockets(fabric: &Fabric) -> Vec<Vec<Socket>> {
    let of_device = |device| {
        let peer = |port| fabric.channel_from(device, port).map(|channel| fabric.head(channel));
        let socket = |port| Socket { peer: peer(port), condition: Condition::Sound };
        (0..port_count(fabric, device)).map(socket).collect()
    };
    fabric.devices().map(of_device).collect()
}

impl Mock {
    /// An empty one for a port that the device does not have.
    pub(super) fn socket(&self, end: End) -> Socket {
        self.sockets[end.device.index()].get(usize::from(end.port)).copied().unwrap_or_default()
    }

    pub(super) fn socket_mut(&mut self, end: End) -> &mut Socket {
        &mut self.sockets[end.device.index()][usize::from(end.port)]
    }

    /// A port's Control register, if its side of the link can train.
    fn live_control(&self, end: End) -> Option<u32> {
        let control = self.chip(end.device)?.controls[usize::from(end.port)];
        let can_train =
            matches!(self.socket(end).condition, Condition::Sound | Condition::ErrorStopped);
        (can_train && control & PORT_DISABLE == 0).then_some(control)
    }

    /// The port at which a packet that leaves by `from` arrives.
    pub(super) fn cross(&self, from: End, packet: Packet) -> Result<End, Loss> {
        let lost = |at: End, cause: Cause| Loss { at, cause };
        let socket = self.socket(from);
        let to = socket.peer.ok_or(lost(from, Cause::NoLink))?;
        let (near, far) = (self.live_control(from).zip(self.live_control(to)))
            .ok_or(lost(from, Cause::LinkDown))?;
        let is_data = packet == Packet::Data;
        if socket.condition == Condition::ErrorStopped {
            Err(lost(from, Cause::ErrorStopped))
        } else if (near | far) & LOCKOUT != 0 {
            Err(lost(if near & LOCKOUT != 0 { from } else { to }, Cause::LockedOut))
        } else if is_data && near & OUTPUT_ENABLE == 0 {
            Err(lost(from, Cause::OutputOff))
        } else if is_data && far & INPUT_ENABLE == 0 {
            Err(lost(to, Cause::InputOff))
        } else {
            Ok(to)
        }
    }

    /// A link trains in spite of a lockout, so "port OK" does not mean that packets pass.
    pub(super) fn port_status(&self, end: End) -> u32 {
        let Socket { peer, condition } = self.socket(end);
        match peer.and_then(|peer| self.live_control(end).and(self.live_control(peer))) {
            None => UNINITIALISED,
            Some(_) if condition == Condition::ErrorStopped => {
                PORT_OK | OUTPUT_ERROR_STOPPED | OUTPUT_ERROR_SEEN
            }
            Some(_) => PORT_OK,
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
        was_training
    }
}

impl Condition {
    pub fn after_polls(polls: u32) -> Self {
        if polls == 0 { Self::Sound } else { Self::Training(polls) }
    }
}
