//! Computing routes and multicast trees.

mod options;

pub use options::{Effort, RouteOptions};

use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::{MulticastTree, Routes};

/// Computes deadlock-free routes for every pair of endpoints, and a tree for every multicast sender.
pub fn route(fabric: &Fabric, options: &RouteOptions) -> Result<Routes> {
    let usable = options.usable_channels(fabric);
    let forest = spanning_forest(fabric, &usable);
    let mut routes = Routes::empty(fabric);
    for destination in fabric.endpoints() {
        let funnel = &mut routes.funnels[fabric.endpoint_index(destination)];
        for away in flood(fabric, &forest, destination, outputs(fabric, destination)) {
            let end = fabric.head(away);
            if fabric.is_switch(end.device) {
                funnel.set_exit(end.device, end.port);
            } else {
                funnel.set_start(fabric, end.device, Some(end.port));
            }
        }
        let lost = fabric
            .endpoints()
            .find(|&source| source != destination && funnel.first(fabric, source).is_none());
        if let Some(source) = lost.filter(|_| usable.iter().all(|&it| it)) {
            let (source, destination) = (fabric.name(source), fabric.name(destination));
            let cause = format!("no path leads from `{source}` to `{destination}`");
            return Err(Diagnostic::error("no-path", cause).into_verdict());
        }
    }
    add_trees(fabric, &forest, &mut routes);
    Ok(routes)
}

/// Adds the multicast trees that `routes` lacks.
pub fn add_multicast(fabric: &Fabric, routes: &mut Routes) -> Result<()> {
    if routes.trees.is_empty() {
        add_trees(fabric, &spanning_forest(fabric, &vec![true; fabric.channel_count()]), routes);
    }
    Ok(())
}

/// A number of routes that some switch-to-switch channel must carry, however all pairs are routed.
pub fn lower_bound(fabric: &Fabric) -> u64 {
    let cut = |switch: Device| {
        let width = fabric.outputs(switch).filter(|&it| fabric.joins_switches(it)).count();
        let inside = fabric.outputs(switch).count() - width;
        let pairs = inside * fabric.endpoint_count().saturating_sub(inside);
        if width == 0 { 0 } else { pairs.div_ceil(width) as u64 }
    };
    let single_ports = fabric.endpoints().all(|it| fabric.outputs(it).count() == 1);
    fabric.switches().map(cut).max().filter(|_| single_ports).unwrap_or(0)
}

fn outputs(fabric: &Fabric, device: Device) -> Vec<Channel> {
    let mut channels: Vec<Channel> = fabric.outputs(device).collect();
    channels.sort_by_key(|&it| device != fabric.host || fabric.tail(it).port != fabric.host_port);
    channels
}

fn flood(fabric: &Fabric, open: &[bool], root: Device, seeds: Vec<Channel>) -> Vec<Channel> {
    let mut seen = vec![false; fabric.device_count()];
    seen[root.index()] = true;
    let mut found = Vec::new();
    for seed in seeds {
        let mut pending = std::collections::VecDeque::from([seed]);
        while let Some(channel) = pending.pop_front() {
            let device = fabric.head(channel).device;
            if open[channel.index()] && !std::mem::replace(&mut seen[device.index()], true) {
                found.push(channel);
                pending.extend(fabric.outputs(device).filter(|_| fabric.is_switch(device)));
            }
        }
    }
    found
}

fn spanning_forest(fabric: &Fabric, usable: &[bool]) -> Vec<bool> {
    let mut forest: Vec<bool> =
        fabric.channels().map(|it| usable[it.index()] && !fabric.joins_switches(it)).collect();
    let mut seen = vec![false; fabric.device_count()];
    for root in fabric.switches() {
        if seen[root.index()] {
            continue;
        }
        seen[root.index()] = true;
        let mut pending = std::collections::VecDeque::from(outputs(fabric, root));
        while let Some(channel) = pending.pop_front() {
            let device = fabric.head(channel).device;
            let is_open = usable[channel.index()] && fabric.is_switch(device);
            if is_open && !std::mem::replace(&mut seen[device.index()], true) {
                forest[channel.index()] = true;
                forest[channel.reverse().index()] = true;
                pending.extend(fabric.outputs(device));
            }
        }
    }
    forest
}

fn add_trees(fabric: &Fabric, forest: &[bool], routes: &mut Routes) {
    let mut open = forest.to_vec();
    for spare in fabric.endpoints().flat_map(|it| outputs(fabric, it).split_off(1)) {
        open[spare.index()] = false;
        open[spare.reverse().index()] = false;
    }
    for (index, group) in fabric.groups.iter().enumerate() {
        for &sender in &group.senders {
            let mut wanted = vec![false; fabric.device_count()];
            group.members.iter().for_each(|member| wanted[member.index()] = true);
            let mut channels = flood(fabric, &open, sender, outputs(fabric, sender));
            channels.reverse();
            channels.retain(|&channel| {
                let leads_on = wanted[fabric.head(channel).device.index()];
                wanted[fabric.tail(channel).device.index()] |= leads_on;
                leads_on
            });
            channels.reverse();
            routes.trees.push(MulticastTree { group: index, sender, channels });
        }
    }
}
