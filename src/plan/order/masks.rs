//! Passing multicast masks from one group to another under traffic.
//!
//! Mask numbers depend only on the groups' IDs, so adding one group can move others. A mask gets new
//! ports only after the groups that are to leave it have left, and a group joins a mask only once
//! that has its final ports. If groups wait for each other, one moves to a free mask for a while.

use super::{Candidate, Orderer, WriteStrategy};
use crate::chip::{Image, Setting, Value};
use crate::fabric::{Device, Port};

/// One copy of a mask, by its number and a linked input that it serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MaskCopy {
    switch: Device,
    mask: u16,
    input: Port,
}

/// The mask that a value of a setting sends packets to.
fn mask_named(setting: Setting, value: Option<Value>) -> Option<u16> {
    match (setting, value?) {
        (Setting::GroupId(mask), Value::Id(_)) | (_, Value::Mask(mask)) => Some(mask),
        _ => None,
    }
}

/// The settings that send packets to one copy of a mask.
fn users(image: &Image, copy: MaskCopy) -> impl Iterator<Item = Setting> {
    users_of_mask(image, copy.mask, copy.input)
}

pub(super) fn users_of_mask(
    image: &Image,
    mask: u16,
    input: Port,
) -> impl Iterator<Item = Setting> {
    let cells = image.cells.iter();
    cells.filter(move |(it, cell)| mask_named(*it, cell.get(input)) == Some(mask)).map(|it| it.0)
}

/// The masks whose ID registers hold `id`.
fn claims(image: &Image, id: Value) -> impl Iterator<Item = u16> {
    let registers = image.cells.range(Setting::GroupId(0)..=Setting::GroupId(u16::MAX));
    let own = registers.filter(move |(_, cell)| cell.common == Some(id));
    own.filter_map(|(setting, cell)| mask_named(setting, cell.common))
}

impl Orderer<'_, '_> {
    /// Whether a write would give one ID two masks with different ports. No source says what a
    /// chip does then.
    pub(super) fn makes_rival_claims(&self, write: Candidate) -> bool {
        let Candidate { switch, setting, value, .. } = write;
        let now = &self.images[switch.index()];
        let ports = |mask: u16| now.get(Setting::Mask(mask), 0);
        let (own, id, own_ports) = match setting {
            Setting::GroupId(mask) => (mask, Some(value), ports(mask)),
            Setting::Mask(mask) => (mask, now.get(Setting::GroupId(mask), 0), Some(value)),
            _ => return false,
        };
        // A snapshot that is restored may itself have two such masks.
        let is_meant =
            |mask: u16| self.goal.images[switch.index()].get(Setting::GroupId(mask), 0) == id;
        let mut others = id.into_iter().flat_map(|id| claims(now, id)).filter(|&it| it != own);
        others.any(|other| ports(other) != own_ports && !(is_meant(own) && is_meant(other)))
    }

    /// Whether a write would give some ID the ports of another group.
    pub(super) fn mixes_groups(&self, write: Candidate) -> bool {
        let Candidate { switch, setting, copy, value } = write;
        let (now, goal) = (&self.images[switch.index()], &self.goal.images[switch.index()]);
        let mut inputs = self.goal.chips[switch.index()].copies_in_use(setting, copy);
        inputs.any(|input| match (setting, mask_named(setting, Some(value))) {
            _ if now.get(setting, input) == Some(value) => false,
            (Setting::Mask(mask), _) => !self.leavers(MaskCopy { switch, mask, input }).is_empty(),
            (_, Some(mask)) => {
                let wanted = goal.get(Setting::Mask(mask), input);
                wanted.is_some() && now.get(Setting::Mask(mask), input) != wanted
            }
            _ => false,
        })
    }

    /// The users of a mask that are to use it no longer.
    fn leavers(&self, copy: MaskCopy) -> Vec<Setting> {
        let at = copy.switch.index();
        let (now, goal) = (&self.images[at], &self.goal.images[at]);
        let leaves = |&user: &Setting| {
            goal.get(user, copy.input).is_some_and(|it| now.get(user, copy.input) != Some(it))
        };
        users(now, copy).filter(leaves).collect()
    }

    /// Moves the groups off one mask that they have to leave. They keep their present ports.
    pub(super) fn move_groups(&mut self) -> bool {
        let mut blocked = Vec::new();
        for &switch in self.pending.keys() {
            let chip = &self.goal.chips[switch.index()];
            for mask in 0..chip.mask_count {
                let inputs = chip.copies_in_use(Setting::Mask(mask), None);
                let copies = inputs.map(|input| MaskCopy { switch, mask, input });
                let is_known = self.images[switch.index()].cells.contains(Setting::Mask(mask));
                blocked.extend(copies.filter(|&it| is_known && !self.leavers(it).is_empty()));
            }
        }
        blocked.iter().any(|&it| self.move_to_final_mask(it))
            || blocked.iter().any(|&it| self.move_to_free_mask(it))
    }

    /// Moves a Tsi57x's group to its final mask with its present ports. Two masks hold the ID during
    /// the move, so their ports have to be equal.
    fn move_to_final_mask(&mut self, from: MaskCopy) -> bool {
        let at = from.switch.index();
        let id = self.images[at].get(Setting::GroupId(from.mask), 0);
        let Some(mask) = id.and_then(|id| claims(&self.goal.images[at], id).next()) else {
            return false;
        };
        let is_free = users(&self.images[at], MaskCopy { mask, ..from }).next().is_none();
        is_free && self.moved.insert((from, mask)) && self.relocate(from, mask)
    }

    /// Moves the groups of a mask to a free one, if another group waits for it. That is done only
    /// once for each mask.
    fn move_to_free_mask(&mut self, from: MaskCopy) -> bool {
        let (goal, at) = (self.goal, from.switch.index());
        let is_wanted =
            |mask: u16| users(&goal.images[at], MaskCopy { mask, ..from }).next().is_some();
        if !is_wanted(from.mask) || self.moved.contains(&(from, from.mask)) {
            return false;
        }
        let mut masks: Vec<u16> = (0..goal.chips[at].mask_count).collect();
        masks.retain(|&mask| mask != from.mask);
        masks.sort_by_cached_key(|&mask| is_wanted(mask));
        let done = self.changes.len();
        let free = masks.into_iter().find(|&mask| self.vacate(MaskCopy { mask, ..from }));
        let has_moved = free.is_some_and(|mask| self.relocate(from, mask));
        self.moved.extend((self.changes.len() > done).then_some((from, from.mask)));
        has_moved
    }

    /// Frees a mask, unless it carries traffic. A new group may have taken the last free one.
    fn vacate(&mut self, copy: MaskCopy) -> bool {
        let (goal, switch) = (self.goal, copy.switch);
        let chip = &goal.chips[switch.index()];
        let users: Vec<Setting> = users(&self.images[switch.index()], copy).collect();
        let is_idle = |&user: &Setting| {
            let (now, streams) = (&self.images[switch.index()], self.traffic.multicast.iter());
            let mut found = streams.filter_map(|it| chip.lookup(now, copy.input, it.id).ok());
            found.all(|decision| decision.entry != user)
        };
        users.iter().all(is_idle)
            && users.into_iter().all(|user| {
                let is_claim = matches!(user, Setting::GroupId(_) | Setting::Association(_));
                self.put(copy, user, if is_claim { Value::Off } else { Value::Drop })
            })
    }

    /// Copies a mask to another, and points the groups that leave it there. No packet is redirected.
    fn relocate(&mut self, from: MaskCopy, to: u16) -> bool {
        let now = &self.images[from.switch.index()];
        let Some(ports) = now.get(Setting::Mask(from.mask), from.input) else { return false };
        let mut writes = vec![(Setting::Mask(to), ports)];
        for user in self.leavers(from) {
            match (user, now.get(user, from.input)) {
                (Setting::GroupId(_), Some(id)) => {
                    writes.extend([(Setting::GroupId(to), id), (user, Value::Off)])
                }
                _ => writes.push((user, Value::Mask(to))),
            }
        }
        writes.into_iter().all(|(setting, value)| self.put(from, setting, value))
    }

    /// Gives a setting a value for the time being, if that is safe.
    fn put(
        &mut self,
        MaskCopy { switch, input, .. }: MaskCopy,
        setting: Setting,
        value: Value,
    ) -> bool {
        if self.images[switch.index()].get(setting, input) == Some(value) {
            return true;
        }
        let copy = self.goal.chips[switch.index()].copy_for(setting, input);
        let write = Candidate { switch, setting, copy, value };
        let is_made =
            !self.makes_rival_claims(write) && self.attempt(write, WriteStrategy::Deliver);
        self.look_again(switch);
        is_made
    }
}
