//! Reading and writing the devices that the navigator reaches, and keeping the journal.

use std::time::Duration;

use super::Navigator;
use crate::chip::{Chip, Image, Load};
use crate::device::{Access, Op, PORT_BARS, Register, Registers, lock};
use crate::error::Result;
use crate::fabric::Device;
use crate::reach::{Assignment, Bus, DeviceRegisters, Entry, Switches, Undo, Wire};
use crate::regs::standard::{ComponentTag, PortControl};

impl<B: Bus> Navigator<'_, B> {
    /// Names the stage of the work that follows.
    pub fn begin(&mut self, stage: &'static str) {
        self.bus.begin(stage);
    }

    pub fn perform(&mut self, device: Device, ops: Vec<Op>) -> Result<()> {
        if ops.is_empty() {
            return Ok(());
        }
        let site = self.reach(device)?;
        self.bus.perform(site, ops)
    }

    /// Performs a write to an ordinary register, unless it can be seen to be done already.
    pub fn configure(&mut self, device: Device, op: Op) -> Result<()> {
        let Some(check) = op.read_back() else { return self.perform(device, vec![op]) };
        let (offset, value, mask) = op.bits();
        let (site, register) = (self.reach(device)?, Register::new(op.register, offset));
        if self.hides_register(device, op.register) {
            return self.bus.perform(site, vec![op]);
        }
        let old =
            self.bus.registers(site).map(|mut registers| registers.read(offset)).transpose()?;
        let Some(old) = old else {
            self.bus.perform(site, vec![op])?;
            return self.bus.confirm(site, &|| vec![check.clone()]);
        };
        if old & mask == value {
            return Ok(());
        }
        // A port that was barred again could cut off a device that is still locked.
        let undone = if op.register == PortControl::NAME { mask & !PORT_BARS } else { mask };
        self.journal
            .push(device, Undo::Register(register.modify(old & undone, undone, "as it was")));
        self.bus.perform(site, vec![register.write(old & !mask | value, op.meaning)])?;
        self.bus.confirm(site, &|| vec![check.clone()])
    }

    /// Whether a device's register of this name may read as 0, whatever it holds.
    pub fn hides_register(&self, device: Device, name: &str) -> bool {
        self.fabric.is_switch(device) && self.chip(device).hides_register(name)
    }

    pub fn hides_tag(&self, device: Device) -> bool {
        self.hides_register(device, ComponentTag::NAME)
    }

    /// Writes one setting for good.
    pub fn change(&mut self, switch: Device, new: Assignment) -> Result<()> {
        let target = self.reach(switch)?.target;
        let mut tables = self.switches.tables(switch.index());
        let (chip, image) = (tables.chip, &*tables.image);
        for setting in chip.disturbed_by(image, new.setting).into_iter().chain([new.setting]) {
            for (copy, value) in chip.restoration(image, setting, new.copy).into_iter().rev() {
                self.journal.push(switch, Undo::Setting(Assignment { setting, copy, value }));
            }
        }
        tables.write(&mut self.bus, target, new)
    }

    /// Waits for the packets that are on their way to arrive. A rollback passes through the same
    /// tables in reverse, so it waits at the same point.
    pub fn pause(&mut self, micros: u32) -> Result<()> {
        let meaning = "let the packets on the routes so far arrive";
        let op = Op { access: Access::Delay { micros }, register: "", meaning: meaning.into() };
        self.journal.push(self.fabric.host, Undo::Register(op.clone()));
        self.perform(self.fabric.host, vec![op])
    }

    /// Announces that a switch will be written whole, and is taken to hold `now` until then.
    pub fn prepare_load(&mut self, switch: Device, now: Image) {
        self.forget_tables(switch, now);
        self.awaits_load[switch.index()] = true;
        self.overwritten.push(switch);
    }

    /// Replaces a switch's image, and returns the old one. An entry that is read from here on is in
    /// doubt, since it may have bad parity.
    fn forget_tables(&mut self, switch: Device, mut image: Image) -> Image {
        let chip = self.chip(switch);
        if self.is_live {
            chip.doubt_entries(&mut image, chip.ports);
        }
        std::mem::replace(&mut self.switches.images[switch.index()], image)
    }

    /// Writes all that differs in a switch that no traffic crosses.
    pub fn load(&mut self, switch: Device, goal: &Image, is_plain: bool) -> Result<()> {
        let site = self.reach(switch)?;
        let now = self.forget_tables(switch, Image::default());
        let chip = self.chip(switch).clone();
        self.awaits_load[switch.index()] = false;
        self.bus.load(site, Load { chip, now, goal: goal.clone(), is_plain })?;
        self.switches.images[switch.index()] = goal.clone();
        Ok(())
    }
}

/// The accesses that need a fabric which can be read, and so are not for scripts.
impl Navigator<'_, Wire<'_>> {
    pub fn with_registers<T>(
        &mut self,
        device: Device,
        work: impl FnOnce(&mut dyn Registers) -> Result<T>,
    ) -> Result<T> {
        let site = self.reach(device)?;
        work(&mut DeviceRegisters { wire: &mut self.bus, site })
    }

    pub fn read(&mut self, device: Device, register: Register) -> Result<u32> {
        let site = self.reach(device)?;
        self.bus.read(site, register.offset)
    }

    /// Reads more of a switch into its image.
    pub fn learn(
        &mut self,
        switch: Device,
        read: impl FnOnce(&Chip, &mut dyn Registers, &mut Image) -> Result<()>,
    ) -> Result<()> {
        let site = self.reach(switch)?;
        let tables = self.switches.tables(switch.index());
        read(tables.chip, &mut DeviceRegisters { wire: &mut self.bus, site }, tables.image)
    }

    /// Takes a device's host lock, under the ID that the fabric gives the host.
    pub fn lock(&mut self, device: Device, wait: Duration) -> Result<()> {
        let (name, host_id) = (self.fabric.name(device), self.fabric.id(self.fabric.host));
        let site = self.reach(device)?;
        let (may_hold, outcome) = self.bus.take_lock(site, name, host_id, wait);
        if may_hold {
            self.journal.push(device, Undo::Unlock);
        }
        outcome
    }

    /// Whether `lock` has been called for a device.
    pub fn has_locked(&self, device: Device) -> bool {
        self.journal.entries().iter().any(|entry| entry.is_lock() && entry.place == device)
    }

    pub fn undo(&mut self, entry: &Entry<Device>) -> Result<()> {
        let (fabric, device) = (self.fabric, entry.place);
        match entry.undo {
            Undo::Setting(old) => {
                let target = self.reach(device)?.target;
                self.switches.tables(device.index()).put_back(&mut self.bus, target, old)
            }
            Undo::Register(ref op) => self.perform(device, vec![op.clone()]),
            Undo::Id { from, to } => self.write_id(device, from, to),
            Undo::Unlock => {
                if device == fabric.host {
                    self.return_loans()?;
                }
                let (name, host_id) = (fabric.name(device), fabric.id(fabric.host));
                self.with_registers(device, |registers| lock::release(registers, name, host_id))
            }
        }
    }
}
