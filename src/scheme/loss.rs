//! How much of the planned traffic a fault takes away, in the words that every command uses.

use std::fmt;

use serde_json::{Value, json};

use super::Routes;
use super::multicast::of_group;
use crate::fabric::{Device, Fabric, IdWidth, Outage};
use crate::text::{counted, listed};

/// The pairs and multicast groups that a fabric should serve, but does not. It prints as
/// `104 of 2652 pairs and the multicast group 0x80`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// How many ordered pairs of endpoints are not delivered.
    pub pairs: u64,
    /// How many pairs should be delivered. Those of an empty optional slot do not count.
    pub of_pairs: u64,
    /// The IDs of the groups in which some member misses the packets of some sender.
    pub groups: Vec<u16>,
    /// How many groups there are.
    pub of_groups: usize,
    /// The endpoints that have lost all of their pairs.
    pub endpoints: Vec<String>,
    width: IdWidth,
}

impl Loss {
    /// Asks about each pair that `is_due`, destination by destination, and about each group by its
    /// place among the fabric's groups.
    pub(crate) fn count(
        fabric: &Fabric,
        is_due: &dyn Fn(Device, Device) -> bool,
        is_delivered: &dyn Fn(Device, Device) -> bool,
        is_whole: &dyn Fn(usize) -> bool,
    ) -> Self {
        let (mut pairs, mut of_pairs) = (0, 0);
        let mut has_lost = vec![false; fabric.device_count()];
        let mut has_kept = has_lost.clone();
        for to in fabric.endpoints() {
            for from in fabric.endpoints().filter(|&from| from != to && is_due(from, to)) {
                let arrives = is_delivered(from, to);
                of_pairs += 1;
                pairs += u64::from(!arrives);
                let marks = if arrives { &mut has_kept } else { &mut has_lost };
                (marks[from.index()], marks[to.index()]) = (true, true);
            }
        }
        let isolated =
            fabric.endpoints().filter(|it| has_lost[it.index()] && !has_kept[it.index()]);
        let broken = (0..fabric.groups.len()).filter(|&group| !is_whole(group));
        Self {
            pairs,
            of_pairs,
            groups: broken.map(|group| fabric.groups[group].id).collect(),
            of_groups: fabric.groups.len(),
            endpoints: isolated.map(|it| fabric.name(it).to_owned()).collect(),
            width: fabric.width,
        }
    }

    /// What `planned` serves and `now` does not, if the endpoints that `dead` lacks neither send nor
    /// receive. The endpoints that `excused` lacks, such as those of an empty optional slot, are
    /// not missed.
    pub(crate) fn between(
        fabric: &Fabric,
        planned: &Routes,
        now: &Routes,
        dead: &Outage,
        excused: &Outage,
    ) -> Self {
        let has_route = |routes: &Routes, gone: &Outage, from: Device, to: Device| {
            !gone.lacks(from) && !gone.lacks(to) && routes.has_route(fabric, from, to)
        };
        let count_copies = |routes: &Routes, gone: &[&Outage], group: usize| {
            let is_there = |it: Device| gone.iter().all(|outage| !outage.lacks(it));
            let trees = of_group(&routes.trees, group).iter().filter(|it| is_there(it.sender));
            let heads = trees.flat_map(|it| &it.channels).map(|&it| fabric.head(it).device);
            heads.filter(|&it| !fabric.is_switch(it) && is_there(it)).count()
        };
        Self::count(
            fabric,
            &|from, to| has_route(planned, excused, from, to),
            &|from, to| has_route(now, dead, from, to),
            &|group| {
                count_copies(now, &[dead, excused], group)
                    >= count_copies(planned, &[excused], group)
            },
        )
    }

    /// Whether every pair and every group is served.
    pub fn is_empty(&self) -> bool {
        self.pairs == 0 && self.groups.is_empty()
    }

    /// `18 of 90 pairs are lost`
    pub(crate) fn sentence(&self) -> String {
        match self.pairs + self.groups.len() as u64 {
            0 => "no pair or group is lost".to_owned(),
            1 => format!("{self} is lost"),
            _ => format!("{self} are lost"),
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "pairs": self.pairs,
            "of_pairs": self.of_pairs,
            "groups": self.groups,
            "of_groups": self.of_groups,
            "endpoints": self.endpoints,
        })
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = format!("{} of {}", self.pairs, counted(self.of_pairs, "pair"));
        let ids = listed(&Vec::from_iter(self.groups.iter().map(|&id| self.width.show(id))));
        let groups = if self.groups.len() == 1 { "group" } else { "groups" };
        match (self.pairs, self.groups.len()) {
            (_, 0) => out.write_str(&pairs),
            (0, _) => write!(out, "the multicast {groups} {ids}"),
            _ => write!(out, "{pairs} and the multicast {groups} {ids}"),
        }
    }
}
