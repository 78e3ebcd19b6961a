//! The routing registers of each switch family, and what they make of a packet.

mod cps;
mod generic;
pub(super) mod part11;
mod table;
mod table_block;
mod tsi;
mod tsi_input;

use std::fmt::Debug;
use std::ops::Range;

use super::noise::Garbage;
use crate::fabric::{Family, Port, PortSet, Switch};

// RapidIO 4.1 Part 3, §3.4.2 and §3.5.5-7.
const ID_LIMIT: u32 = 0x34;
const ID_SELECT: u32 = 0x70;
const PORT_SELECT: u32 = 0x74;
const DEFAULT_PORT: u32 = 0x78;

// Bits of the Processing Element Features CAR (Part 3, §3.4.1; Part 11, §4.2.1).
const HAS_STANDARD_ROUTE: u32 = 0x100;
const HAS_EXTENDED_ROUTE: u32 = 0x200;
const HAS_MULTICAST: u32 = 0x400;
const HAS_DEV32: u32 = 0x1000;

/// A packet's destination. An 8-bit ID and the 16-bit one of the same value are not the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Address {
    pub id: u16,
    pub is_wide: bool,
}

impl Address {
    fn domain(self) -> u32 {
        u32::from(self.id >> 8)
    }

    fn low_byte(self) -> u32 {
        u32::from(self.id & 0xff)
    }
}

/// What a switch does with a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Decision {
    Forward(Port),
    Replicate(PortSet),
    Drop,
    /// A Tsi57x drops it, whatever its entry reads as.
    BadParity,
    /// The table names this port, and RXS's filter forbids it.
    Filtered(Port),
    /// No source says what the chip does.
    Undefined,
}

pub(super) trait Router: CloneRouter + Debug + Send + Sync {
    /// Its bits of the Processing Element Features CAR.
    fn features(&self) -> u32;

    /// None for a register that is not one of its own.
    fn read(&self, offset: u32) -> Option<u32>;

    /// Does what a read does besides giving a value. True if that changed anything.
    fn after_read(&mut self, _offset: u32) -> bool {
        false
    }

    /// Ignores a register that is not one of its own.
    fn write(&mut self, offset: u32, value: u32);

    fn decide(&self, input: Port, address: Address) -> Decision;

    /// Resets the vendor's port settings that bear on routing.
    fn set_up_ports(&mut self) {}

    /// Only a Tsi57x is asked.
    fn set_power(&mut self, _port: Port, _is_on: bool) {}
}

pub(super) trait CloneRouter {
    fn boxed_clone(&self) -> Box<dyn Router>;
}

impl<T: Router + Clone + 'static> CloneRouter for T {
    fn boxed_clone(&self) -> Box<dyn Router> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Router> {
    fn clone(&self) -> Self {
        self.as_ref().boxed_clone()
    }
}

/// A router fresh from reset, or full of garbage.
pub(super) fn router(switch: &Switch, ports: Port, garbage: Option<Garbage>) -> Box<dyn Router> {
    let (family, masks) = (switch.model.family, switch.model.masks);
    match (family, switch.layout) {
        (_, Some(layout)) => Box::new(table_block::TableBlock::new(family, layout, ports, garbage)),
        (Family::CpsGen1 | Family::CpsGen2, _) => {
            Box::new(cps::Cps::new(family, ports, masks, garbage))
        }
        (Family::Tsi568 | Family::Tsi57x, _) => {
            Box::new(tsi::Tsi::new(family, ports, masks, garbage))
        }
        _ => Box::new(generic::Generic::new(ports, masks, garbage)),
    }
}

/// A set of registers that each port has, with a copy that writes to all of them.
#[derive(Clone, Copy)]
struct Bank {
    broadcast: u32,
    port0: u32,
    stride: u32,
    bytes: u32,
}

impl Bank {
    /// The port that `offset` belongs to, none for the broadcast copy, and the place in its set.
    fn find(self, offset: u32, ports: Port) -> Option<(Option<Port>, u32)> {
        if let Some(within) = offset.checked_sub(self.broadcast).filter(|&it| it < self.bytes) {
            return Some((None, within));
        }
        let past = offset.checked_sub(self.port0)?;
        let port = past.checked_div(self.stride).unwrap_or(0);
        let within = past - port * self.stride;
        // With no stride all ports report one base, and so share one table (Part 3, §3.6).
        let owner = (self.stride != 0).then_some(port as Port);
        (port < ports.into() && within < self.bytes).then_some((owner, within))
    }
}

/// The ports that a write to `port`, or a broadcast, reaches.
fn reached(port: Option<Port>, ports: Port) -> Range<usize> {
    port.map_or(0..ports.into(), |port| port.into()..usize::from(port) + 1)
}

/// The bits of a mask's word that stand for a port below `ports`.
fn port_bits(ports: Port, word: u32) -> u32 {
    let count = u32::from(ports).saturating_sub(32 * word).min(32);
    u32::MAX.checked_shr(32 - count).unwrap_or(0)
}

fn port_set(bits: u32) -> PortSet {
    PortSet([bits, 0, 0, 0, 0, 0, 0, 0])
}
