//! Keeping the routes to a 16-bit domain together.
//!
//! Real chips look at an ID's low byte in only a few domains; the Tsi57x in just one
//! (`docs/chips.md`). So a domain's routes may part only in its own region of the fabric.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::{Net, Node, Target};
use crate::fabric::{Channel, Device, Port, WideIds};
use crate::scheme::Routes;

/// Whether the routes to the endpoints of one domain on one switch part only at that switch.
pub(in crate::routing) fn domains_share_routes(net: &Net, routes: &Routes) -> bool {
    let fabric = net.fabric;
    let senders = Vec::from_iter(fabric.endpoints_with_several_ports());
    let agree = |home: Node, one: Device, other: Device| {
        let [one, other] = [one, other].map(|it| routes.to(fabric, it));
        let is_outside = |it: &&(Channel, Port)| fabric.head(it.0).device.index() != home;
        let starts = senders.iter().map(|&it| one.first(fabric, it).zip(other.first(fabric, it)));
        fabric.switches().all(|it| it.index() == home || one.exit(it) == other.exit(it))
            && one
                .exceptions()
                .iter()
                .filter(is_outside)
                .eq(other.exceptions().iter().filter(is_outside))
            && starts.flatten().all(|(one, other)| one == other)
    };
    let mut firsts: Vec<Vec<Device>> = vec![Vec::new(); net.node_count()];
    fabric.endpoints().all(|endpoint| {
        let Some(home) = net.home(endpoint) else { return true };
        let is_alike = |it: &&Device| fabric.id(**it) >> 8 == fabric.id(endpoint) >> 8;
        let first = firsts[home].iter().find(is_alike).copied();
        firsts[home].extend(first.is_none().then_some(endpoint));
        first.is_none_or(|first| agree(home, first, endpoint))
    })
}

/// Ties the targets of each domain that has several, and gives each tie's nodes.
pub(super) fn tie(net: &Net, targets: &mut [Target]) -> Vec<FixedBitSet> {
    let fabric = net.fabric;
    let mut is_taken = FixedBitSet::with_capacity(net.node_count());
    is_taken.extend(targets.iter().filter(|it| it.members.len() > 1).map(|target| target.root));
    let mut domains: BTreeMap<u16, Vec<&mut Target>> = BTreeMap::new();
    for target in targets {
        domains.entry(fabric.id(target.members[0]) >> 8).or_default().push(target);
    }
    let facts = |switch: Node| fabric.switch(net.device(switch)).model.facts();
    let is_limited = |&switch: &Node| facts(switch).wide_ids != WideIds::Any;
    let mut domains: Vec<_> = domains.into_values().filter(|targets| targets.len() > 1).collect();
    // Those with an endpoint on just one switch have no choice of region, so they go first.
    domains.sort_by_key(|targets| !targets.iter().any(|target| net.is_switch(target.root)));
    let mut ties = Vec::new();
    for mut targets in domains {
        let region = region(net, targets.iter().map(|target| target.root).collect(), &is_taken);
        is_taken.extend(region.iter().copied());
        let mut nodes = FixedBitSet::with_capacity(net.node_count());
        nodes.extend(net.switches().filter(is_limited).filter(|it| !region.contains(it)));
        targets.iter_mut().for_each(|target| target.tie = Some(ties.len()));
        ties.push(nodes);
    }
    ties
}

/// Connected switches that touch all the roots: few, and if possible only the roots themselves.
/// It keeps off the switches that other domains have taken, where it has the choice.
fn region(net: &Net, mut roots: Vec<Node>, is_taken: &FixedBitSet) -> Vec<Node> {
    roots.sort_unstable();
    roots.dedup();
    // The host's spare ports are no way in.
    let doors = |root: Node| -> Vec<Node> {
        let hops = net.hops[net.hops_from(root)].iter();
        let free = hops.filter(|hop| !net.hops[hop.reverse].has_toll).map(|hop| hop.head);
        if net.is_switch(root) {
            vec![root]
        } else {
            free.filter(|&it| net.is_switch(it)).collect()
        }
    };
    let mut region: Vec<Node> = Vec::new();
    loop {
        let distances = net.distances(region.iter().copied());
        roots.retain(|&root| doors(root).iter().all(|&door| distances[door] > 0));
        let mut choices: Vec<(bool, Node)> = Vec::new();
        for &root in &roots {
            choices.extend(doors(root).into_iter().map(|door| (!net.is_switch(root), door)));
        }
        // Switches come first: an endpoint with several ports may not need another.
        let merit = |&&(is_choice, door): &&(bool, Node)| {
            let served = roots.iter().filter(|&&root| is_choice && doors(root).contains(&door));
            (is_choice, Reverse(served.count()), is_choice && is_taken[door], distances[door])
        };
        let Some(&(_, door)) = choices.iter().min_by_key(merit) else { break };
        let nearer = |&at: &Node| {
            net.switches_beside(at).find(|&it| (1..distances[at]).contains(&distances[it]))
        };
        region.extend(std::iter::successors(Some(door), nearer));
    }
    region
}
