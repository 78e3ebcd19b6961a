//! `rioroute run`

use std::path::PathBuf;

use super::target_args::TargetArgs;
use crate::emit::Script;
use crate::error::Result;
use crate::text::FileKind;

/// Replay a script. It takes no host locks, and reads back only what the script says
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The script; `-` is standard input
    script: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
}

const EXAMPLES: &str = "\
Examples:
  rioroute run fabric.script --target mport:0
  rioroute compile fabric.toml | rioroute run - --target mock:fabric.mock";

pub(super) fn run(args: &Args) -> Result<()> {
    let script = FileKind::Script.read_file(&args.script, Script::read)?;
    log::info!("Replay the script");
    args.target.with(None, |transport| script.replay(transport))
}
