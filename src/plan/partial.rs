//! Judging a change to some switches by what the whole fabric does afterwards.

use std::collections::BTreeSet;

use super::traffic::delivery;
use super::{Goal, RunningState};
use crate::chip::Network;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device};
use crate::scheme::Dependencies;
use crate::text::counted;

const REMEDY: &str = "the other switches do not hold these routes; give the routes that they run with --routes, or leave out --switch to write them all";

/// Refuses a change that would break a working flow, or bring a deadlock or a loop. If the fabric
/// would still fall short of `intended`, the result is the error to report afterwards.
pub(crate) fn judge_partial_change(
    before: &RunningState<'_>,
    after: &RunningState<'_>,
    intended: &Goal<'_>,
) -> Result<Option<Diagnostic>> {
    let fabric = intended.fabric;
    let refuse = |code: &'static str, cause: String| {
        Err(Diagnostic::error(code, cause).help(REMEDY).into_verdict())
    };
    let (mut mixed, mut planned) = (Dependencies::new(fabric), Dependencies::new(fabric));
    let mut missing: Vec<String> = Vec::new();
    for (source, (id, destination)) in
        fabric.endpoints().flat_map(|it| fabric.unicast_ids().map(move |to| (it, to)))
    {
        let path_in = |state: &RunningState<'_>, first: Channel| match id == fabric.id(destination)
        {
            true => state.path(first, destination),
            false => state.path_by_id((first, id), destination),
        };
        let is_data = |first: &Channel| {
            source != destination && !intended.replies_only.contains(&(*first, id))
        };
        let wanted: Vec<Channel> = (fabric.outputs(source).filter(is_data))
            .filter(|&first| {
                let path = delivery(
                    intended.network(),
                    |it| !intended.outage.cuts(it),
                    (first, id),
                    destination,
                );
                path.inspect(|path| planned.add_path(path)).is_some()
            })
            .collect();
        if wanted.is_empty() {
            continue;
        }
        let paths: Vec<Vec<Channel>> =
            fabric.outputs(source).filter_map(|it| path_in(after, it)).collect();
        paths.iter().filter(|path| is_data(&path[0])).for_each(|path| mixed.add_path(path));
        let works = |first: Channel| paths.iter().any(|path| path[0] == first);
        let is_lost = |first: Channel| !works(first) && path_in(before, first).is_some();
        let pair = || format!("{} -> {}", fabric.name(source), fabric.name(destination));
        if !wanted.iter().all(|&it| works(it)) && fabric.outputs(source).any(is_lost) {
            return refuse(
                "cuts-off",
                format!("writing this switch alone would cut off {}", pair()),
            );
        }
        if paths.is_empty() || after.ids[fabric.endpoint_index(source)].is_none() {
            missing.push(pair());
        }
    }
    for (group, sender) in
        fabric.groups.iter().flat_map(|it| it.senders.iter().map(move |&from| (it.id, from)))
    {
        let receivers =
            |network, is_open: &dyn Fn(Channel) -> bool, turns: &mut Dependencies<'_>| {
                let mut all: BTreeSet<Device> = BTreeSet::new();
                for first in fabric.outputs(sender) {
                    let spread = Network::spread(network, first, group, is_open);
                    spread.turns().for_each(|(held, next)| turns.add(held, next));
                    all.extend(spread.receivers());
                }
                all
            };
        let wanted = receivers(intended.network(), &|it| !intended.outage.cuts(it), &mut planned);
        let now = receivers(
            before.network,
            &|it| before.carries[it.link()],
            &mut Dependencies::new(fabric),
        );
        let then = receivers(after.network, &|it| after.carries[it.link()], &mut mixed);
        for member in wanted.symmetric_difference(&then) {
            let (id, from, to) =
                (fabric.width.show(group), fabric.name(sender), fabric.name(*member));
            let stream = format!("multicast {id} from {from} to {to}");
            if now.contains(member) == wanted.contains(member) {
                return refuse(
                    "cuts-off",
                    format!("writing this switch alone would break {stream}"),
                );
            }
            missing.push(stream);
        }
    }
    if !mixed.cycles().is_empty() && planned.cycles().is_empty() {
        return refuse(
            "deadlock",
            "this switch's routes and those of the others can deadlock together".to_owned(),
        );
    }
    if let Some((first, id)) = after.network.looping_id() {
        let (from, id) = (fabric.channel_name(first), fabric.width.show(id));
        let cause = format!("a packet from `{from}` to {id} would circle for ever");
        if before.network.looping_id().is_none() {
            return refuse("loop", cause);
        }
        return Ok(Some(Diagnostic::error("loop", cause).help(REMEDY)));
    }
    Ok(missing.first().map(|first| {
        let cause =
            format!("{} cannot be delivered, such as {first}", counted(missing.len(), "flow"));
        Diagnostic::error("undelivered", cause).help(REMEDY)
    }))
}
