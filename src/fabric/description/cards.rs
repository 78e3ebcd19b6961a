//! The `[cards.NAME]` and `[slots]` tables.

use serde::{Deserialize, Deserializer};

use super::{EndpointEntry, FlowTable, GroupTable, LinkEntry, SwitchEntry};
use super::{named_endpoints, named_switches};
use crate::fabric::placed::{Number, Word, named_entries};

/// A kind of board. Its names and IDs are local to it, until a slot completes them.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with the devices and links of a card")]
pub(crate) struct CardTable {
    #[serde(skip)]
    pub name: Word,
    pub link_rate: Option<Word>,
    #[serde(default)]
    pub links: Vec<LinkEntry>,
    #[serde(default)]
    pub shut: Vec<Word>,
    #[serde(default, deserialize_with = "named_connectors")]
    pub connectors: Vec<ConnectorEntry>,
    #[serde(default, deserialize_with = "named_switches")]
    pub switches: Vec<SwitchEntry>,
    #[serde(default, deserialize_with = "named_endpoints")]
    pub endpoints: Vec<EndpointEntry>,
    #[serde(default)]
    pub multicast: Vec<GroupTable>,
    #[serde(default)]
    pub flows: Vec<FlowTable>,
}

/// A name for a port by which links leave a card.
#[derive(Clone, Debug)]
pub(crate) struct ConnectorEntry {
    pub name: Word,
    /// `DEVICE:PORT`.
    pub port: Word,
}

/// A place that holds one card.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a slot such as { card = \"dsp\", base_id = 0x10 }")]
pub(crate) struct SlotEntry {
    #[serde(skip)]
    pub name: Word,
    pub card: Word,
    pub base_id: Option<Number>,
    pub base_tag: Option<Number>,
    pub base_i2c_bus: Option<Number>,
    pub base_i2c_address: Option<Number>,
    #[serde(default)]
    pub optional: bool,
}

pub(super) fn named_cards<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<CardTable>, D::Error> {
    named_entries(input, |name, table| CardTable { name, ..table })
}

pub(super) fn named_slots<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<SlotEntry>, D::Error> {
    named_entries(input, |name, entry| SlotEntry { name, ..entry })
}

fn named_connectors<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<ConnectorEntry>, D::Error> {
    named_entries(input, |name, port| ConnectorEntry { name, port })
}
