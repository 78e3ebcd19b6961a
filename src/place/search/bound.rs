//! Times that no schedule can beat. They tell an impossible deadline from one that was only missed.

use super::problem::{Problem, Time};

/// The highest of the bounds below.
pub(crate) fn lower_bound(problem: &Problem<'_>) -> Time {
    let bounds = [longest_chain, shared_work, pinned_work, crowded_processor];
    bounds.iter().map(|bound| bound(problem)).max().unwrap_or(0)
}

/// The longest chain of firings, with each chain seated as suits it best and nothing in its way.
fn longest_chain(problem: &Problem<'_>) -> Time {
    let (firings, least_time) = (problem.firings, problem.machine.least_time());
    // By firing and seat: the least time from its start to the end of the iteration.
    let mut to_end: Vec<Vec<Time>> = vec![Vec::new(); firings.count()];
    let mut least = vec![0; firings.count()];
    for firing in (0..firings.count()).rev() {
        let after = |processor: usize| {
            let transfers = firings.outputs(firing).iter().map(|&it| &firings.transfers[it]);
            let times = transfers.map(|transfer| {
                let elsewhere = least_time(transfer.bytes) + least[transfer.to];
                let seats = &problem.seats[firings.task_of[transfer.to]];
                let here = seats.binary_search_by_key(&processor, |seat| seat.processor);
                here.map_or(elsewhere, |at| elsewhere.min(to_end[transfer.to][at]))
            });
            times.max().unwrap_or(0)
        };
        let seats = problem.seats[firings.task_of[firing]].iter();
        let times: Vec<Time> = seats.map(|seat| seat.time + after(seat.processor)).collect();
        least[firing] = times.iter().copied().min().unwrap_or(0);
        to_end[firing] = times;
    }
    least.into_iter().max().unwrap_or(0)
}

/// The work, shared out perfectly. Give each kind of processor any price for its time: the
/// processors' time in one makespan is then worth at least what the tasks cost at their cheapest.
/// Every set of prices gives a bound, and a few rounds raise the price of the busiest kind.
fn shared_work(problem: &Problem<'_>) -> Time {
    const ROUNDS: u32 = 60;
    let kinds = &problem.machine.kinds;
    let mut counts = vec![0.0; kinds.len()];
    problem.processors().into_iter().for_each(|processor| counts[kinds[processor]] += 1.0);
    let choices = Vec::from_iter(problem.seats.iter().enumerate().map(|(task, seats)| {
        let work = |time: Time| (time * repetitions(problem, task)) as f64;
        let mut choices =
            Vec::from_iter(seats.iter().map(|it| (kinds[it.processor], work(it.time))));
        choices.sort_by_key(|choice| choice.0);
        choices.dedup();
        choices
    }));
    let (mut prices, mut bound) = (vec![1.0; kinds.len()], 0.0_f64);
    let mut unavoidable = vec![0.0; kinds.len()];
    for choices in &choices {
        if let [(kind, work)] = choices[..] {
            unavoidable[kind] += work;
            bound = bound.max(unavoidable[kind] / counts[kind]);
        }
    }
    for round in 0..ROUNDS {
        let mut loads = vec![0.0; kinds.len()];
        let price = |(kind, work): &&(usize, f64)| prices[*kind] * work;
        for choices in &choices {
            let cheapest = choices.iter().min_by(|a, b| price(a).total_cmp(&price(b)));
            cheapest.into_iter().for_each(|&(kind, work)| loads[kind] += work);
        }
        let worth = |amounts: &[f64]| amounts.iter().zip(&prices).map(|(a, b)| a * b).sum::<f64>();
        let mean = worth(&loads) / worth(&counts);
        bound = bound.max(mean);
        let step = 1.0 + 2.0 / f64::from(round + 2);
        for (kind, price) in prices.iter_mut().enumerate() {
            *price *= if loads[kind] > mean * counts[kind] { step } else { 1.0 / step };
        }
    }
    // Rounding must not lift the bound above a makespan that can be had.
    (bound * (1.0 - 1e-11)).ceil() as Time
}

/// The work of the tasks that can run on only one processor.
fn pinned_work(problem: &Problem<'_>) -> Time {
    let mut work = vec![0; problem.machine.processor_count];
    for (task, seats) in problem.seats.iter().enumerate() {
        if let [seat] = seats[..] {
            work[seat.processor] += seat.time * repetitions(problem, task);
        }
    }
    work.into_iter().max().unwrap_or(0)
}

/// Of the `k * processors + 1` longest tasks, some processor has to run `k + 1`.
fn crowded_processor(problem: &Problem<'_>) -> Time {
    let least_work = |task: usize| {
        let time = problem.seats[task].iter().map(|seat| seat.time).min().unwrap_or(0);
        time * repetitions(problem, task)
    };
    let mut works: Vec<Time> = (0..problem.seats.len()).map(least_work).collect();
    works.sort_unstable_by_key(|&work| std::cmp::Reverse(work));
    let mut sums = vec![0];
    works.iter().for_each(|work| sums.push(sums[sums.len() - 1] + work));
    let lasts = (0..works.len()).step_by(problem.processors().len().max(1));
    lasts.enumerate().map(|(k, last)| sums[last + 1] - sums[last - k]).max().unwrap_or(0)
}

fn repetitions(problem: &Problem<'_>, task: usize) -> u64 {
    problem.firings.of_task[task].len() as u64
}
