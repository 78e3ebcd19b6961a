//! Seating the tasks so that no processor or channel has much to do in any phase of the iteration.
//!
//! Here a move is judged without making a schedule, so it costs the same whatever the size of the
//! program. That is what lets large programs get far from the list scheduler's placement.

use super::moves::Moves;
use super::problem::{Problem, Seat, Solution};

/// The time for which each resource is busy in each phase. The sum of the squares is minimised.
struct Loads<'a> {
    problem: &'a Problem<'a>,
    seats: Vec<Seat>,
    /// By firing: where its phase starts in `busy`.
    phase_of: Vec<usize>,
    /// By phase, and then the channels followed by the processors.
    busy: Vec<f64>,
    steps: u64,
}

impl Loads<'_> {
    /// Adds to one busy time, and gives what that adds to the sum of squares.
    fn add(&mut self, index: usize, time: f64) -> f64 {
        let before = self.busy[index];
        self.busy[index] += time;
        time * (before + before + time)
    }

    fn add_transfer(&mut self, index: usize, sign: f64) -> f64 {
        let (problem, transfer) = (self.problem, &self.problem.firings.transfers[index]);
        self.steps += 1;
        let Some(path) = problem.path_of(transfer, &self.seats) else { return 0.0 };
        let (time, phase) = (path.time_for(transfer.bytes) as f64, self.phase_of[transfer.to]);
        if path.channels.is_empty() {
            return sign * time * time;
        }
        path.channels.iter().map(|&it| self.add(phase + it as usize, sign * time)).sum()
    }

    fn add_run(&mut self, firing: usize, sign: f64) -> f64 {
        let seat = self.seats[self.problem.firings.task_of[firing]];
        let index = self.phase_of[firing] + self.problem.machine.channel_count + seat.processor;
        self.steps += 1;
        self.add(index, sign * seat.time as f64)
    }

    /// Adds all that a task runs, sends and receives, or takes it away.
    fn add_task(&mut self, task: usize, sign: f64) -> f64 {
        let firings = self.problem.firings;
        let mut change = 0.0;
        for &firing in &firings.of_task[task] {
            change += self.add_run(firing, sign);
            for index in firings.inputs(firing).chain(firings.outputs(firing).iter().copied()) {
                change += self.add_transfer(index, sign);
            }
        }
        change
    }

    fn reseat(&mut self, task: usize, seat: Seat) -> f64 {
        let removed = self.add_task(task, -1.0);
        self.seats[task] = seat;
        removed + self.add_task(task, 1.0)
    }
}

/// Anneals the seats of `start`, whose order is cut into that many phases.
pub(super) fn spread(
    problem: &Problem<'_>,
    start: &Solution,
    phases: usize,
    steps: u64,
    seed: u64,
) -> Vec<Seat> {
    /// The first temperature, as a share of what a bad move costs on average.
    const WARMTH: f64 = 0.15;
    let (firings, machine) = (problem.firings, problem.machine);
    let resources = machine.channel_count + machine.processor_count;
    let mut phase_of = vec![0; firings.count()];
    for (position, &firing) in start.order.iter().enumerate() {
        phase_of[firing] = position * phases / firings.count() * resources;
    }
    let busy = vec![0.0; phases * resources];
    let mut loads = Loads { problem, seats: start.seats.clone(), phase_of, busy, steps: 0 };
    (0..firings.count()).for_each(|firing| _ = loads.add_run(firing, 1.0));
    (0..firings.transfers.len()).for_each(|index| _ = loads.add_transfer(index, 1.0));

    let mut moves = Moves::new(problem, seed);
    let mut usual_loss = 0.0;
    while loads.steps < steps {
        loads.steps += 1;
        let firing = moves.below(firings.count());
        let Some(seat) = moves.new_seat(firing, &loads.seats) else { continue };
        let task = firings.task_of[firing];
        let left = 1.0 - loads.steps as f64 / steps as f64;
        let before = loads.seats[task];
        let change = loads.reseat(task, seat);
        if change > moves.tolerance(usual_loss * WARMTH * left) {
            loads.reseat(task, before);
        }
        if change > 0.0 {
            usual_loss += (change - usual_loss) / 256.0;
        }
    }
    loads.seats
}
