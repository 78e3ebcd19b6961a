//! Reading and writing one register of a described device, by their names.

use super::NamedRegister;
use crate::device::{Registers, Serial};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, Fabric};
use crate::health::{DeviceReading, locate};
use crate::live::{LiveOptions, Permissions, Session};
use crate::reach::{DeviceRegisters, Site, Wire};
use crate::transport::Maintenance;

/// What is done to a register once its device has been found.
type Work<'a> = &'a mut dyn FnMut(DeviceRegisters<'_, '_>, u32) -> Result<()>;

impl NamedRegister {
    /// Returns the register's offset and its value. A register that reading changes is read only
    /// once, even if no answer comes.
    pub(crate) fn read(
        &self,
        fabric: &Fabric,
        transport: &mut dyn Maintenance,
        options: &LiveOptions,
    ) -> Result<(u32, u32)> {
        let mut found = (0, 0);
        self.access(fabric, transport, options, &mut |DeviceRegisters { wire, site }, offset| {
            let value = if self.is_safe_to_reread() {
                wire.read(site, offset)
            } else {
                wire.read_once(site, offset)
            };
            value.map(|value| found = (offset, value))
        })?;
        Ok(found)
    }

    /// Replaces the bits of `mask`. Unless that is all of them, it reads the register first.
    pub(crate) fn write(
        &self,
        fabric: &Fabric,
        transport: &mut dyn Maintenance,
        options: &LiveOptions,
        (value, mask): (u32, u32),
    ) -> Result<()> {
        self.access(fabric, transport, options, &mut |mut registers, offset| {
            let old = if mask == u32::MAX { 0 } else { registers.read(offset)? };
            registers.write(offset, old & !self.cleared_by_one() & !mask | value)
        })
    }

    /// Takes a way that the tables offer. If there is none, it borrows entries under lock.
    fn access(
        &self,
        fabric: &Fabric,
        transport: &mut dyn Maintenance,
        options: &LiveOptions,
        work: Work<'_>,
    ) -> Result<()> {
        let (device, name) = (self.device, fabric.name(self.device));
        let mut work_at = |wire: &mut Wire<'_>, site: Site<'_>, serial: Serial| {
            let offset = self.offset(&mut DeviceRegisters { wire, site }, fabric, serial)?;
            work(DeviceRegisters { wire, site }, offset)
        };
        let health = locate(fabric, transport, &[device])?;
        if let Some(&DeviceReading { target: Some(target), serial, .. }) = health.device(device) {
            log::info!("`{name}` answers at {target}");
            return work_at(
                &mut Wire::new(transport, Some(&options.stop)),
                Site { name, target },
                serial,
            );
        }
        log::info!("Borrow entries to reach `{name}`, since the tables lead no request to it");
        Session::run(fabric, transport, Permissions::inspect(options), options, |session| {
            session.require_found(device)?;
            let (site, serial) = (session.nav.reach(device)?, session.nav.serial(device));
            work_at(session.nav.bus_mut(), site, serial)
        })
    }
}

impl Session<'_, '_> {
    fn require_found(&self, device: Device) -> Result<()> {
        if self.observed.device(device).is_some() {
            return Ok(());
        }
        let cause = format!("`{}` cannot be reached", self.nav.fabric().name(device));
        let causes = self.health()?.causes();
        let fault = causes
            .iter()
            .take(3)
            .fold(Diagnostic::error("unreachable", cause), |fault, it| fault.note(&it.message));
        Err(fault.help("`rioroute status` shows the state of every link").into_device_error())
    }
}
