//! What the two Linux backends share: the host's own port, and what it can safely be asked.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use nix::errno::Errno;

use super::signals::pause;
use super::{SPACE_BYTES, Target, is_register_offset};
use crate::device::{Block, find_block};
use crate::error::{Diagnostic, Error, TransportError, TransportErrorKind};
use crate::fabric::IdWidth;
use crate::regs::standard::PortStatus;

/// A port of the host's controller.
#[derive(Clone, Copy)]
pub(super) struct HostPort {
    /// Counted from 0.
    pub index: u8,
    /// Controllers send one width only.
    pub width: IdWidth,
    /// The size of the controller's register block.
    pub local_bytes: u32,
}

impl HostPort {
    pub fn require_width(&self, width: IdWidth) -> Result<(), TransportError> {
        if width == self.width {
            return Ok(());
        }
        let (has, wanted) = (self.width.bits(), width.bits());
        Err(TransportError::fatal(format!(
            "the host's controller sends {has}-bit IDs, not {wanted}-bit ones; give the fabric \
             `id_bits = {has}`, or the command `--id-bits {has}`"
        )))
    }

    /// Refuses an ID or an offset that is out of range. Neither the kernel nor the controller does:
    /// an ID would be cut short, and a local offset would reach whatever lies behind the block.
    pub fn require_in_range(
        &self,
        target: Target,
        offset: u32,
        count: usize,
    ) -> Result<(), TransportError> {
        let space = match target {
            Target::Local => self.local_bytes,
            Target::Remote { id, .. } if id <= self.width.all_ones() => SPACE_BYTES,
            Target::Remote { id, .. } => {
                let bits = self.width.bits();
                return Err(TransportError::refused(format!(
                    "ID {id:#x} does not fit {bits} bits"
                )));
            }
        };
        let room = space.saturating_sub(offset) / 4;
        if is_register_offset(offset) && count as u64 <= room.into() {
            return Ok(());
        }
        Err(TransportError::refused(format!(
            "the registers of {target} are at multiples of 4 below {space:#x}"
        )))
    }

    /// Fails if the host's link is down. A request sent into a dead link costs
    /// seconds with interrupts off, or a machine check.
    pub fn require_link(
        &self,
        mut read_local: impl FnMut(u32) -> Result<u32, TransportError>,
    ) -> Result<(), TransportError> {
        let Some(offset) = self.status_offset(&mut read_local)? else { return Ok(()) };
        let status = read_local(offset)?;
        if status & PortStatus::OK != 0 {
            return Ok(());
        }
        let reason = format!(
            "the link of the host's port is down (local {offset:#x} reads {status:#010x}); check the \
             cable, the partner's power and the lane speed",
        );
        Err(TransportError::new(TransportErrorKind::LinkDown, reason))
    }

    /// The offset of the port's Error and Status register; none if there is no LP-Serial block.
    pub fn status_offset(
        &self,
        read_local: &mut impl FnMut(u32) -> Result<u32, TransportError>,
    ) -> Result<Option<u32>, TransportError> {
        find_block(read_local, |block, at| match block {
            Block::Serial { stride } => {
                Some(at + PortStatus::OFFSET + stride * u32::from(self.index))
            }
            Block::RoutingTable | Block::Errors => None,
        })
    }
}

/// Takes `device` for this process, until it is closed. Two copies would lock switches with
/// the same host ID, so the fabric's own locks cannot keep them apart.
pub(crate) fn exclude_others(device: &File, path: &Path, timeout: Duration) -> Result<(), Error> {
    let (path, start) = (path.display(), Instant::now());
    let fault = loop {
        match device.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) if start.elapsed() < timeout => pause()?,
            Err(TryLockError::WouldBlock) => {
                break Diagnostic::error("busy", format!("another program is using {path}"))
                    .note(format!(
                        "it still held its lock on the device after a wait of {} s",
                        timeout.as_secs_f64()
                    ))
                    .help("let it finish, or wait longer with --target-timeout")
                    .caused_by(TransportError::unusable(&Errno::EWOULDBLOCK.into()));
            }
            Err(TryLockError::Error(fault)) => {
                break Diagnostic::error("unlockable", format!("cannot lock {path}: {fault}"))
                    .help("the kernel needs CONFIG_FILE_LOCKING")
                    .caused_by(TransportError::unusable(&fault));
            }
        }
    };
    Err(fault.into_device_error())
}

/// Gives up the lock of `exclude_others` if the caller `is_idle`, and otherwise takes it again.
pub(crate) fn share(
    device: &File,
    path: &Path,
    timeout: Duration,
    is_idle: bool,
) -> Result<(), TransportError> {
    match is_idle {
        true => device.unlock().map_err(|fault| TransportError::unusable(&fault)),
        false => exclude_others(device, path, timeout).map_err(|error| not_resumed(&error)),
    }
}

/// Why an idle transport could not be used again. It is not fatal if another program has it.
pub(super) fn not_resumed(error: &Error) -> TransportError {
    match error.diagnostics().first() {
        Some(it) if matches!(it.code(), "busy" | "interrupted") => {
            TransportError::refused(it.message())
        }
        Some(it) => TransportError::fatal(it.message()).with_errno(error.errno()),
        None => TransportError::fatal("the target cannot be used again"),
    }
}
