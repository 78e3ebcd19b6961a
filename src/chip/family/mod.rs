//! A module for each family of switches. Nothing outside them asks which family a chip is of.

mod counters;
mod cps_gen1;
mod cps_gen2;
mod cps_lanes;
mod events;
mod generic_a;
mod generic_b;
mod recovery;
mod rxs;
mod speed;
mod tsi;

use super::driver::TableDriver;
use crate::device::{PortDriver, StandardPorts};
use crate::fabric::Family;

pub(crate) use counters::{
    CounterDriver, PortCounters, Quantity, SetUpStep, Subject, counter_driver,
};
pub(crate) use cps_lanes::{LinkSetUp, set_up_links};
pub(crate) use events::port_events;
pub(crate) use speed::read_speed;

/// Where a CPS Gen2, an RXS and a Tsi57x have their Error Management block (IDT's `CPS1848.h`,
/// `RXS2448.h` and `Tsi578.h`).
const ERROR_MANAGEMENT: u32 = 0x1000;

pub(super) fn drivers(family: Family) -> (&'static dyn TableDriver, &'static dyn PortDriver) {
    match family {
        Family::GenericA => (&generic_a::GenericA, &StandardPorts),
        Family::GenericB => (&generic_b::GenericB, &StandardPorts),
        Family::CpsGen1 => (&cps_gen1::CpsGen1, &StandardPorts),
        Family::CpsGen2 => (&cps_gen2::CpsGen2, &cps_gen2::CpsGen2),
        Family::Rxs => (&rxs::Rxs, &rxs::Rxs),
        Family::Tsi568 => (&tsi::Tsi::Tsi568, &tsi::Tsi::Tsi568),
        Family::Tsi57x => (&tsi::Tsi::Tsi57x, &tsi::Tsi::Tsi57x),
    }
}
