//! Multicast trees whose turns close no cycle with those of the routes.
//!
//! A group's senders share one tree, used in both directions. Then they agree at every switch,
//! as those with one mask for all inputs require. Only if there is no such tree does each sender
//! get its own.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::path::{self, PathSearch, Step};
use super::turns::{Turn, Turns};
use crate::fabric::{Channel, Device};
use crate::routing::model::{Hop, Kept, Net, Node};
use crate::scheme::{MulticastTree, check_group};

/// What a step over one hop costs.
const HOP_COST: u64 = 16;
/// What it costs if the group's previous tree has that hop.
const KEPT_HOP_COST: u64 = 1;
const REORDERING_COST: u64 = 4 * HOP_COST;
/// The further cost of a switch whose masks are used up. A tree that only passes through needs
/// none.
const PASSING_WITHOUT_MASK_COST: u64 = 2 * HOP_COST;
const FORKING_WITHOUT_MASK_COST: u64 = 1 << 24;
/// The cost of a price of 1, which is about that of the fullest hop. No price outweighs a missing
/// mask.
const PRICE_COST: f64 = 1024.0;
const HIGHEST_PRICE_COST: u64 = 1 << 22;

pub(in crate::routing) struct Groups<'a> {
    net: &'a Net<'a>,
    /// By group, once it is routed.
    trees: Vec<Option<Vec<MulticastTree>>>,
    /// By hop: how many groups use it.
    hop_users: Vec<u64>,
    /// By switch: how many groups fork there.
    switch_users: Vec<u32>,
    /// By hop, while a group with a rate is routed.
    prices: Vec<f64>,
    rng: Rng,
    accepts_cycles: bool,
}

#[derive(Clone, Copy)]
struct Attempt {
    /// One tree for all senders.
    is_shared: bool,
    /// Join the endpoints in random order.
    is_shuffled: bool,
    accepts_cycles: bool,
}

/// By node: the hops to its neighbours in a tree, and whether packets come in from there.
type Skeleton = BTreeMap<Node, Vec<(Hop, bool)>>;

impl<'a> Groups<'a> {
    pub fn new(net: &'a Net<'a>, seed: u64, accepts_cycles: bool) -> Self {
        Self {
            net,
            trees: vec![None; net.fabric.groups.len()],
            hop_users: vec![0; net.hops.len()],
            switch_users: vec![0; net.switch_count()],
            prices: Vec::new(),
            rng: Rng::with_seed(seed),
            accepts_cycles,
        }
    }

    pub fn trees(&self) -> Vec<MulticastTree> {
        self.trees.iter().flatten().flatten().cloned().collect()
    }

    pub fn has_trees(&self, group: usize) -> bool {
        self.trees[group].is_some()
    }

    /// Each hop of a group, once for every sender whose tree takes it.
    pub fn hops_of(&self, group: usize) -> Vec<Hop> {
        let channels = self.trees[group].iter().flatten().flat_map(|tree| &tree.channels);
        channels.filter_map(|&channel| self.net.hop_of(channel)).collect()
    }

    /// Takes a group's trees away, and gives them.
    pub fn withdraw(&mut self, turns: &mut Turns, group: usize) -> Vec<MulticastTree> {
        let trees = self.trees[group].take().unwrap_or_default();
        turns.release(&self.turns_of(&trees));
        self.count_users(&trees, -1);
        trees
    }

    /// As `route`, where a unit of the group's traffic pays `prices` on each hop.
    pub fn route_at_prices(&mut self, turns: &mut Turns, group: usize, prices: Vec<f64>) -> bool {
        self.prices = prices;
        let is_routed = self.route(turns, group);
        self.prices.clear();
        is_routed
    }

    pub fn keep_regardless(&mut self, turns: &mut Turns, kept: &[MulticastTree]) {
        for trees in kept.chunk_by(|one, next| one.group == next.group) {
            turns.hold_regardless(&self.turns_of(trees));
            self.record(trees[0].group, trees.to_vec());
        }
    }

    pub fn keep_if_possible(&mut self, turns: &mut Turns, kept: &Kept) {
        for trees in kept.trees.chunk_by(|one, next| one.group == next.group) {
            if self.trees[trees[0].group].is_none() && turns.hold(&self.turns_of(trees)) {
                self.record(trees[0].group, trees.to_vec());
            }
        }
    }

    /// Routes the groups that have no trees yet, and gives those that are still without.
    pub fn route_all(&mut self, turns: &mut Turns) -> impl Iterator<Item = usize> {
        (0..self.trees.len()).filter(|&group| !self.route(turns, group))
    }

    pub fn route(&mut self, turns: &mut Turns, group: usize) -> bool {
        const TRIES: usize = 4;
        let leniencies = if self.accepts_cycles { &[false, true][..] } else { &[false] };
        let mut attempts = leniencies.iter().flat_map(|&accepts_cycles| {
            (0..2 * TRIES).map(move |count| Attempt {
                is_shared: count < TRIES,
                is_shuffled: count % TRIES > 0,
                accepts_cycles,
            })
        });
        self.trees[group].is_some() || attempts.any(|attempt| self.attempt(turns, group, attempt))
    }

    fn attempt(&mut self, turns: &mut Turns, group: usize, attempt: Attempt) -> bool {
        let Attempt { is_shared, is_shuffled, accepts_cycles } = attempt;
        let (net, facts) = (self.net, &self.net.group(group));
        let mut held = Vec::new();
        let mut trees = Vec::new();
        let mut is_complete = true;
        let mut reaches_all = true;
        for senders in facts.senders.chunks(if is_shared { usize::MAX } else { 1 }) {
            let terminals = self.terminals(senders, &facts.members, is_shuffled);
            reaches_all &= terminals.len() == senders.len() + facts.members.len();
            let mut skeleton = Skeleton::new();
            is_complete = is_complete
                && terminals.into_iter().all(|(node, sends)| {
                    let path =
                        self.attach(turns, &mut skeleton, group, (node, sends), accepts_cycles);
                    path.map(|turns| held.extend(turns)).is_some()
                });
            if is_complete {
                for &sender in senders {
                    trees.push(tree_from(net, &skeleton, (group, sender), &facts.members));
                }
            }
        }
        // Where a failure cuts members off, the trees do what they can.
        let is_sound = is_complete
            && (check_group(net.fabric, facts, &trees).is_ok() || !reaches_all && !is_shared);
        if is_sound {
            turns.hold_regardless(&self.turns_of(&trees));
            self.record(group, trees);
        }
        turns.release(&held);
        turns.forget_refusals();
        is_sound
    }

    /// The nodes to join, and whether each sends: first the senders, then the members, each
    /// from near to far. Those that cannot be reached are left out.
    fn terminals(
        &mut self,
        senders: &[Device],
        members: &[Device],
        is_shuffled: bool,
    ) -> Vec<(Node, bool)> {
        let net = self.net;
        let Some(first) = net.home(senders[0]) else { return Vec::new() };
        let distances = net.distances(net.entrances(first));
        let roles =
            senders.iter().map(|&it| (it, true)).chain(members.iter().map(|&it| (it, false)));
        let mut terminals: Vec<(Node, bool)> = roles
            .filter_map(|(endpoint, sends)| Some((net.home(endpoint)?, sends)))
            .filter(|&(node, _)| net.connects(first, node))
            .collect();
        // Endpoints with several ports come late, when the others have decided the way.
        terminals.sort_by_cached_key(|&(node, sends)| {
            let distance = net.entrances(node).map(|switch| distances[switch]).min();
            let lot = is_shuffled.then(|| self.rng.u32(..));
            (!sends, !replicates(net, node), lot, distance)
        });
        terminals
    }

    /// Joins a node to the tree. Packets will go out to it, and come in too if it `sends`.
    /// Gives the turns that are held for this.
    fn attach(
        &self,
        turns: &mut Turns,
        skeleton: &mut Skeleton,
        group: usize,
        (from, sends): (Node, bool),
        accepts_cycles: bool,
    ) -> Option<Vec<Turn>> {
        let net = self.net;
        if skeleton.is_empty() || skeleton.contains_key(&from) {
            skeleton.entry(from).or_default();
            return Some(Vec::new());
        }
        let back = |hop: Hop| net.hops[hop].reverse;
        let step = |last: Option<Hop>, hop: Hop, turns: &mut Vec<Turn>| {
            let head = net.hops[hop].head;
            let joined = skeleton.get(&head);
            if !replicates(net, head) && !joined.is_some_and(Vec::is_empty) {
                return None;
            }
            let feeders = joined.into_iter().flatten().filter(|it| it.1).map(|it| (hop, it.0));
            for (earlier, later) in last.map(|last| (last, hop)).into_iter().chain(feeders) {
                turns.push((back(later), back(earlier)));
                turns.extend(sends.then_some((earlier, later)));
            }
            Some(Step { cost: self.cost(group, hop, joined.is_some()), arrives: joined.is_some() })
        };
        let reordering_cost = REORDERING_COST;
        let path = PathSearch { net, from, reordering_cost, accepts_cycles, step }.run(turns)?;
        for hop in path.hops {
            skeleton.entry(net.hops[hop].tail).or_default().push((hop, true));
            skeleton.entry(net.hops[hop].head).or_default().push((back(hop), sends));
        }
        Some(path.turns)
    }

    /// What it costs to add a hop that leads towards the senders.
    fn cost(&self, group: usize, hop: Hop, forks: bool) -> u64 {
        let (net, facts) = (self.net, self.net.hops[hop]);
        let lacks_mask = net.is_switch(facts.head)
            && self.switch_users[facts.head]
                >= net.fabric.switch(net.device(facts.head)).model.masks;
        let has_toll = facts.has_toll && net.is_switch(facts.head);
        let price = self.prices.get(facts.reverse).copied().unwrap_or(0.0);
        let length = match net.past.was_in_tree(group, facts.reverse) {
            true => KEPT_HOP_COST,
            false => HOP_COST + self.hop_users[facts.reverse],
        };
        (facts.slowness * length as f64) as u64
            + ((price * PRICE_COST) as u64).min(HIGHEST_PRICE_COST)
            + u64::from(lacks_mask)
                * if forks { FORKING_WITHOUT_MASK_COST } else { PASSING_WITHOUT_MASK_COST }
            + u64::from(has_toll) * path::TOLL
    }

    fn turns_of(&self, trees: &[MulticastTree]) -> Vec<Turn> {
        let net = self.net;
        let turns = trees.iter().flat_map(|tree| tree.turns(net.fabric));
        turns.filter_map(|(from, to)| Some((net.hop_of(from)?, net.hop_of(to)?))).collect()
    }

    fn record(&mut self, group: usize, trees: Vec<MulticastTree>) {
        self.count_users(&trees, 1);
        self.trees[group] = Some(trees);
    }

    /// Counts one group's trees (`sign` 1), or takes them out of the count (-1).
    fn count_users(&mut self, trees: &[MulticastTree], sign: i32) {
        let (net, fabric) = (self.net, self.net.fabric);
        let channels = trees.iter().flat_map(|tree| &tree.channels);
        let hops: BTreeSet<Hop> = channels.filter_map(|&channel| net.hop_of(channel)).collect();
        for hop in hops {
            self.hop_users[hop] = self.hop_users[hop].saturating_add_signed(sign.into());
        }
        // The channels that leave one switch stand together.
        let neighbours = trees.iter().flat_map(|tree| tree.channels.array_windows());
        let tails = neighbours.map(|pair: &[Channel; 2]| pair.map(|it| fabric.tail(it).device));
        let forks: BTreeSet<Device> = tails.filter(|[a, b]| a == b).map(|[it, _]| it).collect();
        for switch in forks.into_iter().map(Device::index) {
            self.switch_users[switch] = self.switch_users[switch].saturating_add_signed(sign);
        }
    }
}

/// Whether a tree may pass through the node. A forwarding endpoint passes on no multicast.
fn replicates(net: &Net, node: Node) -> bool {
    net.is_switch(node) && !net.fabric.switch(net.device(node)).is_stand_in
}

/// The part of a skeleton that leads from a sender to the other members.
fn tree_from(
    net: &Net,
    skeleton: &Skeleton,
    (group, sender): (usize, Device),
    members: &[Device],
) -> MulticastTree {
    let fabric = net.fabric;
    let is_member = |device: Device| device != sender && members.binary_search(&device).is_ok();
    let onward = |device: Device, input: Option<Channel>| {
        let node = if fabric.is_switch(device) { Some(device.index()) } else { net.home(device) };
        let hops = node.and_then(|node| skeleton.get(&node)).into_iter().flatten();
        let leads_to_member = move |&it: &Channel| {
            let end = fabric.head(it).device;
            is_member(end) && net.uplink(end) == Some(it.reverse())
        };
        (hops.map(|&(hop, _)| net.hops[hop].channel))
            .chain(fabric.outputs(device).filter(leads_to_member))
            .filter(move |&channel| Some(channel.reverse()) != input)
    };
    let mut channels: Vec<Channel> =
        net.uplink(sender).map_or_else(|| onward(sender, None).collect(), |uplink| vec![uplink]);
    let mut done = 0;
    while let Some(&input) = channels.get(done) {
        let device = Some(fabric.head(input).device).filter(|&it| fabric.is_switch(it));
        channels.extend(device.into_iter().flat_map(|switch| onward(switch, Some(input))));
        done += 1;
    }
    let mut tree = MulticastTree { group, sender, channels }.leading_to(fabric, is_member);
    tree.arrange(fabric);
    tree
}
