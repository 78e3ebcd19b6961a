//! A result that lacks a part of the fabric. It replaces no file, and the status is not 0.

use std::path::Path;

use super::output;
use crate::error::{Diagnostic, Result};

#[derive(clap::Args)]
pub(super) struct PartialArgs {
    /// Accept a result that lacks what could not be reached: exit 0, and replace the output file
    #[arg(long)]
    partial: bool,
}

impl PartialArgs {
    /// Calls `write`, which writes the result to `path`. `gap` says what it lacks, if anything.
    pub fn write(
        &self,
        path: Option<&Path>,
        gap: Option<String>,
        write: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let (Some(gap), false) = (gap, self.partial) else { return write() };
        let mut fault = Diagnostic::error("incomplete", gap);
        match path {
            Some(path) if output::replaces_a_file(path) => {
                fault = fault.note(format!("{} is left as it was", path.display()));
            }
            _ => write()?,
        }
        Err(fault.help("mend what the warnings name, or add --partial").into_verdict())
    }
}
