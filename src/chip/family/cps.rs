//! IDT's CPS switches. The codes are those of IDT's `CPS_RT.c` and Linux's `idtcps.c`.

use super::Word;
use crate::chip::{Chip, Setting, Value};
use crate::device::{Op, register};
use crate::fabric::{Family, Port, PortSet};
use crate::regs::cps::{
    DeviceEntry, DomainEntry, LocalDomain, MulticastMask, PortDeviceEntry, PortDomainEntry,
    PortMulticastMask, PortOperations, TableSelect,
};
use crate::regs::standard::{DefaultPort, RoutePort, RouteSelect};

const FIRST_MASK: u32 = 0x40;
const USE_DEVICE_TABLE: u32 = 0xdd;
const USE_DEFAULT: u32 = 0xde;
const NO_ROUTE: u32 = 0xdf;

pub(super) fn word(chip: &Chip, setting: Setting, copy: Option<Port>) -> Word {
    let (route, ports) = (DeviceEntry::ROUTE, chip.ports.0[0]);
    match (setting, copy) {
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
    }
}

pub(super) fn encode_value(value: Value) -> u32 {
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

pub(super) fn decode_value(chip: &Chip, setting: Setting, raw: u32) -> Option<Value> {
    let masks = FIRST_MASK..FIRST_MASK + u32::from(chip.mask_count);
    Some(match (setting, raw) {
        (Setting::Mask(_), _) => Value::Ports(PortSet::from_word(raw)),
        (Setting::LocalDomain, _) => Value::Domain(LocalDomain(raw).domain()),
        (Setting::SelfMulticast, 0) => Value::Off,
        (Setting::SelfMulticast, _) => Value::On,
        (_, NO_ROUTE) => Value::Drop,
        (Setting::Entry(_) | Setting::Domain(_), USE_DEFAULT) => Value::Default,
        (Setting::Domain(_), USE_DEVICE_TABLE) => Value::Table(0),
        (Setting::Entry(_), _) if chip.family == Family::CpsGen2 && masks.contains(&raw) => {
            Value::Mask((raw - FIRST_MASK) as u16)
        }
        _ => return None,
    })
}

/// Aims block writes at one port's table, or at all. Gen1 has only the latter.
pub(in crate::chip) fn select_table(chip: &Chip, copy: Option<Port>) -> Option<Op> {
    let table = TableSelect(0).with_table(copy.map_or(0, |port| port + 1));
    let whose = copy.map_or("every input".to_owned(), |port| format!("input {port}"));
    (chip.family == Family::CpsGen2).then(|| {
        register!(TableSelect).write(table.0, format!("blocks go to the table of {whose}"))
    })
}

/// Four entries from `first`, a multiple of 4, in two writes (Linux `idtg2_route_clr_table`).
pub(in crate::chip) fn block_write(chip: &Chip, first: u16, values: [Value; 4]) -> [Op; 2] {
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
