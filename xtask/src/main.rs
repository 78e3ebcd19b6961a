//! The project's chores: `cargo xtask --help`.

mod regs;
mod workspace;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Regs(regs::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Regs(args) => regs::run(&args),
    }
}
