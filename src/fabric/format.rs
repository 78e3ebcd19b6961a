//! The version of the format that fabric files, chip files and program files share.

use super::placed::Placed;
use crate::error::Result;
use crate::text::{Source, newer_format};

pub(super) const FORMAT: u32 = 1;

pub(crate) fn require_known_format(
    what: &str,
    source: &Source,
    format: Option<&Placed<u32>>,
) -> Result<()> {
    match format {
        Some(format) if format.value != FORMAT => Err(newer_format(what, format.value, FORMAT)
            .at(source.excerpt(format.span()), "")
            .into_input_error()),
        _ => Ok(()),
    }
}
