//! `cargo xtask conformance`: the checks that need reference material from outside the repository.

mod counters;
mod health;
mod import;
mod links;
mod monitor;
mod real;
mod schemes;
mod steps;
mod traces;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rioroute::{Admissible, Fabric, LiveOptions, Mock, RouteOptions};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::workspace;

/// Check the mock and the command against vendor traces, judged schemes and real fabrics
#[derive(clap::Args)]
pub struct Args {
    /// The reference material: a folder with vectors/{vendor,health,schemes,fmd} and fabrics/real
    #[arg(value_name = "DIR")]
    reference: PathBuf,
    /// Run only the checks whose names contain this
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
}

pub fn run(args: &Args) -> Result<()> {
    let reference = (args.reference.canonicalize())
        .with_context(|| format!("cannot find {}", args.reference.display()))?;
    let tool = Tool { binary: workspace::build_rioroute("dev")?, scratch: tempfile::tempdir()? };
    let mut tally = Tally { only: &args.only, passed: 0, failed: 0 };
    traces::check(&mut tally, &reference.join("vectors/vendor"))?;
    health::check(&mut tally, &reference.join("vectors/health"));
    counters::check(&mut tally, &reference.join("vectors/health"));
    links::check(&mut tally, &reference.join("vectors/health"));
    schemes::check(&mut tally, &tool, &reference.join("vectors/schemes"))?;
    real::check(&mut tally, &tool, &reference.join("fabrics/real"));
    monitor::check(&mut tally, &reference.join("fabrics/real/tor.toml"));
    import::check(&mut tally, &tool, &reference);
    let Tally { passed, failed, .. } = tally;
    println!("{passed} passed, {failed} failed");
    ensure!(passed + failed > 0, "no check's name contains `{}`", args.only);
    ensure!(failed == 0, "not every check passed");
    Ok(())
}

struct Tally<'a> {
    only: &'a str,
    passed: usize,
    failed: usize,
}

impl Tally<'_> {
    /// Runs one check, which says what it found.
    fn check(&mut self, name: &str, check: impl FnOnce() -> Result<String>) {
        if !name.contains(self.only) {
            return;
        }
        match check() {
            Ok(found) => {
                self.passed += 1;
                println!("ok      {name}: {found}");
            }
            Err(fault) => {
                self.failed += 1;
                println!("FAILED  {name}: {:.3000}", format!("{fault:#}"));
            }
        }
    }
}

/// The command, run in a scratch folder.
struct Tool {
    binary: PathBuf,
    scratch: TempDir,
}

struct Printed {
    stdout: String,
    stderr: String,
}

impl Tool {
    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Splits `words` at spaces, puts the next of `files` for each `{}`, and demands `status`.
    fn run(&self, status: i32, words: &str, files: &[&Path]) -> Result<Printed> {
        let mut files = files.iter().map(|file| file.as_os_str());
        let arguments = words.split(' ').map(|word| match word {
            "{}" => files.next().expect("a file for each {}"),
            word => OsStr::new(word),
        });
        let mut command = Command::new(&self.binary);
        let output = command.args(arguments).current_dir(&self.scratch).output()?;
        let printed = Printed {
            stdout: String::from_utf8(output.stdout)?,
            stderr: String::from_utf8(output.stderr)?,
        };
        ensure!(
            output.status.code() == Some(status),
            "`rioroute {words}` ended with {}, not {status}:\n{}",
            output.status,
            printed.stderr
        );
        Ok(printed)
    }

    fn json(&self, status: i32, words: &str, files: &[&Path]) -> Result<serde_json::Value> {
        Ok(serde_json::from_str(&self.run(status, words, files)?.stdout)?)
    }
}

fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read(path)?).with_context(|| path.display().to_string())
}

fn routed(fabric: &Fabric) -> Result<Admissible<'_>> {
    Ok(rioroute::check(fabric, rioroute::route(fabric, &RouteOptions::default())?).accept()?)
}

/// The computed routes of a fabric, and a mock that runs on them.
fn brought_up(fabric: &Fabric) -> Result<(Admissible<'_>, Mock)> {
    let (scheme, mut mock) = (routed(fabric)?, Mock::new(fabric));
    rioroute::apply(&scheme, &mut mock, &LiveOptions::default())?;
    Ok((scheme, mock))
}

/// The `rule` of each problem in the output of `check --json`.
fn broken_rules(verdict: &serde_json::Value) -> Vec<&str> {
    let problems = verdict["problems"].as_array().into_iter().flatten();
    problems.map(|problem| problem["rule"].as_str().unwrap_or_default()).collect()
}
