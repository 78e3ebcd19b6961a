//! Trying a write again.

use crate::error::TransportError;
use crate::fabric::IdWidth;
use crate::regs::standard::HostLock;
use crate::transport::{Maintenance, Target, repeat_write};

type Outcome<T> = Result<T, TransportError>;

/// A transport that tries each failed write again, as `Wire` does for reads. It is only for callers
/// whose writes can all be repeated, apart from those to the host lock.
pub(crate) struct Retrying<'a>(pub &'a mut dyn Maintenance);

impl Maintenance for Retrying<'_> {
    fn set_id_width(&mut self, width: IdWidth) -> Outcome<()> {
        self.0.set_id_width(width)
    }

    fn is_shared(&self) -> bool {
        self.0.is_shared()
    }

    fn read(&mut self, target: Target, offset: u32) -> Outcome<u32> {
        self.0.read(target, offset)
    }

    fn read_adjacent(&mut self, target: Target, offset: u32, values: &mut [u32]) -> Outcome<()> {
        self.0.read_adjacent(target, offset, values)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Outcome<()> {
        if offset != HostLock::OFFSET {
            return repeat_write(&mut || self.0.write(target, offset, value));
        }
        // The lock toggles. `device::lock` reads it after each write, and so learns what happened.
        self.0.write(target, offset, value)
    }
}
