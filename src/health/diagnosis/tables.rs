//! The causes that lie in the route tables: an edited entry, and a detour that is no longer needed.

use super::{Cause, Remedy, device_names, units};
use crate::fabric::{Channel, Device, Fabric, PortSet};
use crate::health::links::entrances;
use crate::health::traffic::{Tables, Traffic, WrongEntry};
use crate::health::{Health, LinkState};
use crate::text::listed;

/// How many entries a cause spells out.
const ENTRIES_SHOWN: usize = 2;
const OTHER_ROUTES: &str =
    "If the fabric was given other routes on purpose, name the same --routes or --avoid here.";

/// `has_other_causes` says that a part has failed, which may be why routes were moved.
pub(super) fn causes(
    fabric: &Fabric,
    tables: &dyn Tables,
    traffic: &Traffic,
    has_other_causes: bool,
) -> Vec<Cause> {
    let is_one_entry = |entries: &[WrongEntry]| {
        let place = |it: &WrongEntry| (fabric.head(it.input).device, it.id);
        entries.iter().all(|it| place(it) == place(&entries[0]))
    };
    if !is_one_entry(&traffic.departures)
        && let Some(cause) = detour(fabric, traffic)
    {
        return vec![cause];
    }
    // A detour may move any route, so then only the entries that lose packets are wrong.
    let may_move = traffic.needs_detour;
    let mut entries = if may_move { Vec::new() } else { traffic.departures.clone() };
    let is_new =
        |new: &&WrongEntry| may_move || traffic.departures.iter().all(|it| it.id != new.id);
    entries.extend(traffic.losing.iter().filter(is_new));
    let Some(first) = entries.first() else {
        let mut groups =
            traffic.loss.groups.iter().filter(|it| !traffic.unsure_groups.contains(it));
        let message = match groups.next() {
            _ if has_other_causes => return Vec::new(),
            _ if traffic.unsure_pairs < traffic.loss.pairs => {
                "the routes lead into a slot that is empty, or a link that is not in use".to_owned()
            }
            Some(&id) if traffic.unsure_pairs == 0 => format!(
                "the tables do not deliver the group {} to all its members",
                fabric.width.show(id)
            ),
            _ => return Vec::new(),
        };
        return vec![Cause::new("entry", Remedy::Apply, message)];
    };
    let mut switches: Vec<Device> = Vec::new();
    for switch in entries.iter().map(|it| fabric.head(it.input).device) {
        if !switches.contains(&switch) {
            switches.push(switch);
        }
    }
    let names = device_names(fabric, &switches);
    let mut cause = if is_one_entry(&entries) {
        let message =
            format!("the entry for {} in {names} was changed", destination(fabric, first.id));
        Cause::new("entry", Remedy::Apply, message).detail(show_entry(fabric, first))
    } else if entries.iter().all(|it| it.planned.is_none()) {
        let mut lost = Vec::from_iter(entries.iter().map(|it| it.id));
        lost.dedup();
        let lost = listed(&Vec::from_iter(lost.into_iter().map(|id| destination(fabric, id))));
        Cause::new(
            "entry",
            Remedy::Apply,
            format!("the tables of {names} lose the packets for {lost}"),
        )
    } else {
        Cause::new(
            "routes",
            Remedy::Apply,
            format!("the tables of {names} do not hold the planned routes"),
        )
    };
    if cause.details.is_empty() {
        let shown = if cause.kind == "routes" { 1 } else { ENTRIES_SHOWN };
        cause.details.extend(entries.iter().take(shown).map(|it| show_entry(fabric, it)));
    }
    if switches.iter().any(|&it| tables.is_inferred(it)) {
        cause = cause.detail("That was concluded from where requests came out, so two cables may be swapped instead. `rioroute verify` reads the entries.");
    } else if cause.kind == "routes" {
        cause = cause.detail(OTHER_ROUTES);
    }
    vec![cause.about(fabric, &switches, &[])]
}

/// `dsp2 (0x12)`, or `the group 0x80`.
fn destination(fabric: &Fabric, id: u16) -> String {
    match fabric.owner_of(id) {
        Some(owner) => format!("{} ({})", fabric.name(owner), fabric.width.show(id)),
        None => format!("the group {}", fabric.width.show(id)),
    }
}

fn show_entry(fabric: &Fabric, entry: &WrongEntry) -> String {
    let show = |ports: PortSet| match ports.len() {
        0 => "a drop".to_owned(),
        1 => format!("port {ports}"),
        _ => format!("ports {ports}"),
    };
    let (input, found) = (fabric.channel_name(entry.input.reverse()), show(entry.found));
    let packets = format!("For packets to {} that enter at {input}", destination(fabric, entry.id));
    match entry.planned {
        Some(planned) => format!("{packets}, found {found}, but expected {}.", show(planned)),
        None => format!("{packets}, found {found}, so they do not arrive."),
    }
}

/// The cause for routes that still go round parts which work again, if there are such routes.
fn detour(fabric: &Fabric, traffic: &Traffic) -> Option<Cause> {
    // A part that was cut off keeps its old tables, so only the way into it need be unused.
    let is_bypassed = |it: &Channel| traffic.is_bypassed[it.index()];
    let links: Vec<Channel> =
        fabric.links().filter(|it| is_bypassed(it) || is_bypassed(&it.reverse())).collect();
    let (mut names, mut devices) = (Vec::new(), Vec::new());
    let mut is_named = vec![false; fabric.link_count()];
    for unit in units(fabric) {
        let entrances = entrances(fabric, &unit.devices);
        if entrances.iter().any(|it| is_bypassed(it) && !is_named[it.link()])
            && !entrances.iter().any(|it| traffic.is_crossed[it.index()])
        {
            let own = unit.devices.iter().flat_map(|&it| fabric.outputs(it));
            own.for_each(|it| is_named[it.link()] = true);
            devices.extend(&unit.devices);
            names.push(unit.name);
        }
    }
    let others = links.iter().filter(|it| !is_named[it.link()]);
    names.extend(others.map(|&it| format!("the link {}", fabric.link_name(it))));
    let verb = if names.len() == 1 { "is" } else { "are" };
    let message = format!("the routes go round {}, which {verb} back", listed(&names));
    let cause = Cause::new("detour", Remedy::Apply, message).detail(OTHER_ROUTES);
    (!links.is_empty()).then(|| cause.about(fabric, &devices, &links))
}

/// The cause for devices and links that could not be read, although nothing was seen to be wrong.
pub(super) fn out_of_reach(health: &Health<'_>, unread: &[Device]) -> Option<Cause> {
    let (fabric, states) = (health.fabric, health.link_states());
    let links: Vec<Channel> =
        fabric.links().filter(|it| states[it.link()] == LinkState::Unknown).collect();
    let cause = match (unread, &links[..]) {
        ([], []) => return None,
        ([], _) => {
            let names = listed(&Vec::from_iter(links.iter().map(|&it| fabric.link_name(it))));
            let noun = if links.len() == 1 { "link" } else { "links" };
            Cause::new("unreached", Remedy::None, format!("the {noun} {names} cannot be checked"))
                .detail("rioroute can read neither end: each is an endpoint that has `configure = false`, or that no route leads to.")
                .detail("No fault was seen, but an unread link does not count as up. The endpoints' own software has to check it.")
        }
        _ => {
            let message = format!("{} cannot be reached", device_names(fabric, unread));
            Cause::new("unreached", Remedy::Apply, message).detail(
                "No link on the way is down, but the tables have no route for a request or for its response.",
            )
        }
    };
    Some(cause.about(fabric, unread, &links))
}
