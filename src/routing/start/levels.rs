//! Recognising trees and fat trees: endpoints hang on leaves, and other switches stand above.

use std::cmp::Reverse;

use super::{order_by, up_then_down};
use crate::routing::model::{Hop, Net, Node};

/// By switch: its distance from the nearest leaf.
pub(in crate::routing) struct Levels(Vec<u32>);

impl Levels {
    /// The levels, unless all switches are leaves. A host on a spine does not make that a leaf.
    pub(super) fn of(net: &Net) -> Option<Self> {
        let endpoints = net.endpoints_by_switch();
        let most = *endpoints.iter().max()?;
        let levels = net.distances(net.switches().filter(|&it| 2 * endpoints[it] > most));
        levels.contains(&1).then_some(Self(levels))
    }

    pub(super) fn order(&self, net: &Net) -> Vec<Hop> {
        let mut from_the_top: Vec<Node> = net.switches().collect();
        from_the_top.sort_by_key(|&switch| Reverse(self.0[switch]));
        let mut places = vec![0; net.switch_count()];
        from_the_top.into_iter().enumerate().for_each(|(place, switch)| places[switch] = place);
        order_by(net, |hop| (0, up_then_down(net, &places, hop)))
    }

    /// The hops that come down to a switch.
    pub fn hops_down_to<'a>(&'a self, net: &'a Net, node: Node) -> impl Iterator<Item = Hop> + 'a {
        (net.hops_from(node))
            .filter(move |&up| net.joins_switches(up) && self.0[net.hops[up].head] > self.0[node])
            .map(|up| net.hops[up].reverse)
    }
}
