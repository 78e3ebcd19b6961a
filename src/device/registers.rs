//! Reading and writing one device, wherever it is and however it is reached.

use crate::error::Result;

/// The registers of one device.
pub(crate) trait Registers {
    fn read_adjacent(&mut self, offset: u32, values: &mut [u32]) -> Result<()>;

    fn write(&mut self, offset: u32, value: u32) -> Result<()>;

    fn read(&mut self, offset: u32) -> Result<u32> {
        let mut value = [0];
        self.read_adjacent(offset, &mut value).map(|()| value[0])
    }
}

/// Ignores a write that was not answered, for a caller that reads the register next.
pub(crate) fn unless_lost(written: Result<()>) -> Result<()> {
    written.or_else(|error| if error.is_lost_access() { Ok(()) } else { Err(error) })
}
