//! IDT's first generation of CPS switches. Their global table is that of the second generation,
//! and multicast goes through the standard registers.

use super::cps_gen2::{CpsGen2, replay_block, write_in_blocks};
use crate::chip::driver::TableDriver;
use crate::chip::load::EntryWrites;
use crate::chip::lookup::Known;
use crate::chip::place::Place;
use crate::chip::{Chip, Image, Lookup, Replay, Setting, Value};
use crate::fabric::Port;

#[derive(Debug)]
pub(super) struct CpsGen1;

impl TableDriver for CpsGen1 {
    fn place(&self, chip: &Chip, image: &Image, setting: Setting, copy: Option<Port>) -> Place {
        CpsGen2.place(chip, image, setting, copy)
    }

    fn encode_value(&self, chip: &Chip, setting: Setting, value: Value) -> u32 {
        CpsGen2.encode_value(chip, setting, value)
    }

    fn decode_value(&self, chip: &Chip, setting: Setting, raw: u32) -> Option<Value> {
        CpsGen2.decode_value(chip, setting, raw).filter(|value| !matches!(value, Value::Mask(_)))
    }

    fn entry_for(&self, _: &Chip, _: &Image, _: Port, id: u16) -> Known<Setting> {
        Ok(Setting::Entry(id & 0xff))
    }

    fn has_wide_entry(&self, _: &Chip, _: &Image, _: Port, setting: Setting) -> bool {
        matches!(setting, Setting::Entry(..=0xff))
    }

    fn uses_flat_table(&self, _: &Chip, _: Option<Lookup>) -> bool {
        true
    }

    fn has_side_effect(&self, setting: Setting) -> bool {
        matches!(setting, Setting::Association(_))
    }

    /// The chip may keep an association in the ID's entry.
    fn side_effect(&self, setting: Setting, _: Option<Value>) -> Option<Setting> {
        match setting {
            Setting::Association(id) => Some(Setting::Entry(id)),
            _ => None,
        }
    }

    fn replay_selected(&self, replay: &mut Replay<'_>, offset: u32, value: u32) {
        replay_block(replay, None, offset, value);
    }

    fn write_entries(&self, writes: &mut EntryWrites<'_>, entries: &[(Setting, Value)]) {
        write_in_blocks(writes, entries, None);
    }
}
