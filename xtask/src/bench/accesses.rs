//! How many register accesses it takes to check a running fabric, and to change it a little.

use std::fmt::Write;
use std::fs;

use anyhow::{Result, ensure};

use super::{Bench, print_heading};
use crate::workspace;

const LEAVES: usize = 6;
const SPINES: usize = 6;
const ENDPOINTS: usize = 32;

pub fn measure(bench: &mut Bench) -> Result<()> {
    fs::write(bench.path("rack.toml"), rack(ENDPOINTS)?)?;
    fs::write(bench.path("renumbered.toml"), rack(0x80)?)?;
    for command in [
        "route rack.toml -o rack.routes",
        "mock new rack.toml -o rack.mock",
        "apply rack.toml --routes rack.routes --target mock:rack.mock",
    ] {
        workspace::run(&mut bench.rioroute(command))?;
    }
    print_heading("Job | Accesses | With `--assigned-only` | Goal for that");
    for (job, command, most) in [
        ("`verify`", "verify rack.toml --routes rack.routes", 5000),
        ("`apply` that changes nothing", "apply rack.toml --routes rack.routes", 8000),
        (
            "`apply` of a new ID for one endpoint",
            "apply renumbered.toml --routes rack.routes",
            8000,
        ),
        (
            "`apply` that drains one link",
            "apply rack.toml --reroute-from rack.routes --avoid spine0:0",
            8000,
        ),
    ] {
        let whole = count_accesses(bench, command)?;
        let brief = count_accesses(bench, &format!("{command} --assigned-only"))?;
        println!("| {job} | {whole} | {brief} | {most} |");
        bench.expect(brief <= most, format!("{job} with --assigned-only: at most {most} accesses"));
    }
    Ok(())
}

/// Runs a command on a copy of the running mock, and counts the reads and writes in its log.
fn count_accesses(bench: &Bench, command: &str) -> Result<usize> {
    fs::copy(bench.path("rack.mock"), bench.path("copy.mock"))?;
    let output = bench.rioroute(&format!("{command} --target mock:copy.mock -vv")).output()?;
    let log = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "`{command}` ended with {}", output.status);
    let count = log.lines().filter(|it| it.contains("] read ") || it.contains("] write ")).count();
    ensure!(count > 0, "`{command}` logged no access");
    Ok(count)
}

/// A top-of-rack switch in which every leaf is linked to every spine. The endpoints are spread
/// over the leaves, and the last one has `last_id`.
fn rack(last_id: usize) -> Result<String> {
    let mut text = "host = \"node1\"\nlinks = [\n".to_owned();
    for leaf in 0..LEAVES {
        for spine in 0..SPINES {
            writeln!(text, "  [\"leaf{leaf}:{spine}\", \"spine{spine}:{leaf}\"],")?;
        }
    }
    for node in 0..ENDPOINTS {
        let (leaf, port) = (node % LEAVES, SPINES + node / LEAVES);
        writeln!(text, "  [\"node{}:0\", \"leaf{leaf}:{port}\"],", node + 1)?;
    }
    text += "]\n";
    (0..LEAVES).try_for_each(|it| writeln!(text, "switches.leaf{it}.model = \"cps1848\""))?;
    (0..SPINES).try_for_each(|it| writeln!(text, "switches.spine{it}.model = \"cps1432\""))?;
    (1..ENDPOINTS).try_for_each(|it| writeln!(text, "endpoints.node{it}.id = {it}"))?;
    writeln!(text, "endpoints.node{ENDPOINTS}.id = {last_id}")?;
    Ok(text)
}
