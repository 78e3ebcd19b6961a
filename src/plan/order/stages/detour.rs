//! Finding a path for one ID whose turns close no cycle, and writing it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::Turn;
use super::clearing::Cut;
use crate::fabric::Channel;
use crate::plan::order::Orderer;

const HOP_COST: u64 = 1;
/// The cost of a write that the goal needs anyway, and of one that has to be undone later.
const FINAL_WRITE_COST: u64 = 1;
const TEMPORARY_WRITE_COST: u64 = 4;
/// The cost of a turn that the goal lacks, which may block one of the goal's later on.
const FOREIGN_TURN_COST: u64 = 4;
const NEW_FOREIGN_TURN_COST: u64 = 16;
/// How many paths are tried. Turns that are each safe may close a cycle together, and each failed
/// try rules one step out.
const MOST_TRIES: usize = 6;
/// What trying the exits of one channel counts for, in the steps of `Stages::work`.
const WORK_PER_CHANNEL: u64 = 8;

/// The path that is wanted.
pub(super) struct Search<'a> {
    pub id: u16,
    pub first: Channel,
    /// A response leaves by the port that its request came in by, so the last channel stays.
    pub last: Channel,
    /// The path so far. A detour that leaves it late serves more sources.
    pub present: &'a [Channel],
    /// For a group: the steps that are about to go.
    pub cut: Option<Cut>,
}

impl Orderer<'_, '_> {
    /// Writes a path from its far end, so that packets only ever enter a finished part of it.
    pub(super) fn make_detour(&mut self, search: &Search<'_>) -> bool {
        let mut refused: Vec<Turn> = Vec::new();
        for _ in 0..MOST_TRIES {
            let Some(steps) = self.cheapest_path(search, &refused) else { break };
            let mut write = |this: &mut Self| {
                let failed = steps.iter().find(|&&step| !this.add_output(step, search.id));
                refused.extend(failed);
                failed.is_none()
            };
            if self.all_or_nothing(&mut write) {
                return true;
            }
        }
        false
    }

    /// Dijkstra's algorithm over channels. It gives the steps from the last to the first.
    fn cheapest_path(&mut self, search: &Search<'_>, refused: &[Turn]) -> Option<Vec<Turn>> {
        let fabric = self.goal.fabric;
        let mut is_fed = FixedBitSet::with_capacity(fabric.channel_count());
        is_fed.extend(
            self.steps_in_use(search.id).iter().flat_map(|it| [it.0.index(), it.1.index()]),
        );
        self.stages().work += fabric.channel_count() as u64;
        let mut came_from: FxHashMap<Channel, Option<Channel>> = FxHashMap::default();
        let mut queue = BinaryHeap::from([Reverse((0, search.first, None))]);
        while let Some(Reverse((cost, held, before))) = queue.pop() {
            if came_from.contains_key(&held) {
                continue;
            }
            came_from.insert(held, before);
            self.stages().work += WORK_PER_CHANNEL;
            let way: Vec<Channel> = std::iter::successors(Some(held), |it| came_from[it]).collect();
            if held == search.last {
                return Some(way.array_windows().map(|&[next, held]| (held, next)).collect());
            }
            for next in fabric.onward(fabric.head(held).device) {
                let is_crossed = |&it: &Channel| fabric.head(it).device == fabric.head(next).device;
                let is_proven = fabric.joins_switches(next) && self.stages().is_proven[next.link()];
                if (is_proven && self.is_open[next.link()] || next == search.last)
                    && !came_from.contains_key(&next)
                    && !way.iter().any(is_crossed)
                    && !refused.contains(&(held, next))
                    && search.cut.is_none_or(|cut| !cut.includes((held, next)))
                    && let Some(more) = self.step_cost(search, (held, next), &is_fed)
                {
                    queue.push(Reverse((cost + more, next, Some(held))));
                }
            }
        }
        None
    }

    /// The cost of a step, or none if it cannot be written or would close a cycle.
    fn step_cost(&mut self, search: &Search<'_>, step: Turn, is_fed: &FixedBitSet) -> Option<u64> {
        let (fabric, id, (held, next)) = (self.goal.fabric, search.id, step);
        let switch = fabric.head(held).device;
        let is_written = self.network().outputs(held, id).any(|it| it == next);
        let mut cost = match is_written {
            true if search.present.contains(&next) => 0,
            true => HOP_COST,
            false if !self.stages().may_write[switch.index()] => return None,
            false if self.goal.network().outputs(held, id).any(|it| it == next) => {
                HOP_COST + FINAL_WRITE_COST
            }
            false => HOP_COST + TEMPORARY_WRITE_COST,
        };
        let mut turns = vec![step];
        if self.is_shared(switch, id) {
            // The other inputs follow a new exit, and a new input follows the other exits of a mask.
            let inputs = fabric.inputs(switch);
            let fed = inputs.filter(|&it| is_fed.contains(it.index()) && it != next.reverse());
            if !is_written {
                turns.extend(fed.clone().map(|input| (input, next)));
            }
            if search.cut.is_some() && fed.count() > 0 && !is_fed.contains(held.index()) {
                turns.extend(self.network().outputs(held, id).map(|output| (held, output)));
            }
        }
        let ledger = &mut self.stages().ledger;
        for turn in turns
            .into_iter()
            .filter(|it| fabric.joins_switches(it.0) && fabric.joins_switches(it.1))
        {
            if ledger.barred.contains(&turn) || !ledger.is_possible(turn) {
                return None;
            }
            if !ledger.is_of_goal(turn) {
                cost +=
                    if ledger.is_taken(turn) { FOREIGN_TURN_COST } else { NEW_FOREIGN_TURN_COST };
            }
        }
        Some(cost)
    }
}
