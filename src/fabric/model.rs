//! A model of switch: its family, its identity and its sizes.

use serde::{Deserialize, Deserializer};
use toml_writer::{ToTomlKey, ToTomlValue};

use super::placed::{Placed, named_entries};
use super::{Family, FamilyFacts, Port, PortSet, TableLayout};
use crate::limits;
use crate::text::in_any_case;

/// The best source that a model's routing facts rest on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Evidence {
    /// A trace of the register accesses that the vendor's software makes.
    VendorTrace,
    /// The source of a driver.
    Driver,
    /// The RapidIO specification.
    Specification,
    /// A user's own file.
    #[default]
    User,
}

/// A kind of switch chip, as a `[models.NAME]` table gives it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    /// The key of its table.
    #[serde(skip)]
    pub name: String,
    #[serde(deserialize_with = "in_any_case")]
    pub family: Family,
    /// The Device Identity CAR; none for a model known by its features alone.
    pub identity: Option<u32>,
    /// Another identity that sources give for the same chip.
    pub other_identity: Option<u32>,
    /// One more than the highest port; none if each switch's entry gives it.
    pub ports: Option<Port>,
    #[serde(default)]
    pub missing_ports: Vec<Port>,
    /// Multicast masks, for each input port where the family has them so.
    pub masks: u32,
    /// The name printed on the chip.
    pub label: Option<String>,
    #[serde(default, deserialize_with = "in_any_case")]
    pub evidence: Evidence,
    pub source: Option<String>,
    pub layout: Option<TableLayout>,
}

impl Model {
    pub fn facts(&self) -> &'static FamilyFacts {
        self.family.facts()
    }

    /// The name printed on the chip, or else the model's own.
    pub fn chip_name(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.name)
    }

    pub fn port_set(&self, count: Port) -> PortSet {
        (0..count).filter(|port| !self.missing_ports.contains(port)).collect()
    }

    pub fn most_ports(&self) -> Port {
        self.ports.unwrap_or(self.facts().most_ports)
    }

    pub fn has_identity(&self, identity: u32) -> bool {
        [self.identity, self.other_identity].contains(&Some(identity))
    }

    /// As a table of a fabric or chip file.
    pub(super) fn to_toml(&self) -> String {
        let hex =
            |key: &str, value: Option<u32>| value.map(|value| format!("{key} = {value:#010x}\n"));
        let lines = [
            Some(format!("[models.{}]\n", self.name.to_toml_key())),
            Some(format!("family = \"{}\"\nmasks = {}\n", self.family.facts().name, self.masks)),
            hex("identity", self.identity),
            hex("other_identity", self.other_identity),
            self.ports.map(|ports| format!("ports = {ports}\n")),
            Some(format!("missing_ports = {:?}\n", self.missing_ports)),
            self.label.as_ref().map(|label| format!("label = {}\n", label.to_toml_value())),
            self.layout.map(|layout| format!("layout = {}\n", layout.to_toml())),
        ];
        lines.into_iter().flatten().collect()
    }

    /// What to change, if no chip of its family could be like this.
    pub(super) fn fault(&self) -> Option<String> {
        let FamilyFacts { name: family, most_ports, most_masks, .. } = *self.facts();
        if !(2..=most_ports).contains(&self.most_ports()) {
            Some(format!("give a {family} chip 2 to {most_ports} `ports`"))
        } else if self.masks > most_masks {
            Some(format!("give a {family} chip at most {most_masks} `masks`"))
        } else if self.identity.is_none() && !self.facts().is_generic {
            Some("add `identity`, the value of the chip's register 0x00".to_owned())
        } else if self.label.iter().chain([&self.name]).any(|it| it.len() > limits::NAME_BYTES) {
            Some(format!("keep its name and its `label` within {} bytes", limits::NAME_BYTES))
        } else {
            None
        }
    }
}

/// Reads the `[models.NAME]` tables of a file. Each model is placed at its name.
pub(super) fn named_models<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Vec<Placed<Model>>, D::Error> {
    named_entries(input, |name, model| name.map(|name| Model { name, ..model }))
}
