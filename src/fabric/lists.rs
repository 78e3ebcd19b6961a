//! A fabric's parts as the library's callers see them: by name, ID and port number.

use std::fmt;

use super::{Channel, DataRate, Device, End, EndpointModel, Fabric, LinkRate};

/// A switch, from [`Fabric::list_switches`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SwitchInfo<'f> {
    /// Its name.
    pub name: &'f str,
    /// Its model's name, spelt as [`switch_models`](crate::switch_models) spells it.
    pub model: &'f str,
    /// The ports that it has, linked or not, in rising order.
    pub ports: Vec<u8>,
    /// Whether its routes may differ by input port.
    pub per_port_tables: bool,
    /// Whether it may be absent.
    pub optional: bool,
    /// Its component tag, given or made from the name.
    pub tag: u32,
    /// Where it is on I2C, if the description says.
    pub i2c: Option<super::I2cAddress>,
}

/// An endpoint, from [`Fabric::list_endpoints`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EndpointInfo<'f> {
    /// Its name.
    pub name: &'f str,
    /// Its device ID.
    pub id: u16,
    /// Whether the description gave the ID. A chosen one can change when devices are added.
    pub id_is_given: bool,
    /// Its further IDs, in rising order.
    pub more_ids: &'f [u16],
    /// Whether it passes on packets that are not for it.
    pub forwards: bool,
    /// The sort of processor that it is, if the description says.
    pub kind: Option<&'f str>,
    /// Its model in lower case, if the description names one.
    pub model: Option<&'f str>,
    /// False if it sets itself up, and is never accessed.
    pub configure: bool,
    /// The value that its Device Identity CAR must hold.
    pub identity: Option<u32>,
    /// Whether it may be absent.
    pub optional: bool,
    /// Its component tag, given or made from the name.
    pub tag: u32,
}

/// A link, from [`Fabric::list_links`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkInfo<'f> {
    /// Its ends. A switch comes before an endpoint, and otherwise the names are in order.
    pub ends: [LinkEnd<'f>; 2],
    /// Its rate, if the description gives one.
    pub rate: Option<LinkRate>,
}

/// One end of a link. `Display` prints `NAME:PORT`, by which options name the link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LinkEnd<'f> {
    /// The name of the switch or endpoint.
    pub device: &'f str,
    /// The port of that device.
    pub port: u8,
}

/// A multicast group, from [`Fabric::list_groups`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupInfo<'f> {
    /// Its destination ID.
    pub id: u16,
    /// Its name, if the description gives one.
    pub name: Option<&'f str>,
    /// The rate of payload from each sender, if the description gives one.
    pub rate: Option<DataRate>,
    /// The payload in one packet.
    pub payload_bytes: u16,
    /// The endpoints that send to it, sorted by name.
    pub from: Vec<&'f str>,
    /// The endpoints that receive its packets, sorted by name.
    pub to: Vec<&'f str>,
}

/// Traffic that the routes are balanced for, from [`Fabric::list_flows`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FlowInfo<'f> {
    /// The endpoint that sends.
    pub from: &'f str,
    /// The endpoint that receives.
    pub to: &'f str,
    /// Its weight against the other flows.
    pub load: f64,
    /// Its rate of payload, if the description gives one.
    pub rate: Option<DataRate>,
    /// The payload in one packet.
    pub payload_bytes: u16,
}

impl Fabric {
    /// The endpoint that sends maintenance packets, and the port that they leave it by. It means
    /// nothing unless the fabric [has a host](Self::has_host).
    pub fn host(&self) -> LinkEnd<'_> {
        self.link_end(self.host_channel())
    }

    /// The switches, sorted by name, with `sw2` before `sw10`.
    ///
    /// ```
    /// let fabric = rioroute::Fabric::load("examples/board.toml")?;
    /// for switch in fabric.list_switches() {
    ///     println!("{} is a {} with {} ports", switch.name, switch.model, switch.ports.len());
    /// }
    /// # Ok::<(), rioroute::Error>(())
    /// ```
    pub fn list_switches(&self) -> impl Iterator<Item = SwitchInfo<'_>> {
        self.switches().map(|device| {
            let (node, switch) = (self.node(device), self.switch(device));
            SwitchInfo {
                name: &node.name,
                model: &switch.model.name,
                ports: switch.ports.iter().collect(),
                per_port_tables: switch.per_port_tables,
                optional: node.optional,
                tag: node.tag,
                i2c: switch.i2c,
            }
        })
    }

    /// The endpoints, sorted by name as the switches are.
    pub fn list_endpoints(&self) -> impl Iterator<Item = EndpointInfo<'_>> {
        self.endpoints().map(|device| {
            let (node, endpoint) = (self.node(device), self.endpoint(device));
            EndpointInfo {
                name: &node.name,
                id: endpoint.id,
                id_is_given: endpoint.id_is_given,
                more_ids: &endpoint.more_ids,
                forwards: endpoint.forwards,
                kind: endpoint.kind.as_deref(),
                model: endpoint.model.map(EndpointModel::name),
                configure: endpoint.configure,
                identity: endpoint.identity,
                optional: node.optional,
                tag: node.tag,
            }
        })
    }

    /// Each link that is not shut, once, sorted by its first end.
    pub fn list_links(&self) -> impl Iterator<Item = LinkInfo<'_>> {
        self.links().map(|link| LinkInfo {
            ends: [self.link_end(link), self.link_end(link.reverse())],
            rate: self.rate(link),
        })
    }

    /// Each link that is shut on purpose, once, sorted by its first end.
    pub fn list_shut_links(&self) -> impl Iterator<Item = LinkInfo<'_>> {
        self.shut_links.iter().map(|link| LinkInfo {
            ends: link.ends.map(|end| LinkEnd { device: self.name(end.device), port: end.port }),
            rate: link.rate,
        })
    }

    /// The multicast groups, sorted by ID.
    pub fn list_groups(&self) -> impl Iterator<Item = GroupInfo<'_>> {
        let names = |devices: &[Device]| devices.iter().map(|&it| self.name(it)).collect();
        self.groups.iter().map(move |group| GroupInfo {
            id: group.id,
            name: group.name.as_deref(),
            rate: group.rate,
            payload_bytes: group.payload_bytes,
            from: names(&group.senders),
            to: names(&group.members),
        })
    }

    /// The flows, sorted by sender and then by receiver.
    pub fn list_flows(&self) -> impl Iterator<Item = FlowInfo<'_>> {
        self.flows.iter().map(|flow| FlowInfo {
            from: self.name(flow.from),
            to: self.name(flow.to),
            load: flow.load,
            rate: flow.rate,
            payload_bytes: flow.payload_bytes,
        })
    }

    /// The end that a channel leaves from.
    pub(crate) fn link_end(&self, channel: Channel) -> LinkEnd<'_> {
        let End { device, port } = self.tail(channel);
        LinkEnd { device: self.name(device), port }
    }
}

impl fmt::Display for LinkEnd<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.device, self.port)
    }
}
