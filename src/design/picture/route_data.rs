//! What the page's script follows routes by. It holds numbers only, so it needs no escaping.
//!
//! The routes to one destination are a list of ports: the one that each endpoint starts from, and
//! then the one by which each device passes packets on. An input of a switch that has another exit
//! gets an entry after those, at the number of its channel.

use serde::Serialize;

use crate::fabric::{Channel, Fabric, Outage, Port};
use crate::scheme::{Funnel, MulticastTree, Routes};

const NO_PORT: i32 = -1;

/// A destination, a place in its list, and the port there.
type Entry = (usize, usize, i32);

#[derive(Serialize)]
struct RouteData<'a> {
    switches: usize,
    /// By channel: the device and the port that it leaves.
    tails: Vec<(u32, Port)>,
    /// By destination. It is empty if the page holds no routes.
    funnels: Vec<Vec<i32>>,
    exceptions: Vec<Entry>,
    trees: Vec<Vec<u32>>,
    failures: &'a [&'a Changes],
}

/// What one failure does to the routes.
#[derive(Serialize)]
pub(super) struct Changes {
    /// The devices and the channels that have failed.
    devices: Vec<u32>,
    channels: Vec<u32>,
    /// The entries that differ afterwards.
    entries: Vec<Entry>,
    /// The place of each multicast tree that differs afterwards, and its new channels.
    trees: Vec<(usize, Vec<u32>)>,
}

impl Changes {
    pub fn between(fabric: &Fabric, before: &Routes, after: &Routes, failed: &Outage) -> Self {
        let mut entries = Vec::new();
        // The script sees for itself that an endpoint which has failed has no routes.
        let has_failed = Vec::from_iter(fabric.endpoints().map(|it| failed.lacks(it)));
        for (to, (old, new)) in before.funnels.iter().zip(&after.funnels).enumerate() {
            if has_failed[to] || old == new {
                continue;
            }
            for (place, (was, is)) in ports(fabric, old).zip(ports(fabric, new)).enumerate() {
                if was != is && has_failed.get(place) != Some(&true) {
                    entries.push((to, place, is));
                }
            }
            for &(input, _) in missing_from(new, old) {
                entries.push((to, place_of_input(fabric, input), NO_PORT));
            }
            entries.extend(missing_from(old, new).map(|it| exception(fabric, to, *it)));
        }
        let changed_tree = |(place, old): (usize, &MulticastTree)| {
            let new = after.tree(fabric, fabric.groups[old.group].id, old.sender);
            let channels = new.map(numbers).unwrap_or_default();
            (channels != numbers(old)).then_some((place, channels))
        };
        Self {
            devices: fabric.devices().filter(|&it| failed.lacks(it)).map(|it| it.0).collect(),
            channels: fabric.channels().filter(|&it| failed.cuts(it)).map(|it| it.0).collect(),
            entries,
            trees: before.trees.iter().enumerate().filter_map(changed_tree).collect(),
        }
    }
}

pub(super) fn route_data(
    fabric: &Fabric,
    funnels: &[Funnel],
    trees: &[MulticastTree],
    failures: &[&Changes],
) -> String {
    let mut exceptions = Vec::new();
    for (to, funnel) in funnels.iter().enumerate() {
        exceptions.extend(funnel.exceptions().iter().map(|it| exception(fabric, to, *it)));
    }
    let data = RouteData {
        switches: fabric.switch_count(),
        tails: fabric
            .channels()
            .map(|it| fabric.tail(it))
            .map(|it| (it.device.0, it.port))
            .collect(),
        funnels: funnels.iter().map(|funnel| ports(fabric, funnel).collect()).collect(),
        exceptions,
        trees: trees.iter().map(numbers).collect(),
        failures,
    };
    serde_json::to_string(&data).expect("numbers always serialise")
}

fn ports<'a>(fabric: &'a Fabric, funnel: &'a Funnel) -> impl Iterator<Item = i32> + 'a {
    let relays =
        if fabric.has_forwarders() { fabric.device_count() } else { fabric.switch_count() };
    let starts =
        fabric.endpoints().map(move |it| Some(fabric.tail(funnel.first(fabric, it)?).port));
    let exits = fabric.devices().take(relays).map(move |it| funnel.exit(it));
    starts.chain(exits).map(|port| port.map_or(NO_PORT, i32::from))
}

/// The exceptions of `other` that `funnel` does not have.
fn missing_from<'a>(
    funnel: &'a Funnel,
    other: &'a Funnel,
) -> impl Iterator<Item = &'a (Channel, Port)> {
    other.exceptions().iter().filter(move |it| funnel.exceptions().binary_search(it).is_err())
}

fn exception(fabric: &Fabric, to: usize, (input, exit): (Channel, Port)) -> Entry {
    (to, place_of_input(fabric, input), exit.into())
}

fn place_of_input(fabric: &Fabric, input: Channel) -> usize {
    fabric.endpoint_count() + fabric.device_count() + input.index()
}

fn numbers(tree: &MulticastTree) -> Vec<u32> {
    tree.channels.iter().map(|channel| channel.0).collect()
}
