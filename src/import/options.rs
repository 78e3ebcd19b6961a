//! What the caller may ask of an import.

use crate::error::{Diagnostic, Result};
use crate::fabric::{Catalog, Model};

/// Choices for [`import`](crate::import). Start from `ImportOptions::default()`.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    pub(super) models: Vec<ModelChoice>,
}

/// The model of the switches that have one name or type.
#[derive(Clone, Debug)]
pub(super) struct ModelChoice {
    pub switch: String,
    pub model: &'static Model,
}

impl ImportOptions {
    /// Takes the switches with this name or type for a built-in model, whatever the file says.
    /// A choice by name wins over one by type, and a later choice over an earlier one.
    pub fn set_model(&mut self, name_or_type: &str, model: &str) -> Result<()> {
        let model = Catalog::built_in().named(model).map_err(Diagnostic::into_input_error)?;
        self.models.push(ModelChoice { switch: name_or_type.trim().to_owned(), model });
        Ok(())
    }
}

impl ModelChoice {
    pub fn is_for(&self, name_or_type: &str) -> bool {
        self.switch.eq_ignore_ascii_case(name_or_type)
    }
}
