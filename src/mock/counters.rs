//! The packet counters of the CPS Gen2, the RXS and the Tsi57x.
//!
//! Sources: IDT's `CPS1848.h`, `RXS2448.h` and `Tsi578.h`, and the way in which `CPS_SC.c`,
//! `RXS_SC.c` and `Tsi57x_SC.c` add up their readings. The settings and the counts are vendor
//! registers that hold what is written. Every packet is taken to have the lowest priority.

use super::Mock;
use super::chip::Chip;
use super::event::Event;
use super::loss::Cause;
use crate::error::Result;
use crate::fabric::{End, Family};

const PORT_STRIDE: u32 = 0x100;

const CPS_PORTS: u32 = 0xf4_0000;
const CPS_OPERATIONS: u32 = 0x04;
const CPS_COUNTERS_ON: u32 = 0x0400_0000;
/// Within a port's registers: the counters of what is sent, of what is received, and of drops.
const CPS_COUNTERS: [std::ops::Range<u32>; 3] = [0x10..0x20, 0x40..0x54, 0x64..0x74];

const RXS_ENABLE: u32 = 0x1_c100;
const RXS_COUNTERS_ON: u32 = 0x8000_0000;
const RXS_CONTROL: u32 = 0x1_c110;
const RXS_COUNT: u32 = 0x1_c130;
const RXS_LOWEST_PRIORITY: u32 = 0x100;
const RXS_TRANSMIT: u32 = 0x80;
const RXS_SELECTION: u32 = 0x7f;

const TSI_CONTROL: u32 = 0x1_3020;
const TSI_COUNT: u32 = 0x1_3040;
const TSI_COUNTERS: u32 = 6;
const TSI_LOWEST_PRIORITY: u32 = 0x1000;
const TSI_TRANSMIT: u32 = 0x100;
const TSI_TYPE: u32 = 0x7;

/// What a port can count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counted {
    Unicast,
    Multicast,
    Dropped,
    /// A packet-not-accepted control symbol.
    Refusal,
}

impl Counted {
    /// Each with its word in a mock file, in the order of the variants.
    pub const WORDS: [(Self, &str); 4] = [
        (Self::Unicast, "unicast"),
        (Self::Multicast, "multicast"),
        (Self::Dropped, "dropped"),
        (Self::Refusal, "refusals"),
    ];
}

/// Something that a port has received or sent, so many times.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tick {
    pub end: End,
    pub is_sent: bool,
    pub what: Counted,
    pub times: u32,
}

impl Chip {
    /// The offsets of the counters that a tick advances, as the chip is set now.
    fn counters_for(&self, Tick { end, is_sent, what, .. }: Tick) -> Vec<u32> {
        let port = PORT_STRIDE * u32::from(end.port);
        match self.family {
            Some(Family::CpsGen2)
                if self.read(0, CPS_PORTS + port + CPS_OPERATIONS) & CPS_COUNTERS_ON != 0 =>
            {
                let (received, sent) = match what {
                    Counted::Unicast | Counted::Multicast => (0x50, 0x1c),
                    Counted::Dropped => (0x64, 0x68),
                    Counted::Refusal => (0x44, 0x14),
                };
                vec![CPS_PORTS + port + if is_sent { sent } else { received }]
            }
            Some(Family::Rxs) if self.cell(RXS_ENABLE + port) & RXS_COUNTERS_ON != 0 => {
                let selection = match what {
                    Counted::Unicast | Counted::Multicast => 0x0,
                    Counted::Refusal => 0x9,
                    Counted::Dropped => 0xa,
                };
                let wanted =
                    RXS_LOWEST_PRIORITY | if is_sent { RXS_TRANSMIT } else { 0 } | selection;
                let counts = |&at: &u32| {
                    self.cell(RXS_CONTROL + at)
                        & (RXS_LOWEST_PRIORITY | RXS_TRANSMIT | RXS_SELECTION)
                        == wanted
                };
                (0..8).map(|it| port + 4 * it).filter(counts).map(|at| RXS_COUNT + at).collect()
            }
            Some(Family::Tsi57x) => {
                let kind = match what {
                    Counted::Unicast => 1,
                    Counted::Multicast => 5,
                    Counted::Dropped | Counted::Refusal => return Vec::new(),
                };
                let wanted = TSI_LOWEST_PRIORITY | if is_sent { TSI_TRANSMIT } else { 0 } | kind;
                let counts = |&number: &u32| {
                    let control = self.cell(TSI_CONTROL + port + 4 * (number / 2));
                    let half = if number % 2 == 0 { control >> 16 } else { control };
                    half & (TSI_LOWEST_PRIORITY | TSI_TRANSMIT | TSI_TYPE) == wanted
                };
                (0..TSI_COUNTERS)
                    .filter(counts)
                    .map(|number| TSI_COUNT + port + 4 * number)
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Clears a counter that has been read, if the chip does so. True if that changed it.
    pub(super) fn clear_counter(&mut self, offset: u32) -> bool {
        let within = |first: u32| {
            let past = offset.checked_sub(first)?;
            (past / PORT_STRIDE < self.ports.len() as u32).then_some(past % PORT_STRIDE)
        };
        let is_counter = match self.family {
            Some(Family::CpsGen2) => {
                within(CPS_PORTS).is_some_and(|at| CPS_COUNTERS.iter().any(|it| it.contains(&at)))
            }
            Some(Family::Tsi57x) => within(TSI_COUNT).is_some_and(|at| at < 4 * TSI_COUNTERS),
            _ => false,
        };
        let has_counts = is_counter && self.cell(offset) != 0;
        if has_counts {
            self.write(offset, 0);
        }
        has_counts
    }
}

impl Mock {
    /// Counts at a port, if its counters are on. Otherwise a mock file stays as it is.
    pub(super) fn count(&mut self, end: End, is_sent: bool, what: Counted, times: u32) {
        let tick = Tick { end, is_sent, what, times };
        if self.chip(end.device).is_some_and(|chip| !chip.counters_for(tick).is_empty()) {
            self.happen(Event::Tick(tick));
        }
    }

    /// Counts at both ends of a link.
    pub(super) fn count_crossing(&mut self, from: End, to: End, what: Counted, times: u32) {
        self.count(from, true, what, times);
        self.count(to, false, what, times);
    }

    /// An RXS's counters wrap. No source says what the others do, and here they stop when full.
    pub(super) fn advance_counters(&mut self, tick: Tick) {
        let Some(chip) = &mut self.chips[tick.end.device.index()] else { return };
        let add =
            if chip.family == Some(Family::Rxs) { u32::wrapping_add } else { u32::saturating_add };
        for offset in chip.counters_for(tick) {
            chip.write(offset, add(chip.cell(offset), tick.times));
        }
    }

    /// Sends many data packets as [`send_named`](Self::send_named) sends one, and lets the switches
    /// whose counters are on count them.
    pub fn send_many(&mut self, from: &str, to: &str, packets: u32) -> Result<()> {
        let delivery = self.send_named(from, to)?;
        let is_multicast =
            self.destination(to).is_ok_and(|id| self.fabric.groups.iter().any(|it| it.id == id));
        let what = if is_multicast { Counted::Multicast } else { Counted::Unicast };
        let (exits, losses) = (delivery.exits, delivery.losses);
        for exit in exits {
            if let Some(peer) = self.socket(exit).peer {
                self.count_crossing(exit, peer, what, packets);
            }
        }
        for loss in losses
            .into_iter()
            .filter(|it| matches!(it.cause, Cause::Dropped | Cause::BadParity | Cause::Filtered(_)))
        {
            self.count(loss.at, false, Counted::Dropped, packets);
        }
        Ok(())
    }
}
