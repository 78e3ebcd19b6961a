//! Where the packets for one ID go, by the tables as they are at this point of a change.

use fixedbitset::FixedBitSet;

use super::Turn;
use crate::chip::Network;
use crate::fabric::Channel;
use crate::plan::order::Orderer;

impl Orderer<'_, '_> {
    pub(super) fn ids_in_use(&self) -> Vec<u16> {
        self.traffic.unicast.keys().copied().chain(self.group_ids()).collect()
    }

    pub(super) fn group_ids(&self) -> Vec<u16> {
        self.audiences.keys().copied().filter(|&id| self.senders(id).next().is_some()).collect()
    }

    /// The channels on which the streams of a group start.
    pub(super) fn senders(&self, id: u16) -> impl Iterator<Item = Channel> + '_ {
        self.traffic.multicast.iter().filter(move |it| it.id == id).map(|it| it.first)
    }

    /// Whether the ledger accepts what the last write does to these IDs. Outside a change in
    /// stages it always does.
    pub(in crate::plan::order) fn turns_are_admitted(&mut self, ids: &[u16]) -> bool {
        if self.stages.is_none() {
            return true;
        }
        let after = ids.iter().map(|&id| (id, self.turns_in_use(id))).collect();
        let (write, work) = (self.changes.len(), ids.len() * self.goal.fabric.channel_count());
        self.stages().work += work as u64;
        self.stages().ledger.admit(write, after)
    }

    /// The turns between switches, sorted.
    pub(super) fn turns_in_use(&self, id: u16) -> Vec<Turn> {
        let fabric = self.goal.fabric;
        let mut turns = self.steps_in_use(id);
        turns.retain(|&(held, next)| fabric.joins_switches(held) && fabric.joins_switches(next));
        turns.sort_unstable();
        turns.dedup();
        turns
    }

    /// Each channel that carries the ID, with each channel that follows it.
    pub(super) fn steps_in_use(&self, id: u16) -> Vec<Turn> {
        let fabric = self.goal.fabric;
        let mut steps = self.copy_steps(self.network(), id, self.senders(id).collect(), &|_| true);
        let Some(inbound) = self.traffic.unicast.get(&id) else { return steps };
        let mut is_seen = FixedBitSet::with_capacity(fabric.channel_count());
        let mut arrives = is_seen.clone();
        for first in inbound.counted.union(&inbound.wanted) {
            let (known, mut channel) = (steps.len(), Channel(first as u32));
            while self.is_open[channel.link()] && !is_seen.put(channel.index()) {
                if !fabric.is_switch(fabric.head(channel).device) {
                    arrives.insert(channel.index());
                }
                let Some(next) = self.network().next(channel, id) else { break };
                steps.push((std::mem::replace(&mut channel, next), next));
            }
            match arrives.contains(channel.index()) {
                true => arrives.extend(steps[known..].iter().map(|(held, _)| held.index())),
                false => steps.truncate(known),
            }
        }
        steps
    }

    /// As `Network::turns_from`, over the open links and the steps that `is_allowed`.
    pub(super) fn copy_steps(
        &self,
        network: Network<'_>,
        id: u16,
        starts: Vec<Channel>,
        is_allowed: &dyn Fn(Turn) -> bool,
    ) -> Vec<Turn> {
        let is_open = |it: Channel| self.is_open[it.link()];
        network
            .turns_from(starts, id, &|step| is_open(step.0) && is_open(step.1) && is_allowed(step))
    }
}
