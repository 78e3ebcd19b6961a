//! IDT's CPS switches: a device table and a domain table for each input.
//!
//! Sources: IDT's `CPS1848.h` and `CPS_RT.c`; Linux's `idt_gen2.c` and `idtcps.c`. Gen1 is taken
//! to have Gen2's entry codes and table offsets where no source gives its own.

use super::part11::{self, Capacity, Multicast, Registers};
use super::table::Tables;
use super::{
    Address, Bank, DEFAULT_PORT, Decision, HAS_EXTENDED_ROUTE, HAS_MULTICAST, HAS_STANDARD_ROUTE,
    ID_LIMIT, ID_SELECT, PORT_SELECT, Router, port_bits, port_set, reached,
};
use crate::fabric::{Family, Port};
use crate::mock::noise::{Garbage, Noise};

const ROUTE_TABLE_SELECT: u32 = 0x1_0070;
const MASK_TABLE_SELECT: u32 = 0x1_0080;
const DOMAIN: u32 = 0xf2_0020;
const TABLES: Bank = Bank { broadcast: 0xe0_0000, port0: 0xe1_0000, stride: 0x1000, bytes: 0x800 };
const MASKS: Bank = Bank { broadcast: 0xf3_0000, port0: 0xf3_8000, stride: 0x100, bytes: 4 * 40 };
const OPERATIONS: Bank = Bank { broadcast: 0xf4_ff04, port0: 0xf4_0004, stride: 0x100, bytes: 4 };

const BLOCK_ACCESS: u32 = 0x8000_0000;
const SELF_MULTICAST: u32 = 0x2_0000;

/// The domain table follows the device table.
const DOMAINS: u32 = 0x100;
/// Gen1 keeps the broadcast entries in a table of their own, which this stands for.
const GLOBAL: Port = Port::MAX;

const FIRST_MASK: u8 = 0x40;
const USE_DEVICE_TABLE: u8 = 0xdd;
const USE_DEFAULT_PORT: u8 = 0xde;
const NO_ROUTE: u8 = 0xdf;

#[derive(Clone, Debug)]
pub(super) struct Cps {
    is_gen2: bool,
    ports: Port,
    mask_count: u32,
    garbage: Option<Noise>,
    tables: Tables,
    id_select: u32,
    /// 0 for all ports, or a port plus 1.
    route_table_select: u8,
    mask_table_select: u8,
    default_port: u8,
    domain: u8,
    /// By input port, then by mask.
    masks: Vec<[u32; 40]>,
    operations: Vec<u32>,
    multicast: Registers,
}

impl Cps {
    pub fn new(family: Family, ports: Port, mask_count: u32, garbage: Option<Garbage>) -> Self {
        let is_gen2 = family == Family::CpsGen2;
        let left = |offset: u32| garbage.map_or(0, |it| it.at(offset).bits());
        let left_on_gen2 = |offset: u32| if is_gen2 { left(offset) } else { 0 };
        let selector = |offset: u32| (left_on_gen2(offset) % (u32::from(ports) + 1)) as u8;
        let of_port = |bank: Bank, port: Port| bank.port0 + bank.stride * u32::from(port);
        let masks = |port: Port| {
            std::array::from_fn(|mask| {
                left(of_port(MASKS, port) + 4 * mask as u32) & port_bits(ports, 0)
            })
        };
        let operations = |port: Port| left_on_gen2(of_port(OPERATIONS, port)) & SELF_MULTICAST;
        Self {
            is_gen2,
            ports,
            mask_count,
            garbage: garbage.map(|it| it.at(TABLES.port0)),
            tables: Tables::default(),
            id_select: left(ID_SELECT) & (BLOCK_ACCESS | 0xffff),
            route_table_select: selector(ROUTE_TABLE_SELECT),
            mask_table_select: selector(MASK_TABLE_SELECT),
            default_port: left(DEFAULT_PORT) as u8 % ports,
            domain: garbage.map_or(0, |it| (it.id_at(DOMAIN) >> 8) as u8 ^ left(DOMAIN) as u8 & 3),
            masks: (0..ports).map(masks).collect(),
            operations: (0..ports).map(operations).collect(),
            multicast: Registers::default(),
        }
    }

    /// Gen2 has no global table to read; IDT's library reads port 0 in its place.
    fn entry(&self, port: Option<Port>, index: u32) -> u8 {
        let port = port.unwrap_or(if self.is_gen2 { 0 } else { GLOBAL });
        if let Some(entry) = self.tables.get(port, index) {
            return entry as u8;
        }
        let Some(noise) = self.garbage.map(|it| it.at(u32::from(port) << 16 | index)) else {
            return USE_DEFAULT_PORT;
        };
        match noise.below(8) {
            0 => USE_DEFAULT_PORT,
            1 => NO_ROUTE,
            2 if index >= DOMAINS => USE_DEVICE_TABLE,
            2 if self.mask_count > 0 => FIRST_MASK + (noise.bits() % self.mask_count) as u8,
            _ => noise.bits() as u8 % self.ports,
        }
    }

    /// The table that a selector names; nothing if the chip has no such port.
    fn selected(&self, selector: u8) -> Option<Option<Port>> {
        (selector <= self.ports).then(|| selector.checked_sub(1))
    }

    /// The entries behind the port select register, from its lowest byte up.
    fn selected_entries(&self) -> std::ops::Range<u32> {
        let (domain, low_byte) = (self.id_select >> 8 & 0xff, self.id_select & 0xff);
        if domain != 0 && domain != u32::from(self.domain) {
            return DOMAINS + domain..DOMAINS + domain + 1;
        }
        let count = if self.id_select & BLOCK_ACCESS == 0 { 1 } else { 4 };
        low_byte..DOMAINS.min(low_byte + count)
    }

    fn read_gen2(&self, offset: u32) -> Option<u32> {
        let first = |port: Option<Port>| usize::from(port.unwrap_or(0));
        match offset {
            ROUTE_TABLE_SELECT => Some(self.route_table_select.into()),
            MASK_TABLE_SELECT => Some(self.mask_table_select.into()),
            _ => (MASKS.find(offset, self.ports))
                .map(|(port, within)| self.masks[first(port)][within as usize / 4])
                .or_else(|| Some(self.operations[first(OPERATIONS.find(offset, self.ports)?.0)])),
        }
    }

    fn write_gen2(&mut self, offset: u32, value: u32) {
        if offset == ROUTE_TABLE_SELECT {
            self.route_table_select = value as u8 & 0x1f;
        } else if offset == MASK_TABLE_SELECT {
            self.mask_table_select = value as u8 & 0x1f;
        } else if let Some((port, within)) = MASKS.find(offset, self.ports) {
            for masks in &mut self.masks[reached(port, self.ports)] {
                masks[within as usize / 4] = value & port_bits(self.ports, 0);
            }
        } else if let Some((port, _)) = OPERATIONS.find(offset, self.ports) {
            self.operations[reached(port, self.ports)].fill(value);
        }
    }

    fn follow(&self, entry: u8) -> Decision {
        match if entry == USE_DEFAULT_PORT { self.default_port } else { entry } {
            NO_ROUTE => Decision::Drop,
            port if port < self.ports => Decision::Forward(port),
            _ => Decision::Undefined,
        }
    }
}

impl Router for Cps {
    fn features(&self) -> u32 {
        let multicast = if self.mask_count == 0 { 0 } else { HAS_MULTICAST };
        HAS_STANDARD_ROUTE | HAS_EXTENDED_ROUTE | multicast
    }

    fn read(&self, offset: u32) -> Option<u32> {
        if let Some((port, within)) = TABLES.find(offset, self.ports) {
            return Some(self.entry(port, within / 4).into());
        }
        match offset {
            ID_LIMIT => Some(0xff),
            ID_SELECT => Some(self.id_select),
            PORT_SELECT => Some(self.selected(self.route_table_select).map_or(0, |port| {
                let entries = self.selected_entries().map(|index| self.entry(port, index));
                entries.rfold(0, |word, entry| word << 8 | u32::from(entry))
            })),
            DEFAULT_PORT => Some(self.default_port.into()),
            DOMAIN => Some(self.domain.into()),
            _ if self.is_gen2 => part11::read(self, offset).or(self.read_gen2(offset)),
            _ => part11::read(self, offset),
        }
    }

    fn write(&mut self, offset: u32, value: u32) {
        if let Some((port, within)) = TABLES.find(offset, self.ports) {
            return self.tables.set(port, within / 4, value as u16 & 0xff);
        }
        match offset {
            ID_SELECT => self.id_select = value & (BLOCK_ACCESS | 0xffff),
            PORT_SELECT => {
                let Some(port) = self.selected(self.route_table_select) else { return };
                for (index, entry) in self.selected_entries().zip(value.to_le_bytes()) {
                    self.tables.set(port, index, entry.into());
                }
            }
            DEFAULT_PORT => self.default_port = value as u8,
            DOMAIN => self.domain = value as u8,
            ROUTE_TABLE_SELECT.. if self.is_gen2 => self.write_gen2(offset, value),
            _ => part11::write(self, offset, value),
        }
    }

    fn decide(&self, input: Port, address: Address) -> Decision {
        let domain = address.domain();
        // Domain 0 is local whatever the registers hold (Nokia's `cps1xxx_get_route_entry`).
        let is_local = domain == u32::from(self.domain) || domain == 0;
        if address.is_wide && !is_local {
            match self.entry(Some(input), DOMAINS + domain) {
                USE_DEVICE_TABLE => {}
                entry => return self.follow(entry),
            }
        }
        let entry = self.entry(Some(input), address.low_byte());
        let mask = entry.wrapping_sub(FIRST_MASK);
        if u32::from(mask) >= self.mask_count {
            return self.follow(entry);
        }
        let ports = port_set(self.masks[usize::from(input)][usize::from(mask)]);
        let copies_back = self.operations[usize::from(input)] & SELF_MULTICAST != 0;
        Decision::Replicate(if copies_back { ports } else { ports.without(input) })
    }

    fn set_up_ports(&mut self) {
        self.operations.iter_mut().for_each(|operations| *operations &= !SELF_MULTICAST);
    }
}

/// An association is an entry of the device table.
impl Multicast for Cps {
    fn capacity(&self) -> Capacity {
        Capacity { ports: self.ports, masks: self.mask_count, ids_per_mask: 256 }
    }

    fn registers(&self) -> Registers {
        self.multicast
    }

    fn set_registers(&mut self, registers: Registers) {
        self.multicast = registers;
    }

    fn has_port(&self, mask: u32, port: Port) -> bool {
        self.selected(self.mask_table_select).is_some_and(|input| {
            self.masks[usize::from(input.unwrap_or(0))][mask as usize] >> port & 1 == 1
        })
    }

    fn set_port(&mut self, mask: u32, port: Port, is_present: bool) {
        let Some(input) = self.selected(self.mask_table_select) else { return };
        for masks in &mut self.masks[reached(input, self.ports)] {
            let bits = &mut masks[mask as usize];
            *bits = *bits & !(1 << port) | u32::from(is_present) << port;
        }
    }

    fn is_associated(&self, address: Address, mask: u32) -> bool {
        self.selected(self.mask_table_select)
            .is_some_and(|input| self.entry(input, address.low_byte()) == FIRST_MASK + mask as u8)
    }

    fn set_association(&mut self, address: Address, mask: u32, is_present: bool) {
        let Some(input) = self.selected(self.mask_table_select) else { return };
        let entry = if is_present { FIRST_MASK + mask as u8 } else { USE_DEFAULT_PORT };
        self.tables.set(input, address.low_byte(), entry.into());
    }
}
