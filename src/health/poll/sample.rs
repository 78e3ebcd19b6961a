//! Choosing which table entries a round reads.
//!
//! Reading them all is the job of `verify`. A round follows just enough pairs through the tables
//! to cross every channel once. That shows any detour, because a detour leaves a whole link unused.

use super::Round;
use crate::fabric::{Channel, Device};
use crate::health::diagnosis::Damage;
use crate::health::traffic::{Tables, crosses};
use crate::scheme::{MulticastTree, Routes};

/// Beyond its sample, a round reads entries until it has made this many reads for each link.
const READS_PER_LINK: usize = 14;
/// A small fabric may take this many reads all the same.
const READS_OF_ANY_FABRIC: usize = 900;

/// How much of the route tables a round has read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    /// Whether every entry that a planned route takes was read, on the switches that allow it.
    pub is_whole: bool,
    /// The switches that have answered, but whose tables cannot be read without a write.
    pub unread: Vec<Device>,
}

impl Round<'_, '_> {
    pub(super) fn sample_tables(&mut self, routes: &Routes) -> Coverage {
        log::info!("Follow some of the planned routes through the tables");
        let fabric = self.fabric;
        let damage = Damage::of(&self.health);
        let is_alive = |it: &Device| !damage.cut_off.lacks(*it);
        let alive: Vec<Device> = fabric.endpoints().filter(is_alive).collect();
        let (pairs, entries) = self.choose_pairs(routes, &alive);
        let mut is_kept = vec![false; fabric.channel_count()];
        let mut is_left = is_kept.clone();
        for (from, to) in pairs {
            let taken = self.follow_pair(routes, from, to);
            taken.iter().for_each(|it| is_kept[it.index()] = true);
            let planned = routes.to(fabric, to).path(fabric, from);
            planned.filter(|it| !taken.contains(it)).for_each(|it| is_left[it.index()] = true);
        }
        let trees = || routes.trees.iter().filter(|it| is_alive(&it.sender));
        let mut last_group = None;
        let first_of_each_group =
            trees().filter(|it| last_group.replace(it.group) != Some(it.group));
        first_of_each_group.for_each(|tree| self.follow_tree(tree));
        // The sample is always read. What follows only makes the report more exact.
        let by_size = READS_OF_ANY_FABRIC.max(READS_PER_LINK * fabric.link_count());
        self.allowed_reads = by_size.max(self.reads + self.reads / 10);
        let is_blocked = |it: Channel| damage.blocked.cuts(it);
        if fabric.links().any(is_blocked) {
            // The trees come first, because they take few reads and the pairs may take all.
            let broken = trees().filter(|tree| tree.channels.iter().any(|&it| is_blocked(it)));
            broken.for_each(|tree| self.follow_tree(tree));
            self.follow_pairs_over(routes, &alive, &is_blocked, false);
        }
        // One pair that still crosses a channel shows that the routes do not go round it.
        for channel in fabric.channels().filter(|it| is_left[it.index()] && !is_kept[it.index()]) {
            if !is_blocked(channel) {
                self.follow_pairs_over(routes, &alive, &|it| it == channel, true);
            }
        }
        let has_room = entries <= self.reads_left();
        if has_room {
            self.follow_pairs_over(routes, &alive, &|_| true, false);
            trees().for_each(|tree| self.follow_tree(tree));
        }
        let is_unread = |&it: &Device| {
            self.is_inferred(it) && self.health.device(it).is_some() && !self.health.is_reset(it)
        };
        let unread = fabric.switches().filter(is_unread).collect();
        Coverage { is_whole: has_room && self.reads_left() > 0, unread }
    }

    fn reads_left(&self) -> usize {
        self.allowed_reads.saturating_sub(self.reads)
    }

    /// Some pairs whose planned routes together cross every channel in use, and the number of
    /// entries that all routes take. The host's pairs are included, as their entries have been read.
    fn choose_pairs(&self, routes: &Routes, alive: &[Device]) -> (Vec<(Device, Device)>, usize) {
        let fabric = self.fabric;
        let mut pairs: Vec<(Device, Device)> = alive.iter().map(|&it| (fabric.host, it)).collect();
        let mut is_covered = vec![false; fabric.channel_count()];
        let cover = |is_covered: &mut [bool], from: Device, to: Device| {
            routes.to(fabric, to).path(fabric, from).for_each(|it| is_covered[it.index()] = true);
        };
        pairs.iter().for_each(|&(from, to)| cover(&mut is_covered, from, to));
        let (mut last_seen_for, mut entries) = (vec![None; fabric.channel_count()], 0);
        for &to in alive {
            for &from in alive {
                let mut is_needed = false;
                for channel in routes.to(fabric, to).path(fabric, from) {
                    if last_seen_for[channel.index()].replace(to) == Some(to) {
                        break;
                    }
                    is_needed |= !is_covered[channel.index()];
                    let next = fabric.head(channel).device;
                    if fabric.is_switch(next) && !self.is_inferred(next) {
                        entries += fabric.ids(to).count();
                    }
                }
                if is_needed {
                    cover(&mut is_covered, from, to);
                    pairs.push((from, to));
                }
            }
        }
        (pairs, entries)
    }

    /// Follows the pairs whose planned routes cross a channel that `is_sought`. With
    /// `stops_at_first`, it returns once the tables really take a pair over such a channel.
    fn follow_pairs_over(
        &mut self,
        routes: &Routes,
        alive: &[Device],
        is_sought: &dyn Fn(Channel) -> bool,
        stops_at_first: bool,
    ) {
        for &to in alive {
            if self.reads_left() == 0 {
                return;
            }
            let is_planned_over = crosses(self.fabric, routes.to(self.fabric, to), is_sought);
            for &from in alive.iter().filter(|it| is_planned_over[it.index()]) {
                let taken = self.follow_pair(routes, from, to);
                if stops_at_first && taken.into_iter().any(is_sought) {
                    return;
                }
            }
        }
    }

    /// Reads the entries that a pair's packets meet, and returns the channels by which they arrive.
    /// An entry that cannot be read is taken to be as planned. If the planned port loses them, the
    /// sender's other ports are tried.
    pub(super) fn follow_pair(
        &mut self,
        routes: &Routes,
        from: Device,
        to: Device,
    ) -> Vec<Channel> {
        let (fabric, funnel) = (self.fabric, routes.to(self.fabric, to));
        let Some(first) = funnel.first(fabric, from) else { return Vec::new() };
        for start in [first].into_iter().chain(fabric.outputs(from).filter(|&it| it != first)) {
            let (mut path, mut next) = (Vec::new(), Some(start));
            while let Some(channel) = next.filter(|it| !path.contains(it)) {
                let device = fabric.head(channel).device;
                path.push(channel);
                if device == to && !self.health.is_obstructed(channel) {
                    return path;
                }
                if self.health.is_obstructed(channel) || !fabric.relays(device) {
                    break;
                }
                fabric.ids(to).for_each(|id| self.read_if_affordable(channel, id));
                next = match self.exits(channel, fabric.id(to)) {
                    Some(exits) => self.only_exit(channel, exits),
                    None => funnel.next(fabric, channel),
                };
            }
        }
        Vec::new()
    }

    fn follow_tree(&mut self, tree: &MulticastTree) {
        let (fabric, id) = (self.fabric, self.fabric.groups[tree.group].id);
        let mut is_crossed = vec![false; fabric.channel_count()];
        let mut pending: Vec<Channel> = fabric.outputs(tree.sender).collect();
        while let Some(channel) = pending.pop() {
            let switch = fabric.head(channel).device;
            if !fabric.is_switch(switch)
                || self.health.is_obstructed(channel)
                || std::mem::replace(&mut is_crossed[channel.index()], true)
            {
                continue;
            }
            self.read_if_affordable(channel, id);
            let exits = self.exits(channel, id).unwrap_or_else(|| tree.exits(fabric, switch));
            pending.extend(exits.iter().filter_map(|port| fabric.channel_from(switch, port)));
        }
    }

    fn read_if_affordable(&mut self, input: Channel, id: u16) {
        if self.reads_left() > 0 {
            self.read_exits(input, id);
        }
    }
}
