//! Where a switch is on I2C, and what a fabric with no RapidIO host cannot do.

use std::fmt;

use super::{Device, Fabric};
use crate::error::{Diagnostic, Result};

/// The place of a switch's slave interface on a board's I2C buses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct I2cAddress {
    /// The number of the bus. On Linux it is the N of `/dev/i2c-N`.
    pub bus: u16,
    /// The 7-bit address, without the bit for reading or writing.
    pub address: u8,
}

impl I2cAddress {
    /// The 7-bit `address` on the bus with that number.
    pub fn new(bus: u16, address: u8) -> Self {
        Self { bus, address }
    }
}

impl fmt::Display for I2cAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "address {:#04x} on I2C bus {}", self.address, self.bus)
    }
}

impl Fabric {
    /// Whether the description names a `host`. If not, no maintenance packet can be sent: the
    /// switches are programmed out of band, and the endpoints set themselves up.
    pub fn has_host(&self) -> bool {
        self.has_host
    }

    /// Fails for a fabric in which nothing sends maintenance packets.
    pub(crate) fn require_host(&self) -> Result<()> {
        if self.has_host {
            return Ok(());
        }
        let cause = "this needs maintenance packets, and the fabric has no `host` to send them";
        Err(Diagnostic::error("no-host", cause)
            .help("`apply`, `verify`, `dump` and `check` reach the switches with `--target i2c`, or `--target i2c:mock`; for other work, name a `host` in the fabric file")
            .into_input_error())
    }

    /// The address of a switch that rioroute knows how to talk to over I2C.
    pub(crate) fn i2c_address(
        &self,
        switch: Device,
    ) -> std::result::Result<I2cAddress, Diagnostic> {
        let (name, described) = (self.name(switch), self.switch(switch));
        let model = &described.model;
        let fault = match (model.facts().i2c_gap, described.i2c) {
            (None, Some(address)) => return Ok(address),
            (None, None) => {
                Diagnostic::error("missing-key", format!("`{name}` has no I2C address"))
                    .help("add `i2c_bus` and `i2c_address` to its entry")
            }
            (Some(gap), _) => {
                let chip = model.chip_name();
                let cause = format!("`{name}` is a {chip}, whose I2C protocol is unconfirmed");
                Diagnostic::error("i2c-protocol", cause).note(gap).help(
                    "program it through a host, or give your own register access to the C of `rioroute compile --out-of-band --format c`",
                )
            }
        };
        Err(fault.at(self.declaration(switch), ""))
    }
}
