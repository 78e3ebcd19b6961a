//! One switch's tables, as far as they have been read.

use std::collections::{BTreeMap, BTreeSet};

use super::cost::{Spare, spare_ids};
use crate::chip::{Chip, Image, Setting, Value};
use crate::device::Registers;
use crate::error::Result;
use crate::fabric::{Model, Port, PortSet};
use crate::reach::{Assignment, DeviceRegisters, SwitchTables};

/// A switch that has been found.
pub(super) struct Switch {
    pub model: Model,
    /// The chip, whose `linked` ports are the usable ones.
    pub chip: Chip,
    /// What it is known to hold, borrowed entries included.
    pub image: Image,
    pub is_read_whole: bool,
    /// Whether its tables look random, as they can be after power-up, so that no traffic uses them.
    pub holds_garbage: bool,
    /// One for each of `spare_ids`.
    pub spares: Vec<Spare>,
    /// The entries that have been written for the sake of their parity, with their inputs.
    rewritten: BTreeSet<(Setting, Port)>,
    /// Whether something was changed for a while that packets may have been using.
    pub was_disturbed: bool,
    /// The inputs at which a Tsi57x's parity drop may have been lost.
    pub parity_inputs: PortSet,
    /// Whether the host's entry has been written to all of its hidden port tables.
    pub has_synced_port_tables: bool,
}

impl Switch {
    pub fn new(model: Model, chip: Chip) -> Self {
        let (image, spares, rewritten, parity_inputs) = Default::default();
        Self {
            model,
            chip,
            image,
            is_read_whole: false,
            holds_garbage: false,
            spares,
            rewritten,
            was_disturbed: false,
            parity_inputs,
            has_synced_port_tables: false,
        }
    }

    /// Whether its ports forward by tables that cannot be read.
    pub fn hides_tables(&self) -> bool {
        self.chip.facts.hides_port_tables
    }

    /// Stops relying on an unconfirmed flat mode. False if nothing relied on it.
    pub fn doubt_flat_mode(&mut self) -> bool {
        !self.chip.flat_inputs(&self.image).is_empty() && std::mem::take(&mut self.chip.trusts_flat)
    }

    /// Makes the hidden tables agree with the global one about `id`.
    pub fn sync_port_tables(&mut self, bus: &mut DeviceRegisters<'_, '_>, id: u16) -> Result<()> {
        let (setting, input) = (Setting::Entry(id & 0xff), Port::default());
        self.chip.read(bus, &mut self.image, input, [setting])?;
        let Some(value) = self.image.get(setting, input) else { return Ok(()) };
        self.tables().write(bus.wire, bus.site.target, Assignment { setting, copy: None, value })
    }

    /// Whether the entry that sends `id` on from `input` may yet drop it. A Tsi57x entry that has not
    /// been written since power-up may have bad parity (Tsi578 user manual, pp. 38 and 50).
    pub fn doubts_entry(&self, input: Port, id: u16) -> bool {
        let is_unwritten = |entry: Setting| {
            matches!(entry, Setting::Entry(_) | Setting::Domain(_))
                && !self.rewritten.contains(&(entry, input))
        };
        self.chip.default_entry_may_drop()
            && self.exit(input, id).is_some()
            && self.entry(input, id).is_some_and(is_unwritten)
    }

    /// Writes an entry that is in doubt with the value that it has.
    pub fn rewrite_entry(
        &mut self,
        bus: &mut DeviceRegisters<'_, '_>,
        input: Port,
        id: u16,
    ) -> Result<()> {
        let (true, Some(setting), Some(port)) =
            (self.doubts_entry(input, id), self.entry(input, id), self.exit(input, id))
        else {
            return Ok(());
        };
        let same = Assignment { setting, copy: Some(input), value: Value::Port(port) };
        self.tables().write(bus.wire, bus.site.target, same)?;
        self.trust_entry(input, id);
        Ok(())
    }

    /// Notes that the entry for `id` has been written.
    pub fn trust_entry(&mut self, input: Port, id: u16) {
        self.rewritten.extend(self.entry(input, id).map(|entry| (entry, input)));
    }

    /// Whether all that decides where `id` goes from `input` has been read.
    pub fn knows(&self, input: Port, id: u16) -> bool {
        self.chip.lookup(&self.image, input, id).is_ok()
    }

    pub fn exit(&self, input: Port, id: u16) -> Option<Port> {
        self.chip.sure_exit(&self.image, input, id)
    }

    /// Reads what decides where responses go, and what borrowing each spare ID would cost.
    pub fn survey(
        &mut self,
        bus: &mut DeviceRegisters<'_, '_>,
        entrance: Port,
        host_id: u16,
    ) -> Result<()> {
        self.chip.read_ids(bus, &mut self.image, &[host_id])?;
        // Where a multicast register claims the ID, that has not read the mode.
        if self.chip.entries_move_with_mode() {
            for input in self.chip.linked.iter() {
                self.chip.read(bus, &mut self.image, input, [Setting::Mode])?;
            }
        }
        let spares = spare_ids(self.chip.width);
        if self.hides_tables() {
            self.sync_port_tables(bus, spares[0])?;
        }
        self.spares = self.as_if_unicast(|switch| {
            switch.chip.read_ids(bus, &mut switch.image, spares)?;
            Ok(spares.iter().map(|&id| switch.judge_spare(entrance, id, host_id)).collect())
        })?;
        Ok(())
    }

    pub fn learn(&mut self, bus: &mut dyn Registers, input: Port, ids: &[u16]) -> Result<()> {
        let mut chip = self.chip.clone();
        chip.linked = PortSet::from_iter([input]);
        chip.read_ids(bus, &mut self.image, ids)
    }

    /// Sorts IDs by the port that their entries name. Multicast may yet claim any of them.
    pub fn likely_exits(
        &mut self,
        bus: &mut dyn Registers,
        input: Port,
        ids: &[u16],
    ) -> Result<BTreeMap<Port, Vec<u16>>> {
        self.as_if_unicast(|switch| {
            switch.learn(bus, input, ids)?;
            let mut exits: BTreeMap<Port, Vec<u16>> = BTreeMap::new();
            for (exit, id) in ids.iter().filter_map(|&id| Some((switch.exit(input, id)?, id))) {
                exits.entry(exit).or_default().push(id);
            }
            Ok(exits)
        })
    }

    /// Runs `guess` as if no ID had an association. To rule one out takes a question for every
    /// mask, which is too much for a guess.
    fn as_if_unicast<T>(&mut self, guess: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let known = self.image.defaults.associations.replace(Value::Off);
        let outcome = guess(self);
        self.image.defaults.associations = known;
        outcome
    }

    /// Notes that an entry which held `old` has been borrowed. One that reads as "use the default
    /// port" may have dropped instead, which differs only while there is a default port.
    pub fn note_parity(&mut self, input: Port, old: Value) {
        let has_default_port = self.image.get(Setting::Default, input) != Some(Value::Drop);
        if self.chip.default_entry_may_drop() && old == Value::Default && has_default_port {
            self.parity_inputs.insert(input);
        }
    }

    pub fn tables(&mut self) -> SwitchTables<'_> {
        SwitchTables { name: "", chip: &self.chip, image: &mut self.image }
    }
}
