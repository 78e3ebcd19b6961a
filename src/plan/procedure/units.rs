//! Dividing a fabric into the parts that are there or missing together, and finding the ways in
//! to each.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::chip::MOST_CHANNELS;
use crate::error::Result;
use crate::fabric::{Channel, Device, Fabric};
use crate::plan::{Goal, tree};

/// An endpoint, the linked switches of one optional card, or linked switches that are not optional.
pub(super) struct Unit {
    /// The first one stands for all.
    pub devices: Vec<Device>,
    pub is_optional: bool,
    /// Positions in `Units::ways`, the best first. It is empty if no request can get here.
    pub ways: Vec<usize>,
    /// The unit that it is set up with, if every way enters by one link from there.
    pub parent: Option<usize>,
    /// The unit at the end of that chain of parents. All the units of one root form a region.
    pub root: usize,
}

/// A path of units from the host.
pub(super) struct Way {
    pub unit: usize,
    /// The way to the unit before. Only the host has none.
    pub previous: Option<usize>,
    /// The channels by which requests enter the unit's devices, the unit's entrance first.
    pub tree: Vec<Channel>,
    /// How many units it crosses.
    pub depth: usize,
    /// The optional ones among them.
    optional: Vec<usize>,
}

pub(super) struct Units {
    pub list: Vec<Unit>,
    /// By device.
    unit_of: Vec<usize>,
    /// The first is the host's.
    pub ways: Vec<Way>,
}

/// A way that may be worth having: its optional units, its channels, those among them that no route
/// uses, its last channel, and the way that it continues.
type Candidate = Reverse<(usize, usize, usize, Channel, usize)>;

impl Units {
    pub fn find(goal: &Goal<'_>) -> Result<Self> {
        // This refuses a fabric that has a device out of reach.
        tree(goal)?;
        let mut units = Self::divide(goal);
        units.find_ways(goal);
        units.form_regions();
        Ok(units)
    }

    fn divide(goal: &Goal<'_>) -> Self {
        let fabric = goal.fabric;
        let is_optional = |it: Device| fabric.node(it).optional && it != fabric.host;
        let belong_together = |one: Device, other: Device| match is_optional(one) {
            false => !is_optional(other),
            true => {
                let slot = fabric.slot_of(one);
                is_optional(other) && slot.is_some() && slot == fabric.slot_of(other)
            }
        };
        let (mut list, mut unit_of) = (Vec::new(), vec![usize::MAX; fabric.device_count()]);
        for first in fabric.devices() {
            if unit_of[first.index()] != usize::MAX {
                continue;
            }
            let (number, mut devices, mut done) = (list.len(), vec![first], 0);
            unit_of[first.index()] = number;
            while let Some(&device) = devices.get(done) {
                for link in fabric.outputs(device).filter(|&it| fabric.joins_switches(it)) {
                    let next = fabric.head(link).device;
                    let is_new = unit_of[next.index()] == usize::MAX;
                    if is_new && !goal.outage.cuts(link) && belong_together(device, next) {
                        unit_of[next.index()] = number;
                        devices.push(next);
                    }
                }
                done += 1;
            }
            let is_optional = is_optional(first);
            list.push(Unit { devices, is_optional, ways: Vec::new(), parent: None, root: number });
        }
        Self { list, unit_of, ways: Vec::new() }
    }

    /// Dijkstra's algorithm, which prefers ways through few optional units, and keeps each later
    /// way that `is_worth_having`.
    fn find_ways(&mut self, goal: &Goal<'_>) {
        let (fabric, host) = (goal.fabric, self.of(goal.fabric.host));
        let start =
            Way { unit: host, previous: None, tree: Vec::new(), depth: 0, optional: Vec::new() };
        self.ways.push(start);
        self.list[host].ways.push(0);
        let mut pending =
            BinaryHeap::<Candidate>::from([Reverse((0, 1, 0, fabric.host_channel(), 0))]);
        while let Some(Reverse((_, length, idle, entrance, previous))) = pending.pop() {
            let (unit, before) = (self.of(fabric.head(entrance).device), &self.ways[previous]);
            let mut optional = before.optional.clone();
            optional.extend(self.list[before.unit].is_optional.then_some(before.unit));
            let is_circle = self.path(previous).any(|way| way.unit == unit);
            if is_circle || !self.is_worth_having(unit, &optional) {
                continue;
            }
            let (number, depth) = (self.ways.len(), before.depth + 1);
            let doubts = optional.len() + usize::from(self.list[unit].is_optional);
            let tree = self.spread(goal, (length, idle, entrance), &mut |length, idle, exit| {
                pending.push(Reverse((doubts, length, idle, exit, number)));
            });
            self.ways.push(Way { unit, previous: Some(previous), tree, depth, optional });
            self.list[unit].ways.push(number);
        }
    }

    /// Whether to keep a further way to a unit, which crosses the `optional` units. It has to avoid
    /// one that all the earlier ways cross, or share no others with them. So a unit has few ways, yet
    /// one of them works whichever single unit is missing.
    fn is_worth_having(&self, unit: usize, optional: &[usize]) -> bool {
        let earlier = || self.list[unit].ways.iter().map(|&way| &self.ways[way].optional);
        let is_common = |unit: &usize| earlier().all(|way| way.contains(unit));
        if earlier().any(|way| way.iter().all(|unit| optional.contains(unit))) {
            return false;
        }
        let used = || earlier().flatten();
        used().any(|unit| is_common(unit) && !optional.contains(unit))
            || used().all(|unit| is_common(unit) || !optional.contains(unit))
    }

    /// The tree of shortest paths within the unit that a channel enters. It tells `leave` each
    /// channel out of the unit, with the length and the idle links of the path up to its end.
    fn spread(
        &self,
        goal: &Goal<'_>,
        (length, idle, entrance): (usize, usize, Channel),
        leave: &mut dyn FnMut(usize, usize, Channel),
    ) -> Vec<Channel> {
        let (fabric, mut tree) = (goal.fabric, Vec::new());
        let unit = self.of(fabric.head(entrance).device);
        let mut is_met = vec![false; fabric.device_count()];
        let mut pending = BinaryHeap::<Candidate>::from([Reverse((0, length, idle, entrance, 0))]);
        while let Some(Reverse((_, length, idle, channel, _))) = pending.pop() {
            let device = fabric.head(channel).device;
            if self.of(device) != unit {
                leave(length, idle, channel);
            } else if !std::mem::replace(&mut is_met[device.index()], true) {
                tree.push(channel);
                let is_usable = |&it: &Channel| !goal.outage.cuts(it) && length < MOST_CHANNELS;
                for next in fabric.onward(device).filter(is_usable) {
                    let idle = idle + usize::from(!goal.links_in_use[next.link()]);
                    pending.push(Reverse((0, length + 1, idle, next, 0)));
                }
            }
        }
        tree
    }

    /// Gives each unit that has a single entrance its parent and its root. A parent's first way comes
    /// before those of its children, so its root is known by then.
    fn form_regions(&mut self) {
        for (number, way) in self.ways.iter().enumerate() {
            let (unit, Some(previous)) = (&self.list[way.unit], way.previous) else { continue };
            let has_one_entrance = unit.ways.iter().all(|&it| self.ways[it].tree[0] == way.tree[0]);
            if unit.ways[0] == number && has_one_entrance {
                let parent = self.ways[previous].unit;
                self.list[way.unit].root = self.list[parent].root;
                self.list[way.unit].parent = Some(parent);
            }
        }
    }

    pub fn of(&self, device: Device) -> usize {
        self.unit_of[device.index()]
    }

    /// A way, and then each way that it continues, back to the host.
    pub fn path(&self, way: usize) -> impl Iterator<Item = &Way> {
        std::iter::successors(Some(&self.ways[way]), |way| Some(&self.ways[way.previous?]))
    }

    /// A unit, and then its parents.
    pub fn ancestry(&self, unit: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(unit), |&unit| self.list[unit].parent)
    }

    /// The region that is set up first. It has the host, and needs no choice of ways.
    fn home(&self) -> usize {
        self.ways[0].unit
    }

    /// Whether a unit can go missing even though its parent is there.
    pub fn can_fail(&self, unit: usize) -> bool {
        self.list[unit].is_optional || (self.list[unit].root == unit && unit != self.home())
    }

    /// Whether a device may turn out to be missing.
    pub fn is_doubtful(&self, device: Device) -> bool {
        self.ancestry(self.of(device)).any(|unit| self.can_fail(unit))
    }

    /// The number of the device that stands for a unit.
    pub fn leader(&self, unit: usize) -> usize {
        self.list[unit].devices[0].index()
    }

    pub fn is_within_unit(&self, fabric: &Fabric, link: Channel) -> bool {
        self.of(fabric.tail(link).device) == self.of(fabric.head(link).device)
    }
}
