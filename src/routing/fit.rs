//! Whether the chips can hold a scheme.

use crate::chip::require_fit;
use crate::error::Result;
use crate::scheme::Admissible;

/// Checks that every switch has the table entries and multicast masks that the scheme needs.
/// The error is a negative verdict that names the switches which do not.
pub fn check_fit(scheme: &Admissible<'_>) -> Result<()> {
    require_fit(scheme.fabric(), scheme.routes())
}
