//! A fabric together with what is left of an earlier description of it.

use super::{Channel, Device, End, Fabric};

impl Fabric {
    /// Adds the devices that only `old` has, and its links whose ports are both still free:
    /// traffic may use them until a change is done. Switches and channels keep their numbers.
    pub(crate) fn with_remains_of(&self, old: &Self) -> Self {
        let is_gone = |&device: &Device| self.same_as(old, device).is_none();
        let gone: Vec<Device> = old.devices().filter(is_gone).collect();
        let (switches, endpoints) = gone.split_at(gone.partition_point(|&it| old.is_switch(it)));
        let shift = |device: Device| match self.is_switch(device) {
            true => device,
            false => Device(device.0 + switches.len() as u32),
        };
        let mut both = self.clone();
        both.host = shift(self.host);
        both.flows.clear();
        both.has_forwarders |= endpoints.iter().any(|&endpoint| old.is_forwarder(endpoint));
        both.connectors = Default::default();
        let shut_ends = both.shut_links.iter_mut().flat_map(|link| &mut link.ends);
        (both.tails.iter_mut().chain(&mut both.hosts).chain(shut_ends))
            .for_each(|end| end.device = shift(end.device));
        let of_groups =
            both.groups.iter_mut().flat_map(|it| it.senders.iter_mut().chain(&mut it.members));
        of_groups.chain(both.by_name.values_mut()).for_each(|device| *device = shift(*device));
        let unlinked = |&device: &Device| super::Node {
            outputs: Vec::new(),
            place: Default::default(),
            ..old.node(device).clone()
        };
        let at = self.switch_count();
        both.nodes.splice(at..at, switches.iter().map(unlinked));
        both.nodes.extend(endpoints.iter().map(unlinked));
        both.switches.extend(switches.iter().map(|&switch| old.switch(switch).clone()));
        both.endpoints.extend(endpoints.iter().map(|&endpoint| old.endpoint(endpoint).clone()));
        let added =
            (at..at + switches.len()).chain(both.nodes.len() - endpoints.len()..both.nodes.len());
        for index in added {
            let name = both.nodes[index].name.clone();
            both.by_name.entry(name).or_insert(Device(index as u32));
        }
        for link in old.links() {
            let free = |end: End| {
                let device = both.same_as(old, end.device)?;
                let exists =
                    !both.is_switch(device) || both.switch(device).ports.contains(end.port);
                let is_free = exists && both.channel_from(device, end.port).is_none();
                is_free.then_some(End { device, ..end })
            };
            if let (Some(one), Some(other)) = (free(old.tail(link)), free(old.head(link))) {
                both.add_link([one, other], None);
            }
        }
        both
    }

    /// The device with the name and the kind that one of `other`'s has.
    pub(crate) fn same_as(&self, other: &Self, device: Device) -> Option<Device> {
        self.find(other.name(device)).filter(|&it| self.is_switch(it) == other.is_switch(device))
    }

    /// The channel between the same two ports as one of `other`'s.
    pub(crate) fn same_channel_as(&self, other: &Self, channel: Channel) -> Option<Channel> {
        let same = |end: End| Some(End { device: self.same_as(other, end.device)?, ..end });
        let tail = same(other.tail(channel))?;
        self.channel_from(tail.device, tail.port)
            .filter(|&it| Some(self.head(it)) == same(other.head(channel)))
    }
}
