//! `rioroute init`

use std::path::PathBuf;

use super::output::{self, FabricOutput};
use crate::error::Result;
use crate::text::is_standard_stream;

const STARTER: &str = include_str!("../../examples/starter.toml");

/// Print a commented fabric file to start from
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rioroute init -o fabric.toml")]
pub(super) struct Args {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "output")]
    force: bool,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let file = args.output.as_deref().filter(|path| !is_standard_stream(path));
    FabricOutput { path: file, command: "init", force: args.force }.require_replaceable()?;
    output::write(file, |out| out.write_all(STARTER.as_bytes()))?;
    if let Some(name) = file.map(|path| path.display()) {
        output::tell(format_args!("wrote {name}; edit it, then run `rioroute check {name}`"));
    }
    Ok(())
}
