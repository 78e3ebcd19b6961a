//! A result that lacks a part of the fabric. It replaces no file, and the status is not 0.

use super::output;
use super::result_args::ResultArgs;
use crate::error::{Diagnostic, Result};

#[derive(clap::Args)]
pub(super) struct PartialArgs {
    /// Accept a result that lacks what could not be reached: exit 0, and replace the output file
    #[arg(long)]
    partial: bool,
}

impl PartialArgs {
    /// Calls `write`, which writes the result. `gap` says what it lacks, if anything. An object
    /// says so itself, so it is always written.
    pub fn write(
        &self,
        result: &ResultArgs,
        gap: Option<String>,
        write: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let (Some(gap), false) = (gap, self.partial) else { return write() };
        let mut fault = Diagnostic::error("incomplete", gap);
        match result.path() {
            Some(path) if !result.json && output::replaces_a_file(path) => {
                fault = fault.note(format!("{} is left as it was", path.display()));
            }
            _ => write()?,
        }
        Err(fault.help("mend what the warnings name, or add --partial").into_verdict())
    }
}
