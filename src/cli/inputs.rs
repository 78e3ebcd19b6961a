//! Arguments that several commands share.

use std::path::Path;

use super::output;
use super::paths::spare_chip_files;
use crate::error::Result;
use crate::fabric::Fabric;

/// Reads a fabric, and shows the IDs that it had to choose.
pub(super) fn load_fabric(path: &Path) -> Result<Fabric> {
    Fabric::load(path).inspect(show_chosen_ids)
}

/// As `load_fabric`, for a command that goes on to write these files.
pub(super) fn load_fabric_for(path: &Path, outputs: &[Option<&Path>]) -> Result<Fabric> {
    let fabric = load_fabric(path)?;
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
