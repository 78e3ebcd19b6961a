//! The Tsi57x and Tsi568 (IDT `Tsi57x_RT.c`; kernel-rapidio `tsi57x.c` and `tsi568.c`).

use super::Word;
use crate::chip::{Chip, Image, Op, Slot, Value, register};
use crate::fabric::{IdWidth, Port, PortSet};
use crate::regs::standard::DefaultPort;
use crate::regs::tsi::{
    LookupBase, LookupEntry, LookupSelect, MulticastId, MulticastPorts, PortLookupBase,
    PortLookupEntry, PortLookupSelect, PortMode,
};

/// In an entry, the default port; as the default port, none.
const UNMAPPED: u32 = 0xff;

pub(super) fn word(chip: &Chip, image: &Image, slot: Slot, copy: Option<Port>) -> Word {
    let entry = |id: u16| {
        let (selector, entry) = match copy {
            Some(port) => (register!(PortLookupSelect, port), register!(PortLookupEntry, port)),
            None => (register!(LookupSelect), register!(LookupEntry)),
        };
        Word::whole(entry, LookupEntry::PORT).behind(selector, LookupSelect(0).with_id(id).0)
    };
    let input = copy.unwrap_or(chip.first_input());
    match (slot, copy) {
        (Slot::Entry(id), _) => {
            match (image.get(Slot::Mode, input), image.get(Slot::Home, input)) {
                (Some(Value::Hierarchical), Some(Value::Domain(base))) => {
                    entry(u16::from(base) << 8 | id)
                }
                _ => entry(id),
            }
        }
        (Slot::Domain(high), _) => entry(u16::from(high) << 8),
        (Slot::Home, None) => Word::whole(register!(LookupBase), LookupBase::DOMAIN),
        (Slot::Home, Some(port)) => {
            Word::whole(register!(PortLookupBase, port), LookupBase::DOMAIN)
        }
        (Slot::Mode, _) => Word::part(register!(PortMode, input), PortMode::FLAT),
        (Slot::Mask(mask), _) => {
            Word::whole(register!(MulticastPorts, mask), spell_ports(chip.ports))
        }
        (Slot::GroupId(mask), _) => {
            let fields = MulticastId::ENABLE | MulticastId::DEV16 | MulticastId::ID;
            Word::whole(register!(MulticastId, mask), fields)
        }
        _ => Word::whole(register!(DefaultPort), DefaultPort::PORT),
    }
}

fn spell_ports(ports: PortSet) -> u32 {
    MulticastPorts(0).with_ports(ports.0[0] as u16).0
}

pub(super) fn spell(chip: &Chip, slot: Slot, value: Value) -> u32 {
    match (slot, value) {
        (_, Value::Flat) => PortMode::FLAT,
        (_, Value::Domain(base)) => LookupBase(0).with_domain(base).0,
        (_, Value::Ports(ports)) => spell_ports(ports),
        (_, Value::Id(id)) => {
            MulticastId(0).with_enable(true).with_dev16(chip.width == IdWidth::Dev16).with_id(id).0
        }
        (Slot::Mode | Slot::GroupId(_), _) => 0,
        _ => UNMAPPED,
    }
}

pub(super) fn interpret(chip: &Chip, slot: Slot, raw: u32) -> Option<Value> {
    let group = MulticastId(raw);
    Some(match (slot, raw) {
        (Slot::Mode, 0) => Value::Hierarchical,
        (Slot::Mode, _) => Value::Flat,
        (Slot::Home, _) => Value::Domain(LookupBase(raw).domain()),
        (Slot::Mask(_), _) => Value::Ports(PortSet::from_word(MulticastPorts(raw).ports().into())),
        (Slot::GroupId(_), _) if !group.enable() => Value::Off,
        (Slot::GroupId(_), _) if group.dev16() == (chip.width == IdWidth::Dev16) => {
            Value::Id(group.id() & chip.width.all_ones())
        }
        (Slot::Default, UNMAPPED) => Value::Drop,
        (Slot::Entry(_) | Slot::Domain(_), UNMAPPED) => Value::Default,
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
    let word = word(chip, image, Slot::Entry(first), copy);
    let select = word.select.map(|(selector, id)| {
        let meaning = format!("select {first:#04x}, and move on after each entry");
        selector.write(LookupSelect(id).with_auto_increment(true).0, meaning)
    });
    let entries = (first..).map(Slot::Entry).zip(values).map(|(slot, &value)| {
        word.register.write(chip.spell(slot, value), chip.assignment(slot, copy, value))
    });
    select.into_iter().chain(entries).collect()
}
