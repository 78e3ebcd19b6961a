//! How much of each channel's capacity the rates of the fabric file take.

use std::ops::Range;

use super::Packet;
use crate::fabric::{Channel, DataRate, Device, Fabric, Outage};
use crate::scheme::Routes;

/// A channel whose rates add up to exactly its capacity is full, whatever the rounding of the sum.
const FULL: f64 = 1.0 + 1e-9;

/// What one sender sends at a stated rate: a flow, or its packets to a multicast group.
#[derive(Clone, Debug)]
pub(crate) struct Stream {
    pub from: Device,
    pub to: Receiver,
    pub rate: DataRate,
    pub packet: Packet,
    /// Its part of the list of all streams' channels. It is empty if the stream has no route.
    channels: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Receiver {
    Endpoint(Device),
    /// An index into the fabric's groups.
    Group(usize),
}

/// The use of every channel by the flows and multicast groups that have a `rate`. A multicast
/// sender counts once on each channel of its tree.
#[derive(Clone, Debug)]
pub(crate) struct ChannelUse {
    streams: Vec<Stream>,
    /// The channels of each stream in turn.
    channels: Vec<Channel>,
    /// By channel: the payload in bit/s.
    payloads: Vec<f64>,
    /// By channel: the share of its time. It is zero where the link has no rate.
    shares: Vec<f64>,
}

/// Whether any flow or multicast group has a `rate`.
pub(crate) fn has_rates(fabric: &Fabric) -> bool {
    fabric.flows.iter().any(|flow| flow.rate.is_some())
        || fabric.groups.iter().any(|group| group.rate.is_some())
}

impl ChannelUse {
    /// Puts the rates on routes that are admissible.
    pub fn of(fabric: &Fabric, routes: &Routes) -> Self {
        Self::despite(fabric, routes, &Outage::none(fabric))
    }

    /// As `of`, without the traffic from and to the endpoints that `outage` lacks.
    pub fn despite(fabric: &Fabric, routes: &Routes, outage: &Outage) -> Self {
        let zeros = vec![0.0; fabric.channel_count()];
        let (streams, channels) = (Vec::new(), Vec::new());
        let mut all = Self { streams, channels, payloads: zeros.clone(), shares: zeros };
        let is_present = |endpoint: Device| !outage.lacks(endpoint);
        for flow in fabric.flows.iter().filter(|it| is_present(it.from) && is_present(it.to)) {
            let Some(rate) = flow.rate else { continue };
            let path = Vec::from_iter(routes.to(fabric, flow.to).path(fabric, flow.from));
            let ends = (flow.from, Receiver::Endpoint(flow.to));
            all.add(fabric, ends, (rate, flow.payload_bytes), &path);
        }
        for tree in routes.trees.iter().filter(|tree| is_present(tree.sender)) {
            let group = &fabric.groups[tree.group];
            let Some(rate) = group.rate else { continue };
            let channels = tree.leading_to(fabric, is_present).channels;
            let ends = (tree.sender, Receiver::Group(tree.group));
            all.add(fabric, ends, (rate, group.payload_bytes), &channels);
        }
        all
    }

    fn add(
        &mut self,
        fabric: &Fabric,
        (from, to): (Device, Receiver),
        (rate, payload_bytes): (DataRate, u16),
        channels: &[Channel],
    ) {
        let packet = Packet { payload_bytes, width: fabric.width };
        for &channel in channels {
            self.payloads[channel.index()] += rate.bits_per_second() as f64;
            if let Some(link) = fabric.rate(channel) {
                self.shares[channel.index()] += packet.share_of(link, rate);
            }
        }
        let first = self.channels.len();
        self.channels.extend(channels);
        self.streams.push(Stream { from, to, rate, packet, channels: first..self.channels.len() });
    }

    /// The share of the channel's capacity that is used, where 1 is full. It is zero if the link
    /// has no rate.
    pub fn share(&self, channel: Channel) -> f64 {
        self.shares[channel.index()]
    }

    /// The payload that the channel is asked to carry, in bit/s.
    pub fn payload(&self, channel: Channel) -> f64 {
        self.payloads[channel.index()]
    }

    /// The channels that carry something over a link with a rate, the fullest first.
    pub fn busiest(&self) -> Vec<Channel> {
        let all = (0..self.shares.len() as u32).map(Channel);
        let mut busy = Vec::from_iter(all.filter(|&it| self.share(it) > 0.0));
        busy.sort_by(|&one, &other| self.share(other).total_cmp(&self.share(one)));
        busy
    }

    /// The channels that cannot carry their rates, the fullest first.
    pub fn overloaded(&self) -> Vec<Channel> {
        let mut busiest = self.busiest();
        busiest.retain(|&channel| self.share(channel) > FULL);
        busiest
    }

    /// Whether no channel is overloaded.
    pub fn fits(&self) -> bool {
        self.shares.iter().all(|&share| share <= FULL)
    }

    /// By how much all channels together exceed their capacity, in channels.
    pub fn excess(&self) -> f64 {
        self.shares.iter().map(|&share| (share - FULL).max(0.0)).sum()
    }

    /// The factor by which all rates can grow before a channel is full. It is below 1 if one is
    /// overloaded, and `None` if nothing is carried over a link with a rate.
    pub fn headroom(&self) -> Option<f64> {
        let fullest = self.shares.iter().copied().fold(0.0, f64::max);
        (fullest > 0.0).then(|| 1.0 / fullest)
    }

    /// The flows, and then the multicast senders.
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// The channels that carry a stream.
    pub(super) fn channels_of(&self, stream: &Stream) -> &[Channel] {
        &self.channels[stream.channels.clone()]
    }

    /// The flows and multicast senders that use a channel.
    pub fn flows_on(&self, channel: Channel) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(move |stream| self.channels_of(stream).contains(&channel))
    }
}

impl Stream {
    /// `adc -> dsp0`, or `multicast 0x80 from adc`.
    pub fn name(&self, fabric: &Fabric) -> String {
        self.to.flow_name(fabric, self.from)
    }
}

impl Receiver {
    /// An endpoint's name, or a group's ID.
    pub fn name(self, fabric: &Fabric) -> String {
        match self {
            Self::Endpoint(endpoint) => fabric.name(endpoint).to_owned(),
            Self::Group(group) => fabric.width.show(fabric.groups[group].id),
        }
    }

    /// The name of the flow from `from` to this receiver, as `Stream::name` gives it.
    pub fn flow_name(self, fabric: &Fabric, from: Device) -> String {
        let (from, to) = (fabric.name(from), self.name(fabric));
        match self {
            Self::Endpoint(_) => format!("{from} -> {to}"),
            Self::Group(_) => format!("multicast {to} from {from}"),
        }
    }
}
