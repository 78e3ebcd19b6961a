//! Simulated annealing over seats and order, in which each move is judged by its schedule.

use super::moves::Moves;
use super::problem::{Problem, Seat, Solution, Time};
use super::scheduler::Scheduler;

/// How far apart in the order two firings may be that swap their processors.
const SWAP_REACH: usize = 24;
/// The first temperature, as a share of a task's mean time.
const WARMTH: f64 = 0.04;
/// With fewer moves than this for each firing, the search starts colder.
const MOVES_TO_COOL: f64 = 300.0;

/// Improves a solution for about that many steps, or until its makespan is `enough`.
pub(super) fn anneal(
    problem: &Problem<'_>,
    start: Solution,
    steps: u64,
    enough: Time,
    seed: u64,
) -> Solution {
    let mut annealer = Annealer {
        problem,
        scheduler: Scheduler::new(problem),
        moves: Moves::new(problem, seed),
        steps: 0,
    };
    let (mut best, mut current, mut trial) = (start.clone(), start.clone(), start);
    let mut cost = annealer.judge(&mut current, f64::MAX).unwrap_or(f64::MAX);
    let mean_run =
        current.seats.iter().map(|it| it.time as f64).sum::<f64>() / current.seats.len() as f64;
    let moves_per_firing = (steps / problem.size()) as f64 / problem.firings.count() as f64;
    let first_temperature = mean_run * WARMTH * (moves_per_firing / MOVES_TO_COOL).min(1.0);
    while annealer.steps < steps && best.makespan > enough {
        trial.seats.copy_from_slice(&current.seats);
        trial.order.copy_from_slice(&current.order);
        annealer.steps += 1 + problem.size() / 64;
        if annealer.change(&mut trial).is_none() {
            continue;
        }
        let left = 1.0 - annealer.steps as f64 / steps as f64;
        let limit = cost + annealer.moves.tolerance(first_temperature * left.max(0.0));
        let Some(new_cost) = annealer.judge(&mut trial, limit) else { continue };
        cost = new_cost;
        std::mem::swap(&mut current, &mut trial);
        if current.makespan < best.makespan {
            best.clone_from(&current);
        }
    }
    best
}

struct Annealer<'a> {
    problem: &'a Problem<'a>,
    scheduler: Scheduler<'a>,
    moves: Moves<'a>,
    steps: u64,
}

impl Annealer<'_> {
    /// Makes one random move. None if the one that was drawn is not possible.
    fn change(&mut self, solution: &mut Solution) -> Option<()> {
        let position = self.moves.below(solution.order.len());
        let firing = solution.order[position];
        let task_of = &self.problem.firings.task_of;
        let way = self.moves.below(10);
        if way < 2 {
            return self.reorder(&mut solution.order, position);
        }
        let seat = self.moves.new_seat(firing, &solution.seats)?;
        let old = std::mem::replace(&mut solution.seats[task_of[firing]], seat);
        match way {
            2..=4 => self.swap_back(solution, position, old),
            5 => {
                // A neighbour on the same processor comes along, so that their message stays free.
                let task = task_of[self.moves.neighbour(firing)?];
                if solution.seats[task].processor != old.processor {
                    return None;
                }
                solution.seats[task] = self.problem.seat(task, seat.processor)?;
                Some(())
            }
            6 if self.moves.below(4) == 0 => {
                solution.seats[task_of[firing]] = old;
                self.exchange(&mut solution.seats, [old.processor, seat.processor])
            }
            _ => Some(()),
        }
    }

    /// The firing at `position` has left `old`. Gives that processor to a task from its new one.
    fn swap_back(&mut self, solution: &mut Solution, position: usize, old: Seat) -> Option<()> {
        let task_at = |position: usize| self.problem.firings.task_of[solution.order[position]];
        let moved = task_at(position);
        let reach =
            position.saturating_sub(SWAP_REACH)..solution.order.len().min(position + SWAP_REACH);
        let mut others = reach.map(task_at).filter(|&task| {
            task != moved && solution.seats[task].processor == solution.seats[moved].processor
        });
        let task = others.nth(self.moves.below(others.clone().count().max(1)))?;
        solution.seats[task] = self.problem.seat(task, old.processor)?;
        Some(())
    }

    /// Lets two processors exchange all their tasks, which no series of good single moves does.
    fn exchange(&self, seats: &mut [Seat], processors: [usize; 2]) -> Option<()> {
        for (task, seat) in seats.iter_mut().enumerate() {
            if let Some(side) = processors.iter().position(|&it| it == seat.processor) {
                *seat = self.problem.seat(task, processors[1 - side])?;
            }
        }
        Some(())
    }

    /// Moves a firing to another place between its last input and its first output.
    fn reorder(&mut self, order: &mut [usize], position: usize) -> Option<()> {
        let firings = self.problem.firings;
        let firing = order[position];
        let feeds = |from: usize, to: usize| {
            firings.inputs(to).any(|it| firings.transfers[it].from == from)
        };
        let first =
            order[..position].iter().rposition(|&it| feeds(it, firing)).map_or(0, |at| at + 1);
        let later = order[position..].iter().position(|&it| feeds(firing, it));
        let end = later.map_or(order.len(), |distance| position + distance);
        let target = first + self.moves.below(end - first);
        if target < position {
            order[target..=position].rotate_right(1);
        } else {
            order[position..=target].rotate_left(1);
        }
        (target != position).then_some(())
    }

    /// Schedules a solution, and returns its cost unless that is above `limit`.
    ///
    /// Most moves leave the makespan as it is. So the cost is its mean with how late the firings
    /// end, each with the chain of work behind it: that falls with every delay that is removed.
    fn judge(&mut self, solution: &mut Solution, limit: f64) -> Option<f64> {
        let (problem, seats) = (self.problem, &solution.seats);
        let ranks = problem.ranks_with(seats);
        self.steps += problem.size() / 8;
        self.scheduler.clear();
        let share = 0.5 / solution.order.len() as f64;
        let (mut longest, mut lateness) = (0, 0.0);
        for &firing in &solution.order {
            let reach = self.scheduler.add(firing, seats).start + ranks[firing];
            self.steps += 1 + problem.firings.inputs(firing).len() as u64;
            longest = longest.max(reach);
            lateness += reach as f64 * share;
            if longest as f64 * 0.5 + lateness > limit {
                return None;
            }
        }
        solution.makespan = longest;
        Some(longest as f64 * 0.5 + lateness)
    }
}
