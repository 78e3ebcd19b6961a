//! `cargo xtask kernel-test`: the static binary on real kernels in QEMU, with the mock for a fabric.

mod guest;
mod i2c;
mod kernels;
mod mailbox;
mod monitor;
mod powerpc;
mod x86;

use std::path::PathBuf;

use anyhow::Result;

use crate::workspace::root;

/// Run the Linux backends on real kernels, in QEMU guests without a network
#[derive(clap::Args)]
pub struct Args {
    /// Only this guest
    guest: Option<Machine>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Machine {
    /// Debian's kernel, with the RapidIO stack as modules
    X86,
    /// A small 32-bit big-endian kernel, with fsl_rio and UIO
    Powerpc,
}

pub fn run(args: &Args) -> Result<()> {
    if args.guest != Some(Machine::Powerpc) {
        x86::test()?;
    }
    if args.guest != Some(Machine::X86) {
        powerpc::test()?;
    }
    println!("kernel-test: every step passed");
    Ok(())
}

fn guest_file(name: &str) -> PathBuf {
    root().join("xtask/guest").join(name)
}
