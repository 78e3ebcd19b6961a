//! `cargo xtask fuzz`

mod mutate;
mod targets;

use std::fs;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;

use crate::workspace::{build_rioroute, fresh_directory, target_directory};
use targets::{Bench, Target};

/// No input here is large, so one that takes this long has hung.
const PATIENCE: Duration = Duration::from_secs(30);
/// Accepted inputs are changed further, which reaches faults that need several changes.
const MOST_KEPT: usize = 200;
const LARGEST_KEPT: usize = 64 << 10;

/// Feed damaged files to the parsers; a panic, a hang or an undocumented exit status fails
#[derive(clap::Args)]
pub struct Args {
    /// By default each in turn
    target: Option<Target>,
    /// For each target
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// The same seed gives the same inputs
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(args: &Args) -> Result<()> {
    let binary = build_rioroute("dev")?;
    let targets = Target::value_variants().iter().copied();
    for target in targets.filter(|&it| args.target.is_none_or(|only| only == it)) {
        let name = format!("{target:?}").to_lowercase();
        let folder = fresh_directory(target_directory().join("fuzz").join(&name))?;
        // It stays on disk, where even an abort leaves it to be found.
        let input = folder.join("input");
        let (tried, accepted) = fuzz(Bench::new(target, binary.clone(), folder)?, &input, args)
            .with_context(|| format!("{name}: the input is in {}", input.display()))?;
        println!("{name}: {tried} inputs, {accepted} of them accepted, and no finding");
    }
    Ok(())
}

/// Returns how many inputs were tried, and how many accepted.
fn fuzz(bench: Bench, input: &Path, args: &Args) -> Result<(u64, u64)> {
    let mut corpus = bench.seeds()?;
    let ((ask, asked), (answer, answers)) = (mpsc::channel(), mpsc::channel());
    let path = input.to_owned();
    std::thread::spawn(move || asked.iter().try_for_each(|()| answer.send(bench.accepts(&path))));
    let accepts = |bytes: &[u8]| -> Result<bool> {
        fs::write(input, bytes)?;
        ask.send(())?;
        answers.recv_timeout(PATIENCE).map_err(|fault| match fault {
            RecvTimeoutError::Timeout => anyhow!("no answer within {PATIENCE:?}"),
            RecvTimeoutError::Disconnected => anyhow!("the library panicked"),
        })?
    };
    for seed in &corpus {
        if !accepts(seed)? {
            bail!("a seed is refused, so changing it would test little");
        }
    }
    let (mut rng, seeds) = (fastrand::Rng::with_seed(args.seed), corpus.len());
    let (start, mut tried, mut accepted) = (Instant::now(), 0, 0);
    while start.elapsed().as_secs() < args.seconds {
        // Kept inputs decay towards comments, so half of all start from a seed.
        let choices = if rng.bool() { seeds } else { corpus.len() };
        let mut bytes = corpus[rng.usize(..choices)].clone();
        (0..rng.u8(1..=3)).for_each(|_| mutate::mutate(&mut bytes, &mut rng));
        tried += 1;
        if accepts(&bytes)? {
            accepted += 1;
            if corpus.len() == MOST_KEPT {
                corpus.swap_remove(rng.usize(seeds..MOST_KEPT));
            }
            corpus.extend(Some(bytes).filter(|it| it.len() <= LARGEST_KEPT));
        }
    }
    Ok((tried, accepted))
}
