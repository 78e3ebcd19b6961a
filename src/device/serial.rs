//! The standard LP-Serial registers of one device (RapidIO 4.1 Part 6, §7.5 and §7.6).

use std::time::Duration;

use super::{Op, Register};
use crate::fabric::{Device, Fabric, Port};
use crate::regs::standard::{
    BlockHeader, GeneralControl, PortControl, PortStatus, ResponseTimeout,
};

/// The response timeout that the host is given: 1/64 of the reset value, which stands for 3 to 6 s.
pub(crate) const RESPONSE_TIMEOUT: u32 = 0x03_ffff;
/// The bit of an LP-Serial block's ID that means register map II.
const MAP_II: u32 = 0x10;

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

    pub fn status(self, port: Port) -> Register {
        Register::new(
            PortStatus::NAME,
            self.block + PortStatus::OFFSET + self.stride * u32::from(port),
        )
    }

    pub fn control(self, port: Port) -> Register {
        Register::new(
            PortControl::NAME,
            self.block + PortControl::OFFSET + self.stride * u32::from(port),
        )
    }

    pub fn general(self) -> Register {
        Register::new(GeneralControl::NAME, self.block + GeneralControl::OFFSET)
    }

    pub fn timeout(self) -> Register {
        Register::new(ResponseTimeout::NAME, self.block + ResponseTimeout::OFFSET)
    }

    pub fn await_link(self, port: Port, peer: &str, wait: Duration) -> Op {
        let micros = u32::try_from(wait.as_micros()).unwrap_or(u32::MAX);
        let stops = PortStatus::INPUT_STOPPED | PortStatus::OUTPUT_STOPPED | PortStatus::PORT_ERROR;
        let meaning = format!("port {port} has a link to {peer}, and is not stopped");
        self.status(port).poll(PortStatus::OK, PortStatus::OK | stops, micros, meaning)
    }

    pub fn shorten_timeout(self) -> Op {
        let value = ResponseTimeout(0).with_timeout(RESPONSE_TIMEOUT).0;
        self.timeout().modify(value, ResponseTimeout::TIMEOUT, "give up on a response within 0.1 s")
    }

    /// Checks that the block has the described register map. A script needs this for a generic
    /// switch, because it cannot follow the switch's own pointers.
    pub fn expect_register_map(self) -> Op {
        let map = if self.stride == 0x40 { MAP_II } else { 0 };
        let meaning = format!("its ports' registers are {:#x} apart", self.stride);
        Register::new(BlockHeader::NAME, self.block).expect(map, BlockHeader::KIND & !0xf, meaning)
    }

    /// Marks a device as set up, after which an endpoint may send. This is its last write.
    pub fn release(self, fabric: &Fabric, device: Device) -> Op {
        let sender = GeneralControl::DISCOVERED | GeneralControl::MASTER_ENABLE;
        let (bits, meaning) = if fabric.is_switch(device) {
            (GeneralControl::DISCOVERED, "Discovered")
        } else if device == fabric.host {
            (sender | GeneralControl::HOST, "Host, Master Enable and Discovered")
        } else {
            (sender, "Master Enable and Discovered")
        };
        self.general().modify(bits, bits, meaning)
    }
}
