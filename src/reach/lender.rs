//! Borrowing the settings of one switch.

use std::collections::BTreeSet;

use super::{Assignment, Borrowing, Bus, Steering, SwitchTables};
use crate::chip::{Setting, Value};
use crate::error::Result;
use crate::fabric::{Port, PortSet};
use crate::transport::Target;

/// The limit on reads and writes to steer one ID. Every multicast register of a Tsi57x may claim
/// the ID, and each takes a read and a write.
const MOST_STEERING_STEPS: usize = 32;

/// A switch whose settings are being borrowed.
pub(super) struct Lender<'a> {
    pub tables: SwitchTables<'a>,
    pub target: Target,
    pub borrowing: Borrowing,
}

impl Lender<'_> {
    /// Steers an ID, and adds the old values to `loans`. Returns false if it cannot be done
    /// without writing one of `in_use`.
    pub fn steer(
        mut self,
        bus: &mut dyn Bus,
        Steering { id, input, output, may_use_default }: Steering,
        in_use: &BTreeSet<Setting>,
        loans: &mut Vec<Assignment>,
    ) -> Result<bool> {
        let chip = self.tables.chip;
        for _ in 0..MOST_STEERING_STEPS {
            let write = match chip.steer(self.tables.image, (input, output), id, may_use_default) {
                Ok(None) => return Ok(true),
                Ok(Some(_)) if self.borrowing == Borrowing::Forbidden => break,
                Ok(Some(write)) => write,
                Err(unknown) if self.read(bus, unknown, input)? => continue,
                Err(unknown) => (unknown, value_that_steers(unknown, output)),
            };
            if in_use.contains(&write.0) {
                break;
            }
            self.lend(bus, write, input, loans)?;
        }
        Ok(false)
    }

    /// Reads a setting into the image. Returns false for a script, which cannot.
    pub fn read(&mut self, bus: &mut dyn Bus, setting: Setting, input: Port) -> Result<bool> {
        let Some(mut registers) = bus.registers(self.tables.site(self.target)) else {
            return Ok(false);
        };
        self.tables
            .chip
            .read(registers.as_mut(), self.tables.image, input, [setting])
            .map(|()| true)
    }

    /// Writes one setting. The loan is noted before the write begins.
    pub fn lend(
        &mut self,
        bus: &mut dyn Bus,
        (setting, value): (Setting, Value),
        input: Port,
        loans: &mut Vec<Assignment>,
    ) -> Result<()> {
        if self.borrowing != Borrowing::Unreturned {
            self.note_loan(bus, setting, input, loans)?;
        }
        let copy = self.tables.chip.copy_for(setting, input);
        self.tables.write(bus, self.target, Assignment { setting, copy, value })
    }

    /// Keeps the old value of a setting, and of those that a write to it leaves undefined.
    fn note_loan(
        &mut self,
        bus: &mut dyn Bus,
        setting: Setting,
        input: Port,
        loans: &mut Vec<Assignment>,
    ) -> Result<()> {
        let (chip, site) = (self.tables.chip, self.tables.site(self.target));
        let image = &mut *self.tables.image;
        if chip.disturbs(setting)
            && let Some(mut registers) = bus.registers(site)
        {
            let settings = chip.reachable_settings(image, input);
            chip.read(registers.as_mut(), image, input, settings)?;
        }
        for setting in chip.disturbed_by(image, setting).into_iter().chain([setting]) {
            let copy = chip.copy_for(setting, input);
            let is_noted = loans.iter().any(|it| (it.setting, it.copy) == (setting, copy));
            if !is_noted && let Some(value) = image.get(setting, input) {
                loans.push(Assignment { setting, copy, value });
            }
        }
        Ok(())
    }
}

/// What a script writes to a setting that it cannot read.
fn value_that_steers(setting: Setting, output: Port) -> Value {
    match setting {
        Setting::Association(_) => Value::Off,
        Setting::Filter => Value::Ports(PortSet::from_iter([output])),
        _ => Value::Port(output),
    }
}
