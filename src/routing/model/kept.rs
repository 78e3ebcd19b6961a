//! Routes from outside, in the router's terms.

use super::{Exits, Hop, Net, Slots, Target};
use crate::fabric::Device;
use crate::scheme::{Funnel, MulticastTree, Routes, check_group};

/// Admissible routes, less those that need an unusable channel.
#[derive(Default)]
pub(in crate::routing) struct Kept {
    /// By target; empty if there are no such routes.
    exits: Vec<Exits>,
    /// The turns that the routes take, the busiest first.
    pub turns: Vec<(Hop, Hop)>,
    pub trees: Vec<MulticastTree>,
}

impl Kept {
    /// Takes in the routes, if there are any. Those to the members of one target must not part
    /// before its root.
    pub fn new(net: &Net, slots: &Slots, targets: &[Target], routes: Option<&Routes>) -> Self {
        let Some(routes) = routes else { return Self::default() };
        let mut users = vec![0u32; net.turn_count];
        let mut exits = Vec::new();
        for target in targets {
            let mut kept = Exits::none(slots);
            for &member in &target.members {
                add_usable_exits(net, slots, routes.to(net.fabric, member), &mut kept);
            }
            for (_, hop) in kept.iter(net, slots) {
                if let Some(next) = kept.get(net, slots, slots.after(hop)) {
                    users[net.turn_number(hop, next)] += 1;
                }
            }
            exits.push(kept);
        }
        let turns_after = |from: Hop| net.hops_from(net.hops[from].head).map(move |to| (from, to));
        let users_of = |&(from, to): &(Hop, Hop)| users[net.turn_number(from, to)];
        let mut turns: Vec<(Hop, Hop)> =
            (0..net.hops.len()).flat_map(turns_after).filter(|it| users_of(it) > 0).collect();
        turns.sort_by_key(|turn| std::cmp::Reverse(users_of(turn)));
        let is_usable = |trees: &&[MulticastTree]| {
            trees.iter().flat_map(|tree| &tree.channels).all(|it| net.usable[it.index()])
                && check_group(net.fabric, &net.group(trees[0].group), trees).is_ok()
        };
        // A group goes on as it was, less the endpoints that are left out.
        let is_served = |it: Device| net.left_out.binary_search(&it).is_err();
        let trees = routes.trees.iter().filter(|tree| is_served(tree.sender));
        let trees = Vec::from_iter(trees.map(|tree| tree.leading_to(net.fabric, is_served)));
        let groups = trees.chunk_by(|one, next| one.group == next.group);
        Self { exits, turns, trees: groups.filter(is_usable).flatten().cloned().collect() }
    }

    pub fn to(&self, target: usize) -> Option<&Exits> {
        self.exits.get(target)
    }
}

fn add_usable_exits(net: &Net, slots: &Slots, funnel: &Funnel, exits: &mut Exits) {
    let fabric = net.fabric;
    let mut fresh = Vec::new();
    'sources: for source in fabric.endpoints() {
        let Some(mut slot) = slots.of_source(net, source) else { continue };
        fresh.clear();
        for channel in funnel.path(fabric, source) {
            if !net.usable[channel.index()] {
                continue 'sources;
            }
            if exits.get(net, slots, slot).is_some() {
                break;
            }
            if let Some(hop) = net.hop_of(channel) {
                fresh.push((std::mem::replace(&mut slot, slots.after(hop)), hop));
            }
        }
        fresh.iter().for_each(|&(slot, hop)| exits.set(net, slot, hop));
    }
}
