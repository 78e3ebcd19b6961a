//! Changing one setting: what differs, the writes, and their side effects.

use super::place::Place;
use super::{Chip, Image, Setting, Value, associations};
use crate::device::Op;
use crate::fabric::{Port, PortSet};

/// What is still to be written in one setting.
#[derive(Clone, Debug, Default)]
pub(crate) struct PendingWrites {
    /// Each copy that differs, and its new value.
    pub copies: Vec<(Option<Port>, Value)>,
    /// A value whose broadcast would save writes, and may be made now.
    pub broadcast: Option<Value>,
}

impl Chip {
    /// The settings in which `now` might fall short of `goal`, in the order to write them.
    pub fn settings_to_compare(&self, now: &Image, goal: &Image) -> Vec<Setting> {
        let mut settings: Vec<Setting> = goal.cells.settings().collect();
        settings.extend(now.cells.settings().filter(|&it| !goal.cells.contains(it)));
        let differs = |now: Option<Value>, goal: Option<Value>| goal.is_some() && now != goal;
        let ids = 0..=self.width.all_ones();
        if differs(now.defaults.entries, goal.defaults.entries) {
            settings.extend(ids.clone().map(Setting::Entry));
        }
        if differs(now.defaults.masks, goal.defaults.masks) {
            settings.extend((0..self.mask_count).map(Setting::Mask));
        }
        if differs(now.defaults.associations, goal.defaults.associations) {
            settings.extend(ids.map(Setting::Association));
        }
        // A chip may keep an association in the ID's entry, so old ones go before the entries.
        let is_removal = |setting: Setting| {
            matches!(setting, Setting::Association(_)) && goal.get(setting, 0) == Some(Value::Off)
        };
        settings.sort_by_cached_key(|&setting| (!is_removal(setting), setting));
        settings.dedup();
        settings
    }

    /// What has to be written for one setting of `now` to meet `goal`.
    pub fn pending(&self, now: &Image, goal: &Image, setting: Setting) -> PendingWrites {
        let (has, wants) = (now.cell(setting), goal.cell(setting));
        if has == wants {
            return PendingWrites::default();
        }
        let default_drops = || goal.get(Setting::Default, 0) == Some(Value::Drop);
        let suffices = |has: Option<Value>, wants: Value| match (has, wants) {
            (Some(Value::Default), Value::Drop) => !goal.is_exact && default_drops(),
            _ => has == Some(wants),
        };
        if !self.is_per_input(setting) {
            let wanted = wants.common.filter(|&value| !suffices(has.common, value));
            return PendingWrites {
                copies: Vec::from_iter(wanted.map(|it| (None, it))),
                broadcast: None,
            };
        }
        let mut pending = PendingWrites::default();
        let mut saving = -1;
        for input in self.ports.iter() {
            let Some(mut value) = wants.get(input) else { continue };
            // The filter keeps the outputs that other software has allowed.
            if let (Setting::Filter, Some(Value::Ports(old)), Value::Ports(new)) =
                (setting, has.get(input), value)
                && !goal.is_exact
            {
                value = Value::Ports(old.union(new));
            }
            let is_pending = !suffices(has.get(input), value);
            if is_pending {
                pending.copies.push((Some(input), value));
            }
            saving += i32::from(is_pending) - i32::from(Some(value) != wants.common);
        }
        if saving > 0 && self.can_broadcast(now, setting) {
            pending.broadcast = wants.common;
        }
        pending
    }

    /// Whether a broadcast write is safe. An entry lands in different places on ports whose modes
    /// or local domains differ, and the local domain's own entry lands in the table of low bytes.
    pub(super) fn can_broadcast(&self, now: &Image, setting: Setting) -> bool {
        let is_uniform = |setting: Setting| {
            let (cell, first) = (now.cell(setting), self.first_input());
            self.ports.iter().all(|input| cell.get(input) == cell.get(first))
        };
        match setting {
            Setting::Filter | Setting::SelfMulticast => false,
            Setting::Mode => self.driver.can_broadcast_mode(),
            Setting::Entry(_) | Setting::Domain(_) => {
                let is_flat = now.get(Setting::Mode, self.first_input()) == Some(Value::Flat);
                let local = now.get(Setting::LocalDomain, self.first_input());
                let is_hidden =
                    self.driver.side_effect(Setting::LocalDomain, local) == Some(setting);
                is_uniform(Setting::Mode)
                    && (is_flat || is_uniform(Setting::LocalDomain))
                    && !is_hidden
            }
            _ => true,
        }
    }

    /// Whether a table entry of `goal` may be written yet. It needs its final address, and must not
    /// overwrite an association that the chip may be keeping in it.
    pub fn is_ready_for(
        &self,
        now: &Image,
        goal: &Image,
        setting: Setting,
        copy: Option<Port>,
    ) -> bool {
        let input = copy.unwrap_or(self.first_input());
        let is_final = |setting: Setting| {
            goal.get(setting, input).is_none_or(|value| now.get(setting, input) == Some(value))
        };
        if let Setting::Entry(id) = setting {
            let association = Setting::Association(id);
            let is_kept_here = self.driver.side_effect(association, None) == Some(setting);
            if is_kept_here
                && goal.get(association, input) == Some(Value::Off)
                && !is_final(association)
            {
                return false;
            }
        }
        !setting.is_route_entry()
            || !self.entries_move_with_mode()
            || (is_final(Setting::Mode) && is_final(Setting::LocalDomain))
    }

    /// Whether any mask can become any other in one write.
    pub fn replaces_masks_whole(&self) -> bool {
        matches!(self.place(&Image::default(), Setting::Mask(0), None), Place::Word(_))
    }

    /// The accesses that give a value to one input's copy of a setting, or to all copies.
    pub fn writes(
        &self,
        now: &Image,
        setting: Setting,
        copy: Option<Port>,
        value: Value,
    ) -> Vec<Op> {
        let old = now.cell(setting).value_of(copy);
        let (old_ports, new_ports) =
            (old.and_then(Value::ports), value.ports().unwrap_or_default());
        let meaning = || self.assignment(setting, copy, value);
        match self.place(now, setting, copy) {
            Place::Word(word) => {
                let raw = self.encode_value(setting, value);
                let write = match setting {
                    Setting::Filter if old.is_some() || !now.is_exact => {
                        let changed = raw ^ old.map_or(0, |old| self.encode_value(setting, old));
                        word.register.modify(raw & changed, changed, meaning())
                    }
                    _ if word.is_shared => word.register.modify(raw, word.mask, meaning()),
                    _ => word.register.write(raw, meaning()),
                };
                word.selection(&self.show_setting(setting)).into_iter().chain([write]).collect()
            }
            Place::MaskWords(words) => {
                let added = new_ports.minus(old_ports.unwrap_or_default());
                let removed = old_ports.unwrap_or(self.ports).minus(new_ports);
                let parts =
                    |ports: PortSet| (0..words.count()).zip(ports.0).filter(|&(_, bits)| bits != 0);
                let sets = parts(added).map(|(word, bits)| words.set(word).write(bits, meaning()));
                let clears = parts(removed)
                    .map(|(word, bits)| words.clear(word).write(bits, "and no other port"));
                sets.chain(clears).collect()
            }
            Place::MaskCommands(mask) => associations::mask_writes(mask, old_ports, new_ports),
            Place::Association(id) => associations::association_writes(self, id, old, value),
        }
    }

    /// The checks that a setting holds what `now` says. There are none if `now` does not know it.
    pub fn expectations(&self, now: &Image, setting: Setting, input: Port) -> Vec<Op> {
        let Some(value) = now.get(setting, input) else { return Vec::new() };
        let (copy, ports) = (self.copy_for(setting, input), value.ports().unwrap_or_default());
        let meaning = self.assignment(setting, copy, value);
        match self.place(now, setting, copy) {
            Place::Word(word) => {
                let raw = self.encode_value(setting, value);
                let mask = match (setting, value) {
                    (Setting::Filter, _) => raw,
                    // It reads either as it should or as 0.
                    _ if self.hides(setting) => word.mask & !raw,
                    // The default port drops, so an entry that uses it is as good.
                    (Setting::Entry(_) | Setting::Domain(_), Value::Drop) => {
                        word.mask & !(raw ^ self.encode_value(setting, Value::Default))
                    }
                    _ => word.mask,
                };
                let expect = word.register.expect(raw, mask, meaning);
                word.selection(&self.show_setting(setting)).into_iter().chain([expect]).collect()
            }
            Place::MaskWords(words) => (0..words.count())
                .map(|word| words.set(word).expect(ports.0[word], self.ports.0[word], &meaning))
                .collect(),
            Place::MaskCommands(mask) => (self.linked.iter())
                .flat_map(|it| {
                    associations::mask_question(mask, it).expect(ports.contains(it), &meaning)
                })
                .collect(),
            Place::Association(id) => match value {
                Value::Mask(mask) => {
                    associations::association_question(self, id, mask).expect(true, &meaning)
                }
                // To show that there is none would take a question for every mask.
                _ => Vec::new(),
            },
        }
    }

    /// Whether a new value of `setting` leaves the route tables undefined.
    pub fn disturbs(&self, setting: Setting) -> bool {
        setting == Setting::Mode && self.entries_move_with_mode()
    }

    /// The other settings that a new value of `setting` makes undefined.
    pub fn disturbed_by(&self, now: &Image, setting: Setting) -> Vec<Setting> {
        if self.disturbs(setting) { now.table_settings().collect() } else { Vec::new() }
    }

    /// Whether `record` may change another setting too.
    pub fn has_side_effects(&self, setting: Setting) -> bool {
        self.disturbs(setting) || self.driver.has_side_effect(setting)
    }

    /// The writes that would put back what a write to `copy` replaces, as far as that is known.
    pub fn restoration(
        &self,
        now: &Image,
        setting: Setting,
        copy: Option<Port>,
    ) -> Vec<(Option<Port>, Value)> {
        let cell = now.cell(setting);
        let values = match copy {
            Some(input) => vec![(copy, cell.get(input))],
            None => {
                let exceptions = cell.exceptions.iter().map(|&(input, value)| (Some(input), value));
                [(None, cell.common)].into_iter().chain(exceptions).collect()
            }
        };
        values.into_iter().filter_map(|(copy, value)| Some((copy, value?))).collect()
    }

    /// Notes a write in an image. The value is none if the write may or may not have landed.
    pub fn record(
        &self,
        now: &mut Image,
        setting: Setting,
        copy: Option<Port>,
        value: Option<Value>,
    ) {
        let old = now.get(setting, copy.unwrap_or(self.first_input()));
        if old != value || old.is_none() {
            self.disturbed_by(now, setting).into_iter().for_each(|it| now.set(it, copy, None));
        }
        if let Some(other) = self.driver.side_effect(setting, value) {
            now.set(other, copy, None);
        }
        now.set(setting, copy, value);
        if value.is_some() {
            now.doubt.note_write(setting, copy);
        }
    }
}
