//! From a [`Fabric`] back to a description.

use std::io::{self, Write};

use super::{
    Catalog, Description, Device, End, EndpointEntry, Fabric, Flow, FlowKind, FlowTable, Group,
    GroupTable, LinkEntry, MOST_PAYLOAD_BYTES, Model, Number, Placed, SwitchEntry, TableLayout,
};

impl Fabric {
    /// Writes a fabric file that gives an equal fabric. It stands alone: every ID is given, and
    /// the models from chip files are in it. The comments and the order of the original are lost.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        write!(out, "{}", self.description())
    }

    /// A description that stands alone, with every ID given, and builds an equal fabric.
    /// It names the described host, whichever host is at work. The shut links come last.
    pub(crate) fn description(&self) -> Description {
        let link = |ends: [End; 2], rate| {
            LinkEntry::new(ends.map(|end| (self.name(end.device).to_owned(), end.port)), rate)
        };
        let open = self.links().map(|it| link([self.tail(it), self.head(it)], self.rate(it)));
        let shut = Vec::from_iter(self.shut_links.iter().map(|it| link(it.ends, it.rate)));
        let host =
            if self.has_host { self.host_word(self.described_host()) } else { String::new() };
        Description {
            standby_hosts: self.hosts[1..].iter().map(|&it| self.host_word(it).into()).collect(),
            shut: shut.iter().map(|link| link.words.value[0].clone()).collect(),
            links: open.chain(shut).collect(),
            models: self.own_models().into_iter().cloned().map(Placed::new).collect(),
            switches: self.switches().map(|switch| self.switch_entry(switch)).collect(),
            endpoints: self.endpoints().map(|endpoint| self.endpoint_entry(endpoint)).collect(),
            multicast: self.groups.iter().map(|group| self.group_table(group)).collect(),
            flows: self.flows.iter().map(|flow| self.flow_table(flow)).collect(),
            ..Description::new(&host, self.width)
        }
    }

    fn group_table(&self, group: &Group) -> GroupTable {
        let names = |list: &[Device]| list.iter().map(|&it| self.name(it).to_owned()).collect();
        GroupTable {
            name: group.name.clone().map(Placed::new),
            rate: group.rate.map(|rate| rate.to_string().into()),
            payload_bytes: payload_bytes(group.payload_bytes),
            ..GroupTable::new(group.id, names(&group.senders), names(&group.members))
        }
    }

    fn flow_table(&self, flow: &Flow) -> FlowTable {
        let service = flow.service;
        FlowTable {
            from: self.name(flow.from).into(),
            to: self.name(flow.to).into(),
            load: (flow.rate.is_none() || flow.load != 1.0).then(|| Placed::new(flow.load)),
            rate: flow.rate.map(|rate| rate.to_string().into()),
            payload_bytes: payload_bytes(flow.payload_bytes),
            kind: (service.kind != FlowKind::Write).then(|| service.kind.name().into()),
            priority: (service.priority != 0).then(|| Number::of(service.priority)),
            latency_budget_ns: service.budget_ns.map(Number::of),
            pdu_bytes: service.pdu_bytes.map(Number::of),
            class: (service.class != 0).then(|| Number::of(service.class)),
            weight: service.weight.map(Number::of),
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
            i2c_bus: switch.i2c.map(|it| Number::of(it.bus)),
            i2c_address: switch.i2c.map(|it| Number::of(it.address)),
        }
    }

    fn endpoint_entry(&self, device: Device) -> EndpointEntry {
        let (node, endpoint) = (self.node(device), self.endpoint(device));
        EndpointEntry {
            name: node.name.as_str().into(),
            id: Some(Number::of(endpoint.id)),
            id_is_chosen: false,
            more_ids: endpoint.more_ids.iter().copied().map(Number::of).collect(),
            forwards: endpoint.forwards,
            kind: endpoint.kind.clone().map(Placed::new),
            cost: (endpoint.cost != 1.0).then(|| Placed::new(endpoint.cost)),
            model: endpoint.model.map(|model| model.name().into()),
            ports: None,
            optional: node.optional,
            configure: self.has_host.then_some(endpoint.configure),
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

/// The `payload_bytes` key, which is left out where it has its usual value.
fn payload_bytes(bytes: u16) -> Option<Number> {
    (bytes != MOST_PAYLOAD_BYTES).then(|| Number::of(bytes))
}
