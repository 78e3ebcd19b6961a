//! The time and memory that checking a routes file takes.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::Command;

use anyhow::Result;

use super::fabrics::FAT_TREE;
use super::measure::{Usage, best_of};
use super::{Bench, print_heading};
use crate::workspace;

const RUNS: usize = 5;

pub fn measure(bench: &mut Bench) -> Result<()> {
    beside_word_count(bench)?;
    growth(bench)
}

fn check(bench: &Bench, routes: &str) -> Result<Usage> {
    best_of(RUNS, &bench.rioroute(&format!("check fabric.toml --routes {routes}")))
}

fn beside_word_count(bench: &mut Bench) -> Result<()> {
    fs::write(bench.path("fabric.toml"), FAT_TREE.wiring(bench, 1)?.to_toml("generic-a")?)?;
    workspace::run(&mut bench.rioroute("route fabric.toml -o destination.routes"))?;
    let text = fs::read_to_string(bench.path("destination.routes"))?;
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines.sort_unstable();
    fs::write(bench.path("source.routes"), lines.concat())?;

    print_heading("Grouped by | `check`, seconds | `wc -w`, seconds | Ratio | Peak MB");
    for grouping in ["destination", "source"] {
        let file = format!("{grouping}.routes");
        let mut count = Command::new("wc");
        count.args(["-w", &file]).current_dir(bench.path(""));
        let (Usage { seconds, megabytes, .. }, count) =
            (check(bench, &file)?, best_of(RUNS, &count)?.seconds);
        let ratio = seconds / count;
        println!("| {grouping} | {seconds:.3} | {count:.3} | {ratio:.2} | {megabytes:.0} |");
        bench.expect(ratio <= 3.0, format!("`check` within 3 times `wc -w`, by {grouping}"));
    }
    Ok(())
}

/// The fabric stays the same, so that only the file grows.
fn growth(bench: &mut Bench) -> Result<()> {
    /// What still counts as flat.
    const SLACK: f64 = 1.5;
    workspace::run(&mut bench.rioroute("generate fat-tree 24x3 -o fabric.toml"))?;
    workspace::run(&mut bench.rioroute("route fabric.toml --effort fast -o all.routes"))?;
    let check_first = |count: usize| {
        let mut part = BufWriter::new(File::create(bench.path("part.routes"))?);
        for line in BufReader::new(File::open(bench.path("all.routes"))?).lines().take(1 + count) {
            writeln!(part, "{}", line?)?;
        }
        part.flush()?;
        check(bench, "part.routes")
    };
    let without_routes = check_first(0)?.seconds;
    print_heading("Routes | Seconds | Nanoseconds a route | Peak MB");
    let mut figures = Vec::new();
    for count in [100_000, 1_000_000, 10_000_000] {
        let Usage { seconds, megabytes, .. } = check_first(count)?;
        let each = (seconds - without_routes) * 1e9 / count as f64;
        println!("| {count} | {seconds:.3} | {each:.0} | {megabytes:.0} |");
        figures.push((each, megabytes));
    }
    let (fewest, most) = (figures[0], figures[2]);
    bench.expect(
        most.0 <= SLACK * fewest.0.max(figures[1].0),
        "flat time for each route".to_owned(),
    );
    bench.expect(most.1 <= SLACK * fewest.1, "flat memory".to_owned());
    Ok(())
}
