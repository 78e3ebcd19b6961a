//! The list scheduler HEFT (Topcuoglu, Hariri and Wu, 2002), with transfers that wait for their
//! channels. Its schedule is the first that the search has, so no result is longer.

use super::problem::{Problem, Seat, Solution, Time, Transfer, by_falling_rank};
use super::scheduler::Scheduler;

/// Takes the firings by their ranks at mean times, and puts each task where it ends first.
pub(super) fn heft(problem: &Problem<'_>) -> Solution {
    let firings = problem.firings;
    let order = by_falling_rank(&mean_ranks(problem));
    let mut scheduler = Scheduler::new(problem);
    let mut seats: Vec<Seat> = problem.seats.iter().map(|seats| seats[0]).collect();
    let mut makespan = 0;
    for &firing in &order {
        let task = firings.task_of[firing];
        if firings.of_task[task][0] == firing {
            let end_at = |&&seat: &&Seat| {
                seats[task] = seat;
                scheduler.try_out(firing, &seats)
            };
            let best = problem.seats[task].iter().min_by_key(end_at);
            seats[task] = *best.expect("every task has a seat");
        }
        makespan = makespan.max(scheduler.add(firing, &seats).end);
    }
    Solution { seats, order, makespan }
}

fn mean_ranks(problem: &Problem<'_>) -> Vec<Time> {
    const SAMPLE_BYTES: u64 = 1 << 16;
    let (processors, firings) = (problem.processors(), problem.firings);
    let sample_time =
        mean(problem.machine.paths_among(&processors).map(|it| it.time_for(SAMPLE_BYTES)));
    let task_times: Vec<Time> =
        problem.seats.iter().map(|seats| mean(seats.iter().map(|seat| seat.time))).collect();
    let transfer_time = |it: &Transfer| {
        (u128::from(it.bytes) * u128::from(sample_time) / u128::from(SAMPLE_BYTES)) as Time
    };
    firings.ranks(|task| task_times[task], transfer_time)
}

fn mean(times: impl Iterator<Item = Time>) -> Time {
    let (sum, count) = times.fold((0, 0), |(sum, count), time| (sum + time, count + 1));
    sum / Time::max(count, 1)
}
