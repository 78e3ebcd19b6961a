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

/// Turns the error of an access that got no response into `None`. Other errors stay.
pub(crate) fn if_answered<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.is_lost_access() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Ignores a write that was not answered, for a caller that reads the register next.
pub(crate) fn unless_lost(written: Result<()>) -> Result<()> {
    if_answered(written).map(drop)
}
