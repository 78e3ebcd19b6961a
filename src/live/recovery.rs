//! Ending a session: rolling back after a failure, releasing the locks, and saying what is left.

use std::collections::{BTreeSet, VecDeque};

use super::Session;
use crate::error::{Diagnostic, Result};
use crate::fabric::Device;
use crate::reach::{Assignment, Entry, Recover, Undo, Unrestored, left_as_found};
use crate::regs::standard::ResponseTimeout;

impl Session<'_, '_> {
    pub(super) fn close<T>(mut self, outcome: Result<T>) -> Result<T> {
        let (left, has_written) = self.tidy_up(outcome.is_err());
        match outcome {
            Ok(value) if left.is_empty() && self.undiscovered.is_empty() => Ok(value),
            Ok(_) => {
                let cause =
                    "the work is done, but some locks or temporary entries could not be removed";
                Err(self
                    .list(&left, &[], Diagnostic::error("left-behind", cause))
                    .into_device_error())
            }
            Err(error) if left.is_empty() && !self.may.write => Err(error),
            Err(error) if left.is_empty() && self.nav.overwritten().is_empty() => {
                let state = match has_written {
                    false => "nothing was changed, and no lock is held",
                    true => "every change was rolled back, and no lock is held",
                };
                Err(error.and(left_as_found(state)))
            }
            Err(error) => {
                let state = Diagnostic::warning("state", "the fabric is left partly changed");
                Err(error.and(self.list(&left, self.nav.overwritten(), state)))
            }
        }
    }

    /// Undoes the journal: the changes if the work has failed, then the locks, and last what let
    /// the host send. Returns what is left, and whether anything beyond the host had been changed.
    fn tidy_up(&mut self, has_failed: bool) -> (Unrestored<Device>, bool) {
        self.nav.bus_mut().stop = None;
        self.nav.begin(match has_failed && self.may.write {
            true => "Roll back the changes, and release the locks",
            false => "Restore any borrowed entries, and release the locks",
        });
        let (mut journal, mut left) = (self.nav.take_journal(), Unrestored::new());
        let changes = journal.take(|at, entry| at >= self.host_entries && !entry.is_lock());
        let is_timeout = |it: &Entry<Device>| matches!(&it.undo, Undo::Register(op) if op.register == ResponseTimeout::NAME);
        let has_written = !changes.iter().all(is_timeout);
        if has_failed {
            changes.into_iter().for_each(|entry| self.roll_back(&mut left, entry));
        }
        // Borrowing needs the switches' locks, so an endpoint that no route leads to is finished first.
        for endpoint in self.undiscovered.clone() {
            if left.retry(self, &Self::return_loans) && !self.nav.is_routed_to(endpoint) {
                for lock in journal.take(|_, entry| entry.is_lock() && entry.place == endpoint) {
                    left.restore(self, lock);
                }
                self.mark_discovered(&mut left, endpoint);
            }
        }
        for lock in journal.take(|_, entry| entry.is_lock()) {
            let device = lock.place;
            left.restore(self, lock);
            self.nav.allow_borrowing(device, false);
        }
        left.retry(self, &Self::return_loans);
        self.undiscovered.clone().into_iter().for_each(|it| self.mark_discovered(&mut left, it));
        let keeps_host = self.may.write && (!has_failed || !self.nav.overwritten().is_empty());
        if !keeps_host {
            while let Some(entry) = journal.pop() {
                left.restore(self, entry);
            }
        }
        (left, has_written)
    }

    /// Sets an endpoint's Discovered bit. It is the last write, because a Linux host that waits for it
    /// starts at once, and waits only a second for a lock (`rio_disc_mport`, `rio_disc_peer`).
    fn mark_discovered(&mut self, left: &mut Unrestored<Device>, endpoint: Device) {
        let op = self.nav.serial(endpoint).mark_discovered();
        if left.retry(self, &|session| session.nav.configure(endpoint, op.clone())) {
            self.undiscovered.retain(|&it| it != endpoint);
        }
    }

    /// Undoes one change, unless that is pointless: the switch's other old settings are lost, or a
    /// later change to the same device could not be undone.
    fn roll_back(&mut self, left: &mut Unrestored<Device>, entry: Entry<Device>) {
        let is_lost =
            matches!(entry.undo, Undo::Setting(_)) && self.nav.overwritten().contains(&entry.place);
        if !is_lost && left.entries.iter().all(|it| it.place != entry.place) {
            left.restore(self, entry);
        }
    }

    /// Adds notes to `report` that name the devices which are not as they should be.
    fn list(
        &self,
        left: &Unrestored<Device>,
        overwritten: &[Device],
        mut report: Diagnostic,
    ) -> Diagnostic {
        let places = |are_locks: bool| {
            left.entries.iter().filter(|it| it.is_lock() == are_locks).map(|it| it.place).collect()
        };
        let lenders = left.loans.iter().map(|&(switch, _)| Device(switch as u32));
        let lists: [(&str, BTreeSet<Device>); 5] = [
            (
                "these switches were idle, and their old tables are overwritten in part or whole",
                overwritten.iter().copied().collect(),
            ),
            ("these devices are not rolled back", places(false)),
            (
                "these endpoints are not marked as Discovered",
                self.undiscovered.iter().copied().collect(),
            ),
            ("these switches may still hold entries borrowed for maintenance", lenders.collect()),
            ("these devices may still be locked by this host", places(true)),
        ];
        for (what, devices) in lists.iter().filter(|(_, devices)| !devices.is_empty()) {
            let names: Vec<&str> = devices.iter().map(|&it| self.nav.fabric().name(it)).collect();
            report = report.note(format!("{what}: {}", names.join(", ")));
        }
        let locks =
            if left.entries.iter().any(Entry::is_lock) { " and frees these locks" } else { "" };
        report.note("everything else is rolled back or finished, and unlocked").help(format!(
            "this is a fault; once its cause is mended, `rioroute apply` finishes the job{locks}"
        ))
    }
}

impl Recover for Session<'_, '_> {
    type Place = Device;

    const ATTEMPTS: usize = 3;

    fn is_broken(&self) -> bool {
        self.nav.bus().is_broken
    }

    fn undo(&mut self, entry: &Entry<Device>) -> Result<()> {
        self.nav.undo(entry)
    }

    fn return_loans(&mut self) -> Result<()> {
        self.nav.return_loans()
    }

    fn abandon_hop(&mut self) -> Option<(usize, Vec<Assignment>)> {
        self.nav.abandon_hop()
    }

    /// Finds the paths from the host anew, trusting only the links that are seen to be up. That is
    /// done once in a session.
    fn find_other_paths(&mut self, left: &mut Unrestored<Device>) -> bool {
        if std::mem::replace(&mut self.has_rechecked_links, true) {
            return false;
        }
        let (fabric, was_open) = (self.nav.fabric(), self.nav.forget_paths());
        let mut pending = VecDeque::from([fabric.host_channel()]);
        while let Some(channel) = pending.pop_front() {
            let device = fabric.head(channel).device;
            let is_up = was_open[channel.link()]
                && self.reread_status(fabric.tail(channel)).is_ok()
                && self.observed.is_up(channel);
            if !is_up {
                left.leave_hops(self);
                continue;
            }
            self.nav.open(channel);
            if device != fabric.host && self.nav.parent(device).is_none() {
                self.nav.set_parent(channel);
                pending.extend(fabric.onward(device));
            }
        }
        true
    }
}
