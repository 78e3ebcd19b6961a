//! One switch's tables, as far as they have been read, and what it would cost to borrow from them.

use std::collections::BTreeMap;

use crate::chip::{Chip, Image, Setting, Value};
use crate::device::Registers;
use crate::error::Result;
use crate::fabric::{IdWidth, Model, Port, PortSet};
use crate::reach::{Assignment, DeviceRegisters, SwitchTables};

/// The IDs whose entries requests may borrow, the best first. With 16 bits the all-ones ID can
/// share its entry with a domain in use, or lie beyond a flat table.
pub(super) fn spare_ids(width: IdWidth) -> &'static [u16] {
    if width == IdWidth::Dev8 { &[0xff] } else { &[0xffff, 0xefff, 0x01ff] }
}

/// What it costs to borrow an ID's entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BorrowCost {
    None,
    /// Packets may be using it.
    Diverts,
    /// Our responses need the same entry.
    CutsUsOff,
}

/// A switch that has been found.
pub(super) struct Switch {
    pub model: Model,
    /// The chip, whose `linked` ports are the usable ones.
    pub chip: Chip,
    /// What it is known to hold, borrowed entries included.
    image: Image,
    /// The cost of borrowing each of `spare_ids`, at the input that it was first met by.
    pub spare_costs: Vec<BorrowCost>,
    /// Whether something was changed for a while that packets may have been using.
    pub was_disturbed: bool,
    /// The inputs at which a Tsi57x's parity drop may have been lost.
    pub parity_inputs: PortSet,
    /// Whether the host's entry has been written to all of its hidden port tables.
    pub has_synced_port_tables: bool,
}

impl Switch {
    pub fn new(model: Model, chip: Chip) -> Self {
        let (image, spare_costs, parity_inputs) = Default::default();
        Self {
            model,
            chip,
            image,
            spare_costs,
            was_disturbed: false,
            parity_inputs,
            has_synced_port_tables: false,
        }
    }

    /// Whether every port uses one table, as on some generic-b switches.
    pub fn shares_tables(&self) -> bool {
        self.chip.layout.is_some_and(|layout| layout.table_stride == 0)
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
        self.spare_costs = self.as_if_unicast(|switch| {
            switch.learn(bus, entrance, spares)?;
            Ok(spares.iter().map(|&id| switch.cost_of_spare(entrance, id, host_id)).collect())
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
        self.image.defaults.associations = Some(Value::Off);
        let outcome = guess(self);
        self.image.defaults.associations = None;
        outcome
    }

    fn cost_of_spare(&self, input: Port, id: u16, host_id: u16) -> BorrowCost {
        let entry = |input: Port, id: u16| self.chip.entry_for(&self.image, input, id).ok();
        let is_shared = |setting: Setting| match setting {
            Setting::Entry(_) | Setting::Domain(_) => {
                self.shares_tables() || !self.chip.is_per_input(setting)
            }
            _ => setting == Setting::Default,
        };
        // The inputs of a Tsi57x need not agree on their mode.
        let is_hosts = |setting: Setting| {
            self.chip.linked.iter().any(|it| entry(it, host_id) == Some(setting))
        };
        if entry(input, id).is_some_and(|setting| is_shared(setting) && is_hosts(setting)) {
            BorrowCost::CutsUsOff
        } else if self.is_idle(input, id) {
            BorrowCost::None
        } else {
            BorrowCost::Diverts
        }
    }

    /// Whether no packet can depend on the entry that `id` selects at `input`.
    pub fn is_idle(&self, input: Port, id: u16) -> bool {
        let Ok(decision) = self.chip.lookup(&self.image, input, id) else { return false };
        let mut outputs = decision.action.outputs().intersection(self.chip.linked);
        if self.chip.is_per_input(decision.entry) && !self.shares_tables() {
            outputs = outputs.without(input);
        }
        let is_nobodys = id == self.chip.width.all_ones() && self.chip.entries_are_ids();
        decision.entry != Setting::Mode && (is_nobodys || outputs.is_empty())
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
        let inputs_share_table = self.shares_tables();
        SwitchTables { name: "", chip: &self.chip, image: &mut self.image, inputs_share_table }
    }
}
