//! The standard registers by which software recovers one port (RapidIO 4.1 Part 6, §7.6).

use std::thread::sleep;
use std::time::Duration;

use crate::device::events::STICKY;
use crate::device::{Registers, Serial, if_answered};
use crate::error::{Diagnostic, Result};
use crate::fabric::Port;
use crate::regs::standard::{
    InboundAckId, LinkRequest, LinkResponse, LocalAckIds, OutboundAckId, PortControl,
    PortErrorDetect, PortErrorRate, PortStatus,
};

/// The link request that asks for the partner's state. It is the only one that we send: the others
/// reset the partner (Part 6, §3.5.5).
const INPUT_STATUS: u32 = 4;
/// How often a request to the partner, or a write that must not be lost, is made.
const TRIES: usize = 3;
/// How long Linux's `tsi57x_em_handler` holds a lockout, and waits before it looks for a response.
const SETTLE: Duration = Duration::from_micros(50);
/// The reads of a link response. Their pauses double, and add up to 50 ms.
const RESPONSE_POLLS: u32 = 11;
/// The reads of a port that is training. Their pauses add up to 1.6 s, where Linux's
/// `idtg3_em_handler` waits for 0.5 s.
const TRAINING_POLLS: u32 = 16;

/// The ackIDs of one port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AckIds {
    /// Of the next packet that the port will take.
    pub inbound: u16,
    /// Of the oldest packet that has not been acknowledged.
    pub outstanding: u16,
    /// Of the next packet that it will send.
    pub outbound: u16,
}

impl AckIds {
    /// Those of a port with no packet under way.
    pub fn idle(inbound: u16, outbound: u16) -> Self {
        Self { inbound, outstanding: outbound, outbound }
    }

    /// Whether a partner that expects this ackID is in step with the port's output.
    pub fn suit(self, expected: u16) -> bool {
        expected == self.outstanding || expected == self.outbound
    }
}

impl PortStatus {
    pub(super) fn cannot_send(self) -> bool {
        self.output_stopped() || self.port_error()
    }

    pub(super) fn is_stopped(self) -> bool {
        self.cannot_send() || self.input_stopped()
    }
}

/// One port of a device that can be accessed just now.
pub(crate) struct LinkPort<'a> {
    pub registers: Box<dyn Registers + 'a>,
    pub serial: Serial,
    pub number: Port,
}

impl<'a> LinkPort<'a> {
    pub fn new(registers: impl Registers + 'a, serial: Serial, number: Port) -> Self {
        Self { registers: Box::new(registers), serial, number }
    }

    fn at(&self, offset: u32) -> u32 {
        self.serial.port_offset(self.number, offset)
    }

    fn read(&mut self, offset: u32) -> Result<u32> {
        self.registers.read(self.at(offset))
    }

    fn write(&mut self, offset: u32, value: u32) -> Result<()> {
        self.registers.write(self.at(offset), value)
    }

    fn has_map_ii(&self) -> bool {
        self.serial.stride == 0x40
    }

    pub fn status(&mut self) -> Result<PortStatus> {
        self.read(PortStatus::OFFSET).map(PortStatus)
    }

    /// Clears the sticky bits, and returns the status that is left. The register holds settings
    /// too, so what was read is written back.
    pub(super) fn clear_status(&mut self) -> Result<PortStatus> {
        let status = self.status()?;
        if status.0 & STICKY == 0 {
            return Ok(status);
        }
        self.write(PortStatus::OFFSET, status.0)?;
        self.status()
    }

    /// Whether the port is set to stop sending once its link has failed.
    pub(super) fn is_armed(&mut self) -> Result<bool> {
        Ok(PortControl(self.read(PortControl::OFFSET)?).stop_on_failure())
    }

    /// Whether it has stopped for that reason.
    pub(super) fn has_failed(&mut self) -> Result<bool> {
        Ok(self.status()?.output_failed() && self.is_armed()?)
    }

    /// Clears these sticky bits where the register cannot be read. Its settings become those of
    /// `partner` as far as the link's idle sequence shows that the two ends agree, and otherwise 0.
    pub(super) fn clear_status_unread(&mut self, partner: PortStatus, bits: u32) -> Result<()> {
        let shared = match partner.idle_sequence() {
            0 | 1 => 0,
            2 => PortStatus::IDLE2_ENABLE,
            _ => PortStatus::IDLE2_ENABLE | PortStatus::IDLE3_ENABLE | PortStatus::DME_ENABLE,
        };
        self.write(PortStatus::OFFSET, partner.0 & shared | bits)
    }

    /// Ends Port Error at a port that cannot answer, and restarts its output. `partner` is the
    /// status of the link's other end. Returns whether the port has answered.
    pub fn wake_unread(&mut self, partner: PortStatus) -> Result<bool> {
        if_answered(self.clear_status_unread(partner, PortStatus::PORT_ERROR))?;
        Ok(if_answered(self.send_link_request())?.is_some())
    }

    /// Zeroes the errors that the Error Management block has detected.
    pub fn clear_detected_errors(&mut self, block: u32) -> Result<()> {
        self.registers.write(block + PortErrorDetect::offset(self.number), 0)
    }

    /// Zeroes its count of errors. While that is at its threshold, the port counts as failed
    /// (Part 8, §1.2.4).
    pub fn clear_error_count(&mut self, block: u32) -> Result<()> {
        let offset = block + PortErrorRate::offset(self.number);
        let rate = PortErrorRate(self.registers.read(offset)?);
        match rate.count() {
            0 => Ok(()),
            _ => self.registers.write(offset, rate.with_count(0).with_peak(0).0),
        }
    }

    pub fn ack_ids(&mut self) -> Result<AckIds> {
        if self.has_map_ii() {
            let sent = OutboundAckId(self.read(OutboundAckId::OFFSET)?);
            let inbound = InboundAckId(self.read(InboundAckId::OFFSET)?).inbound();
            return Ok(AckIds {
                inbound,
                outstanding: sent.outstanding(),
                outbound: sent.outbound(),
            });
        }
        let ids = LocalAckIds(self.read(LocalAckIds::OFFSET)?);
        Ok(AckIds {
            inbound: ids.inbound().into(),
            outstanding: ids.outstanding().into(),
            outbound: ids.outbound().into(),
        })
    }

    /// The writes that set the ackIDs, the outbound one first.
    fn ack_id_writes(&self, ids: AckIds, discards: bool) -> Vec<(u32, u32)> {
        if self.has_map_ii() {
            let sent =
                OutboundAckId(0).with_outstanding(ids.outstanding).with_outbound(ids.outbound);
            return vec![
                (OutboundAckId::OFFSET, sent.with_discard(discards).0),
                (InboundAckId::OFFSET, InboundAckId(0).with_inbound(ids.inbound).0),
            ];
        }
        let all = LocalAckIds(0)
            .with_inbound(ids.inbound as u8)
            .with_outstanding(ids.outstanding as u8)
            .with_outbound(ids.outbound as u8);
        vec![(LocalAckIds::OFFSET, all.with_discard(discards).0)]
    }

    /// Sets the ackIDs. Unacknowledged packets are discarded, as they would otherwise be sent again
    /// under the new numbers (§7.6.7).
    pub fn set_ack_ids(&mut self, ids: AckIds) -> Result<()> {
        let mut writes = self.ack_id_writes(ids, true);
        // The drivers of map I chips never discard and set in one write.
        if !self.has_map_ii() {
            writes.extend(self.ack_id_writes(ids, false));
        }
        writes.into_iter().try_for_each(|(offset, value)| self.write(offset, value))
    }

    /// Sets the ackIDs by one packet that arrives at this very port. In map II that sets only the
    /// outbound one; the inbound one is right already, or the packet would be refused.
    pub(super) fn set_ack_ids_across(&mut self, ids: AckIds, discards: bool) -> Result<()> {
        let (offset, value) = self.ack_id_writes(ids, discards)[0];
        self.write(offset, value)
    }

    /// Sends a link request, which frees the partner's input, and by its response our output.
    pub(super) fn send_link_request(&mut self) -> Result<()> {
        self.write(LinkRequest::OFFSET, INPUT_STATUS)
    }

    /// Asks the partner which ackID it expects. None if no response comes.
    pub fn ask(&mut self) -> Result<Option<LinkResponse>> {
        self.request(self.at(LinkRequest::OFFSET), INPUT_STATUS)
    }

    /// Makes a write that sends a link request, and waits for the response.
    pub fn request(&mut self, offset: u32, value: u32) -> Result<Option<LinkResponse>> {
        // Reading clears the valid bit of an older response.
        self.read(LinkResponse::OFFSET)?;
        for _ in 0..TRIES {
            self.registers.write(offset, value)?;
            let response = self.poll(LinkResponse::OFFSET, LinkResponse::VALID, RESPONSE_POLLS)?;
            if let Some(response) = response {
                return Ok(Some(LinkResponse(response)));
            }
        }
        Ok(None)
    }

    /// Waits for the link to train after a reset of either port.
    pub fn await_link(&mut self) -> Result<()> {
        self.poll(PortStatus::OFFSET, PortStatus::OK, TRAINING_POLLS).map(drop)
    }

    fn poll(&mut self, offset: u32, bit: u32, reads: u32) -> Result<Option<u32>> {
        for turn in 0..reads {
            sleep(SETTLE * (1 << turn) / 2);
            let value = self.read(offset)?;
            if value & bit != 0 {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// Drops what is queued for the port, and sets its ackIDs, under a lockout (Part 8, §A.3).
    pub fn flush(&mut self, ids: AckIds) -> Result<()> {
        let control = self.read(PortControl::OFFSET)?;
        let flushed =
            self.write(PortControl::OFFSET, control | PortControl::LOCKOUT).and_then(|()| {
                sleep(SETTLE);
                self.set_ack_ids(ids)
            });
        self.put_back(self.at(PortControl::OFFSET), control, PortControl::LOCKOUT).and(flushed)
    }

    /// Ends a state that would cut the link off, by writing `value` until `bits` read back.
    pub fn put_back(&mut self, offset: u32, value: u32, bits: u32) -> Result<()> {
        for _ in 0..TRIES {
            // The read shows whether a write took effect, even if it got no response.
            let _ = self.registers.write(offset, value);
            if self.registers.read(offset).is_ok_and(|found| (found ^ value) & bits == 0) {
                return Ok(());
            }
        }
        let cause =
            format!("port {} may be left locked out or in reset by its repair", self.number);
        Err(Diagnostic::error("left-behind", cause)
            .help(format!("write {value:#010x} to register {offset:#x} of its device"))
            .into_device_error())
    }
}
