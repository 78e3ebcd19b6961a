//! The tree of paths by which a plan reaches every device.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Goal;
use crate::chip::MOST_CHANNELS;
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, Fabric};

/// By device: its channel in a tree of shortest paths from the host. Of equally short paths it
/// takes one whose links the routes use, since the others may be out of order.
pub(crate) fn tree(goal: &Goal<'_>) -> Result<Vec<Option<Channel>>> {
    let fabric = goal.fabric;
    fabric.require_host()?;
    let mut parents = vec![None; fabric.device_count()];
    let mut pending = BinaryHeap::from([Reverse((1, 0, fabric.host_channel()))]);
    while let Some(Reverse((length, idle_links, channel))) = pending.pop() {
        let device = fabric.head(channel).device;
        let is_new = device != fabric.host && parents[device.index()].is_none();
        if !is_new || goal.outage.cuts(channel) || length > MOST_CHANNELS {
            continue;
        }
        parents[device.index()] = Some(channel);
        for next in fabric.onward(device) {
            let idle_links = idle_links + u32::from(!goal.links_in_use[next.link()]);
            pending.push(Reverse((length + 1, idle_links, next)));
        }
    }
    let is_lost =
        |&it: &Device| it != fabric.host && parents[it.index()].is_none() && goal.manages(it);
    fabric.devices().find(is_lost).map_or(Ok(parents), |lost| Err(out_of_reach(fabric, lost)))
}

fn out_of_reach(fabric: &Fabric, device: Device) -> Error {
    let (name, port) = (fabric.name(device), fabric.channel_name(fabric.host_channel()));
    let cause = format!("no maintenance packet from `{port}` can reach `{name}`");
    Diagnostic::error("out-of-reach", cause)
    .at(fabric.declaration(device), "")
    .note("no endpoint passes on maintenance packets, and a request crosses at most 255 switches")
    .help("link it to the host's switches, or program that part with a fabric file of its own; if it is an endpoint that sets itself up, give it `configure = false`")
    .into_verdict()
}
