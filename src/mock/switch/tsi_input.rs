//! What each port of a Tsi57x or Tsi568 holds for routing. `tsi.rs` names the sources.

use super::Address;
use crate::fabric::Port;
use crate::mock::noise::Noise;

pub(super) const FLAT: u32 = 0x0100_0000;
const SELF_RESET: u32 = 0x0200_0000;
pub(super) const NO_PORT_WRITES: u32 = 0x0800_0000;
pub(super) const AUTO_INCREMENT: u32 = 0x8000_0000;
pub(super) const INVERT_PARITY: u32 = 0x4000_0000;
pub(super) const GROUP_ENABLED: u32 = 0x8000_0000;
pub(super) const GROUP_IS_WIDE: u32 = 0x4000_0000;

/// In an entry, "use the default port"; in the default port, "drop".
pub(super) const UNMAPPED: Port = 0xff;
pub(super) const ENTRIES: usize = 512;

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub port: Port,
    pub has_bad_parity: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Input {
    pub mode: u32,
    pub select: u32,
    pub base: u8,
    /// In hierarchical mode, the local table and then the global one.
    pub entries: [Entry; ENTRIES],
    /// This port's copies of the registers that are written for the whole chip.
    pub default_port: Port,
    pub groups: Vec<Group>,
    pub has_power: bool,
    /// Where the next undefined contents come from.
    pub noise: Noise,
}

impl Input {
    /// A port after power-up. Nothing has written its entries, so their parity is not to be trusted.
    pub fn new(ports: Port, masks: usize, has_bad_parity: bool, noise: Noise) -> Self {
        let mut input = Self {
            mode: FLAT | SELF_RESET,
            select: 0,
            base: 0,
            entries: [Entry { port: UNMAPPED, has_bad_parity }; ENTRIES],
            default_port: 0,
            groups: vec![Group::default(); masks],
            has_power: true,
            noise,
        };
        input.lose_entries(ports);
        input
    }

    pub fn lose_entries(&mut self, ports: Port) {
        self.noise = self.noise.at(0_u8);
        for (index, entry) in (0_u32..).zip(&mut self.entries) {
            let noise = self.noise.at(index);
            entry.port = if noise.one_in(6) { UNMAPPED } else { noise.bits() as Port % ports };
        }
    }

    pub fn hierarchical_index(&self, id: u16) -> usize {
        let [domain, low_byte] = id.to_be_bytes();
        if domain == self.base { low_byte.into() } else { 0x100 + usize::from(domain) }
    }

    pub fn advance(&mut self) -> bool {
        let advances = self.select & AUTO_INCREMENT != 0;
        if advances {
            self.select = self.select & !0xffff | u32::from((self.select as u16).wrapping_add(1));
        }
        advances
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Group {
    pub id: u32,
    /// Port `n` is bit `16 + n`.
    pub mask: u32,
}

impl Group {
    pub fn matches(self, address: Address) -> bool {
        let compared = GROUP_ENABLED | GROUP_IS_WIDE | if address.is_wide { 0xffff } else { 0xff };
        self.id & compared == Self::id_for(address)
    }

    pub fn id_for(address: Address) -> u32 {
        GROUP_ENABLED | if address.is_wide { GROUP_IS_WIDE } else { 0 } | u32::from(address.id)
    }
}
