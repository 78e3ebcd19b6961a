//! Checks the output of `rioroute counters`, and the example alert rules, with Prometheus's own tool.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rioroute::{Counters, Fabric, LiveOptions, Mock, RouteOptions};

use crate::workspace::root;

/// Check the Prometheus text and the example alert rules; it needs `promtool`, from Debian's package `prometheus`
#[derive(clap::Args)]
pub struct Args {}

const RULES: &str = "examples/rioroute-alerts.yml";
const RULE_TESTS: &str = "tests/rioroute-alerts-test.yml";

pub fn run(_: &Args) -> Result<()> {
    let fabric = Fabric::load(root().join("examples/chassis.toml"))?;
    let scheme =
        rioroute::check(&fabric, rioroute::route(&fabric, &RouteOptions::default())?).accept()?;
    let (mut mock, mut counters) = (Mock::new(&fabric), Counters::new(&fabric)?);
    rioroute::apply(&scheme, &mut mock, &LiveOptions::default())?;
    counters.read(&mut mock)?;
    // A full counter and a dead switch bring out every kind of line.
    mock.send_many("adc0", "dsp1", u32::MAX)?;
    mock.remove("right")?;
    counters.read(&mut mock)?;
    let mut file = tempfile::NamedTempFile::new()?;
    counters.write_prometheus(&mut file)?;
    promtool(&["check", "metrics"], file.reopen()?.into())?;
    promtool(&["check", "rules", RULES], Stdio::null())?;
    promtool(&["test", "rules", RULE_TESTS], Stdio::null())?;

    let (text, rules) = (fs::read_to_string(file.path())?, fs::read_to_string(root().join(RULES))?);
    let words = rules.split(|it: char| !it.is_ascii_lowercase() && it != '_');
    for metric in words.filter(|it| it.starts_with("rioroute_")) {
        ensure!(
            text.contains(&format!("# TYPE {metric} ")),
            "{RULES} uses {metric}, which is not written"
        );
    }
    println!("the metrics and the alert rules pass promtool");
    Ok(())
}

fn promtool(arguments: &[&str], input: Stdio) -> Result<()> {
    let status = Command::new("promtool").args(arguments).current_dir(root()).stdin(input).status();
    let status = status.context("cannot run promtool; Debian's package `prometheus` has it")?;
    ensure!(status.success(), "`promtool {}` failed", arguments.join(" "));
    Ok(())
}
