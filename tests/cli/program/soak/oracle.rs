//! What the mock's packets say about a fabric.

use std::collections::BTreeSet;

use rioroute::{Delivery, Fabric, IdWidth, Mock, Plan, RouteHop, compile};

use super::setup::Setup;
use super::{Verdict, violation};

pub const CIRCLES: &str = "an ID circles";
pub const MISDELIVERED: &str = "an endpoint's ID reaches another";
pub const NOT_DROPPED: &str = "an unassigned 8-bit ID reaches an endpoint";
const TSI721: u32 = 0x80ab_0038;

/// Traffic between two endpoints, by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stream {
    pub from: String,
    pub to: String,
    /// None for the ID that the receiver holds, whichever that is.
    pub group: Option<u16>,
}

pub type Streams = BTreeSet<Stream>;

/// Every pair that has a route, and each member that its sender's tree reaches.
pub fn streams_of(setup: &Setup) -> Streams {
    let (scheme, mut streams) = (setup.scheme(), Streams::new());
    let mut add = |from: &str, to: &str, group| {
        streams.insert(Stream { from: from.to_owned(), to: to.to_owned(), group });
    };
    for (from, _) in setup.fabric.endpoint_ids() {
        for (to, _) in setup.fabric.endpoint_ids() {
            if from != to && !scheme.path(from, to).unwrap().is_empty() {
                add(from, to, None);
            }
        }
    }
    for group in setup.fabric.list_groups() {
        for from in &group.from {
            // A member may be left out only if no route leads to it either.
            let tree = scheme.multicast_tree(group.id, from).unwrap();
            for to in group.to.iter().filter(|to| from != *to) {
                if tree.iter().any(|it| it.to == *to) || !scheme.path(from, to).unwrap().is_empty()
                {
                    add(from, to, Some(group.id));
                }
            }
        }
    }
    streams
}

pub fn held_id(mock: &Mock, endpoint: &str) -> Option<u16> {
    let shift = if mock.fabric().id_width() == IdWidth::Dev8 { 16 } else { 0 };
    mock.peek(endpoint, 0x60).ok().map(|ids| (ids >> shift) as u16)
}

fn ports_of(mock: &Mock, endpoint: &str) -> Vec<u8> {
    let ends = mock.fabric().list_links().flat_map(|link| link.ends);
    ends.filter(|end| end.device == endpoint).map(|end| end.port).collect()
}

fn reaches_only(delivery: &Delivery<'_>, to: &str) -> bool {
    delivery.receivers() == [(to, 1)] && delivery.require_delivered().is_ok()
}

impl Stream {
    /// Whether the stream crosses a link that a fabric file leaves out.
    pub fn needs_more_than(&self, mock: &Mock, fabric: &Fabric) -> bool {
        let ends =
            Vec::from_iter(fabric.list_links().flat_map(|it| it.ends).map(|it| it.to_string()));
        self.deliveries(mock).iter().flat_map(Delivery::channels).any(|it| !ends.contains(&it))
    }

    fn deliveries<'m>(&self, mock: &'m Mock) -> Vec<Delivery<'m>> {
        let Some(id) = held_id(mock, &self.to).map(|own| self.group.unwrap_or(own)) else {
            return Vec::new();
        };
        let ports = ports_of(mock, &self.from).into_iter();
        ports.filter_map(|port| mock.send_from(&self.from, port, id).ok()).collect()
    }

    /// Whether it arrives once, from any port of its sender.
    pub fn works(&self, mock: &Mock) -> bool {
        self.deliveries(mock).iter().any(|delivery| match self.group {
            Some(_) => delivery.receivers().contains(&(&self.to, 1)) && !delivery.loops(),
            None => reaches_only(delivery, &self.to),
        })
    }

    pub fn require_working(&self, mock: &Mock, cause: &str) -> Verdict {
        if self.works(mock) {
            return Ok(());
        }
        let fates = Vec::from_iter(self.deliveries(mock).iter().map(Delivery::to_string));
        let kind = if self.group.is_some() { "a group" } else { "a pair" };
        violation(format!("{kind} {cause}"), format!("{self:x?}\n{}", fates.join("\n--\n")))
    }
}

/// Requires the described ID, and on a Tsi721 the same one for messages if `knows_models`.
pub fn require_id(mock: &Mock, name: &str, id: u16, knows_models: bool) -> Verdict {
    let held = held_id(mock, name);
    if held != Some(id) {
        return violation(
            "an endpoint lacks its ID",
            format!("{name} holds {held:x?}, not {id:#x}"),
        );
    }
    let is_tsi721 = mock.peek(name, 0).unwrap() == TSI721;
    if knows_models && is_tsi721 && mock.peek(name, 0x6_0020).unwrap() != u32::from(id) {
        return violation("a Tsi721 lacks its ID for messages", name);
    }
    Ok(())
}

/// Requires each stream to follow its route or tree, and a response to get back.
pub fn require_routes(mock: &Mock, setup: &Setup, streams: &Streams) -> Verdict {
    let scheme = setup.scheme();
    let id_of = |name: &str| setup.fabric.endpoint_ids().find(|it| it.0 == name).unwrap().1;
    for stream @ Stream { from, to, group } in streams {
        stream.require_working(mock, "is not delivered")?;
        if let Some(id) = *group {
            require_only_members(mock, setup, from, id)?;
            continue;
        }
        let path = scheme.path(from, to).unwrap();
        let delivery = mock.send_from(from, path[0].from_port, id_of(to)).unwrap();
        let channel = |hop: &RouteHop<'_>| format!("{}:{}", hop.from, hop.from_port);
        let due = Vec::from_iter(path.iter().map(channel));
        if !reaches_only(&delivery, to) || delivery.channels() != due {
            return violation(
                "a pair leaves its route",
                format!("{stream:?}: {due:?}\n{delivery}"),
            );
        }
        let response = mock.send_from(to, path[path.len() - 1].to_port, id_of(from)).unwrap();
        let back = Stream { from: to.clone(), to: from.clone(), group: None };
        if streams.contains(&back)
            && !reaches_only(&response, from)
            && !is_barred(setup, &response, from)
        {
            return violation("a response does not get back", format!("{stream:?}\n{response}"));
        }
    }
    Ok(())
}

/// A routes file is carried exactly. So a switch has to drop a response if its one entry for
/// `asker` would also serve an endpoint that the file gives no route there. That needs a warning.
fn is_barred(setup: &Setup, response: &Delivery<'_>, asker: &str) -> bool {
    let (scheme, last) = (setup.scheme(), response.channels().pop());
    let links = || setup.fabric.list_links().flat_map(|it| [it.ends, [it.ends[1], it.ends[0]]]);
    let Some([_, input]) = links().find(|it| Some(it[0].to_string()) == last) else { return false };
    let is_unrouted = |name: &str| scheme.path(name, asker).is_ok_and(|it| it.is_empty());
    let is_warned = |plan: Plan| plan.warnings().iter().any(|it| it.code() == "no-route-back");
    setup.is_saved
        && links().any(|[near, far]| near.device == input.device && is_unrouted(far.device))
        && compile(&scheme, &setup.options().plan).is_ok_and(is_warned)
}

fn require_only_members(mock: &Mock, setup: &Setup, from: &str, id: u16) -> Verdict {
    let group = setup.fabric.list_groups().find(|it| it.id == id).unwrap();
    let tree = setup.scheme().multicast_tree(id, from).unwrap();
    let Some(first) = tree.first() else { return Ok(()) };
    let delivery = mock.send_from(from, first.from_port, id).unwrap();
    let is_due = |&(to, copies): &(&str, u32)| copies == 1 && to != from && group.to.contains(&to);
    match delivery.receivers().iter().all(is_due) {
        true => Ok(()),
        false => violation("a group reaches a stranger", format!("{from} to {id:#x}\n{delivery}")),
    }
}

/// Every 8-bit ID. Of the 16-bit ones, every low byte of each domain that was ever in use, and
/// every domain with each low byte that was: no table that rioroute writes tells the rest apart.
pub fn telling_ids(width: IdWidth, ever_used: &BTreeSet<u16>) -> Vec<u16> {
    if width == IdWidth::Dev8 {
        return (0..=0xff).collect();
    }
    let mut ids = BTreeSet::new();
    for id in ever_used.iter().chain(&[0, 0x0100, 0xa5a5, 0xffff]) {
        ids.extend((0..=0xff).flat_map(|byte| [id & 0xff00 | byte, byte << 8 | id & 0xff]));
    }
    ids.into_iter().collect()
}

/// A packet that circles or reaches a third party: its sender, its port and its ID.
pub type Stray = (String, u8, u16);

/// Sends each ID from each described port. A packet that crosses a part which `setup` leaves
/// alone, or does not describe, is not held against it.
pub fn strays(mock: &Mock, setup: &Setup, ids: &[u16]) -> Vec<(Stray, &'static str)> {
    let links = setup.fabric.list_links().filter(|link| !setup.leaves_alone(&link.ends));
    let ends = Vec::from_iter(links.flat_map(|link| link.ends));
    let channels = BTreeSet::from_iter(ends.iter().map(ToString::to_string));
    let owners = Vec::from_iter(setup.fabric.endpoint_ids());
    let groups = Vec::from_iter(setup.fabric.list_groups().map(|it| it.id));
    let is_narrow = setup.fabric.id_width() == IdWidth::Dev8;
    let (scheme, mut found) = (setup.scheme(), Vec::new());
    for end in ends.iter().filter(|end| held_id(mock, end.device).is_some()) {
        if owners.iter().all(|it| it.0 != end.device) {
            continue;
        }
        for &id in ids {
            let delivery = mock.send_from(end.device, end.port, id).unwrap();
            if delivery.is_dropped() {
                continue;
            }
            let owner = owners.iter().find(|it| it.1 == id).map(|it| it.0);
            // A 16-bit ID may have to share another's entry at an input that its routes do not use.
            let is_wanted = |owner: &str| {
                let first = scheme
                    .path(end.device, owner)
                    .ok()
                    .and_then(|it| it.first().map(|hop| hop.from_port));
                first == Some(end.port) && !setup.gives_up(owner)
            };
            let reaches_another = delivery.receivers().iter().any(|it| Some(it.0) != owner);
            let cause = match owner {
                _ if delivery.loops() => CIRCLES,
                Some(owner) if reaches_another && (is_narrow || is_wanted(owner)) => MISDELIVERED,
                None if reaches_another && is_narrow && !groups.contains(&id) => NOT_DROPPED,
                _ => continue,
            };
            if delivery.channels().iter().all(|it| channels.contains(it)) {
                found.push(((end.device.to_owned(), end.port, id), cause));
            }
        }
    }
    found
}
