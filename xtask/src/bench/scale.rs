//! How the processor time and the memory of each command grow with a fabric of real chips.

use std::fs;

use anyhow::Result;

use super::measure::{Usage, best_of};
use super::{Bench, print_heading};
use crate::workspace;

const RUNS: usize = 3;
/// The goals for the largest jobs.
const MOST_SECONDS: f64 = 60.0;
const MOST_MEGABYTES: f64 = 500.0;

const DUMP: &str = "dump fabric.toml --target mock:running.mock";
const SECOND_APPLY: &str = "apply fabric.toml --routes fabric.routes --target mock:running.mock";
const COMPILE: &str = "compile fabric.toml --routes fabric.routes";
/// Each row's name and command.
const COMMANDS: [(&str, &str); 8] = [
    ("`check`", "check fabric.toml"),
    ("`compile`", "compile fabric.toml"),
    ("`compile --routes`", COMPILE),
    ("`run`, from cold", "run fabric.script --target mock:cold.mock"),
    ("`dump`", DUMP),
    ("a second `apply --routes`", SECOND_APPLY),
    ("`verify --routes`", "verify fabric.toml --routes fabric.routes --target mock:running.mock"),
    (
        "`verify --routes --assigned-only`",
        "verify fabric.toml --routes fabric.routes --target mock:running.mock --assigned-only",
    ),
];

pub fn measure(bench: &mut Bench) -> Result<()> {
    tori(bench)?;
    largest_jobs(bench)
}

fn show(usage: Usage) -> String {
    format!("{:.2} s, {:.0} MB", usage.cpu_seconds, usage.megabytes)
}

fn tori(bench: &mut Bench) -> Result<()> {
    let [small, large] = [each_command(bench, "3x4")?, each_command(bench, "10x12")?];
    print_heading("Command | 3x4 torus | 10x12 torus");
    for (((name, _), &small), &large) in COMMANDS.iter().zip(&small).zip(&large) {
        println!("| {name} | {} | {} |", show(small), show(large));
    }
    let cpu_seconds = |command: &str| -> f64 {
        let rows = COMMANDS.iter().zip(&large).filter(|((_, own), _)| *own == command);
        rows.map(|(_, usage)| usage.cpu_seconds).sum()
    };
    print_heading("On the 10x12 torus | Times the processor time of `dump` | Goal");
    for (name, command, most) in
        [("a second `apply`", SECOND_APPLY, 2.0), ("`compile`", COMPILE, 0.5)]
    {
        let ratio = cpu_seconds(command) / cpu_seconds(DUMP);
        println!("| {name} | {ratio:.2} | {most} |");
        bench.expect(ratio <= most, format!("{name} within {most} times the CPU of `dump`"));
    }
    Ok(())
}

/// The usage of each of `COMMANDS` on a torus of CPS-1848s.
fn each_command(bench: &Bench, size: &str) -> Result<Vec<Usage>> {
    for command in [
        &format!("generate torus {size} --endpoints 3 --model cps1848 -o fabric.toml"),
        "compile fabric.toml -o fabric.script --routes-out fabric.routes",
        "mock new fabric.toml -o cold.mock",
    ] {
        workspace::run(&mut bench.rioroute(command))?;
    }
    fs::copy(bench.path("cold.mock"), bench.path("running.mock"))?;
    workspace::run(&mut bench.rioroute(SECOND_APPLY))?;
    // A script gives the endpoints their IDs, so a second run would not start from cold.
    let runs = |command: &str| if command.contains("cold.mock") { 1 } else { RUNS };
    COMMANDS.iter().map(|(_, command)| best_of(runs(command), &bench.rioroute(command))).collect()
}

fn largest_jobs(bench: &mut Bench) -> Result<()> {
    print_heading("`generate` | Command | Processor seconds | Wall seconds | Peak MB");
    for (shape, command) in [
        ("mesh 30x40 --endpoints 3 --model rxs2448", "compile"),
        ("mesh 30x40 --endpoints 3 --model generic-b", "compile"),
        ("ring 12 --endpoints 3 --id-bits 16", "compile"),
        ("torus 10x12 --endpoints 3 --model cps1848", "failures"),
    ] {
        workspace::run(&mut bench.rioroute(&format!("generate {shape} -o fabric.toml")))?;
        let Usage { seconds, cpu_seconds, megabytes } =
            best_of(1, &bench.rioroute(&format!("{command} fabric.toml")))?;
        println!("| `{shape}` | `{command}` | {cpu_seconds:.1} | {seconds:.1} | {megabytes:.0} |");
        let goal = |goal: String| format!("`{command}` of {shape}: {goal}");
        bench.expect(seconds < MOST_SECONDS, goal(format!("under {MOST_SECONDS} s")));
        bench.expect(megabytes < MOST_MEGABYTES, goal(format!("under {MOST_MEGABYTES} MB")));
    }
    Ok(())
}
