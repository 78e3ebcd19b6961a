//! Making room for a turn of the goal, by moving the traffic off the turns that are in its way.

use super::Turn;
use super::detour::Search;
use crate::fabric::Channel;
use crate::plan::order::Orderer;

/// A point of the change to go back to.
#[derive(Clone, Copy)]
struct Mark {
    changes: usize,
    replaced: usize,
}

/// The part of a tree that is to go: the copies onto `output`, from one input or from all.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    input: Option<Channel>,
    output: Channel,
}

impl Cut {
    pub fn includes(self, (held, next): Turn) -> bool {
        next == self.output && self.input.is_none_or(|input| input == held)
    }
}

impl Orderer<'_, '_> {
    /// Clears one turn on each cycle that `wanted` would close, and reserves it. If that fails,
    /// nothing is changed.
    pub(super) fn make_room_for(&mut self, wanted: Turn) -> bool {
        let admitted = std::mem::replace(&mut self.stages().ledger.admits_new_turns, true);
        let is_made = self.all_or_nothing(&mut |this| this.clear_cycles(wanted));
        let ledger = &mut self.stages().ledger;
        (ledger.admits_new_turns, ledger.barred) = (admitted, Vec::new());
        self.keep_detours();
        is_made
    }

    fn clear_cycles(&mut self, wanted: Turn) -> bool {
        let mut fixed = Vec::new();
        while let Some(obstacles) = self.stages().ledger.obstacles(wanted, &fixed) {
            // A turn that the goal lacks has to be cleared in any case.
            let ledger = &self.stages().ledger;
            let cost = |&turn: &Turn| (ledger.is_of_goal(turn), ledger.users(turn).len());
            let Some(turn) = obstacles.into_iter().min_by_key(cost) else { return false };
            self.stages().ledger.barred.push(turn);
            if !self.all_or_nothing(&mut |this| this.clear(turn)) {
                self.stages().ledger.barred.pop();
                fixed.push(turn);
            }
        }
        self.stages().ledger.reserve(wanted)
    }

    /// Takes back the writes of `work` unless it succeeds.
    pub(super) fn all_or_nothing(&mut self, work: &mut dyn FnMut(&mut Self) -> bool) -> bool {
        let mark = Mark { changes: self.changes.len(), replaced: self.stages().replaced.len() };
        if !self.is_out_of_work() && work(self) {
            return true;
        }
        self.changes.truncate(mark.changes);
        self.stages().ledger.take_back(mark.changes);
        for (switch, image) in self.stages().replaced.split_off(mark.replaced).into_iter().rev() {
            self.images[switch.index()] = image;
        }
        false
    }

    /// Makes the detours so far final, and queues their switches so that they get their goal in the
    /// end. Returns whether there were any.
    pub(super) fn keep_detours(&mut self) -> bool {
        let replaced = std::mem::take(&mut self.stages().replaced);
        replaced.iter().for_each(|&(switch, _)| self.look_again(switch));
        !replaced.is_empty()
    }

    /// Moves all traffic off a turn. False if some has to stay.
    fn clear(&mut self, turn: Turn) -> bool {
        while let Some(&id) = self.stages().ledger.users(turn).last() {
            let has_moved = match self.traffic.unicast.contains_key(&id) {
                true => self.move_routes_off(turn, id),
                false => self.move_tree_off(turn, id),
            };
            if !has_moved || self.stages().ledger.users(turn).contains(&id) {
                return false;
            }
        }
        true
    }

    /// Moves one ID's routes off a turn. The farthest source goes first, since its detour can take
    /// the nearer ones along. On a switch with one table, a source may have to wait for another.
    fn move_routes_off(&mut self, turn: Turn, id: u16) -> bool {
        let mut refused = Vec::new();
        for _ in 0..2 * self.goal.fabric.channel_count() {
            let inbound = &self.traffic.unicast[&id];
            let is_source = |it: &Channel| {
                inbound.counted.contains(it.index()) || inbound.wanted.contains(it.index())
            };
            let mut feeders = self.feeders(turn.0, id).into_iter().rev();
            let source = feeders.find(|it| is_source(it) && !refused.contains(it));
            let Some(path) = source.and_then(|first| self.onward(first, id)) else { break };
            let (first, last) = (path[0], path[path.len() - 1]);
            if self.make_detour(&Search { id, first, last, present: &path, cut: None }) {
                refused.clear();
            } else {
                refused.push(first);
            }
            if !self.stages().ledger.users(turn).contains(&id) {
                return true;
            }
        }
        false
    }

    /// The channels whose packets for `id` get to `channel`, from the nearest.
    fn feeders(&self, channel: Channel, id: u16) -> Vec<Channel> {
        let (fabric, mut feeders, mut done) = (self.goal.fabric, vec![channel], 0);
        while let Some(&later) = feeders.get(done) {
            let inputs = fabric.onward(fabric.tail(later).device).map(Channel::reverse);
            feeders.extend(
                inputs.filter(|&it| it != channel && self.network().next(it, id) == Some(later)),
            );
            done += 1;
        }
        feeders
    }

    /// Moves a group's trees off a turn. A mask for all inputs cannot give up a single turn, so the
    /// trees then have to leave one of its two channels altogether.
    fn move_tree_off(&mut self, (held, next): Turn, id: u16) -> bool {
        let cuts = match self.is_shared(self.goal.fabric.head(held).device, id) {
            true => vec![Cut { input: None, output: next }, Cut { input: None, output: held }],
            false => vec![Cut { input: Some(held), output: next }],
        };
        cuts.into_iter().any(|cut| self.all_or_nothing(&mut |this| this.cut_tree(cut, id)))
    }

    /// Gives each member behind the cut another way from each sender, and then makes the cut.
    fn cut_tree(&mut self, cut: Cut, id: u16) -> bool {
        for at in 0..self.traffic.multicast.len() {
            let (first, is_of_group) =
                (self.traffic.multicast[at].first, self.traffic.multicast[at].id == id);
            for _ in 0..if is_of_group { self.traffic.multicast[at].receivers.len() } else { 0 } {
                let Some(last) = self.member_behind(cut, at) else { break };
                if !self.make_detour(&Search { id, first, last, present: &[], cut: Some(cut) }) {
                    return false;
                }
            }
        }
        let mut steps = self.steps_in_use(id);
        steps.retain(|&step| cut.includes(step));
        let is_cut = steps.into_iter().all(|step| self.remove_output(step, id));
        self.prune_tree(id);
        is_cut
    }

    /// The last channel to a member that a stream reaches only through the cut.
    fn member_behind(&self, cut: Cut, stream: usize) -> Option<Channel> {
        let (fabric, stream) = (self.goal.fabric, &self.traffic.multicast[stream]);
        let steps =
            |is_allowed| self.copy_steps(self.network(), stream.id, vec![stream.first], is_allowed);
        let spares_cut = |step| !cut.includes(step);
        let (all, left) = (steps(&|_| true), steps(&spares_cut));
        all.into_iter().map(|(_, last)| last).find(|&last| {
            let member = fabric.head(last).device;
            stream.receivers.contains(&member)
                && left.iter().all(|it| fabric.head(it.1).device != member)
        })
    }
}
