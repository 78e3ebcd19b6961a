//! From routes to tables: (switch, input port, ID) to outputs, whatever the chip.

mod forwarding;
mod old_starts;
mod responses;
mod row;
mod rows;
mod unanswered;

use std::collections::{BTreeMap, VecDeque};

use fixedbitset::FixedBitSet;

use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, Fabric, Outage, Port, PortSet};
use crate::scheme::{MulticastTree, Routes};

pub(crate) use forwarding::Forwarding;
pub(crate) use old_starts::with_old_starts;
pub(crate) use responses::Response;
use responses::Responses;
pub(crate) use row::{Action, Entry, Need, Row, commonest};

/// What every switch has to do with each ID. The rows are made for one switch at a time, as a large
/// fabric has millions.
pub(crate) struct Tables<'a> {
    pub fabric: &'a Fabric,
    routes: &'a Routes,
    pub outage: Outage,
    /// By destination: the channels that its routes use.
    used: Vec<FixedBitSet>,
    responses: Responses,
    /// By switch, then group and input: where copies go.
    copies: Vec<BTreeMap<(usize, Port), PortSet>>,
    /// The endpoints that every switch must be able to reach, each with an exit by switch.
    sinks: BTreeMap<Device, Vec<Option<Port>>>,
}

impl<'a> Tables<'a> {
    /// The tables of admissible routes.
    pub fn new(fabric: &'a Fabric, routes: &'a Routes) -> Self {
        Self::despite(fabric, routes, &Outage::none(fabric))
    }

    /// The tables of routes that are known to keep off `outage`.
    pub fn despite(fabric: &'a Fabric, routes: &'a Routes, outage: &Outage) -> Self {
        Self::build(fabric, routes, outage).0
    }

    /// Leaves out the traffic of absent endpoints. Fails if other traffic needs what is absent.
    pub fn with_outage(fabric: &'a Fabric, routes: &'a Routes, outage: &Outage) -> Result<Self> {
        let (tables, fault) = Self::build(fabric, routes, outage);
        let of_responses = || {
            let (response, channel) = tables.response_cut_by_outage()?;
            Some(tables.needed(&response.name(fabric), channel))
        };
        fault.or_else(of_responses).map_or(Ok(tables), Err)
    }

    fn build(fabric: &'a Fabric, routes: &'a Routes, outage: &Outage) -> (Self, Option<Error>) {
        let mut tables = Self {
            fabric,
            routes,
            outage: outage.clone(),
            used: Vec::new(),
            responses: Responses::default(),
            copies: vec![BTreeMap::new(); fabric.switch_count()],
            sinks: BTreeMap::new(),
        };
        let mut fault = None;
        for destination in fabric.endpoints() {
            let used = tables.channels_to(destination, &mut fault);
            tables.used.push(used);
        }
        routes.trees.iter().for_each(|tree| tables.add_tree(tree, &mut fault));
        tables.responses = Responses::find(fabric, routes, &tables.used, outage);
        if fabric.has_host() {
            fabric.hosts.iter().for_each(|host| tables.add_sink(host.device));
        }
        (tables, fault)
    }

    fn channels_to(&self, destination: Device, fault: &mut Option<Error>) -> FixedBitSet {
        let fabric = self.fabric;
        let mut used = FixedBitSet::with_capacity(fabric.channel_count());
        if self.outage.lacks(destination) {
            return used;
        }
        for source in fabric.endpoints().filter(|&it| !self.outage.lacks(it)) {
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

    /// The error for a route, a tree or a response that crosses a part of the outage.
    fn needed(&self, user: &str, channel: Channel) -> Error {
        let fabric = self.fabric;
        let ends = [fabric.head(channel).device, fabric.tail(channel).device];
        let (part, state) = match ends.into_iter().find(|&device| self.outage.lacks(device)) {
            Some(device) => (fabric.name(device).to_owned(), "which is missing or left out"),
            None => (fabric.channel_name(channel), "whose link is down or left out"),
        };
        Diagnostic::error("needed", format!("{user} needs `{part}`, {state}"))
            .help(format!(
                "bring it back, or add `--without {part}` to have routes computed round it; if you give a routes file, use --reroute-from instead of --routes"
            ))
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
                let inputs = fabric.inputs(switch);
                let next = inputs.filter(|input| used.contains(input.index()));
                commonest(next.filter_map(|it| Some(fabric.tail(funnel.next(fabric, it)?).port)))
            })
            .collect();
        let crossed = fabric.switches().filter(|switch| exits[switch.index()].is_some());
        let onward: Vec<Channel> = crossed.flat_map(|switch| fabric.outputs(switch)).collect();
        let (spare, own): (Vec<Channel>, Vec<Channel>) =
            fabric.outputs(sink).partition(|&it| fabric.is_spare_host_port(fabric.tail(it)));
        let mut lead_back_from = |starts: Vec<Channel>| {
            let mut pending = VecDeque::from(starts);
            while let Some(channel) = pending.pop_front() {
                let end = fabric.head(channel);
                if let Some(exit @ None) = exits.get_mut(end.device.index())
                    && !self.outage.cuts(channel)
                {
                    *exit = Some(end.port);
                    pending.extend(fabric.outputs(end.device));
                }
            }
        };
        // An idle plane answers a host by the host's port on that plane. Fabrics with one host
        // were first released without that, and their entries have to stay as they are.
        if fabric.hosts.len() > 1 && !spare.is_empty() && fabric.is_a_host(sink) {
            lead_back_from([&own[..], &spare].concat());
        }
        lead_back_from([own, onward].concat());
        lead_back_from(spare);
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

    /// Whether some switch passes on what `sender` sends to a group.
    pub fn has_tree(&self, group: usize, sender: Device) -> bool {
        self.fabric.outputs(sender).map(|start| self.fabric.head(start)).any(|end| {
            self.copies
                .get(end.device.index())
                .is_some_and(|it| it.contains_key(&(group, end.port)))
        })
    }

    /// The channel that a response to `asker` takes after one that no route to it uses.
    pub fn response_after(&self, asker: Device, input: Channel) -> Option<Channel> {
        self.responses.ways.get(&asker)?.get(&input).copied()
    }

    /// By link: whether any route, response or tree uses it.
    pub fn links_in_use(&self) -> Vec<bool> {
        let mut all = FixedBitSet::with_capacity(self.fabric.channel_count());
        self.used.iter().for_each(|used| all.union_with(used));
        all.extend(self.routes.trees.iter().flat_map(|tree| &tree.channels).map(|it| it.index()));
        let responses = self.responses.ways.values().flatten();
        all.extend(responses.flat_map(|(held, next)| [held.index(), next.index()]));
        (self.fabric.links())
            .map(|link| all.contains(link.index()) || all.contains(link.reverse().index()))
            .collect()
    }
}
