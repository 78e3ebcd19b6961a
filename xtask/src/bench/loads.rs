//! The highest load on a channel between switches.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::fabrics::{self, Benchmark, Wiring};
use super::{Bench, opensm, print_heading};
use crate::workspace;

/// The part of `check --json` that matters here.
#[derive(serde::Deserialize)]
pub struct Checked {
    pub admissible: bool,
    pub deadlock_free: bool,
    pub max_load: u64,
    /// Only where all pairs are routed.
    pub lower_bound: Option<u64>,
}

/// Leaves the fabric in `fabric.toml`. The command fails unless its routes are sound.
pub fn routed(bench: &Bench, wiring: &Wiring, model: &str, effort: &str) -> Result<Checked> {
    std::fs::write(bench.path("fabric.toml"), wiring.to_toml(model)?)?;
    let mut check = bench.rioroute(&format!("check fabric.toml --json --effort {effort}"));
    Ok(serde_json::from_str(&workspace::output_of(&mut check)?)?)
}

/// Holds the fabric to `goal` as it is, renamed and with type B switches. Gives the cells of
/// the bound and those three loads.
fn judged(bench: &mut Bench, name: &str, wiring: &Wiring, goal: Option<u64>) -> Result<String> {
    let Checked { max_load: type_a, lower_bound, .. } =
        routed(bench, wiring, "generic-a", "default")?;
    let renamed = routed(bench, &wiring.shuffled(0), "generic-a", "default")?.max_load;
    let type_b = routed(bench, wiring, "generic-b", "default")?.max_load;
    if let Some(goal) = goal {
        bench.expect(type_a <= goal, format!("{name}: a load of {goal}, with {type_a}"));
        bench.expect(renamed <= goal, format!("{name} renamed: a load of {goal}, with {renamed}"));
    }
    bench.expect(type_b <= type_a, format!("{name}: type B no worse than type A"));
    bench.expect(lower_bound.is_some(), format!("{name}: a route for every pair"));
    Ok(format!("{} | {type_a} | {renamed} | {type_b}", lower_bound.unwrap_or(0)))
}

pub fn on_reference_fabrics(bench: &mut Bench, directory: &Path) -> Result<()> {
    print_heading("Fabric | Goal | Lower bound | Load | Renamed | Type B");
    for Benchmark { name, goal, .. } in fabrics::ALL {
        let mut generate = Command::new("python3");
        let text = workspace::output_of(generate.arg(directory.join("generate.py")).arg(name))?;
        let cells = judged(bench, name, &Wiring::parse(&text)?, Some(goal))?;
        println!("| {name} | {goal} | {cells} |");
    }
    Ok(())
}

pub fn beside_opensm(bench: &mut Bench) -> Result<()> {
    print_heading("Fabric | OpenSM's best | Lower bound | Load | Renamed | Type B | Fast | Best");
    for benchmark in fabrics::ALL {
        let share = benchmark.share_of_opensm();
        for seed in 1..=if share.is_some() { 2 } else { 1 } {
            let wiring = benchmark.wiring(bench, seed)?;
            let theirs = opensm::best_load(bench, &wiring)?;
            let (name, goal) = match share {
                None => (benchmark.name.to_owned(), Some(benchmark.goal)),
                Some(share) => (
                    format!("{}, seed {seed}", benchmark.name),
                    theirs.map(|(load, _)| (load as f64 * share) as u64),
                ),
            };
            let theirs =
                theirs.map_or("-".to_owned(), |(load, engine)| format!("{load} ({engine})"));
            let cells = judged(bench, &name, &wiring, goal)?;
            let fast = routed(bench, &wiring, "generic-a", "fast")?.max_load;
            let best = routed(bench, &wiring, "generic-a", "best")?.max_load;
            println!("| {name} | {theirs} | {cells} | {fast} | {best} |");
        }
    }
    Ok(())
}
