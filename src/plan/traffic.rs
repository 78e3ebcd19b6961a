//! The traffic that a change must not disturb.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;

use super::Goal;
use crate::chip::Network;
use crate::fabric::{Channel, Device, Fabric, Outage, Port};
use crate::scheme::Dependencies;

/// A fabric as a change finds it.
pub(crate) struct RunningState<'a> {
    pub network: Network<'a>,
    /// By endpoint: the ID that others send to, if it is in service.
    pub ids: Vec<Option<u16>>,
    /// By link: whether data can cross it.
    pub carries: Vec<bool>,
    /// As in [`Goal`].
    pub replies_only: BTreeSet<(Channel, u16)>,
    /// Each sender's channels, with the group's ID.
    pub multicast: Vec<(Channel, u16)>,
    /// The IDs of the groups whose members may miss copies during the change.
    pub interruptible_groups: Vec<u16>,
    /// By switch: it was not set up by rioroute, so its entries may work only by chance.
    pub is_foreign: Vec<bool>,
}

/// How hard a change tries to keep a stream, which is the packets from one port for one ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum StreamPriority {
    /// The new tables do not carry it. It is kept for as long as that holds nothing up.
    Retiring,
    /// It crosses a switch that seems to hold random entries, so it may carry no traffic.
    Doubtful,
    /// It works before and after, and must not be interrupted.
    Firm,
}

/// The streams to one endpoint, as sets of the channels that they start on.
#[derive(Clone)]
pub(super) struct Inbound {
    pub destination: Device,
    /// They go to one of its `more_ids`, which stays as it is when the endpoint is renumbered.
    pub is_further_id: bool,
    /// By `StreamPriority`: those of at least that priority.
    pub held: [FixedBitSet; 3],
    /// Those whose packets count towards a deadlock.
    pub counted: FixedBitSet,
    /// Those that the goal has a route for, whether or not they work now.
    pub wanted: FixedBitSet,
}

/// The stream from one port of a sender to a group.
#[derive(Clone)]
pub(super) struct Multicast {
    pub first: Channel,
    pub id: u16,
    /// The members that get a copy both before and after.
    pub receivers: BTreeSet<Device>,
}

/// The streams that a change guards, and the turns that they take.
#[derive(Clone)]
pub(super) struct Traffic<'f> {
    /// By the ID in use.
    pub unicast: BTreeMap<u16, Inbound>,
    pub multicast: Vec<Multicast>,
    /// The turns of the old and new routes, and of each mix that the change passes through.
    pub dependencies: Dependencies<'f>,
    /// The turns of the new routes alone.
    pub goal_dependencies: Dependencies<'f>,
    /// The new routes can deadlock by themselves, which the user has accepted.
    pub deadlock_is_accepted: bool,
}

/// The channels of a packet's path, if it ends at `destination` over open links. The ranges of a
/// forwarding endpoint cannot be read, so one that may pass the packet on is taken to do so.
pub(super) fn delivery(
    network: Network<'_>,
    is_open: impl Fn(Channel) -> bool,
    (first, id): (Channel, u16),
    destination: Device,
) -> Option<Vec<Channel>> {
    let path: Vec<Channel> = network.path(first, id).take_while(|&it| is_open(it)).collect();
    let (fabric, &last) = (network.fabric, path.last()?);
    let arrives = fabric.head(last).device == destination;
    (arrives || fabric.may_be_forwarded_to(last, destination)).then_some(path)
}

/// The channels into a switch that a write to one input's copy, or to all, can redirect.
pub(super) fn written_inputs(
    fabric: &Fabric,
    switch: Device,
    copy: Option<Port>,
) -> impl Iterator<Item = Channel> + Clone + '_ {
    fabric.inputs(switch).filter(move |&it| copy.is_none_or(|port| fabric.head(it).port == port))
}

/// Each group's ID, with every channel that one of its senders has.
pub(crate) fn multicast_starts(fabric: &Fabric) -> impl Iterator<Item = (Channel, u16)> + '_ {
    fabric.groups.iter().flat_map(move |group| {
        group
            .senders
            .iter()
            .flat_map(move |&it| fabric.outputs(it).map(move |first| (first, group.id)))
    })
}

fn starts_towards(fabric: &Fabric, destination: Device) -> impl Iterator<Item = Channel> + '_ {
    fabric.endpoints().filter(move |&it| it != destination).flat_map(|it| fabric.outputs(it))
}

impl RunningState<'_> {
    /// Whether data crosses a link before the change to `goal`, or after it.
    pub(super) fn is_open_during_change(&self, goal: &Goal<'_>, link: Channel) -> bool {
        self.carries[link.link()] || !goal.outage.cuts(link)
    }

    /// The path from `first` to an endpoint, if that is in service and the packet arrives.
    pub fn path(&self, first: Channel, destination: Device) -> Option<Vec<Channel>> {
        let id = self.ids[self.network.fabric.endpoint_index(destination)]?;
        self.path_by_id((first, id), destination)
    }

    /// As `path`, for a packet with any ID.
    pub fn path_by_id(&self, start: (Channel, u16), destination: Device) -> Option<Vec<Channel>> {
        self.ids[self.network.fabric.endpoint_index(destination)]?;
        delivery(self.network, |it| self.carries[it.link()], start, destination)
    }

    /// Whether some port of `source` reaches another endpoint that is in service.
    pub fn connects(&self, source: Device, destination: Device) -> bool {
        let mut starts = self.network.fabric.outputs(source);
        source != destination && starts.any(|first| self.path(first, destination).is_some())
    }

    /// The IDs of the groups whose copies the tables send into a link that is dead.
    pub fn groups_cut_by(&self, outage: &Outage) -> Vec<u16> {
        let is_dead = |link: Channel| outage.cuts(link) && !self.carries[link.link()];
        let is_cut = |&&(first, id): &&(Channel, u16)| {
            let spread = self.network.spread(first, id, |_| true);
            !is_dead(first) && spread.crossings.iter().any(|it| is_dead(it.channel))
        };
        let mut ids = Vec::from_iter(self.multicast.iter().filter(is_cut).map(|&(_, id)| id));
        ids.dedup();
        ids
    }

    /// By switch: whether any packet that arrives crosses it.
    pub fn busy_switches(&self) -> Vec<bool> {
        let fabric = self.network.fabric;
        let mut is_busy = vec![false; fabric.device_count()];
        let mut mark = |channel: Channel| is_busy[fabric.tail(channel).device.index()] = true;
        for destination in fabric.endpoints() {
            let paths =
                starts_towards(fabric, destination).filter_map(|it| self.path(it, destination));
            paths.flatten().for_each(&mut mark);
        }
        for &(first, id) in &self.multicast {
            let spread = self.network.spread(first, id, |it| self.carries[it.link()]);
            let is_in_service = |it: Device| self.ids[fabric.endpoint_index(it)].is_some();
            if spread.receivers().any(is_in_service) {
                spread.turns().for_each(|(_, next)| mark(next));
            }
        }
        is_busy.truncate(fabric.switch_count());
        is_busy
    }

    /// By switch: it is foreign, and most of the pairs that are to cross it do not work now.
    fn doubtful_switches(&self, goal: &Goal<'_>) -> Vec<bool> {
        let fabric = goal.fabric;
        if !self.is_foreign.contains(&true) {
            return self.is_foreign.clone();
        }
        let mut balance = vec![0_i64; fabric.device_count()];
        for destination in fabric.endpoints() {
            for first in starts_towards(fabric, destination) {
                let Some(path) = goal.path((first, fabric.id(destination)), destination) else {
                    continue;
                };
                let vote = if self.path(first, destination).is_some() { 1 } else { -1 };
                path.iter().for_each(|&it| balance[fabric.tail(it).device.index()] += vote);
            }
        }
        self.is_foreign
            .iter()
            .zip(balance)
            .map(|(&is_foreign, votes)| is_foreign && votes < 0)
            .collect()
    }
}

impl Goal<'_> {
    fn path(&self, start: (Channel, u16), destination: Device) -> Option<Vec<Channel>> {
        delivery(self.network(), |it| !self.outage.cuts(it), start, destination)
    }
}

impl<'f> Traffic<'f> {
    pub fn new(before: &RunningState<'_>, goal: &Goal<'f>) -> Self {
        let fabric = goal.fabric;
        let is_doubtful = before.doubtful_switches(goal);
        let is_sound =
            |channel: Channel| is_doubtful.get(fabric.head(channel).device.index()) != Some(&true);
        let (mut old, mut new) = (Dependencies::new(fabric), Dependencies::new(fabric));
        let mut unicast = BTreeMap::new();
        for (new_id, destination) in fabric.unicast_ids() {
            let is_further_id = new_id != fabric.id(destination);
            let held_id = before.ids[fabric.endpoint_index(destination)];
            // If another endpoint still holds this further ID as its own, it is guarded for that one.
            let old_id = match is_further_id {
                true if before.ids.contains(&Some(new_id)) => None,
                true => held_id.and(Some(new_id)),
                false => held_id,
            };
            let none = FixedBitSet::with_capacity(fabric.channel_count());
            let held = [none.clone(), none.clone(), none.clone()];
            let (counted, wanted) = (none.clone(), none);
            let mut inbound = Inbound { destination, is_further_id, held, counted, wanted };
            for first in starts_towards(fabric, destination) {
                let after = goal.path((first, new_id), destination);
                if !goal.replies_only.contains(&(first, new_id)) {
                    after.iter().for_each(|path| new.add_path(path));
                    inbound.wanted.set(first.index(), after.is_some());
                }
                let Some(id) = old_id else { continue };
                let Some(path) = before.path_by_id((first, id), destination) else { continue };
                let is_sound = path.iter().all(|&channel| is_sound(channel));
                let priority = match (after, is_sound) {
                    (None, _) => StreamPriority::Retiring,
                    (_, false) => StreamPriority::Doubtful,
                    (_, true) => StreamPriority::Firm,
                };
                inbound.held[..=priority as usize]
                    .iter_mut()
                    .for_each(|it| it.insert(first.index()));
                if is_sound && !before.replies_only.contains(&(first, id)) {
                    inbound.counted.insert(first.index());
                    old.add_path(&path);
                }
            }
            if let Some(id) = old_id {
                unicast.insert(id, inbound);
            }
        }
        let spread_after =
            |first: Channel, id: u16| goal.network().spread(first, id, |it| !goal.outage.cuts(it));
        for (first, id) in multicast_starts(fabric) {
            spread_after(first, id).turns().for_each(|(held, next)| new.add(held, next));
        }
        let mut multicast = Vec::new();
        for &(first, id) in &before.multicast {
            let spread = before.network.spread(first, id, |it| before.carries[it.link()]);
            if !spread.has_loop()
                && !spread.copies.is_empty()
                && spread.turns().all(|it| is_sound(it.0))
            {
                spread.turns().for_each(|(held, next)| old.add(held, next));
                let after = spread_after(first, id);
                let is_held = !before.interruptible_groups.contains(&id);
                let receivers = spread
                    .receivers()
                    .filter(|it| is_held && after.copies.contains_key(it))
                    .collect();
                multicast.push(Multicast { first, id, receivers });
            }
        }
        let deadlock_is_accepted = !new.cycles().is_empty();
        old.merge(&new);
        Self { unicast, multicast, dependencies: old, goal_dependencies: new, deadlock_is_accepted }
    }
}
