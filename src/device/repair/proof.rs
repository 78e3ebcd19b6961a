//! The read over a link that shows whether it works.

use super::Way;
use super::attempt::Repair;
use crate::device::{Blocks, Serial, if_answered};
use crate::error::Result;
use crate::regs::standard::{DeviceIdentity, SwitchPortInfo};

/// What came of a read over the link.
#[derive(PartialEq, Eq)]
pub(super) enum Reply {
    /// Packets pass both ways, and neither port is stopped.
    Working,
    /// The partner sent something, and we refused it.
    Refused,
    Nothing,
}

impl Repair<'_> {
    /// Reads over the link. If our port captures the ackID of the response, it takes that one and
    /// reads again (IDT's `resync_ackids`).
    pub fn read_partner(&mut self, address: usize) -> Result<Reply> {
        let recovery = self.link.near.recovery;
        recovery.take_captured_ack_id(&mut self.link.near.open(self.ways)?)?;
        let reply = self.read_partner_once(address)?;
        if reply == Reply::Working {
            return Ok(reply);
        }
        let captured = recovery.take_captured_ack_id(&mut self.link.near.open(self.ways)?)?;
        match captured {
            Some(captured) => {
                self.link.near.was_faulty = true;
                self.prepare(captured)?;
                self.read_partner_once(address)
            }
            None => Ok(reply),
        }
    }

    fn read_partner_once(&mut self, address: usize) -> Result<Reply> {
        let before = self.link.near.open(self.ways)?.ack_ids()?.inbound;
        let read = self.ways.open(Way::Across(address))?.read(DeviceIdentity::OFFSET);
        let is_answered = if_answered(read)?.is_some();
        if is_answered && !self.has_way_round() {
            let cleared = self.clear_partner();
            if if_answered(cleared)? != Some(true) {
                self.has_passed_packet = true;
                return Ok(Reply::Nothing);
            }
        }
        let mut near = self.link.near.open(self.ways)?;
        let status = near.status()?;
        // A packet of the partner's own, or a response that was lost further on, is proof too.
        if is_answered || near.ack_ids()?.inbound != before {
            self.has_passed_packet = true;
            let is_stopped = near.clear_status()?.is_stopped();
            return Ok(if is_stopped { Reply::Nothing } else { Reply::Working });
        }
        if status.input_error_seen() || status.input_stopped() {
            self.heard_at = Some(address);
            return Ok(Reply::Refused);
        }
        Ok(Reply::Nothing)
    }

    /// Clears the errors of a partner that answers. Returns false if its port stays stopped.
    fn clear_partner(&mut self) -> Result<bool> {
        let mut far = self.link.far.open(self.ways)?;
        // A port that the cable does not lead to is another link's. The survey names the mistake.
        if self.link.far_is_switch
            && SwitchPortInfo(far.registers.read(SwitchPortInfo::OFFSET)?).port_number()
                != far.number
        {
            return Ok(true);
        }
        if let Some((block, stride)) = Blocks::read(far.registers.as_mut())?.serial {
            far.serial = Serial { block, stride };
        }
        let mut status = far.clear_status()?;
        if status.output_stopped() {
            far.ask()?;
            status = far.clear_status()?;
        }
        Ok(!status.is_stopped())
    }
}
