//! Reading a device that has answered: its lock, its register blocks, its ID and its ports.

use super::Session;
use super::difference::{Difference, Kind};
use super::observed::DeviceState;
use super::permissions::Locking;
use crate::chip::port_driver;
use crate::device::{
    Blocks, PORT_BARS, PortState, RESPONSE_TIMEOUT, Serial, id_in, lock, register, set_id, set_tag,
};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, End};
use crate::regs::standard::{BaseDeviceId, ComponentTag, GeneralControl, ResponseTimeout};

impl Session<'_, '_> {
    /// Reads the host, and lets it send if that is permitted. Returns whether it was already in
    /// service, so that the tables can be expected to lead back to it.
    pub(super) fn visit_host(&mut self) -> Result<bool> {
        let (fabric, host) = (self.nav.fabric(), self.nav.fabric().host);
        let tag = self.nav.read(host, register!(ComponentTag))?;
        let &DeviceState { id, has_master_enable, .. } = self.read_device(host, tag)?;
        let can_send = id != fabric.width.all_ones() && has_master_enable;
        self.nav.assume_host_id(id);
        if self.may.write || (self.may.lock == Locking::FreeAll && !can_send) {
            let is_running = can_send && (id == fabric.id(host) || self.observed.was_ours(host));
            return self.let_host_send(is_running).map(|()| is_running);
        }
        if !can_send {
            let what = "it cannot send, as it has no ID or no Master Enable; nothing else was read";
            self.observed.differences.push(Difference::of(Kind::Host, fabric, host, what));
            self.observed.host_can_send = false;
        }
        Ok(can_send)
    }

    fn let_host_send(&mut self, is_running: bool) -> Result<()> {
        let (fabric, host) = (self.nav.fabric(), self.nav.fabric().host);
        let serial = self.nav.serial(host);
        if !is_running {
            self.nav.configure(host, set_id(fabric.width, fabric.id(host)))?;
            self.nav.assume_host_id(fabric.id(host));
        }
        if ResponseTimeout(self.nav.read(host, serial.timeout())?).timeout() > RESPONSE_TIMEOUT {
            self.nav.configure(host, serial.shorten_timeout())?;
        }
        let sender = GeneralControl::MASTER_ENABLE;
        self.nav.configure(host, serial.general().modify(sender, sender, "Master Enable"))?;
        self.host_entries = self.nav.journal().entries().len();
        Ok(())
    }

    /// Locks a device and reads all of its state but its tables. With permission to write, it also
    /// clears what would bar the way on.
    pub(super) fn read_device(&mut self, device: Device, tag: u32) -> Result<&DeviceState> {
        let fabric = self.nav.fabric();
        self.deal_with_lock(device)?;
        if !fabric.is_switch(device) || fabric.switch(device).model.identity.is_none() {
            self.adopt_blocks(device)?;
        }
        let general = GeneralControl(self.nav.read(device, self.nav.serial(device).general())?);
        let id = match fabric.is_switch(device) {
            true => 0,
            false => id_in(fabric.width, self.nav.read(device, register!(BaseDeviceId))?),
        };
        let ports =
            fabric.outputs(device).map(|link| self.read_port(link)).collect::<Result<_>>()?;
        let tag_now = match fabric.is_switch(device) && self.may_write(device) {
            true => self.give_tag(device, tag)?,
            false => tag,
        };
        let state = DeviceState {
            tag,
            tag_now,
            id,
            is_discovered: general.discovered(),
            has_master_enable: general.master_enable(),
            ports,
        };
        Ok(self.observed.devices[device.index()].insert(state))
    }

    /// Reads the port that a channel leaves from, and unbars it if either end may be written.
    fn read_port(&mut self, channel: Channel) -> Result<PortState> {
        let fabric = self.nav.fabric();
        let End { device, port } = fabric.tail(channel);
        let (driver, serial) = (port_driver(fabric, device), self.nav.serial(device));
        let mut state =
            self.nav.with_registers(device, |bus| driver.read_port(bus, serial, port))?;
        let may_unbar = self.may_write(device) || self.may_write(fabric.head(channel).device);
        if !state.routes_maintenance && may_unbar && !self.observed.skipped.cuts(channel) {
            // This is not rolled back, as that could cut off a device that is still locked.
            self.nav.perform(device, Vec::from_iter(driver.route_maintenance(port)))?;
            state.routes_maintenance = true;
        }
        if !state.is_barred() || !may_unbar || self.observed.skipped.cuts(channel) {
            return Ok(state);
        }
        self.nav.configure(device, serial.control(port).modify(0, PORT_BARS, "no lockout"))?;
        Ok(state.unbarred())
    }

    /// Gives a switch its tag, by which it is known if a second path leads to it. Discovered stays
    /// clear until its tables are written, so that a later run does not trust them too soon.
    fn give_tag(&mut self, switch: Device, found: u32) -> Result<u32> {
        let (fabric, general) = (self.nav.fabric(), self.nav.serial(switch).general());
        if found != fabric.node(switch).tag {
            self.nav.configure(
                switch,
                general.modify(0, GeneralControl::DISCOVERED, "not yet set up"),
            )?;
            self.nav.configure(switch, set_tag(fabric, switch))?;
        }
        Ok(fabric.node(switch).tag)
    }

    fn deal_with_lock(&mut self, device: Device) -> Result<()> {
        let fabric = self.nav.fabric();
        let has_selectors =
            fabric.is_switch(device) && self.nav.chip(device).reads_through_selectors();
        match self.may.lock {
            Locking::OnlyForSelectors if !has_selectors => {}
            Locking::OnlyForSelectors | Locking::EveryDevice => {
                self.nav.lock(device, self.options.lock_wait)?
            }
            Locking::FreeAll => {
                if let Some(holder) = self.nav.with_registers(device, lock::holder)? {
                    self.nav.with_registers(device, |bus| {
                        lock::release(bus, fabric.name(device), holder)
                    })?;
                    self.freed.push((device, holder));
                }
            }
        }
        self.nav.allow_borrowing(device, self.may.borrow);
        Ok(())
    }

    /// Follows a device's own pointers to its registers, which count for more than the description.
    fn adopt_blocks(&mut self, device: Device) -> Result<()> {
        let (fabric, blocks) = (self.nav.fabric(), self.nav.with_registers(device, Blocks::read)?);
        let described = self.nav.serial(device);
        let serial = blocks.serial.map_or(described, |(block, stride)| Serial { block, stride });
        self.nav.set_serial(device, serial);
        let mut ports = fabric.linked_ports(device).iter();
        let mut differs = ports.any(|it| serial.status(it).offset != described.status(it).offset);
        if fabric.is_switch(device)
            && self.nav.chip(device).facts.reports_its_layout()
            && let Some(block) = blocks.routing_table
        {
            differs |= self.adopt_layout(device, block)?;
        }
        if differs {
            let cause = format!(
                "the registers of `{}` are not where the fabric file says",
                fabric.name(device)
            );
            let remedy = "a compiled script needs `lp_serial`, `register_map` and `layout` as `rioroute discover` prints them";
            self.observed.warnings.push(Diagnostic::warning("register-blocks", cause).help(remedy));
        }
        Ok(())
    }

    pub(super) fn reread_status(&mut self, end: End) -> Result<()> {
        let status = self.nav.read(end.device, self.nav.serial(end.device).status(end.port))?;
        let ports =
            self.observed.devices[end.device.index()].iter_mut().flat_map(|it| &mut it.ports);
        ports.filter(|state| state.port == end.port).for_each(|state| state.status = status);
        Ok(())
    }
}
