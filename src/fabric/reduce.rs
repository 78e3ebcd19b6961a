//! A fabric with some of its links taken away.

use std::collections::BTreeSet;

use super::{Channel, Description, End, Fabric, Word};

impl Fabric {
    /// Leaves out the devices that keep no link, also from flows and groups, and any group that
    /// then has nobody to send or to receive. Shut links are left out too. The host that is at work
    /// becomes the `host`, and the other hosts that keep a link stand by.
    pub(crate) fn description_with_only(&self, keeps: impl Fn(Channel) -> bool) -> Description {
        let mut left = self.description();
        let links = left.links.into_iter().zip(self.links());
        left.links = links.filter(|&(_, link)| keeps(link)).map(|(entry, _)| entry).collect();
        left.shut.clear();
        let at_work = self.tail(self.host_channel());
        if self.has_host {
            left.host = format!("{}:{}", self.name(at_work.device), at_work.port).into();
        }
        left.standby_hosts.clear();
        let mut hosts = vec![at_work.device];
        for End { device, port } in self.host_ports() {
            if !hosts.contains(&device) && self.channel_from(device, port).is_some_and(&keeps) {
                hosts.push(device);
                left.standby_hosts.push(format!("{}:{port}", self.name(device)).into());
            }
        }
        let kept = self.links().filter(|&link| keeps(link));
        let ends = kept.flat_map(|link| [self.tail(link), self.head(link)]);
        let names: BTreeSet<&str> = ends.map(|end| self.name(end.device)).collect();
        let is_left = |name: &Word| names.contains(name.value.as_str());
        left.switches.retain(|switch| is_left(&switch.name));
        left.endpoints.retain(|endpoint| is_left(&endpoint.name));
        left.flows.retain(|flow| is_left(&flow.from) && is_left(&flow.to));
        left.multicast.retain_mut(|group| {
            group.from.value.retain(is_left);
            group.to.value.retain(is_left);
            !group.from.value.is_empty() && !group.to.value.is_empty()
        });
        left
    }
}
