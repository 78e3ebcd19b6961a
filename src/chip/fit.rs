//! Whether a scheme fits its chips, and what to do if it does not.

use super::encode::Misfit;
use super::loops::break_loops;
use super::sharing::TableChoices;
use super::{Chip, Image, Lookup, Network, Setting, Value};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Device, Fabric, WideIds, one_domain_per_switch};
use crate::limits;
use crate::scheme::Routes;
use crate::tables::{Response, Tables};
use crate::text::counted;

/// Whether the chips can hold whatever routes are admissible. A large routes file then need not be
/// kept in memory to find out.
pub(crate) fn always_fits(fabric: &Fabric) -> bool {
    fabric.groups.is_empty() && !fabric.has_forwarders() && holds_any_unicast(fabric)
}

/// Whether every chip can route each endpoint's ID by itself.
pub(crate) fn holds_any_unicast(fabric: &Fabric) -> bool {
    Chip::all(fabric).iter().all(Chip::holds_any_unicast)
}

/// Refuses admissible routes that some switch cannot hold, naming each such switch, and those
/// whose tables would let some ID circle.
pub(crate) fn require_fit(fabric: &Fabric, routes: &Routes) -> Result<()> {
    if always_fits(fabric) { Ok(()) } else { judge_fit(fabric, routes).map(drop) }
}

/// Whether `judge_fit` has nothing to say of any admissible routes.
pub(crate) fn needs_no_judging(fabric: &Fabric) -> bool {
    always_fits(fabric) && fabric.endpoints_with_several_ports().next().is_none()
}

/// As `require_fit`. It gives a warning if the tables would lose responses.
pub(crate) fn judge_fit(fabric: &Fabric, routes: &Routes) -> Result<Option<Diagnostic>> {
    if needs_no_judging(fabric) {
        return Ok(None);
    }
    let (chips, tables) = (Chip::all(fabric), Tables::new(fabric, routes));
    if !chips.iter().all(Chip::holds_any_unicast) {
        let images = encode_all(&tables, &chips, &[])?;
        return Ok(Network { fabric, chips: &chips, images: &images }.response_warning(&tables));
    }
    tables.forwarding()?;
    let fault = |(switch, chip): (Device, &Chip)| {
        let misfit = chip.encode(&tables.group_rows(switch)).err()?;
        Some(misfit.diagnostic(fabric, switch, chip))
    };
    if !fabric.groups.is_empty() {
        let faults = fabric.switches().zip(&chips).filter_map(fault);
        refuse(fabric, faults.take(limits::FAULTS_SHOWN).collect())?;
    }
    Ok(Response::warning(fabric, tables.responses_without_way()))
}

/// The image of each switch, chosen so that no ID circles. That of an absent switch is empty. A
/// switch keeps the lookup that `lookups` gives it, if its rows fit that.
pub(crate) fn encode_all(
    tables: &Tables<'_>,
    chips: &[Chip],
    lookups: &[Option<Lookup>],
) -> Result<Vec<Image>> {
    let fabric = tables.fabric;
    tables.forwarding()?;
    let (mut images, mut faults) = (Vec::new(), Vec::new());
    for (switch, chip) in fabric.switches().zip(chips) {
        if tables.outage.lacks(switch) {
            images.push(Image::default());
            continue;
        }
        let lookup = lookups.get(switch.index()).copied().flatten();
        match chip.encode_keeping(&tables.rows(switch), lookup, &TableChoices::new()) {
            Ok(image) => images.push(image),
            Err(misfit) => faults.push(misfit.diagnostic(fabric, switch, chip)),
        }
        if faults.len() == limits::FAULTS_SHOWN {
            break;
        }
    }
    refuse(fabric, faults)?;
    match break_loops(tables, chips, lookups, &mut images) {
        Ok(()) => Ok(images),
        Err(_) if lookups.iter().any(Option::is_some) => encode_all(tables, chips, &[]),
        Err(circling) => {
            Err(circling.diagnostic(fabric, numbering_that_fits(fabric)).into_verdict())
        }
    }
}

impl Network<'_> {
    /// A warning of the responses that these images of `tables` lose.
    pub fn response_warning(self, tables: &Tables<'_>) -> Option<Diagnostic> {
        Response::warning(self.fabric, &tables.unanswered(|input, id| self.next(input, id)))
    }
}

fn refuse(fabric: &Fabric, mut faults: Vec<Diagnostic>) -> Result<()> {
    if let Some(last) = faults.iter().rposition(|fault| fault.code() == "id-collision") {
        faults[last] = faults[last].clone().help(numbering_that_fits(fabric));
    }
    Error::unless_empty(ErrorKind::Verdict, faults)
}

fn numbering_that_fits(fabric: &Fabric) -> String {
    let has_domains = |it: Device| fabric.switch(it).model.facts().wide_ids != WideIds::LowestOnly;
    let count = fabric.assigned_ids().count();
    let owners = Vec::from_iter(fabric.unicast_ids().map(|(_, endpoint)| endpoint));
    let (how, endpoints, groups): (&str, Vec<(Device, u16)>, Vec<u16>) = if count < 0x100 {
        let groups = owners.len() as u16..count as u16;
        ("one domain for all", owners.into_iter().zip(0..).collect(), groups.collect())
    } else if fabric.switches().all(has_domains)
        && owners.len() == fabric.endpoint_count()
        && let Some((endpoints, groups)) = one_domain_per_switch(fabric)
    {
        ("one domain for each switch", endpoints.into_iter().collect(), groups)
    } else {
        return "no numbering is sure to fit these chips; use fewer endpoints or larger chips"
            .into();
    };
    let endpoints = endpoints.iter().map(|&(it, id)| format!("{} = {id:#06x}", fabric.name(it)));
    let groups = (fabric.groups.iter().zip(groups))
        .map(|(group, id)| format!("multicast {:#06x} becomes {id:#06x}", group.id));
    let ids: Vec<String> = endpoints.chain(groups).collect();
    let lines: Vec<String> = ids.chunks(4).map(|line| line.join(", ")).collect();
    format!(
        "leave the IDs out to have them chosen, or renumber the endpoints; this numbering with {how} fits:\n{}",
        lines.join("\n")
    )
}

impl Misfit {
    fn diagnostic(&self, fabric: &Fabric, switch: Device, chip: &Chip) -> Diagnostic {
        let (name, model) = (fabric.name(switch), &fabric.switch(switch).model.name);
        let fault = match self {
            Self::Masks { input, groups } => {
                let place = input.map_or(String::new(), |input| format!(" on input port {input}"));
                let (needed, has) = (counted(groups.len(), "multicast mask"), chip.mask_count);
                let ids: Vec<String> = groups.iter().map(|&id| fabric.width.show(id)).collect();
                let cause = format!("`{name}` needs {needed}{place}, and a {model} has {has}");
                Diagnostic::error("out-of-masks", cause)
                    .note(format!(
                        "it needs a separate mask for each of these groups: {}",
                        ids.join(", ")
                    ))
                    .help(
                        "merge groups, move their members to other switches, or use a larger chip",
                    )
            }
            Self::OutOfReach(_) if chip.facts.wide_ids == WideIds::Unconfirmed => {
                let cause = format!(
                    "`{name}` is a {model}, and no source confirms how that chip routes 16-bit IDs"
                );
                Diagnostic::error("no-wide-ids", cause).help("set `id_bits = 8`")
            }
            Self::OutOfReach(id) => {
                let cause = format!("`{name}`, a {model}, has no entry for {}", chip.show_id(*id));
                Diagnostic::error("id-collision", cause)
                    .note("in flat mode it has entries for the IDs below 0x0200")
                    .help("renumber the endpoints")
            }
            Self::Domains { input, reasons } => {
                let room = match chip.driver.domain_entry_can_name_table() {
                    false => "looks at the low byte in only one domain".to_owned(),
                    true => format!("has {} of low bytes", counted(chip.table_count(), "table")),
                };
                let cause = format!("the 16-bit IDs do not fit `{name}`: a {model} {room}");
                let fault = Diagnostic::error("id-collision", cause)
                    .note(format!("for packets that arrive by port {input}:"))
                    .help("renumber the endpoints");
                reasons.iter().fold(fault, Diagnostic::note)
            }
        };
        fault.at(fabric.declaration(switch), "")
    }
}

impl Chip {
    /// Whether `image` uses a table of low bytes that the vendor's library takes for a drop.
    pub fn uses_table_unknown_to_vendor(&self, image: &Image) -> bool {
        let domains = image.cells.range(Setting::Domain(0)..=Setting::Domain(u8::MAX));
        let mut values = domains.flat_map(|(_, cell)| self.linked.iter().map(|it| cell.get(it)));
        self.facts.vendor_reads_one_table && values.any(|it| matches!(it, Some(Value::Table(1..))))
    }

    /// Whether it can give each assigned ID an entry of its own.
    pub(super) fn holds_any_unicast(&self) -> bool {
        let domains = || 256 - self.unused_domains().count();
        self.entries_are_ids()
            || (self.facts.wide_ids != WideIds::Unconfirmed
                && self.highest_id < 0x100
                && domains() == 1)
            || (self.layout.is_some() && domains() <= self.table_count())
    }
}
