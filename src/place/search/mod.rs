//! Searching for a short schedule. Work is counted in steps, so that results repeat.
//!
//! A *processor* is an endpoint that can run some task. A task's *seat* is a processor together with
//! the task's time there.

mod anneal;
mod bound;
mod calendar;
mod heft;
mod moves;
mod problem;
mod scheduler;
mod spreading;

pub(super) use bound::lower_bound;
pub(super) use calendar::Span;
pub(super) use problem::{Firings, Machine, Path, Problem, Seat, Solution, Time, Transfer};
pub(super) use scheduler::Scheduler;

use crate::threads::map_in_parallel;

/// The shortest schedule that about so many steps find. A step is the scheduling of one firing or
/// transfer. The search ends early when a makespan is `enough`.
pub(super) fn search(problem: &Problem<'_>, steps: u64, enough: Time) -> Solution {
    /// A small program has been searched through long before the steps are used up.
    const MOST_MOVES_PER_TASK: u64 = 8000;
    let listed = heft::heft(problem);
    if listed.makespan <= enough {
        return listed;
    }
    let steps = steps.min(problem.size() * problem.seats.len() as u64 * MOST_MOVES_PER_TASK);
    let mut starts = map_in_parallel(&phase_counts(problem), |&phases| {
        let seats = spreading::spread(problem, &listed, phases, steps / 8, phases as u64);
        Scheduler::new(problem).solve(seats)
    });
    starts.push(listed);
    starts.sort_by_key(|it| it.makespan);
    let chains: Vec<(u64, &Solution)> = (0..2).zip(&starts).collect();
    let improved = map_in_parallel(&chains, |&(seed, start)| {
        anneal::anneal(problem, start.clone(), steps / 4, enough, seed)
    });
    improved.into_iter().min_by_key(|it| it.makespan).expect("there are two starts")
}

/// Into how many phases to cut the iteration: from one, to one for each firing of its longest chain.
fn phase_counts(problem: &Problem<'_>) -> [usize; 4] {
    const MOST_PHASES: usize = 256;
    let depth = problem.firings.ranks(|_| 1, |_| 0).into_iter().max().unwrap_or(1) as usize;
    [8, 4, 2, 1].map(|divisor| depth.min(MOST_PHASES).div_ceil(divisor))
}
