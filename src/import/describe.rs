//! The fabric that a configuration describes.

use std::collections::{BTreeMap, BTreeSet};

use super::conf::{Conf, Connection, Declaration, SwitchPart};
use super::options::ModelChoice;
use crate::error::{Diagnostic, closest};
use crate::fabric::{
    Catalog, Description, EndpointEntry, LinkEntry, LinkRate, Model, Number, SwitchEntry, Word,
};

/// The daemon's switches have at most 24 ports.
const PORTS_OF_A_GENERIC_SWITCH: u8 = 24;

/// Everything but the multicast groups, which only the tables show.
pub(super) fn describe(
    conf: &Conf,
    choices: &[ModelChoice],
    warnings: &mut Vec<Diagnostic>,
) -> Result<Description, Diagnostic> {
    refuse_idle_choices(conf, choices)?;
    let host = host(conf)?;
    let connected = connected_to(conf, host);
    let mut description = Description::new(conf.devices[host].name, conf.width);
    let mut owners: BTreeMap<u16, &Declaration> = BTreeMap::new();
    let mut tags = BTreeSet::from([0]);
    for (index, device) in conf.devices.iter().enumerate() {
        let name = Word::from(device.name);
        if !connected.contains(&index) {
            let message = format!("`{name}` is left out: it is not connected to the host");
            let warning = Diagnostic::warning("disconnected", message);
            warnings.push(
                warning
                    .at(conf.excerpt(device.place), "")
                    .help("this is a fault if the device is in use; then add its CONNECT line"),
            );
            continue;
        }
        // A tag that tells nothing apart is better chosen anew.
        let tag = Some(device.tag).filter(|&tag| tags.insert(tag)).map(Number::of);
        if let Some(switch) = &device.switch {
            let model = model(conf, device, switch, choices, warnings)?;
            refuse_links_at_missing_ports(conf, index, model)?;
            let ports = model.ports.is_none().then(|| Number::of(PORTS_OF_A_GENERIC_SWITCH));
            let model = model.name.as_str().into();
            description.switches.push(SwitchEntry { name, model, ports, tag, ..<_>::default() });
        } else {
            let id = Some(Number::of(endpoint_id(conf, device, &mut owners)?));
            description.endpoints.push(EndpointEntry { name, id, tag, ..<_>::default() });
        }
    }
    for connection in conf.connections.iter().filter(|it| connected.contains(&it.ends[0].0)) {
        description.links.push(link(conf, connection)?);
    }
    Ok(description)
}

fn host(conf: &Conf) -> Result<usize, Diagnostic> {
    if conf.connections.is_empty() {
        let message = format!("{} connects no devices", conf.source.name);
        return Err(Diagnostic::error("no-fabric", message)
            .help("where the daemon finds the fabric by itself, use `rioroute discover`"));
    }
    let mut ids = conf.host_ids.iter().filter_map(|ids| ids[conf.width]);
    let first = ids.clone().next();
    let endpoint_with = |id| {
        let has_id = |it: &Declaration| it.ids[conf.width].is_some_and(|(own, _)| own == id);
        conf.devices.iter().position(|it| it.switch.is_none() && has_id(it))
    };
    ids.find_map(|(id, _)| endpoint_with(id)).ok_or_else(|| {
        let message = format!("no endpoint has the {}-bit ID of an MPORT", conf.width.bits());
        Diagnostic::error("no-host", message)
            .at(first.map(|(_, place)| conf.excerpt(place)), "")
            .help("give MPORT the ID of the endpoint that runs the daemon")
    })
}

fn connected_to(conf: &Conf, host: usize) -> BTreeSet<usize> {
    let mut reached = BTreeSet::new();
    let mut pending = vec![host];
    while let Some(device) = pending.pop() {
        if reached.insert(device) {
            let pairs = conf.connections.iter().map(|it| it.ends.map(|(device, _)| device));
            pending.extend(pairs.filter(|pair| pair.contains(&device)).flatten());
        }
    }
    reached
}

fn endpoint_id<'c>(
    conf: &Conf,
    endpoint: &'c Declaration<'c>,
    owners: &mut BTreeMap<u16, &'c Declaration<'c>>,
) -> Result<u16, Diagnostic> {
    let (width, name) = (conf.width, endpoint.name);
    let (id, place) = endpoint.ids[width].ok_or_else(|| {
        Diagnostic::error("missing-id", format!("`{name}` has no {}-bit ID", width.bits()))
            .at(conf.excerpt(endpoint.place), "")
            .help("give it one of the size that MASTER_INFO names")
    })?;
    let fault = |code, message: String| {
        let remedy =
            format!("give it an ID of its own, up to {}", width.show(width.all_ones() - 1));
        Diagnostic::error(code, message).at(conf.excerpt(place), "").help(remedy)
    };
    let id = u16::try_from(id).ok().filter(|&id| id <= width.all_ones()).ok_or_else(|| {
        fault("id-too-wide", format!("ID {id:#x} does not fit in {} bits", width.bits()))
    })?;
    match owners.insert(id, endpoint) {
        _ if id == width.all_ones() => {
            Err(fault("reserved-id", format!("ID {} is reserved", width.show(id))))
        }
        Some(first) => {
            let message = format!("`{name}` and `{}` have ID {}", first.name, width.show(id));
            Err(fault("duplicate-id", message).at(conf.excerpt(first.place), "first used here"))
        }
        None => Ok(id),
    }
}

fn refuse_idle_choices(conf: &Conf, choices: &[ModelChoice]) -> Result<(), Diagnostic> {
    let is_idle = |choice: &&ModelChoice| {
        let kinds = conf.devices.iter().filter_map(|it| Some([it.name, it.switch.as_ref()?.kind]));
        !kinds.flatten().any(|word| choice.is_for(word))
    };
    choices.iter().find(is_idle).map_or(Ok(()), |choice| {
        let message = format!("no switch has the name or type `{}`", choice.switch);
        Err(Diagnostic::error("usage", message).help("correct that --model"))
    })
}

fn model(
    conf: &Conf,
    device: &Declaration,
    switch: &SwitchPart,
    choices: &[ModelChoice],
    warnings: &mut Vec<Diagnostic>,
) -> Result<&'static Model, Diagnostic> {
    let (catalog, kind) = (Catalog::built_in(), switch.kind);
    let chosen = |word| choices.iter().rfind(|choice| choice.is_for(word)).map(|it| it.model);
    if let Some(model) = chosen(device.name).or(chosen(kind)).or(catalog.find(kind)) {
        return Ok(model);
    }
    let unknown = |message: String| {
        Diagnostic::error("unknown-model", message)
            .at(conf.excerpt(switch.kind_place), "")
            .help(format!("name the model with `--model {kind}=MODEL`; see `rioroute chips`"))
    };
    let guess = closest(kind, catalog.models().iter().map(|model| model.name.as_str()));
    let model = (guess.and_then(|name| catalog.find(name)))
        .ok_or_else(|| unknown(format!("`{kind}` is not a known switch")))?;
    let message = format!("`{kind}` is not a known switch, and is taken for `{}`", model.name);
    warnings.push(unknown(message).note("this is no fault if that guess is right").into_warning());
    Ok(model)
}

fn refuse_links_at_missing_ports(
    conf: &Conf,
    switch: usize,
    model: &Model,
) -> Result<(), Diagnostic> {
    let (name, ports) = (conf.devices[switch].name, model.port_set(model.most_ports()));
    for connection in &conf.connections {
        let is_missing = |&(device, port): &_| device == switch && !ports.contains(port);
        if let Some((_, port)) = connection.ends.into_iter().find(is_missing) {
            return Err(Diagnostic::error("no-such-port", format!("`{name}` has no port {port}"))
                .at(conf.excerpt(connection.place), "")
                .note(format!("the ports of a {} are {ports}", model.name))
                .help(format!("if it is another chip, say so with `--model {name}=MODEL`")));
        }
    }
    Ok(())
}

/// It has a rate if its ends agree on the speed. They settle on the narrower one's lanes.
fn link(conf: &Conf, connection: &Connection) -> Result<LinkEntry, Diagnostic> {
    let ends = connection.ends.map(|(device, port)| (conf.devices[device].name.to_owned(), port));
    if ends[0].0 == ends[1].0 {
        return Err(Diagnostic::error("self-link", format!("`{}` is linked to itself", ends[0].0))
            .at(conf.excerpt(connection.place), "")
            .help("no route can use a loopback cable: leave it out"));
    }
    let [one, other] = conf.settings(connection);
    let rate = LinkRate { lanes: one.lanes.min(other.lanes), megabaud: one.megabaud };
    Ok(LinkEntry::new(ends, (one.megabaud == other.megabaud).then_some(rate)))
}
