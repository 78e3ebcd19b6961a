//! The registers that hold one setting, and the bits that stand for its values.

use super::associations::{association_question, mask_question};
use super::{Chip, Image, Setting, Value};
use crate::device::{Op, Register};
use crate::fabric::Port;

/// Where a chip keeps one copy of a setting.
pub(super) enum Place {
    Word(Word),
    MaskWords(MaskWords),
    /// A mask behind the standard Multicast Mask Port register.
    MaskCommands(u16),
    /// The association of this ID, behind the standard registers.
    Association(u16),
}

/// A field of one register.
pub(super) struct Word {
    /// What to write first, for a table that is reached indirectly.
    pub select: Option<(Register, u32)>,
    pub register: Register,
    pub mask: u32,
    /// Whether the register's other bits belong to something else.
    pub is_shared: bool,
}

impl Word {
    pub fn whole(register: Register, mask: u32) -> Self {
        Self { select: None, register, mask, is_shared: false }
    }

    pub fn part(register: Register, mask: u32) -> Self {
        Self { is_shared: true, ..Self::whole(register, mask) }
    }

    pub fn behind(self, selector: Register, value: u32) -> Self {
        Self { select: Some((selector, value)), ..self }
    }

    pub fn selection(&self, what: &str) -> Option<Op> {
        self.select.map(|(selector, value)| selector.write(value, format!("select {what}")))
    }
}

/// A mask with registers that set and clear its bits (RapidIO 4.1 Part 11, §4.4).
pub(super) struct MaskWords {
    pub start: u32,
    pub words: u32,
}

impl MaskWords {
    /// The register that sets bits of one word. Reading it gives that word.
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

impl Chip {
    /// Where the copy of a setting for one input is; for `None`, the broadcast or only copy.
    pub(super) fn place(&self, image: &Image, setting: Setting, copy: Option<Port>) -> Place {
        match setting {
            Setting::Association(id) => Place::Association(id),
            Setting::Mask(mask) if self.has_associations() => Place::MaskCommands(mask),
            _ => self.driver.place(self, image, setting, copy),
        }
    }

    /// The contents of a `Place::Word` that stand for a value.
    pub(super) fn encode_value(&self, setting: Setting, value: Value) -> u32 {
        match value {
            Value::Raw(raw) => raw,
            Value::Port(port) => port.into(),
            _ => self.driver.encode_value(self, setting, value),
        }
    }

    /// The value that a `Place::Word` holds. `raw` has only the bits of the word's mask.
    pub(super) fn decode_value(&self, setting: Setting, raw: u32) -> Value {
        let is_route = matches!(setting, Setting::Entry(_) | Setting::Domain(_) | Setting::Default);
        match (self.driver.decode_value(self, setting, raw), Port::try_from(raw)) {
            (Some(value), _) => value,
            (None, Ok(port)) if is_route && self.ports.contains(port) => Value::Port(port),
            (None, _) => Value::Raw(raw),
        }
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
