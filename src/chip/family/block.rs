//! The standard routing table block, as on RXS (RapidIO 4.1 Part 3, §3.7; Part 11, §4.4).

use super::{Place, Word};
use crate::chip::{Chip, Setting, Value};
use crate::device::{Register, register};
use crate::fabric::{Port, PortSet, TableLayout};
use crate::regs::rxs::RouteEnable;
use crate::regs::standard::{DefaultPort, TableControl, TableEntry};

const FIRST_MASK: u32 = 0x100;
const FIRST_GROUP: u32 = 0x200;
const DROP: u32 = 0x300;
const USE_DEFAULT: u32 = 0x301;

pub(in crate::chip) struct MaskWords {
    start: u32,
    words: u32,
}

impl MaskWords {
    /// Reading it gives the mask.
    pub fn set(&self, word: usize) -> Register {
        Register::new("MulticastMaskSet", self.start + 4 * word as u32)
    }

    pub fn clear(&self, word: usize) -> Register {
        Register::new("MulticastMaskClear", self.start + 4 * (self.words + word as u32))
    }

    pub fn count(&self) -> usize {
        self.words as usize
    }
}

pub(super) fn place(
    chip: &Chip,
    layout: &TableLayout,
    setting: Setting,
    copy: Option<Port>,
) -> Place {
    let tables = layout.addresses(copy);
    let entry = |name: &'static str, base: u32, [group, index]: [u8; 2]| {
        Word::whole(Register::new(name, base + TableEntry::offset(group, index)), TableEntry::ROUTE)
    };
    Place::Word(match (setting, copy) {
        (Setting::Entry(at), _) => entry("Level2Entry", tables.level2, at.to_be_bytes()),
        (Setting::Domain(high), _) => entry("Level1Entry", tables.level1, [0, high]),
        (Setting::Mask(mask), _) => {
            let words = layout.mask_words;
            let start = tables.masks + 8 * words * u32::from(mask);
            return Place::MaskWords(MaskWords { start, words });
        }
        (Setting::Mode, _) => {
            let set = copy.map_or(0, |port| u32::from(port) + 1);
            let control =
                Register::new(TableControl::NAME, layout.block + TableControl::offset(set));
            Word::whole(control, TableControl::THREE_LEVELS | TableControl::DEV32_ROUTE)
        }
        (Setting::Filter, Some(port)) => Word::part(register!(RouteEnable, port), chip.ports.0[0]),
        _ => Word::whole(register!(DefaultPort), DefaultPort::ROUTE),
    })
}

pub(super) fn encode_value(value: Value) -> u32 {
    match value {
        Value::Mask(mask) => FIRST_MASK + u32::from(mask),
        Value::Table(group) => FIRST_GROUP + u32::from(group),
        Value::Default => USE_DEFAULT,
        Value::Ports(ports) => ports.0[0],
        Value::Hierarchical => TableControl::THREE_LEVELS,
        Value::Flat => 0,
        _ => DROP,
    }
}

pub(super) fn decode_value(chip: &Chip, setting: Setting, raw: u32) -> Option<Value> {
    let groups = chip.layout.map_or(0, |layout| layout.level2_groups);
    Some(match (setting, raw) {
        (Setting::Mode, TableControl::THREE_LEVELS) => Value::Hierarchical,
        (Setting::Mode, _) if !TableControl(raw).three_levels() => Value::Flat,
        (Setting::Mode, _) => return None,
        (Setting::Filter, _) => Value::Ports(PortSet::from_word(raw)),
        (_, DROP) => Value::Drop,
        (Setting::Entry(_) | Setting::Domain(_), USE_DEFAULT) => Value::Default,
        (Setting::Domain(_), _) if (FIRST_GROUP..FIRST_GROUP + groups).contains(&raw) => {
            Value::Table((raw - FIRST_GROUP) as u8)
        }
        _ if (FIRST_MASK..FIRST_MASK + u32::from(chip.mask_count)).contains(&raw) => {
            Value::Mask((raw - FIRST_MASK) as u16)
        }
        _ => return None,
    })
}
