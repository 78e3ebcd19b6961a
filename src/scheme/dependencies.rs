//! The channel dependency graph. Packets can deadlock exactly when it has a cycle.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;

use crate::fabric::{Channel, Fabric, Port};

const UNSEEN: u32 = u32::MAX;

/// An arc from each channel to every channel that a packet on it may wait for.
#[derive(Clone)]
pub(crate) struct Dependencies<'f> {
    fabric: &'f Fabric,
    /// By channel: where its bits begin, one for each port of the device that it enters.
    rows: Vec<usize>,
    arcs: FixedBitSet,
}

impl<'f> Dependencies<'f> {
    pub fn new(fabric: &'f Fabric) -> Self {
        let port_counts: Vec<usize> = (fabric.devices())
            .map(|device| fabric.outputs(device).last())
            .map(|last| last.map_or(0, |last| usize::from(fabric.tail(last).port) + 1))
            .collect();
        let mut rows = vec![0];
        for channel in fabric.channels() {
            rows.push(rows[channel.index()] + port_counts[fabric.head(channel).device.index()]);
        }
        Self { fabric, arcs: FixedBitSet::with_capacity(rows[fabric.channel_count()]), rows }
    }

    /// Adds an arc. `to` leaves the device that `from` enters.
    pub fn add(&mut self, from: Channel, to: Channel) {
        debug_assert_eq!(self.fabric.head(from).device, self.fabric.tail(to).device);
        self.arcs.insert(self.bit(from, to));
    }

    /// Adds the turn from each channel of a path to the next.
    pub fn add_path(&mut self, path: &[Channel]) {
        path.array_windows().for_each(|&[from, to]| self.add(from, to));
    }

    /// Adds all the turns, or else none. The error is the first that would close a cycle.
    pub fn add_without_cycle(
        &mut self,
        turns: &[(Channel, Channel)],
    ) -> Result<(), (Channel, Channel)> {
        let mut added = Vec::new();
        for &(from, to) in turns {
            if self.contains(from, to) {
                continue;
            }
            if self.leads(to, from) {
                added.into_iter().for_each(|(from, to)| self.remove(from, to));
                return Err((from, to));
            }
            self.add(from, to);
            added.push((from, to));
        }
        Ok(())
    }

    pub fn remove(&mut self, from: Channel, to: Channel) {
        self.arcs.remove(self.bit(from, to));
    }

    pub fn contains(&self, from: Channel, to: Channel) -> bool {
        self.arcs.contains(self.bit(from, to))
    }

    fn bit(&self, from: Channel, to: Channel) -> usize {
        self.rows[from.index()] + usize::from(self.fabric.tail(to).port)
    }

    /// Whether a packet on `from` can wait, through any others, for `to`.
    fn leads(&self, from: Channel, to: Channel) -> bool {
        let mut seen = FixedBitSet::with_capacity(self.fabric.channel_count());
        let mut pending = vec![from];
        while let Some(channel) = pending.pop() {
            if channel == to {
                return true;
            }
            pending.extend(self.successors(channel).filter(|it| !seen.put(it.index())));
        }
        false
    }

    pub fn merge(&mut self, other: &Self) {
        self.arcs.union_with(&other.arcs);
    }

    /// One cycle for each strongly connected component: the shortest through its lowest
    /// channel, which comes first. The last channel waits for the first.
    pub fn cycles(&self) -> Vec<Vec<Channel>> {
        let components = self.components();
        let mut came_from = vec![None; components.len()];
        let mut is_done = FixedBitSet::with_capacity(components.len());
        (self.fabric.channels())
            .filter(|channel| !is_done.put(components[channel.index()] as usize))
            .filter_map(|start| self.shortest_cycle(start, &components, &mut came_from))
            .collect()
    }

    /// The channels that a packet on `from` may wait for directly, by rising port.
    pub fn successors(&self, from: Channel) -> impl Iterator<Item = Channel> + '_ {
        let row = self.rows[from.index()]..self.rows[from.index() + 1];
        let device = self.fabric.head(from).device;
        (row.zip(0..=Port::MAX))
            .filter(|&(bit, _)| self.arcs.contains(bit))
            .filter_map(move |(_, port)| self.fabric.channel_from(device, port))
    }

    /// By channel: a number that its component shares. This is Tarjan's algorithm, without
    /// recursion because a path can be as long as the fabric.
    fn components(&self) -> Vec<u32> {
        let count = self.fabric.channel_count();
        let (mut components, mut lowest) = (vec![UNSEEN; count], vec![UNSEEN; count]);
        let mut unassigned: Vec<Channel> = Vec::new();
        let mut path = Vec::new();
        let mut visits = 0;
        for root in self.fabric.channels() {
            let mut entering = Some(root).filter(|root| lowest[root.index()] == UNSEEN);
            loop {
                if let Some(channel) = entering.take() {
                    lowest[channel.index()] = visits;
                    unassigned.push(channel);
                    path.push((channel, visits, self.successors(channel).peekable()));
                    visits += 1;
                }
                let Some((channel, visit, successors)) = path.last_mut() else { break };
                if let Some(&next) = successors.peek() {
                    if lowest[next.index()] == UNSEEN {
                        entering = Some(next);
                        continue;
                    }
                    if components[next.index()] == UNSEEN {
                        lowest[channel.index()] = lowest[channel.index()].min(lowest[next.index()]);
                    }
                    successors.next();
                    continue;
                }
                while lowest[channel.index()] == *visit && components[channel.index()] == UNSEEN {
                    let Some(member) = unassigned.pop() else { break };
                    components[member.index()] = *visit;
                }
                path.pop();
            }
        }
        components
    }

    fn shortest_cycle(
        &self,
        start: Channel,
        components: &[u32],
        came_from: &mut [Option<Channel>],
    ) -> Option<Vec<Channel>> {
        let mut pending = VecDeque::from([start]);
        while let Some(channel) = pending.pop_front() {
            for next in self.successors(channel) {
                if next == start {
                    let mut cycle: Vec<Channel> =
                        std::iter::successors(Some(channel), |it| came_from[it.index()]).collect();
                    cycle.reverse();
                    return Some(cycle);
                }
                let is_inside = components[next.index()] == components[start.index()];
                if is_inside && came_from[next.index()].is_none() {
                    came_from[next.index()] = Some(channel);
                    pending.push_back(next);
                }
            }
        }
        None
    }
}
