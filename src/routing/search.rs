//! Spending the effort: several starts get a trial, and the best of them the rest.

use super::Effort;
use super::model::Problem;
use super::solve::{Solution, Stranded, build};
use super::start::Start;
use crate::progress::Progress;
use crate::threads::map_in_parallel;

/// How many starts get the remaining passes. It is the number of cores that this is tuned for, and
/// is fixed so that every machine finds the same routes.
const FINALISTS: usize = 2;

/// How the passes that a problem can afford are shared out.
#[derive(Clone, Copy)]
struct Budget {
    starts: usize,
    trial_passes: usize,
    final_passes: usize,
}

impl Budget {
    fn new(problem: &Problem) -> Self {
        let effort = problem.options.effort;
        const PASSES_FOR_A_START: usize = 8;
        let most_passes = match effort {
            Effort::Fast => 4,
            Effort::Default => 256,
            Effort::Best => 2560,
        };
        let work = effort.work();
        // Where nearly all routes are to stay, there is little to search.
        // Routing a domain as one is then to save time, and not to afford more passes.
        let targets = &problem.demand.targets;
        let (share, members) = match problem.options.previous {
            Some(_) => {
                (4, targets.iter().map(|it| it.members.len()).sum::<usize>() / targets.len().max(1))
            }
            None => (1, 1),
        };
        let pass_work = (problem.pass_work() * members as u64).max(1);
        let passes = ((work / pass_work).min(most_passes) / share) as usize;
        if effort == Effort::Fast || passes < FINALISTS {
            return Self { starts: 1, trial_passes: 0, final_passes: passes };
        }
        let starts = FINALISTS * (passes / FINALISTS / PASSES_FOR_A_START).max(1);
        let trial_passes = (passes / 2 / starts).saturating_sub(1);
        let final_passes = (passes - starts * (trial_passes + 1)) / FINALISTS;
        Self { starts, trial_passes, final_passes }
    }

    fn passes(self) -> usize {
        self.starts * (1 + self.trial_passes) + self.starts.min(FINALISTS) * self.final_passes
    }
}

/// The steepness of the cost in one pass. A gentle cost evens out all loads, and a steep one lowers
/// the peak. Going from one to the other, again and again, also gets a solution out of a dead end.
fn steepness(pass: usize, passes: usize) -> u32 {
    const CYCLE: [u32; 8] = [3, 3, 4, 4, 5, 5, 6, 6];
    let length = passes.min(CYCLE.len());
    CYCLE[((pass % length + 1) * CYCLE.len() - 1) / (length + 1)]
}

pub(super) struct Search<'a> {
    problem: &'a Problem<'a>,
    budget: Budget,
    /// No solution has a lower peak.
    bound: u64,
    progress: Option<Progress>,
}

impl<'a> Search<'a> {
    pub fn new(problem: &'a Problem<'a>, bound: u64) -> Self {
        /// Less work than this is over before a person could read a progress bar.
        const NOTICEABLE_WORK: u64 = 1 << 24;
        let budget = Budget::new(problem);
        let progress = (problem.pass_work() * budget.passes() as u64 > NOTICEABLE_WORK)
            .then(|| Progress::new("routing", budget.passes() * problem.demand.targets.len()));
        Self { problem, budget, bound, progress }
    }

    pub fn run(&self) -> Result<Solution<'a>, Stranded> {
        let mut built = self.structured();
        let failure = self.add_plain(&mut built);
        let finalists = self.best_after(built, self.budget.trial_passes, FINALISTS);
        let winner = self.best_after(finalists, self.budget.final_passes, 1).pop();
        winner.ok_or_else(|| failure.expect("a start that gives no solution gives a failure"))
    }

    /// What one start becomes in a few passes.
    pub fn run_from(&self, start: &Start) -> Option<Solution<'a>> {
        Some(self.improved(&self.build(start).ok()?, self.budget.trial_passes))
    }

    /// Solutions from the starts that the fabric's shape suggests.
    fn structured(&self) -> Vec<Solution<'a>> {
        let mut built = Vec::new();
        for start in Start::structured(self.problem.net) {
            built.extend(self.build(&start));
            if built.last().is_some_and(|it| self.budget.starts == 1 || self.is_optimal(it)) {
                break;
            }
        }
        built
    }

    /// Adds solutions from up/down starts, and gives the first failure.
    fn add_plain(&self, built: &mut Vec<Solution<'a>>) -> Option<Stranded> {
        /// Around kept routes a start can fail, and then so will most others.
        const MOST_FAILURES: usize = 8;
        // What looks like a shape may not be one, so it has to beat a plain start.
        let has_doubts = self.budget.starts > 1 || built.iter().any(|it| !it.score().is_clean());
        let wanted = self.budget.starts.max(built.len() + usize::from(has_doubts));
        let (mut seeds, mut failures) = (0.., Vec::new());
        while built.len() < wanted
            && failures.len() < MOST_FAILURES
            && !built.iter().any(|it| self.is_optimal(it))
        {
            let batch: Vec<u64> =
                seeds.by_ref().take(FINALISTS.min(wanted - built.len())).collect();
            let from_seed = |&seed: &u64| self.build(&Start::up_down(self.problem.net, seed));
            for outcome in map_in_parallel(&batch, from_seed) {
                match outcome {
                    Ok(solution) => built.push(solution),
                    Err(stranded) => failures.push(stranded),
                }
            }
        }
        failures.first().copied()
    }

    fn build(&self, start: &Start) -> Result<Solution<'a>, Stranded> {
        let rounds = if self.problem.keeps_routes() { 16 } else { 3 };
        let outcome = build(self.problem, start, rounds, false, &|| self.advance());
        match &outcome {
            Ok(it) => log::debug!(
                "Start {} has a weighted peak load of {}",
                start.seed,
                it.score().peak as u64
            ),
            Err(_) => log::debug!("Start {} leaves a pair or a group without a route", start.seed),
        }
        outcome
    }

    fn advance(&self) {
        self.progress.iter().for_each(|progress| progress.advance(1));
    }

    /// The `count` best solutions after that many passes each, the best first.
    fn best_after(
        &self,
        mut all: Vec<Solution<'a>>,
        passes: usize,
        count: usize,
    ) -> Vec<Solution<'a>> {
        if passes > 0 && !all.iter().any(|solution| self.is_optimal(solution)) {
            all = map_in_parallel(&all, |solution| self.improved(solution, passes));
        }
        all.sort_by(|one, other| {
            one.score().partial_cmp(&other.score()).expect("loads are finite")
        });
        all.truncate(count);
        all
    }

    /// The best that the solution becomes in that many passes.
    fn improved(&self, solution: &Solution<'a>, passes: usize) -> Solution<'a> {
        let (mut best, mut current) = (solution.clone(), solution.clone());
        for pass in 0..passes {
            current.improve(steepness(pass, passes), || self.advance());
            if current.score() < best.score() {
                best = current.clone();
            }
            if self.is_optimal(&best) {
                break;
            }
        }
        log::debug!("Improvement has brought a weighted peak load to {}", best.score().peak as u64);
        best
    }

    /// Goes on with per-port entries, if they lower the peak or put spare ports to use.
    pub fn with_splits(&self, solution: &Solution<'a>) -> Option<Solution<'a>> {
        /// Less than this is only the pairs without a flow, giving way to the flows.
        const WORTHWHILE: f64 = 0.999;
        let is_needed = self.problem.demand.has_flows || solution.score().port_imbalance > 0.0;
        let passes = self.budget.final_passes.div_ceil(2).max(usize::from(is_needed));
        if passes == 0 {
            return None;
        }
        let split = self.improved(&solution.split(self.problem), passes);
        let (before, after) = (solution.score(), split.score());
        let evens_ports = after.port_imbalance < before.port_imbalance * WORTHWHILE;
        (after.peak < before.peak * WORTHWHILE || after.peak <= before.peak && evens_ports)
            .then_some(split)
    }

    fn is_optimal(&self, solution: &Solution) -> bool {
        solution.score().is_optimal(self.bound)
    }
}
