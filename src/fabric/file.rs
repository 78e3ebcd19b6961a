//! The fabric file as it is written, with the place of each value.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::TableLayout;
use super::model::ModelTables;
use crate::error::Result;
use crate::text::{Source, newer_format};

const FORMAT: u32 = 1;

pub(super) type Word = Spanned<String>;
/// Numbers are read wide, so that one out of range gets our own message.
pub(super) type Number = Spanned<i64>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FabricFile {
    // Read by `parse`, before the rest.
    #[serde(rename = "format")]
    _format: Option<u32>,
    pub host: Word,
    pub id_bits: Option<Number>,
    pub link_rate: Option<Word>,
    #[serde(default)]
    pub chips: Vec<Word>,
    pub links: Vec<Spanned<Vec<Word>>>,
    #[serde(default)]
    pub models: ModelTables,
    #[serde(default)]
    pub switches: BTreeMap<Word, SwitchTable>,
    pub endpoints: BTreeMap<Word, EndpointTable>,
    #[serde(default)]
    pub multicast: Vec<GroupTable>,
    #[serde(default)]
    pub flows: Vec<FlowTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a switch such as { model = \"cps1848\" }")]
pub(super) struct SwitchTable {
    pub model: Word,
    pub ports: Option<Number>,
    pub tables: Option<Word>,
    #[serde(default)]
    pub optional: bool,
    pub tag: Option<Number>,
    pub lp_serial: Option<Number>,
    pub register_map: Option<Number>,
    pub layout: Option<TableLayout>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an endpoint such as { id = 0x10 }")]
pub(super) struct EndpointTable {
    pub id: Option<Number>,
    pub ports: Option<Number>,
    #[serde(default)]
    pub optional: bool,
    pub configure: Option<bool>,
    pub identity: Option<u32>,
    pub tag: Option<Number>,
    pub lp_serial: Option<Number>,
    pub register_map: Option<Number>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GroupTable {
    pub id: Number,
    pub from: Spanned<Vec<Word>>,
    pub to: Spanned<Vec<Word>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FlowTable {
    pub from: Word,
    pub to: Word,
    pub load: Option<Spanned<f64>>,
}

pub(super) fn parse(source: &Source) -> Result<FabricFile> {
    #[derive(Deserialize)]
    struct Version {
        format: Option<Spanned<u32>>,
    }
    let file = source.parse_toml::<FabricFile>();
    // A later format is the cause to report, not the keys that it brought.
    if !file.as_ref().is_ok_and(|file| file._format.is_none_or(|format| format == FORMAT)) {
        require_known_format(
            "fabric file",
            source,
            source.parse_toml::<Version>()?.format.as_ref(),
        )?;
    }
    file
}

pub(super) fn require_known_format(
    what: &str,
    source: &Source,
    format: Option<&Spanned<u32>>,
) -> Result<()> {
    match format {
        Some(format) if *format.get_ref() != FORMAT => {
            Err(newer_format(what, *format.get_ref(), FORMAT)
                .at(source.excerpt(format.span()), "")
                .into_input_error())
        }
        _ => Ok(()),
    }
}
