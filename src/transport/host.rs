//! What the two Linux backends share: the host's own port, and what it can safely be asked.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::{SPACE_BYTES, Target, TransportError, is_register_offset};
use crate::error::{Diagnostic, Error};
use crate::fabric::IdWidth;
use crate::regs::standard::{AssemblyInfo, BlockHeader, PortStatus};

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

    /// Neither the kernel nor the controller checks these: an ID would be cut short, and a
    /// local offset would reach whatever lies behind the block.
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
                return Err(TransportError::access(format!("ID {id:#x} does not fit {bits} bits")));
            }
        };
        let room = space.saturating_sub(offset) / 4;
        if is_register_offset(offset) && count as u64 <= room.into() {
            return Ok(());
        }
        Err(TransportError::access(format!(
            "the registers of {target} are at multiples of 4 below {space:#x}"
        )))
    }

    /// A request sent into a dead link costs seconds with interrupts off, or a machine check.
    pub fn require_link(
        &self,
        mut read_local: impl FnMut(u32) -> Result<u32, TransportError>,
    ) -> Result<(), TransportError> {
        let Some(offset) = self.status_offset(&mut read_local)? else { return Ok(()) };
        let status = read_local(offset)?;
        if status & PortStatus::OK != 0 {
            return Ok(());
        }
        Err(TransportError::access(format!(
            "the link of the host's port is down (local {offset:#x} reads {status:#010x}); check the \
             cable, the partner's power and the lane speed",
        )))
    }

    /// Follows the feature list to the LP-Serial block (RapidIO 4.1 Part 6, §7.5).
    pub fn status_offset(
        &self,
        read_local: &mut impl FnMut(u32) -> Result<u32, TransportError>,
    ) -> Result<Option<u32>, TransportError> {
        const MOST_BLOCKS: usize = 32;
        let mut block = read_local(AssemblyInfo::OFFSET)? & AssemblyInfo::FIRST_BLOCK;
        for _ in 0..MOST_BLOCKS {
            if block == 0 {
                break;
            }
            let header = read_local(block)?;
            let stride = match header & BlockHeader::KIND {
                0x01..=0x03 | 0x09 => Some(0x20),
                0x11..=0x13 | 0x19 => Some(0x40),
                _ => None,
            };
            if let Some(stride) = stride {
                return Ok(Some(block + PortStatus::OFFSET + stride * u32::from(self.index)));
            }
            block = header >> 16;
        }
        Ok(None)
    }
}

/// Takes `device` for this process, until it is closed. Two copies would lock switches with
/// the same host ID, so the fabric's own locks cannot keep them apart.
pub(crate) fn exclude_others(device: &File, path: &Path, timeout: Duration) -> Result<(), Error> {
    let (path, start) = (path.display(), Instant::now());
    let fault = loop {
        match device.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) if start.elapsed() < timeout => {
                sleep(Duration::from_millis(20));
            }
            Err(TryLockError::WouldBlock) => {
                break Diagnostic::error("busy", format!("another program is using {path}"))
                    .note(format!("it held its lock on the device for all of {timeout:?}"))
                    .help("let it finish, or wait longer with --target-timeout");
            }
            Err(TryLockError::Error(fault)) => {
                break Diagnostic::error("unlockable", format!("cannot lock {path}: {fault}"))
                    .help("the kernel needs CONFIG_FILE_LOCKING");
            }
        }
    };
    Err(fault.into_device_error())
}
