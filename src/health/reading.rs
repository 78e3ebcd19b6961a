//! What has been seen of a fabric's devices and ports.

use super::Stranger;
use crate::device::{PortState, Serial};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::transport::Target;

/// All that one look at a fabric has shown, apart from the route tables.
#[derive(Clone, Debug)]
pub(crate) struct Health<'f> {
    pub fabric: &'f Fabric,
    /// The parts that the user has declared absent. They were not looked for.
    pub absent: Outage,
    /// The `absent` parts, and those that the routes were told to avoid.
    pub left_out: Outage,
    /// By device; none for one that has not answered.
    pub devices: Vec<Option<DeviceReading>>,
    /// By channel: the port that it leaves from, if that was read.
    pub ports: Vec<Option<PortState>>,
    /// By channel: what came of sending a request over it.
    pub crossings: Vec<Crossing>,
    /// By link: the speed of a lane in megabaud, if an end has told it.
    pub speeds: Vec<Option<u32>>,
    /// By device: whether it is an endpoint that gets no request, because it sets itself up or no
    /// route leads to it. It is judged by the far ends of its links.
    pub is_never_asked: Vec<bool>,
    /// Whether a silent endpoint was also asked by IDs other than its own.
    pub has_tried_other_ids: bool,
}

/// The registers of a device that has answered.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DeviceReading {
    /// An address that reaches it with nothing borrowed, if one is known.
    pub target: Option<Target>,
    pub serial: Serial,
    /// Its component tag. It is none on a chip that hides it.
    pub tag: Option<u32>,
    pub is_discovered: bool,
    /// The ID of an endpoint.
    pub id: u16,
    pub has_master_enable: bool,
}

/// What came of sending a request over a channel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Crossing {
    /// No request was sent, or its response had no way back.
    Untried,
    /// The described device answered at the far end.
    Answered,
    /// Nothing answered, although a response would have had a way back.
    Silent,
    /// Another device or port answered.
    Miswired(Stranger),
}

impl<'f> Health<'f> {
    /// The state before anything has been read.
    pub fn nothing(fabric: &'f Fabric, absent: Outage, left_out: Outage) -> Self {
        let sets_itself_up = |it: Device| {
            !fabric.is_switch(it) && !fabric.endpoint(it).configure && it != fabric.host
        };
        Self {
            fabric,
            absent,
            left_out,
            devices: vec![None; fabric.device_count()],
            ports: vec![None; fabric.channel_count()],
            crossings: vec![Crossing::Untried; fabric.channel_count()],
            speeds: vec![None; fabric.link_count()],
            is_never_asked: fabric.devices().map(sets_itself_up).collect(),
            has_tried_other_ids: false,
        }
    }

    pub fn device(&self, device: Device) -> Option<&DeviceReading> {
        self.devices[device.index()].as_ref()
    }

    /// The ends of a link that were read, each by the channel that leaves it.
    pub fn ends(&self, link: Channel) -> impl Iterator<Item = (Channel, PortState)> + Clone + '_ {
        [link, link.reverse()].into_iter().filter_map(|it| Some((it, self.ports[it.index()]?)))
    }

    /// What answered over a link in place of the described end, and in which direction.
    pub fn stranger(&self, link: Channel) -> Option<(Channel, &Stranger)> {
        [link, link.reverse()].into_iter().find_map(|it| match &self.crossings[it.index()] {
            Crossing::Miswired(stranger) => Some((it, stranger)),
            _ => None,
        })
    }

    /// Whether a link is known not to carry a maintenance packet to its described end.
    pub fn is_obstructed(&self, link: Channel) -> bool {
        self.left_out.cuts(link)
            || self.ends(link).any(|(_, port)| port.obstacle().is_some())
            || self.stranger(link).is_some()
    }

    /// Whether a device has answered with the tag that rioroute gives it. Where the tag is hidden,
    /// the Discovered bit stands for it.
    pub fn has_tag(&self, device: Device) -> bool {
        let expected = self.fabric.node(device).tag;
        self.device(device).is_some_and(|it| it.tag.map_or(it.is_discovered, |tag| tag == expected))
    }

    /// Whether any device has its tag. Firmware that writes only the tables gives none.
    pub fn is_tagged(&self) -> bool {
        let is_read = |it: Device| self.device(it).is_some_and(|it| it.tag.is_some());
        let mut host_first = [self.fabric.host].into_iter().chain(self.fabric.devices());
        host_first.any(|it| is_read(it) && self.has_tag(it))
    }

    /// Whether a device has answered, and has lost what was written to it.
    pub fn is_reset(&self, device: Device) -> bool {
        let fabric = self.fabric;
        let Some(reading) = self.device(device) else { return false };
        if self.has_tag(device) {
            return false;
        }
        let mut ports = fabric.outputs(device).filter_map(|it| self.ports[it.index()]);
        let is_closed = !ports.any(PortState::is_open_for_data);
        if fabric.is_switch(device) {
            // A Tsi57x comes out of reset with its ports open.
            return !reading.is_discovered && (is_closed || self.is_tagged());
        }
        is_closed || reading.id != fabric.id(device) || !reading.has_master_enable
    }

    /// Whether the host has the ID that responses are routed to, and may send requests.
    pub fn host_can_send(&self) -> bool {
        let (fabric, host) = (self.fabric, self.fabric.host);
        self.device(host).is_some_and(|it| it.id == fabric.id(host) && it.has_master_enable)
    }
}
