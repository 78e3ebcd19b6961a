//! Where each family keeps a setting, and how it spells the values.

mod block;
mod cps;
mod standard;
mod tsi;

use super::{Chip, Image, Setting, Value};
use crate::device::{Op, Register};
use crate::fabric::{Family, Port};

pub(super) use block::MaskWords;
pub(super) use cps::{block_write, select_table};
pub(super) use standard::{Question, association_question, association_writes};
pub(super) use standard::{mask_question, mask_writes};
pub(super) use tsi::run_writes;

pub(super) enum Place {
    Word(Word),
    /// A mask with registers that set and clear its bits.
    MaskWords(MaskWords),
    /// A mask behind the standard Multicast Mask Port register.
    MaskCommands(u16),
    Association(u16),
}

/// A field of one register.
pub(super) struct Word {
    /// What to write first, for a table that is reached indirectly.
    pub select: Option<(Register, u32)>,
    pub register: Register,
    pub mask: u32,
    /// The register's other bits are not ours.
    pub is_shared: bool,
}

impl Word {
    fn whole(register: Register, mask: u32) -> Self {
        Self { select: None, register, mask, is_shared: false }
    }

    fn part(register: Register, mask: u32) -> Self {
        Self { is_shared: true, ..Self::whole(register, mask) }
    }

    fn behind(self, selector: Register, value: u32) -> Self {
        Self { select: Some((selector, value)), ..self }
    }

    pub fn selection(&self, what: &str) -> Option<Op> {
        self.select.map(|(selector, value)| selector.write(value, format!("select {what}")))
    }
}

impl Chip {
    /// `copy` is an input, or none for the broadcast or only copy. Tsi57x entries move with the
    /// mode, which `image` gives.
    pub(super) fn place(&self, image: &Image, setting: Setting, copy: Option<Port>) -> Place {
        match (setting, self.layout) {
            (Setting::Association(id), _) => Place::Association(id),
            (Setting::Mask(mask), _) if self.has_associations() => Place::MaskCommands(mask),
            (_, Some(layout)) => block::place(self, &layout, setting, copy),
            _ if self.is_tsi() => Place::Word(tsi::word(self, image, setting, copy)),
            _ if self.family == Family::GenericA => Place::Word(standard::word(setting)),
            _ => Place::Word(cps::word(self, setting, copy)),
        }
    }

    /// The contents of a `Place::Word`.
    pub(super) fn encode_value(&self, setting: Setting, value: Value) -> u32 {
        match (value, self.family) {
            (Value::Raw(raw), _) => raw,
            (Value::Port(port), _) => port.into(),
            (_, Family::GenericA) => standard::NO_ROUTE,
            (_, Family::GenericB | Family::Rxs) => block::encode_value(value),
            (_, Family::CpsGen1 | Family::CpsGen2) => cps::encode_value(value),
            (_, Family::Tsi568 | Family::Tsi57x) => tsi::encode_value(self, setting, value),
        }
    }

    /// `raw` holds only the bits of the word's mask.
    pub(super) fn decode_value(&self, setting: Setting, raw: u32) -> Value {
        let special = match self.family {
            Family::GenericA => (raw == standard::NO_ROUTE).then_some(Value::Drop),
            Family::GenericB | Family::Rxs => block::decode_value(self, setting, raw),
            Family::CpsGen1 | Family::CpsGen2 => cps::decode_value(self, setting, raw),
            Family::Tsi568 | Family::Tsi57x => tsi::decode_value(self, setting, raw),
        };
        let is_route = matches!(setting, Setting::Entry(_) | Setting::Domain(_) | Setting::Default);
        let port = Port::try_from(raw).ok().filter(|&port| is_route && self.ports.contains(port));
        special.or(port.map(Value::Port)).unwrap_or(Value::Raw(raw))
    }

    /// The register that holds a setting, for showing to people.
    pub fn register_of(&self, image: &Image, setting: Setting, input: Port) -> Register {
        match self.place(image, setting, self.copy_for(setting, input)) {
            Place::Word(word) => word.register,
            Place::MaskWords(words) => words.set(0),
            Place::MaskCommands(mask) => mask_question(mask, 0).register,
            Place::Association(id) => association_question(self, id, 0).register,
        }
    }
}
