//! A fabric file under construction, for whatever writes one.

use std::fmt;

use toml_writer::{ToTomlKey, ToTomlValue};

use super::{Catalog, Device, Fabric, IdWidth, Model, Port, Rate, TableLayout};
use crate::error::Result;

/// `Display` prints the file, in the order given here. Nothing is checked until `build`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    /// `NAME` or `NAME:PORT`.
    pub host: String,
    pub width: IdWidth,
    pub links: Vec<LinkEntry>,
    /// Models that are not built in.
    pub models: Vec<Model>,
    pub switches: Vec<SwitchEntry>,
    pub endpoints: Vec<EndpointEntry>,
    pub groups: Vec<GroupEntry>,
    pub flows: Vec<FlowEntry>,
}

#[derive(Clone, Debug)]
pub(crate) struct LinkEntry {
    pub ends: [(String, Port); 2],
    pub rate: Option<Rate>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SwitchEntry {
    pub name: String,
    pub model: String,
    pub ports: Option<Port>,
    pub shared_tables: bool,
    pub optional: bool,
    pub tag: Option<u32>,
    pub lp_serial: Option<u32>,
    pub register_map: Option<u32>,
    pub layout: Option<TableLayout>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct EndpointEntry {
    pub name: String,
    pub id: Option<u16>,
    pub optional: bool,
    /// `configure = false`.
    pub opts_out: bool,
    pub identity: Option<u32>,
    pub tag: Option<u32>,
    pub lp_serial: Option<u32>,
    pub register_map: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct GroupEntry {
    pub id: u16,
    pub from: Vec<String>,
    pub to: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct FlowEntry {
    pub from: String,
    pub to: String,
    pub load: f64,
}

impl Description {
    /// Diagnostics call it `name`, and show the lines that `Display` prints.
    pub fn build(&self, name: &str) -> Result<Fabric> {
        Fabric::parse(name, &self.to_string())
    }
}

impl Fabric {
    /// A description that stands alone, with every ID given, and builds an equal fabric.
    pub(crate) fn description(&self) -> Description {
        let name = |device: Device| self.name(device).to_owned();
        let names = |devices: &[Device]| devices.iter().copied().map(name).collect();
        let mut models: Vec<Model> = Vec::new();
        for model in self.switches.iter().map(|switch| &switch.model) {
            if !Catalog::built_in().models().contains(model) && !models.contains(model) {
                models.push(model.clone());
            }
        }
        let uses_lowest_port = self.linked_ports(self.host).iter().next() == Some(self.host_port);
        Description {
            host: if uses_lowest_port {
                name(self.host)
            } else {
                format!("{}:{}", name(self.host), self.host_port)
            },
            width: self.width,
            links: (self.links())
                .map(|link| LinkEntry {
                    ends: [self.tail(link), self.head(link)]
                        .map(|end| (name(end.device), end.port)),
                    rate: self.rate(link),
                })
                .collect(),
            models,
            switches: self.switches().map(|switch| self.switch_entry(switch)).collect(),
            endpoints: self.endpoints().map(|endpoint| self.endpoint_entry(endpoint)).collect(),
            groups: (self.groups.iter())
                .map(|group| GroupEntry {
                    id: group.id,
                    from: names(&group.senders),
                    to: names(&group.members),
                })
                .collect(),
            flows: self
                .flows
                .iter()
                .map(|flow| FlowEntry { from: name(flow.from), to: name(flow.to), load: flow.load })
                .collect(),
        }
    }

    fn switch_entry(&self, device: Device) -> SwitchEntry {
        let (node, switch) = (self.node(device), self.switch(device));
        let count = switch.ports.iter().last().map_or(0, |port| port + 1);
        let usual_stride = switch.model.facts().port_stride();
        let usual_layout = switch.model.layout.unwrap_or(TableLayout::generic(count));
        SwitchEntry {
            name: node.name.clone(),
            model: switch.model.name.clone(),
            ports: Some(count).filter(|&count| switch.model.ports != Some(count)),
            shared_tables: switch.per_port_tables != switch.model.facts().has_per_port_tables,
            optional: node.optional,
            tag: node.tag_is_given.then_some(node.tag),
            lp_serial: (node.lp_serial != 0x100).then_some(node.lp_serial),
            register_map: (node.port_stride != usual_stride).then_some(node.port_stride / 0x20),
            layout: switch.layout.filter(|&layout| layout != usual_layout),
        }
    }

    fn endpoint_entry(&self, device: Device) -> EndpointEntry {
        let (node, endpoint) = (self.node(device), self.endpoint(device));
        EndpointEntry {
            name: node.name.clone(),
            id: Some(endpoint.id),
            optional: node.optional,
            opts_out: !endpoint.configure,
            identity: endpoint.identity,
            tag: node.tag_is_given.then_some(node.tag),
            lp_serial: (node.lp_serial != 0x100).then_some(node.lp_serial),
            register_map: (node.port_stride != 0x20).then_some(node.port_stride / 0x20),
        }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "host = {}\nid_bits = {}\nlinks = [",
            self.host.to_toml_value(),
            self.width.bits()
        )?;
        for link in &self.links {
            let ends = link.ends.iter().map(|(name, port)| format!("{name}:{port}"));
            let words: Vec<String> = ends.chain(link.rate.map(|rate| rate.to_string())).collect();
            writeln!(out, "  {},", words.to_toml_value())?;
        }
        writeln!(out, "]")?;
        for model in &self.models {
            write!(out, "\n{}", model.to_toml())?;
        }
        writeln!(out, "\n[switches]")?;
        for switch in &self.switches {
            let keys = [
                Some(format!("model = {}", switch.model.to_toml_value())),
                switch.ports.map(|ports| format!("ports = {ports}")),
                switch.shared_tables.then(|| "tables = \"shared\"".to_owned()),
                switch.optional.then(|| "optional = true".to_owned()),
                hex("tag", switch.tag),
                hex("lp_serial", switch.lp_serial),
                switch.register_map.map(|map| format!("register_map = {map}")),
                switch.layout.map(|layout| format!("layout = {}", layout.to_toml())),
            ];
            write_entry(out, &switch.name, keys)?;
        }
        writeln!(out, "\n[endpoints]")?;
        for endpoint in &self.endpoints {
            let keys = [
                endpoint.id.map(|id| format!("id = {}", self.width.show(id))),
                endpoint.optional.then(|| "optional = true".to_owned()),
                endpoint.opts_out.then(|| "configure = false".to_owned()),
                hex("identity", endpoint.identity),
                hex("tag", endpoint.tag),
                hex("lp_serial", endpoint.lp_serial),
                endpoint.register_map.map(|map| format!("register_map = {map}")),
            ];
            write_entry(out, &endpoint.name, keys)?;
        }
        for GroupEntry { id, from, to } in &self.groups {
            let (id, from, to) = (self.width.show(*id), from.to_toml_value(), to.to_toml_value());
            writeln!(out, "\n[[multicast]]\nid = {id}\nfrom = {from}\nto = {to}")?;
        }
        for FlowEntry { from, to, load } in &self.flows {
            writeln!(
                out,
                "\n[[flows]]\nfrom = {}\nto = {}\nload = {load:?}",
                from.to_toml_value(),
                to.to_toml_value()
            )?;
        }
        Ok(())
    }
}

fn hex(key: &str, value: Option<u32>) -> Option<String> {
    value.map(|value| format!("{key} = {value:#x}"))
}

fn write_entry(
    out: &mut fmt::Formatter<'_>,
    name: &str,
    keys: impl IntoIterator<Item = Option<String>>,
) -> fmt::Result {
    let keys: Vec<String> = keys.into_iter().flatten().collect();
    let padding = if keys.is_empty() { "" } else { " " };
    writeln!(out, "{} = {{{padding}{}{padding}}}", name.to_toml_key(), keys.join(", "))
}
