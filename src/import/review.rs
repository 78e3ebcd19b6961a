//! Faults that trouble the daemon or the hardware, but leave no mark on what is imported.

use super::conf::{Action, Conf, Declaration, Place, PortSettings, Tables};
use super::forwarding::Forwarding;
use super::remarks::Remarks;
use crate::error::Diagnostic;
use crate::fabric::{MulticastLookup, PortSet, Switch};

pub(super) fn review(forwarding: &Forwarding) -> Vec<Diagnostic> {
    let conf = forwarding.conf;
    let mut remarks = Remarks::on("table");
    for (device, declaration, tables) in forwarding.switches() {
        let switch = forwarding.fabric.switch(device);
        let mut found = Vec::from_iter(unusable_id(conf, declaration));
        found.extend(missing_ports(declaration, switch));
        found.extend(unloadable(declaration.name, switch, tables));
        found.into_iter().for_each(|(place, warning)| remarks.add_at(conf, place, warning));
    }
    let speed = |port: &PortSettings| Some(port.megabaud);
    let idle_sequence = |port: &PortSettings| port.idle_sequence.map(u32::from);
    let mut warnings = remarks.finish();
    warnings.extend(misleading_tags(conf));
    warnings.extend(mismatches(conf, "speed", speed));
    warnings.extend(mismatches(conf, "idle sequence", idle_sequence));
    warnings
}

fn misleading_tags(conf: &Conf) -> Vec<Diagnostic> {
    let mut remarks = Remarks::on("device");
    for (index, device) in conf.devices.iter().enumerate().filter(|(_, it)| it.tag != 0) {
        let (name, tag) = (device.name, device.tag);
        let mut add = |code: &'static str, cause: String, remedy: &str| {
            let warning = Diagnostic::warning(code, cause).help(remedy);
            remarks.add(code, || warning.at(conf.excerpt(device.place), ""));
        };
        if let Some(first) = conf.devices[..index].iter().find(|it| it.tag == tag) {
            let cause = format!("`{name}` has the tag of `{}`, {tag:#x}", first.name);
            add(
                "duplicate-tag",
                cause,
                "this is a fault of the old file only; the imported fabric gives the device another tag",
            );
        }
        // `riocp_pe_probe` takes a device's ID from there.
        if let Some((id, _)) = device.ids[conf.width].filter(|&(id, _)| id != tag & 0xffff) {
            let cause =
                format!("the lower half of the tag of `{name}`, {tag:#x}, is not its ID {id:#04x}");
            let remedy = "this may be a fault: both are imported as written, but the daemon takes the ID from the tag; \
                          compare a running system with `rioroute verify` first";
            add("tag-id", cause, remedy);
        }
    }
    remarks.finish()
}

fn unusable_id(conf: &Conf, switch: &Declaration) -> Option<(Place, Diagnostic)> {
    let (id, place) = switch.ids[conf.width]?;
    let shares_it = |other: &&Declaration| {
        other.name != switch.name && other.ids[conf.width].is_some_and(|(its, _)| its == id)
    };
    let name = switch.name;
    let warning = match conf.devices.iter().find(shares_it) {
        Some(other) => Diagnostic::warning(
            "duplicate-id",
            format!("the switch `{name}` has ID {id:#04x}, and so has `{}`", other.name),
        ),
        None if id != 0 && id != u32::from(conf.width.all_ones()) => return None,
        None => Diagnostic::warning(
            "reserved-id",
            format!("the switch `{name}` cannot have ID {id:#04x}"),
        ),
    };
    Some((place, warning.help("this is a fault of the old file only, which the daemon rejects; rioroute gives switches no ID")))
}

fn missing_ports(declaration: &Declaration, switch: &Switch) -> Option<(Place, Diagnostic)> {
    let missing = absent(switch, declaration.ports.keys().copied().collect());
    let place = declaration.ports[&missing.iter().next()?].place;
    let (name, model) = (declaration.name, &switch.model.name);
    let message = format!("`{name}` declares ports that a {model} does not have: {missing}");
    let remedy = format!(
        "this is no fault while those ports have no link; if it is another chip, say so with `--model {name}=MODEL`"
    );
    Some((place, Diagnostic::warning("no-such-port", message).help(remedy)))
}

fn absent(switch: &Switch, ports: PortSet) -> PortSet {
    ports.iter().filter(|&port| !switch.ports.contains(port)).collect()
}

/// What the daemon parses, and then fails to put in this chip (`program_rte_entries`).
fn unloadable(name: &str, switch: &Switch, tables: &Tables) -> Vec<(Place, Diagnostic)> {
    let model = &switch.model.name;
    let mut found = Vec::new();
    let mut add = |place, cause: String| {
        let message = format!("the daemon cannot load this into `{name}`: {cause}");
        let remedy = "this is a fault of the old file only; it is imported as it was meant, and `rioroute check` says whether that fits";
        found.push((place, Diagnostic::warning("unloadable", message).help(remedy)));
    };
    for table in tables.iter() {
        for (&number, &(ports, place)) in &table.masks {
            let missing = absent(switch, ports);
            if u32::from(number) >= switch.model.masks {
                add(place, format!("a {model} has no mask {number}"));
            } else if !missing.is_empty() {
                add(place, format!("mask {number} has ports that a {model} lacks: {missing}"));
            }
        }
        let facts = switch.model.facts();
        if facts.multicast == MulticastLookup::IdRegister && facts.most_masks > 0 {
            let mut entries = table.device_entries().iter();
            if let Some(entry) = entries.find(|it| matches!(it.action, Action::Mask(_))) {
                add(entry.place, format!("a table entry of a {model} cannot name a mask"));
            } else if let Some(entry) = table.split_domains().nth(1) {
                add(entry.place, format!("a {model} routes by the low byte in one domain only"));
            }
        }
    }
    found
}

/// Links whose two ends both have a setting, and not the same.
fn mismatches(
    conf: &Conf,
    what: &str,
    setting: impl Fn(&PortSettings) -> Option<u32>,
) -> Option<Diagnostic> {
    let mut differing = conf.connections.iter().filter(|connection| {
        let [one, other] = conf.settings(connection).map(|port| setting(&port));
        one.zip(other).is_some_and(|(one, other)| one != other)
    });
    let first = differing.next()?;
    let others: Vec<String> =
        differing.map(|link| link.ends.map(|end| conf.end_name(end)).join(" and ")).collect();
    let (count, all) = (1 + others.len(), conf.connections.len());
    let message = format!("the ends of {count} of {all} links differ in {what}");
    let warning = (first.ends.iter().zip(conf.settings(first)))
        .fold(Diagnostic::warning("link-mismatch", message), |warning, (&end, port)| {
            warning.at(conf.excerpt(port.place), conf.end_name(end))
        });
    let warning = others.chunks(3).fold(warning, |it, links| it.note(links.join("; ") + " too"));
    Some(warning.help("this is a fault if the hardware is set up so, as such a link may not come up; give both ends the same setting"))
}
