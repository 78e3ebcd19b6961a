//! From a [`Fabric`] back to a description.

use std::io::{self, Write};

use super::{
    Catalog, Description, Device, EndpointEntry, Fabric, FlowTable, GroupTable, LinkEntry, Model,
    Number, Placed, SwitchEntry, TableLayout,
};

impl Fabric {
    /// Writes a fabric file that gives an equal fabric. It stands alone: every ID is given, and
    /// the models from chip files are in it. The comments and the order of the original are lost.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        write!(out, "{}", self.description())
    }

    /// A description that stands alone, with every ID given, and builds an equal fabric.
    pub(crate) fn description(&self) -> Description {
        let name = |device: Device| self.name(device).to_owned();
        let names = |devices: &[Device]| devices.iter().copied().map(name).collect();
        let uses_lowest_port = self.linked_ports(self.host).iter().next() == Some(self.host_port);
        let host =
            if uses_lowest_port { name(self.host) } else { self.channel_name(self.host_channel()) };
        let links = self.links().map(|link| {
            let ends = [self.tail(link), self.head(link)].map(|end| (name(end.device), end.port));
            LinkEntry::new(ends, self.rate(link))
        });
        Description {
            links: links.collect(),
            models: self.own_models().into_iter().cloned().map(Placed::new).collect(),
            switches: self.switches().map(|switch| self.switch_entry(switch)).collect(),
            endpoints: self.endpoints().map(|endpoint| self.endpoint_entry(endpoint)).collect(),
            multicast: (self.groups.iter())
                .map(|it| GroupTable::new(it.id, names(&it.senders), names(&it.members)))
                .collect(),
            flows: (self.flows.iter())
                .map(|it| FlowTable::new(self.name(it.from), self.name(it.to), it.load))
                .collect(),
            ..Description::new(&host, self.width)
        }
    }

    /// The models in use that are not built in, each once.
    fn own_models(&self) -> Vec<&Model> {
        let mut models = Vec::new();
        for model in self.switches.iter().map(|switch| &switch.model) {
            if !Catalog::built_in().models().contains(model) && !models.contains(&model) {
                models.push(model);
            }
        }
        models
    }

    fn switch_entry(&self, device: Device) -> SwitchEntry {
        let (node, switch) = (self.node(device), self.switch(device));
        let facts = switch.model.facts();
        let count = switch.ports.port_count();
        let usual_layout = switch.model.layout.unwrap_or(TableLayout::generic(count));
        SwitchEntry {
            name: node.name.as_str().into(),
            model: switch.model.name.as_str().into(),
            ports: (switch.model.ports != Some(count)).then(|| Number::of(count)),
            tables: SwitchEntry::tables_key(switch.per_port_tables != facts.has_per_port_tables),
            optional: node.optional,
            tag: node.tag_is_given.then(|| Number::of(node.tag)),
            lp_serial: (node.lp_serial != 0x100).then(|| Number::of(node.lp_serial)),
            register_map: register_map(node.port_stride, facts.port_stride()),
            layout: switch.layout.filter(|&layout| layout != usual_layout),
        }
    }

    fn endpoint_entry(&self, device: Device) -> EndpointEntry {
        let (node, endpoint) = (self.node(device), self.endpoint(device));
        EndpointEntry {
            name: node.name.as_str().into(),
            id: Some(Number::of(endpoint.id)),
            model: endpoint.model.map(|model| model.name().into()),
            ports: None,
            optional: node.optional,
            configure: Some(endpoint.configure),
            identity: endpoint.identity,
            tag: node.tag_is_given.then(|| Number::of(node.tag)),
            lp_serial: (node.lp_serial != 0x100).then(|| Number::of(node.lp_serial)),
            register_map: register_map(node.port_stride, 0x20),
        }
    }
}

/// The `register_map` key, which is left out where it has its usual value.
fn register_map(port_stride: u32, usual_stride: u32) -> Option<Number> {
    (port_stride != usual_stride).then(|| Number::of(port_stride / 0x20))
}
