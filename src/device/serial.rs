//! The standard LP-Serial registers of one device (RapidIO 4.1 Part 6, §7.5 and §7.6).

use std::time::Duration;

use super::{Op, PORT_BARS, PORT_ENABLES, Register};
use crate::fabric::{Device, Fabric, Port};
use crate::regs::standard::{
    BlockHeader, GeneralControl, PortControl, PortStatus, ResponseTimeout,
};

/// The bit of an LP-Serial block's ID that means register map II.
const MAP_II: u32 = 0x10;
/// The bits of Error and Status that stop a port although it has a link.
const STOPS: u32 = PortStatus::INPUT_STOPPED | PortStatus::OUTPUT_STOPPED | PortStatus::PORT_ERROR;

/// Where a device keeps its LP-Serial registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Serial {
    pub block: u32,
    /// The bytes from one port's registers to the next port's.
    pub stride: u32,
}

impl Serial {
    pub fn of(fabric: &Fabric, device: Device) -> Self {
        let node = fabric.node(device);
        Self { block: node.lp_serial, stride: node.port_stride }
    }

    /// The offset of a port's register. `offset` is that of port 0's within the block.
    pub fn port_offset(self, port: Port, offset: u32) -> u32 {
        self.block + offset + self.stride * u32::from(port)
    }

    pub fn status(self, port: Port) -> Register {
        Register::new(PortStatus::NAME, self.port_offset(port, PortStatus::OFFSET))
    }

    pub fn control(self, port: Port) -> Register {
        Register::new(PortControl::NAME, self.port_offset(port, PortControl::OFFSET))
    }

    pub fn general(self) -> Register {
        Register::new(GeneralControl::NAME, self.block + GeneralControl::OFFSET)
    }

    pub fn timeout(self) -> Register {
        Register::new(ResponseTimeout::NAME, self.block + ResponseTimeout::OFFSET)
    }

    pub fn await_link(self, port: Port, peer: &str, wait: Duration) -> Op {
        let micros = u32::try_from(wait.as_micros()).unwrap_or(u32::MAX);
        let meaning = format!("port {port} has a link to {peer}, and is not stopped");
        self.status(port).poll(PortStatus::OK, PortStatus::OK | STOPS, micros, meaning)
    }

    /// Checks that a port lets data through.
    pub fn expect_open(self, port: Port) -> Op {
        let meaning = format!("port {port} is enabled, with no lockout");
        self.control(port).expect(PORT_ENABLES, PORT_ENABLES | PORT_BARS, meaning)
    }

    /// Checks that this is an LP-Serial block with the described register map. A script needs
    /// that, because it cannot follow a device's own pointers. The block's ID is 1, 2, 3 or 9,
    /// plus `MAP_II`; an endpoint's is not 9 (§7.6.1). Error Management is 7.
    pub fn expect_block(self, fabric: &Fabric, device: Device) -> Op {
        let map = if self.stride == 0x40 { MAP_II } else { 0 };
        // Port 0 has its registers in the same place in both maps.
        let has_only_port_0 = fabric.linked_ports(device).iter().all(|port| port == 0);
        let free_bits = if fabric.is_switch(device) { 0xb } else { 0x3 }
            | if has_only_port_0 { MAP_II } else { 0 };
        let meaning = format!("an LP-Serial block, with its ports {:#x} apart", self.stride);
        Register::new(BlockHeader::NAME, self.block).expect(
            map,
            BlockHeader::KIND & !free_bits,
            meaning,
        )
    }

    /// Marks an endpoint as set up, and lets it send.
    pub fn release(self, fabric: &Fabric, endpoint: Device) -> Op {
        let (bits, meaning) = sender_bits(fabric, endpoint);
        let bits = bits | GeneralControl::DISCOVERED;
        self.general().modify(bits, bits, format!("{meaning} and Discovered"))
    }

    /// The first half of an endpoint's `release`.
    pub fn let_send(self, fabric: &Fabric, endpoint: Device) -> Op {
        let (bits, meaning) = sender_bits(fabric, endpoint);
        self.general().modify(bits, bits, meaning)
    }

    pub fn expect_sender(self) -> Op {
        let bit = GeneralControl::MASTER_ENABLE;
        self.general().expect(bit, bit, "it has Master Enable")
    }

    pub fn mark_discovered(self) -> Op {
        self.general().modify(GeneralControl::DISCOVERED, GeneralControl::DISCOVERED, "Discovered")
    }
}

fn sender_bits(fabric: &Fabric, endpoint: Device) -> (u32, &'static str) {
    match endpoint == fabric.host {
        true => (GeneralControl::MASTER_ENABLE | GeneralControl::HOST, "Host, Master Enable"),
        false => (GeneralControl::MASTER_ENABLE, "Master Enable"),
    }
}
