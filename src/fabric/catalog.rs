//! The switch models that are known: the built-in ones of `regs/chips.toml`, and users' own.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde::Deserialize;

use super::format::require_known_format;
use super::model::{Model, named_models};
use super::placed::Placed;
use super::{Port, TableBlock, TableLayout};
use crate::error::{Diagnostic, Result, suggest};
use crate::limits;
use crate::text::{FileKind, Source};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ChipFile {
    format: Option<Placed<u32>>,
    #[serde(deserialize_with = "named_models")]
    models: Vec<Placed<Model>>,
}

/// The models of a chip file, not yet checked.
pub(super) fn parse_chip_file(source: &Source) -> Result<Vec<Placed<Model>>> {
    let file: ChipFile = source.parse_toml()?;
    require_known_format("chip file", source, file.format.as_ref())?;
    Ok(file.models)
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

    /// The built-in models, and those of these chip files.
    pub fn with_files(paths: &[PathBuf]) -> Result<Self> {
        let mut catalog = Self::built_in().clone();
        for path in paths {
            catalog.add_file(&Source::read(path)?)?;
        }
        Ok(catalog)
    }

    pub fn add_file(&mut self, source: &Source) -> Result<()> {
        self.add_models(source, &FileKind::Chips.read(source, parse_chip_file)?)
    }

    /// A user's model takes the place of a built-in one of the same name, so that a file
    /// keeps its meaning when a later release adds that chip.
    pub(super) fn add_models(&mut self, source: &Source, models: &[Placed<Model>]) -> Result<()> {
        for placed in models {
            let (model, name) = (&placed.value, &placed.value.name);
            if let Some(remedy) = model.fault() {
                return Err(Diagnostic::error(
                    "bad-model",
                    format!("the model `{name}` is not a possible chip"),
                )
                .at(source.excerpt(placed.span()), "")
                .help(remedy)
                .into_input_error());
            }
            self.models.retain(|known| spelling(&known.name) != spelling(name));
            if self.models.len() == limits::MODELS {
                let cause = format!("there are more than the limit of {} models", limits::MODELS);
                return Err(Diagnostic::error("limit", cause)
                    .at(source.excerpt(placed.span()), "")
                    .help("describe each kind of chip once, not each switch")
                    .into_input_error());
            }
            self.models.push(model.clone());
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

    /// As `find`, with a diagnostic for the caller to place.
    pub fn named(&self, name: &str) -> std::result::Result<&Model, Diagnostic> {
        self.find(name).ok_or_else(|| {
            let names = self.models.iter().map(|model| model.name.as_str());
            let otherwise =
                "`rioroute chips` lists the models, and docs/chips.md shows how to add one";
            Diagnostic::error("unknown-model", format!("unknown model `{name}`")).help(suggest(
                &spelling(name),
                names,
                otherwise,
            ))
        })
    }

    /// The Tsi576 answers as a Tsi578, so the last match, which is the larger chip, wins.
    pub fn with_identity(&self, identity: u32) -> Option<&Model> {
        self.models.iter().rfind(|model| model.has_identity(identity))
    }
}

impl Model {
    /// Where the routing tables of a switch with that many ports are, unless its entry says.
    pub fn usual_layout(&self, ports: Port) -> Option<TableLayout> {
        self.layout.or_else(|| match self.facts().table_block? {
            TableBlock::Reported => Some(TableLayout::generic(ports)),
            TableBlock::AsOnModel(name) => Catalog::built_in().find(name)?.layout,
        })
    }
}

/// A model's name without the letter case and punctuation that people vary.
pub(super) fn spelling(name: &str) -> String {
    name.to_lowercase().replace(['-', '_', ' '], "")
}
