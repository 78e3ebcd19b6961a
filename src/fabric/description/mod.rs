//! What a fabric file says, whether it was read or is to be printed.

mod cards;
mod print;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::format::{FORMAT, require_known_format};
use super::model::{Model, named_models};
use super::placed::{Number, Placed, Word, named_entries};
use super::{IdWidth, LinkRate, Port, TableLayout};
use crate::text::Source;
pub(super) use cards::{CardTable, ConnectorEntry, SlotEntry};
use cards::{named_cards, named_slots};

/// The keys of a fabric file. `Display` prints the file, with each list in the order given here.
/// Nothing but the syntax is checked until a fabric is built from it. Only a file that is read
/// has cards and slots, and they are not printed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Description {
    pub format: Option<u32>,
    /// `NAME` or `NAME:PORT`. It is empty in a fabric that is programmed only out of band.
    #[serde(default)]
    pub host: Word,
    /// Each is `NAME` or `NAME:PORT`.
    #[serde(default)]
    pub standby_hosts: Vec<Word>,
    pub id_bits: Option<Number>,
    pub link_rate: Option<Word>,
    #[serde(default)]
    pub chips: Vec<Word>,
    #[serde(default)]
    pub links: Vec<LinkEntry>,
    /// One end, as `NAME:PORT`, of each link that is shut on purpose.
    #[serde(default)]
    pub shut: Vec<Word>,
    /// Models that are not built in, each placed at its name.
    #[serde(default, deserialize_with = "named_models")]
    pub models: Vec<Placed<Model>>,
    #[serde(default, deserialize_with = "named_switches")]
    pub switches: Vec<SwitchEntry>,
    #[serde(default, deserialize_with = "named_endpoints")]
    pub endpoints: Vec<EndpointEntry>,
    #[serde(default)]
    pub multicast: Vec<GroupTable>,
    #[serde(default)]
    pub flows: Vec<FlowTable>,
    #[serde(default, deserialize_with = "named_cards")]
    pub cards: Vec<CardTable>,
    #[serde(default, deserialize_with = "named_slots")]
    pub slots: Vec<SlotEntry>,
}

/// A link's two ends as `NAME:PORT`, and then its rate if it has one.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(crate) struct LinkEntry {
    pub words: Placed<Vec<Word>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a switch such as { model = \"cps1848\" }")]
pub(crate) struct SwitchEntry {
    #[serde(skip)]
    pub name: Word,
    pub model: Word,
    pub ports: Option<Number>,
    pub tables: Option<Word>,
    #[serde(default)]
    pub optional: bool,
    pub tag: Option<Number>,
    pub lp_serial: Option<Number>,
    pub register_map: Option<Number>,
    pub layout: Option<TableLayout>,
    pub i2c_bus: Option<Number>,
    pub i2c_address: Option<Number>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an endpoint such as { id = 0x10 }")]
pub(crate) struct EndpointEntry {
    #[serde(skip)]
    pub name: Word,
    pub id: Option<Number>,
    /// The file gives no `id`, so this one was counted from the `base_id` of the endpoint's slot.
    #[serde(skip)]
    pub id_is_chosen: bool,
    #[serde(default)]
    pub more_ids: Vec<Number>,
    pub model: Option<Word>,
    pub ports: Option<Number>,
    #[serde(default)]
    pub optional: bool,
    pub configure: Option<bool>,
    #[serde(default)]
    pub forwards: bool,
    pub kind: Option<Word>,
    pub cost: Option<Placed<f64>>,
    pub identity: Option<u32>,
    pub tag: Option<Number>,
    pub lp_serial: Option<Number>,
    pub register_map: Option<Number>,
}

/// One `[[multicast]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GroupTable {
    pub id: Number,
    pub name: Option<Word>,
    pub from: Placed<Vec<Word>>,
    pub to: Placed<Vec<Word>>,
    pub rate: Option<Word>,
    pub payload_bytes: Option<Number>,
}

/// One `[[flows]]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FlowTable {
    pub from: Word,
    pub to: Word,
    pub load: Option<Placed<f64>>,
    pub rate: Option<Word>,
    pub payload_bytes: Option<Number>,
    pub kind: Option<Word>,
    pub priority: Option<Number>,
    pub latency_budget_ns: Option<Number>,
    pub pdu_bytes: Option<Number>,
    pub class: Option<Number>,
    pub weight: Option<Number>,
}

impl Description {
    /// A description with no devices yet.
    pub fn new(host: &str, width: IdWidth) -> Self {
        Self { host: host.into(), id_bits: Some(Number::of(width.bits())), ..Self::default() }
    }

    pub(super) fn has_host(&self) -> bool {
        !self.host.value.is_empty()
    }

    /// Reads a fabric file. Each value keeps its place in `source`.
    pub(super) fn parse(source: &Source) -> crate::error::Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: Option<Placed<u32>>,
        }
        /// The keys that a file needs unless its slots supply the devices and links.
        #[derive(Deserialize)]
        struct Required {
            #[serde(rename = "links")]
            _links: IgnoredAny,
            #[serde(rename = "endpoints")]
            _endpoints: IgnoredAny,
        }
        #[derive(Deserialize)]
        struct RequiredWithoutI2c {
            #[serde(rename = "host")]
            _host: IgnoredAny,
        }
        let parsed = source.parse_toml::<Self>();
        // A later format is the cause to report, not the keys that it brought.
        if !parsed.as_ref().is_ok_and(|it| it.format.is_none_or(|format| format == FORMAT)) {
            let Version { format } = source.parse_toml()?;
            require_known_format("fabric file", source, format.as_ref())?;
        }
        let parsed = parsed?;
        let mut switches =
            parsed.switches.iter().chain(parsed.cards.iter().flat_map(|it| &it.switches));
        if !parsed.has_host() && switches.all(|it| it.i2c_bus.is_none() && it.i2c_address.is_none())
        {
            let note = "only a fabric whose switches all have an `i2c_bus` and an `i2c_address` needs no host";
            source
                .parse_toml::<RequiredWithoutI2c>()
                .map_err(|it| it.map_first(|fault| fault.note(note)))?;
        }
        if parsed.slots.is_empty() && (parsed.links.is_empty() || parsed.endpoints.is_empty()) {
            source.parse_toml::<Required>()?;
        }
        Ok(parsed)
    }
}

impl LinkEntry {
    pub fn new(ends: [(String, Port); 2], rate: Option<LinkRate>) -> Self {
        let words = ends.iter().map(|(name, port)| format!("{name}:{port}").into());
        let mut link = Self { words: Placed::new(words.collect()) };
        if let Some(rate) = rate {
            link.set_rate(rate);
        }
        link
    }

    pub fn set_rate(&mut self, rate: LinkRate) {
        self.words.value.truncate(2);
        self.words.value.push(rate.to_string().into());
    }
}

impl SwitchEntry {
    /// The `tables` key of a switch that either shares one table or does as its model does.
    pub fn tables_key(is_shared: bool) -> Option<Word> {
        is_shared.then(|| "shared".into())
    }
}

impl GroupTable {
    pub fn new(id: u16, from: Vec<String>, to: Vec<String>) -> Self {
        let list = |names: Vec<String>| Placed::new(names.into_iter().map(Word::new).collect());
        Self {
            id: Number::of(id),
            name: None,
            from: list(from),
            to: list(to),
            rate: None,
            payload_bytes: None,
        }
    }
}

impl FlowTable {
    pub fn new(from: &str, to: &str, load: f64) -> Self {
        Self { from: from.into(), to: to.into(), load: Some(Placed::new(load)), ..Self::default() }
    }
}

fn named_switches<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<SwitchEntry>, D::Error> {
    named_entries(input, |name, entry| SwitchEntry { name, ..entry })
}

fn named_endpoints<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<EndpointEntry>, D::Error> {
    named_entries(input, |name, entry| EndpointEntry { name, ..entry })
}
