//! The rates of flows and multicast groups, as weights for the router.

use super::{Hop, Net};
use crate::fabric::{DataRate, Fabric, Flow, LinkRate};
use crate::routing::RouteOptions;
use crate::traffic::Packet;

/// The weight of the heaviest flow or sender. A pair without a rate weighs 1, so all of those
/// together hardly count.
pub(in crate::routing) const HEAVIEST_RATE: i64 = 1 << 36;

/// A weight is proportional to the share of the fastest link's time that a rate takes.
pub(in crate::routing) struct RateWeights {
    fastest: LinkRate,
    /// The weight that fills the fastest link.
    capacity: f64,
    /// By group: the weight of each sender, or zero if the group has no rate.
    pub groups: Vec<i64>,
}

impl RateWeights {
    /// The weights, unless no rate is left to route: none of `flows` has one, and every group with
    /// a rate has its trees given.
    pub fn new(fabric: &Fabric, options: &RouteOptions, flows: &[Flow]) -> Option<Self> {
        let is_open = |group: usize| {
            options.given.as_ref().is_none_or(|given| {
                given.trees.binary_search_by_key(&group, |it| it.group).is_err()
                    && !fabric.groups[group].without(&given.left_out).senders.is_empty()
            })
        };
        let mut groups = fabric.groups.iter().enumerate();
        if flows.iter().all(|flow| flow.rate.is_none())
            && !groups.any(|(index, group)| group.rate.is_some() && is_open(index))
        {
            return None;
        }
        let links = fabric.links().filter_map(|link| fabric.rate(link));
        // Where no link has a rate, any will do to compare the flows.
        let fastest = links
            .max_by_key(|it| it.megabits_per_second())
            .unwrap_or(LinkRate { lanes: 1, megabaud: 1250 });
        let mut weights = Self { fastest, capacity: 1.0, groups: Vec::new() };
        let of_groups = fabric.groups.iter().map(|it| (it.rate, it.payload_bytes));
        let all = flows.iter().map(|it| (it.rate, it.payload_bytes)).chain(of_groups.clone());
        let heaviest = all.map(|it| weights.share(fabric, it)).fold(0.0, f64::max);
        weights.capacity = HEAVIEST_RATE as f64 / heaviest;
        weights.groups = of_groups.map(|it| weights.weight(fabric, it)).collect();
        Some(weights)
    }

    fn share(&self, fabric: &Fabric, (rate, payload_bytes): (Option<DataRate>, u16)) -> f64 {
        let packet = Packet { payload_bytes, width: fabric.width };
        rate.map_or(0.0, |rate| packet.share_of(self.fastest, rate))
    }

    /// The weight of a rate in packets of some size. It is zero without a rate.
    pub fn weight(&self, fabric: &Fabric, payload: (Option<DataRate>, u16)) -> i64 {
        (self.share(fabric, payload) * self.capacity).ceil() as i64
    }

    /// The weight that fills a hop. A link without a rate is never full.
    pub fn capacity_of(&self, net: &Net, hop: Hop) -> i64 {
        let facts = &net.hops[hop];
        net.fabric.rate(facts.channel).map_or(i64::MAX, |_| (self.capacity / facts.slowness) as i64)
    }

    /// The groups that have a rate, the heaviest first.
    pub fn rated_groups(&self) -> Vec<usize> {
        let mut rated = Vec::from_iter((0..self.groups.len()).filter(|&it| self.groups[it] > 0));
        rated.sort_by_cached_key(|&group| -self.groups[group]);
        rated
    }
}
