//! Ways to reach a fabric's registers, all behind [`Maintenance`].

mod backend;
mod exec;
mod host;
mod i2c;
mod logged;
mod mport;
mod reopening;
mod roster;
mod serve;
mod signals;
mod window;

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::error::TransportError;
use crate::fabric::IdWidth;
use crate::text::parse_number;

pub(crate) use backend::{Backend, DEFAULT_TIMEOUT};
pub use backend::{open_target, open_target_within};
pub(crate) use host::{exclude_others, share};
pub(crate) use i2c::{ByteOrder, CpsSlave};
pub use i2c::{I2cMaster, LinuxI2c};
pub(crate) use logged::logged;
pub(crate) use roster::{Roster, State};
pub use serve::serve;
pub(crate) use signals::catch_signals;

/// Maintenance space holds 16 MiB (RapidIO 4.1 Part 1, §5.3).
const SPACE_BYTES: u32 = 1 << 24;
const WRITE_ATTEMPTS: usize = 3;

/// Whose registers an access reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// The host's own; no packet is sent.
    Local,
    /// The first switch at which `hops` has run out, or else the endpoint that `id` leads to.
    Remote {
        /// The destination ID that switches forward the request by.
        id: u16,
        /// How many switches forward the request. Zero addresses the switch on the host's own
        /// link (RapidIO 4.1 Part 3, §2.5).
        hops: u8,
    },
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => out.write_str("local"),
            Self::Remote { id, hops } => write!(out, "{id:#04x}/{hops}"),
        }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        if word.eq_ignore_ascii_case("local") {
            return Ok(Self::Local);
        }
        word.split_once('/')
            .and_then(|(id, hops)| {
                Some(Self::Remote { id: parse_number(id)?, hops: parse_number(hops)? })
            })
            .ok_or_else(|| format!("`{word}` is not `local` or DESTID/HOPS with at most 255 hops"))
    }
}

/// Whether a register can be at `offset`: a multiple of 4 within maintenance space.
pub(crate) fn is_register_offset(offset: u32) -> bool {
    offset.is_multiple_of(4) && offset < SPACE_BYTES
}

/// Makes a write that may be repeated without harm, and tries it up to three times.
pub(crate) fn repeat_write(
    write: &mut dyn FnMut() -> Result<(), TransportError>,
) -> Result<(), TransportError> {
    for _ in 1..WRITE_ATTEMPTS {
        match write() {
            Err(fault) if !fault.is_fatal() => {}
            outcome => return outcome,
        }
    }
    write()
}

/// Access to 32-bit configuration registers. Values are in host byte order.
pub trait Maintenance {
    /// Says how wide the IDs of later accesses are. Fails if the transport cannot send them.
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError>;

    /// Reads one register. Silence is an error, never a value.
    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError>;

    /// Writes one register. After an error the write may or may not have landed.
    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError>;

    /// Reads adjacent registers, in rising order.
    fn read_adjacent(
        &mut self,
        target: Target,
        offset: u32,
        values: &mut [u32],
    ) -> Result<(), TransportError> {
        for (value, offset) in values.iter_mut().zip((offset..).step_by(4)) {
            *value = self.read(target, offset)?;
        }
        Ok(())
    }

    /// Writes adjacent registers, in rising order. After an error any number may have landed.
    fn write_adjacent(
        &mut self,
        target: Target,
        offset: u32,
        values: &[u32],
    ) -> Result<(), TransportError> {
        let mut writes = values.iter().zip((offset..).step_by(4));
        writes.try_for_each(|(&value, offset)| self.write(target, offset, value))
    }

    /// Which of the host's ports the packets leave by, where the transport knows.
    fn host_port(&self) -> Option<u8> {
        None
    }

    /// Whether other programs on this machine may reach the same host through a transport of their
    /// own. A lock with our ID is then not taken over while a live copy of rioroute may hold it.
    fn is_shared(&self) -> bool {
        false
    }

    /// Tells a driver that keeps its own copy of the host's ID what the host's register holds.
    /// A write to that register does so too.
    fn confirm_host_id(&mut self) -> Result<(), TransportError> {
        Ok(())
    }

    /// Starts or stops taking in port-writes, which are the error reports that switches send.
    /// Returns whether they are now taken in. A transport that cannot receive them returns false.
    fn receive_port_writes(&mut self, _is_on: bool) -> Result<bool, TransportError> {
        Ok(false)
    }

    /// Takes the oldest port-write that has arrived, and waits up to `wait` for one. It may return
    /// `None` sooner. The four words are those of RapidIO 4.1 Part 8, §1.4, the sender's tag first.
    fn next_port_write(&mut self, _wait: Duration) -> Result<Option<[u32; 4]>, TransportError> {
        Ok(None)
    }

    /// With true, says that no access will be made for a while, so that a transport which keeps
    /// other programs out can let them in. Port-writes keep arriving. With false, takes the
    /// transport back. If that fails with an error that is not fatal, the transport stays idle.
    fn set_idle(&mut self, _is_idle: bool) -> Result<(), TransportError> {
        Ok(())
    }

    /// Ends the conversation, and reports anything that could not be saved or put back.
    fn finish(&mut self) -> Result<(), TransportError> {
        Ok(())
    }
}
