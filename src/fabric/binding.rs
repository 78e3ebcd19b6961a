//! A fabric in a devicetree, by the binding `devicetree/rioroute,fabric.yaml`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{
    Description, EndpointEntry, FlowTable, GroupTable, IdWidth, LinkEntry, LinkRate, Number,
    Placed, Port, SwitchEntry, Word,
};
use crate::devicetree::{Node, Tree, is_blob, is_unpacked};
use crate::error::{Diagnostic, Result, suggest};
use crate::text::{self, Source};

/// Any node may have these; `dtc` and Linux add some of them.
const STANDARD: &[&str] = &["name", "phandle", "linux,phandle", "status"];
const FABRIC: &[&str] =
    &["compatible", "host", "host-port", "standby-hosts", "id-bits", "link-rate"];
const SECTIONS: [&str; 4] = ["switches", "endpoints", "multicast", "flows"];
const DEVICE: &[&str] = &[
    "label",
    "links",
    "link-rate",
    "shut-ports",
    "optional",
    "component-tag",
    "lp-serial",
    "register-map",
];
const SWITCH: &[&str] = &["model", "num-ports", "shared-tables"];
const ENDPOINT: &[&str] =
    &["device-id", "model", "identity", "self-configured", "more-ids", "forwards", "kind", "cost"];
const GROUP: &[&str] = &["device-id", "label", "from", "to", "rate", "payload-bytes"];
const FLOW: &[&str] = &["from", "to", "load", "rate", "payload-bytes"];

/// The text of a fabric file, or of the one that a devicetree at `path` stands for.
/// The input is read once, so it may be a pipe.
pub(super) fn read_source(path: &Path) -> Result<Source> {
    match is_unpacked(path) {
        true => as_fabric_file(&Tree::load(path)?),
        false => source_of(text::display_name(path), &text::read_bytes(path)?),
    }
}

pub(super) fn source_of(name: String, bytes: &[u8]) -> Result<Source> {
    match is_blob(bytes) {
        true => as_fabric_file(&Tree::from_blob(name, bytes)?),
        false => Source::from_bytes(name, bytes).and_then(refuse_devicetree_source),
    }
}

fn as_fabric_file(tree: &Tree) -> Result<Source> {
    Ok(Source::new(format!("{} (as a fabric file)", tree.name), &describe(tree)?.to_string()))
}

fn refuse_devicetree_source(source: Source) -> Result<Source> {
    if !source.text.lines().any(|line| line.trim_start().starts_with("/dts-v1/")) {
        return Ok(source);
    }
    Err(Diagnostic::error("devicetree", format!("{} is the source of a devicetree", source.name))
        .help("compile it with `dtc -O dtb`, and give the result")
        .into_input_error())
}

/// Checks the shape only. Whether it is a valid fabric is judged as for any fabric file.
fn describe(tree: &Tree) -> Result<Description> {
    let remedy = "describe the board's fabric in exactly one such node, or give a fabric file";
    let fabric = tree.only_compatible("rioroute,fabric", remedy)?;
    refuse_unknown(fabric, &[FABRIC], &SECTIONS)?;
    let [switches, endpoints, groups, flows] = SECTIONS.map(|name| section(fabric, name));
    let (switches, endpoints) = (switches?, endpoints?);
    let devices = Devices::new(switches.iter().chain(&endpoints))?;

    let mut description = Description::new(&host(fabric, &devices)?, width(fabric)?);
    if fabric.cells("standby-hosts")?.is_some() {
        let names = devices.several(fabric, "standby-hosts")?;
        description.standby_hosts = names.into_iter().map(Placed::new).collect();
    }
    for node in enabled(&switches) {
        description.switches.push(switch(node)?);
    }
    for node in enabled(&endpoints) {
        description.endpoints.push(endpoint(node)?);
    }
    for node in enabled(&switches).chain(enabled(&endpoints)) {
        description.links.extend(links(node, &devices, rate(fabric)?)?);
    }
    // A link may be written at both of its ends.
    let mut seen = BTreeSet::new();
    description.links.retain(|link| {
        let mut words: Vec<String> = link.words.value.iter().map(|it| it.value.clone()).collect();
        words.sort();
        seen.insert(words)
    });
    description.shut = shut_ports(enabled(&switches).chain(enabled(&endpoints)))?;
    for node in enabled(&groups?) {
        description.multicast.push(group(node, &devices)?);
    }
    for node in enabled(&flows?) {
        description.flows.extend(flow(node, &devices)?);
    }
    Ok(description)
}

fn section<'t>(fabric: Node<'t>, name: &str) -> Result<Vec<Node<'t>>> {
    let Some(section) = fabric.child(name) else { return Ok(Vec::new()) };
    refuse_unknown_properties(section, &[])?;
    Ok(section.children().collect())
}

fn enabled<'t>(nodes: &[Node<'t>]) -> impl Iterator<Item = Node<'t>> {
    nodes.iter().copied().filter(|node| node.is_enabled())
}

/// Switches and endpoints, by phandle.
struct Devices<'t>(BTreeMap<u32, Node<'t>>);

impl<'t> Devices<'t> {
    fn new<'a>(nodes: impl Iterator<Item = &'a Node<'t>>) -> Result<Self>
    where
        't: 'a,
    {
        let mut devices = BTreeMap::new();
        for &node in nodes {
            let phandle = node.number("phandle")?.or(node.number("linux,phandle")?);
            if let Some(other) = phandle.and_then(|phandle| devices.insert(phandle, node)) {
                let cause = format!("{} has the same phandle", other.path());
                return Err(node.fault(cause, "leave phandles to dtc"));
            }
        }
        Ok(Self(devices))
    }

    /// None for a disabled device: this board is built without it.
    fn name(&self, user: Node, property: &str, phandle: u32) -> Result<Option<String>> {
        let device = self.0.get(&phandle).ok_or_else(|| {
            user.fault(
                format!("`{property}` has {phandle:#x} where a device's &label belongs"),
                "refer to a node under `switches` or `endpoints`",
            )
        })?;
        device.is_enabled().then(|| device_name(*device)).transpose()
    }

    fn one(&self, user: Node, property: &str) -> Result<Option<String>> {
        self.name(user, property, user.required(property, Node::number)?)
    }

    fn several(&self, user: Node, property: &str) -> Result<Vec<String>> {
        let phandles = user.required(property, Node::cells)?;
        phandles.iter().filter_map(|&it| self.name(user, property, it).transpose()).collect()
    }
}

fn device_name(device: Node) -> Result<String> {
    Ok(device.text("label")?.unwrap_or(device.name()).to_owned())
}

fn host(fabric: Node, devices: &Devices) -> Result<String> {
    let name = devices
        .one(fabric, "host")?
        .ok_or_else(|| fabric.fault("the `host` is disabled", "name an enabled endpoint"))?;
    Ok(match fabric.number::<Port>("host-port")? {
        Some(port) => format!("{name}:{port}"),
        None => name,
    })
}

fn width(fabric: Node) -> Result<IdWidth> {
    let Some(bits) = fabric.number("id-bits")? else { return Ok(IdWidth::default()) };
    IdWidth::from_bits(bits)
        .ok_or_else(|| fabric.fault(format!("`id-bits` is {bits}"), "give <8> or <16>"))
}

fn rate(node: Node) -> Result<Option<LinkRate>> {
    let parse = |text: &str| {
        LinkRate::parse(text)
            .map_err(|fault| node.fault(fault.message(), "write it as \"4x 5.0 Gbaud\""))
    };
    node.text("link-rate")?.map(parse).transpose()
}

fn switch(node: Node) -> Result<SwitchEntry> {
    refuse_unknown(node, &[DEVICE, SWITCH], &[])?;
    Ok(SwitchEntry {
        name: device_name(node)?.into(),
        model: node.required("model", Node::text)?.into(),
        ports: node.number::<Port>("num-ports")?.map(Number::of),
        tables: SwitchEntry::tables_key(node.flag("shared-tables")?),
        optional: node.flag("optional")?,
        tag: node.number::<u32>("component-tag")?.map(Number::of),
        lp_serial: node.number::<u32>("lp-serial")?.map(Number::of),
        register_map: node.number::<u32>("register-map")?.map(Number::of),
        ..Default::default()
    })
}

fn endpoint(node: Node) -> Result<EndpointEntry> {
    refuse_unknown(node, &[DEVICE, ENDPOINT], &[])?;
    let more_ids = node.cells("more-ids")?.unwrap_or_default().into_iter();
    let more_ids = more_ids.map(|id| node.narrow::<u16>("more-ids", id).map(Number::of));
    Ok(EndpointEntry {
        name: device_name(node)?.into(),
        id: node.number::<u16>("device-id")?.map(Number::of),
        model: node.text("model")?.map(Into::into),
        more_ids: more_ids.collect::<Result<_>>()?,
        forwards: node.flag("forwards")?,
        kind: node.text("kind")?.map(Into::into),
        cost: node.number::<u32>("cost")?.map(|cost| Placed::new(cost.into())),
        optional: node.flag("optional")?,
        configure: Some(!node.flag("self-configured")?),
        identity: node.number("identity")?,
        tag: node.number::<u32>("component-tag")?.map(Number::of),
        lp_serial: node.number::<u32>("lp-serial")?.map(Number::of),
        register_map: node.number::<u32>("register-map")?.map(Number::of),
        ..Default::default()
    })
}

fn links(node: Node, devices: &Devices, usual_rate: Option<LinkRate>) -> Result<Vec<LinkEntry>> {
    let cells = node.cells("links")?.unwrap_or_default();
    let (triples, []) = cells.as_chunks() else {
        let remedy = "write each link as <PORT &partner PARTNER_PORT>";
        return Err(node.fault("`links` does not hold whole links", remedy));
    };
    let rate = rate(node)?.or(usual_rate);
    let mut links = Vec::new();
    for &[port, partner, partner_port] in triples {
        if let Some(partner) = devices.name(node, "links", partner)? {
            let near = (device_name(node)?, node.narrow("links", port)?);
            let far = (partner, node.narrow("links", partner_port)?);
            links.push(LinkEntry::new([near, far], rate));
        }
    }
    Ok(links)
}

fn shut_ports<'t>(devices: impl Iterator<Item = Node<'t>>) -> Result<Vec<Word>> {
    let mut ends = Vec::new();
    for node in devices {
        for port in node.cells("shut-ports")?.unwrap_or_default() {
            ends.push(format!("{}:{port}", device_name(node)?).into());
        }
    }
    Ok(ends)
}

fn group(node: Node, devices: &Devices) -> Result<GroupTable> {
    refuse_unknown(node, &[GROUP], &[])?;
    let id = node.required("device-id", Node::number)?;
    Ok(GroupTable {
        name: node.text("label")?.map(Into::into),
        rate: node.text("rate")?.map(Into::into),
        payload_bytes: node.number::<u32>("payload-bytes")?.map(Number::of),
        ..GroupTable::new(id, devices.several(node, "from")?, devices.several(node, "to")?)
    })
}

fn flow(node: Node, devices: &Devices) -> Result<Option<FlowTable>> {
    refuse_unknown(node, &[FLOW], &[])?;
    let load = node.number::<u32>("load")?.map_or(1.0, f64::from);
    let ends = devices.one(node, "from")?.zip(devices.one(node, "to")?);
    let rate = node.text("rate")?.map(Into::into);
    let payload_bytes = node.number::<u32>("payload-bytes")?.map(Number::of);
    Ok(ends.map(|(from, to)| FlowTable { rate, payload_bytes, ..FlowTable::new(&from, &to, load) }))
}

/// A misspelt name would otherwise be dropped in silence.
fn refuse_unknown(node: Node, properties: &[&[&str]], children: &[&str]) -> Result<()> {
    refuse_unknown_properties(node, properties)?;
    match node.children().find(|child| !children.contains(&child.name())) {
        None => Ok(()),
        Some(child) => Err(node.fault(
            format!("unknown node `{}`", child.name()),
            suggest(child.name(), children.iter().copied(), "remove it, or move it elsewhere"),
        )),
    }
}

fn refuse_unknown_properties(node: Node, known: &[&[&str]]) -> Result<()> {
    let known = known.concat();
    match node.property_names().find(|name| !known.contains(name) && !STANDARD.contains(name)) {
        None => Ok(()),
        Some(name) => {
            let all = format!("use one of: {}", [&known[..], &["status"]].concat().join(", "));
            Err(node.fault(format!("unknown property `{name}`"), suggest(name, known, &all)))
        }
    }
}
