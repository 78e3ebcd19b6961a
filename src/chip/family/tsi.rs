//! The Tsi57x and Tsi568 (IDT `Tsi57x_RT.c`; kernel-rapidio `tsi57x.c` and `tsi568.c`).

use super::Word;
use crate::chip::{Chip, Image, Setting, Value};
use crate::device::{Op, register};
use crate::fabric::{IdWidth, Port, PortSet};
use crate::regs::standard::DefaultPort;
use crate::regs::tsi::{
    LookupBase, LookupEntry, LookupSelect, MulticastId, MulticastPorts, PortLookupBase,
    PortLookupEntry, PortLookupSelect, PortMode,
};

/// In an entry, the default port; as the default port, none.
const UNMAPPED: u32 = 0xff;

pub(super) fn word(chip: &Chip, image: &Image, setting: Setting, copy: Option<Port>) -> Word {
    let entry = |id: u16| {
        let (selector, entry) = match copy {
            Some(port) => (register!(PortLookupSelect, port), register!(PortLookupEntry, port)),
            None => (register!(LookupSelect), register!(LookupEntry)),
        };
        Word::whole(entry, LookupEntry::PORT).behind(selector, LookupSelect(0).with_id(id).0)
    };
    let input = copy.unwrap_or(chip.first_input());
    match (setting, copy) {
        (Setting::Entry(id), _) => {
            match (image.get(Setting::Mode, input), image.get(Setting::LocalDomain, input)) {
                (Some(Value::Hierarchical), Some(Value::Domain(base))) => {
                    entry(u16::from(base) << 8 | id)
                }
                _ => entry(id),
            }
        }
        (Setting::Domain(high), _) => entry(u16::from(high) << 8),
        (Setting::LocalDomain, None) => Word::whole(register!(LookupBase), LookupBase::DOMAIN),
        (Setting::LocalDomain, Some(port)) => {
            Word::whole(register!(PortLookupBase, port), LookupBase::DOMAIN)
        }
        (Setting::Mode, _) => Word::part(register!(PortMode, input), PortMode::FLAT),
        (Setting::Mask(mask), _) => {
            Word::whole(register!(MulticastPorts, mask), encode_ports(chip.ports))
        }
        (Setting::GroupId(mask), _) => {
            let fields = MulticastId::ENABLE | MulticastId::DEV16 | MulticastId::ID;
            Word::whole(register!(MulticastId, mask), fields)
        }
        _ => Word::whole(register!(DefaultPort), DefaultPort::PORT),
    }
}

fn encode_ports(ports: PortSet) -> u32 {
    MulticastPorts(0).with_ports(ports.0[0] as u16).0
}

pub(super) fn encode_value(chip: &Chip, setting: Setting, value: Value) -> u32 {
    match (setting, value) {
        (_, Value::Flat) => PortMode::FLAT,
        (_, Value::Domain(base)) => LookupBase(0).with_domain(base).0,
        (_, Value::Ports(ports)) => encode_ports(ports),
        (_, Value::Id(id)) => {
            MulticastId(0).with_enable(true).with_dev16(chip.width == IdWidth::Dev16).with_id(id).0
        }
        (Setting::Mode | Setting::GroupId(_), _) => 0,
        _ => UNMAPPED,
    }
}

pub(super) fn decode_value(chip: &Chip, setting: Setting, raw: u32) -> Option<Value> {
    let group = MulticastId(raw);
    Some(match (setting, raw) {
        (Setting::Mode, 0) => Value::Hierarchical,
        (Setting::Mode, _) => Value::Flat,
        (Setting::LocalDomain, _) => Value::Domain(LookupBase(raw).domain()),
        (Setting::Mask(_), _) => {
            Value::Ports(PortSet::from_word(MulticastPorts(raw).ports().into()))
        }
        (Setting::GroupId(_), _) if !group.enable() => Value::Off,
        (Setting::GroupId(_), _) if group.dev16() == (chip.width == IdWidth::Dev16) => {
            Value::Id(group.id() & chip.width.all_ones())
        }
        (Setting::Default, UNMAPPED) => Value::Drop,
        (Setting::Entry(_) | Setting::Domain(_), UNMAPPED) => Value::Default,
        _ => return None,
    })
}

/// Adjacent entries from `first`, behind one auto-incrementing selection.
pub(in crate::chip) fn run_writes(
    chip: &Chip,
    image: &Image,
    copy: Option<Port>,
    first: u16,
    values: &[Value],
) -> Vec<Op> {
    let word = word(chip, image, Setting::Entry(first), copy);
    let select = word.select.map(|(selector, id)| {
        let meaning = format!("select {first:#04x}, and move on after each entry");
        selector.write(LookupSelect(id).with_auto_increment(true).0, meaning)
    });
    let entries = (first..).map(Setting::Entry).zip(values).map(|(setting, &value)| {
        word.register
            .write(chip.encode_value(setting, value), chip.assignment(setting, copy, value))
    });
    select.into_iter().chain(entries).collect()
}
