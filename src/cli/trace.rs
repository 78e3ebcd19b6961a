//! `rioroute trace`

use crate::error::{Diagnostic, Result};

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: &Args) -> Result<()> {
    Err(Diagnostic::error("unavailable", "this command is not built yet").into_input_error())
}
