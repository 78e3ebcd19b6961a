//! `cargo xtask bench`: the figures of `docs/benchmarks.md` and `docs/limits.md`.

mod accesses;
mod checker;
mod drain;
mod fabrics;
mod loads;
mod measure;
mod opensm;
mod programs;
mod scale;
mod simulation;
mod speed;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::workspace;

/// Measure route loads, time, memory and register accesses, beside OpenSM if it is installed
///
/// Prints Markdown tables, and fails if a figure misses its goal. OpenSM comes from Debian's
/// `opensm` and `ibsim-utils`. A whole run takes many minutes, and 1 GB of temporary files.
#[derive(clap::Args)]
pub struct Args {
    /// Measure only these parts
    #[arg(value_enum)]
    parts: Vec<Part>,
    /// Only hold the loads to their goals, on the reference fabrics that DIR/generate.py prints
    #[arg(long, value_name = "DIR", conflicts_with = "parts")]
    loads: Option<PathBuf>,
    /// Only hold `place` to its goals, on the reference programs that DIR/generate.py prints
    #[arg(long, value_name = "DIR", conflicts_with_all = ["parts", "loads"])]
    programs: Option<PathBuf>,
    /// Measure this program instead of building one, for example an earlier release
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Run this command, and print its time and memory
    #[arg(long, hide = true, num_args = 1.., allow_hyphen_values = true)]
    measure: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    Loads,
    Speed,
    Scale,
    Accesses,
    Drain,
    Checker,
    Simulation,
}

struct Bench {
    binary: PathBuf,
    folder: TempDir,
    missed: Vec<String>,
}

impl Bench {
    /// The command, in the folder that holds the files.
    fn rioroute(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments.split(' ')).current_dir(self.folder.path());
        command
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    fn expect(&mut self, holds: bool, goal: String) {
        self.missed.extend((!holds).then_some(goal));
    }
}

fn print_heading(columns: &str) {
    let rules = " ---: |".repeat(columns.matches('|').count());
    println!("\n| {columns} |\n| --- |{rules}");
}

pub fn run(args: &Args) -> Result<()> {
    if !args.measure.is_empty() {
        return measure::run_and_print(&args.measure);
    }
    // Loads do not depend on the profile, and CI has the development build already.
    let binary = match &args.binary {
        Some(path) => std::path::absolute(path)?,
        None => workspace::build_rioroute(if args.loads.is_some() { "dev" } else { "release" })?,
    };
    let mut bench = Bench { binary, folder: TempDir::new()?, missed: Vec::new() };
    if let Some(directory) = &args.loads {
        loads::on_reference_fabrics(&mut bench, directory)?;
    } else if let Some(directory) = &args.programs {
        programs::beside_heft(&mut bench, directory)?;
    } else {
        if !opensm::is_installed() {
            eprintln!("OpenSM's figures are left out: install opensm and ibsim-utils");
        }
        let parts = [
            (Part::Loads, loads::beside_opensm as fn(&mut Bench) -> Result<()>),
            (Part::Speed, speed::measure),
            (Part::Scale, scale::measure),
            (Part::Accesses, accesses::measure),
            (Part::Drain, drain::measure),
            (Part::Checker, checker::measure),
            (Part::Simulation, simulation::measure),
        ];
        for (part, measure) in parts {
            if args.parts.is_empty() || args.parts.contains(&part) {
                measure(&mut bench)?;
            }
        }
    }
    ensure!(bench.missed.is_empty(), "missed:\n{}", bench.missed.join("\n"));
    Ok(())
}
