//! Taking stock of a device that has answered: its lock, its register blocks, its ports.

use super::session::{Found, Intent, Session};
use crate::chip::{Setting, Value, port_driver};
use crate::device::{Blocks, PORT_BARS, Serial, id_in, lock, read_layout, register, set_tag};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, End, TableLayout};
use crate::regs::standard::{BaseDeviceId, GeneralControl};

impl Session<'_, '_> {
    /// Locks a device, and reads its state. Applying also clears what would bar the way on.
    pub(super) fn read_device(&mut self, device: Device, tag: u32) -> Result<()> {
        let fabric = self.nav.fabric;
        self.deal_with_lock(device)?;
        if !fabric.is_switch(device) || fabric.switch(device).model.identity.is_none() {
            self.adopt_blocks(device)?;
        }
        let serial = self.nav.serials[device.index()];
        let mut found = Found {
            tag,
            tag_now: tag,
            general: self.read(device, serial.general())?,
            ..Found::default()
        };
        if !fabric.is_switch(device) {
            found.id = id_in(fabric.width, self.read(device, register!(BaseDeviceId))?);
        }
        let is_ours_to_set = self.intent == Intent::Apply && self.is_in_scope(device);
        for channel in fabric.outputs(device) {
            let port = fabric.tail(channel).port;
            let mut state = self.with_registers(device, |bus| {
                port_driver(fabric, device).read_port(bus, serial, port)
            })?;
            let may_unbar = is_ours_to_set
                || (self.intent == Intent::Apply && self.is_in_scope(fabric.head(channel).device));
            if state.is_barred() && may_unbar && !self.skipped.cuts(channel) {
                self.nav
                    .configure(device, serial.control(port).modify(0, PORT_BARS, "no lockout"))?;
                state = state.unbarred();
            }
            found.ports.push(state);
        }
        // With its tag a switch is known if a second path leads to it. Discovered stays clear
        // until its tables are written, so that a later run does not trust them too soon.
        if is_ours_to_set && fabric.is_switch(device) && tag != fabric.node(device).tag {
            self.nav.configure(
                device,
                serial.general().modify(0, GeneralControl::DISCOVERED, "not yet set up"),
            )?;
            self.nav.configure(device, set_tag(fabric, device))?;
            found.tag_now = fabric.node(device).tag;
        }
        self.found[device.index()] = Some(found);
        Ok(())
    }

    /// With one switch named, only it and its endpoints are written.
    pub(super) fn is_in_scope(&self, device: Device) -> bool {
        let fabric = self.nav.fabric;
        let Some(only) = self.options.plan.switch.as_ref().and_then(|name| fabric.find(name))
        else {
            return true;
        };
        device == only
            || (!fabric.is_switch(device)
                && fabric.outputs(device).any(|it| fabric.head(it).device == only))
    }

    fn deal_with_lock(&mut self, device: Device) -> Result<()> {
        let fabric = self.nav.fabric;
        let (name, host_id, wait) =
            (fabric.name(device), fabric.id(fabric.host), self.options.lock_wait);
        // Even a read goes through a selector on these, which another host may be relying on.
        let has_selectors =
            self.nav.chips.get(device.index()).is_some_and(|chip| chip.reads_through_selectors());
        if self.intent == Intent::Unlock {
            if let Some(holder) = self.with_registers(device, lock::holder)? {
                self.with_registers(device, |bus| lock::release(bus, name, holder))?;
                self.freed.push((device, holder));
            }
        } else if !self.nav.is_hopeful || has_selectors {
            self.locked.push(device);
            self.with_registers(device, |bus| lock::take(bus, name, host_id, wait))?;
        }
        if let Some(may_borrow) = self.nav.may_borrow.get_mut(device.index()) {
            *may_borrow = !self.nav.is_hopeful;
        }
        Ok(())
    }

    /// Where a device says that its registers are counts for more than the description does.
    fn adopt_blocks(&mut self, device: Device) -> Result<()> {
        let (fabric, blocks) = (self.nav.fabric, self.with_registers(device, Blocks::read)?);
        let described = self.nav.serials[device.index()];
        let serial = blocks.serial.map_or(described, |(block, stride)| Serial { block, stride });
        self.nav.serials[device.index()] = serial;
        let mut differs = fabric
            .linked_ports(device)
            .iter()
            .any(|it| serial.status(it).offset != described.status(it).offset);
        let chip = self.nav.chips.get_mut(device.index()).filter(|it| it.reports_its_layout());
        if let (Some(layout), Some(block)) =
            (chip.and_then(|it| it.layout.as_mut()), blocks.routing_table)
        {
            let described = *layout;
            layout.block = block;
            differs |=
                self.make_hierarchical(device)? && self.adopt_layout(device, block)? != described;
        }
        if differs {
            let cause = format!(
                "the registers of `{}` are not where the fabric file says",
                fabric.name(device)
            );
            let remedy = "a compiled script needs `lp_serial`, `register_map` and `layout` as `rioroute discover` prints them";
            self.warnings.push(Diagnostic::warning("register-blocks", cause).help(remedy));
        }
        Ok(())
    }

    fn adopt_layout(&mut self, switch: Device, block: u32) -> Result<TableLayout> {
        let (fabric, described) = (self.nav.fabric, self.nav.fabric.switch(switch));
        let count = described.ports.iter().last().map_or(0, |last| last + 1);
        let layout = self.with_registers(switch, |bus| read_layout(bus, block, count))?;
        let is_shared = |it: &TableLayout| it.table_stride == 0 || it.mask_stride == 0;
        let Some(layout) = layout.filter(|it| !is_shared(it) || !described.per_port_tables) else {
            let cause = format!(
                "the tables of `{}` are not one for each port, evenly spaced",
                fabric.name(switch)
            );
            return Err(Diagnostic::error("wrong-chip", cause)
                .help("if its ports share a table, add `tables = \"shared\"`")
                .into_verdict());
        };
        self.nav.chips[switch.index()].set_layout(layout);
        Ok(layout)
    }

    /// Whether every port is in that mode, which only applying may bring about. Unless all
    /// agree, a broadcast write is undefined (RapidIO 4.1 Part 3, §3.7).
    fn make_hierarchical(&mut self, switch: Device) -> Result<bool> {
        self.nav.learn(switch, |chip, bus, image| {
            chip.ports.iter().try_for_each(|input| chip.read(bus, image, input, [Setting::Mode]))
        })?;
        let (chip, image) = (&self.nav.chips[switch.index()], &self.nav.images[switch.index()]);
        let is_so = chip
            .ports
            .iter()
            .all(|input| image.get(Setting::Mode, input) == Some(Value::Hierarchical));
        let may_change = self.intent == Intent::Apply && self.is_in_scope(switch);
        if !is_so && may_change {
            self.nav.change(switch, Setting::Mode, None, Value::Hierarchical)?;
        }
        Ok(is_so || may_change)
    }

    pub(super) fn read_tables(&mut self, switch: Device) -> Result<()> {
        if self.nav.chips[switch.index()].flat_mode_is_unconfirmed() {
            self.make_hierarchical(switch)?;
        }
        let is_opaque = self.nav.chips[switch.index()].facts.hides_port_tables;
        // A tag that the file gives may be another tool's, as `discover` found it.
        let is_level = self.was_ours(switch) && !self.nav.fabric.node(switch).tag_is_given;
        if is_opaque && self.intent == Intent::Apply && self.is_in_scope(switch) && !is_level {
            self.nav.learn(switch, |chip, bus, image| chip.copy_table_to_ports(bus, image))?;
        }
        let ids: Vec<u16> = self.nav.chips[switch.index()]
            .assigned_ids()
            .chain([self.nav.host_id, self.nav.spare_id])
            .collect();
        self.nav.learn(switch, |chip, bus, image| chip.read_ids(bus, image, &ids))
    }

    pub(super) fn reread_status(&mut self, end: End) -> Result<()> {
        let status =
            self.read(end.device, self.nav.serials[end.device.index()].status(end.port))?;
        let ports = self.found[end.device.index()].iter_mut().flat_map(|found| &mut found.ports);
        ports.filter(|state| state.port == end.port).for_each(|state| state.status = status);
        Ok(())
    }
}
