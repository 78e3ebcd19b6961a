//! The journal of writes and locks that may have to be undone, and undoing them.

use super::Assignment;
use crate::device::Op;
use crate::error::{Diagnostic, Result};

/// What undoes one thing that was done to a device.
#[derive(Clone, Debug)]
pub(crate) enum Undo {
    /// Give a routing setting its old value.
    Setting(Assignment),
    /// Perform this write to an ordinary register.
    Register(Op),
    /// Give an endpoint or the host its old ID.
    Id { from: u16, to: u16 },
    /// Free the host lock, if we hold it.
    Unlock,
}

/// One line of the journal. `P` says which device it is about.
#[derive(Clone, Debug)]
pub(crate) struct Entry<P> {
    pub place: P,
    pub undo: Undo,
}

impl<P> Entry<P> {
    pub fn is_lock(&self) -> bool {
        matches!(self.undo, Undo::Unlock)
    }
}

/// What would undo the work so far, oldest first. Each entry is made before its write begins.
pub(crate) struct Journal<P> {
    entries: Vec<Entry<P>>,
}

impl<P> Journal<P> {
    pub fn new() -> Self {
        Self { entries: Vec::new() }
    }

    pub fn entries(&self) -> &[Entry<P>] {
        &self.entries
    }

    pub fn push(&mut self, place: P, undo: Undo) {
        self.entries.push(Entry { place, undo });
    }

    /// Takes out the newest entry.
    pub fn pop(&mut self) -> Option<Entry<P>> {
        self.entries.pop()
    }

    /// Takes out the entries that `is_wanted`, newest first. It is given each one's position.
    pub fn take(&mut self, is_wanted: impl Fn(usize, &Entry<P>) -> bool) -> Vec<Entry<P>> {
        let mut positions = 0..;
        let wanted = |entry: &mut Entry<P>| positions.next().is_some_and(|at| is_wanted(at, entry));
        let mut taken: Vec<Entry<P>> = self.entries.extract_if(.., wanted).collect();
        taken.reverse();
        taken
    }
}

/// A visit to a fabric that has a journal to undo. Every step may be repeated: it either writes a
/// fixed value or reads first.
pub(crate) trait Recover {
    type Place;

    /// How often a step is tried before an obstacle is looked for.
    const ATTEMPTS: usize;

    /// Whether the transport has said that it will never work again.
    fn is_broken(&self) -> bool;

    fn undo(&mut self, entry: &Entry<Self::Place>) -> Result<()>;

    /// Gives back every borrowed entry.
    fn return_loans(&mut self) -> Result<()>;

    /// As `Loans::abandon`.
    fn abandon_hop(&mut self) -> Option<(usize, Vec<Assignment>)>;

    /// Whether a step that has failed may now take another path.
    fn find_other_paths(&mut self, left: &mut Unrestored<Self::Place>) -> bool;
}

/// What could not be put right.
pub(crate) struct Unrestored<P> {
    /// The writes that were not undone, and the locks that may still be held.
    pub entries: Vec<Entry<P>>,
    /// The settings that stay borrowed: the number of each one's switch, and its old value.
    pub loans: Vec<(usize, Assignment)>,
}

impl<P> Unrestored<P> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), loans: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.loans.is_empty()
    }

    /// Undoes one entry, and keeps it if that cannot be done.
    pub fn restore<R: Recover<Place = P>>(&mut self, visit: &mut R, entry: Entry<P>) {
        if !self.retry(visit, &|visit| visit.undo(&entry)) {
            self.entries.push(entry);
        }
    }

    /// Tries a step a few times, and again after each obstacle that can be got round.
    pub fn retry<R: Recover<Place = P>>(&mut self, visit: &mut R, step: Step<'_, R>) -> bool {
        if succeeds(visit, R::ATTEMPTS, step) {
            return true;
        }
        let mut had_obstacle = self.leave_hops(visit);
        if !visit.is_broken() && visit.find_other_paths(self) {
            if succeeds(visit, R::ATTEMPTS, step) {
                return true;
            }
            had_obstacle = self.leave_hops(visit);
        }
        had_obstacle && succeeds(visit, 1, step)
    }

    /// Gives back the borrowed entries that can be reached, and notes the others. Returns whether
    /// one more switch had to be left with some.
    pub fn leave_hops<R: Recover<Place = P>>(&mut self, visit: &mut R) -> bool {
        let mut has_left_more = false;
        while !succeeds(visit, R::ATTEMPTS, &R::return_loans) {
            let Some((switch, borrowed)) = visit.abandon_hop() else { break };
            has_left_more |= !borrowed.is_empty() && self.loans.iter().all(|it| it.0 != switch);
            self.loans.extend(borrowed.into_iter().map(|old| (switch, old)));
        }
        has_left_more
    }
}

/// The warning that follows an error, if the work has left the fabric as it found it.
pub(crate) fn left_as_found(state: &str) -> Diagnostic {
    Diagnostic::warning("state", state)
        .help("this is no further fault; mend the error above, and run the command again")
}

type Step<'a, R> = &'a dyn Fn(&mut R) -> Result<()>;

fn succeeds<R: Recover>(visit: &mut R, attempts: usize, step: Step<'_, R>) -> bool {
    (0..attempts).any(|_| !visit.is_broken() && step(visit).is_ok())
}
