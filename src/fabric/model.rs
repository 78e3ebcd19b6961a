//! Switch models: the built-in ones of `regs/chips.toml`, and users' own.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use toml::Spanned;
use toml_writer::{ToTomlKey, ToTomlValue};

use super::{Family, FamilyFacts, Port, PortSet, TableBlock, TableLayout};
use crate::error::{Diagnostic, Result};
use crate::limits;
use crate::text::{Source, in_any_case};

/// The best source that a model's routing facts rest on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Evidence {
    VendorTrace,
    Driver,
    Specification,
    #[default]
    User,
}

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

    /// Where the routing tables of a switch with that many ports are, unless its entry says.
    pub fn usual_layout(&self, ports: Port) -> Option<TableLayout> {
        self.layout.or_else(|| match self.facts().table_block? {
            TableBlock::Reported => Some(TableLayout::generic(ports)),
            TableBlock::AsOnModel(name) => Catalog::built_in().find(name)?.layout,
        })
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

    fn fault(&self) -> Option<String> {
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

pub(super) type ModelTables = BTreeMap<Spanned<String>, Model>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ChipFile {
    format: Option<Spanned<u32>>,
    models: ModelTables,
}

/// The models that a fabric may use.
#[derive(Clone, Debug, Default)]
pub(crate) struct Catalog {
    models: Vec<Model>,
}

impl Catalog {
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Catalog> = LazyLock::new(|| {
            let mut catalog = Catalog::default();
            let source = Source::new("regs/chips.toml", include_str!("../../regs/chips.toml"));
            catalog.add_file(&source).expect("every test loads the built-in models");
            catalog
        });
        &BUILT_IN
    }

    pub fn add_file(&mut self, source: &Source) -> Result<()> {
        let file: ChipFile = source.parse_toml()?;
        super::file::require_known_format("chip file", source, file.format.as_ref())?;
        self.add_tables(source, &file.models)
    }

    /// A user's model takes the place of a built-in one of the same name, so that a file
    /// keeps its meaning when a later release adds that chip.
    pub(super) fn add_tables(&mut self, source: &Source, tables: &ModelTables) -> Result<()> {
        for (name, model) in tables {
            let model = Model { name: name.get_ref().clone(), ..model.clone() };
            if let Some(remedy) = model.fault() {
                return Err(Diagnostic::error(
                    "bad-model",
                    format!("the model `{name}` is not a possible chip"),
                )
                .at(source.excerpt(name.span()), "")
                .help(remedy)
                .into_input_error());
            }
            self.models.retain(|known| spelling(&known.name) != spelling(name.get_ref()));
            if self.models.len() == limits::MODELS {
                let cause = format!("there are more than the limit of {} models", limits::MODELS);
                return Err(Diagnostic::error("limit", cause)
                    .at(source.excerpt(name.span()), "")
                    .help("describe each kind of chip once, not each switch")
                    .into_input_error());
            }
            self.models.push(model);
        }
        Ok(())
    }

    pub fn models(&self) -> &[Model] {
        &self.models
    }

    /// Takes `CPS-1848` for `cps1848`.
    pub fn find(&self, name: &str) -> Option<&Model> {
        let wanted = spelling(name);
        self.models.iter().find(|model| spelling(&model.name) == wanted)
    }

    /// The Tsi576 answers as a Tsi578, so the last match, which is the larger chip, wins.
    pub fn with_identity(&self, identity: u32) -> Option<&Model> {
        self.models.iter().rfind(|model| model.has_identity(identity))
    }
}

fn spelling(name: &str) -> String {
    name.to_lowercase().replace(['-', '_', ' '], "")
}
