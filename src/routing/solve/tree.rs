//! One target's routes, unpacked for work.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Solution;
use crate::routing::model::{Exits, Hop, Node, Problem, Slot};

pub(in crate::routing) const MOST_SWITCHES: u32 = crate::scheme::MOST_SWITCHES as u32;

/// What a slot may choose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    Any,
    /// Other targets will have to follow, so it must not enter this one's endpoint.
    AnySwitch,
    Only(Hop),
    Nothing,
}

#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub exit: Option<Hop>,
    pub rule: Rule,
    /// The traffic that begins here.
    pub weight: i64,
    /// The traffic that leaves here. A slot without any is idle, and its exit is only an offer.
    pub flow: i64,
    /// The price of the way from here to the root.
    pub price: f64,
    /// The switches on that way.
    pub depth: u32,
    pub is_settled: bool,
}

pub(super) struct Tree<'a> {
    pub problem: &'a Problem<'a>,
    pub target: usize,
    pub root: Node,
    /// By slot.
    pub branches: Vec<Branch>,
    /// The slots with traffic, each after the one that it leads to.
    pub busy: Vec<Slot>,
    /// Prices, cut short to make room for the slot in the low bits.
    queue: BinaryHeap<Reverse<u64>>,
}

const SLOT_MASK: u64 = (1 << 24) - 1;

impl<'a> Tree<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let (branches, busy, queue) = Default::default();
        Self { problem, target: 0, root: 0, branches, busy, queue }
    }

    /// Takes up a target, with exits that all lead to its root.
    pub fn open(&mut self, target: usize, exits: &Exits) {
        let Problem { net, slots, demand, .. } = self.problem;
        let facts = &demand.targets[target];
        (self.target, self.root) = (target, facts.root);
        self.branches.clear();
        self.branches.extend(slots.all().map(|slot| Branch {
            exit: exits.get(net, slots, slot),
            rule: Rule::Any,
            weight: facts.from_everyone * i64::from(slots.source_count(slot)),
            flow: 0,
            price: f64::INFINITY,
            depth: 0,
            is_settled: false,
        }));
        for &(source, weight) in &facts.from_some {
            slots
                .of_source(net, source)
                .into_iter()
                .for_each(|it| self.branches[it].weight += weight);
        }
        slots.of_node(self.root).for_each(|slot| self.branches[slot].weight = 0);
        if !demand.is_one_piece {
            let cut_off = slots.all().filter(|&slot| !net.connects(slots.node(slot), self.root));
            cut_off.for_each(|slot| self.branches[slot].weight = 0);
        }
        self.measure();
    }

    /// Finds the busy slots and their flows, and drops the exits of the others.
    pub fn measure(&mut self) {
        let slots = &self.problem.slots;
        self.busy.clear();
        self.branches.iter_mut().for_each(|branch| branch.flow = 0);
        for source in slots.all() {
            let (first, mut slot) = (self.busy.len(), source);
            if self.branches[source].weight == 0 {
                continue;
            }
            // A flow of 1 marks a slot as listed.
            while let Branch { exit: Some(exit), flow: flow @ 0, .. } = &mut self.branches[slot] {
                *flow = 1;
                self.busy.push(std::mem::replace(&mut slot, slots.after(*exit)));
            }
            self.busy[first..].reverse();
        }
        for branch in &mut self.branches {
            branch.exit = branch.exit.filter(|_| branch.flow > 0);
            branch.flow *= branch.weight;
        }
        for &slot in self.busy.iter().rev() {
            if let Some(next) = self.next(slot) {
                self.branches[next].flow += self.branches[slot].flow;
            }
        }
    }

    pub fn next(&self, slot: Slot) -> Option<Slot> {
        self.branches[slot].exit.map(|exit| self.problem.slots.after(exit))
    }

    /// The slots and hops from a slot to the root.
    pub fn way(&self, from: Slot) -> impl Iterator<Item = (Slot, Hop)> + '_ {
        std::iter::successors(Some(from), |&slot| self.next(slot))
            .map_while(|slot| Some((slot, self.branches[slot].exit?)))
    }

    /// The busy slots with their exits, each after the one that it leads to.
    pub fn exits(&self) -> impl DoubleEndedIterator<Item = (Slot, Hop)> + '_ {
        self.busy.iter().filter_map(|&slot| Some((slot, self.branches[slot].exit?)))
    }

    pub fn packed(&self) -> Exits {
        let mut exits = Exits::none(&self.problem.slots);
        for (slot, branch) in self.branches.iter().enumerate().filter(|(_, it)| it.flow > 0) {
            branch.exit.into_iter().for_each(|hop| exits.set(self.problem.net, slot, hop));
        }
        exits
    }

    /// A slot whose traffic has no route.
    pub fn stranded(&self) -> Option<Slot> {
        self.branches.iter().position(|branch| branch.weight > 0 && branch.exit.is_none())
    }

    pub fn permits(&self, slot: Slot, hop: Hop) -> bool {
        let net = self.problem.net;
        match self.branches[slot].rule {
            Rule::Any => true,
            Rule::AnySwitch => net.is_switch(net.hops[hop].head),
            Rule::Only(only) => hop == only,
            Rule::Nothing => false,
        }
    }

    /// Adds the tree's traffic to the solution's (`sign` 1), or takes it away (-1).
    pub fn count_into(&self, solution: &mut Solution, sign: i64) {
        for (slot, hop) in self.exits() {
            let traffic = sign * self.branches[slot].flow;
            solution.loads.add(hop, traffic);
            if let Some(next) = self.branches[self.problem.slots.after(hop)].exit {
                solution.turns.add((hop, next), traffic);
            }
        }
        solution.loads.keep_in_scale(self.exits().map(|(_, hop)| hop));
    }

    /// Prices the busy slots, and offers each idle one its cheapest way to them by turns that
    /// are in order.
    pub fn extend(&mut self, solution: &Solution, price: impl Fn(Hop) -> f64) {
        let Problem { net, slots, .. } = self.problem;
        let depth = u32::from(net.is_switch(self.root));
        for slot in slots.all() {
            self.branches[slot].price = f64::INFINITY;
            self.branches[slot].is_settled = false;
        }
        for slot in slots.of_node(self.root) {
            self.branches[slot] =
                Branch { price: 0.0, depth, is_settled: true, ..self.branches[slot] };
        }
        for index in 0..self.busy.len() {
            let slot = self.busy[index];
            let Some(exit) = self.branches[slot].exit else { continue };
            self.choose(slot, exit, price(exit));
            self.branches[slot].is_settled = true;
        }
        let roots = slots.of_node(self.root);
        if roots.len() + self.busy.len() == slots.count() {
            return;
        }
        for slot in roots {
            self.spread(solution, slot, &price);
        }
        for index in 0..self.busy.len() {
            self.spread(solution, self.busy[index], &price);
        }
        while let Some(Reverse(key)) = self.queue.pop() {
            let slot = (key & SLOT_MASK) as Slot;
            if !std::mem::replace(&mut self.branches[slot].is_settled, true) {
                self.spread(solution, slot, &price);
            }
        }
    }

    /// Offers the way through a settled slot to the slots before it.
    fn spread(&mut self, solution: &Solution, slot: Slot, price: impl Fn(Hop) -> f64) {
        let Problem { net, slots, .. } = self.problem;
        let (node, later) = (slots.node(slot), self.branches[slot]);
        if !net.is_switch(node) && node != self.root {
            return;
        }
        for hop in slots.inputs(net, slot) {
            if later.exit.is_none_or(|exit| solution.turns.is_in_order((hop, exit))) {
                for earlier in slots.of_node(net.hops[hop].tail) {
                    let branch = &self.branches[earlier];
                    if !branch.is_settled && price(hop) + later.price < branch.price {
                        self.offer(solution, earlier, hop, price(hop));
                    }
                }
            }
        }
    }

    fn offer(&mut self, solution: &Solution, slot: Slot, hop: Hop, price: f64) {
        let Problem { net, slots, .. } = self.problem;
        let (node, next) = (net.hops[hop].tail, &self.branches[slots.after(hop)]);
        let is_in_order = |turn| solution.turns.is_in_order(turn);
        let suits_split_switch = || {
            slots.inputs(net, slot).all(|input| is_in_order((input, hop)))
                && self.way(slots.after(hop)).all(|(later, _)| slots.node(later) != node)
        };
        if next.depth + u32::from(net.is_switch(node)) <= MOST_SWITCHES
            && self.permits(slot, hop)
            && (!slots.is_split(node) || suits_split_switch())
        {
            self.choose(slot, hop, price);
            let key = self.branches[slot].price.to_bits() & !SLOT_MASK | slot as u64;
            self.queue.push(Reverse(key));
        }
    }

    fn choose(&mut self, slot: Slot, exit: Hop, price: f64) {
        let Problem { net, slots, .. } = self.problem;
        let next = self.branches[slots.after(exit)];
        let branch = &mut self.branches[slot];
        branch.exit = Some(exit);
        branch.price = price + next.price;
        branch.depth = next.depth + u32::from(net.is_switch(net.hops[exit].tail));
    }

    /// The slots from which the way is the same as in `kept`.
    pub fn agreeing_with(&self, kept: &Exits) -> Vec<bool> {
        let Problem { net, slots, .. } = self.problem;
        let mut agrees: Vec<bool> = slots.all().map(|it| slots.node(it) == self.root).collect();
        for (slot, hop) in self.exits() {
            agrees[slot] = agrees[slots.after(hop)] && kept.get(net, slots, slot) == Some(hop);
        }
        agrees
    }
}
