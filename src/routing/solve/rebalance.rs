//! Changing finished routes, so that each hop's load gets below a limit or stays there.

use fastrand::Rng;

use super::balance::Balancer;
use super::ceiling::{Ceiling, Tariff};
use super::loads::Loads;
use super::round_trips::RoundTrips;
use super::tree::Tree;
use super::{FIRST_STEEPNESS, Groups, Score, Solution, Turns};
use crate::fabric::Flow;
use crate::graph::Planes;
use crate::routing::model::{Exits, Hop, Kept, Problem};
use crate::routing::start::Start;
use crate::scheme::Routes;

/// Routes that are being changed.
pub(in crate::routing) struct Rebalance<'a> {
    solution: Solution<'a>,
    groups: Groups<'a>,
    balancer: Balancer<'a>,
}

impl<'a> Rebalance<'a> {
    /// Takes up routes that serve the problem's demand, cannot deadlock, and suit its slots.
    pub fn new(problem: &'a Problem<'a>, routes: &Routes) -> Self {
        let Problem { net, slots, demand, .. } = problem;
        let kept = Kept::new(net, slots, &demand.targets, Some(routes));
        let start = Start::structured(net).pop().unwrap_or_else(|| Start::up_down(net, 0));
        let mut solution = Solution {
            problem,
            exits: Vec::new(),
            tied_exits: vec![Exits::none(slots); demand.ties.len()],
            trees: routes.trees.clone(),
            turns: Turns::new(net, &start.order, &[&kept.turns]),
            loads: Loads::new(problem, FIRST_STEEPNESS),
            moved: 0,
        };
        let mut tree = Tree::new(problem);
        for (target, exits) in (0..).map_while(|it| Some((it, kept.to(it)?))) {
            tree.open(target, exits);
            tree.count_into(&mut solution, 1);
            solution.exits.push(tree.packed());
            solution.fix_tie(target, tree.exits());
        }
        let mut groups = Groups::new(net, 0, false);
        groups.keep_regardless(&mut solution.turns, &routes.trees);
        (0..net.fabric.groups.len()).for_each(|group| solution.count_group(&groups, group, 1));
        Self { solution, groups, balancer: Balancer::new(problem) }
    }

    pub fn score(&self) -> Score {
        self.solution.score()
    }

    /// Lets no change close a cycle with these routes, which packets may still be following.
    pub fn respect(&mut self, routes: &Routes) {
        let Problem { net, slots, demand, .. } = self.solution.problem;
        let kept = Kept::new(net, slots, &demand.targets, Some(routes));
        self.solution.turns.hold_regardless(&kept.turns);
    }

    /// Moves flows and trees off the hops that cannot carry their rates, and leaves all else where
    /// it is. None if the overload got no smaller.
    pub fn within_capacity(mut self, most_passes: usize) -> Option<Routes> {
        const PATIENCE: usize = 128;
        /// Penalties that swing widely let large and small flows trade places.
        const TARIFF: Tariff =
            Tariff { least_penalty: 1.0, rise: 3.0, fall: 0.3, length_cost: 0.0 };
        let Problem { net, demand, given, .. } = self.solution.problem;
        let rates = demand.rates.as_ref()?;
        // Nothing can leave a node's only link, so its overload is not worth a search.
        let limit = |hop: Hop| {
            let ends = [net.hops[hop].tail, net.hops[hop].head];
            let is_only_link = ends.iter().any(|&node| net.hops_from(node).len() == 1);
            if is_only_link { i64::MAX } else { rates.capacity_of(net, hop) }
        };
        let limits = (0..net.hops.len()).map(limit).collect();
        self.solution.loads.set_ceiling(Ceiling::new(limits, TARIFF));
        self.balancer.least_flow = demand.weight_of_pairs(net) + 1;
        self.balancer.starts_at_sources = true;
        let mut movable = rates.rated_groups();
        movable.retain(|&group| given.trees.iter().all(|tree| tree.group != group));
        // The pairs without a rate weigh a little too, and moving only those is no progress.
        let (noise, mut least) = (self.balancer.least_flow as f64, self.solution.loads.excess());
        let (mut best, mut idle_passes) = (None, 0);
        let (mut targets, mut rng) = (Vec::from_iter(0..demand.targets.len()), Rng::with_seed(0));
        for _ in 0..most_passes {
            if least == 0.0 || idle_passes == PATIENCE {
                break;
            }
            self.sweep_overloaded(&targets);
            // In a fixed order the same flows would go back and forth for ever.
            targets.sort_by_cached_key(|_| rng.u32(..));
            for &group in &movable {
                if self.groups.hops_of(group).iter().any(|&it| self.solution.loads.exceeds(it)) {
                    self.solution.improve_group(&mut self.groups, group);
                }
            }
            let excess = self.solution.loads.excess();
            idle_passes += 1;
            if excess == 0.0 || excess + noise < least {
                (least, best, idle_passes) = (excess, Some(self.solution.clone()), 0);
            }
            self.solution.loads.learn_penalties();
        }
        best.map(|solution| solution.routes())
    }

    /// Brings round trips onto one plane, and leaves no hop between switches above `peak`, or else
    /// above the present peak. With `flows` only those move, and only pairs with a flow each way
    /// count. None if nothing was gained.
    pub fn onto_one_plane(
        mut self,
        planes: &Planes,
        flows: &[Flow],
        peak: Option<f64>,
        most_passes: usize,
    ) -> Option<Routes> {
        const PATIENCE: usize = 64;
        /// At first a round trip is worth more than the excess that it causes, so that the routes
        /// can settle on their planes before the load is evened out again. No round trip is worth
        /// a longer route.
        const TARIFF: Tariff =
            Tariff { least_penalty: 0.2, rise: 1.5, fall: 0.9, length_cost: 1.0 };
        let problem @ Problem { net, demand, .. } = self.solution.problem;
        let noise = if flows.is_empty() { 0 } else { demand.weight_of_pairs(net) };
        let peak = peak.unwrap_or_else(|| self.solution.loads.peak_between_switches());
        let limits = self.solution.loads.limits_for(peak, noise);
        self.solution.loads.set_ceiling(Ceiling::new(limits, TARIFF));
        let weights = demand.targets.iter().flat_map(|it| &it.from_some).map(|it| it.1);
        let worth = weights.max().unwrap_or(1) as f64;
        let round_trips = RoundTrips::new(problem, planes, flows, worth);
        let is_within = self.solution.loads.excess() == 0.0;
        let mut fewest =
            if is_within { round_trips.on_both_planes(&self.solution) } else { usize::MAX };
        self.balancer.round_trips = Some(round_trips);
        self.balancer.least_flow = noise + 1;
        let (mut best, mut idle_passes) = (None, 0);
        for _ in 0..most_passes {
            if fewest == 0 || idle_passes == PATIENCE {
                break;
            }
            self.solution.sweep_all(&mut self.balancer, &|| {});
            self.balancer.round_trips.as_mut()?.breaks_ties = false;
            idle_passes += 1;
            if self.solution.loads.excess() == 0.0 {
                let split = self.balancer.round_trips.as_ref()?.on_both_planes(&self.solution);
                if split < fewest {
                    (fewest, best, idle_passes) = (split, Some(self.solution.clone()), 0);
                }
            }
            self.solution.loads.learn_penalties();
        }
        best.map(|solution| solution.routes())
    }

    /// Gives those of the targets that cross an overloaded hop a chance to move.
    fn sweep_overloaded(&mut self, targets: &[usize]) {
        let (solution, problem) = (&mut self.solution, self.balancer.tree.problem);
        solution.turns.forget_refusals();
        self.balancer.cycle_work_limit = solution.turns.work + problem.pass_work();
        for &target in targets {
            let exits = &solution.exits[target];
            if exits.iter(problem.net, &problem.slots).any(|(_, hop)| solution.loads.exceeds(hop)) {
                self.balancer.sweep(solution, target);
            }
        }
    }
}
