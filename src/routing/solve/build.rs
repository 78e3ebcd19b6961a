//! Making the first complete solution from a start.

use super::balance::Balancer;
use super::loads::Loads;
use super::path::{self, PathSearch, Step};
use super::tree::{Rule, Tree};
use super::turns::{Turn, Turns};
use super::{FIRST_STEEPNESS, Solution, multicast};
use crate::routing::model::{Exits, Hop, Problem, RateWeights, Slot};
use crate::routing::start::{Levels, Shape, Start};

/// What was left without a way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::routing) enum Stranded {
    Source { target: usize, slot: Slot },
    Group(usize),
}

/// Builds a solution in at most that many `rounds`. What is stranded in one round is routed first
/// in the next.
pub(in crate::routing) fn build<'a>(
    problem: &'a Problem<'a>,
    start: &Start,
    rounds: usize,
    accepts_cycles: bool,
    on_target: &dyn Fn(),
) -> Result<Solution<'a>, Stranded> {
    let mut turns =
        Turns::new(problem.net, &start.order, &[&problem.given.turns, &problem.previous.turns]);
    let (mut urgent, mut rounds_left) = (Vec::new(), rounds);
    loop {
        let mut builder = Builder::new(problem, start, turns, accepts_cycles);
        let mut stranded = builder.run(&urgent, on_target);
        let Some(&first) = stranded.first() else { return Ok(builder.solution) };
        rounds_left -= 1;
        if rounds_left == 0 || urgent.first() == Some(&first) {
            return Err(first);
        }
        urgent.retain(|it| !stranded.contains(it));
        stranded.append(&mut urgent);
        urgent = stranded;
        turns = Turns::new(problem.net, builder.solution.turns.order(), &[]);
    }
}

struct Builder<'a, 's> {
    problem: &'a Problem<'a>,
    start: &'s Start,
    solution: Solution<'a>,
    balancer: Balancer<'a>,
    tree: Tree<'a>,
    /// By target: paths that had to be searched for. Like given routes, they stay.
    detours: Vec<Vec<(Slot, Hop)>>,
    /// Turns to release at the end.
    held: Vec<Turn>,
    /// By hop: how many targets have it in their trunk.
    trunk_counts: Vec<u32>,
    accepts_cycles: bool,
}

impl<'a, 's> Builder<'a, 's> {
    fn new(
        problem: &'a Problem<'a>,
        start: &'s Start,
        turns: Turns<'a>,
        accepts_cycles: bool,
    ) -> Self {
        let (targets, none) = (problem.demand.targets.len(), Exits::none(&problem.slots));
        let solution = Solution {
            problem,
            exits: vec![none.clone(); targets],
            tied_exits: vec![none; problem.demand.ties.len()],
            trees: Vec::new(),
            turns,
            loads: Loads::new(problem, FIRST_STEEPNESS),
            moved: 0,
        };
        Self {
            problem,
            start,
            solution,
            balancer: Balancer::new(problem),
            tree: Tree::new(problem),
            detours: vec![Vec::new(); targets],
            held: Vec::new(),
            trunk_counts: vec![0; problem.net.hops.len()],
            accepts_cycles,
        }
    }

    fn run(&mut self, urgent: &[Stranded], on_target: &dyn Fn()) -> Vec<Stranded> {
        /// More than this many failures in a round tell nothing new.
        const ENOUGH_FAILURES: usize = 64;
        /// Before the previous routes are laid, a reordering may displace very many of them.
        const URGENT_REORDERING_COST: u64 = 1 << 20;
        let problem = self.problem;
        let targets = 0..problem.demand.targets.len();
        let mut groups = multicast::Groups::new(problem.net, self.start.seed, self.accepts_cycles);
        self.solution.turns.hold_regardless(&problem.given.turns);
        groups.keep_regardless(&mut self.solution.turns, &problem.given.trees);
        for &item in urgent {
            let is_routed = match item {
                Stranded::Source { target, slot } => {
                    self.lay_kept(target, false);
                    self.find_detour(slot, URGENT_REORDERING_COST)
                }
                Stranded::Group(group) => groups.route(&mut self.solution.turns, group),
            };
            if !is_routed {
                return vec![item];
            }
        }
        for &turn in &problem.previous.turns {
            self.held.extend(self.solution.turns.hold(&[turn]).then_some(turn));
        }
        groups.keep_if_possible(&mut self.solution.turns, &problem.previous);
        let mut rated = problem.demand.rates.as_ref().map_or(Vec::new(), RateWeights::rated_groups);
        rated.iter().for_each(|&group| self.solution.count_group(&groups, group, 1));
        rated.retain(|&group| !groups.has_trees(group));
        if problem.keeps_routes() {
            for target in targets.clone() {
                self.lay_kept(target, true);
                self.store();
            }
        }
        let mut stranded: Vec<Stranded> = targets
            .inspect(|_| on_target())
            .filter_map(|target| Some(Stranded::Source { target, slot: self.complete(target)? }))
            .take(ENOUGH_FAILURES)
            .collect();
        self.solution.turns.release(&self.held);
        self.solution.turns.forget_refusals();
        if stranded.is_empty() {
            rated.retain(|&group| !self.solution.route_rated_group(&mut groups, group));
            stranded.extend(rated.into_iter().map(Stranded::Group));
        }
        if stranded.is_empty() {
            stranded.extend(groups.route_all(&mut self.solution.turns).map(Stranded::Group));
        }
        self.solution.trees = groups.trees();
        stranded
    }

    /// Opens a target with its given routes and detours, and if asked with those previous
    /// routes that go with them.
    fn lay_kept(&mut self, target: usize, with_previous: bool) {
        let Problem { net, slots, given, previous, .. } = self.problem;
        let mut exits = given.to(target).cloned().unwrap_or_else(|| Exits::none(slots));
        self.detours[target].iter().for_each(|&(slot, hop)| exits.set(net, slot, hop));
        self.tree.open(target, &exits);
        self.solution.apply_tie(&mut self.tree, Rule::AnySwitch);
        let Some(previous) = previous.to(target).filter(|_| with_previous) else { return };
        let tree = &mut self.tree;
        let mut fresh: Vec<(Slot, Hop)> = Vec::new();
        'sources: for mut slot in slots.all() {
            fresh.clear();
            while tree.branches[slot].exit.is_none() && slots.node(slot) != tree.root {
                let exit = previous.get(net, slots, slot);
                let Some(hop) = exit.filter(|&hop| tree.permits(slot, hop)) else {
                    continue 'sources;
                };
                fresh.push((std::mem::replace(&mut slot, slots.after(hop)), hop));
            }
            let hops = fresh.iter().map(|&(_, hop)| hop).chain(tree.branches[slot].exit);
            let is_sound =
                hops.clone().zip(hops.skip(1)).all(|it| self.solution.turns.is_in_order(it))
                    && (fresh.iter().filter(|&&(slot, _)| slots.is_split(slots.node(slot)))).all(
                        |&(own, _)| tree.way(slot).all(|it| slots.node(it.0) != slots.node(own)),
                    );
            if is_sound {
                for &(slot, hop) in &fresh {
                    tree.branches[slot].exit = Some(hop);
                }
            }
        }
        tree.measure();
    }

    /// Makes the open tree part of the solution.
    fn store(&mut self) {
        self.tree.count_into(&mut self.solution, 1);
        self.solution.exits[self.tree.target] = self.tree.packed();
        self.solution.fix_tie(self.tree.target, self.tree.exits());
    }

    /// Routes all of a target's sources, or tells one that is stranded.
    fn complete(&mut self, target: usize) -> Option<Slot> {
        /// Less than moving a route, and more than a hop.
        const REORDERING_COST: u64 = 4;
        if self.problem.keeps_routes() {
            self.tree.open(target, &self.solution.exits[target]);
            self.tree.count_into(&mut self.solution, -1);
        }
        let trunk = match &self.start.shape {
            Shape::FatTree(levels) => self.choose_trunk(levels, target),
            _ => Vec::new(),
        };
        loop {
            self.lay_kept(target, true);
            let loads = &self.solution.loads;
            if trunk.is_empty() {
                self.tree.extend(&self.solution, |hop| loads.price(hop));
            } else {
                // Load only decides between paths that meet the trunk equally soon.
                let price = |hop| if trunk.contains(&hop) { 0.0 } else { 64.0 + loads.price(hop) };
                self.tree.extend(&self.solution, price);
            }
            let Some(slot) = self.tree.stranded() else { break };
            self.lay_kept(target, false);
            if !self.find_detour(slot, REORDERING_COST) {
                return Some(slot);
            }
        }
        self.tree.measure();
        self.store();
        self.solution.moved += self.moved_routes();
        // A tree grown at fixed prices crowds onto the cheapest hops, unless the shape prevents it.
        let net = self.problem.net;
        let is_shaped = !trunk.is_empty() || matches!(self.start.shape, Shape::Product);
        if (!is_shaped || net.node_count() > net.switch_count()) && !self.accepts_cycles {
            self.balancer.sweep(&mut self.solution, target);
        }
        None
    }

    fn moved_routes(&self) -> u64 {
        let Problem { net, slots, previous, .. } = self.problem;
        let Some(previous) = previous.to(self.tree.target) else { return 0 };
        let agrees = self.tree.agreeing_with(previous);
        let moved = previous.iter(net, slots).filter(|&(slot, _)| !agrees[slot]);
        moved.map(|(slot, _)| u64::from(slots.source_count(slot))).sum()
    }

    /// The path down to a target that the fewest others have taken. All its traffic heads for
    /// that, which balances a complete fat tree exactly.
    fn choose_trunk(&mut self, levels: &Levels, target: usize) -> Vec<Hop> {
        let net = self.problem.net;
        let (mut trunk, mut node) = (Vec::new(), self.problem.demand.targets[target].root);
        while let Some(hop) = levels.hops_down_to(net, node).min_by_key(|&it| self.trunk_counts[it])
        {
            self.trunk_counts[hop] += 1;
            trunk.push(hop);
            node = net.hops[hop].tail;
        }
        trunk.retain(|&hop| !net.hops[hop].has_toll);
        trunk
    }

    /// Searches a way from a slot that agrees with the open tree, and displaces few previous routes.
    fn find_detour(&mut self, from: Slot, reordering_cost: u64) -> bool {
        const DISPLACEMENT_COST: u64 = 64;
        let Problem { net, slots, previous, .. } = self.problem;
        let (tree, previous) = (&self.tree, previous.to(self.tree.target));
        let slot_after = |last: Option<Hop>| last.map_or(from, |last| slots.after(last));
        let step = |last: Option<Hop>, hop: Hop, turns: &mut Vec<Turn>| {
            let slot = slot_after(last);
            let agrees = tree.branches[slot].exit.map_or(tree.permits(slot, hop), |it| it == hop);
            let displaces =
                previous.and_then(|it| it.get(net, slots, slot)).is_some_and(|it| it != hop);
            turns.extend(last.map(|last| (last, hop)));
            (agrees && net.may_take(hop, tree.root)).then(|| Step {
                cost: 1
                    + u64::from(net.hops[hop].has_toll) * path::TOLL
                    + u64::from(displaces) * DISPLACEMENT_COST,
                arrives: net.hops[hop].head == tree.root,
            })
        };
        let (from, accepts_cycles) = (slots.node(from), self.accepts_cycles);
        let search = PathSearch { net, from, reordering_cost, accepts_cycles, step };
        let Some(path) = search.run(&mut self.solution.turns) else { return false };
        let mut last = None;
        let choices = path.hops.iter().map(|&hop| (slot_after(last.replace(hop)), hop));
        self.detours[tree.target].extend(choices);
        self.solution.fix_tie(tree.target, self.detours[tree.target].iter().copied());
        self.held.extend(path.turns);
        true
    }
}
