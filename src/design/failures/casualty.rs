//! The single parts that a study lets fail: links, switches and whole cards.

use std::fmt;

use serde::Serialize;

use crate::error::Result;
use crate::fabric::{Fabric, Outage, Part};
use crate::progress::Progress;
use crate::threads::map_in_parallel;

/// One link, switch or card.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(in crate::design) struct Casualty {
    pub kind: &'static str,
    /// The switch, the card's slot, or one end of the link.
    pub name: String,
    pub other_end: Option<String>,
    /// The link or the switch, or all the devices of the card. It is never empty.
    #[serde(skip)]
    pub parts: Vec<Part>,
}

impl Casualty {
    /// The parts that `names` stand for, or all parts if there are no names. Cards come first, then
    /// switches, then links.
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
        outage.clone().with(fabric, self.parts.iter().copied()).with_unlinked_endpoints(fabric)
    }
}

/// What `reroute` gives for each of the parts, worked out on all cores with a progress bar.
pub(in crate::design) fn reroute_for_each<R: Send>(
    casualties: &[Casualty],
    reroute: impl Fn(&Casualty) -> R + Send + Sync,
) -> Vec<R> {
    log::info!("Reroute round each failed part in turn ({} in all)", casualties.len());
    let progress = Progress::new("rerouting", casualties.len());
    map_in_parallel(casualties, |casualty| {
        let result = reroute(casualty);
        progress.advance(1);
        result
    })
}

impl fmt::Display for Casualty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.kind, self.name)?;
        self.other_end.as_ref().map_or(Ok(()), |end| write!(out, " - {end}"))
    }
}
