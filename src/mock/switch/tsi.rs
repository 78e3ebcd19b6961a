//! Tundra's Tsi57x and Tsi568: 512 entries for each input, behind a select register.
//!
//! Sources: IDT's `Tsi578.h` and `Tsi57x_RT.c`; `tsi57x.c` and `tsi568.c` of kernel-rapidio; the
//! Tsi578 user manual, pp. 38, 50 and 110.

use super::part11::{self, Capacity, Multicast, Registers};
use super::tsi_input::{
    AUTO_INCREMENT, ENTRIES, Entry, FLAT, GROUP_ENABLED, GROUP_IS_WIDE, Group, INVERT_PARITY,
    Input, NO_PORT_WRITES, UNMAPPED,
};
use super::{
    Address, Bank, DEFAULT_PORT, Decision, HAS_MULTICAST, HAS_STANDARD_ROUTE, ID_LIMIT, ID_SELECT,
    PORT_SELECT, Router, port_bits, port_set, reached,
};
use crate::fabric::{Family, Port};
use crate::mock::noise::{Garbage, Noise};

const PORTS: Bank = Bank { broadcast: 0x1_0000, port0: 0x1_1000, stride: 0x100, bytes: 0x100 };
// Within a port's registers.
const MODE: u32 = 0x04;
const SELECT: u32 = 0x70;
const ENTRY: u32 = 0x74;
const BASE: u32 = 0x78;

const GROUP_IDS: u32 = 0x1_0300;
const GROUP_MASKS: u32 = 0x1_0320;

#[derive(Clone, Debug)]
pub(super) struct Tsi {
    /// The Tsi568 has no hierarchical mode and no parity to invert.
    is_57x: bool,
    ports: Port,
    inputs: Vec<Input>,
    multicast: Registers,
}

impl Tsi {
    pub fn new(family: Family, ports: Port, masks: u32, garbage: Option<Garbage>) -> Self {
        let left = |offset: u32| garbage.map_or(0, |it| it.at(offset).bits());
        let group = |number: u32| {
            garbage.map_or(Group::default(), |garbage| {
                let offset = GROUP_IDS + 4 * number;
                let flags = left(offset) & (GROUP_ENABLED | GROUP_IS_WIDE);
                let mask = left(GROUP_MASKS + 4 * number) & port_bits(ports, 0) << 16;
                Group { id: flags | u32::from(garbage.id_at(offset)), mask }
            })
        };
        let is_57x = family == Family::Tsi57x;
        let input = |port: Port| {
            let registers = PORTS.port0 + PORTS.stride * u32::from(port);
            let noise = garbage.map_or(Noise(0), |it| it.noise).at(registers + ENTRY);
            // An earlier owner has written the entries of garbage.
            let fresh = Input::new(ports, 0, is_57x && garbage.is_none(), noise);
            Input {
                mode: fresh.mode ^ left(registers + MODE) & (FLAT | NO_PORT_WRITES),
                select: left(registers + SELECT) & (AUTO_INCREMENT | 0xffff),
                base: left(registers + BASE) as u8 & 7,
                default_port: left(DEFAULT_PORT) as Port % ports,
                groups: (0..masks).map(group).collect(),
                ..fresh
            }
        };
        Self {
            is_57x,
            ports,
            inputs: (0..ports).map(input).collect(),
            multicast: Registers::default(),
        }
    }

    /// Port 0's copy, which is the one that reads see.
    fn groups(&self) -> &[Group] {
        &self.inputs[0].groups
    }

    /// The ports that a write for the whole chip reaches.
    fn powered(&mut self) -> impl Iterator<Item = &mut Input> {
        self.inputs.iter_mut().filter(|input| input.has_power)
    }

    fn is_flat(&self, input: &Input) -> bool {
        !self.is_57x || input.mode & FLAT != 0
    }

    /// Flat mode keeps only nine bits, so ID 0x210 selects the entry of ID 0x10.
    fn selected(&self, input: &Input) -> usize {
        let id = input.select as u16;
        if self.is_flat(input) { usize::from(id) % ENTRIES } else { input.hierarchical_index(id) }
    }

    /// The port, none for all, and the register. The standard pair acts as the broadcast one.
    fn port_register(&self, offset: u32) -> Option<(Option<Port>, u32)> {
        match offset {
            ID_SELECT => Some((None, SELECT)),
            PORT_SELECT => Some((None, ENTRY)),
            _ => PORTS.find(offset, self.ports).filter(|&(_, register)| {
                matches!(register, MODE | SELECT | ENTRY) || register == BASE && self.is_57x
            }),
        }
    }

    fn group_at(&self, first: u32, offset: u32) -> Option<usize> {
        Some(offset.checked_sub(first)? as usize / 4).filter(|&it| it < self.groups().len())
    }

    fn write_port(&mut self, port: usize, register: u32, value: u32) {
        let (selected, is_57x) = (self.selected(&self.inputs[port]), self.is_57x);
        let input = &mut self.inputs[port];
        match register {
            _ if !input.has_power => {}
            MODE => {
                if is_57x && (input.mode ^ value) & FLAT != 0 {
                    input.lose_entries(self.ports);
                }
                input.mode = value;
            }
            SELECT => input.select = value & (AUTO_INCREMENT | INVERT_PARITY | 0xffff),
            ENTRY => {
                let has_bad_parity = is_57x && input.select & INVERT_PARITY != 0;
                input.entries[selected] = Entry { port: value as Port, has_bad_parity };
                input.advance();
            }
            _ => input.base = (value >> 24) as u8,
        }
    }
}

impl Router for Tsi {
    fn features(&self) -> u32 {
        HAS_STANDARD_ROUTE | if self.groups().is_empty() { 0 } else { HAS_MULTICAST }
    }

    fn read(&self, offset: u32) -> Option<u32> {
        if let Some((port, register)) = self.port_register(offset) {
            let input = &self.inputs[usize::from(port.unwrap_or(0))];
            return Some(match register {
                _ if !input.has_power => 0,
                MODE => input.mode,
                SELECT if offset == ID_SELECT => input.select & 0xffff,
                SELECT => input.select,
                ENTRY => input.entries[self.selected(input)].port.into(),
                _ => u32::from(input.base) << 24,
            });
        }
        let value = match offset {
            ID_LIMIT => return Some(ENTRIES as u32 - 1),
            DEFAULT_PORT => Some(self.inputs[0].default_port.into()),
            _ => (self.group_at(GROUP_IDS, offset).map(|group| self.groups()[group].id))
                .or(self.group_at(GROUP_MASKS, offset).map(|group| self.groups()[group].mask))
                .or(part11::read(self, offset)),
        };
        // A port that is powered down reads 0 (Tsi574 user manual, p. 227). Capabilities are no port's.
        let is_readable = self.inputs[0].has_power || offset < ID_SELECT;
        value.map(|value| if is_readable { value } else { 0 })
    }

    fn after_read(&mut self, offset: u32) -> bool {
        let Some((port, ENTRY)) = self.port_register(offset) else { return false };
        self.inputs[usize::from(port.unwrap_or(0))].advance()
    }

    fn write(&mut self, offset: u32, value: u32) {
        if let Some((port, register)) = self.port_register(offset) {
            // Only the vendor's own select registers have the two flags.
            let value = if offset == ID_SELECT { value & 0xffff } else { value };
            reached(port, self.ports).for_each(|port| self.write_port(port, register, value));
        } else if let Some(group) = self.group_at(GROUP_IDS, offset) {
            let id = value & (GROUP_ENABLED | GROUP_IS_WIDE | 0xffff);
            self.powered().for_each(|input| input.groups[group].id = id);
        } else if let Some(group) = self.group_at(GROUP_MASKS, offset) {
            let mask = value & port_bits(self.ports, 0) << 16;
            self.powered().for_each(|input| input.groups[group].mask = mask);
        } else if offset == DEFAULT_PORT {
            self.powered().for_each(|input| input.default_port = value as Port);
        } else {
            part11::write(self, offset, value);
        }
    }

    fn decide(&self, port: Port, address: Address) -> Decision {
        let input = &self.inputs[usize::from(port)];
        let groups = input.groups.iter().filter(|group| group.matches(address));
        if let Some(mask) = groups.map(|group| group.mask).reduce(|one, other| one | other) {
            return Decision::Replicate(port_set(mask >> 16).without(port));
        }
        let index = if address.is_wide && !self.is_flat(input) {
            input.hierarchical_index(address.id)
        } else {
            address.id.into()
        };
        match input.entries.get(index) {
            Some(Entry { has_bad_parity: true, .. }) => Decision::BadParity,
            Some(&Entry { port, .. }) if port != UNMAPPED => Decision::Forward(port),
            _ if input.default_port == UNMAPPED => Decision::Drop,
            _ => Decision::Forward(input.default_port),
        }
    }

    fn set_power(&mut self, port: Port, is_on: bool) {
        let input = &mut self.inputs[usize::from(port)];
        *input = Input::new(self.ports, input.groups.len(), true, input.noise);
        input.has_power = is_on;
    }
}

impl Multicast for Tsi {
    fn capacity(&self) -> Capacity {
        Capacity { ports: self.ports, masks: self.groups().len() as u32, ids_per_mask: 1 }
    }

    fn registers(&self) -> Registers {
        self.multicast
    }

    fn set_registers(&mut self, registers: Registers) {
        self.multicast = registers;
    }

    fn has_port(&self, mask: u32, port: Port) -> bool {
        self.groups()[mask as usize].mask >> (16 + port) & 1 == 1
    }

    fn set_port(&mut self, mask: u32, port: Port, is_present: bool) {
        for input in self.powered() {
            let bits = &mut input.groups[mask as usize].mask;
            *bits = *bits & !(1 << (16 + port)) | u32::from(is_present) << (16 + port);
        }
    }

    fn is_associated(&self, address: Address, mask: u32) -> bool {
        self.groups()[mask as usize].matches(address)
    }

    fn set_association(&mut self, address: Address, mask: u32, is_present: bool) {
        for input in self.powered() {
            // The latest association of an ID takes the place of any other (Part 11, §2.3).
            for group in input.groups.iter_mut().filter(|group| group.matches(address)) {
                group.id &= !GROUP_ENABLED;
            }
            if is_present {
                input.groups[mask as usize].id = Group::id_for(address);
            }
        }
    }
}
