//! How each family of switches frees a stopped port.

use std::thread::sleep;
use std::time::Duration;

use super::ERROR_MANAGEMENT;
use crate::device::repair::{AckIds, LinkPort, Recovery};
use crate::error::Result;
use crate::fabric::Port;
use crate::regs::cps::{ResetControl, VendorErrorDetect};
use crate::regs::rxs::{AckIdCapture, PhysicalControl, PortResetEvents};
use crate::regs::tsi::SendSymbol;

/// A CPS Gen2 frees a stuck input only by a port reset (IDT's `CPS_rio_pc_clr_errs`). IDT's
/// function also sends reset-device to the partner, which the reset does not need.
pub(super) struct CpsRecovery;

impl Recovery for CpsRecovery {
    fn free(&self, port: &mut LinkPort<'_>, ids: AckIds, has_failed: bool) -> Result<()> {
        let is_stuck = has_failed || port.status()?.input_stopped();
        match self.reset_write(port.number) {
            Some((offset, value)) if is_stuck => {
                port.registers.write(offset, value)?;
                port.await_link()?;
            }
            _ => port.flush(ids)?,
        }
        port.clear_detected_errors(ERROR_MANAGEMENT)?;
        port.registers.write(VendorErrorDetect::offset(port.number), 0)?;
        port.clear_error_count(ERROR_MANAGEMENT)
    }

    /// The bits above the ports' reset the PLLs, which several ports share.
    fn reset_write(&self, port: Port) -> Option<(u32, u32)> {
        let bit = 1_u32.checked_shl(port.into()).filter(|bit| bit & ResetControl::PORTS != 0)?;
        Some((ResetControl::OFFSET, ResetControl::START | bit))
    }
}

/// An RXS needs a port reset for every error (IDT's `rxs_rio_pc_clr_errs` and
/// `rxs_rio_em_clr_events`; Linux's `idtg3_em_handler`).
pub(super) struct RxsRecovery;

impl Recovery for RxsRecovery {
    fn free(&self, port: &mut LinkPort<'_>, _: AckIds, _: bool) -> Result<()> {
        let offset = PhysicalControl::offset(port.number);
        let found = PhysicalControl(port.registers.read(offset)?).with_soft_reset(false);
        // With either of these set, the reset would take the port's settings along.
        let gentle = found.with_reset_registers(false).with_infer_self_reset(false);
        let held = (port.registers.write(offset, gentle.0))
            .and_then(|()| port.registers.write(offset, gentle.with_soft_reset(true).0));
        sleep(Duration::from_micros(10));
        port.put_back(offset, gentle.0, PhysicalControl::SOFT_RESET)?;
        if found.0 != gentle.0 {
            port.put_back(offset, found.0, found.0 ^ gentle.0)?;
        }
        held?;
        port.registers.write(PortResetEvents::OFFSET, 1 << port.number)?;
        port.await_link()
    }

    fn captures_ack_ids(&self) -> bool {
        true
    }

    fn take_captured_ack_id(&self, port: &mut LinkPort<'_>) -> Result<Option<u16>> {
        let capture = AckIdCapture(port.registers.read(AckIdCapture::offset(port.number))?);
        Ok(capture.valid().then(|| capture.ack_id()))
    }
}

/// A Tsi57x frees both ends by a control symbol (Linux's `tsi57x_em_handler`). Its only port reset
/// is a power cycle, which loses the port's tables and can take a second port along, so it is
/// never used.
pub(super) struct Tsi57xRecovery;

impl Recovery for Tsi57xRecovery {
    fn free(&self, port: &mut LinkPort<'_>, ids: AckIds, _: bool) -> Result<()> {
        port.flush(ids)?;
        self.free_both_ends(port)?;
        port.clear_detected_errors(ERROR_MANAGEMENT)?;
        port.clear_error_count(ERROR_MANAGEMENT)
    }

    fn free_both_ends(&self, port: &mut LinkPort<'_>) -> Result<()> {
        const NOT_ACCEPTED_WITH_LINK_REQUEST: u32 = 0x40fc_8000;
        port.request(SendSymbol::offset(port.number), NOT_ACCEPTED_WITH_LINK_REQUEST).map(drop)
    }
}
