//! The project's chores: `cargo xtask --help`.

mod bench;
mod conformance;
mod cross;
mod cross_test;
mod debian;
mod devicetree;
mod dist;
mod fuzz;
mod install_test;
mod kernel_test;
mod prometheus;
mod regs;
mod workspace;
mod zig;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Bench(bench::Args),
    Conformance(conformance::Args),
    CrossTest(cross_test::Args),
    Devicetree(devicetree::Args),
    Dist(dist::Args),
    Fuzz(fuzz::Args),
    InstallTest(install_test::Args),
    KernelTest(kernel_test::Args),
    Prometheus(prometheus::Args),
    Regs(regs::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(&args),
        Task::Conformance(args) => conformance::run(&args),
        Task::CrossTest(args) => cross_test::run(&args),
        Task::Devicetree(args) => devicetree::run(&args),
        Task::Dist(args) => dist::run(&args),
        Task::Fuzz(args) => fuzz::run(&args),
        Task::InstallTest(args) => install_test::run(&args),
        Task::KernelTest(args) => kernel_test::run(&args),
        Task::Prometheus(args) => prometheus::run(&args),
        Task::Regs(args) => regs::run(&args),
    }
}
