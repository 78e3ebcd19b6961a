//! The port-writes that switches send, and the host's reception of them (RapidIO 4.1 Part 8, §1.4).

use std::collections::VecDeque;

use super::Mock;
use super::chip::COMPONENT_TAG;
use super::links::Packet;
use super::switch::Address;
use crate::fabric::{End, Family};

/// In the Error Management block.
const TARGET: u32 = 0x28;
const TARGET_IS_WIDE: u32 = 0x8000;
const RXS_ROUTE: u32 = 0x4_0208;
/// How many port-writes Linux keeps for a reader (`rio_mport_cdev.c`). It drops later ones.
const QUEUE_LENGTH: usize = 14;

#[derive(Clone, Debug, Default)]
pub(super) struct Reception {
    pub is_on: bool,
    pub queue: VecDeque<[u32; 4]>,
    /// How many of the next port-writes are to be lost.
    doomed: u64,
    unreceived: u64,
}

impl Mock {
    /// Loses the next `count` port-writes. Others are lost when their way to the host is broken,
    /// and when 14 are waiting to be read. A mock file does not keep this.
    pub fn lose_port_writes(&mut self, count: u64) {
        self.reception.doomed = count;
    }

    /// How many port-writes have reached the host while its reception was off. On a Tsi721 each of
    /// them can hold up maintenance packets.
    pub fn unreceived_port_writes(&self) -> u64 {
        self.reception.unreceived
    }

    /// `code` is the vendor's part of the third word.
    pub(super) fn send_port_write(&mut self, from: End, code: u32) {
        if self.reception.doomed > 0 {
            self.reception.doomed -= 1;
            return;
        }
        if self.port_write_arrives(from).is_none() {
            return;
        }
        let (tag, detected) = (self.register(from, COMPONENT_TAG), self.port(from).link.detected);
        let reception = &mut self.reception;
        if !reception.is_on {
            reception.unreceived += 1;
        } else if reception.queue.len() < QUEUE_LENGTH {
            reception.queue.push_back([tag, detected, code | u32::from(from.port), 0]);
        }
    }

    /// A port-write is routed like a packet that came in by the reporting port. An RXS sends it
    /// out of the ports of a mask instead.
    fn port_write_arrives(&self, from: End) -> Option<()> {
        let target = self.register(from, self.chip(from.device)?.error_block + TARGET);
        let address = Address { id: (target >> 16) as u16, is_wide: target & TARGET_IS_WIDE != 0 };
        let mut at = from;
        if self.family(from.device) == Some(Family::Rxs) {
            let port = self.register(from, RXS_ROUTE).trailing_zeros() as u8;
            at = self.cross(End { port, ..from }, Packet::Maintenance).ok()?;
        }
        for _ in 0..=self.fabric.switch_count() {
            let Some(router) = self.router(at.device) else {
                return (at.device == self.home.device).then_some(());
            };
            let exit = router.decide(at.port, address).exit(at).ok()?;
            at = self.cross(exit, Packet::Maintenance).ok()?;
        }
        None
    }
}
