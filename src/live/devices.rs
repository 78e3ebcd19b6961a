//! Reading a device that has answered: its lock, its register blocks, its ID and its ports.

use super::Session;
use super::observed::DeviceState;
use super::permissions::Locking;
use crate::chip::{port_driver, port_events};
use crate::device::{
    Blocks, Condition, EndpointKind, PORT_BARS, PortState, Registers, Serial, id_in, lock,
    register, set_tag,
};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, End};
use crate::reach::Address;
use crate::regs::standard::{BaseDeviceId, DeviceIdentity, GeneralControl};

impl Session<'_, '_> {
    /// Locks a device and reads all of its state but its tables. With permission to write, it also
    /// clears the lockouts and disables of its ports.
    pub(super) fn read_device(&mut self, device: Device, tag: u32) -> Result<&DeviceState> {
        let fabric = self.nav.fabric();
        self.deal_with_lock(device)?;
        if !fabric.is_switch(device) || fabric.switch(device).model.identity.is_none() {
            self.adopt_blocks(device)?;
        }
        let general = GeneralControl(self.nav.read(device, self.nav.serial(device).general())?);
        let (raw_id, message_id) =
            if fabric.is_switch(device) { (0, None) } else { self.read_ids(device)? };
        let id = id_in(fabric.width, raw_id);
        if !fabric.is_switch(device) {
            self.nav.note_out_of_service(device);
            if general.master_enable() && id != fabric.width.all_ones() {
                self.nav.note_in_service(device, id);
            }
        }
        let hides_tag = fabric.is_switch(device) && self.find_hidden_registers(device)?;
        let ports =
            fabric.outputs(device).map(|link| self.read_port(link)).collect::<Result<_>>()?;
        let tag_now = match fabric.is_switch(device) && self.may_write(device) && !hides_tag {
            true => self.give_tag(device, tag)?,
            false => tag,
        };
        let state = DeviceState {
            tag,
            tag_now,
            hides_tag,
            raw_id,
            id,
            message_id,
            is_discovered: general.discovered(),
            has_master_enable: general.master_enable(),
            ports,
        };
        Ok(self.observed.devices[device.index()].insert(state))
    }

    /// Reads what kind an endpoint is, its Base Device ID register, and the ID of its messages.
    fn read_ids(&mut self, endpoint: Device) -> Result<(u32, Option<u16>)> {
        let kind = EndpointKind::with_identity(self.nav.read(endpoint, register!(DeviceIdentity))?);
        let raw = self.nav.read(endpoint, register!(BaseDeviceId))?;
        let messages =
            kind.message_id_register().map(|it| self.nav.read(endpoint, it)).transpose()?;
        let (held, asked) = (id_in(self.nav.fabric().width, raw), self.nav.address(endpoint).held);
        self.nav
            .assume_address(endpoint, Address { held, other: (asked != held).then_some(asked) });
        self.nav.set_kind(endpoint, kind);
        Ok((raw, messages.map(EndpointKind::message_id_in)))
    }

    /// Whether a switch's tag and its other chip-wide registers read as 0.
    fn find_hidden_registers(&mut self, switch: Device) -> Result<bool> {
        let chip = self.nav.chip(switch).clone();
        let is_hidden = self.nav.with_registers(switch, |bus| chip.read_whether_hidden(bus))?;
        self.nav.chip_mut(switch).hides_shared_registers = is_hidden;
        if is_hidden {
            let cause = format!(
                "the tag, default port and multicast registers of `{}` are unchecked: they cannot be read while its port 0 is powered down",
                self.nav.fabric().name(switch)
            );
            let remedy = "this is no fault, but a wrong value there would not be noticed, so `rioroute apply` writes them each time; power port 0 up, even if it has no link";
            self.observed.warnings.push(Diagnostic::warning("unchecked", cause).help(remedy));
        }
        Ok(is_hidden)
    }

    /// Reads the port that a channel leaves from. If either end may be written, it also clears
    /// whatever would stop a maintenance packet there.
    fn read_port(&mut self, channel: Channel) -> Result<PortState> {
        let fabric = self.nav.fabric();
        let End { device, port } = fabric.tail(channel);
        let (driver, serial) = (port_driver(fabric, device), self.nav.serial(device));
        let mut state =
            self.nav.with_registers(device, |bus| driver.read_port(bus, serial, port))?;
        let may_unbar = self.may_write_link(channel);
        // A port that was armed to discard goes on doing so after its link has come back.
        if state.has_failed()
            && !state.is(Condition::Down)
            && may_unbar
            && let Some(events) = port_events(fabric, device, serial, port)
        {
            state = self.nav.with_registers(device, |bus| {
                events.resume(bus).and_then(|()| driver.read_port(bus, serial, port))
            })?;
        }
        if !state.routes_maintenance && may_unbar {
            // This is not rolled back, as that could cut off a device that is still locked.
            self.nav.perform(device, Vec::from_iter(driver.route_maintenance(port)))?;
            state.routes_maintenance = true;
        }
        if !state.is_barred() || !may_unbar {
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
                let (name, host_id) = (fabric.name(device), fabric.id(fabric.host));
                let may_jam = fabric.is_switch(device) && self.nav.chip(device).lock_may_jam();
                let free = |bus: &mut dyn Registers| lock::free(bus, name, host_id, may_jam);
                let holder = self.nav.with_registers(device, free)?;
                self.freed.extend(holder.map(|holder| (device, holder)));
            }
        }
        self.nav.allow_borrowing(device, self.may.borrow);
        Ok(())
    }

    /// Follows a device's own pointers to its register blocks, and uses them in place of the described ones.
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
            let remedy = "this is no fault for `apply`, but a compiled script needs `lp_serial`, `register_map` and `layout` as `rioroute discover` prints them";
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
