//! `cargo xtask cross-test`

use anyhow::Result;

use crate::cross::{POWERPC, POWERPC_FOR_TESTS};
use crate::workspace;

/// Run the tests on 32-bit big-endian PowerPC under qemu-user, and compare its scripts with ours
#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose names contain one of these
    filters: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut tests = POWERPC_FOR_TESTS.cargo("test", "")?;
    tests.args(["--no-fail-fast", "--lib", "--test", "*", "--"]).args(&args.filters);
    // With GLib's slice allocator, QEMU before 8.0 can hang in a child that a thread has forked:
    // https://gitlab.com/qemu-project/qemu/-/issues/285
    tests.env("G_SLICE", "always-malloc");
    workspace::run(tests.env("RIOROUTE_TEST_RUNNER", POWERPC.emulator()))?;
    POWERPC.require_same_scripts(&POWERPC.build()?)
}
