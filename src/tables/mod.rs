//! From routes to tables: (switch, input port, ID) to outputs, whatever the chip.

mod row;

use std::collections::{BTreeMap, VecDeque};

use fixedbitset::FixedBitSet;

use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, Fabric, Outage, Port, PortSet};
use crate::scheme::{MulticastTree, Routes};

pub(crate) use row::{Action, Entry, Need, Row, commonest};

/// The rows are made one switch at a time, as a large fabric has millions.
pub(crate) struct Tables<'a> {
    pub fabric: &'a Fabric,
    routes: &'a Routes,
    outage: Outage,
    /// By destination: the channels that its routes use.
    used: Vec<FixedBitSet>,
    /// By switch, then group and input: where copies go.
    copies: Vec<BTreeMap<(usize, Port), PortSet>>,
    /// The endpoints that every switch must be able to reach, each with an exit by switch.
    sinks: BTreeMap<Device, Vec<Option<Port>>>,
}

impl<'a> Tables<'a> {
    /// The routes are admissible.
    pub fn new(fabric: &'a Fabric, routes: &'a Routes) -> Self {
        Self::build(fabric, routes, &Outage::none(fabric)).0
    }

    /// Leaves out the traffic of absent endpoints. Fails if other traffic needs what is absent.
    pub fn with_outage(fabric: &'a Fabric, routes: &'a Routes, outage: &Outage) -> Result<Self> {
        let (tables, fault) = Self::build(fabric, routes, outage);
        fault.map_or(Ok(tables), Err)
    }

    fn build(fabric: &'a Fabric, routes: &'a Routes, outage: &Outage) -> (Self, Option<Error>) {
        let mut tables = Self {
            fabric,
            routes,
            outage: outage.clone(),
            used: Vec::new(),
            copies: vec![BTreeMap::new(); fabric.switch_count()],
            sinks: BTreeMap::new(),
        };
        let mut fault = None;
        for destination in fabric.endpoints() {
            let used = tables.channels_to(destination, &mut fault);
            tables.used.push(used);
        }
        routes.trees.iter().for_each(|tree| tables.add_tree(tree, &mut fault));
        tables.add_sink(fabric.host);
        (tables, fault)
    }

    fn channels_to(&self, destination: Device, fault: &mut Option<Error>) -> FixedBitSet {
        let fabric = self.fabric;
        let mut used = FixedBitSet::with_capacity(fabric.channel_count());
        let is_present = |&endpoint: &Device| !self.outage.lacks(endpoint);
        for source in fabric.endpoints().filter(is_present).filter(|_| is_present(&destination)) {
            let path = self.routes.to(fabric, destination).path(fabric, source);
            for channel in path.take_while(|channel| !used.put(channel.index())) {
                if self.outage.cuts(channel) && fault.is_none() {
                    let (from, to) = (fabric.name(source), fabric.name(destination));
                    *fault = Some(self.needed(&format!("the route {from} -> {to}"), channel));
                }
            }
        }
        used
    }

    fn add_tree(&mut self, tree: &MulticastTree, fault: &mut Option<Error>) {
        let fabric = self.fabric;
        if self.outage.lacks(tree.sender) {
            return;
        }
        // Backwards, so that a branch is known to lead nowhere before the channel that feeds it.
        let mut outputs: BTreeMap<Device, PortSet> = BTreeMap::new();
        for &channel in tree.channels.iter().rev() {
            let (from, to) = (fabric.tail(channel), fabric.head(channel));
            if let Some(ports) = outputs.remove(&to.device) {
                self.copies[to.device.index()].insert((tree.group, to.port), ports);
            } else if fabric.is_switch(to.device) || self.outage.lacks(to.device) {
                continue;
            }
            outputs.entry(from.device).or_default().insert(from.port);
            if self.outage.cuts(channel) && fault.is_none() {
                let id = fabric.width.show(fabric.groups[tree.group].id);
                let what = format!("multicast {id} from {}", fabric.name(tree.sender));
                *fault = Some(self.needed(&what, channel));
            }
        }
    }

    fn needed(&self, user: &str, channel: Channel) -> Error {
        let fabric = self.fabric;
        let ends = [fabric.head(channel).device, fabric.tail(channel).device];
        let (part, state) = match ends.into_iter().find(|&device| self.outage.lacks(device)) {
            Some(device) => (fabric.name(device).to_owned(), "is absent"),
            None => (fabric.channel_name(channel), "has no link"),
        };
        Diagnostic::error("needed", format!("{user} needs `{part}`, which {state}"))
            .help(format!("put it back, or compute routes with `--avoid {part}`"))
            .into_verdict()
    }

    /// Gives `sink` an entry at every input of every switch, so that any device can answer it.
    /// Each leads, without a loop, to a switch that the sink's own routes cross.
    pub fn add_sink(&mut self, sink: Device) {
        let fabric = self.fabric;
        let used = &self.used[fabric.endpoint_index(sink)];
        let funnel = self.routes.to(fabric, sink);
        let mut exits: Vec<Option<Port>> = (fabric.switches())
            .map(|switch| {
                let inputs = fabric.outputs(switch).map(Channel::reverse);
                let next = inputs.filter(|input| used.contains(input.index()));
                commonest(next.filter_map(|it| Some(fabric.tail(funnel.next(fabric, it)?).port)))
            })
            .collect();
        let crossed = fabric.switches().filter(|switch| exits[switch.index()].is_some());
        let mut pending: VecDeque<Channel> = (fabric.outputs(sink))
            .filter(|&channel| sink != fabric.host || channel == fabric.host_channel())
            .chain(crossed.flat_map(|switch| fabric.outputs(switch)))
            .collect();
        while let Some(channel) = pending.pop_front() {
            let end = fabric.head(channel);
            if let Some(exit @ None) = exits.get_mut(end.device.index())
                && !self.outage.cuts(channel)
            {
                *exit = Some(end.port);
                pending.extend(fabric.outputs(end.device));
            }
        }
        self.sinks.insert(sink, exits);
    }

    /// The port by which a switch's own packets leave for a sink.
    pub fn exit_to_sink(&self, switch: Device, sink: Device) -> Option<Port> {
        self.sinks.get(&sink)?[switch.index()]
    }

    /// Whether a route to `destination` uses `channel`.
    pub fn carries(&self, destination: Device, channel: Channel) -> bool {
        self.used[self.fabric.endpoint_index(destination)].contains(channel.index())
    }

    /// By link: whether any route or tree uses it.
    pub fn links_in_use(&self) -> Vec<bool> {
        let mut all = FixedBitSet::with_capacity(self.fabric.channel_count());
        self.used.iter().for_each(|used| all.union_with(used));
        all.extend(self.routes.trees.iter().flat_map(|tree| &tree.channels).map(|it| it.index()));
        (self.fabric.links())
            .map(|link| all.contains(link.index()) || all.contains(link.reverse().index()))
            .collect()
    }

    /// Endpoints' and groups' rows, by rising ID.
    pub fn rows(&self, switch: Device) -> Vec<Row> {
        let unicast = self.fabric.endpoints().map(|endpoint| self.unicast_row(switch, endpoint));
        let mut rows: Vec<Row> = unicast.filter(|row| !row.entries.is_empty()).collect();
        rows.extend(self.group_rows(switch));
        rows.sort_by_key(|row| row.id);
        rows
    }

    fn unicast_row(&self, switch: Device, destination: Device) -> Row {
        let fabric = self.fabric;
        let funnel = self.routes.to(fabric, destination);
        let leads_to_it = |output: Channel| fabric.head(output).device == destination;
        let is_absent = self.outage.lacks(destination);
        let has_empty_slot = is_absent && fabric.outputs(switch).any(leads_to_it);
        let reply = self.exit_to_sink(switch, destination).filter(|_| !is_absent);
        let entry = |output: Channel| {
            let (input, source) = (output.reverse(), fabric.head(output).device);
            let is_stray_source = !fabric.is_switch(source)
                && source != destination
                && !is_absent
                && !self.outage.lacks(source);
            let (action, need) = if self.carries(destination, input) {
                (Action::Forward(fabric.tail(funnel.next(fabric, input)?).port), Need::Route)
            } else if let Some(port) = reply {
                (Action::Forward(port), Need::Reply)
            } else if has_empty_slot || (is_stray_source && funnel.first(fabric, source).is_none())
            {
                (Action::Drop, Need::Fence)
            } else {
                return None;
            };
            Some(Entry { input: Some(fabric.tail(output).port), action, need })
        };
        let entries = fabric.outputs(switch).filter_map(entry);
        let entries = if fabric.switch(switch).per_port_tables {
            entries.collect()
        } else {
            Vec::from_iter(entries.min_by_key(|it| it.need).map(|it| Entry { input: None, ..it }))
        };
        Row { id: fabric.id(destination), entries }
    }

    /// By rising ID.
    pub fn group_rows(&self, switch: Device) -> Vec<Row> {
        let chip = self.fabric.switch(switch);
        let copies = &self.copies[switch.index()];
        let entry = |input: Option<Port>, ports: Option<PortSet>| match ports {
            Some(ports) => Entry { input, action: Action::Replicate(ports), need: Need::Route },
            None => Entry { input, action: Action::Drop, need: Need::Fence },
        };
        let entries = |group: usize| {
            if chip.per_port_tables && chip.model.facts().has_per_port_masks {
                let inputs = self.fabric.linked_ports(switch).iter();
                inputs.map(|it| entry(Some(it), copies.get(&(group, it)).copied())).collect()
            } else {
                let of_group = copies.range((group, 0)..=(group, Port::MAX));
                vec![entry(None, of_group.map(|(_, &ports)| ports).reduce(PortSet::union))]
            }
        };
        let groups = self.fabric.groups.iter().enumerate();
        groups.map(|(index, group)| Row { id: group.id, entries: entries(index) }).collect()
    }
}
