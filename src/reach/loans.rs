//! Borrowing route entries to steer a request, and giving them back.

use super::{Assignment, Bus, SwitchTables, Switches};
use crate::chip::{Setting, Value};
use crate::error::Result;
use crate::fabric::{Port, PortSet};
use crate::transport::Target;

/// The limit on reads and writes to steer one ID. Every multicast register of a Tsi57x may claim
/// the ID, and each takes a read and a write.
const MOST_STEERING_STEPS: usize = 32;

/// What may be done to a switch's settings in order to steer a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Borrowing {
    Forbidden,
    /// They may be changed, and are given back.
    Allowed,
    /// They may be changed for good, because the switch is about to be written whole.
    Unreturned,
}

/// The way that one ID is to take through a switch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Steering {
    pub id: u16,
    pub input: Port,
    pub output: Port,
    /// Whether the default port, which serves all inputs, may be changed for it.
    pub may_use_default: bool,
}

/// A switch that requests are steered through. `K` is how the caller recognises it.
pub(crate) struct Hop<K> {
    pub key: K,
    pub switch: usize,
    /// The address of the switch itself.
    pub target: Target,
    /// The old values of the borrowed settings, oldest first.
    pub borrowed: Vec<Assignment>,
    /// Whether the caller has finished steering here, and nothing has been given back since.
    pub is_steered: bool,
}

/// The switches that the last request was steered through, from the host on. The way to each
/// depends on those before it, so only the last one is written.
pub(crate) struct Loans<K> {
    hops: Vec<Hop<K>>,
}

impl<K> Loans<K> {
    pub fn new() -> Self {
        Self { hops: Vec::new() }
    }

    pub fn hops(&self) -> &[Hop<K>] {
        &self.hops
    }

    /// Adds the next switch on the path.
    pub fn push(&mut self, key: K, switch: usize, target: Target) {
        self.hops.push(Hop { key, switch, target, borrowed: Vec::new(), is_steered: false });
    }

    pub fn mark_steered(&mut self) {
        if let Some(hop) = self.hops.last_mut() {
            hop.is_steered = true;
        }
    }

    /// Steers an ID through the last switch. Each loan is noted before its write begins. Returns
    /// false if it cannot be done.
    pub fn steer(
        &mut self,
        bus: &mut dyn Bus,
        switches: &mut dyn Switches,
        Steering { id, input, output, may_use_default }: Steering,
        borrowing: Borrowing,
    ) -> Result<bool> {
        let Some(hop) = self.hops.last_mut() else { return Ok(false) };
        let mut tables = switches.tables(hop.switch);
        let (chip, site) = (tables.chip, tables.site(hop.target));
        for _ in 0..MOST_STEERING_STEPS {
            let (setting, value) =
                match chip.steer(tables.image, (input, output), id, may_use_default) {
                    Ok(None) => return Ok(true),
                    Ok(Some(_)) if borrowing == Borrowing::Forbidden => break,
                    Ok(Some(write)) => write,
                    Err(unknown) => match bus.registers(site) {
                        Some(mut registers) => {
                            chip.read(registers.as_mut(), tables.image, input, [unknown])?;
                            continue;
                        }
                        None => (unknown, value_that_steers(unknown, output)),
                    },
                };
            if borrowing != Borrowing::Unreturned {
                hop.note_loan(bus, &mut tables, setting, input)?;
            }
            let copy = chip.copy_for(setting, input);
            tables.write(bus, hop.target, Assignment { setting, copy, value })?;
        }
        Ok(false)
    }

    /// Gives back what all but the first `depth` switches have lent, the farthest first. After a
    /// failure it can be called again.
    pub fn unwind(
        &mut self,
        bus: &mut dyn Bus,
        switches: &mut dyn Switches,
        depth: usize,
    ) -> Result<()> {
        while let Some([.., hop]) = self.hops.get_mut(depth..) {
            hop.is_steered = false;
            while let Some(&old) = hop.borrowed.last() {
                switches.tables(hop.switch).put_back(bus, hop.target, old)?;
                hop.borrowed.pop();
            }
            self.hops.pop();
        }
        Ok(())
    }

    /// Gives up on the farthest switch. Returns its number, and what stays borrowed there.
    pub fn abandon(&mut self) -> Option<(usize, Vec<Assignment>)> {
        self.hops.pop().map(|hop| (hop.switch, hop.borrowed))
    }
}

impl<K> Hop<K> {
    /// Keeps the old value of a setting, and of those that a write to it leaves undefined.
    fn note_loan(
        &mut self,
        bus: &mut dyn Bus,
        tables: &mut SwitchTables<'_>,
        setting: Setting,
        input: Port,
    ) -> Result<()> {
        let chip = tables.chip;
        if chip.disturbs(setting)
            && let Some(mut registers) = bus.registers(tables.site(self.target))
        {
            let settings = chip.reachable_settings(tables.image, input);
            chip.read(registers.as_mut(), tables.image, input, settings)?;
        }
        for setting in chip.disturbed_by(tables.image, setting).into_iter().chain([setting]) {
            let copy = chip.copy_for(setting, input);
            let is_noted = self.borrowed.iter().any(|it| (it.setting, it.copy) == (setting, copy));
            if !is_noted && let Some(value) = tables.image.get(setting, input) {
                self.borrowed.push(Assignment { setting, copy, value });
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
