//! A fabric with some of its links taken away.

use std::collections::BTreeSet;

use super::{Channel, Description, Fabric};

impl Fabric {
    /// Leaves out the devices that keep no link, also from flows and groups, and any group that
    /// then has nobody to send or to receive.
    pub(crate) fn description_with_only(&self, keeps: impl Fn(Channel) -> bool) -> Description {
        let mut left = self.description();
        let links = left.links.into_iter().zip(self.links());
        left.links = links.filter(|&(_, link)| keeps(link)).map(|(entry, _)| entry).collect();
        let names: BTreeSet<&String> =
            left.links.iter().flat_map(|link| &link.ends).map(|(name, _)| name).collect();
        left.switches.retain(|switch| names.contains(&switch.name));
        left.endpoints.retain(|endpoint| names.contains(&endpoint.name));
        left.flows.retain(|flow| names.contains(&flow.from) && names.contains(&flow.to));
        left.groups.retain_mut(|group| {
            group.from.retain(|name| names.contains(name));
            group.to.retain(|name| names.contains(name));
            !group.from.is_empty() && !group.to.is_empty()
        });
        left
    }
}
