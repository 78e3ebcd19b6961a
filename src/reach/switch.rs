//! Writing single settings of a switch, while keeping track of what it holds.

use super::{Bus, Site};
use crate::chip::{Chip, Image, Setting, Value};
use crate::error::Result;
use crate::fabric::Port;
use crate::transport::Target;

/// A value for one copy of a setting.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Assignment {
    pub setting: Setting,
    /// One input, or none for the broadcast or only copy.
    pub copy: Option<Port>,
    pub value: Value,
}

/// Whoever knows what the switches hold: the navigator, or discovery's map.
pub(crate) trait Switches {
    /// The switch of that number.
    fn tables(&mut self, switch: usize) -> SwitchTables<'_>;
}

/// One switch, and what it is known to hold at this moment.
pub(crate) struct SwitchTables<'a> {
    /// Its name for messages; empty if it has none yet.
    pub name: &'a str,
    pub chip: &'a Chip,
    pub image: &'a mut Image,
}

impl<'a> SwitchTables<'a> {
    pub fn site(&self, target: Target) -> Site<'a> {
        Site { name: self.name, target }
    }

    /// Writes a setting and reads it back. After a failure the image no longer knows its value.
    pub fn write(&mut self, bus: &mut dyn Bus, target: Target, new: Assignment) -> Result<()> {
        let Assignment { setting, copy, value } = new;
        let (chip, site) = (self.chip, self.site(target));
        let changed = if chip.inputs_share(setting) { None } else { copy };
        let result =
            bus.perform(site, chip.writes(self.image, setting, copy, value)).and_then(|()| {
                chip.record(self.image, setting, changed, Some(value));
                bus.confirm(site, &|| {
                    let inputs = chip.copies_in_use(setting, copy);
                    inputs.flat_map(|input| chip.expectations(self.image, setting, input)).collect()
                })
            });
        if result.is_err() {
            chip.record(self.image, setting, changed, None);
        }
        result
    }

    /// As `write`, for an old value. It has to come back exactly, even if a failed write has left
    /// the present value unknown.
    pub fn put_back(&mut self, bus: &mut dyn Bus, target: Target, old: Assignment) -> Result<()> {
        let was_exact = std::mem::replace(&mut self.image.is_exact, true);
        let result = self.write(bus, target, old);
        self.image.is_exact = was_exact;
        result
    }
}
