//! A switch with the standard routing table block (RapidIO 4.1 Part 3, §3.7; Part 11, §4.4).

use crate::chip::driver::TableDriver;
use crate::chip::image::Defaults;
use crate::chip::lookup::{Known, entry_by_domain, known};
use crate::chip::place::{MaskWords, Place, Word};
use crate::chip::{Chip, Image, Setting, Value};
use crate::device::{Register, register};
use crate::fabric::{Port, PortSet, TableLayout};
use crate::regs::standard::{DefaultPort, TableControl, TableEntry};

const FIRST_MASK: u32 = 0x100;
const FIRST_GROUP: u32 = 0x200;
const DROP: u32 = 0x300;
const USE_DEFAULT: u32 = 0x301;

#[derive(Debug)]
pub(super) struct GenericB;

fn layout(chip: &Chip) -> &TableLayout {
    chip.layout.as_ref().expect("a chip with the routing table block is made with its layout")
}

impl TableDriver for GenericB {
    fn controls(&self) -> &'static [Setting] {
        &[Setting::Mode]
    }

    fn place(&self, chip: &Chip, _: &Image, setting: Setting, copy: Option<Port>) -> Place {
        let layout = layout(chip);
        let tables = layout.addresses(copy);
        let entry = |name: &'static str, base: u32, [group, index]: [u8; 2]| {
            Word::whole(
                Register::new(name, base + TableEntry::offset(group, index)),
                TableEntry::ROUTE,
            )
        };
        Place::Word(match setting {
            Setting::Entry(at) => entry("Level2Entry", tables.level2, at.to_be_bytes()),
            Setting::Domain(high) => entry("Level1Entry", tables.level1, [0, high]),
            Setting::Mask(mask) => {
                let words = layout.mask_words;
                let start = tables.masks + 8 * words * u32::from(mask);
                return Place::MaskWords(MaskWords { start, words });
            }
            Setting::Mode => {
                let set = copy.map_or(0, |port| u32::from(port) + 1);
                let control =
                    Register::new(TableControl::NAME, layout.block + TableControl::offset(set));
                Word::whole(control, TableControl::THREE_LEVELS | TableControl::DEV32_ROUTE)
            }
            _ => Word::whole(register!(DefaultPort), DefaultPort::ROUTE),
        })
    }

    fn encode_value(&self, _: &Chip, _: Setting, value: Value) -> u32 {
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

    fn decode_value(&self, chip: &Chip, setting: Setting, raw: u32) -> Option<Value> {
        let groups = FIRST_GROUP..FIRST_GROUP + layout(chip).level2_groups;
        let masks = FIRST_MASK..FIRST_MASK + u32::from(chip.mask_count);
        Some(match (setting, raw) {
            (Setting::Mode, TableControl::THREE_LEVELS) => Value::Hierarchical,
            (Setting::Mode, _) if !TableControl(raw).three_levels() => Value::Flat,
            (Setting::Mode, _) => return None,
            (_, DROP) => Value::Drop,
            (Setting::Entry(_) | Setting::Domain(_), USE_DEFAULT) => Value::Default,
            (Setting::Domain(_), _) if groups.contains(&raw) => {
                Value::Table((raw - FIRST_GROUP) as u8)
            }
            _ if masks.contains(&raw) => Value::Mask((raw - FIRST_MASK) as u16),
            _ => return None,
        })
    }

    fn entry_for(&self, chip: &Chip, image: &Image, input: Port, id: u16) -> Known<Setting> {
        if known(image, Setting::Mode, input)? == Value::Flat {
            return Ok(Setting::Mode);
        }
        entry_by_domain(chip, image, input, id)
    }

    fn has_wide_entry(&self, chip: &Chip, _: &Image, _: Port, setting: Setting) -> bool {
        match setting {
            Setting::Entry(at) => u32::from(at >> 8) < layout(chip).level2_groups,
            _ => true,
        }
    }

    fn has_every_domain_entry(&self, image: &Image, input: Port) -> bool {
        image.get(Setting::Mode, input).is_some_and(|mode| mode != Value::Flat)
    }

    fn show_entry(&self, at: u16) -> String {
        format!("low byte {:#04x} of table {}", at & 0xff, at >> 8)
    }

    fn after_reset(&self) -> Defaults {
        let masks = Some(Value::Ports(PortSet::default()));
        Defaults { entries: Some(Value::Drop), masks, associations: None }
    }
}
