//! One solution: building it, improving it and handing it over.

mod balance;
mod build;
mod ceiling;
mod export;
mod loads;
mod multicast;
mod path;
mod rated_trees;
mod rebalance;
mod round_trips;
mod tree;
mod turns;

pub(super) use build::{Stranded, build};
pub(super) use multicast::Groups;
pub(super) use rebalance::Rebalance;
pub(super) use tree::MOST_SWITCHES;
pub(super) use turns::Turns;

use balance::Balancer;
use loads::Loads;
use tree::{Rule, Tree};

use super::model::{Exits, Hop, Problem, Slot};
use crate::scheme::MulticastTree;

/// Cost rises with the fourth power of load at first.
const FIRST_STEEPNESS: u32 = 2;

/// Routes and trees for all of a problem's demand.
#[derive(Clone)]
pub(super) struct Solution<'a> {
    problem: &'a Problem<'a>,
    /// By target; only busy slots have one.
    exits: Vec<Exits>,
    /// By tie: the exits that its targets have in common.
    tied_exits: Vec<Exits>,
    trees: Vec<MulticastTree>,
    turns: Turns<'a>,
    loads: Loads<'a>,
    /// Previous routes that could have stayed, and did not.
    moved: u64,
}

/// How good a solution is. Lower is better, in the order of the fields.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Score {
    pub moved: u64,
    pub tolls: i64,
    pub peak: f64,
    pub port_imbalance: f64,
}

impl Score {
    /// Whether nothing but the balance could be better.
    pub fn is_clean(self) -> bool {
        self.moved == 0 && self.tolls == 0
    }

    /// Whether nothing could, if no peak is below `bound`.
    pub fn is_optimal(self, bound: u64) -> bool {
        self.is_clean() && self.port_imbalance == 0.0 && self.peak <= bound as f64
    }
}

impl<'a> Solution<'a> {
    pub fn score(&self) -> Score {
        Score {
            moved: self.moved,
            tolls: self.loads.tolls(),
            peak: self.loads.peak(),
            port_imbalance: self.loads.port_imbalance(),
        }
    }

    /// One pass over all targets, with a cost that rises with load to the power of two to the
    /// power of `steepness`.
    pub fn improve(&mut self, steepness: u32, on_target: impl Fn()) {
        self.loads.rescale(steepness);
        self.sweep_all(&mut Balancer::new(self.problem), &on_target);
    }

    fn sweep_all(&mut self, balancer: &mut Balancer, on_target: &dyn Fn()) {
        let targets = self.exits.len();
        let work_each = self.problem.pass_work() / targets.max(1) as u64;
        balancer.cycle_work_limit = self.turns.work;
        self.turns.forget_refusals();
        for target in 0..targets {
            balancer.cycle_work_limit += work_each;
            balancer.sweep(self, target);
            on_target();
        }
    }

    /// The same routes, in a problem that differs only in splitting more switches.
    pub fn split(&self, finer: &'a Problem<'a>) -> Self {
        let (net, coarse) = (finer.net, &self.problem.slots);
        let origins = finer.slots.all().map(|slot| {
            let node = finer.slots.node(slot);
            let is_split = coarse.is_split(node);
            coarse.of_node(node).start
                + usize::from(is_split) * (slot - finer.slots.of_node(node).start)
        });
        let origins: Vec<_> = origins.collect();
        let refine = |exits: &Exits| {
            let mut refined = Exits::none(&finer.slots);
            for (slot, &origin) in origins.iter().enumerate() {
                exits
                    .get(net, coarse, origin)
                    .into_iter()
                    .for_each(|it| refined.set(net, slot, it));
            }
            refined
        };
        let mut tree = Tree::new(finer);
        let busy_part = |(target, exits)| {
            tree.open(target, &refine(exits));
            tree.packed()
        };
        Self {
            problem: finer,
            exits: self.exits.iter().enumerate().map(busy_part).collect(),
            tied_exits: self.tied_exits.iter().map(refine).collect(),
            ..self.clone()
        }
    }

    /// Makes a target's exits those of all that it is tied to.
    fn fix_tie(&mut self, target: usize, exits: impl Iterator<Item = (Slot, Hop)>) {
        let Problem { net, slots, demand, .. } = self.problem;
        let Some(tie) = demand.targets[target].tie else { return };
        for (slot, hop) in exits.filter(|&(slot, _)| demand.ties[tie].contains(slots.node(slot))) {
            self.tied_exits[tie].set(net, slot, hop);
        }
    }

    /// Holds a tree to the exits that it has in common with others, and to `otherwise` where
    /// they have none yet.
    fn apply_tie(&self, tree: &mut Tree, otherwise: Rule) {
        let Problem { net, slots, demand, .. } = self.problem;
        let Some(tie) = demand.targets[tree.target].tie else { return };
        for slot in demand.ties[tie].ones().flat_map(|node| slots.of_node(node)) {
            tree.branches[slot].rule =
                self.tied_exits[tie].get(net, slots, slot).map_or(otherwise, Rule::Only);
        }
    }
}
