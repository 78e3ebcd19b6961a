//! Taking locks and changing registers for the walk, and putting all that back.

use std::collections::BTreeSet;

use super::Explorer;
use super::map::{Approach, Map, Place};
use crate::device::{Op, Register, Registers, lock};
use crate::error::{Diagnostic, Result};
use crate::reach::{Assignment, Bus, Entry, Recover, Undo, Unrestored, left_as_found};

impl Explorer<'_> {
    pub(super) fn lock(&mut self, place: Place) -> Result<()> {
        let (name, host_id) = (self.map.label(place.behind), self.map.host_id);
        let wait = self.options.live.lock_wait;
        let bus = self.at(place.approach)?;
        let (may_hold, outcome) = bus.wire.take_lock(bus.site, &name, host_id, wait);
        if may_hold {
            self.journal.push(place, Undo::Unlock);
        }
        outcome
    }

    /// Gives the bits of `mask` a value until the journal is undone.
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
        self.journal.push(place, Undo::Register(register.modify(old & mask, mask, meaning)));
        self.at(place.approach)?.write(register.offset, old & !mask | value)
    }

    /// As `borrow_bits`, for the bits of a write.
    pub(super) fn borrow_write(&mut self, place: Place, op: &Op) -> Result<()> {
        let (offset, value, mask) = op.bits();
        self.borrow_bits(place, Register::new(op.register, offset), value, mask)
    }

    /// Undoes all but the oldest `kept` entries of the journal.
    pub(super) fn undo_all_but(&mut self, kept: usize) -> Result<()> {
        while let Some(entry) = self.journal.entries()[kept..].last().cloned() {
            self.undo(&entry)?;
            self.journal.pop();
        }
        Ok(())
    }

    /// Undoes all that can be undone, whatever the outcome of the walk.
    pub(super) fn close(mut self, outcome: Result<()>) -> Result<Map> {
        self.wire.stop = None;
        let mut left = Unrestored::new();
        while let Some(entry) = self.journal.pop() {
            left.restore(&mut self, entry);
        }
        let not_restored = "some of the temporary changes could not be undone";
        match (outcome, left.is_empty()) {
            (Ok(()), true) => Ok(self.map),
            (Ok(()), false) => Err(self
                .list(&left, Diagnostic::error("left-behind", not_restored))
                .into_device_error()),
            (Err(error), true) => {
                let state = "every temporary change was undone, and no lock is held";
                Err(error.and(left_as_found(state)))
            }
            (Err(error), false) => {
                Err(error.and(self.list(&left, Diagnostic::warning("state", not_restored))))
            }
        }
    }

    /// Adds a note to `report` for each thing that is left.
    fn list(&self, left: &Unrestored<Place>, report: Diagnostic) -> Diagnostic {
        let of_entry = |entry: &Entry<Place>| {
            let what = match &entry.undo {
                Undo::Register(write) => &write.meaning,
                _ => "it may still be locked",
            };
            format!("`{}`: {what}", self.map.label(entry.place.behind))
        };
        let of_loan = |&(node, old): &(usize, Assignment)| {
            let name = self.map.label(self.map.nodes[node].entrance.map(|it| it.0));
            let old = self.map.switch(node).chip.assignment(old.setting, old.copy, old.value);
            format!("`{name}`: a borrowed entry was not restored, and should be {old}")
        };
        let notes: BTreeSet<String> =
            left.entries.iter().map(of_entry).chain(left.loans.iter().map(of_loan)).collect();
        notes.into_iter().fold(report, Diagnostic::note).help(
            "this is a fault; once its cause is mended, another `rioroute discover` frees the locks, and `rioroute write` or `apply` corrects the registers",
        )
    }
}

impl Recover for Explorer<'_> {
    type Place = Place;

    /// The transport already tries each access again.
    const ATTEMPTS: usize = 1;

    fn is_broken(&self) -> bool {
        self.wire.is_broken
    }

    /// Discovery's journal holds only locks and ordinary registers.
    fn undo(&mut self, Entry { place, undo }: &Entry<Place>) -> Result<()> {
        let (name, host_id) = (self.map.label(place.behind), self.map.host_id);
        // The host has to be able to send until the last entry is back.
        if place.approach == Approach::Local {
            self.unwind(0)?;
        }
        let mut bus = self.at(place.approach)?;
        match undo {
            Undo::Register(write) => bus.wire.perform(bus.site, vec![write.clone()]),
            _ => lock::release(&mut bus, &name, host_id),
        }
    }

    fn return_loans(&mut self) -> Result<()> {
        self.unwind(0)
    }

    fn abandon_hop(&mut self) -> Option<(usize, Vec<Assignment>)> {
        self.detour.abandon().or_else(|| self.loans.abandon())
    }

    /// Each place has only one path. Another try is still worthwhile, since the failure may have
    /// been at a switch that this path does not cross.
    fn find_other_paths(&mut self, _: &mut Unrestored<Place>) -> bool {
        true
    }
}
