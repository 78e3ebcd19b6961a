//! The random choices that both kinds of annealing make.

use fastrand::Rng;

use super::problem::{Problem, Seat};

/// A seeded source of moves. It draws only 32-bit numbers, which are the same on every architecture.
pub(super) struct Moves<'a> {
    problem: &'a Problem<'a>,
    random: Rng,
}

impl<'a> Moves<'a> {
    pub fn new(problem: &'a Problem<'a>, seed: u64) -> Self {
        Self { problem, random: Rng::with_seed(seed) }
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.random.u32(..count as u32) as usize
    }

    /// How much worse a move may make things at that temperature. The chance halves with each
    /// further `temperature`. No logarithm is taken, since libraries round it differently.
    pub fn tolerance(&mut self, temperature: f64) -> f64 {
        let halvings = self.random.u32(..).leading_zeros();
        temperature * (f64::from(halvings) + f64::from(self.random.u32(..256)) / 256.0)
    }

    /// A firing that sends to this one or receives from it, if there is any.
    pub fn neighbour(&mut self, firing: usize) -> Option<usize> {
        let firings = self.problem.firings;
        let (inputs, outputs) = (firings.inputs(firing), firings.outputs(firing));
        let pick = self.below((inputs.len() + outputs.len()).max(1));
        match pick.checked_sub(inputs.len()) {
            None => Some(firings.transfers[inputs.start + pick].from),
            Some(pick) => outputs.get(pick).map(|&index| firings.transfers[index].to),
        }
    }

    /// Another seat for the task of a firing: often with a neighbour or near one, else anywhere.
    pub fn new_seat(&mut self, firing: usize, seats: &[Seat]) -> Option<Seat> {
        const DRAWS_FOR_A_NEAR_SEAT: usize = 6;
        let problem = self.problem;
        let task = problem.firings.task_of[firing];
        let (way, neighbour) = (self.below(4), self.neighbour(firing));
        let neighbour = neighbour.map(|it| seats[problem.firings.task_of[it]].processor);
        let mut any = || problem.seats[task][self.below(problem.seats[task].len())];
        let seat = match (way, neighbour) {
            (0 | 1, Some(processor)) => problem.seat(task, processor)?,
            (2, Some(processor)) => (0..DRAWS_FOR_A_NEAR_SEAT)
                .map(|_| any())
                .min_by_key(|it| problem.machine.path(processor, it.processor).channels.len())?,
            _ => any(),
        };
        (seat != seats[task]).then_some(seat)
    }
}
