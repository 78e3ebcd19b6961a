//! The switch models as the library's callers see them.

use std::path::PathBuf;

use super::{Catalog, Evidence, Model};
use crate::error::Result;

/// A model of switch and its limits, from [`switch_models`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelInfo {
    /// The name that a fabric gives as a switch's `model`.
    pub name: String,
    /// The name printed on the chip.
    pub label: Option<String>,
    /// Its family, as a chip file names it, such as `cps-gen2`.
    pub family: &'static str,
    /// The value of its Device Identity CAR. A generic model needs none.
    pub identity: Option<u32>,
    /// The ports that it can have, in rising order.
    pub ports: Vec<u8>,
    /// The highest port count that a switch may give. It counts missing ports too.
    pub most_ports: u8,
    /// Whether each switch of this model has to give its own port count.
    pub needs_port_count: bool,
    /// Whether routes can differ by input port.
    pub per_port_tables: bool,
    /// How many multicast masks it has.
    pub masks: u32,
    /// What these facts rest on.
    pub evidence: Evidence,
    /// Which 16-bit IDs it can route apart, in words that are meant for people.
    pub wide_ids: &'static str,
}

/// Lists the built-in switch models and those of these chip files, by family. A model in a file
/// takes the place of an earlier one of the same name.
///
/// ```
/// let models = rioroute::switch_models(&[])?;
/// assert!(models.iter().any(|model| model.name == "cps1848" && model.ports.len() == 18));
/// # Ok::<(), rioroute::Error>(())
/// ```
pub fn switch_models(chip_files: &[PathBuf]) -> Result<Vec<ModelInfo>> {
    let catalog = Catalog::with_files(chip_files)?;
    let mut models: Vec<&Model> = catalog.models().iter().collect();
    models.sort_by_key(|model| model.facts().name);
    Ok(models.into_iter().map(model_info).collect())
}

fn model_info(model: &Model) -> ModelInfo {
    let facts = model.facts();
    ModelInfo {
        name: model.name.clone(),
        label: model.label.clone(),
        family: facts.name,
        identity: model.identity,
        ports: model.port_set(model.most_ports()).iter().collect(),
        most_ports: model.most_ports(),
        needs_port_count: model.ports.is_none(),
        per_port_tables: facts.has_per_port_tables,
        masks: model.masks,
        evidence: model.evidence,
        wide_ids: facts.wide_ids_in_words,
    }
}
