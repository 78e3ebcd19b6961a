//! Checking the tables that a CPS Gen1 forwards by against the global one that we read and write.
//!
//! Its manual places port 0's table (CPS-16/12/8 user manual, pp. 8-3 to 8-6). No source gives the
//! other ports' places, so what is read where a Gen2 has them can confirm the global table, but is
//! not believed where it differs.

use super::place::Place;
use super::{Chip, Image, Setting, Value};
use crate::device::Registers;
use crate::error::Result;
use crate::fabric::PortSet;

impl Chip {
    /// The linked inputs whose own tables do not confirm the entries that `image` knows. Empty
    /// unless the chip hides its port tables.
    pub fn read_unconfirmed_inputs(
        &self,
        bus: &mut dyn Registers,
        image: &Image,
    ) -> Result<PortSet> {
        let mut unconfirmed = PortSet::default();
        if !self.facts.hides_port_tables {
            return Ok(unconfirmed);
        }
        for input in self.linked.iter() {
            for id in 0..=0xff {
                let entry = Setting::Entry(id);
                // The chip may keep an association in the ID's entry.
                let is_group =
                    matches!(image.get(Setting::Association(id), 0), Some(Value::Mask(_)));
                let (false, Some(global), Place::Word(word)) =
                    (is_group, image.get(entry, input), self.place(image, entry, Some(input)))
                else {
                    continue;
                };
                if self.decode_value(entry, bus.read(word.register.offset)? & word.mask) != global {
                    unconfirmed.insert(input);
                    break;
                }
            }
        }
        Ok(unconfirmed)
    }
}
