//! What the caller may ask of a generated fabric.

use crate::error::{Diagnostic, Result};
use crate::fabric::{IdWidth, LinkRate};

/// Choices for [`generate`](crate::generate). Start from `GenerateOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GenerateOptions {
    /// The endpoints on each switch that has any. By default there is one, or in trees and
    /// stages one for each outer port.
    pub endpoints: Option<u8>,
    /// The links between two switches that are joined. The default is 1.
    pub parallel_links: u8,
    /// A built-in switch model. A generic one, such as the default `generic-a`, gets just enough
    /// ports.
    pub model: String,
    /// How wide the IDs are. The default is the narrowest that will do.
    pub width: Option<IdWidth>,
    /// The rate of every link.
    pub rate: Option<LinkRate>,
}

impl GenerateOptions {
    pub(super) fn refuse_zero_counts(&self) -> Result<()> {
        let field = match (self.endpoints, self.parallel_links) {
            (Some(0), _) => "endpoints",
            (_, 0) => "parallel_links",
            _ => return Ok(()),
        };
        Err(Diagnostic::error("out-of-range", format!("`{field}` cannot be 0"))
            .help("use a value from 1 to 255")
            .into_input_error())
    }
}

impl Default for GenerateOptions {
    fn default() -> Self {
        let model = "generic-a".to_owned();
        Self { endpoints: None, parallel_links: 1, model, width: None, rate: None }
    }
}
