//! The survey's step that reads a switch's tables, as far as finding the way on needs them.

use super::Session;
use crate::chip::{Image, Lookup, Setting, Value};
use crate::device::read_layout;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, PortSet, TableLayout};
use crate::reach::Assignment;

impl Session<'_, '_> {
    /// Reads a switch's entries for the assigned IDs, the host's present ID and the spare one.
    pub(super) fn read_tables(&mut self, switch: Device) -> Result<()> {
        if self.nav.chip(switch).flat_mode_is_unconfirmed() {
            self.make_hierarchical(switch)?;
        }
        if self.nav.chip(switch).facts.hides_port_tables
            && self.may_write(switch)
            && !self.has_port_tables_in_step(switch)?
        {
            self.nav.learn(switch, |chip, bus, image| chip.copy_table_to_ports(bus, image))?;
        }
        if self.may.borrow {
            let inputs = self.unproven_inputs(switch);
            self.doubt_entries(switch, inputs);
        }
        let own_ids = [self.nav.host_id(), self.nav.spare_id()];
        let ids: Vec<u16> = self.nav.chip(switch).assigned_ids().chain(own_ids).collect();
        self.nav.learn(switch, |chip, bus, image| chip.read_ids(bus, image, &ids))
    }

    /// Reads the rest of a switch that is to be changed to `wanted`. One that rioroute did not set
    /// up may hold anything, so it is read whole even with `assigned_only`.
    pub(super) fn read_for_change(&mut self, switch: Device, wanted: &Image) -> Result<()> {
        if !self.options.assigned_only || !self.observed.was_ours(switch) {
            return self.nav.learn(switch, |chip, bus, image| chip.read_all(bus, image, wanted));
        }
        self.note_assigned_only();
        // An earlier run may have led any of these IDs to a switch. It does so on all inputs alike,
        // and an entry that forwards on one input is then read on the others.
        let ids = self.nav.switch_ids().all();
        self.nav.learn(switch, |chip, bus, image| chip.read_on_first_input(bus, image, &ids))?;
        self.nav.learn(switch, |chip, bus, image| chip.read_assigned_for_change(bus, image, wanted))
    }

    /// Reads the rest of a switch that is to be compared with `wanted`.
    pub(super) fn read_for_comparison(&mut self, switch: Device, wanted: &Image) -> Result<()> {
        if !self.options.assigned_only {
            return self.nav.learn(switch, |chip, bus, image| chip.read_all(bus, image, wanted));
        }
        self.note_assigned_only();
        self.nav.learn(switch, |chip, bus, image| chip.read_assigned(bus, image))
    }

    /// Warns, once, that the entries of unassigned IDs were left unread.
    fn note_assigned_only(&mut self) {
        let warning = assigned_only_warning();
        if !self.observed.warnings.contains(&warning) {
            self.observed.warnings.push(warning);
        }
    }

    /// By switch: the lookup that it has, if it `is_kept` and has a choice. Empty if none has.
    pub(super) fn lookups_in_use(&self, is_kept: impl Fn(Device) -> bool) -> Vec<Option<Lookup>> {
        let in_use = |it: Device| match is_kept(it) {
            true => self.nav.chip(it).lookup_in_use(self.nav.image(it)),
            false => None,
        };
        let lookups: Vec<Option<Lookup>> = self.nav.fabric().switches().map(in_use).collect();
        if lookups.iter().any(Option::is_some) { lookups } else { Vec::new() }
    }

    /// Whether the tables that a switch's ports forward by are known to equal its global one.
    fn has_port_tables_in_step(&mut self, switch: Device) -> Result<bool> {
        // A tag that the file gives proves nothing: `discover` may have copied it from another tool.
        if !self.observed.was_ours(switch) || self.nav.fabric().node(switch).tag_is_given {
            return Ok(false);
        }
        self.unconfirmed_inputs(switch).map(|inputs| inputs.is_empty())
    }

    /// As `Chip::read_unconfirmed_inputs`.
    pub(super) fn unconfirmed_inputs(&mut self, switch: Device) -> Result<PortSet> {
        let mut inputs = PortSet::default();
        if self.nav.chip(switch).facts.hides_port_tables {
            let assigned_only = self.options.assigned_only;
            self.nav.learn(switch, |chip, bus, image| {
                chip.read_assigned(bus, image)?;
                if !assigned_only {
                    chip.read(bus, image, 0, (0..=0xff).map(Setting::Entry))?;
                }
                chip.read_unconfirmed_inputs(bus, image).map(|found| inputs = found)
            })?;
        }
        Ok(inputs)
    }

    /// Takes a switch's layout from its routing table block, which is at `block`. Returns whether
    /// that was seen to differ from the described one.
    pub(super) fn adopt_layout(&mut self, switch: Device, block: u32) -> Result<bool> {
        let (fabric, described) = (self.nav.fabric(), self.nav.fabric().switch(switch));
        self.nav.chip_mut(switch).layout = described.layout.map(|it| TableLayout { block, ..it });
        if !self.make_hierarchical(switch)? {
            return Ok(false);
        }
        let count = described.ports.port_count();
        let layout = self.nav.with_registers(switch, |bus| read_layout(bus, block, count))?;
        let is_shared = |it: &TableLayout| it.table_stride == 0 || it.mask_stride == 0;
        let Some(layout) = layout.filter(|it| !is_shared(it) || !described.per_port_tables) else {
            let name = fabric.name(switch);
            let cause = format!(
                "`{name}` does not report a route table for each port, at evenly spaced addresses"
            );
            return Err(Diagnostic::error("wrong-chip", cause)
                .help("if its ports share a table, add `tables = \"shared\"`")
                .into_verdict());
        };
        self.nav.chip_mut(switch).set_layout(layout);
        Ok(Some(layout) != described.layout)
    }

    /// Puts every port in hierarchical mode, if the switch may be written. Returns whether all are
    /// in it. Unless they agree, a broadcast write is undefined (RapidIO 4.1 Part 3, §3.7).
    fn make_hierarchical(&mut self, switch: Device) -> Result<bool> {
        let (setting, value) = (Setting::Mode, Value::Hierarchical);
        self.nav.learn(switch, |chip, bus, image| {
            chip.ports.iter().try_for_each(|input| chip.read(bus, image, input, [setting]))
        })?;
        let mut inputs = self.nav.chip(switch).ports.iter();
        let is_so = inputs.all(|input| self.nav.image(switch).get(setting, input) == Some(value));
        if !is_so && self.may_write(switch) {
            self.nav.change(switch, Assignment { setting, copy: None, value })?;
            return Ok(true);
        }
        Ok(is_so)
    }
}

pub(crate) fn assigned_only_warning() -> Diagnostic {
    Diagnostic::warning("assigned-only", "only the entries of assigned IDs were read")
        .note("this is no fault, but an entry that forwards an unassigned ID, such as that of a removed endpoint, was not looked for")
        .help("leave out --assigned-only to have every entry read")
}
