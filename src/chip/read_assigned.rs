//! Reading only as much of a switch as a change to the assigned IDs needs.

use std::collections::BTreeSet;

use super::{Cell, Chip, Image, Setting, Value};
use crate::device::Registers;
use crate::error::Result;
use crate::fabric::Port;

impl Chip {
    /// Reads whatever it takes to look the assigned IDs up on every linked input.
    pub fn read_assigned(&self, bus: &mut dyn Registers, image: &mut Image) -> Result<()> {
        self.read_ids(bus, image, &Vec::from_iter(self.assigned_ids()))
    }

    /// A cheaper `read_all` for a switch that rioroute has set up. It reads the settings that the
    /// assigned IDs use now or will use in `goal`, and takes the others to drop, as rioroute left
    /// them. If that assumption would be unsafe, it reads the whole switch after all.
    pub fn read_assigned_for_change(
        &self,
        bus: &mut dyn Registers,
        image: &mut Image,
        goal: &Image,
    ) -> Result<()> {
        self.read_assigned(bus, image)?;
        let controls = goal.cells.range(..Setting::Mask(0)).map(|(setting, _)| setting);
        self.read_missing(bus, image, goal, &controls.collect())?;
        if self.linked.iter().any(|input| self.exposes_unread_entries(image, goal, input)) {
            return self.read_all(bus, image, goal);
        }
        // An entry that forwards on one input may do so on all, and may have to be cleared on all.
        let in_use = self.settings_in_use(goal).chain(self.settings_in_use(image)).collect();
        self.read_missing(bus, image, goal, &in_use)?;
        if self.linked.iter().any(|input| self.may_have_been_reset(image, goal, input, &in_use)) {
            return self.read_all(bus, image, goal);
        }
        self.assume_unread_as_in(image, goal);
        self.generalise(image, goal);
        Ok(())
    }

    /// Reads the linked inputs' copies of `settings` that `goal` cares about and `image` lacks.
    fn read_missing(
        &self,
        bus: &mut dyn Registers,
        image: &mut Image,
        goal: &Image,
        settings: &BTreeSet<Setting>,
    ) -> Result<()> {
        for input in self.linked.iter() {
            let is_missing =
                |it: &Setting| goal.get(*it, input).is_some() && image.get(*it, input).is_none();
            let missing: Vec<Setting> = settings.iter().copied().filter(is_missing).collect();
            self.read(bus, image, input, missing)?;
        }
        Ok(())
    }

    /// The settings to which an image gives a value other than "unused" on some linked input.
    fn settings_in_use(&self, image: &Image) -> impl Iterator<Item = Setting> {
        let is_used = |value: Value| !matches!(value, Value::Drop | Value::Default | Value::Off);
        image.cells.iter().filter_map(move |(setting, cell)| {
            self.linked.iter().any(|input| cell.get(input).is_some_and(is_used)).then_some(setting)
        })
    }

    /// Whether `goal` makes an input look IDs up in entries that it does not use now. Those may
    /// never have been written.
    fn exposes_unread_entries(&self, image: &Image, goal: &Image, input: Port) -> bool {
        let changes = |setting: Setting| {
            goal.get(setting, input).is_some_and(|it| image.get(setting, input) != Some(it))
        };
        let points_to = |image: &Image, table: Value| {
            (0..=u8::MAX).any(|high| image.get(Setting::Domain(high), input) == Some(table))
        };
        // A chip without a routing table block has a single table, which is always written.
        let opens_table = |high: u8| match goal.get(Setting::Domain(high), input) {
            Some(table @ Value::Table(_)) => self.layout.is_some() && !points_to(image, table),
            _ => false,
        };
        changes(Setting::Mode)
            || (self.entries_move_with_mode() && changes(Setting::LocalDomain))
            || (0..=u8::MAX).any(opens_table)
    }

    /// Whether most entries of an input are wrong, on a chip that loses them in a port reset.
    fn may_have_been_reset(
        &self,
        image: &Image,
        goal: &Image,
        input: Port,
        in_use: &BTreeSet<Setting>,
    ) -> bool {
        let entries = in_use.range(Setting::Entry(0)..=Setting::Domain(u8::MAX));
        let wrong = entries.clone().filter(|&&it| image.get(it, input) != goal.get(it, input));
        self.default_entry_may_drop() && 2 * wrong.count() > entries.count()
    }

    /// Gives each setting that `image` does not know its value in `goal`.
    fn assume_unread_as_in(&self, image: &mut Image, goal: &Image) {
        for (setting, wanted) in goal.cells.iter() {
            if image.cell(setting) == Cell::default() {
                image.cells.insert(setting, wanted.clone());
            }
            for input in self.copies_in_use(setting, None) {
                if image.get(setting, input).is_none() {
                    image.set(setting, self.copy_for(setting, input), wanted.get(input));
                }
            }
        }
        image.defaults = goal.defaults;
    }
}
