//! Putting the running multicast groups into the fabric file, and naming those that it cannot hold.

use std::collections::BTreeSet;

use super::describe::{Named, require_usable};
use super::groups::FoundGroup;
use super::remarks::Remarks;
use crate::fabric::{Description, GroupTable};

/// How many groups are tried one by one, if the router cannot fit them all.
const MOST_TRIALS: usize = 64;

impl Named<'_> {
    pub fn add_groups(&self, description: &mut Description, remarks: &mut Remarks) {
        let map = self.map;
        let groups = map.groups();
        let mut describable = Vec::new();
        for group in &groups {
            let id = map.width.show(group.id);
            if group.senders.is_empty() {
                let why = "no endpoint's packets reach each of its members exactly once";
                remarks.on_multicast(format!("the multicast ID {id} is left out: {why}"));
            } else if group.id == map.width.all_ones() || map.has_endpoint(group.id) {
                let why = "it is reserved, or an endpoint has it too";
                remarks.on_multicast(format!("the multicast ID {id} is left out: {why}"));
            } else {
                describable.push(group);
            }
        }
        for group in self.add_those_that_fit(describable, description) {
            let (id, members) = (map.width.show(group.id), self.listed(&group.members));
            remarks.on_multicast(format!(
                "the multicast ID {id}, from {} to {members}, is left out: no routes were found for it",
                self.listed(&group.senders)
            ));
        }
        groups.iter().for_each(|group| self.remark_on_rest(group, remarks));
        let assigned: Vec<u16> = map.endpoint_ids().chain(groups.iter().map(|it| it.id)).collect();
        self.remark_on_other_ids(&assigned, remarks);
    }

    /// Returns the groups that do not fit.
    fn add_those_that_fit<'g>(
        &self,
        mut groups: Vec<&'g FoundGroup>,
        description: &mut Description,
    ) -> Vec<&'g FoundGroup> {
        let table = |it: &FoundGroup| {
            GroupTable::new(it.id, self.names_of(&it.senders), self.names_of(&it.members))
        };
        description.multicast = groups.iter().map(|group| table(group)).collect();
        if groups.is_empty() || require_usable(description).is_ok() {
            return Vec::new();
        }
        description.multicast.clear();
        // An ID that only shares entries with a group has no more senders or members than that.
        groups.sort_by_key(|it| std::cmp::Reverse(it.senders.len() + it.members.len()));
        let mut misfits = groups.split_off(groups.len().min(MOST_TRIALS));
        for group in groups {
            description.multicast.push(table(group));
            if require_usable(description).is_err() {
                description.multicast.pop();
                misfits.push(group);
            }
        }
        description.multicast.sort_by_key(|it| it.id.value);
        misfits.sort_by_key(|it| it.id);
        misfits
    }

    /// Says what a group does besides joining its senders to its members.
    fn remark_on_rest(&self, group: &FoundGroup, remarks: &mut Remarks) {
        let id = self.map.width.show(group.id);
        if !group.partial_senders.is_empty() && !group.senders.is_empty() {
            remarks.on_multicast(format!(
                "the multicast ID {id} also leads from {} to only some members, and the file leaves that out",
                self.listed(&group.partial_senders)
            ));
        }
        if group.leaves_the_map {
            remarks.on_multicast(format!(
                "the multicast ID {id} may have members that were not found"
            ));
        }
    }

    /// Names the IDs that the tables may serve, and that are neither an endpoint's nor a group's.
    fn remark_on_other_ids(&self, assigned: &[u16], remarks: &mut Remarks) {
        let map = self.map;
        let unsure = &map.copied_ids(true) - &assigned.iter().copied().collect();
        if !unsure.is_empty() {
            remarks.comment(format!(
                "these IDs select a multicast mask in tables that seem never to have been written: {}",
                self.shown(unsure.into_iter())
            ));
        }
        if !map.has_traffic {
            return;
        }
        let hiding = map.switch_nodes().filter(|&it| map.switch(it).may_hide_groups()).collect();
        if let Some(names) = Some(self.listed(&hiding)).filter(|it| !it.is_empty()) {
            remarks.on_multicast(format!(
                "the multicast groups of {names} cannot be read, and are left out"
            ));
        }
        let extra = map.extra_ids(assigned);
        for node in extra.iter().map(|it| it.1).collect::<BTreeSet<usize>>() {
            let ids = self.shown(extra.iter().filter(|it| it.1 == node).map(|it| it.0));
            let name = &self.names[node];
            remarks.on_multicast(format!(
                "the tables also send {ids} to `{name}`, which holds another ID"
            ));
        }
    }

    /// The names of some nodes, nearest to the host first.
    fn names_of(&self, nodes: &BTreeSet<usize>) -> Vec<String> {
        self.nodes().filter(|it| nodes.contains(&it.0)).map(|it| it.1.to_owned()).collect()
    }

    fn listed(&self, nodes: &BTreeSet<usize>) -> String {
        Vec::from_iter(self.names_of(nodes).iter().map(|name| format!("`{name}`"))).join(", ")
    }

    /// Rising IDs, with each run of three or more as its two ends.
    fn shown(&self, ids: impl Iterator<Item = u16>) -> String {
        let (ids, show) = (Vec::from_iter(ids), |id: &u16| self.map.width.show(*id));
        let runs = ids.chunk_by(|one, next| one + 1 == *next).flat_map(|run| match run {
            [first, _, .., last] => vec![format!("{} to {}", show(first), show(last))],
            _ => run.iter().map(show).collect(),
        });
        Vec::from_iter(runs).join(", ")
    }
}
