//! generic-b and RXS: the standard routing table block.
//!
//! Sources: RapidIO 4.1 Part 3, §3.6, §3.7 and Annex A; Part 11, §4.4; IDT's `RXS2448.h`;
//! Linux's `idt_gen3.c`.

use super::table::Tables;
use super::{
    Address, Bank, DEFAULT_PORT, Decision, HAS_DEV32, HAS_MULTICAST, HAS_STANDARD_ROUTE, ID_LIMIT,
    ID_SELECT, PORT_SELECT, Router, port_bits, reached,
};
use crate::fabric::{Family, Port, PortSet, TableAddresses, TableLayout};
use crate::mock::noise::{Garbage, Noise};

// Within one port's registers in the block.
const CONTROL: u32 = 0x00;
const MASK_INFO: u32 = 0x08;
const LEVEL0_INFO: u32 = 0x10;
const LEVEL1_INFO: u32 = 0x14;
const LEVEL2_INFO: u32 = 0x18;

const THREE_LEVELS: u32 = 0x8000_0000;
const DEV32_CONTROL: u32 = 0x4000_0000;

/// On RXS, the outputs that each input may use.
const FILTERS: u32 = 0x1_4174;
const FILTER_STRIDE: u32 = 0x100;

const GROUP_ENTRIES: u32 = 0x100;
const GROUP_BYTES: u32 = 4 * GROUP_ENTRIES;

const ROUTE_VALUE: u32 = 0x3ff;
const FIRST_MASK: u16 = 0x100;
const FIRST_GROUP: u16 = 0x200;
const DROP: u16 = 0x300;
const USE_DEFAULT_PORT: u16 = 0x301;

#[derive(Clone, Debug)]
pub(super) struct TableBlock {
    is_rxs: bool,
    layout: TableLayout,
    ports: Port,
    garbage: Option<Noise>,
    /// The groups of levels 0, 1 and 2, one after another.
    tables: Tables,
    controls: Vec<u32>,
    /// By input port, then by mask, then by word.
    masks: Vec<u32>,
    /// By input port; empty unless it is an RXS.
    filters: Vec<u32>,
    selected_id: u16,
    default_port: u16,
}

/// The port is none for the broadcast copy, which cannot be read.
enum Register {
    Entry { port: Option<Port>, index: u32 },
    MaskWord { port: Option<Port>, mask: u32, word: u32, clears: bool },
    Block { port: Option<Port>, within: u32 },
    Filter(usize),
}

impl TableBlock {
    pub fn new(family: Family, layout: TableLayout, ports: Port, garbage: Option<Garbage>) -> Self {
        let is_rxs = family == Family::Rxs;
        let left = |key: u32| garbage.map_or(0, |it| it.at(key).bits());
        let control = |port: u32| THREE_LEVELS ^ left(layout.block + port) & THREE_LEVELS;
        let mask_word = |at: u32| left(1 << 24 | at) & port_bits(ports, at % layout.mask_words);
        let filter = |port: u32| port_bits(ports, 0) & !(left(FILTERS + port) & left(!port));
        let count = u32::from(ports);
        Self {
            is_rxs,
            layout,
            ports,
            garbage: garbage.map(|it| it.at(PORT_SELECT)),
            tables: Tables::default(),
            controls: (0..count).map(control).collect(),
            masks: (0..count * layout.mask_count * layout.mask_words).map(mask_word).collect(),
            filters: (0..if is_rxs { count } else { 0 }).map(filter).collect(),
            selected_id: left(ID_SELECT) as u16,
            default_port: garbage.map_or(DROP, |it| it.at(DEFAULT_PORT).below(count) as u16),
        }
    }

    fn level2_start(&self) -> u32 {
        (1 + self.layout.level1_groups) * GROUP_ENTRIES
    }

    /// As in Annex A.1.5, the flat table takes over the memory of levels 0 and 1.
    fn flat_groups(&self) -> u32 {
        let TableAddresses { level0, level1, .. } = self.layout.port0;
        if level1 == level0 + GROUP_BYTES { 256.min(1 + self.layout.level1_groups) } else { 1 }
    }

    fn has_three_levels(&self, port: Option<Port>) -> bool {
        self.controls[usize::from(port.unwrap_or(0))] & THREE_LEVELS != 0
    }

    /// Linux leaves an RXS flat, and goes on using level 2.
    fn narrow_index(&self, port: Option<Port>, id: u32) -> u32 {
        if self.is_rxs || self.has_three_levels(port) { self.level2_start() + id } else { id }
    }

    fn entry(&self, port: Port, index: u32) -> u16 {
        if let Some(entry) = self.tables.get(port, index) {
            return entry;
        }
        let Some(noise) = self.garbage.map(|it| it.at(u32::from(port) << 24 | index)) else {
            return DROP;
        };
        let below = |bound: u32| (noise.bits() % bound) as u16;
        match noise.below(8) {
            0 => DROP,
            1 => USE_DEFAULT_PORT,
            2 => FIRST_MASK + below(self.layout.mask_count),
            3 if index < self.level2_start() => FIRST_GROUP + below(self.layout.level2_groups),
            _ => below(self.ports.into()),
        }
    }

    fn mask_index(&self, port: usize, mask: u32, word: u32) -> usize {
        ((port as u32 * self.layout.mask_count + mask) * self.layout.mask_words + word) as usize
    }

    fn find(&self, offset: u32) -> Option<Register> {
        let layout @ TableLayout { broadcast: all, port0: one, block, .. } = self.layout;
        let find = |broadcast: u32, port0: u32, stride: u32, bytes: u32| {
            Bank { broadcast, port0, stride, bytes }.find(offset, self.ports)
        };
        let levels = [
            (all.level2, one.level2, layout.level2_groups, self.level2_start()),
            (all.level1, one.level1, layout.level1_groups, GROUP_ENTRIES),
            (all.level0, one.level0, 1, 0),
        ];
        for (broadcast, port0, groups, start) in levels {
            if let Some((port, at)) =
                find(broadcast, port0, layout.table_stride, groups * GROUP_BYTES)
            {
                return Some(Register::Entry { port, index: start + at / 4 });
            }
        }
        let words = layout.mask_words;
        if let Some((port, at)) =
            find(all.masks, one.masks, layout.mask_stride, 8 * words * layout.mask_count)
        {
            let (mask, word) = (at / 4 / (2 * words), at / 4 % (2 * words));
            return Some(Register::MaskWord {
                port,
                mask,
                word: word % words,
                clears: word >= words,
            });
        }
        if let Some((port, within)) = find(block + 0x20, block + 0x40, 0x20, 0x20) {
            return Some(Register::Block { port, within });
        }
        let past = offset.checked_sub(FILTERS).filter(|past| past.is_multiple_of(FILTER_STRIDE))?;
        let port = (past / FILTER_STRIDE) as usize;
        (port < self.filters.len()).then_some(Register::Filter(port))
    }

    fn read_block(&self, port: Option<Port>, within: u32) -> u32 {
        let (layout, at) = (&self.layout, self.layout.addresses(port));
        // A count of 256 reads as 0.
        let info = |count: u32, base: u32| count << 24 | base;
        match (within, self.has_three_levels(port)) {
            (CONTROL, _) => {
                let control = port.map_or(0, |port| self.controls[usize::from(port)]);
                control | layout.mask_words.ilog2() << 24
            }
            (MASK_INFO, _) => info(layout.mask_count, at.masks),
            (LEVEL0_INFO, false) => info(self.flat_groups(), at.level0),
            (LEVEL0_INFO, true) => info(1, at.level0),
            (LEVEL1_INFO, true) => info(layout.level1_groups, at.level1),
            (LEVEL2_INFO, true) => info(layout.level2_groups, at.level2),
            _ => 0,
        }
    }

    /// The port whose copy a read sees: a shared table has only the one.
    fn readable(port: Option<Port>, stride: u32) -> Option<Port> {
        port.or((stride == 0).then_some(0))
    }

    fn write_entry(&mut self, port: Option<Port>, index: u32, value: u32) {
        // What a broadcast does while the ports' modes differ is left to the vendor (§3.6).
        if port.is_some() || self.controls.iter().all(|&it| it == self.controls[0]) {
            self.tables.set(port, index, (value & ROUTE_VALUE) as u16);
        }
    }

    /// None where no source says which entry applies.
    fn look_up(&self, input: Port, address: Address) -> Option<u16> {
        let id = u32::from(address.id);
        if !address.is_wide {
            return Some(self.entry(input, self.narrow_index(Some(input), id)));
        }
        if !self.has_three_levels(Some(input)) {
            let is_in_table = address.domain() < self.flat_groups();
            let entry = if is_in_table { self.entry(input, id) } else { USE_DEFAULT_PORT };
            return (!self.is_rxs).then_some(entry);
        }
        let entry = self.entry(input, GROUP_ENTRIES + address.domain());
        let group = u32::from(entry.wrapping_sub(FIRST_GROUP));
        if group >= self.layout.level2_groups {
            return Some(entry);
        }
        Some(self.entry(input, self.level2_start() + group * GROUP_ENTRIES + address.low_byte()))
    }
}

impl Router for TableBlock {
    fn features(&self) -> u32 {
        HAS_DEV32 | HAS_STANDARD_ROUTE | HAS_MULTICAST
    }

    fn read(&self, offset: u32) -> Option<u32> {
        let selected = || self.narrow_index(None, u32::from(self.selected_id & 0xff));
        Some(match offset {
            ID_LIMIT => 0xff,
            ID_SELECT => self.selected_id.into(),
            PORT_SELECT => self.entry(0, selected()).into(),
            DEFAULT_PORT => self.default_port.into(),
            _ => match self.find(offset)? {
                Register::Entry { port, index } => Self::readable(port, self.layout.table_stride)
                    .map_or(0, |port| self.entry(port, index).into()),
                Register::MaskWord { port, mask, word, .. } => {
                    Self::readable(port, self.layout.mask_stride)
                        .map_or(0, |port| self.masks[self.mask_index(port.into(), mask, word)])
                }
                Register::Block { port, within } => self.read_block(port, within),
                Register::Filter(port) => self.filters[port],
            },
        })
    }

    fn write(&mut self, offset: u32, value: u32) {
        match (offset, self.find(offset)) {
            (ID_SELECT, _) => self.selected_id = value as u16,
            (PORT_SELECT, _) if self.selected_id <= 0xff => {
                self.write_entry(None, self.narrow_index(None, self.selected_id.into()), value);
            }
            (DEFAULT_PORT, _) => self.default_port = (value & ROUTE_VALUE) as u16,
            (_, Some(Register::Entry { port, index })) => self.write_entry(port, index, value),
            (_, Some(Register::MaskWord { port, mask, word, clears })) => {
                let bits = value & port_bits(self.ports, word);
                for port in reached(port, self.ports) {
                    let at = self.mask_index(port, mask, word);
                    self.masks[at] = self.masks[at] & !bits | if clears { 0 } else { bits };
                }
            }
            (_, Some(Register::Block { port, within: CONTROL })) => {
                let control = value & (THREE_LEVELS | DEV32_CONTROL);
                self.controls[reached(port, self.ports)].fill(control);
            }
            (_, Some(Register::Filter(port))) => self.filters[port] = value & 0xff_ffff,
            _ => {}
        }
    }

    fn decide(&self, input: Port, address: Address) -> Decision {
        let entry = match self.look_up(input, address) {
            Some(USE_DEFAULT_PORT) => self.default_port,
            Some(entry) => entry,
            None => return Decision::Undefined,
        };
        let filter = self.filters.get(usize::from(input)).copied().unwrap_or(u32::MAX);
        let mask = u32::from(entry.wrapping_sub(FIRST_MASK));
        match Port::try_from(entry) {
            Ok(port @ ..32) if filter >> port & 1 == 0 => Decision::Filtered(port),
            Ok(port) => Decision::Forward(port),
            Err(_) if entry == DROP => Decision::Drop,
            Err(_) if mask < self.layout.mask_count => {
                let (first, words) =
                    (self.mask_index(input.into(), mask, 0), self.layout.mask_words);
                let mut ports = PortSet::default();
                ports.0[..words as usize].copy_from_slice(&self.masks[first..][..words as usize]);
                ports.0[0] &= filter;
                Decision::Replicate(ports.without(input))
            }
            Err(_) => Decision::Undefined,
        }
    }

    fn set_up_ports(&mut self) {
        self.filters.fill(port_bits(self.ports, 0));
    }
}
