//! The port tables of a CPS Gen1. It forwards by those, but we read and write only its global table.
//!
//! Its manual places port 0's table (CPS-16/12/8 user manual, pp. 8-3 to 8-6). No source gives the
//! other ports' places, so what is read where a Gen2 has them can confirm the global table, but is
//! not believed where it differs.

use super::place::Place;
use super::{Chip, Image, Setting, Value, associations};
use crate::device::{Access, Registers};
use crate::error::Result;
use crate::fabric::PortSet;

impl Chip {
    /// Writes the global table and masks back, which copies them to the hidden tables of all
    /// ports. After that, reading them tells the truth.
    pub fn copy_table_to_ports(&self, bus: &mut dyn Registers, image: &mut Image) -> Result<()> {
        self.read(bus, image, 0, (0..self.mask_count).map(Setting::Mask))?;
        for mask in 0..self.mask_count {
            let ports = image.ports(Setting::Mask(mask), 0).unwrap_or_default();
            for op in associations::mask_writes(mask, Some(self.ports.minus(ports)), ports) {
                if let Access::Write { offset, value } = op.access {
                    bus.write(offset, value)?;
                }
            }
        }
        let settings = (0..=u8::MAX).map(|low| Setting::Entry(low.into()));
        self.read(bus, image, 0, settings.clone())?;
        settings.filter_map(|setting| Some((setting, image.get(setting, 0)?))).try_for_each(
            |(setting, value)| {
                bus.write(
                    self.register_of(image, setting, 0).offset,
                    self.encode_value(setting, value),
                )
            },
        )
    }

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
