//! Lower bounds on the highest load, which hold for any routes between all pairs.

use std::collections::{BTreeMap, BinaryHeap};

use super::model::{Hop, Net, Node};

/// Endpoints that are linked to the same switches, and to nothing else.
struct Site {
    switches: Vec<Node>,
    endpoints: u64,
}

/// The larger of two bounds: the hops of shortest paths, spread over all channels, and the
/// routes that must cross a cut, spread over the cut.
pub(super) fn lower_bound(net: &Net) -> u64 {
    let mut counts: BTreeMap<Vec<Node>, u64> = BTreeMap::new();
    for home in net.fabric.endpoints().filter_map(|endpoint| net.home(endpoint)) {
        let mut switches: Vec<Node> = net.entrances(home).collect();
        if net.is_switch(home) || switches.len() == net.hops_from(home).len() {
            switches.sort_unstable();
            switches.dedup();
            *counts.entry(switches).or_default() += 1;
        }
    }
    let sites: Vec<Site> =
        counts.into_iter().map(|(switches, endpoints)| Site { switches, endpoints }).collect();
    let by_cuts = if net.is_one_piece() { by_cuts(net, &sites) } else { 0 };
    by_hops(net, &sites).max(by_cuts)
}

fn by_hops(net: &Net, sites: &[Site]) -> u64 {
    let hops_from = |origin: &Site| {
        let distances = net.distances(origin.switches.iter().copied());
        let hops_to = |site: &Site| {
            let nearest = site.switches.iter().map(|&switch| distances[switch]).min();
            nearest.filter(|&it| it != Net::UNREACHED).map_or(0, u64::from) * site.endpoints
        };
        origin.endpoints * sites.iter().map(hops_to).sum::<u64>()
    };
    let channels = (0..net.hops.len()).filter(|&hop| net.joins_switches(hop)).count() as u64;
    crate::threads::map_in_parallel(sites, hops_from)
        .into_iter()
        .sum::<u64>()
        .div_ceil(channels.max(1))
}

/// Tries single switches, the switches nearer to one end of a link, and sets grown greedily.
fn by_cuts(net: &Net, sites: &[Site]) -> u64 {
    const LINKS_TRIED: usize = 64;
    const STEPS_TO_CENTRE: usize = 8;
    const SETS_GROWN: usize = 32;
    let mut cut = Cut::new(net, sites);
    for switch in net.switches() {
        cut.flip(switch);
        cut.flip(switch);
    }
    let links = (0..net.hops.len()).filter(|&hop| net.joins_switches(hop));
    links.step_by(net.hops.len() / LINKS_TRIED + 1).for_each(|hop| cut.take_far_side(hop));
    // In a tree the best cut is at the centre, so walk there.
    let mut centre = 0;
    for _ in 0..net.switch_count().min(STEPS_TO_CENTRE) {
        let leads_to_most = |&hop: &Hop| {
            cut.take_far_side(hop);
            cut.endpoints[0] > cut.endpoints[1]
        };
        let mut links = net.hops_from(centre).filter(|&hop| net.joins_switches(hop));
        let Some(hop) = links.find(leads_to_most) else { break };
        centre = net.hops[hop].head;
    }
    for seed in net.switches().step_by(net.switch_count() / SETS_GROWN + 1) {
        net.switches().for_each(|switch| cut.put(switch, false));
        let mut narrowings: Vec<isize> =
            net.switches().map(|it| -(net.switches_beside(it).count() as isize)).collect();
        let mut frontier = BinaryHeap::from([(0, seed)]);
        while let Some((_, switch)) = frontier.pop() {
            if !cut.is_inside[switch] {
                cut.flip(switch);
                for next in net.switches_beside(switch) {
                    narrowings[next] += 2;
                    frontier.push((narrowings[next], next));
                }
            }
        }
    }
    cut.best
}

/// A set of switches that changes one at a time, and the best bound that it has given.
struct Cut<'a> {
    net: &'a Net<'a>,
    sites: &'a [Site],
    /// By switch.
    sites_at: Vec<Vec<usize>>,
    is_inside: Vec<bool>,
    /// By site.
    switches_inside: Vec<usize>,
    /// The endpoints with all their links inside, and with all outside.
    endpoints: [u64; 2],
    width: u64,
    best: u64,
}

impl<'a> Cut<'a> {
    fn new(net: &'a Net<'a>, sites: &'a [Site]) -> Self {
        let mut sites_at = vec![Vec::new(); net.switch_count()];
        for (index, site) in sites.iter().enumerate() {
            site.switches.iter().for_each(|&switch| sites_at[switch].push(index));
        }
        Self {
            net,
            sites,
            sites_at,
            is_inside: vec![false; net.switch_count()],
            switches_inside: vec![0; sites.len()],
            endpoints: [0, sites.iter().map(|site| site.endpoints).sum()],
            width: 0,
            best: 0,
        }
    }

    /// The switches nearer to the hop's head than to its tail.
    fn take_far_side(&mut self, hop: Hop) {
        let ends = [self.net.hops[hop].head, self.net.hops[hop].tail];
        let [to_head, to_tail] = ends.map(|end| self.net.distances([end].into_iter()));
        self.net.switches().for_each(|switch| self.put(switch, to_head[switch] < to_tail[switch]));
    }

    fn put(&mut self, switch: Node, is_inside: bool) {
        if self.is_inside[switch] != is_inside {
            self.flip(switch);
        }
    }

    fn flip(&mut self, switch: Node) {
        let enters = !self.is_inside[switch];
        self.is_inside[switch] = enters;
        for next in self.net.switches_beside(switch).filter(|&next| next != switch) {
            self.width =
                if self.is_inside[next] == enters { self.width - 1 } else { self.width + 1 };
        }
        for &index in &self.sites_at[switch] {
            let (site, before) = (&self.sites[index], self.switches_inside[index]);
            let after = if enters { before + 1 } else { before - 1 };
            self.switches_inside[index] = after;
            for (count, whole) in self.endpoints.iter_mut().zip([site.switches.len(), 0]) {
                *count += u64::from(after == whole) * site.endpoints;
                *count -= u64::from(before == whole) * site.endpoints;
            }
        }
        if self.width > 0 {
            self.best = self.best.max((self.endpoints[0] * self.endpoints[1]).div_ceil(self.width));
        }
    }
}
