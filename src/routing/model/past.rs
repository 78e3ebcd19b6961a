//! What the previous routes ask of the new ones, so that the change between them is easy.

use super::{Hop, Net};
use crate::fabric::Channel;
use crate::routing::RouteOptions;
use crate::routing::transition::Transition;
use crate::scheme::{Dependencies, Routes};

#[derive(Default)]
pub(in crate::routing) struct Past {
    /// Pairs of hops, sorted, that have to stay in this order. A packet of the previous routes waits
    /// on the first for the second, perhaps by way of channels that are no longer usable.
    pub waits: Vec<(Hop, Hop)>,
    /// By group: the hops of its previous trees. A new tree keeps to them where it can.
    tree_hops: Vec<Vec<Hop>>,
}

impl Past {
    /// The hops that have to come after `hop`.
    pub fn awaited_by(&self, hop: Hop) -> impl Iterator<Item = Hop> + '_ {
        let later = &self.waits[self.waits.partition_point(|&(from, _)| from < hop)..];
        later.iter().take_while(move |&&(from, _)| from == hop).map(|&(_, to)| to)
    }

    pub fn was_in_tree(&self, group: usize, hop: Hop) -> bool {
        self.tree_hops.get(group).is_some_and(|hops| hops.binary_search(&hop).is_ok())
    }
}

impl Net<'_> {
    /// The same net, for a search that keeps the previous routes in mind as the options say.
    pub fn with_previous_routes(mut self, options: &RouteOptions) -> Self {
        let Some(previous) = &options.previous else { return self };
        if options.transition != Transition::Any {
            self.past.tree_hops = vec![Vec::new(); self.fabric.groups.len()];
            for tree in &previous.trees {
                let hops: Vec<Hop> =
                    tree.channels.iter().filter_map(|&it| self.hop_of(it)).collect();
                self.past.tree_hops[tree.group].extend(hops);
            }
            self.past.tree_hops.iter_mut().for_each(|hops| hops.sort_unstable());
        }
        if options.transition == Transition::OneStep {
            self.past.waits = self.waits_of(previous);
        }
        self
    }

    fn waits_of(&self, routes: &Routes) -> Vec<(Hop, Hop)> {
        let (fabric, mut waits) = (self.fabric, Vec::new());
        let turns = Dependencies::of(fabric, routes);
        for (from, facts) in self.hops.iter().enumerate() {
            let (mut reached, mut done): (Vec<Channel>, usize) = (vec![facts.channel], 0);
            while let Some(&held) = reached.get(done) {
                for next in
                    fabric.onward(fabric.head(held).device).filter(|&it| turns.contains(held, it))
                {
                    match self.hop_of(next) {
                        Some(to) => waits.push((from, to)),
                        None if !reached.contains(&next) => reached.push(next),
                        None => {}
                    }
                }
                done += 1;
            }
        }
        waits.sort_unstable();
        waits.dedup();
        waits
    }
}
