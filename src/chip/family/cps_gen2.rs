//! IDT's second generation of CPS switches. The codes are those of IDT's `CPS_RT.c` and Linux's
//! `idtcps.c`.

use super::recovery::CpsRecovery;
use crate::chip::domains::Division;
use crate::chip::driver::TableDriver;
use crate::chip::image::Defaults;
use crate::chip::load::{EntryWrites, entry_number};
use crate::chip::lookup::{Known, entry_by_domain, known};
use crate::chip::place::{Place, Word};
use crate::chip::{Chip, Image, Replay, Setting, Value};
use crate::device::repair::Recovery;
use crate::device::{Op, PortDriver, register};
use crate::fabric::{IdWidth, Port, PortSet};
use crate::regs::cps::{
    DeviceEntry, DomainEntry, LocalDomain, MulticastMask, PortDeviceEntry, PortDomainEntry,
    PortMulticastMask, PortOperations, TableSelect,
};
use crate::regs::standard::{DefaultPort, RoutePort, RouteSelect};

const FIRST_MASK: u32 = 0x40;
const USE_DEVICE_TABLE: u32 = 0xdd;
const USE_DEFAULT: u32 = 0xde;
const NO_ROUTE: u32 = 0xdf;

#[derive(Debug)]
pub(super) struct CpsGen2;

impl TableDriver for CpsGen2 {
    fn controls(&self) -> &'static [Setting] {
        &[Setting::LocalDomain, Setting::SelfMulticast]
    }

    fn place(&self, chip: &Chip, _: &Image, setting: Setting, copy: Option<Port>) -> Place {
        let (route, ports) = (DeviceEntry::ROUTE, chip.ports.0[0]);
        Place::Word(match (setting, copy) {
            (Setting::Entry(low), None) => Word::whole(register!(DeviceEntry, low), route),
            (Setting::Entry(low), Some(port)) => {
                Word::whole(register!(PortDeviceEntry, port, low), route)
            }
            (Setting::Domain(high), None) => {
                Word::whole(register!(DomainEntry, high), DomainEntry::ROUTE)
            }
            (Setting::Domain(high), Some(port)) => {
                Word::whole(register!(PortDomainEntry, port, high), DomainEntry::ROUTE)
            }
            (Setting::Mask(mask), None) => Word::whole(register!(MulticastMask, mask), ports),
            (Setting::Mask(mask), Some(port)) => {
                Word::whole(register!(PortMulticastMask, port, mask), ports)
            }
            (Setting::SelfMulticast, Some(port)) => {
                Word::part(register!(PortOperations, port), PortOperations::SELF_MULTICAST)
            }
            (Setting::LocalDomain, _) => Word::part(register!(LocalDomain), LocalDomain::DOMAIN),
            _ => Word::whole(register!(DefaultPort), DefaultPort::PORT),
        })
    }

    fn encode_value(&self, _: &Chip, _: Setting, value: Value) -> u32 {
        match value {
            Value::Mask(mask) => FIRST_MASK + u32::from(mask),
            Value::Table(_) => USE_DEVICE_TABLE,
            Value::Default => USE_DEFAULT,
            Value::Ports(ports) => ports.0[0],
            Value::Domain(domain) => LocalDomain(0).with_domain(domain).0,
            Value::On => PortOperations::SELF_MULTICAST,
            Value::Off => 0,
            _ => NO_ROUTE,
        }
    }

    fn decode_value(&self, chip: &Chip, setting: Setting, raw: u32) -> Option<Value> {
        let masks = FIRST_MASK..FIRST_MASK + u32::from(chip.mask_count);
        Some(match (setting, raw) {
            (Setting::Mask(_), _) => Value::Ports(PortSet::from_word(raw)),
            (Setting::LocalDomain, _) => Value::Domain(LocalDomain(raw).domain()),
            (Setting::SelfMulticast, 0) => Value::Off,
            (Setting::SelfMulticast, _) => Value::On,
            (_, NO_ROUTE) => Value::Drop,
            (Setting::Entry(_) | Setting::Domain(_), USE_DEFAULT) => Value::Default,
            (Setting::Domain(_), USE_DEVICE_TABLE) => Value::Table(0),
            (Setting::Entry(_), _) if masks.contains(&raw) => {
                Value::Mask((raw - FIRST_MASK) as u16)
            }
            _ => return None,
        })
    }

    /// Domain 0 is taken to be local. `Chip::rival_entry` allows for a chip on which it is not.
    fn entry_for(&self, chip: &Chip, image: &Image, input: Port, id: u16) -> Known<Setting> {
        let [high, low] = id.to_be_bytes();
        if chip.width == IdWidth::Dev16
            && (high == 0 || known(image, Setting::LocalDomain, input)? == Value::Domain(high))
        {
            return Ok(Setting::Entry(low.into()));
        }
        entry_by_domain(chip, image, input, id)
    }

    fn has_wide_entry(&self, _: &Chip, _: &Image, _: Port, setting: Setting) -> bool {
        matches!(setting, Setting::Domain(_) | Setting::Entry(..=0xff))
    }

    fn has_every_domain_entry(&self, _: &Image, _: Port) -> bool {
        true
    }

    /// The local domain uses the table of low bytes whatever its own entry says, so it is one that
    /// does so anyway, or else an unused one.
    fn place_local_domain(&self, chip: &Chip, divisions: &[Division], image: &mut Image) {
        let is_split = |high: &u8| divisions.iter().all(|it| it.tables.contains_key(high));
        let local = (0..=u8::MAX).find(is_split).unwrap_or_else(|| chip.spare_domain());
        image.set(Setting::LocalDomain, None, Some(Value::Domain(local)));
    }

    fn domain_entry_can_name_mask(&self) -> bool {
        false
    }

    fn write_entries(&self, writes: &mut EntryWrites<'_>, entries: &[(Setting, Value)]) {
        let table = TableSelect(0).with_table(writes.copy.map_or(0, |port| port + 1));
        let whose = writes.copy.map_or("every input".to_owned(), |port| format!("input {port}"));
        let select =
            register!(TableSelect).write(table.0, format!("blocks go to the table of {whose}"));
        write_in_blocks(writes, entries, Some(select));
    }

    fn replay_selected(&self, replay: &mut Replay<'_>, offset: u32, value: u32) {
        if let Some(&select) = replay.registers.get(&TableSelect::OFFSET) {
            replay_block(replay, TableSelect(select).table().checked_sub(1), offset, value);
        }
    }

    /// From IDT's `CPS_PC.c`.
    fn after_reset(&self) -> Defaults {
        let masks = Some(Value::Ports(PortSet::default()));
        Defaults { entries: Some(Value::Default), masks, associations: None }
    }
}

impl PortDriver for CpsGen2 {
    fn error_management_block(&self) -> Option<u32> {
        Some(super::ERROR_MANAGEMENT)
    }

    fn recovery(&self) -> &'static dyn Recovery {
        &CpsRecovery
    }
}

/// Writes entries four at a time where that saves accesses. A block costs two writes, and
/// `select_table` one more before the first.
pub(super) fn write_in_blocks(
    writes: &mut EntryWrites<'_>,
    entries: &[(Setting, Value)],
    select_table: Option<Op>,
) {
    let fours = entries.chunk_by(|one, next| entry_number(one.0) / 4 == entry_number(next.0) / 4);
    let saving: usize = fours.clone().map(|four| four.len().saturating_sub(2)).sum();
    if saving <= 1 {
        return writes.singly(entries);
    }
    writes.ops.extend(select_table);
    for four in fours {
        if four.len() <= 2 {
            writes.singly(four);
            continue;
        }
        let first = entry_number(four[0].0) & !3;
        let values = [0, 1, 2, 3].map(|step| {
            let setting = Setting::Entry(first + step);
            let cell = writes.goal.cell(setting);
            let value =
                writes.copy.map_or(cell.common, |input| cell.get(input)).unwrap_or(Value::Drop);
            writes.now.set(setting, writes.copy, Some(value));
            value
        });
        writes.ops.extend(block_write(writes.chip, first, values));
    }
}

/// Follows a write of one entry or four to one copy of the table, through the standard registers.
pub(super) fn replay_block(replay: &mut Replay<'_>, copy: Option<Port>, offset: u32, value: u32) {
    let select = replay.registers.get(&RouteSelect::OFFSET).map(|&it| RouteSelect(it));
    let (RoutePort::OFFSET, Some(select)) = (offset, select) else { return };
    let count = if select.four_entries() { 4 } else { 1 };
    for (low, code) in (select.id()..=0xff).zip(value.to_le_bytes()).take(count) {
        replay.set_raw(Setting::Entry(low), copy, code.into());
    }
}

/// Writes four entries from `first`, a multiple of 4, in two accesses
/// (Linux `idtg2_route_clr_table`).
fn block_write(chip: &Chip, first: u16, values: [Value; 4]) -> [Op; 2] {
    let select = RouteSelect(0).with_four_entries(true).with_id(first);
    let codes = values.map(|value| chip.encode_value(Setting::Entry(first), value) as u8);
    let meanings: Vec<String> = (first..)
        .zip(values)
        .map(|(low, value)| chip.assignment(Setting::Entry(low), None, value))
        .collect();
    let range = format!("{first:#04x} to {:#04x}", first + 3);
    let meaning = match values {
        [Value::Drop, Value::Drop, Value::Drop, Value::Drop] => format!("{range}: drop"),
        _ => meanings.join("; "),
    };
    [
        register!(RouteSelect).write(select.0, format!("select {range}")),
        register!(RoutePort).write(u32::from_le_bytes(codes), meaning),
    ]
}
