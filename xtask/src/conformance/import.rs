//! Imports the sample configurations of IDT's fabric daemon, whose faults are known.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{Tally, Tool, read};

struct Sample {
    file: &'static str,
    status: i32,
    /// The pairs whose routes are sound.
    routes: usize,
    /// The code of each finding, and words that it must hold.
    findings: &'static [(&'static str, &'static str)],
}

const FOUR_PORTS_MISSING: &[(&str, &str)] = &[
    ("no-such-port", "8, 9, 16, 17"),
    ("unloadable", "mask"),
    ("link-mismatch", "4 of 4 links differ in speed"),
];

const SAMPLES: [Sample; 7] = [
    Sample {
        file: "tor-master.conf",
        status: 1,
        routes: 872,
        findings: &[
            ("forwarding-loop", "ID 0xf1 from 32 endpoints"),
            ("unreachable-switch", "135 of"),
            ("link-mismatch", "24 of 68 links differ in idle"),
            ("R5", "L0_SW"),
        ],
    },
    Sample {
        file: "cps-master.conf",
        status: 0,
        routes: 56,
        findings: &[("duplicate-id", "node5")],
    },
    Sample { file: "rxs-master.conf", status: 0, routes: 132, findings: &[] },
    Sample {
        file: "rxs_success.cfg",
        status: 1,
        routes: 5,
        findings: &[
            ("wrong-endpoint", "wrong endpoint"),
            ("unlinked-port", "no link"),
            ("link-mismatch", "4 of 6 links differ in speed"),
        ],
    },
    Sample {
        file: "tor_success.cfg",
        // Its 12 pairs are delivered, but each by crossing a switch twice.
        status: 1,
        routes: 0,
        findings: &[
            ("unreachable-switch", "endpoint-switch pairs"),
            ("link-mismatch", "24 of 40 links differ in idle"),
            ("R5", "route"),
        ],
    },
    Sample { file: "master_success.cfg", status: 0, routes: 12, findings: FOUR_PORTS_MISSING },
    Sample { file: "master16_success.cfg", status: 0, routes: 12, findings: FOUR_PORTS_MISSING },
];

const IMPORT: &str = "import {} -o imported.toml --routes-out imported.routes";

pub fn check(tally: &mut Tally, tool: &Tool, reference: &Path) {
    let sample_path = |file: &str| reference.join("vectors/fmd").join(file);
    for sample in &SAMPLES {
        tally.check(&format!("import {}", sample.file), || {
            let said = tool.run(sample.status, IMPORT, &[&sample_path(sample.file)])?.stderr;
            for (code, words) in sample.findings {
                let is_it =
                    |line: &str| line.contains(&format!("[{code}]")) && line.contains(words);
                ensure!(said.lines().any(is_it), "no `{code}` with `{words}` in:\n{said}");
            }
            let verdict =
                tool.json(0, "check imported.toml --routes imported.routes --json", &[])?;
            ensure!(verdict["routes"] == sample.routes, "it gives {} routes", verdict["routes"]);
            let codes: Vec<&str> = sample.findings.iter().map(|&(code, _)| code).collect();
            Ok(format!("{} routes; findings {codes:?}", sample.routes))
        });
    }
    tally.check("import tor-master.conf and complete it", || {
        tool.run(1, IMPORT, &[&sample_path("tor-master.conf")])?;
        let imported = routes(&tool.path("imported.routes"))?;
        let admissible = routes(&reference.join("fabrics/real/tor-admissible.routes"))?;
        ensure!(imported == admissible, "the routes are not those of tor-admissible.routes");
        tool.run(0, "route imported.toml --routes imported.routes -o complete.routes", &[])?;
        let complete = routes(&tool.path("complete.routes"))?;
        ensure!(complete.is_superset(&imported), "`route` changes an imported route");
        let verdict = tool.json(0, "check imported.toml --routes complete.routes --json", &[])?;
        ensure!(verdict["routes"] == 32 * 31, "`route` gives {} routes", verdict["routes"]);
        Ok(format!("{} routes kept, {} added", imported.len(), complete.len() - imported.len()))
    });
}

/// Each route of a file: its pair, and its channels.
fn routes(path: &Path) -> Result<BTreeSet<(String, BTreeSet<String>)>> {
    let route = |line: &str| {
        let (pair, channels) = line.split('#').next()?.split_once(':')?;
        Some((pair.to_owned(), channels.split_whitespace().map(String::from).collect()))
    };
    Ok(read(path)?.lines().filter_map(route).collect())
}
