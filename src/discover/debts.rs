//! Locks and register values that are owed to the fabric, and paying them back.

use std::collections::BTreeSet;

use super::Explorer;
use super::map::{Approach, Map, PortRef};
use crate::device::{Op, Register, Registers, lock};
use crate::error::{Diagnostic, Result};
use crate::reach::Bus;

/// A device that may not be on the map yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub approach: Approach,
    /// The port that it is behind; none for the host.
    pub behind: Option<PortRef>,
}

#[derive(Clone, Debug)]
pub(super) struct Debt {
    place: Place,
    /// The write that is due; none for releasing the lock.
    write: Option<Op>,
}

impl Explorer<'_> {
    pub(super) fn lock(&mut self, place: Place) -> Result<()> {
        let (name, host_id) = (self.map.label(place.behind), self.map.host_id);
        let wait = self.options.live.lock_wait;
        self.debts.push(Debt { place, write: None });
        lock::take(&mut self.at(place.approach)?, &name, host_id, wait)
    }

    pub(super) fn owe(&mut self, place: Place, write: Op) {
        self.debts.push(Debt { place, write: Some(write) });
    }

    /// Gives the bits of `mask` a value until the debt is paid.
    pub(super) fn borrow_bits(
        &mut self,
        place: Place,
        register: Register,
        value: u32,
        mask: u32,
    ) -> Result<()> {
        let old = self.at(place.approach)?.read(register.offset)?;
        if old & mask == value {
            return Ok(());
        }
        let meaning = format!("{} should be {old:#010x}", register.name);
        self.owe(place, register.modify(old & mask, mask, meaning));
        self.at(place.approach)?.write(register.offset, old & !mask | value)
    }

    /// Pays all but the oldest `kept` debts.
    pub(super) fn repay(&mut self, kept: usize) -> Result<()> {
        while let Some(debt) = self.debts[kept..].last().cloned() {
            self.pay(&debt)?;
            self.debts.pop();
        }
        Ok(())
    }

    fn pay(&mut self, debt: &Debt) -> Result<()> {
        let (name, host_id) = (self.map.label(debt.place.behind), self.map.host_id);
        // The host has to be able to send until the last entry is back.
        if debt.place.approach == Approach::Local {
            self.unwind(0)?;
        }
        let mut bus = self.at(debt.place.approach)?;
        match &debt.write {
            Some(write) => bus.wire.perform(bus.site, vec![write.clone()]),
            None => lock::release(&mut bus, &name, host_id),
        }
    }

    /// Pays every debt that can be paid, whatever the outcome of the walk.
    pub(super) fn close(mut self, outcome: Result<()>) -> Result<Map> {
        self.wire.stop = None;
        let mut left = BTreeSet::new();
        while let Some(debt) = self.debts.pop() {
            let mut is_paid = || {
                let is_paid = !self.wire.is_broken && self.pay(&debt).is_ok();
                if !is_paid {
                    self.leave_hops(&mut left);
                }
                is_paid
            };
            // The obstacle may have been a hop that this debt's way does not cross.
            if !is_paid() && !is_paid() {
                let what = debt.write.map_or("it may still be locked".to_owned(), |it| it.meaning);
                left.insert(format!("`{}`: {what}", self.map.label(debt.place.behind)));
            }
        }
        let with_notes = |report: Diagnostic| {
            left.iter().fold(report, Diagnostic::note).help(
                "once the cause is mended, another `discover` frees these locks, and `rioroute write` or `apply` puts the rest right",
            )
        };
        let not_restored = "not everything could be put back";
        match (outcome, left.is_empty()) {
            (Ok(()), true) => Ok(self.map),
            (Ok(()), false) => {
                Err(with_notes(Diagnostic::error("left-behind", not_restored)).into_device_error())
            }
            (Err(error), true) => {
                let state = "all that was borrowed is put back, and no lock is held";
                Err(error.and(Diagnostic::warning("state", state)))
            }
            (Err(error), false) => {
                Err(error.and(with_notes(Diagnostic::warning("state", not_restored))))
            }
        }
    }

    /// Gives back the entries that can be reached, and notes the others.
    fn leave_hops(&mut self, left: &mut BTreeSet<String>) {
        while self.wire.is_broken || self.unwind(0).is_err() {
            let Some(hop) = self.hops.pop() else { return };
            let name = self.map.label(self.map.nodes[hop.exit.node].entrance.map(|it| it.0));
            let chip = &self.map.switch(hop.exit.node).chip;
            left.extend(hop.loans.iter().map(|&(setting, input, old)| {
                let old = chip.assignment(setting, chip.copy_for(setting, input), old);
                format!("`{name}`: a borrowed entry should be {old}")
            }));
        }
    }
}
