//! The time and memory that routing takes.

use anyhow::{Context, Result};

use super::fabrics::{Benchmark, FAT_TREE, LARGEST_RANDOM};
use super::loads::routed;
use super::measure::best_of;
use super::{Bench, opensm, print_heading};
use crate::workspace;

const RUNS: usize = 3;

pub fn measure(bench: &mut Bench) -> Result<()> {
    print_heading("Fabric and router | Load | Seconds | Times faster than nue | Peak MB");
    for benchmark in [FAT_TREE, LARGEST_RANDOM] {
        beside_nue(bench, &benchmark)?;
    }
    print_heading("`generate` | `check`, seconds | Peak MB | `report`, seconds | Ratio");
    for shape in ["fat-tree 16x3", "torus 64x64", "hypercube 12"] {
        workspace::run(&mut bench.rioroute(&format!("generate {shape} -o fabric.toml")))?;
        let check = best_of(RUNS, &bench.rioroute("check fabric.toml"))?;
        let report = best_of(RUNS, &bench.rioroute("report fabric.toml"))?.seconds;
        let (seconds, ratio) = (check.seconds, report / check.seconds);
        println!("| {shape} | {seconds:.3} | {:.0} | {report:.3} | {ratio:.1} |", check.megabytes);
        bench.expect(ratio <= 3.0, format!("{shape}: `report` within 3 times `check`"));
    }
    Ok(())
}

fn beside_nue(bench: &mut Bench, benchmark: &Benchmark) -> Result<()> {
    let (name, wiring) = (benchmark.name, benchmark.wiring(bench, 1)?);
    let mut nue: Option<(u64, f64)> = None;
    let runs = if opensm::is_installed() { RUNS } else { 0 };
    for _ in 0..runs {
        let outcome = opensm::route(bench, &wiring, "nue")?;
        let seconds = nue.map_or(outcome.seconds, |(_, least)| least.min(outcome.seconds));
        nue = Some((outcome.load.context("nue gave no sound routes")?, seconds));
    }
    if let Some((load, seconds)) = nue {
        println!("| {name}, nue | {load} | {seconds:.3} | 1 | - |");
    }
    for (effort, least_speedup) in [("fast", 5.0), ("default", 1.0), ("best", 0.0)] {
        let load = routed(bench, &wiring, "generic-a", effort)?.max_load;
        let usage =
            best_of(RUNS, &bench.rioroute(&format!("check fabric.toml --effort {effort}")))?;
        let goal = |goal: &str| format!("{name} with effort {effort}: {goal}");
        let mut speedup = "-".to_owned();
        if let Some((their_load, seconds)) = nue {
            speedup = format!("{:.1}", seconds / usage.seconds);
            let is_fast = seconds / usage.seconds >= least_speedup;
            bench.expect(is_fast, goal(&format!("{least_speedup} times nue's speed")));
            bench.expect(load <= their_load, goal("no more load than nue"));
        }
        bench.expect(usage.megabytes < 500.0, goal("under 500 MB"));
        let (seconds, megabytes) = (usage.seconds, usage.megabytes);
        println!("| {name}, {effort} | {load} | {seconds:.3} | {speedup} | {megabytes:.0} |");
    }
    Ok(())
}
