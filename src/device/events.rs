//! A switch port's events: discarding when its link dies, reporting by port-write, and
//! acknowledging (RapidIO 4.1 Part 8, §1.2 and §1.4).

use super::{Op, Register, Registers, Serial};
use crate::error::Result;
use crate::fabric::Port;
use crate::regs::standard::{PortControl, PortStatus};

/// The bits of Port Control that together make a failed port discard. The first alone would block.
pub(crate) const DISCARD_ON_FAILURE: u32 = PortControl::STOP_ON_FAILURE | PortControl::DROP_PACKETS;
/// The bits of Error and Status that a write of 1 clears. The register holds settings too.
pub(super) const STICKY: u32 = 0x0712_0214;

/// The writes that turn on a port's discarding or its reports.
pub(crate) struct Enabling {
    pub preparation: Vec<Op>,
    /// The enable bits, each as a `Modify`. They come last, so they show whether all was done.
    pub switches: Vec<Op>,
}

/// The registers by which one family of switches deals with events.
pub(crate) trait EventDriver: Sync {
    /// Makes the port discard its traffic from the moment that its link dies.
    fn arming(&self, port: &PortEvents) -> Enabling;

    /// Makes the port send a port-write for each event. Clearing `switches` ends that.
    fn reporting(&self, port: &PortEvents) -> Enabling;

    /// Clears what has caused an event. These also serve a port that cannot be read, so in each
    /// `Modify` the bits outside the mask have their reset values.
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

/// Whether each of these writes has been made.
pub(crate) fn are_set(registers: &mut dyn Registers, ops: &[Op]) -> Result<bool> {
    for op in ops {
        if !op.is_met_by(registers.read(op.access.offset())?) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Makes a write. A `Modify` is skipped if the register already has its bits.
pub(crate) fn perform(registers: &mut dyn Registers, op: &Op) -> Result<()> {
    let (offset, value, mask) = op.bits();
    if mask == u32::MAX {
        return registers.write(offset, value);
    }
    let old = registers.read(offset)?;
    if op.is_met_by(old) {
        return Ok(());
    }
    registers.write(offset, old & !mask | value & mask)
}
