//! The registers of a CPS switch over I2C.
//!
//! A write is three address bytes and four data bytes. A read sends the address, and takes the data
//! after a repeated start (IDT's CPS-16/12/8 User Manual, §4.4.3). The address counts 32-bit words,
//! high byte first. No source at hand gives the order of the data bytes, so the caller finds it out.

mod linux;

use log::debug;

pub use linux::LinuxI2c;

use super::{Maintenance, Target, is_register_offset, repeat_write};
use crate::error::TransportError;
use crate::fabric::{I2cAddress, IdWidth};

/// The master of a board's I2C buses. [`LinuxI2c`] and [`Mock`](crate::Mock) are two, and a USB
/// adapter could be another.
pub trait I2cMaster {
    /// Writes some bytes to a slave. Unless `read` is empty, it then fills that after a repeated
    /// start. If the slave does not acknowledge, the error has the kind
    /// [`Timeout`](crate::TransportErrorKind::Timeout).
    fn transfer(
        &mut self,
        slave: I2cAddress,
        write: &[u8],
        read: &mut [u8],
    ) -> Result<(), TransportError>;
}

/// The order in which a switch sends and takes the four bytes of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    HighFirst,
    LowFirst,
}

impl ByteOrder {
    /// Turns a value into what is sent high byte first, and back.
    pub fn convert(self, value: u32) -> u32 {
        if self == Self::HighFirst { value } else { value.swap_bytes() }
    }
}

/// One switch. Its registers are those of [`Target::Local`].
pub(crate) struct CpsSlave<'a> {
    pub master: &'a mut dyn I2cMaster,
    pub address: I2cAddress,
    pub order: ByteOrder,
}

impl CpsSlave<'_> {
    fn transfer(&mut self, write: &[u8], read: &mut [u8]) -> Result<(), TransportError> {
        self.master.transfer(self.address, write, read).map_err(|fault| {
            debug!("{} failed: {fault}", self.address);
            TransportError::new(fault.kind(), format!("{}: {fault}", self.address))
                .with_errno(fault.errno())
        })
    }
}

fn register_address(target: Target, offset: u32) -> Result<[u8; 3], TransportError> {
    if target != Target::Local || !is_register_offset(offset) {
        return Err(TransportError::refused(format!("I2C does not reach {offset:#x} of {target}")));
    }
    let [_, address @ ..] = (offset / 4).to_be_bytes();
    Ok(address)
}

impl Maintenance for CpsSlave<'_> {
    fn set_id_width(&mut self, _: IdWidth) -> Result<(), TransportError> {
        Ok(())
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        let mut data = [0; 4];
        self.transfer(&register_address(target, offset)?, &mut data)?;
        let value = self.order.convert(u32::from_be_bytes(data));
        debug!("read  {}: {offset:#08x} = {value:#010x}", self.address);
        Ok(value)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        let mut message = [0; 7];
        message[..3].copy_from_slice(&register_address(target, offset)?);
        message[3..].copy_from_slice(&self.order.convert(value).to_be_bytes());
        debug!("write {}: {offset:#08x} {value:#010x}", self.address);
        // Each write to a CPS may be repeated without harm.
        repeat_write(&mut || self.transfer(&message, &mut []))
    }
}
