//! The turns in use, kept free of cycles.
//!
//! All hops stand in one order, and every turn in use leads to a later hop. Any such turn may
//! be taken at no cost; another only if the order can be rearranged to suit it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use crate::routing::model::{Hop, Net};

/// A hop, and the next one.
pub(in crate::routing) type Turn = (Hop, Hop);

#[derive(Clone)]
pub(in crate::routing) struct Turns<'a> {
    net: &'a Net<'a>,
    order: Vec<Hop>,
    /// By hop: its place in the order.
    ranks: Vec<u32>,
    /// By turn: the traffic that takes it, and one for each other hold on it.
    usage: Vec<i64>,
    /// Turns that were found to close a cycle.
    refused: FixedBitSet,
    /// The hops that the last search for a cycle reached.
    reached: FixedBitSet,
    /// Steps spent searching for cycles.
    pub work: u64,
}

impl<'a> Turns<'a> {
    /// Begins with the order nearest to `preferred` that suits the `wanted` turns, as far as
    /// those have no cycle.
    pub fn new(net: &'a Net<'a>, preferred: &[Hop], wanted: &[&[Turn]]) -> Self {
        let mut turns = Self {
            net,
            order: preferred.to_vec(),
            ranks: vec![0; preferred.len()],
            usage: vec![0; net.turn_count],
            refused: FixedBitSet::with_capacity(net.turn_count),
            reached: FixedBitSet::with_capacity(preferred.len()),
            work: 0,
        };
        turns.rank(0..preferred.len());
        turns.order = turns.sorted_for([&wanted.concat(), &net.past.waits[..]].concat());
        turns.rank(0..preferred.len());
        turns
    }

    fn sorted_for(&self, mut wanted: Vec<Turn>) -> Vec<Hop> {
        wanted.sort_unstable();
        let mut waits_for = vec![0; self.order.len()];
        wanted.iter().for_each(|&(_, to)| waits_for[to] += 1);
        let free = self.order.iter().filter(|&&hop| waits_for[hop] == 0);
        let mut ready: BinaryHeap<_> = free.map(|&hop| Reverse((self.ranks[hop], hop))).collect();
        let mut in_cycles = self.order.iter().copied();
        let mut is_placed = FixedBitSet::with_capacity(self.order.len());
        let mut order = Vec::new();
        while let Some(hop) = ready.pop().map(|Reverse((_, hop))| hop).or_else(|| in_cycles.next())
        {
            if is_placed.put(hop) {
                continue;
            }
            order.push(hop);
            let after = &wanted[wanted.partition_point(|&(from, _)| from < hop)..];
            for &(_, to) in after.iter().take_while(|&&(from, _)| from == hop) {
                waits_for[to] -= 1;
                ready.extend((waits_for[to] == 0).then_some(Reverse((self.ranks[to], to))));
            }
        }
        order
    }

    fn rank(&mut self, places: std::ops::Range<usize>) {
        places.for_each(|place| self.ranks[self.order[place]] = place as u32);
    }

    pub fn order(&self) -> &[Hop] {
        &self.order
    }

    pub fn is_in_order(&self, (from, to): Turn) -> bool {
        self.ranks[from] < self.ranks[to]
    }

    pub fn is_refused(&self, turn: Turn) -> bool {
        !self.is_in_order(turn) && self.refused.contains(self.net.turn_number(turn.0, turn.1))
    }

    /// Forgets which turns close a cycle, as some may no longer once others have been released.
    pub fn forget_refusals(&mut self) {
        self.refused.clear();
    }

    /// Adds traffic to a turn that is in order, or takes it away.
    pub fn add(&mut self, (from, to): Turn, traffic: i64) {
        self.usage[self.net.turn_number(from, to)] += traffic;
    }

    /// Puts the turns in order and keeps them so until `release`: all of them, or none.
    pub fn hold(&mut self, turns: &[Turn]) -> bool {
        for (count, &turn) in turns.iter().enumerate() {
            if !self.put_in_order(turn) {
                self.release(&turns[..count]);
                return false;
            }
            self.add(turn, 1);
        }
        true
    }

    /// As `hold`, except that a turn which closes a cycle is left out of order, where it
    /// constrains nothing.
    pub fn hold_regardless(&mut self, turns: &[Turn]) {
        for &turn in turns {
            self.put_in_order(turn);
            self.add(turn, 1);
        }
    }

    pub fn release(&mut self, turns: &[Turn]) {
        turns.iter().for_each(|&turn| self.add(turn, -1));
    }

    /// Whether the turn could be held now.
    pub fn is_possible(&mut self, turn: Turn) -> bool {
        self.is_in_order(turn) || !self.is_refused(turn) && !self.closes_cycle(turn)
    }

    /// Moves `to`, and all that follows from it, behind `from` (Marchetti-Spaccamela, Nanni
    /// and Rohnert's algorithm).
    fn put_in_order(&mut self, turn @ (from, to): Turn) -> bool {
        if !self.is_possible(turn) {
            return false;
        }
        if !self.is_in_order(turn) {
            let places = self.ranks[to] as usize..self.ranks[from] as usize + 1;
            self.work += places.len() as u64;
            self.order[places.clone()].sort_by_key(|&hop| self.reached.contains(hop));
            self.rank(places);
        }
        true
    }

    fn closes_cycle(&mut self, (from, to): Turn) -> bool {
        let net = self.net;
        self.reached.clear();
        self.reached.insert(to);
        let mut pending = vec![to];
        while let Some(hop) = pending.pop() {
            let nexts = net.hops_from(net.hops[hop].head);
            let usages = &self.usage[net.turn_number(hop, nexts.start)..];
            let between = self.ranks[hop] + 1..=self.ranks[from];
            self.work += nexts.len() as u64;
            let used = nexts.zip(usages).filter(|(_, usage)| **usage > 0).map(|(next, _)| next);
            for next in used.chain(net.past.awaited_by(hop)) {
                if between.contains(&self.ranks[next]) && !self.reached.put(next) {
                    if next == from {
                        self.refused.insert(net.turn_number(from, to));
                        return true;
                    }
                    pending.push(next);
                }
            }
        }
        false
    }
}
