//! What differs between chips when a stopped port is freed.

use super::{AckIds, LinkPort};
use crate::error::Result;
use crate::fabric::Port;
use crate::regs::tsi721::SendSymbol;

/// How one kind of port is freed. The defaults use only the standard's registers.
pub(crate) trait Recovery {
    /// Gets a stopped port out of that state, as far as can be done without aligning the link.
    /// `ids` are the likely ackIDs, and `has_failed` says that an earlier call did not help.
    /// No other port may be disturbed, and no setting lost.
    fn free(&self, port: &mut LinkPort<'_>, ids: AckIds, _has_failed: bool) -> Result<()> {
        port.flush(ids)
    }

    /// Sends a control symbol that frees both ends of the link, if the port can.
    fn free_both_ends(&self, _port: &mut LinkPort<'_>) -> Result<()> {
        Ok(())
    }

    /// Whether the port keeps the ackID of a packet that it refuses.
    fn captures_ack_ids(&self) -> bool {
        false
    }

    /// Reads and forgets that ackID.
    fn take_captured_ack_id(&self, _port: &mut LinkPort<'_>) -> Result<Option<u16>> {
        Ok(None)
    }

    /// The offset and value of one write that resets a port, and needs no read before or after it.
    fn reset_write(&self, _port: Port) -> Option<(u32, u32)> {
        None
    }
}

pub(crate) struct StandardRecovery;

impl Recovery for StandardRecovery {}

/// A Tsi721 can send any control symbol (IDT's `tsi721_rio_pc_clr_errs` and `Tsi721.h`).
pub(crate) struct Tsi721Recovery;

impl Recovery for Tsi721Recovery {
    fn free(&self, port: &mut LinkPort<'_>, ids: AckIds, _: bool) -> Result<()> {
        port.flush(ids)?;
        self.free_both_ends(port)
    }

    fn free_both_ends(&self, port: &mut LinkPort<'_>) -> Result<()> {
        const NOT_ACCEPTED_WITH_LINK_REQUEST: u32 = 0x2001_f044;
        port.request(SendSymbol::OFFSET, NOT_ACCEPTED_WITH_LINK_REQUEST).map(drop)
    }
}
