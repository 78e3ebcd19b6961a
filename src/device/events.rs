//! A switch port's events: discarding when its link dies, reporting by port-write, and
//! acknowledging (RapidIO 4.1 Part 8, §1.2 and §1.4).

use super::{Access, Op, Register, Registers, Serial};
use crate::error::Result;
use crate::fabric::Port;
use crate::regs::standard::{PortControl, PortStatus};

/// The bits of Port Control that together make a failed port discard. The first alone would block.
pub(crate) const DISCARD_ON_FAILURE: u32 = PortControl::STOP_ON_FAILURE | PortControl::DROP_PACKETS;
/// The bits of Error and Status that a write of 1 clears. The register holds settings too.
pub(super) const STICKY: u32 = 0x0712_0214;

/// The writes that turn something on.
pub(crate) struct Enabling {
    pub preparation: Vec<Op>,
    /// These come last, so their registers show whether all was done. Each is a `Modify`.
    pub switches: Vec<Op>,
}

/// The registers by which one family of switches deals with events.
pub(crate) trait EventDriver: Sync {
    /// Makes the port discard its traffic from the moment that its link dies.
    fn arming(&self, port: &PortEvents) -> Enabling;

    /// Makes the port send a port-write for each event. Clearing `switches` ends that.
    fn reporting(&self, port: &PortEvents) -> Enabling;

    /// Clears what has caused an event. No value depends on a read; the bits outside the mask of a
    /// `Modify` are as after a reset, for a port that cannot be read.
    fn clearing(&self, port: &PortEvents) -> Vec<Op>;
}

/// The events of one port.
#[derive(Clone)]
pub(crate) struct PortEvents {
    pub driver: &'static dyn EventDriver,
    pub serial: Serial,
    pub number: Port,
    /// The lanes that the port may have, on a chip that detects a dead link by its lanes.
    pub lanes: Vec<u8>,
}

impl PortEvents {
    pub fn discard_on_failure(&self) -> Op {
        let control = self.serial.control(self.number);
        control.modify(DISCARD_ON_FAILURE, DISCARD_ON_FAILURE, "discard once the link has failed")
    }

    /// Arms the port, unless it is armed. Returns whether it now reads as armed.
    pub fn arm(&self, registers: &mut dyn Registers) -> Result<bool> {
        let Enabling { preparation, switches } = self.driver.arming(self);
        if are_set(registers, &switches)? {
            return Ok(true);
        }
        preparation.iter().chain(&switches).try_for_each(|op| perform(registers, op))?;
        are_set(registers, &switches)
    }

    /// Lets the port report its next event. A port that is discarding goes on doing so, as a
    /// packet for a link that is still dead would otherwise block its queue (§1.2.4).
    pub fn acknowledge(&self, registers: &mut dyn Registers) -> Result<()> {
        self.clear(registers, PortStatus::PORT_WRITE_PENDING)
    }

    /// Makes a port send again whose link has failed and come back.
    pub fn resume(&self, registers: &mut dyn Registers) -> Result<()> {
        self.clear(registers, PortStatus::OUTPUT_FAILED)
    }

    /// The causes go first, or the bits would be set again (Tsi578 user manual, p. 135).
    fn clear(&self, registers: &mut dyn Registers, bits: u32) -> Result<()> {
        self.driver.clearing(self).iter().try_for_each(|op| perform(registers, op))?;
        let Register { offset, .. } = self.serial.status(self.number);
        let status = registers.read(offset)?;
        registers.write(offset, status & !STICKY | bits)
    }
}

/// The offset, the value and the mask of a write.
pub(crate) fn written_bits(op: &Op) -> (u32, u32, u32) {
    match op.access {
        Access::Modify { offset, value, mask } => (offset, value, mask),
        Access::Write { offset, value } => (offset, value, u32::MAX),
        other => (other.offset(), 0, 0),
    }
}

/// Whether each of these writes has been made.
pub(crate) fn are_set(registers: &mut dyn Registers, ops: &[Op]) -> Result<bool> {
    for (offset, value, mask) in ops.iter().map(written_bits) {
        if (registers.read(offset)? ^ value) & mask != 0 {
            return Ok(false);
        }
    }
    Ok(true)
}

pub(crate) fn perform(registers: &mut dyn Registers, op: &Op) -> Result<()> {
    let (offset, value, mask) = written_bits(op);
    if mask == u32::MAX {
        return registers.write(offset, value);
    }
    let old = registers.read(offset)?;
    if (old ^ value) & mask == 0 {
        return Ok(());
    }
    registers.write(offset, old & !mask | value & mask)
}
