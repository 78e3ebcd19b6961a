//! Ending a session: rolling back after a failure, releasing the locks, and saying what is left.

use std::collections::{BTreeSet, VecDeque};

use super::session::{Intent, Session};
use crate::device::lock;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::Device;
use crate::reach::{Bus, Undo};

const ATTEMPTS: usize = 3;

/// The devices that could not be put right.
#[derive(Default)]
struct Unrestored {
    changed: BTreeSet<Device>,
    borrowed: BTreeSet<Device>,
    locked: BTreeSet<Device>,
    has_rechecked_links: bool,
}

impl Session<'_, '_> {
    pub(super) fn close<T>(mut self, outcome: Result<T>) -> Result<T> {
        self.nav.bus.stop = None;
        let fabric = self.nav.fabric;
        let mut left = Unrestored::default();
        let mut journal = std::mem::take(&mut self.nav.journal);
        let has_written = !journal.is_empty() || !self.nav.overwritten.is_empty();
        journal.retain(|undo| {
            outcome.is_err()
                && !matches!(undo, Undo::Setting(it, ..) if self.nav.overwritten.contains(it))
        });
        self.nav.bus.begin("Roll back what is unfinished, and release the locks");
        for undo in journal.iter().rev() {
            let device = undo.device(fabric);
            if !left.changed.contains(&device) && !self.retry(&mut left, |it| it.nav.undo(undo)) {
                left.changed.insert(device);
            }
        }
        let host_id = fabric.id(fabric.host);
        for device in std::mem::take(&mut self.locked).into_iter().rev() {
            let release = |session: &mut Self| {
                if device == fabric.host {
                    session.nav.return_loans()?;
                }
                session
                    .with_registers(device, |bus| lock::release(bus, fabric.name(device), host_id))
            };
            if !self.retry(&mut left, release) {
                left.locked.insert(device);
            }
            self.nav.may_borrow.get_mut(device.index()).into_iter().for_each(|may| *may = false);
        }
        self.retry(&mut left, |session| session.nav.return_loans());
        let keeps_host =
            self.intent == Intent::Apply && (outcome.is_ok() || !self.nav.overwritten.is_empty());
        for undo in std::mem::take(&mut self.nav.host_journal).iter().rev().filter(|_| !keeps_host)
        {
            if !self.retry(&mut left, |session| session.nav.undo(undo)) {
                left.changed.insert(fabric.host);
            }
        }
        match outcome {
            Ok(value) if left.is_empty() => Ok(value),
            Ok(_) => {
                let fault = Diagnostic::error(
                    "left-behind",
                    "the work is done, but could not be tidied up",
                );
                Err(Error::new(ErrorKind::Device, vec![self.state(fault, &left, false)]))
            }
            Err(error) if left.is_empty() && self.intent != Intent::Apply => Err(error),
            Err(error) => {
                let is_as_found = left.is_empty() && self.nav.overwritten.is_empty();
                let headline = match (is_as_found, has_written) {
                    (true, false) => "nothing was changed, and no lock is held",
                    (true, true) => "every change was rolled back, and no lock is held",
                    (false, _) => "the fabric is left partly changed",
                };
                let state = Diagnostic::warning("state", headline);
                Err(error.and(if is_as_found { state } else { self.state(state, &left, true) }))
            }
        }
    }

    fn state(&self, mut report: Diagnostic, left: &Unrestored, has_failed: bool) -> Diagnostic {
        let overwritten = self.nav.overwritten.iter().copied().filter(|_| has_failed).collect();
        let lists = [
            ("idle, with their old tables overwritten in part or whole", &overwritten),
            ("not rolled back", &left.changed),
            ("may still hold entries borrowed for maintenance", &left.borrowed),
            ("may still be locked by this host", &left.locked),
        ];
        for (what, devices) in lists.into_iter().filter(|(_, devices)| !devices.is_empty()) {
            let names: Vec<&str> = devices.iter().map(|&it| self.nav.fabric.name(it)).collect();
            report = report.note(format!("{what}: {}", names.join(", ")));
        }
        let locks = if left.locked.is_empty() { "" } else { " and frees these locks" };
        report
            .note("everything else is rolled back or finished, and unlocked")
            .help(format!("once the cause is mended, `rioroute apply` finishes the job{locks}"))
    }

    /// Tries a step a few times, and again after each obstacle that can be got round. Every
    /// step may be repeated: it either writes a fixed value or reads first.
    fn retry(
        &mut self,
        left: &mut Unrestored,
        mut step: impl FnMut(&mut Self) -> Result<()>,
    ) -> bool {
        loop {
            if (0..ATTEMPTS).any(|_| !self.nav.bus.is_broken && step(self).is_ok()) {
                return true;
            }
            let had_obstacle = self.leave_hops(left);
            let may_recheck = !std::mem::replace(&mut left.has_rechecked_links, true);
            if self.nav.bus.is_broken || !may_recheck {
                return had_obstacle && !self.nav.bus.is_broken && step(self).is_ok();
            }
            self.go_round_dead_links(left);
        }
    }

    /// Whether some switch had to be left with entries borrowed.
    fn leave_hops(&mut self, left: &mut Unrestored) -> bool {
        let count = left.borrowed.len();
        while !(0..ATTEMPTS).any(|_| !self.nav.bus.is_broken && self.nav.return_loans().is_ok()) {
            match self.nav.abandon_hop() {
                Some((switch, owes)) => left.borrowed.extend(owes.then_some(switch)),
                None => break,
            }
        }
        left.borrowed.len() > count
    }

    /// Finds the paths from the host anew, trusting only the links that are seen to be up.
    fn go_round_dead_links(&mut self, left: &mut Unrestored) {
        let fabric = self.nav.fabric;
        let was_open = std::mem::replace(&mut self.nav.is_open, vec![false; self.links.len()]);
        self.nav.parents.fill(None);
        let mut pending = VecDeque::from([fabric.host_channel()]);
        while let Some(channel) = pending.pop_front() {
            let device = fabric.head(channel).device;
            let is_up = was_open[channel.link()]
                && self.reread_status(fabric.tail(channel)).is_ok()
                && self.is_up(channel);
            if !is_up {
                self.leave_hops(left);
                continue;
            }
            self.nav.is_open[channel.link()] = true;
            if device != fabric.host && self.nav.parents[device.index()].is_none() {
                self.nav.parents[device.index()] = Some(channel);
                pending.extend(fabric.outputs(device).filter(|_| fabric.is_switch(device)));
            }
        }
    }
}

impl Unrestored {
    fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.borrowed.is_empty() && self.locked.is_empty()
    }
}
