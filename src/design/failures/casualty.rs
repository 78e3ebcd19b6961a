//! The single parts that a study lets fail: links, switches and whole cards.

use std::fmt;

use serde::Serialize;

use crate::error::Result;
use crate::fabric::{Device, Fabric, Outage, Part};

/// One link, switch or card.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(in crate::design) struct Casualty {
    pub kind: &'static str,
    /// The switch, the card's slot, or one end of the link.
    pub name: String,
    pub other_end: Option<String>,
    /// Never empty.
    #[serde(skip)]
    pub parts: Vec<Part>,
}

impl Casualty {
    /// Those that `names` stand for, or all if there are no names: cards, switches, then links.
    pub fn list(fabric: &Fabric, names: &[String]) -> Result<Vec<Self>> {
        let named = names.iter().map(|name| Part::all_avoidable_named(fabric, name));
        let named: Vec<Vec<Part>> = named.collect::<Result<_>>()?;
        let is_card_named = |slot: &str| {
            names.iter().any(|it| fabric.find_slot(it.trim()).is_some_and(|it| it.name == slot))
        };
        let slots = fabric.slots().into_iter();
        let cards =
            slots.filter(|it| names.is_empty() || is_card_named(it.name)).map(|slot| Self {
                kind: "card",
                name: slot.name.to_owned(),
                other_end: None,
                parts: slot.devices.into_iter().map(Part::Device).collect(),
            });
        let singles =
            names.iter().zip(named).filter(|(it, _)| fabric.find_slot(it.trim()).is_none());
        let singles = Vec::from_iter(singles.flat_map(|(_, parts)| parts));
        let parts = fabric.switches().map(Part::Device).chain(fabric.links().map(Part::Link));
        let parts = parts.filter(|part| names.is_empty() || singles.contains(part));
        Ok(cards.chain(parts.map(|part| Self::single(fabric, part))).collect())
    }

    fn single(fabric: &Fabric, part: Part) -> Self {
        let (kind, name, other_end) = match part {
            Part::Device(switch) => ("switch", fabric.name(switch).to_owned(), None),
            Part::Link(link) => {
                ("link", fabric.channel_name(link), Some(fabric.channel_name(link.reverse())))
            }
        };
        Self { kind, name, other_end, parts: vec![part] }
    }

    /// Adds the part to `outage`, with every endpoint that then has no link left.
    pub fn added_to(&self, fabric: &Fabric, outage: &Outage) -> Outage {
        let outage = outage.clone().with(fabric, self.parts.iter().copied());
        let is_stranded = |&it: &Device| fabric.outputs(it).all(|link| outage.cuts(link));
        let stranded = Vec::from_iter(fabric.endpoints().filter(is_stranded).map(Part::Device));
        outage.with(fabric, stranded)
    }
}

impl fmt::Display for Casualty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.kind, self.name)?;
        self.other_end.as_ref().map_or(Ok(()), |end| write!(out, " - {end}"))
    }
}
