//! Devices, ports, links, IDs and groups, and the file that describes them.

mod binding;
mod build;
mod builder;
mod catalog;
mod connectors;
mod data_rate;
mod describe;
mod description;
mod doubts;
mod endpoint_model;
mod family;
mod format;
mod forwarders;
mod hosts;
mod i2c;
mod id;
mod lanes;
mod layout;
mod lists;
mod load;
mod model;
mod model_list;
mod names;
mod numbering;
mod other_ids;
mod outage;
mod parts;
mod pattern;
mod placed;
mod port_set;
mod quadrants;
mod rate;
mod reduce;
mod remains;
mod service;
mod slots;
mod switch_ids;

use std::collections::HashMap;
use std::path::PathBuf;

use crate::error::Excerpt;
use crate::text::Source;
use connectors::Connectors;

pub use builder::{
    EndpointBuilder, FabricBuilder, FlowBuilder, GroupBuilder, LinkBuilder, SwitchBuilder,
};
pub(crate) use catalog::Catalog;
pub use data_rate::DataRate;
pub(crate) use data_rate::MOST_PAYLOAD_BYTES;
pub(crate) use description::{
    Description, EndpointEntry, FlowTable, GroupTable, LinkEntry, SwitchEntry,
};
pub(crate) use endpoint_model::EndpointModel;
pub(crate) use family::{
    Family, FamilyFacts, MulticastLookup, TableBlock, WideIds, generic_model_name,
};
pub(crate) use forwarders::FORWARDING_PORTS;
pub use i2c::I2cAddress;
pub use id::IdWidth;
pub(crate) use lanes::identity;
pub(crate) use layout::{TableAddresses, TableLayout};
pub use lists::{EndpointInfo, FlowInfo, GroupInfo, LinkEnd, LinkInfo, SwitchInfo};
pub use model::Evidence;
pub(crate) use model::Model;
pub use model_list::{ModelInfo, switch_models};
pub(crate) use numbering::{LINUX_TAG_BITS, one_domain_per_switch};
pub(crate) use outage::{Outage, Part};
pub(crate) use parts::{Channel, Device, End, Endpoint, Flow, Group, Node, Port, ShutLink, Switch};
pub(crate) use placed::{Number, Placed, Word};
pub(crate) use port_set::PortSet;
pub(crate) use quadrants::{PortLanes, Quadrant};
pub(crate) use rate::LANE_SPEEDS;
pub use rate::LinkRate;
pub(crate) use service::{FlowKind, Service};
pub(crate) use switch_ids::SwitchIds;
#[cfg(feature = "place")]
pub(crate) use {format::require_known_format, placed::named_entries};

/// A valid description of a RapidIO fabric. It comes from a file, from a devicetree or from a
/// [`FabricBuilder`].
#[derive(Clone, Debug)]
pub struct Fabric {
    pub(crate) width: IdWidth,
    /// The host that is at work: the described one, unless `with_host` has chosen another. In a
    /// fabric with no host it is only the endpoint that walks start from, and sends no request.
    pub(crate) host: Device,
    /// The port that maintenance packets leave the host by.
    pub(crate) host_port: Port,
    /// The described host and then the standby hosts, each with the port that it sends by.
    pub(crate) hosts: Vec<End>,
    /// Sorted by their lower ends.
    pub(crate) shut_links: Vec<ShutLink>,
    /// Sorted by ID.
    pub(crate) groups: Vec<Group>,
    /// Sorted by pair.
    pub(crate) flows: Vec<Flow>,
    /// The files that its `chips` were read from.
    pub(crate) chip_files: Vec<PathBuf>,
    nodes: Vec<Node>,
    switches: Vec<Switch>,
    endpoints: Vec<Endpoint>,
    /// By channel: the port that it leaves from.
    tails: Vec<End>,
    /// By link.
    rates: Vec<Option<LinkRate>>,
    has_forwarders: bool,
    has_host: bool,
    by_name: HashMap<String, Device>,
    connectors: Connectors,
    source: Source,
}

impl Fabric {
    /// How wide the device IDs are.
    pub fn id_width(&self) -> IdWidth {
        self.width
    }

    /// Each endpoint's name and ID, sorted by name.
    pub fn endpoint_ids(&self) -> impl Iterator<Item = (&str, u16)> {
        self.endpoints().map(|endpoint| (self.name(endpoint), self.id(endpoint)))
    }

    /// Each ID that leads to an endpoint, with that endpoint: its own ID and its `more_ids`.
    pub(crate) fn unicast_ids(&self) -> impl Iterator<Item = (u16, Device)> + '_ {
        self.endpoints().flat_map(|endpoint| self.ids(endpoint).map(move |id| (id, endpoint)))
    }

    /// The endpoint that an ID leads to.
    pub(crate) fn owner_of(&self, id: u16) -> Option<Device> {
        self.unicast_ids().find(|it| it.0 == id).map(|it| it.1)
    }

    /// Every ID of the endpoints, and then those of the multicast groups.
    pub(crate) fn assigned_ids(&self) -> impl Iterator<Item = u16> + '_ {
        self.unicast_ids().map(|(id, _)| id).chain(self.groups.iter().map(|group| group.id))
    }

    pub(crate) fn switch_count(&self) -> usize {
        self.switches.len()
    }

    pub(crate) fn endpoint_count(&self) -> usize {
        self.endpoints.len()
    }

    pub(crate) fn device_count(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn channel_count(&self) -> usize {
        self.tails.len()
    }

    pub(crate) fn link_count(&self) -> usize {
        self.channel_count() / 2
    }

    pub(crate) fn devices(&self) -> impl DoubleEndedIterator<Item = Device> + Clone + use<> {
        (0..self.device_count() as u32).map(Device)
    }

    pub(crate) fn switches(&self) -> impl DoubleEndedIterator<Item = Device> + Clone + use<> {
        (0..self.switch_count() as u32).map(Device)
    }

    pub(crate) fn endpoints(&self) -> impl DoubleEndedIterator<Item = Device> + Clone + use<> {
        (self.switch_count() as u32..self.device_count() as u32).map(Device)
    }

    pub(crate) fn endpoints_with_several_ports(&self) -> impl Iterator<Item = Device> + '_ {
        self.endpoints().filter(|&endpoint| self.outputs(endpoint).nth(1).is_some())
    }

    pub(crate) fn channels(&self) -> impl Iterator<Item = Channel> + Clone + use<> {
        (0..self.channel_count() as u32).map(Channel)
    }

    /// One channel of each link.
    pub(crate) fn links(&self) -> impl Iterator<Item = Channel> + Clone + use<> {
        self.channels().step_by(2)
    }

    pub(crate) fn is_switch(&self, device: Device) -> bool {
        device.index() < self.switch_count()
    }

    /// An endpoint's place among the endpoints.
    pub(crate) fn endpoint_index(&self, endpoint: Device) -> usize {
        endpoint.index() - self.switch_count()
    }

    pub(crate) fn node(&self, device: Device) -> &Node {
        &self.nodes[device.index()]
    }

    pub(crate) fn switch(&self, switch: Device) -> &Switch {
        &self.switches[switch.index()]
    }

    pub(crate) fn endpoint(&self, endpoint: Device) -> &Endpoint {
        &self.endpoints[self.endpoint_index(endpoint)]
    }

    pub(crate) fn name(&self, device: Device) -> &str {
        &self.node(device).name
    }

    pub(crate) fn id(&self, endpoint: Device) -> u16 {
        self.endpoint(endpoint).id
    }

    /// An endpoint's own ID, and then its `more_ids`.
    pub(crate) fn ids(&self, endpoint: Device) -> impl Iterator<Item = u16> + Clone + '_ {
        let endpoint = self.endpoint(endpoint);
        std::iter::once(endpoint.id).chain(endpoint.more_ids.iter().copied())
    }

    /// The port that a channel leaves from.
    pub(crate) fn tail(&self, channel: Channel) -> End {
        self.tails[channel.index()]
    }

    /// The port that a channel arrives at.
    pub(crate) fn head(&self, channel: Channel) -> End {
        self.tail(channel.reverse())
    }

    pub(crate) fn channel_from(&self, device: Device, port: Port) -> Option<Channel> {
        *self.node(device).outputs.get(usize::from(port))?
    }

    /// The channel that maintenance packets leave the host by.
    pub(crate) fn host_channel(&self) -> Channel {
        self.channel_from(self.host, self.host_port).expect("a fabric's host port is linked")
    }

    /// The channels that leave a device, by rising port.
    pub(crate) fn outputs(&self, device: Device) -> impl Iterator<Item = Channel> + Clone + '_ {
        self.node(device).outputs.iter().flatten().copied()
    }

    /// The channels that enter a device, by rising port.
    pub(crate) fn inputs(&self, device: Device) -> impl Iterator<Item = Channel> + Clone + '_ {
        self.outputs(device).map(Channel::reverse)
    }

    /// The channels that leave the endpoints.
    pub(crate) fn endpoint_outputs(&self) -> impl Iterator<Item = Channel> + Clone + '_ {
        self.endpoints().flat_map(|endpoint| self.outputs(endpoint))
    }

    /// The channels that a device can pass a packet on by. An endpoint has none.
    pub(crate) fn onward(&self, device: Device) -> impl Iterator<Item = Channel> + '_ {
        let outputs: &[Option<Channel>] =
            if self.is_switch(device) { &self.node(device).outputs } else { &[] };
        outputs.iter().flatten().copied()
    }

    pub(crate) fn linked_ports(&self, device: Device) -> PortSet {
        self.outputs(device).map(|channel| self.tail(channel).port).collect()
    }

    /// Whether the port is an end of a link that is shut on purpose.
    pub(crate) fn is_shut(&self, end: End) -> bool {
        self.shut_links.iter().any(|link| link.ends.contains(&end))
    }

    pub(crate) fn joins_switches(&self, channel: Channel) -> bool {
        self.is_switch(self.tail(channel).device) && self.is_switch(self.head(channel).device)
    }

    pub(crate) fn rate(&self, channel: Channel) -> Option<LinkRate> {
        self.rates[channel.link()]
    }

    /// `sw0:4`: the port that a channel leaves from.
    pub(crate) fn channel_name(&self, channel: Channel) -> String {
        self.link_end(channel).to_string()
    }

    fn add_link(&mut self, ends: [End; 2], rate: Option<LinkRate>) {
        for end in ends {
            let outputs = &mut self.nodes[end.device.index()].outputs;
            outputs.resize(outputs.len().max(usize::from(end.port) + 1), None);
            outputs[usize::from(end.port)] = Some(Channel(self.tails.len() as u32));
            self.tails.push(end);
        }
        self.rates.push(rate);
    }

    /// `a:4 -> b:5 -> a:4`, for a cycle of two channels.
    pub(crate) fn show_cycle(&self, cycle: &[Channel]) -> String {
        let channels = cycle.iter().chain(cycle.first());
        Vec::from_iter(channels.map(|&it| self.channel_name(it))).join(" -> ")
    }

    /// Where the file declares a device.
    pub(crate) fn declaration(&self, device: Device) -> Excerpt {
        self.source.excerpt(self.node(device).place.span.clone())
    }

    pub(crate) fn group_declaration(&self, group: &Group) -> Excerpt {
        self.source.excerpt(group.span.clone())
    }
}
