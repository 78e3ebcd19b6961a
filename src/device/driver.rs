//! How the ports of one kind of device are driven.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;

use super::port::{PORT_BARS, PORT_ENABLES};
use super::repair::{Recovery, StandardRecovery};
use super::{Op, PortState, Register, Registers, Serial};
use crate::error::Result;
use crate::fabric::{Device, Fabric, IdWidth, Port, PortSet};
use crate::regs::standard::PortWriteTarget;

/// The accesses to a device's ports. The defaults are the standard LP-Serial behaviour; a family
/// of switches overrides them where its chips differ.
pub(crate) trait PortDriver: Debug + Sync + RefUnwindSafe {
    fn read_port(
        &self,
        registers: &mut dyn Registers,
        serial: Serial,
        port: Port,
    ) -> Result<PortState> {
        // Control follows Error and Status in both register maps.
        let mut values = [0; 2];
        registers.read_adjacent(serial.status(port).offset, &mut values)?;
        let routes_maintenance = match self.maintenance_enable(port) {
            Some((register, bit)) => registers.read(register.offset)? & bit != 0,
            None => true,
        };
        Ok(PortState { port, status: values[0], control: values[1], routes_maintenance })
    }

    /// The register and the bit without which a port may route no maintenance packet, if the chip
    /// has one.
    fn maintenance_enable(&self, _port: Port) -> Option<(Register, u32)> {
        None
    }

    /// Sets that bit.
    fn route_maintenance(&self, port: Port) -> Option<Op> {
        let (register, bit) = self.maintenance_enable(port)?;
        Some(register.modify(bit, bit, format!("let port {port} route maintenance packets")))
    }

    /// How a stopped port is freed.
    fn recovery(&self) -> &'static dyn Recovery {
        &StandardRecovery
    }

    /// Lets every kind of packet through a port.
    fn enable_port(&self, serial: Serial, port: Port) -> Vec<Op> {
        let meaning = format!("enable port {port}, with no lockout");
        let enable = serial.control(port).modify(PORT_ENABLES, PORT_ENABLES | PORT_BARS, meaning);
        [enable].into_iter().chain(self.route_maintenance(port)).collect()
    }

    /// The offset of the Error Management block, if a source gives it.
    fn error_management_block(&self) -> Option<u32> {
        None
    }

    /// Sends port-writes out of `exit`, on a chip that does not route them by its tables.
    fn route_port_writes(&self, _ports: PortSet, _exit: Port) -> Option<Op> {
        None
    }

    /// Makes a switch send its port-writes to `sink`, which lies behind `exit`. Empty for a chip
    /// whose registers for this are unknown.
    fn send_port_writes_to(
        &self,
        fabric: &Fabric,
        switch: Device,
        sink: Device,
        exit: Option<Port>,
    ) -> Vec<Op> {
        let Some(block) = self.error_management_block() else { return Vec::new() };
        let meaning = format!("port-writes go to {}", fabric.name(sink));
        let value =
            PortWriteTarget(0).with_id(fabric.id(sink)).with_dev16(fabric.width == IdWidth::Dev16);
        let fields = PortWriteTarget::ID | PortWriteTarget::DEV16 | PortWriteTarget::DEV32;
        let target = Register::new(PortWriteTarget::NAME, block + PortWriteTarget::OFFSET);
        let route = exit.and_then(|exit| self.route_port_writes(fabric.switch(switch).ports, exit));
        [target.modify(value.0, fields, meaning)].into_iter().chain(route).collect()
    }
}

/// The ports of a device with no known quirks, which includes every endpoint.
#[derive(Debug)]
pub(crate) struct StandardPorts;

impl PortDriver for StandardPorts {}
