//! The part of a fabric in which routes have a choice.

use std::ops::Range;

use super::past::Past;
use crate::fabric::{Channel, Device, Fabric, Group, Outage};

/// A switch, numbered as its device, or an endpoint that does not simply hang on one switch.
pub(in crate::routing) type Node = usize;
/// A usable channel between two nodes. Those that leave one node are numbered in a row.
pub(in crate::routing) type Hop = usize;

#[derive(Clone, Copy)]
pub(in crate::routing) struct HopFacts {
    pub channel: Channel,
    pub tail: Node,
    pub head: Node,
    pub reverse: Hop,
    /// Whether only routes that have no other way may take it. That is so if it enters an optional
    /// switch, or a host by a spare port.
    pub has_toll: bool,
    /// How many times slower it is than the fastest link.
    pub slowness: f64,
    /// The number of the first turn out of it.
    first_turn: usize,
}

pub(in crate::routing) struct Net<'f> {
    pub fabric: &'f Fabric,
    pub hops: Vec<HopFacts>,
    /// By channel: whether routes may use it.
    pub usable: Vec<bool>,
    pub turn_count: usize,
    /// The senders and members of groups that have no usable link, sorted.
    pub left_out: Vec<Device>,
    pub past: Past,
    /// By node.
    devices: Vec<Device>,
    /// By node, and one more.
    first_hops: Vec<Hop>,
    /// By hop, packed tightly for searches that need nothing else.
    heads: Vec<u32>,
    /// By channel.
    hop_of_channel: Vec<Option<Hop>>,
    /// By endpoint: the one link of an endpoint that is no node.
    uplinks: Vec<Option<Channel>>,
    /// By endpoint: the node where its routes begin and end.
    homes: Vec<Option<Node>>,
    /// By switch: the lowest switch that it is connected to.
    islands: Vec<Node>,
}

impl<'f> Net<'f> {
    pub fn new(fabric: &'f Fabric, outage: &Outage) -> Self {
        let usable: Vec<bool> = fabric.channels().map(|channel| !outage.cuts(channel)).collect();
        let outputs = |device| fabric.outputs(device).filter(|it| usable[it.index()]);
        let mut devices: Vec<Device> = fabric.switches().collect();
        let (mut uplinks, mut homes) = (Vec::new(), Vec::new());
        for endpoint in fabric.endpoints() {
            let (uplink, home) = match outputs(endpoint).collect::<Vec<_>>()[..] {
                [] => (None, None),
                [only] if fabric.is_switch(fabric.head(only).device) => {
                    (Some(only), Some(fabric.head(only).device.index()))
                }
                _ => {
                    devices.push(endpoint);
                    (None, Some(devices.len() - 1))
                }
            };
            uplinks.push(uplink);
            homes.push(home);
        }
        let node_of = |device: Device| devices.binary_search(&device).ok();
        let mut channels: Vec<(Channel, Node, Node)> = Vec::new();
        let mut first_hops = vec![0];
        let mut hop_of_channel = vec![None; fabric.channel_count()];
        for (tail, &device) in devices.iter().enumerate() {
            for channel in outputs(device) {
                if let Some(head) = node_of(fabric.head(channel).device) {
                    hop_of_channel[channel.index()] = Some(channels.len());
                    channels.push((channel, tail, head));
                }
            }
            first_hops.push(channels.len());
        }
        let speed = |channel| fabric.rate(channel).map(|it| f64::from(it.megabits_per_second()));
        let fastest = fabric.links().filter_map(speed).fold(0.0, f64::max);
        let mut turn_count = 0;
        let facts = |&(channel, tail, head): &(Channel, Node, Node)| {
            let first_turn = turn_count;
            turn_count += first_hops[head + 1] - first_hops[head];
            HopFacts {
                channel,
                tail,
                head,
                reverse: hop_of_channel[channel.reverse().index()].expect("links are two-way"),
                has_toll: has_toll(fabric, channel),
                slowness: speed(channel).map_or(1.0, |speed| fastest / speed),
                first_turn,
            }
        };
        let hops = channels.iter().map(facts).collect();
        let is_left_out = |&it: &Device| {
            outputs(it).next().is_none() && fabric.groups.iter().any(|group| group.includes(it))
        };
        let mut net = Self {
            left_out: fabric.endpoints().filter(is_left_out).collect(),
            past: Past::default(),
            fabric,
            hops,
            usable,
            turn_count,
            devices,
            first_hops,
            heads: channels.iter().map(|&(.., head)| head as u32).collect(),
            hop_of_channel,
            uplinks,
            homes,
            islands: Vec::new(),
        };
        net.islands = net.find_islands();
        net
    }

    pub fn whole(fabric: &'f Fabric) -> Self {
        Self::new(fabric, &Outage::none(fabric))
    }

    /// Lets routes end at any port of a host. Tells whether that is new for some port.
    pub fn open_spare_host_ports(&mut self) -> bool {
        let switches = self.switch_count();
        let spare = self.hops.iter_mut().filter(|hop| hop.has_toll && hop.head >= switches);
        spare.map(|hop| hop.has_toll = false).count() > 0
    }

    /// A group, as far as it can be served.
    pub fn group(&self, index: usize) -> Group {
        self.fabric.groups[index].without(&self.left_out)
    }

    fn find_islands(&self) -> Vec<Node> {
        let mut islands = vec![None; self.switch_count()];
        for first in self.switches() {
            let mut pending = vec![first];
            while let Some(switch) = pending.pop() {
                if islands[switch].is_none() {
                    islands[switch] = Some(first);
                    pending.extend(self.switches_beside(switch));
                }
            }
        }
        islands.into_iter().flatten().collect()
    }

    pub fn node_count(&self) -> usize {
        self.devices.len()
    }

    pub fn switch_count(&self) -> usize {
        self.fabric.switch_count()
    }

    pub fn switches(&self) -> Range<Node> {
        0..self.switch_count()
    }

    pub fn is_switch(&self, node: Node) -> bool {
        node < self.switch_count()
    }

    pub fn device(&self, node: Node) -> Device {
        self.devices[node]
    }

    pub fn hops_from(&self, node: Node) -> Range<Hop> {
        self.first_hops[node]..self.first_hops[node + 1]
    }

    /// The switches that a node has a hop to. One at the end of parallel links comes once for each.
    pub fn switches_beside(&self, node: Node) -> impl Iterator<Item = Node> + '_ {
        self.heads[self.hops_from(node)]
            .iter()
            .map(|&head| head as Node)
            .filter(|&head| self.is_switch(head))
    }

    pub fn hop_of(&self, channel: Channel) -> Option<Hop> {
        self.hop_of_channel[channel.index()]
    }

    pub fn joins_switches(&self, hop: Hop) -> bool {
        self.is_switch(self.hops[hop].tail) && self.is_switch(self.hops[hop].head)
    }

    /// Whether a route to `root` may take a hop. It may enter no other endpoint.
    pub fn may_take(&self, hop: Hop, root: Node) -> bool {
        self.is_switch(self.hops[hop].head) || self.hops[hop].head == root
    }

    pub fn turn_number(&self, from: Hop, to: Hop) -> usize {
        self.hops[from].first_turn + to - self.first_hops[self.hops[from].head]
    }

    pub fn uplink(&self, endpoint: Device) -> Option<Channel> {
        self.uplinks[self.fabric.endpoint_index(endpoint)]
    }

    /// The node where an endpoint's routes begin and end, if it has a usable link.
    pub fn home(&self, endpoint: Device) -> Option<Node> {
        self.homes[self.fabric.endpoint_index(endpoint)]
    }

    /// The switches at which a packet from this node can start.
    pub fn entrances(&self, node: Node) -> impl Iterator<Item = Node> + '_ {
        let own = Some(node).filter(|&node| self.is_switch(node));
        let beside = own.is_none().then(|| self.switches_beside(node));
        own.into_iter().chain(beside.into_iter().flatten())
    }

    /// By switch: its endpoints. An endpoint counts at each switch that it is linked to.
    pub fn endpoints_by_switch(&self) -> Vec<u64> {
        let mut counts = vec![0; self.switch_count()];
        let homes = self.homes.iter().flatten();
        homes.flat_map(|&home| self.entrances(home)).for_each(|switch| counts[switch] += 1);
        counts
    }

    pub fn connects(&self, one: Node, other: Node) -> bool {
        let meets = |ours| self.entrances(other).any(|it| self.islands[it] == self.islands[ours]);
        one == other
            || self.entrances(one).any(meets)
            || self.hops_from(one).any(|hop| self.hops[hop].head == other)
    }

    /// Whether a path leads from one endpoint to another.
    pub fn joins(&self, one: Device, other: Device) -> bool {
        self.home(one).zip(self.home(other)).is_some_and(|(one, other)| self.connects(one, other))
    }

    /// Whether one look shows that `connects` holds for any two nodes.
    pub fn is_one_piece(&self) -> bool {
        let homes = self.homes.iter().flatten();
        let mut islands = homes.map(|&home| self.entrances(home).map(|it| self.islands[it]).min());
        islands.next().is_none_or(|first| first.is_some() && islands.all(|it| it == first))
    }

    /// By switch: the fewest hops from one of `origins`, or `UNREACHED`.
    pub fn distances(&self, origins: impl Iterator<Item = Node>) -> Vec<u32> {
        let mut distances = vec![Self::UNREACHED; self.switch_count()];
        let mut reached: Vec<Node> = origins.collect();
        reached.iter().for_each(|&origin| distances[origin] = 0);
        let mut done = 0;
        while let Some(&switch) = reached.get(done) {
            for next in self.switches_beside(switch) {
                if distances[next] == Self::UNREACHED {
                    distances[next] = distances[switch] + 1;
                    reached.push(next);
                }
            }
            done += 1;
        }
        distances
    }

    pub const UNREACHED: u32 = u32::MAX;
}

fn has_toll(fabric: &Fabric, channel: Channel) -> bool {
    let end = fabric.head(channel);
    if fabric.is_switch(end.device) {
        fabric.node(end.device).optional
    } else {
        fabric.is_spare_host_port(end)
    }
}
