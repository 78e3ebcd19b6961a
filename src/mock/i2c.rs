//! The I2C slave of a CPS switch (IDT's CPS-16/12/8 User Manual, §4.4.3).

use super::Mock;
use super::event::Event;
use super::port_registers::PortRegister;
use crate::error::{TransportError, TransportErrorKind};
use crate::fabric::{End, Family, I2cAddress};
use crate::transport::I2cMaster;

/// An address has 22 bits, and counts words.
const WORD_ADDRESS: u32 = 0x3f_ffff;

/// Each CPS that is in its slot answers at its described address, and sends the high byte of a
/// register first. It needs no link, and no route.
impl I2cMaster for Mock {
    fn transfer(
        &mut self,
        slave: I2cAddress,
        write: &[u8],
        read: &mut [u8],
    ) -> Result<(), TransportError> {
        let answers = |&it: &_| {
            self.fabric.switch(it).i2c == Some(slave)
                && matches!(self.family(it), Some(Family::CpsGen1 | Family::CpsGen2))
        };
        let Some(device) = self.fabric.switches().find(answers) else {
            return Err(TransportError::new(TransportErrorKind::Timeout, "nothing acknowledges"));
        };
        let offset_of = |[high, middle, low]: [u8; 3]| {
            4 * (u32::from_be_bytes([0, high, middle, low]) & WORD_ADDRESS)
        };
        match (write.split_first_chunk::<3>(), read.len()) {
            (Some((&address, [])), 4) => {
                let offset = offset_of(address);
                self.reads += 1;
                // The ackIDs of a link in service have to exist before they are first read.
                if let Some((port, PortRegister::AckIds)) =
                    self.chip(device).and_then(|it| it.port_register(offset))
                {
                    self.watch(End { device, port });
                }
                read.copy_from_slice(&self.register(End { device, port: 0 }, offset).to_be_bytes());
                self.happen(Event::Read { device, offset });
            }
            (Some((&address, &[first, second, third, fourth])), 0) => {
                let value = u32::from_be_bytes([first, second, third, fourth]);
                self.writes += 1;
                self.happen(Event::Write { device, offset: offset_of(address), value });
            }
            _ => {
                return Err(TransportError::refused(
                    "a CPS takes three address bytes, and then four data bytes in either direction",
                ));
            }
        }
        Ok(())
    }
}
