//! Loading the fabric file of a command.

use std::path::Path;

use super::output;
use super::paths::{refuse_clashes, spare_chip_files};
use crate::error::Result;
use crate::fabric::Fabric;

/// Reads a fabric, and shows the IDs that it had to choose. It refuses `outputs` that would replace
/// the fabric file, its chip files or the command's `other_inputs`.
pub(super) fn load_fabric(
    path: &Path,
    other_inputs: &[Option<&Path>],
    outputs: &[Option<&Path>],
) -> Result<Fabric> {
    refuse_clashes(&[&[Some(path)], other_inputs].concat(), outputs)?;
    let fabric = Fabric::load(path)?;
    show_chosen_ids(&fabric);
    spare_chip_files(&fabric.chip_files, outputs)?;
    Ok(fabric)
}

/// The fabric as the host of a `--host` flag sees it.
pub(super) fn seen_from_host(fabric: Fabric, host: Option<&str>) -> Result<Fabric> {
    match host {
        Some(host) => fabric.with_host(host),
        None => Ok(fabric),
    }
}

pub(super) fn show_chosen_ids(fabric: &Fabric) {
    for endpoint in fabric.list_endpoints().filter(|endpoint| !endpoint.id_is_given) {
        let id = fabric.id_width().show(endpoint.id);
        output::tell(format_args!("note: `{}` gets ID {id}", endpoint.name));
    }
}
