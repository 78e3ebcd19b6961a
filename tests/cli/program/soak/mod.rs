//! Status 0 means that what was asked for is true, whatever has happened to the fabric before.
//!
//! Each seed draws a fabric, and a sequence of commands and faults. `RIOROUTE_SOAK_SEEDS=0..2000`
//! chooses the seeds; with a single one, such as `17`, the whole history is printed in any case.

mod audits;
mod changes;
mod faults;
mod lab;
mod oracle;
mod setup;
mod site;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use fastrand::Rng;

use self::lab::Lab;
use crate::random::{Tally, seeds};

const STEPS: u32 = 12;
/// These reach what the first seeds do not: reset Tsi57x ports, second links of endpoints that are
/// out of step, endpoints with unknown IDs behind stopped links, a response that has no way, links
/// that are stopped in one direction only, endpoints whose IDs are hard to steer, an idle mask that
/// a reset port has lost, an optional card behind a locked-out port, and a Tsi57x whose inputs move
/// to different local domains.
const TELLING_SEEDS: [u64; 20] = [
    112, 152, 220, 336, 378, 522, 705, 716, 932, 1170, 1234, 1336, 1360, 1410, 1444, 1689, 1747,
    2774, 3178, 3717,
];

/// The least share, in percent, of each command's runs that has to end with status 0.
const FLOORS: [(&str, u64); 10] = [
    ("apply", 30),
    ("apply --repair", 30),
    ("apply --switch", 15),
    ("cold script", 25),
    ("change script", 15),
    ("failover script", 10),
    ("verify", 15),
    ("check --target", 15),
    ("restore", 15),
    ("discover", 30),
];
/// A share of fewer runs than this says nothing.
const FEWEST_RUNS: usize = 20;

/// A broken promise. Seeds are grouped by its cause, which therefore names no device.
struct Violation {
    cause: String,
    detail: String,
}

type Verdict = Result<(), Violation>;

fn violation(cause: impl Into<String>, detail: impl ToString) -> Verdict {
    Err(Violation { cause: cause.into(), detail: detail.to_string() })
}

/// `Rng::choice` would draw other numbers on a 32-bit processor.
fn pick<T: Clone>(items: &[T], rng: &mut Rng) -> Option<T> {
    (!items.is_empty()).then(|| items[rng.u32(..items.len() as u32) as usize].clone())
}

#[derive(Default)]
struct Findings {
    /// By command: whether each of its runs ended with status 0.
    outcomes: BTreeMap<&'static str, Vec<bool>>,
    /// By cause, and then by seed: what happened.
    failures: BTreeMap<String, BTreeMap<u64, String>>,
}

impl Findings {
    fn try_seed(findings: &Mutex<Self>, seed: u64, prints: bool) {
        let mut lab = Lab::new(seed);
        let verdict = catch_unwind(AssertUnwindSafe(|| lab.run(STEPS))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            violation("a panic", message.or(panic.downcast_ref().copied()).unwrap_or_default())
        });
        if prints {
            println!("{}", lab.history());
        }
        let mut findings = findings.lock().unwrap();
        for &(command, succeeded) in &lab.outcomes {
            findings.outcomes.entry(command).or_default().push(succeeded);
        }
        if let Err(Violation { cause, detail }) = verdict {
            let story = format!("{}\n{detail}", lab.history());
            findings.failures.entry(cause).or_default().insert(seed, story);
        }
    }

    /// Every failing seed, and for each cause the shortest history.
    fn report(&self) -> String {
        let mut report = String::new();
        for (cause, stories) in &self.failures {
            let (seed, story) = stories.iter().min_by_key(|(_, it)| it.lines().count()).unwrap();
            writeln!(report, "==== {cause}: seed {seed}\n{story}\n").unwrap();
        }
        for (cause, stories) in &self.failures {
            let seeds = Vec::from_iter(stories.keys());
            writeln!(report, "{} x {cause}: seeds {seeds:?}", seeds.len()).unwrap();
        }
        report
    }
}

fn chosen_seeds() -> Vec<u64> {
    let Ok(text) = std::env::var("RIOROUTE_SOAK_SEEDS") else {
        return seeds(24).chain(TELLING_SEEDS.into_iter().take(seeds(20).count())).collect();
    };
    let number = |word: &str| word.parse().expect("RIOROUTE_SOAK_SEEDS is SEED or FIRST..END");
    match text.split_once("..") {
        Some((first, end)) => (number(first)..number(end)).collect(),
        None => vec![number(&text)],
    }
}

#[test]
fn status_0_is_true_after_any_sequence_of_commands_and_faults() {
    let seeds = chosen_seeds();
    let prints = seeds.len() == 1;
    let (pending, findings) = (Mutex::new(seeds.into_iter()), Mutex::new(Findings::default()));
    let next = || pending.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                std::iter::from_fn(next)
                    .for_each(|seed| Findings::try_seed(&findings, seed, prints));
            });
        }
    });
    let findings = findings.into_inner().unwrap();
    for (command, runs) in &findings.outcomes {
        let succeeded = runs.iter().filter(|&&it| it).count();
        println!("{command}: status 0 in {succeeded} of {} runs", runs.len());
    }
    assert!(findings.failures.is_empty(), "\n{}", findings.report());
    let mut all = Tally::default();
    for (command, percent) in FLOORS {
        let (runs, mut own) = (findings.outcomes.get(command), Tally::default());
        for &succeeded in runs.into_iter().flatten() {
            all.count(own.count(succeeded));
        }
        if runs.is_some_and(|runs| runs.len() >= FEWEST_RUNS) {
            own.require_percent(percent, &format!("runs of {command} end with status 0"));
        }
    }
    if !prints {
        all.require_percent(35, "commands end with status 0");
    }
}
