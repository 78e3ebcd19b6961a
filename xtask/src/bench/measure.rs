//! The time and memory of a whole process.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::workspace;

#[derive(Clone, Copy)]
pub struct Usage {
    /// Wall time.
    pub seconds: f64,
    /// User and system time, over all threads.
    pub cpu_seconds: f64,
    pub megabytes: f64,
}

/// The shortest of several runs. Each goes through a fresh copy of this program, because the
/// kernel reports one peak of memory for all of a process's children.
pub fn best_of(runs: usize, command: &Command) -> Result<Usage> {
    let mut wrapper = Command::new(std::env::current_exe()?);
    wrapper.args(["bench", "--measure"]).arg(command.get_program()).args(command.get_args());
    wrapper.env("LC_ALL", "C").current_dir(command.get_current_dir().context("no folder")?);
    let mut best = Usage { seconds: f64::INFINITY, cpu_seconds: f64::INFINITY, megabytes: 0.0 };
    for _ in 0..runs {
        let (seconds, cpu_seconds, megabytes) =
            serde_json::from_str(&workspace::output_of(&mut wrapper)?)?;
        best.seconds = best.seconds.min(seconds);
        best.cpu_seconds = best.cpu_seconds.min(cpu_seconds);
        best.megabytes = best.megabytes.max(megabytes);
    }
    Ok(best)
}

pub fn run_and_print(words: &[OsString]) -> Result<()> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    workspace::run(&mut command)?;
    let seconds = start.elapsed().as_secs_f64();
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let cpu_seconds = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6;
    println!("[{seconds}, {cpu_seconds}, {}]", usage.max_rss() as f64 * 1024.0 / 1e6);
    Ok(())
}
