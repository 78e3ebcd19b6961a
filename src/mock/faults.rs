//! Things that go wrong in a real fabric. A port is named as in a fabric file: `sw0:4`.

use super::Mock;
use super::event::Event;
use super::links::Condition;
use super::maintenance::Leg;
use crate::error::{Diagnostic, Result};

impl Mock {
    /// Loses a request on its way out, after `later` others. Local accesses send none.
    pub fn lose_request(&mut self, later: u64) {
        self.doomed.insert(self.requests.saturating_add(later), Leg::Request);
    }

    /// As [`lose_request`](Self::lose_request), but the request takes effect and its response is lost.
    pub fn lose_response(&mut self, later: u64) {
        self.doomed.insert(self.requests.saturating_add(later), Leg::Response);
    }

    /// Takes a port's link down.
    pub fn cut(&mut self, port: &str) -> Result<()> {
        self.set_condition(port, Condition::Cut)
    }

    /// Brings a port's link back, whatever was wrong with it.
    pub fn mend(&mut self, port: &str) -> Result<()> {
        self.set_condition(port, Condition::Sound)
    }

    /// Keeps a port's link down until the status of either end has been read `polls` times.
    pub fn train(&mut self, port: &str, polls: u32) -> Result<()> {
        self.set_condition(port, Condition::after_polls(polls))
    }

    /// Stops a port's output on an error. Its link stays up, and it sends nothing.
    pub fn stop_on_error(&mut self, port: &str) -> Result<()> {
        self.set_condition(port, Condition::ErrorStopped)
    }

    fn set_condition(&mut self, port: &str, condition: Condition) -> Result<()> {
        self.happen(Event::Link(self.port_named(port)?, condition));
        Ok(())
    }

    /// Exchanges the plugs in two ports.
    pub fn swap_cables(&mut self, one: &str, other: &str) -> Result<()> {
        self.happen(Event::Swap(self.port_named(one)?, self.port_named(other)?));
        Ok(())
    }

    /// Gives a device's registers their reset values.
    pub fn reset(&mut self, device: &str) -> Result<()> {
        self.happen(Event::Reset(self.present_device(device)?));
        Ok(())
    }

    /// Leaves a device's slot empty, and so its links down.
    pub fn remove(&mut self, device: &str) -> Result<()> {
        let removed = self.present_device(device)?;
        if removed == self.fabric.host {
            return Err(Diagnostic::error("host", format!("`{device}` is the host"))
                .help("cut its link instead; every access starts from the host")
                .into_input_error());
        }
        self.happen(Event::Remove(removed));
        Ok(())
    }

    /// Puts a device, fresh from reset, into its empty slot.
    pub fn insert(&mut self, device: &str) -> Result<()> {
        let inserted = self.fabric.device_named(device).map_err(Diagnostic::into_input_error)?;
        if self.chip(inserted).is_some() {
            return Err(Diagnostic::error("slot-in-use", format!("`{device}` is in its slot"))
                .help("remove it first, or reset it")
                .into_input_error());
        }
        self.happen(Event::Reset(inserted));
        Ok(())
    }
}
