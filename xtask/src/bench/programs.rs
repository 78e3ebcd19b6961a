//! `place` on the reference programs, beside the makespans of HEFT.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::{Bench, print_heading};
use crate::workspace::output_of;

const GOAL: f64 = 0.88;
const MOST_SECONDS: f64 = 5.0;

/// `directory` has `generate.py`, and a README with a row of HEFT's makespans for each program.
pub(super) fn beside_heft(bench: &mut Bench, directory: &Path) -> Result<()> {
    print_heading(
        "program | seed | HEFT (us) | rioroute (us) | ratio | lower bound (us) | seconds",
    );
    let generate = |arguments: &[&str]| {
        output_of(Command::new("python3").arg(directory.join("generate.py")).args(arguments))
    };
    let mut ratios = Vec::new();
    for row in fs::read_to_string(directory.join("README.md"))?.lines() {
        let mut cells = row.split('|').skip(1).map(str::trim);
        let name = cells.next().unwrap_or_default();
        for (seed, heft) in (1..).zip(cells.map_while(|cell| cell.parse::<f64>().ok())) {
            fs::write(bench.path("fabric.toml"), generate(&[name, "--fabric"])?)?;
            fs::write(bench.path("program.toml"), generate(&[name, "--seed", &seed.to_string()])?)?;
            let start = Instant::now();
            let printed = output_of(&mut bench.rioroute("place fabric.toml program.toml --json"))?;
            let seconds = start.elapsed().as_secs_f64();
            let result: serde_json::Value = serde_json::from_str(&printed)?;
            let makespan = result["makespan_us"].as_f64().context("no makespan")?;
            let (ratio, bound) =
                (makespan / heft, result["lower_bound_us"].as_f64().context("no bound")?);
            println!(
                "| {name} | {seed} | {heft} | {makespan} | {ratio:.2} | {bound:.0} | {seconds:.1} |"
            );
            bench.expect(ratio <= 1.0, format!("{name}, seed {seed}: no longer than HEFT"));
            bench.expect(
                seconds < MOST_SECONDS,
                format!("{name}, seed {seed}: under {MOST_SECONDS} s"),
            );
            ratios.push(ratio);
        }
    }
    ensure!(!ratios.is_empty(), "{} lists no program", directory.display());
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    println!("\nThe geometric mean of the ratios is {mean:.3}.");
    bench.expect(mean <= GOAL, format!("a geometric mean of at most {GOAL}"));
    Ok(())
}
