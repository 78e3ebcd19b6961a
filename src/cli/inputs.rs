//! Loading the fabric file of a command.

use std::path::Path;

use super::output;
use super::paths::{refuse_clashes, spare_chip_files};
use crate::error::Result;
use crate::fabric::Fabric;
use crate::text::{counted, display_name};

/// Reads a fabric, and announces it. It refuses `outputs` that would replace
/// the fabric file, its chip files or the command's `other_inputs`.
pub(super) fn load_fabric(
    path: &Path,
    other_inputs: &[Option<&Path>],
    outputs: &[Option<&Path>],
) -> Result<Fabric> {
    refuse_clashes(&[&[Some(path)], other_inputs].concat(), outputs)?;
    let fabric = Fabric::load(path)?;
    announce(path, &fabric);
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

/// Tells what has been read, and the IDs that had to be chosen.
pub(super) fn announce(path: &Path, fabric: &Fabric) {
    log::info!(
        "Read {}: {}, {} and {}",
        display_name(path),
        counted(fabric.switch_count(), "switch"),
        counted(fabric.endpoint_count(), "endpoint"),
        counted(fabric.link_count(), "link"),
    );
    for endpoint in fabric.list_endpoints().filter(|endpoint| !endpoint.id_is_given) {
        let id = fabric.id_width().show(endpoint.id);
        output::tell(format_args!("note: `{}` gets ID {id}", endpoint.name));
    }
}
