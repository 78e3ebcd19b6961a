//! The turns that are in use or reserved during a change in stages. They never form a cycle.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::Turn;
use crate::fabric::{Channel, Fabric};
use crate::scheme::Dependencies;

/// How one write changed the turns of one ID.
struct Entry {
    /// The position of the write among the changes.
    write: usize,
    id: u16,
    added: Vec<Turn>,
    removed: Vec<Turn>,
}

pub(in crate::plan::order) struct Ledger<'f> {
    fabric: &'f Fabric,
    goal: Dependencies<'f>,
    /// By turn: the IDs whose packets take it.
    users: FxHashMap<Turn, Vec<u16>>,
    /// By ID: its turns, sorted.
    turns: FxHashMap<u16, Vec<Turn>>,
    /// The turns of the goal that no other may ever form a cycle with.
    reserved: Dependencies<'f>,
    /// The turns that are in use or reserved.
    taken: Dependencies<'f>,
    /// By channel: those that a packet on it can wait for. It is filled on demand.
    awaited: FxHashMap<Channel, FixedBitSet>,
    history: Vec<Entry>,
    /// The turns that are being cleared of traffic, and take no more.
    pub(super) barred: Vec<Turn>,
    /// Whether a write may use turns that are not taken yet.
    pub(super) admits_new_turns: bool,
}

impl<'f> Ledger<'f> {
    pub(super) fn new(fabric: &'f Fabric, goal: Dependencies<'f>) -> Self {
        Self {
            fabric,
            goal,
            users: FxHashMap::default(),
            turns: FxHashMap::default(),
            reserved: Dependencies::new(fabric),
            taken: Dependencies::new(fabric),
            awaited: FxHashMap::default(),
            history: Vec::new(),
            barred: Vec::new(),
            admits_new_turns: false,
        }
    }

    pub(super) fn has_cycle(&self) -> bool {
        !self.taken.cycles().is_empty()
    }

    pub(super) fn users(&self, turn: Turn) -> &[u16] {
        self.users.get(&turn).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_taken(&self, (held, next): Turn) -> bool {
        self.taken.contains(held, next)
    }

    pub(super) fn is_of_goal(&self, (held, next): Turn) -> bool {
        self.goal.contains(held, next)
    }

    /// Whether the turn, by itself, closes no cycle.
    pub(super) fn is_possible(&mut self, turn @ (held, next): Turn) -> bool {
        if self.is_taken(turn) {
            return true;
        }
        let (fabric, taken) = (self.fabric, &self.taken);
        let awaited = self.awaited.entry(next).or_insert_with(|| {
            let mut seen = FixedBitSet::with_capacity(fabric.channel_count());
            let mut pending = vec![next];
            while let Some(channel) = pending.pop() {
                pending.extend(taken.successors(channel).filter(|it| !seen.put(it.index())));
            }
            seen
        });
        !awaited.contains(held.index())
    }

    /// Takes note of the turns that some IDs have after a write, unless the new ones are barred, or
    /// close a cycle with those before the write.
    pub fn admit(&mut self, write: usize, after: Vec<(u16, Vec<Turn>)>) -> bool {
        let without = |all: &[Turn], some: &[Turn]| -> Vec<Turn> {
            all.iter().copied().filter(|it| some.binary_search(it).is_err()).collect()
        };
        let entry = |(id, after): (u16, Vec<Turn>)| {
            let before = self.turns.get(&id).map_or(&[][..], Vec::as_slice);
            Entry { write, id, added: without(&after, before), removed: without(before, &after) }
        };
        let entries: Vec<Entry> = after.into_iter().map(entry).collect();
        let added: Vec<Turn> = entries.iter().flat_map(|it| &it.added).copied().collect();
        let is_refused = |turn: &Turn| {
            self.barred.contains(turn) || !self.admits_new_turns && !self.is_taken(*turn)
        };
        if added.iter().any(is_refused) || self.taken.add_without_cycle(&added).is_err() {
            return false;
        }
        for entry in entries {
            self.exchange(entry.id, &entry.added, &entry.removed);
            self.history.push(entry);
        }
        true
    }

    /// Forgets the writes from this position on.
    pub(super) fn take_back(&mut self, first_write: usize) {
        while let Some(entry) = self.history.pop_if(|it| it.write >= first_write) {
            self.exchange(entry.id, &entry.removed, &entry.added);
        }
    }

    /// Notes that an ID now takes the `added` turns, and no longer the `removed` ones.
    pub(super) fn exchange(&mut self, id: u16, added: &[Turn], removed: &[Turn]) {
        let own = self.turns.entry(id).or_default();
        own.retain(|it| removed.binary_search(it).is_err());
        for &turn in added {
            own.insert(own.partition_point(|&it| it < turn), turn);
            let users = self.users.entry(turn).or_default();
            if users.is_empty() {
                self.taken.add(turn.0, turn.1);
                self.awaited.clear();
            }
            users.push(id);
        }
        for &turn in removed {
            let users = self.users.entry(turn).or_default();
            users.retain(|&it| it != id);
            if users.is_empty() && !self.reserved.contains(turn.0, turn.1) {
                self.taken.remove(turn.0, turn.1);
                self.awaited.clear();
            }
        }
    }

    /// Whether the turn closes no cycle, and is now reserved.
    pub(super) fn reserve(&mut self, turn: Turn) -> bool {
        let is_free = self.taken.add_without_cycle(&[turn]).is_ok();
        if is_free {
            self.reserved.add(turn.0, turn.1);
            self.awaited.clear();
        }
        is_free
    }

    /// Reserves each turn of the goal that is not taken, and returns those that would close a cycle.
    /// The turns in use stay unreserved while there are any, as they may have to be cleared.
    pub(super) fn reserve_what_is_free(&mut self) -> Vec<Turn> {
        let (fabric, mut missing) = (self.fabric, Vec::new());
        for held in fabric.channels().filter(|&it| fabric.joins_switches(it)) {
            let nexts = self.goal.successors(held).filter(|&it| fabric.joins_switches(it));
            missing.extend(nexts.map(|next| (held, next)).filter(|&it| !self.is_taken(it)));
        }
        missing.retain(|&turn| !self.reserve(turn));
        if missing.is_empty() {
            self.reserved.merge(&self.goal);
        }
        missing
    }

    /// Of the cycles that `turn` would close, takes the one with the fewest turns that may be
    /// cleared, and returns those. Reserved turns may not be, nor those that are `fixed`.
    pub(super) fn obstacles(&self, (held, next): Turn, fixed: &[Turn]) -> Option<Vec<Turn>> {
        let may_clear =
            |turn: &Turn| !self.reserved.contains(turn.0, turn.1) && !fixed.contains(turn);
        let mut came_from: FxHashMap<Channel, Option<Channel>> = FxHashMap::default();
        let mut pending = VecDeque::from([(next, None)]);
        while let Some((channel, before)) = pending.pop_front() {
            if came_from.contains_key(&channel) {
                continue;
            }
            came_from.insert(channel, before);
            if channel == held {
                let way: Vec<Channel> =
                    std::iter::successors(Some(held), |it| came_from[it]).collect();
                let turns = way.array_windows().map(|&[later, earlier]| (earlier, later));
                return Some(turns.filter(may_clear).collect());
            }
            for later in self.taken.successors(channel) {
                match may_clear(&(channel, later)) {
                    true => pending.push_back((later, Some(channel))),
                    false => pending.push_front((later, Some(channel))),
                }
            }
        }
        None
    }

    /// The fewest positions among the changes at which a pause is needed, from the last. It works
    /// backwards from the goal, and makes each stage as long as its turns form no cycle.
    pub(super) fn into_pauses(mut self, change_count: usize) -> Option<Vec<usize>> {
        let mut stage = self.goal.clone();
        self.reserved = Dependencies::new(self.fabric);
        stage.merge(&self.in_use());
        if !stage.cycles().is_empty() {
            return None;
        }
        let mut pauses = Vec::new();
        for write in (0..change_count).rev() {
            let entries = self.history.iter().rev().take_while(|it| it.write == write);
            let earlier: Vec<Turn> = entries.flat_map(|it| &it.removed).copied().collect();
            if stage.add_without_cycle(&earlier).is_err() {
                pauses.push(write + 1);
                stage = self.in_use();
                earlier.iter().for_each(|&(held, next)| stage.add(held, next));
            }
            self.take_back(write);
        }
        Some(pauses)
    }

    fn in_use(&self) -> Dependencies<'f> {
        let mut all = Dependencies::new(self.fabric);
        self.turns.values().flatten().for_each(|&(held, next)| all.add(held, next));
        all
    }
}
