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
