//! `rioroute unlock`

use std::path::PathBuf;

use serde_json::{Value, json};

use super::live_args::LiveArgs;
use super::output;
use super::result_args::ResultArgs;
use crate::error::{Diagnostic, Result};
use crate::live::{FreedLock, Unlocked, unlock};

/// Free the host locks that a dead host has left
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The fabric file; `-` is standard input
    fabric: PathBuf,
    #[command(flatten)]
    live: LiveArgs,
    #[command(flatten)]
    pub result: ResultArgs,
}

const EXAMPLES: &str = "\
Make sure first that the holder is gone: a live host would lose its locks too.

Examples:
  rioroute unlock fabric.toml --target mport:0";

pub(super) fn run(args: &Args) -> Result<()> {
    let fabric = args.live.target.load_fabric(&args.fabric, &[], &[args.result.path()])?;
    args.result.require_writable()?;
    let options = args.live.options()?;
    let Unlocked { freed, unreached } =
        args.live.target.with(Some(&fabric), |it| unlock(&fabric, it, &options))?;
    for device in &unreached {
        let cause = format!("`{device}` cannot be reached, and may still be locked");
        output::tell_each([&Diagnostic::warning("unreachable", cause).help("this is a fault unless its slot is empty; `rioroute status` shows the links that lead there")]);
    }
    let text = std::fmt::from_fn(|out| {
        for FreedLock { device, holder } in &freed {
            writeln!(out, "`{device}` was locked by host {holder:#04x}, and is free")?;
        }
        if freed.is_empty() { writeln!(out, "no lock was held") } else { Ok(()) }
    });
    args.result.print(&text, &|| {
        let freed =
            freed.iter().map(|lock| json!({ "device": lock.device, "holder": lock.holder }));
        json!({ "freed": freed.collect::<Value>(), "unreached": unreached })
    })
}
