//! Choosing the cheapest set of processors that meets a deadline.
//!
//! Many sets get a short search each. The cheaper ones that miss the deadline by least then get a
//! long one.

use std::collections::{BTreeMap, HashMap};

use super::search::{Problem, Solution, Time, lower_bound, search};
use crate::fabric::Device;
use crate::threads::map_in_parallel;

/// A short search has this share of the steps of a long one.
const SHORT_SHARE: u64 = 128;
/// Long searches that may fail before the choice is final.
const MOST_MISSES: usize = 8;

/// What one processor costs, and the devices that it is linked to.
pub(super) struct Price {
    pub cost: f64,
    pub neighbours: Vec<Device>,
}

/// A schedule, and the cost of the processors that it uses.
#[derive(Clone, Debug)]
pub(super) struct Offer {
    pub cost: f64,
    pub solution: Solution,
}

pub(super) struct Choice {
    /// Each offer is dearer and faster than the one before it.
    pub offers: Vec<Offer>,
    /// Every set that is cheaper than the first offer to meet the deadline was ruled out by its bound.
    pub is_proven: bool,
}

/// Processors that can take each other's place: they run the same tasks in the same times, cost
/// the same, and are linked to the same devices.
struct Class {
    cost: f64,
    processors: Vec<usize>,
}

/// How many processors of each class.
type Set = Vec<usize>;

/// What is known of a set on which every task can run.
struct Attempt {
    bound: Time,
    makespan: Time,
    had_long_search: bool,
}

/// Finds the sets of processors that are fastest for their cost. `fastest` is the result of a long
/// search with every processor.
pub(super) fn choose(
    problem: &Problem<'_>,
    prices: &[Price],
    fastest: Solution,
    deadline: Time,
    steps: u64,
) -> Choice {
    let classes = classes(problem, prices);
    let mut chooser = SetChooser {
        problem,
        classes,
        deadline,
        steps,
        offers: Vec::new(),
        attempts: BTreeMap::new(),
    };
    chooser.record(fastest.clone());
    let every_set = chooser.every_set();
    match &every_set {
        Some(sets) => chooser.try_briefly(sets),
        None => chooser.shrink(fastest),
    }
    chooser.refine();
    let is_proven = every_set.is_some()
        && chooser.cheaper_attempts().all(|(_, attempt)| attempt.bound > deadline);
    Choice { offers: chooser.offers, is_proven }
}

fn classes(problem: &Problem<'_>, prices: &[Price]) -> Vec<Class> {
    let mut abilities: Vec<Vec<(usize, Time)>> = vec![Vec::new(); prices.len()];
    for (task, seats) in problem.seats.iter().enumerate() {
        seats.iter().for_each(|seat| abilities[seat.processor].push((task, seat.time)));
    }
    let (mut classes, mut index_of) = (Vec::new(), HashMap::new());
    for processor in problem.processors() {
        let Price { cost, neighbours } = &prices[processor];
        let key = (&abilities[processor], cost.to_bits(), neighbours);
        let index = *index_of.entry(key).or_insert_with(|| {
            classes.push(Class { cost: *cost, processors: Vec::new() });
            classes.len() - 1
        });
        classes[index].processors.push(processor);
    }
    classes
}

struct SetChooser<'a> {
    problem: &'a Problem<'a>,
    classes: Vec<Class>,
    deadline: Time,
    steps: u64,
    offers: Vec<Offer>,
    /// The sets that were tried. One on which some task cannot run has no attempt.
    attempts: BTreeMap<Set, Option<Attempt>>,
}

impl<'a> SetChooser<'a> {
    /// How many short searches take about as long as that many long ones.
    fn affordable(&self, long_searches: u64) -> usize {
        let listing = self.problem.size() * self.problem.machine.processor_count as u64;
        (long_searches * self.steps / (self.steps / SHORT_SHARE + listing)).max(2) as usize
    }

    /// All sets, unless there are too many to try.
    fn every_set(&self) -> Option<Vec<Set>> {
        let mut sets = vec![Set::new()];
        for class in &self.classes {
            let with = |set: &Set| {
                Vec::from_iter((0..=class.processors.len()).map(|n| [set, &[n][..]].concat()))
            };
            sets = sets.iter().flat_map(with).collect();
            if sets.len() > self.affordable(4) {
                return None;
            }
        }
        Some(sets)
    }

    /// Drops processors a few at a time, first those that do least for their cost.
    fn shrink(&mut self, mut solution: Solution) {
        loop {
            let mut busy = vec![0.0; self.problem.machine.processor_count];
            for &task in &self.problem.firings.task_of {
                busy[solution.seats[task].processor] += solution.seats[task].time as f64 + 1.0;
            }
            let mut used: Vec<(f64, usize)> = Vec::new();
            for (index, class) in self.classes.iter().enumerate() {
                let working = class.processors.iter().filter(|&&it| busy[it] > 0.0);
                used.extend(working.map(|&processor| (busy[processor] / class.cost, index)));
            }
            used.sort_by(|a, b| a.0.total_cmp(&b.0));
            let set = self.set_used_by(&solution);
            let smaller = used.chunks(used.len().div_ceil(16)).map(|dropped| {
                let mut set = set.clone();
                dropped.iter().for_each(|&(_, class)| set[class] -= 1);
                set
            });
            let smaller = smaller.filter(|set| self.limited_to(set).is_some());
            let smaller: Vec<Set> = smaller.take((self.affordable(2) / 24).max(2)).collect();
            let value = |it: &Solution| self.cost_of(&self.set_used_by(it)) * it.makespan as f64;
            let found = self.search_briefly(&smaller);
            let best =
                found.iter().flatten().map(|it| &it.1).min_by(|a, b| value(a).total_cmp(&value(b)));
            let Some(best) = best.cloned() else { return };
            self.note(&smaller, found);
            solution = best;
        }
    }

    /// Looks for a cheaper set near the best one, until several long searches have missed.
    fn refine(&mut self) {
        let mut misses = 0;
        for _ in 0..MOST_MISSES + self.problem.machine.processor_count.min(64) {
            let cost = self.least_cost();
            self.try_briefly(&self.cheaper_neighbours());
            if self.least_cost() < cost {
                continue;
            }
            let is_open =
                |it: &(&Set, &Attempt)| !it.1.had_long_search && it.1.bound <= self.deadline;
            let nearest = self.cheaper_attempts().filter(is_open).min_by_key(|it| it.1.makespan);
            let Some(set) = nearest.map(|it| it.0.clone()) else { break };
            self.search_at_length(&set, self.deadline);
            misses += usize::from(self.least_cost() == cost);
            if misses == MOST_MISSES {
                break;
            }
        }
        if let Some(set) = self.best().map(|it| self.set_used_by(&it.solution)) {
            self.search_at_length(&set, 0);
        }
    }

    /// The untried sets that are cheaper than the best, with one or two processors dropped from it
    /// and at most one other added.
    fn cheaper_neighbours(&self) -> Vec<Set> {
        let Some(best) = self.best() else { return Vec::new() };
        let base = self.set_used_by(&best.solution);
        let any = || [None].into_iter().chain((0..base.len()).map(Some));
        let changes = any().flat_map(|second| {
            any().flat_map(move |added| any().flatten().map(move |first| (first, second, added)))
        });
        let changed = |(first, second, added): (usize, Option<usize>, Option<usize>)| {
            let mut set = base.clone();
            for class in [Some(first), second].into_iter().flatten() {
                set[class] = set[class].checked_sub(1)?;
            }
            if let Some(class) = added {
                set[class] = self.classes[class].processors.len().min(set[class] + 1);
            }
            (self.cost_of(&set) < best.cost && !self.attempts.contains_key(&set)).then_some(set)
        };
        const MOST_CHANGES: usize = 100_000;
        let mut sets = Vec::from_iter(
            changes.take(MOST_CHANGES).filter_map(changed).take(self.affordable(1) / 2),
        );
        sets.sort();
        sets.dedup();
        sets
    }

    fn try_briefly(&mut self, sets: &[Set]) {
        self.note(sets, self.search_briefly(sets));
    }

    /// For each set on which every task can run: its bound, and a schedule.
    fn search_briefly(&self, sets: &[Set]) -> Vec<Option<(Time, Solution)>> {
        map_in_parallel(sets, |set| {
            let problem = self.limited_to(set)?;
            let bound = lower_bound(&problem);
            Some((bound, search(&problem, self.steps / SHORT_SHARE, bound)))
        })
    }

    fn note(&mut self, sets: &[Set], found: Vec<Option<(Time, Solution)>>) {
        for (set, found) in sets.iter().zip(found) {
            let attempt = found.map(|(bound, solution)| {
                let makespan = solution.makespan;
                self.record(solution);
                Attempt { bound, makespan, had_long_search: false }
            });
            self.attempts.insert(set.clone(), attempt);
        }
    }

    fn search_at_length(&mut self, set: &Set, enough: Time) {
        let Some(problem) = self.limited_to(set) else { return };
        self.record(search(&problem, self.steps, enough.max(lower_bound(&problem))));
        if let Some(Some(attempt)) = self.attempts.get_mut(set) {
            attempt.had_long_search = true;
        }
    }

    /// Keeps a schedule, unless another is at least as cheap and as fast.
    fn record(&mut self, solution: Solution) {
        let (cost, makespan) = (self.cost_of(&self.set_used_by(&solution)), solution.makespan);
        let is_as_good = |it: &Offer| it.cost <= cost && it.solution.makespan <= makespan;
        if self.problem.unrouted_transfer(&solution.seats).is_some()
            || self.offers.iter().any(is_as_good)
        {
            return;
        }
        self.offers.retain(|it| it.cost < cost || it.solution.makespan < makespan);
        let place = self.offers.partition_point(|it| it.cost < cost);
        self.offers.insert(place, Offer { cost, solution });
    }

    fn best(&self) -> Option<&Offer> {
        self.offers.iter().find(|offer| offer.solution.makespan <= self.deadline)
    }

    fn least_cost(&self) -> f64 {
        self.best().map_or(f64::INFINITY, |offer| offer.cost)
    }

    fn cheaper_attempts(&self) -> impl Iterator<Item = (&Set, &Attempt)> {
        let cost = self.least_cost();
        let possible = self.attempts.iter().filter_map(|(set, it)| Some((set, it.as_ref()?)));
        possible.filter(move |it| self.cost_of(it.0) < cost)
    }

    fn limited_to(&self, set: &Set) -> Option<Problem<'a>> {
        let mut is_allowed = vec![false; self.problem.machine.processor_count];
        for (class, &count) in self.classes.iter().zip(set) {
            class.processors[..count].iter().for_each(|&processor| is_allowed[processor] = true);
        }
        self.problem.limited_to(&is_allowed)
    }

    fn set_used_by(&self, solution: &Solution) -> Set {
        let used = solution.processors();
        let is_used = |processor: &&usize| used.binary_search(processor).is_ok();
        self.classes.iter().map(|class| class.processors.iter().filter(is_used).count()).collect()
    }

    fn cost_of(&self, set: &Set) -> f64 {
        self.classes.iter().zip(set).map(|(class, &count)| class.cost * count as f64).sum()
    }
}
