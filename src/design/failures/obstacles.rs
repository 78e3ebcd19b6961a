//! The new routes that no write to a switch can put to use: those that start from another port of
//! their sender, and those that cross a switch which the host cannot reach.

use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::scheme::Routes;

/// Why new routes cannot all be put to use.
#[derive(Default)]
pub(super) struct Obstacles {
    /// A switch on a new route that the host cannot reach.
    unreached: Option<Device>,
    /// The port that a sender would have to move to.
    new_start: Option<Channel>,
    /// The pairs that only wait for their sender to take another port.
    pub pairs_needing_another_port: u64,
}

impl Obstacles {
    /// Takes the pairs that meet an obstacle out of `after`.
    pub fn remove(fabric: &Fabric, failed: &Outage, before: &Routes, after: &mut Routes) -> Self {
        let (mut found, out_of_reach) =
            (Self::default(), failed.clone().with_what_is_cut_off(fabric));
        // A route stays among the switches that its first one is joined to, so that one tells.
        let unreached = |start: Channel| {
            Some(fabric.head(start).device)
                .filter(|&it| fabric.is_switch(it) && out_of_reach.lacks(it))
        };
        for (old, new) in before.funnels.iter().zip(&mut after.funnels) {
            for source in fabric.endpoints() {
                let Some(start) = new.first(fabric, source) else { continue };
                if let Some(switch) = unreached(start) {
                    if !old.path(fabric, source).any(|it| failed.cuts(it)) {
                        continue;
                    }
                    found.unreached.get_or_insert(switch);
                } else if old.first(fabric, source) != Some(start) {
                    found.new_start.get_or_insert(start);
                    found.pairs_needing_another_port += 1;
                } else {
                    continue;
                }
                new.set_start(fabric, source, None);
            }
        }
        for old in before.trees.iter().filter(|old| old.channels.iter().any(|&it| failed.cuts(it)))
        {
            let new = after.tree(fabric, fabric.groups[old.group].id, old.sender);
            let starts = new.iter().flat_map(|it| &it.channels);
            for &start in starts.filter(|&&it| fabric.tail(it).device == old.sender) {
                if let Some(switch) = unreached(start) {
                    found.unreached.get_or_insert(switch);
                } else if !old.channels.contains(&start) {
                    found.new_start.get_or_insert(start);
                }
            }
        }
        found
    }

    /// A sentence for each kind of obstacle that was met.
    pub fn in_words(&self, fabric: &Fabric) -> impl Iterator<Item = String> {
        let unreached = self.unreached.map(|switch| {
            format!("the host cannot reach `{}` to write the new routes", fabric.name(switch))
        });
        let new_start = self.new_start.map(|start| {
            format!(
                "a sender must move to `{}`, which only its own software can do",
                fabric.channel_name(start)
            )
        });
        unreached.into_iter().chain(new_start)
    }
}
