//! The multicast groups that the tables and masks amount to.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::conf::Place;
use super::forwarding::{Decision, Forwarding};
use super::remarks::Remarks;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device, Fabric, GroupTable};
use crate::limits;
use crate::scheme::MulticastTree;

const REMEDY: &str = "correct the masks, or the group in the fabric file";

#[derive(Default)]
pub(super) struct Multicast {
    /// Sorted by ID, as a fabric's are.
    pub groups: Vec<GroupTable>,
    pub trees: Vec<MulticastTree>,
    pub faults: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// Where one sender's packet goes.
struct Flood {
    sender: Device,
    /// Each after the one that feeds it, and only those that lead to a receiver.
    channels: Vec<Channel>,
    /// Sorted.
    receivers: Vec<Device>,
    /// The statement that first passes it on.
    place: Place,
}

pub(super) fn find_groups(forwarding: &Forwarding) -> Result<Multicast, Diagnostic> {
    let (conf, fabric) = (forwarding.conf, forwarding.fabric);
    let mut found = Multicast::default();
    let (mut faults, mut warnings) = (Remarks::on("sender"), Remarks::on("ID"));
    for (id, place) in multicast_ids(forwarding)? {
        let shown = fabric.width.show(id);
        let mut refuse = |sender, place, what: String| {
            let message = format!("multicast {shown} from `{}` {what}", fabric.name(sender));
            faults.add_at(conf, place, Diagnostic::error("multicast", message).help(REMEDY));
        };
        let mut floods = Vec::new();
        for sender in fabric.endpoints() {
            match flood(forwarding, sender, id) {
                Ok(flood) => floods.extend(Some(flood).filter(|it| !it.receivers.is_empty())),
                Err((device, place)) => {
                    refuse(sender, place, format!("reaches `{}` twice", fabric.name(device)));
                }
            }
        }
        let Some(members) = likeliest_members(&floods) else {
            let message = format!(
                "multicast {shown} is left out: the packets of none of its senders reach the members correctly"
            );
            warnings.add_at(conf, place, Diagnostic::warning("empty-group", message).help(REMEDY));
            continue;
        };
        let (senders, others): (Vec<_>, _) = floods.into_iter().partition(|it| it.serves(&members));
        for Flood { sender, place, .. } in others {
            refuse(
                sender,
                place,
                "does not reach the same endpoints as it does from the other senders".into(),
            );
        }
        let from = names(fabric, senders.iter().map(|flood| flood.sender));
        let group = found.groups.len();
        let tree = |Flood { sender, channels, .. }| MulticastTree { group, sender, channels };
        found.trees.extend(senders.into_iter().map(tree));
        found.groups.push(GroupTable::new(id, from, names(fabric, members)));
    }
    Ok(Multicast { faults: faults.finish(), warnings: warnings.finish(), ..found })
}

fn names(fabric: &Fabric, devices: impl IntoIterator<Item = Device>) -> Vec<String> {
    devices.into_iter().map(|device| fabric.name(device).to_owned()).collect()
}

/// The free IDs that a statement names and a mask still has, rising, each with such an entry.
/// 16-bit IDs that only share a low byte with one of them are an accident, not a group.
fn multicast_ids(forwarding: &Forwarding) -> Result<Vec<(u16, Place)>, Diagnostic> {
    let fabric = forwarding.fabric;
    let mut named = fixedbitset::FixedBitSet::with_capacity(1 << u16::BITS);
    for ids in forwarding.switches().flat_map(|(.., tables)| &tables.multicast_ids) {
        named.insert_range(usize::from(*ids.start())..usize::from(*ids.end()) + 1);
    }
    let taken = fabric.endpoints().map(|it| fabric.id(it)).chain([fabric.width.all_ones()]);
    taken.for_each(|id| named.remove(usize::from(id)));
    let copying = |id: u16| {
        fabric.channels().find_map(|input| match forwarding.decide(input, id)? {
            (Decision::Copy(..), place) => Some((id, place)),
            _ => None,
        })
    };
    let mut ids = named.ones().filter_map(|id| copying(id as u16));
    let kept = ids.by_ref().take(limits::DAEMON_GROUPS).collect();
    let Some((_, place)) = ids.next() else { return Ok(kept) };
    let message = format!("the file has more than the limit of {} groups", limits::DAEMON_GROUPS);
    Err(Diagnostic::error("limit", message)
        .at(forwarding.conf.excerpt(place), "")
        .help("each ID of a range becomes a group: name only those that are in use"))
}

/// The error has a device that gets two copies, and the statement that sends the second.
fn flood(forwarding: &Forwarding, sender: Device, id: u16) -> Result<Flood, (Device, Place)> {
    let fabric = forwarding.fabric;
    let mut channels = Vec::from_iter(forwarding.start(sender));
    let mut is_reached = vec![false; fabric.device_count()];
    is_reached[sender.index()] = true;
    channels.iter().for_each(|&start| is_reached[fabric.head(start).device.index()] = true);
    let mut first_place = None;
    let mut done = 0;
    while let Some(&input) = channels.get(done) {
        done += 1;
        let Some((decision, place)) = forwarding.decide(input, id) else { continue };
        first_place.get_or_insert(place);
        let is_taken = |&exit: &Channel| match decision {
            Decision::Forward(only) => exit == only,
            Decision::Copy(_, ports) => ports.contains(fabric.tail(exit).port),
            Decision::Unlinked(_) | Decision::Drop => false,
        };
        for exit in fabric.outputs(fabric.head(input).device).filter(is_taken) {
            let device = fabric.head(exit).device;
            if std::mem::replace(&mut is_reached[device.index()], true) {
                return Err((device, place));
            }
            channels.push(exit);
        }
    }
    let receivers = fabric.endpoints().filter(|&it| it != sender && is_reached[it.index()]);
    let (receivers, place) = (receivers.collect(), first_place.unwrap_or_default());
    Ok(Flood { sender, channels: without_dead_ends(fabric, channels), receivers, place })
}

fn without_dead_ends(fabric: &Fabric, mut channels: Vec<Channel>) -> Vec<Channel> {
    let mut is_useful: Vec<bool> = fabric.devices().map(|it| !fabric.is_switch(it)).collect();
    for &channel in channels.iter().rev() {
        is_useful[fabric.tail(channel).device.index()] |=
            is_useful[fabric.head(channel).device.index()];
    }
    channels.retain(|&channel| is_useful[fabric.head(channel).device.index()]);
    channels
}

/// A group has one list of members, so take the list that suits most senders, and the
/// shortest such. A sender may be a member without getting its own packet.
fn likeliest_members(floods: &[Flood]) -> Option<Vec<Device>> {
    let mut candidates = BTreeSet::new();
    for Flood { sender, receivers, .. } in floods {
        let mut with_sender = receivers.clone();
        with_sender.insert(receivers.partition_point(|it| it < sender), *sender);
        candidates.extend([receivers.clone(), with_sender]);
    }
    candidates.into_iter().min_by_key(|members| {
        (Reverse(floods.iter().filter(|flood| flood.serves(members)).count()), members.len())
    })
}

impl Flood {
    fn serves(&self, members: &[Device]) -> bool {
        let others = members.len() - usize::from(members.binary_search(&self.sender).is_ok());
        others == self.receivers.len()
            && members.iter().filter(|&&member| member != self.sender).eq(&self.receivers)
    }
}
