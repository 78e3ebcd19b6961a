//! Reading a switch's routing state.

use std::collections::BTreeSet;

use super::associations::{self, Question};
use super::place::Place;
use super::{Cell, Chip, Image, Setting, Value};
use crate::device::Registers;
use crate::error::Result;
use crate::fabric::{IdWidth, Port, PortSet};

/// The limit on questions to one switch, since the standard multicast registers answer only
/// "is this ID tied to that mask?".
const MOST_QUESTIONS: usize = 1 << 20;

fn ask(bus: &mut dyn Registers, question: &Question) -> Result<bool> {
    question.writes.iter().try_for_each(|&(register, value)| bus.write(register.offset, value))?;
    Ok(bus.read(question.register.offset)? & question.bit != 0)
}

impl Chip {
    /// Reads one input's copies of `settings` into `image`. It writes selectors, and no entry.
    pub fn read(
        &self,
        bus: &mut dyn Registers,
        image: &mut Image,
        input: Port,
        settings: impl IntoIterator<Item = Setting>,
    ) -> Result<()> {
        let mut direct: Vec<(u32, u32, Setting)> = Vec::new();
        for setting in settings {
            let copy = self.copy_for(setting, input);
            let value = match self.place(image, setting, copy) {
                _ if self.hides(setting) => {
                    image.get(setting, input).unwrap_or(Self::assumed_value(setting))
                }
                Place::Word(word) => {
                    let Some((selector, selection)) = word.select else {
                        direct.push((word.register.offset, word.mask, setting));
                        continue;
                    };
                    bus.write(selector.offset, selection)?;
                    self.decode_value(setting, bus.read(word.register.offset)? & word.mask)
                }
                Place::MaskWords(words) => {
                    let mut ports = PortSet::default();
                    bus.read_adjacent(words.set(0).offset, &mut ports.0[..words.count()])?;
                    Value::Ports(ports.intersection(self.ports))
                }
                Place::MaskCommands(mask) => {
                    let mut ports = PortSet::default();
                    for port in self.ports.iter() {
                        if ask(bus, &associations::mask_question(mask, port))? {
                            ports.insert(port);
                        }
                    }
                    Value::Ports(ports)
                }
                Place::Association(id) => self.association(bus, id, 0..self.mask_count)?,
            };
            image.set(setting, copy, Some(value));
        }
        for run in direct.chunk_by(|one, next| one.0 + 4 == next.0) {
            let mut values = vec![0; run.len()];
            bus.read_adjacent(run[0].0, &mut values)?;
            for (&(_, mask, setting), raw) in run.iter().zip(values) {
                image.set(
                    setting,
                    self.copy_for(setting, input),
                    Some(self.decode_value(setting, raw & mask)),
                );
            }
        }
        Ok(())
    }

    fn association(
        &self,
        bus: &mut dyn Registers,
        id: u16,
        masks: impl IntoIterator<Item = u16>,
    ) -> Result<Value> {
        for mask in masks {
            if ask(bus, &associations::association_question(self, id, mask))? {
                return Ok(Value::Mask(mask));
            }
        }
        Ok(Value::Off)
    }

    /// Reads whatever it takes to look `ids` up on every linked input.
    pub fn read_ids(&self, bus: &mut dyn Registers, image: &mut Image, ids: &[u16]) -> Result<()> {
        self.linked.iter().try_for_each(|input| self.read_ids_at(bus, image, input, ids))
    }

    /// As `read_ids`, on one linked input.
    pub fn read_on_first_input(
        &self,
        bus: &mut dyn Registers,
        image: &mut Image,
        ids: &[u16],
    ) -> Result<()> {
        self.read_ids_at(bus, image, self.first_input(), ids)
    }

    fn read_ids_at(
        &self,
        bus: &mut dyn Registers,
        image: &mut Image,
        input: Port,
        ids: &[u16],
    ) -> Result<()> {
        self.read_until_known(bus, image, input, |image| {
            ids.iter().filter_map(|&id| self.lookup(image, input, id).err()).collect()
        })
    }

    /// Reads one input's table, and returns the IDs that its entries send to `output`.
    pub fn read_ids_routed_to(
        &self,
        bus: &mut dyn Registers,
        image: &mut Image,
        (input, output): (Port, Port),
    ) -> Result<Vec<u16>> {
        self.read_until_known(bus, image, input, |image| {
            let mut settings = self.reachable_settings(image, input);
            settings
                .retain(|&it| !matches!(it, Setting::Mask(_)) && image.get(it, input).is_none());
            settings
        })?;
        let leads_there = |id: &u16| {
            self.entry_for(image, input, *id).is_ok_and(|entry| {
                entry != Setting::Default && image.get(entry, input) == Some(Value::Port(output))
            })
        };
        Ok((0..=self.width.all_ones()).filter(leads_there).collect())
    }

    /// Reads the masks of a chip whose inputs share them, and returns whether any has a port.
    pub fn read_whether_masks_have_ports(
        &self,
        bus: &mut dyn Registers,
        image: &mut Image,
    ) -> Result<bool> {
        let masks = || (0..self.mask_count).map(Setting::Mask);
        self.read_until_known(bus, image, 0, |image| {
            masks().filter(|&it| image.get(it, 0).is_none()).collect()
        })?;
        Ok(masks().any(|it| image.get(it, 0) != Some(Value::Ports(PortSet::default()))))
    }

    /// Reads the `unknown` settings until there are none. Each round gets every lookup one setting
    /// further, so there are few rounds.
    fn read_until_known(
        &self,
        bus: &mut dyn Registers,
        image: &mut Image,
        input: Port,
        unknown: impl Fn(&Image) -> BTreeSet<Setting>,
    ) -> Result<()> {
        loop {
            let settings = unknown(image);
            if settings.is_empty() {
                return Ok(());
            }
            self.read(bus, image, input, settings)?;
        }
    }

    /// Reads all that can affect a packet on a linked input, and then `generalise`s it. The
    /// associations that are not yet known are looked for only among the masks that have ports, here
    /// or in `goal`. They stay unknown if even that would take too many questions.
    pub fn read_all(&self, bus: &mut dyn Registers, image: &mut Image, goal: &Image) -> Result<()> {
        for input in self.linked.iter() {
            self.read_until_known(bus, image, input, |image| {
                let mut settings = self.reachable_settings(image, input);
                // The goal's entries and masks are read even if no lookup reaches them yet, since
                // they may need no write.
                let has_places = !self.facts.reports_its_layout()
                    || settings.contains(&Setting::Entry(0))
                    || settings.contains(&Setting::Domain(0));
                let is_fixed = |setting: &Setting| match setting {
                    Setting::Entry(_) => has_places && !self.entries_move_with_mode(),
                    _ => has_places && matches!(setting, Setting::Mask(_)),
                };
                settings.extend(goal.cells.settings().filter(is_fixed));
                settings.retain(|&setting| image.get(setting, input).is_none());
                settings
            })?;
        }
        if self.has_associations() && image.defaults.associations.is_none() {
            self.read_associations(bus, image, goal)?;
        }
        if self.facts.has_entry_for_every_id {
            image.defaults.entries = Some(Value::Drop);
        }
        self.generalise(image, goal);
        Ok(())
    }

    /// Fills in the inputs without a link, which are never read. They get the values of `goal` if the
    /// linked inputs have those, and otherwise the commonest value of the linked inputs.
    pub fn generalise(&self, image: &mut Image, goal: &Image) {
        for (setting, cell) in image.cells.clone().iter().filter(|it| !it.1.exceptions.is_empty()) {
            let mut cell = cell.clone();
            let values = self.linked.iter().map(|input| Some((Some(input), cell.get(input)?)));
            if let Some(values) = values.collect::<Option<Vec<_>>>() {
                cell = Cell::of(&values);
            }
            let wanted = goal.cell(setting);
            let agrees =
                |input: Port| wanted.get(input).is_none_or(|it| cell.get(input) == Some(it));
            if self.linked.iter().all(agrees) {
                let unlinked = self.ports.minus(self.linked).iter();
                unlinked
                    .for_each(|input| cell.set(Some(input), wanted.get(input).or(cell.get(input))));
            }
            image.cells.insert(setting, cell);
        }
        image.compact();
    }

    fn read_associations(
        &self,
        bus: &mut dyn Registers,
        image: &mut Image,
        goal: &Image,
    ) -> Result<()> {
        let has_ports = |image: &Image, mask: u16| {
            image.ports(Setting::Mask(mask), 0).is_some_and(|it| !it.is_empty())
        };
        let masks: Vec<u16> = (0..self.mask_count)
            .filter(|&it| has_ports(image, it) || has_ports(goal, it))
            .collect();
        if masks.len() << self.width.bits() > MOST_QUESTIONS {
            return Ok(());
        }
        for id in 0..=self.width.all_ones() {
            if image.get(Setting::Association(id), 0).is_none() {
                let value = self.association(bus, id, masks.iter().copied())?;
                image.set(Setting::Association(id), None, Some(value));
            }
        }
        image.defaults.associations = Some(Value::Off);
        Ok(())
    }

    /// The settings, associations aside, that some ID's lookup touches as far as `image` shows.
    pub fn reachable_settings(&self, image: &Image, input: Port) -> BTreeSet<Setting> {
        let mut settings = BTreeSet::new();
        settings.extend(self.general_settings());
        if self.has_associations() {
            settings.extend((0..self.mask_count).map(Setting::Mask));
        }
        settings.extend(self.group_id_settings());
        let is_wide = self.width == IdWidth::Dev16;
        let last_domain = self.width.all_ones() & 0xff00;
        for first in (0..=last_domain).step_by(0x100) {
            match self.entry_for(image, input, first) {
                Ok(Setting::Entry(at)) => settings.extend((at..=at | 0xff).map(Setting::Entry)),
                Ok(setting) | Err(setting) => settings.extend([setting]),
            }
        }
        if is_wide && self.driver.has_every_domain_entry(image, input) {
            settings.extend((0..=u8::MAX).map(Setting::Domain));
        }
        let mask_of = |&setting: &Setting| match (setting, image.get(setting, input)?) {
            (Setting::GroupId(mask), Value::Id(_) | Value::Raw(_)) | (_, Value::Mask(mask)) => {
                Some(Setting::Mask(mask))
            }
            _ => None,
        };
        let masks: Vec<Setting> = settings.iter().filter_map(mask_of).collect();
        settings.extend(masks);
        settings
    }
}
