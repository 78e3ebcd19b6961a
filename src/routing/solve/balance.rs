//! Improving a tree: one slot at a time takes another exit, with all the traffic behind it.
//! Each move lowers the total cost, and leaves the routes complete and free of deadlock.

use super::Solution;
use super::loads::TOLL;
use super::round_trips::RoundTrips;
use super::tree::{MOST_SWITCHES, Rule, Tree};
use super::turns::Turn;
use crate::routing::model::{Hop, Problem, Slot};

/// The least gain of a move, for each unit of traffic. Smaller gains may be rounding errors.
const LEAST_GAIN: f64 = 1e-6;
/// A per-port entry costs a register write, so it has to relieve a hop near the peak, and by
/// a share of it that matters.
const LEAST_GAIN_WHEN_SPLIT: f64 = 0.05;
const LEAST_SHARE_WHEN_SPLIT: f64 = 1e-5;

pub(super) struct Balancer<'a> {
    pub tree: Tree<'a>,
    /// By hop: the tree's traffic on it.
    flows: Vec<i64>,
    /// By slot: at least the most nodes that a route crosses before it.
    heights: Vec<u32>,
    /// By hop, for the way that is to be left: its stamp, and the gain of leaving it up to there.
    savings: Vec<(u64, f64)>,
    /// By node: the stamp of the last way to cross it.
    visits: Vec<u64>,
    stamp: u64,
    has_splits: bool,
    moves: Vec<(f64, Hop)>,
    turns: Vec<Turn>,
    /// The search for cycles stops at this count of its steps.
    pub cycle_work_limit: u64,
    /// A slot with less traffic than this stays as it is.
    pub least_flow: i64,
    /// Slots near the sources go first, so that a move takes few routes with it.
    pub starts_at_sources: bool,
    /// The round trips to keep on one plane. With these, a move also gains by taking the plane of
    /// the routes back.
    pub round_trips: Option<RoundTrips>,
}

impl<'a> Balancer<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        Self {
            tree: Tree::new(problem),
            flows: vec![0; problem.net.hops.len()],
            heights: vec![0; problem.slots.count()],
            savings: vec![(0, 0.0); problem.net.hops.len()],
            visits: vec![0; problem.net.node_count()],
            stamp: 0,
            has_splits: problem.slots.any_is_split(),
            moves: Vec::new(),
            turns: Vec::new(),
            cycle_work_limit: 0,
            least_flow: 1,
            starts_at_sources: false,
            round_trips: None,
        }
    }

    /// Gives each of a target's slots one chance to move.
    pub fn sweep(&mut self, solution: &mut Solution, target: usize) {
        let Problem { given, previous, .. } = self.tree.problem;
        if [given, previous].iter().any(|kept| kept.to(target) == Some(&solution.exits[target])) {
            return;
        }
        self.tree.open(target, &solution.exits[target]);
        if self.tree.busy.iter().all(|&slot| self.tree.branches[slot].flow < self.least_flow) {
            return;
        }
        self.round_trips.iter_mut().for_each(|it| it.open(solution, &self.tree));
        self.fix_kept_and_tied(solution);
        self.tree.extend(solution, |hop| solution.loads.price(hop));
        self.flows.fill(0);
        self.heights.fill(0);
        for (slot, hop) in self.tree.exits().rev() {
            self.flows[hop] += self.tree.branches[slot].flow;
            let next = self.tree.problem.slots.after(hop);
            self.heights[next] = self.heights[next].max(self.heights[slot] + 1);
        }
        let mut has_moved = false;
        let count = self.tree.busy.len();
        for step in 0..count {
            let index = if self.starts_at_sources { count - 1 - step } else { step };
            has_moved |= self.improve(solution, self.tree.busy[index]);
        }
        if has_moved {
            solution.exits[target] = self.tree.packed();
        }
    }

    fn fix_kept_and_tied(&mut self, solution: &Solution) {
        let (problem, tree) = (self.tree.problem, &mut self.tree);
        solution.apply_tie(tree, Rule::Nothing);
        for kept in [&problem.given, &problem.previous].map(|it| it.to(tree.target)) {
            let agrees = kept.map(|kept| tree.agreeing_with(kept)).unwrap_or_default();
            for (branch, _) in tree.branches.iter_mut().zip(agrees).filter(|&(_, agrees)| agrees) {
                branch.rule = branch.exit.map_or(branch.rule, Rule::Only);
            }
        }
    }

    fn improve(&mut self, solution: &mut Solution, slot: Slot) -> bool {
        let Problem { net, slots, .. } = self.tree.problem;
        let (branch, node) = (self.tree.branches[slot], slots.node(slot));
        let Some(old) = branch.exit.filter(|_| branch.flow > 0) else { return false };
        let price_after = |hop: Hop| self.tree.branches[slots.after(hop)].price;
        let price = solution.loads.price(old) + price_after(old);
        let flow = branch.flow as f64;
        let least_gain = match slots.is_split(node) {
            true => {
                flow.max(solution.loads.scale() * LEAST_SHARE_WHEN_SPLIT) * LEAST_GAIN_WHEN_SPLIT
            }
            false => flow * LEAST_GAIN,
        };
        self.tree.branches[slot].price = price;
        if branch.rule != Rule::Any || branch.flow < self.least_flow {
            return false;
        }
        self.moves.clear();
        let mut old_stamp = None;
        for hop in net.hops_from(node) {
            // Costs are convex, so present prices can only overstate a gain.
            let new_price = solution.loads.price(hop) + self.tree.branches[slots.after(hop)].price;
            let bonus =
                self.round_trips.as_ref().map_or(0.0, |it| it.gain(&self.tree, slot, old, hop));
            if (price - new_price) * flow + bonus > least_gain
                && net.may_take(hop, self.tree.root)
                && self.turns_may_do(solution, slot, hop)
            {
                let stamp = *old_stamp.get_or_insert_with(|| self.mark_old_way(solution, slot));
                let gain = self.gain(solution, slot, hop, stamp).map(|gain| gain + bonus);
                self.moves.extend(gain.filter(|&gain| gain > least_gain).map(|gain| (gain, hop)));
            }
        }
        self.moves.sort_by(|one, other| one.0.total_cmp(&other.0));
        while let Some((_, hop)) = self.moves.pop() {
            if self.make_move(solution, slot, hop) {
                return true;
            }
        }
        false
    }

    fn busy_inputs(&self, slot: Slot) -> impl Iterator<Item = Hop> + '_ {
        let Problem { net, slots, .. } = self.tree.problem;
        slots.inputs(net, slot).filter(|&input| self.flows[input] > 0)
    }

    /// A quick look at the turns into a new exit and out of it.
    fn turns_may_do(&self, solution: &Solution, slot: Slot, hop: Hop) -> bool {
        let turns = &solution.turns;
        let may_search = turns.work < self.cycle_work_limit;
        let may_do = |turn| turns.is_in_order(turn) || may_search && !turns.is_refused(turn);
        let next = self.tree.branches[self.tree.problem.slots.after(hop)].exit;
        next.is_none_or(|next| may_do((hop, next)))
            && self.busy_inputs(slot).all(|input| may_do((input, hop)))
    }

    /// Notes what leaving the present way would save, and the nodes that a new one must not
    /// cross. Gives the stamp of those notes, and the saving of the whole way.
    fn mark_old_way(&mut self, solution: &Solution, slot: Slot) -> (u64, f64) {
        let Problem { net, slots, .. } = self.tree.problem;
        // The ways that are tried take the stamps between.
        self.stamp += 2 * 256;
        let stamp = self.stamp + 256;
        let flow = self.tree.branches[slot].flow;
        let mut saving = 0.0;
        for (_, hop) in self.tree.way(slot) {
            self.savings[hop] = (stamp, saving);
            saving -= solution.loads.change(hop, -flow);
        }
        self.visits[slots.node(slot)] = stamp;
        // Without splits, a way that crosses a node behind this one comes back here too.
        let mut behind = if self.has_splits { vec![slot] } else { Vec::new() };
        while let Some(later) = behind.pop() {
            self.visits[slots.node(later)] = stamp;
            for input in self.busy_inputs(later) {
                let feeds = |&it: &Slot| self.tree.branches[it].exit == Some(input);
                behind.extend(slots.of_node(net.hops[input].tail).filter(feeds));
            }
        }
        (stamp, saving)
    }

    /// What a slot gains by leaving by `first`. None if the new way crosses a switch twice or is
    /// too long.
    fn gain(
        &mut self,
        solution: &Solution,
        slot: Slot,
        first: Hop,
        old: (u64, f64),
    ) -> Option<f64> {
        let Problem { net, slots, .. } = self.tree.problem;
        let flow = self.tree.branches[slot].flow;
        let (old_stamp, mut saving) = old;
        self.stamp += 1;
        let (mut cost, mut length, mut tolls, mut has_joined) = (0.0, 1, 0, false);
        for hop in self.tree.way(slots.after(first)).map(|(_, hop)| hop).chain([first]) {
            let visit = &mut self.visits[net.hops[hop].head];
            if *visit >= self.stamp {
                return None;
            }
            *visit = self.stamp;
            length += u32::from(net.is_switch(net.hops[hop].head));
            tolls += i32::from(net.hops[hop].has_toll);
            if self.savings[hop].0 != old_stamp {
                cost += solution.loads.change(hop, flow);
            } else if !std::mem::replace(&mut has_joined, true) {
                saving = self.savings[hop].1;
            }
        }
        tolls -= self.tree.way(slot).filter(|&(_, hop)| net.hops[hop].has_toll).count() as i32;
        let gain = saving - cost - f64::from(tolls) * TOLL * flow as f64;
        (tolls <= 0 && self.heights[slot] + length <= MOST_SWITCHES).then_some(gain)
    }

    /// Gives a slot another exit, unless the new turns would close a cycle. Tells whether it did.
    fn make_move(&mut self, solution: &mut Solution, slot: Slot, hop: Hop) -> bool {
        let next = self.tree.problem.slots.after(hop);
        let mut turns = std::mem::take(&mut self.turns);
        turns.clear();
        turns.extend(self.busy_inputs(slot).map(|input| (input, hop)));
        let mut last = hop;
        turns.extend(self.tree.way(next).map(|(_, it)| (std::mem::replace(&mut last, it), it)));
        let is_held = solution.turns.hold(&turns);
        if is_held {
            self.shift(solution, slot, -1);
            self.tree.branches[slot].exit = Some(hop);
            self.shift(solution, slot, 1);
            self.tree.branches[slot].price =
                solution.loads.price(hop) + self.tree.branches[next].price;
            solution.turns.release(&turns);
        }
        self.turns = turns;
        is_held
    }

    /// Puts a slot's traffic on its way (`sign` 1), or takes it off (-1).
    fn shift(&mut self, solution: &mut Solution, from: Slot, sign: i64) {
        let slots = &self.tree.problem.slots;
        let traffic = sign * self.tree.branches[from].flow;
        let (mut slot, mut last) = (from, None);
        while let Some(hop) = self.tree.branches[slot].exit {
            match last.replace(hop) {
                Some(last) => solution.turns.add((last, hop), traffic),
                None => (self.busy_inputs(from))
                    .for_each(|input| solution.turns.add((input, hop), sign * self.flows[input])),
            }
            solution.loads.add(hop, traffic);
            self.flows[hop] += traffic;
            let next = slots.after(hop);
            self.tree.branches[next].flow += traffic;
            self.heights[next] = self.heights[next].max(self.heights[slot] + 1);
            slot = next;
        }
    }
}
