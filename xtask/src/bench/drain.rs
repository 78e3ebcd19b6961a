//! How many links can be drained under traffic, and brought back, with no consent to a risk.

use std::fmt::Write;
use std::fs;
use std::time::Instant;

use anyhow::Result;

use super::{Bench, print_heading};
use crate::workspace;

const ENDPOINTS_PER_SWITCH: usize = 3;
const GROUPS: usize = 20;
const MEMBERS: usize = 6;

/// A torus of CPS-1848.
struct Case {
    size: &'static str,
    /// The senders of each multicast group. With none, there are no groups.
    senders: usize,
    /// Only every so many links are tried.
    stride: usize,
    /// How many of them may be refused.
    tolerated: usize,
}

const CASES: [Case; 4] = [
    Case { size: "3x4", senders: 0, stride: 1, tolerated: 0 },
    Case { size: "3x4", senders: 1, stride: 1, tolerated: 4 },
    Case { size: "3x4", senders: MEMBERS, stride: 1, tolerated: 4 },
    Case { size: "10x12", senders: 0, stride: 13, tolerated: 0 },
];

pub fn measure(bench: &mut Bench) -> Result<()> {
    print_heading(
        "Torus | Senders in each group | Links tried | Drained | Brought back | Longest `apply`, seconds",
    );
    for case in CASES {
        let Case { size, senders, .. } = case;
        let links = set_up(bench, &case)?;
        let (mut done, mut longest) = ([0; 2], 0.0_f64);
        for link in &links {
            fs::copy(bench.path("running.mock"), bench.path("copy.mock"))?;
            let steps = [
                format!("--reroute-from torus.routes --avoid {link}"),
                "--routes torus.routes".to_owned(),
            ];
            for (routes, done) in steps.iter().zip(&mut done) {
                let (mut apply, start) = (
                    bench.rioroute(&format!("apply torus.toml {routes} --target mock:copy.mock")),
                    Instant::now(),
                );
                if !apply.output()?.status.success() {
                    break;
                }
                longest = longest.max(start.elapsed().as_secs_f64());
                *done += 1;
            }
        }
        let ([drained, back], tried) = (done, links.len());
        println!("| {size} | {senders} | {tried} | {drained} | {back} | {longest:.1} |");
        let goal = format!(
            "torus {size}, {senders} senders a group: at most {} links refused",
            case.tolerated
        );
        bench.expect(back + case.tolerated >= tried, goal);
    }
    Ok(())
}

/// Writes the fabric, its routes and a mock that runs on them. Returns the links to try.
fn set_up(bench: &Bench, case: &Case) -> Result<Vec<String>> {
    let generate =
        format!("generate torus {} --endpoints {ENDPOINTS_PER_SWITCH} --model cps1848", case.size);
    let mut text = workspace::output_of(&mut bench.rioroute(&generate))?;
    let (mut links, mut endpoints) = (Vec::new(), Vec::new());
    for line in text.lines().filter(|it| it.trim_start().starts_with("[\"")) {
        let ends: Vec<&str> = line.split('"').skip(1).step_by(2).collect();
        match ends.iter().find(|it| !it.starts_with("sw")).and_then(|it| it.split_once(':')) {
            Some((endpoint, _)) => endpoints.push(endpoint.to_owned()),
            None => links.push(ends[0].to_owned()),
        }
    }
    let mut rng = fastrand::Rng::with_seed(1);
    for id in (0xc0..).take(if case.senders == 0 { 0 } else { GROUPS }) {
        rng.shuffle(&mut endpoints);
        let (from, to) = (&endpoints[..case.senders], &endpoints[..MEMBERS]);
        writeln!(text, "\n[[multicast]]\nid = {id}\nfrom = {from:?}\nto = {to:?}")?;
    }
    fs::write(bench.path("torus.toml"), text)?;
    for command in [
        "mock new torus.toml -o running.mock",
        "apply torus.toml --target mock:running.mock --routes-out torus.routes",
    ] {
        workspace::run(&mut bench.rioroute(command))?;
    }
    Ok(links.into_iter().step_by(case.stride).collect())
}
