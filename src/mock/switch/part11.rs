//! The multicast registers of RapidIO 4.1 Part 11, §4.3, without block or per-port association.

use super::Address;
use crate::fabric::Port;

const INFORMATION: u32 = 0x38;
pub const MASK_PORT: u32 = 0x80;
const ASSOCIATE_SELECT: u32 = 0x84;
const ASSOCIATE_OPERATION: u32 = 0x88;

const MASK_COMMAND: u32 = 0x70;
pub const ADD_PORT: u32 = 0x10;
const DELETE_PORT: u32 = 0x20;
pub const DELETE_ALL_PORTS: u32 = 0x40;
const ADD_ALL_PORTS: u32 = 0x50;

const WIDE_ID: u32 = 0x80;
const ASSOCIATION_COMMAND: u32 = 0x60;
const DELETE_ASSOCIATION: u32 = 0x40;
const ADD_ASSOCIATION: u32 = 0x60;

/// What was last written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Registers {
    mask_port: u32,
    select: u32,
    operation: u32,
}

impl Registers {
    fn association(self) -> (Address, u32) {
        let is_wide = self.operation & WIDE_ID != 0;
        let id = (self.select >> 16) as u16;
        (Address { id: if is_wide { id } else { id & 0xff }, is_wide }, self.select & 0xffff)
    }
}

pub(super) struct Capacity {
    pub ports: Port,
    pub masks: u32,
    pub ids_per_mask: u32,
}

/// Masks and associations, however a chip keeps them. Ports and masks are within its capacity.
pub(super) trait Multicast {
    fn capacity(&self) -> Capacity;
    fn registers(&self) -> Registers;
    fn set_registers(&mut self, registers: Registers);
    fn has_port(&self, mask: u32, port: Port) -> bool;
    fn set_port(&mut self, mask: u32, port: Port, is_present: bool);
    fn is_associated(&self, address: Address, mask: u32) -> bool;
    fn set_association(&mut self, address: Address, mask: u32, is_present: bool);
}

pub(super) fn read(chip: &impl Multicast, offset: u32) -> Option<u32> {
    let (registers, Capacity { ports, masks, ids_per_mask }) = (chip.registers(), chip.capacity());
    Some(match offset {
        _ if masks == 0 => return None,
        INFORMATION => (ids_per_mask - 1) << 16 | masks,
        MASK_PORT => {
            let (mask, port) = (registers.mask_port >> 16, (registers.mask_port >> 8) as Port);
            let is_verify = registers.mask_port & MASK_COMMAND == 0;
            let is_present = is_verify && mask < masks && port < ports && chip.has_port(mask, port);
            registers.mask_port | u32::from(is_present)
        }
        ASSOCIATE_SELECT => registers.select,
        ASSOCIATE_OPERATION => {
            let (address, mask) = registers.association();
            let is_verify = registers.operation & ASSOCIATION_COMMAND == 0;
            let is_present = is_verify && mask < masks && chip.is_associated(address, mask);
            registers.operation | u32::from(is_present)
        }
        _ => return None,
    })
}

pub(super) fn write(chip: &mut impl Multicast, offset: u32, value: u32) {
    let (mut registers, Capacity { ports, masks, .. }) = (chip.registers(), chip.capacity());
    match offset {
        MASK_PORT => {
            registers.mask_port = value & 0xffff_ff70;
            let (mask, port, command) = (value >> 16, (value >> 8) as Port, value & MASK_COMMAND);
            let changed = match command {
                _ if mask >= masks => 0..0,
                ADD_PORT | DELETE_PORT if port < ports => port..port + 1,
                ADD_ALL_PORTS | DELETE_ALL_PORTS => 0..ports,
                _ => 0..0,
            };
            for port in changed {
                chip.set_port(mask, port, matches!(command, ADD_PORT | ADD_ALL_PORTS));
            }
        }
        ASSOCIATE_SELECT => registers.select = value,
        ASSOCIATE_OPERATION => {
            registers.operation = value & 0xffff_ffe0;
            let (address, mask) = registers.association();
            match value & ASSOCIATION_COMMAND {
                _ if mask >= masks => {}
                ADD_ASSOCIATION => chip.set_association(address, mask, true),
                // Nothing promises that a deletion which names another mask does anything.
                DELETE_ASSOCIATION if chip.is_associated(address, mask) => {
                    chip.set_association(address, mask, false);
                }
                _ => {}
            }
        }
        _ => return,
    }
    chip.set_registers(registers);
}
