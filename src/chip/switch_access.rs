//! Which switches the tables let a host's maintenance requests reach, and whether they can answer.

use super::Network;
use crate::fabric::{Channel, End, Fabric, Outage, SwitchIds};

/// The most channels that a maintenance request can cross. Its hop count has 8 bits, and counts
/// those before the last.
pub(crate) const MOST_CHANNELS: usize = 256;

/// How well the planned tables serve the requests from one port of a host to one switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SwitchAccess {
    /// No ID leads there and back, so entries have to be borrowed.
    Borrowed,
    /// The response arrives at another port of the host.
    AnsweredElsewhere,
    Direct,
}

/// The channel that leaves a host's port, if it works and leads to a switch.
pub(super) fn first_channel(fabric: &Fabric, outage: &Outage, port: End) -> Option<Channel> {
    let first = fabric.channel_from(port.device, port.port)?;
    (!outage.cuts(first) && fabric.is_switch(fabric.head(first).device)).then_some(first)
}

impl Network<'_> {
    /// By switch: how these images let a port of a host reach it.
    pub fn access_from(self, outage: &Outage, port: End) -> Vec<SwitchAccess> {
        let fabric = self.fabric;
        let ids = fabric.endpoint_ids().map(|(_, id)| id).chain(SwitchIds::of(fabric).all());
        match first_channel(fabric, outage, port) {
            Some(first) => self.access_by(outage, first, &Vec::from_iter(ids)),
            None => vec![SwitchAccess::Borrowed; fabric.switch_count()],
        }
    }

    /// By switch: the best access that one of `ids` gives to requests that start on `first`.
    pub(super) fn access_by(
        self,
        outage: &Outage,
        first: Channel,
        ids: &[u16],
    ) -> Vec<SwitchAccess> {
        let fabric = self.fabric;
        let mut access = vec![SwitchAccess::Borrowed; fabric.switch_count()];
        for &id in ids {
            let path = self.sure_path(first, id).take(MOST_CHANNELS);
            for channel in path.take_while(|&it| !outage.cuts(it)) {
                if let Some(best) = access.get_mut(fabric.head(channel).device.index())
                    && *best != SwitchAccess::Direct
                {
                    *best = self.response(outage, first, channel).max(*best);
                }
            }
        }
        access
    }

    /// What becomes of the response of a switch that a request from `first` enters by `entrance`. It
    /// leaves by the same port (RapidIO 4.1 Part 7, §2.3.1), and then follows the host's ID.
    pub(super) fn response(
        self,
        outage: &Outage,
        first: Channel,
        entrance: Channel,
    ) -> SwitchAccess {
        let (fabric, switch) = (self.fabric, self.fabric.head(entrance).device);
        let host = fabric.tail(first).device;
        let back = self.sure_path(entrance.reverse(), fabric.id(host));
        match back.take_while(|&it| !outage.cuts(it) && fabric.head(it).device != switch).last() {
            Some(last) if last == first.reverse() => SwitchAccess::Direct,
            Some(last) if fabric.head(last).device == host => SwitchAccess::AnsweredElsewhere,
            _ => SwitchAccess::Borrowed,
        }
    }
}
