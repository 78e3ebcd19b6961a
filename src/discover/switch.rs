//! One switch's tables, as far as they have been read, and borrowing entries of them.

use std::collections::BTreeMap;

use crate::chip::{Chip, Image, Setting, Value};
use crate::device::{Op, Registers};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{IdWidth, Model, Port, PortSet};
use crate::reach::{Bus, DeviceRegisters};

/// Every multicast register of a Tsi57x may claim an ID, and each takes a read and a write.
const MOST_STEERING_STEPS: usize = 32;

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

pub(super) fn cannot_steer(bus: &DeviceRegisters<'_, '_>) -> Error {
    let cause = format!("cannot steer a request and its response through {}", bus.site);
    Diagnostic::error("unreachable", cause)
        .help("they may need the same entry; give the host a low ID with `rioroute write`")
        .into_device_error()
}

/// The old value of one input's setting.
pub(super) type Loan = (Setting, Port, Value);

pub(super) struct Switch {
    pub model: Model,
    /// Its `linked` ports are the usable ones.
    pub chip: Chip,
    /// With the borrowed entries as they are now.
    image: Image,
    /// For each of `spare_ids`, at the input that it was first met by.
    pub spare_costs: Vec<BorrowCost>,
    /// Something was changed for a while that packets may have been using.
    pub was_disturbed: bool,
    /// The inputs at which a Tsi57x's parity drop may have been lost.
    pub parity_inputs: PortSet,
    /// It hides its ports' tables, and the host's entry has been written in all of them.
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

    /// A generic-b switch may point every port at one table.
    pub fn shares_tables(&self) -> bool {
        self.chip.layout.is_some_and(|layout| layout.table_stride == 0)
    }

    /// CPS Gen1 forwards by a table for each port, but where those are is unconfirmed. Only the
    /// global one is read, and each write to it goes to them all.
    pub fn hides_tables(&self) -> bool {
        self.chip.facts.hides_port_tables
    }

    /// Stops relying on an RXS's flat mode. False if nothing relied on it.
    pub fn doubt_flat_mode(&mut self) -> bool {
        !self.chip.flat_inputs(&self.image).is_empty() && std::mem::take(&mut self.chip.trusts_flat)
    }

    /// Makes the hidden tables agree with the global one about `id`.
    pub fn sync_port_tables(&mut self, bus: &mut DeviceRegisters<'_, '_>, id: u16) -> Result<()> {
        let (setting, input) = (Setting::Entry(id & 0xff), Port::default());
        self.chip.read(bus, &mut self.image, input, [setting])?;
        self.image
            .get(setting, input)
            .map_or(Ok(()), |value| self.give_back(bus, (setting, input, value)))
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

    /// To rule an association out takes a question for every mask, which is too much for a guess.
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

    /// Sends `id` from `input` to `output`. Each loan is noted before its write begins.
    pub fn steer(
        &mut self,
        bus: &mut DeviceRegisters<'_, '_>,
        (input, output): (Port, Port),
        id: u16,
        loans: &mut Vec<Loan>,
    ) -> Result<()> {
        self.learn(bus, input, &[id])?;
        if self.exit(input, id) == Some(output) {
            return Ok(());
        }
        self.was_disturbed |= !self.is_idle(input, id);
        for _ in 0..MOST_STEERING_STEPS {
            match self.chip.steer(&self.image, (input, output), id, true) {
                Ok(None) => return Ok(()),
                Ok(Some((setting, value))) => {
                    loans.extend(self.image.get(setting, input).map(|old| (setting, input, old)));
                    self.note_parity(setting, input);
                    let writes = self.writes((setting, input, value));
                    self.record((setting, input, value));
                    bus.wire.perform(bus.site, writes)?;
                    self.confirm(bus, setting, input)?;
                }
                Err(setting) => self.chip.read(bus, &mut self.image, input, [setting])?,
            }
        }
        Err(cannot_steer(bus))
    }

    /// After a failure it can be called again.
    pub fn give_back(&mut self, bus: &mut DeviceRegisters<'_, '_>, loan: Loan) -> Result<()> {
        bus.wire.perform(bus.site, self.writes(loan))?;
        self.record(loan);
        self.confirm(bus, loan.0, loan.1)
    }

    /// IDT's library drops an ID by an entry of inverted parity, which reads as "use the default
    /// port" (`Tsi57x_RT.c`). The two differ only while there is a default port.
    fn note_parity(&mut self, setting: Setting, input: Port) {
        let is_unsure = self.chip.default_entry_may_drop()
            && self.image.get(setting, input) == Some(Value::Default)
            && self.image.get(Setting::Default, input) != Some(Value::Drop);
        if is_unsure {
            self.parity_inputs.insert(input);
        }
    }

    fn writes(&self, (setting, input, value): Loan) -> Vec<Op> {
        self.chip.writes(&self.image, setting, self.chip.copy_for(setting, input), value)
    }

    fn record(&mut self, (setting, input, value): Loan) {
        let is_shared = self.shares_tables() && setting != Setting::Mode;
        let copy = self.chip.copy_for(setting, input).filter(|_| !is_shared);
        self.chip.record(&mut self.image, setting, copy, Some(value));
    }

    fn confirm(
        &self,
        bus: &mut DeviceRegisters<'_, '_>,
        setting: Setting,
        input: Port,
    ) -> Result<()> {
        bus.wire.confirm(bus.site, &|| self.chip.expectations(&self.image, setting, input))
    }
}
