//! What becomes of IDs that belong to no endpoint.

use std::collections::BTreeSet;

use super::forwarding::{Decision, Forwarding};
use super::remarks::Remarks;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device};
use crate::text::counted;

/// Packets that go round for ever, and hold up all other traffic on those links.
pub(super) fn loops(forwarding: &Forwarding) -> Vec<Diagnostic> {
    let fabric = forwarding.fabric;
    let taken: BTreeSet<u16> = fabric.endpoints().map(|endpoint| fabric.id(endpoint)).collect();
    let mut remarks = Remarks::on("ID");
    for id in (0..=fabric.width.all_ones()).filter(|id| !taken.contains(id)) {
        let victims = looping_sources(forwarding, id);
        let Some(&source) = victims.first() else { continue };
        let journey = forwarding.follow(source, id);
        let Some((again, path)) = journey.path.split_last() else { continue };
        let start = path.iter().position(|channel| channel == again).unwrap_or(0);
        let cycle: BTreeSet<Channel> = path[start..].iter().copied().collect();
        remarks.add(cycle, || {
            let names: Vec<String> =
                journey.path[start..].iter().map(|&it| fabric.channel_name(it)).collect();
            let (id, from) = (fabric.width.show(id), counted(victims.len(), "endpoint"));
            let message = format!("ID {id} from {from} loops round {}", names.join(" -> "));
            Diagnostic::warning("forwarding-loop", message)
                .at(journey.causes.last().map(|&place| forwarding.conf.excerpt(place)), "")
                .help("this is a fault of the old file only, as the imported fabric drops this ID; for the daemon, route it to DROP")
        });
    }
    remarks.finish()
}

/// Visits each channel once, since 16 bits make many IDs to try.
fn looping_sources(forwarding: &Forwarding, id: u16) -> Vec<Device> {
    let fabric = forwarding.fabric;
    let mut first_user: Vec<Option<Device>> = vec![None; fabric.channel_count()];
    let mut victims = Vec::new();
    for source in fabric.endpoints() {
        let next = |&input: &Channel| match forwarding.decide(input, id)? {
            (Decision::Forward(next), _) => Some(next),
            _ => None,
        };
        let met = std::iter::successors(forwarding.start(source), next).find_map(|channel| {
            let earlier = first_user[channel.index()];
            first_user[channel.index()].get_or_insert(source);
            earlier
        });
        if met.is_some_and(|user| user == source || victims.binary_search(&user).is_ok()) {
            victims.push(source);
        }
    }
    victims
}

/// The daemon reaches switches by hop count, but other software may use their IDs.
pub(super) fn unreachable_switches(forwarding: &Forwarding) -> Option<Diagnostic> {
    let fabric = forwarding.fabric;
    let (mut notes, mut missed) = (Vec::new(), 0);
    for (switch, declaration, _) in forwarding.switches() {
        let id = declaration.ids[fabric.width].and_then(|(id, _)| u16::try_from(id).ok());
        let Some(id) = id.filter(|&id| id <= fabric.width.all_ones()) else { continue };
        let enters = |channel: &Channel| fabric.head(*channel).device == switch;
        let misses = |&source: &Device| !forwarding.follow(source, id).path.iter().any(enters);
        let count = fabric.endpoints().filter(misses).count();
        if count > 0 {
            let (id, name) = (fabric.width.show(id), fabric.name(switch));
            notes.push(format!(
                "ID {id} does not reach `{name}` from {}",
                counted(count, "endpoint")
            ));
            missed += count;
        }
    }
    let pairs = fabric.endpoint_count() * fabric.switch_count();
    let message =
        format!("a switch's ID is unreachable for {missed} of {pairs} endpoint-switch pairs");
    let warning = Diagnostic::warning("unreachable-switch", message)
        .help("this is no fault unless other software uses those IDs; rioroute, like the daemon, reaches switches by hop count");
    (missed > 0).then(|| notes.into_iter().fold(warning, Diagnostic::note))
}
