//! `rioroute completions`

use clap_complete::Shell;

use super::output;
use crate::error::Result;

/// Print the script that lets a shell complete rioroute's commands and flags
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

const EXAMPLES: &str = "\
Examples:
  rioroute completions bash > ~/.local/share/bash-completion/completions/rioroute
  rioroute completions fish > ~/.config/fish/completions/rioroute.fish";

pub(super) fn run(args: &Args) -> Result<()> {
    // The generator panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::command(), "rioroute", &mut script);
    output::write(None, &|out| out.write_all(&script))
}
