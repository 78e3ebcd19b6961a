//! The poller's only way to a device, which counts the reads and cannot write.

use super::Round;
use crate::device::Registers;
use crate::error::{Diagnostic, Result};
use crate::fabric::Device;
use crate::reach::{DeviceRegisters, Site, Wire};
use crate::transport::Target;

pub(super) struct ReadOnly<'a, 'w> {
    registers: DeviceRegisters<'a, 'w>,
    reads: &'a mut usize,
}

impl<'a, 'w> ReadOnly<'a, 'w> {
    pub fn new(wire: &'a mut Wire<'w>, site: Site<'a>, reads: &'a mut usize) -> Self {
        Self { registers: DeviceRegisters { wire, site }, reads }
    }
}

impl Registers for ReadOnly<'_, '_> {
    fn read_adjacent(&mut self, offset: u32, values: &mut [u32]) -> Result<()> {
        *self.reads += values.len();
        self.registers.read_adjacent(offset, values)
    }

    fn write(&mut self, offset: u32, _: u32) -> Result<()> {
        let site = self.registers.site;
        let cause = format!("reading {site} needs a write to its register {offset:#x}");
        let remedy = "this command makes no writes; `rioroute verify` may write a selector";
        Err(Diagnostic::error("read-only", cause).help(remedy).into_device_error())
    }
}

impl Round<'_, '_> {
    /// Reads at an address at which `device` is expected.
    pub(super) fn read_at<T>(
        &mut self,
        device: Device,
        target: Target,
        read: impl FnOnce(&mut dyn Registers) -> Result<T>,
    ) -> Result<T> {
        if let Some(error) = &self.fatal {
            return Err(error.clone());
        }
        let site = Site { name: self.fabric.name(device), target };
        read(&mut ReadOnly::new(&mut self.wire, site, &mut self.reads))
    }

    /// As `read_at`, but it gives none if the device does not answer.
    pub(super) fn try_at<T>(
        &mut self,
        device: Device,
        target: Target,
        read: impl FnOnce(&mut dyn Registers) -> Result<T>,
    ) -> Option<T> {
        let outcome = self.read_at(device, target, read);
        self.unless_lost(outcome)
    }

    /// The address of a device that has answered.
    pub(super) fn target_of(&self, device: Device) -> Option<Target> {
        self.health.device(device)?.target
    }
}
