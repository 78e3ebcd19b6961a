//! Checks, compiles and programs fabrics of real chips, and sends every packet through the result.

use std::path::Path;

use anyhow::{Result, ensure};
use rioroute::{Mock, StoredMock};

use super::{Tally, Tool, broken_rules};

const SEEDS: u64 = 8;
/// The routes of tor-vendor.routes that cross a switch twice.
const FAULTY_VENDOR_ROUTES: usize = 120;
const MOST_WRITES_FOR_TOR: usize = 2_000;

pub fn check(tally: &mut Tally, tool: &Tool, folder: &Path) {
    let tor = &*folder.join("tor.toml");
    tally.check("real tor-vendor.routes", || {
        let files = [tor, &folder.join("tor-vendor.routes")];
        let verdict = tool.json(1, "check {} --routes {} --json", &files)?;
        let rules = broken_rules(&verdict);
        let faulty = rules.iter().filter(|rule| ["R5", "R8"].contains(rule)).count();
        ensure!(
            faulty == FAULTY_VENDOR_ROUTES && rules.len() == faulty,
            "it is refused for {rules:?}"
        );
        ensure!(tool.run(1, "compile {} --routes {}", &files)?.stdout.is_empty(), "it compiles");
        Ok(format!("refused for {faulty} routes"))
    });
    tally.check("real tor-admissible.routes", || {
        let routes = &*folder.join("tor-admissible.routes");
        tool.run(0, "compile {} --routes {} -o script", &[tor, routes])?;
        replay_over_garbage(tool, tor, routes)
    });
    for name in ["tor.toml", "mixed.toml"] {
        let fabric = &*folder.join(name);
        tally.check(&format!("real script for {name}"), || {
            tool.run(0, "compile {} --routes-out computed.routes -o script", &[fabric])?;
            let found = replay_over_garbage(tool, fabric, &tool.path("computed.routes"))?;
            tool.run(0, "run script --target mock:mock", &[])?;
            Mock::load(tool.path("mock"))?.audit()?;
            Ok(found)
        });
        tally.check(&format!("real apply of {name}"), || apply(tool, fabric));
    }
    tally.check("real writes for tor.toml", || {
        let script = tool.run(0, "compile {} --tables-only", &[tor])?.stdout;
        let is_write =
            |line: &&str| matches!(line.split_whitespace().next(), Some("write" | "modify"));
        let writes = script.lines().filter(is_write).count();
        ensure!((1..=MOST_WRITES_FOR_TOR).contains(&writes), "it takes {writes} writes");
        // Few writes count only if they do the job.
        std::fs::write(tool.path("script"), script)?;
        tool.run(0, "mock new {} -o mock --garbage 0 --ports-set-up", &[tor])?;
        tool.run(0, "run script --target mock:mock", &[])?;
        tool.run(0, "mock check mock", &[])?;
        Ok(format!("{writes} of at most {MOST_WRITES_FOR_TOR}"))
    });
}

fn replay_over_garbage(tool: &Tool, fabric: &Path, routes: &Path) -> Result<String> {
    for seed in 0..SEEDS {
        tool.run(0, &format!("mock new {{}} -o mock --garbage {seed} --fresh-ids"), &[fabric])?;
        tool.run(1, "mock check mock --routes {}", &[routes])?;
        for _ in 0..2 {
            tool.run(0, "run script --target mock:mock", &[])?;
            tool.run(0, "mock check mock --routes {}", &[routes])?;
            // A script of format 1 finds only endpoints that have no ID.
            StoredMock::change_file(tool.path("mock"), |mock| {
                mock.reset_ids();
                Ok(())
            })?;
        }
    }
    Ok(format!("exactly its paths after one replay and after two, over {SEEDS} kinds of garbage"))
}

fn apply(tool: &Tool, fabric: &Path) -> Result<String> {
    tool.run(0, "apply {} --target mock", &[fabric])?;
    for seed in 0..SEEDS {
        tool.run(0, &format!("mock new {{}} -o mock --garbage {seed}"), &[fabric])?;
        tool.run(0, "apply {} --target mock:mock", &[fabric])?;
        tool.run(0, "verify {} --target mock:mock", &[fabric])?;
        let mock = Mock::load(tool.path("mock"))?;
        mock.audit()?;
        ensure!(mock.locked_devices().is_empty(), "it leaves {:?} locked", mock.locked_devices());
    }
    Ok(format!("from reset and over {SEEDS} kinds of garbage"))
}
