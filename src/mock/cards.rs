//! Resetting, pulling and inserting a device, or all the devices of the card in a slot.

use super::Mock;
use super::event::Event;
use crate::error::{Diagnostic, Result};
use crate::fabric::Device;

impl Mock {
    /// Gives the registers of a device, or of a slot's whole card, their reset values, and brings
    /// its links up in step.
    pub fn reset(&mut self, device: &str) -> Result<()> {
        self.present_devices(device)?.into_iter().for_each(|it| self.happen(Event::Reset(it)));
        Ok(())
    }

    /// Resets a device or a card while its partners keep their ackIDs, so that each link that has
    /// carried traffic stops with Port Error.
    pub fn reboot(&mut self, device: &str) -> Result<()> {
        self.present_devices(device)?.into_iter().for_each(|it| self.happen(Event::Reboot(it)));
        Ok(())
    }

    /// Takes out a device or a card, which leaves its links down.
    pub fn remove(&mut self, device: &str) -> Result<()> {
        let removed = self.present_devices(device)?;
        let has_one_host = self.fabric.has_host() && self.fabric.hosts.len() == 1;
        if removed.contains(&self.fabric.host) && has_one_host {
            let host = self.fabric.name(self.fabric.host);
            return Err(Diagnostic::error("host", format!("`{host}` is the host"))
                .help("cut its link instead; every access starts from the host")
                .into_input_error());
        }
        removed.into_iter().for_each(|it| self.happen(Event::Remove(it)));
        Ok(())
    }

    /// Puts back a device or a card, fresh from reset. Its links come up in step.
    pub fn insert(&mut self, device: &str) -> Result<()> {
        let mut inserted = self.devices_named(device)?;
        inserted.retain(|&it| self.chip(it).is_none());
        if inserted.is_empty() {
            return Err(Diagnostic::error("slot-in-use", format!("`{device}` is in its slot"))
                .help("remove it first, or reset it")
                .into_input_error());
        }
        inserted.into_iter().for_each(|it| self.happen(Event::Reset(it)));
        Ok(())
    }

    fn devices_named(&self, name: &str) -> Result<Vec<Device>> {
        match self.fabric.find_slot(name) {
            Some(slot) => Ok(slot.devices),
            None => Ok(vec![self.fabric.device_named(name).map_err(Diagnostic::into_input_error)?]),
        }
    }

    /// Those of a name's devices that have not been removed. It fails if there is none.
    fn present_devices(&self, name: &str) -> Result<Vec<Device>> {
        let mut devices = self.devices_named(name)?;
        if devices.iter().all(|&it| self.chip(it).is_none()) {
            self.present_device(self.fabric.name(devices[0]))?;
        }
        devices.retain(|&it| self.chip(it).is_some());
        Ok(devices)
    }
}
