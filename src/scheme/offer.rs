//! A route to put in the place of one that conflicts.

use std::collections::VecDeque;

use super::rules::{MOST_CHANNELS, Pair};
use crate::fabric::{Channel, Fabric};

/// A route for a pair that has none, as close to `wanted` as the other routes to its
/// destination allow. `forced` gives the channel by which those leave after an input.
pub(super) fn offer(
    fabric: &Fabric,
    pair: Pair,
    wanted: &[Channel],
    forced: impl Fn(Channel) -> Option<Channel>,
) -> Option<Vec<Channel>> {
    Some(joining_the_others(fabric, wanted, &forced))
        .filter(|path| path.len() <= MOST_CHANNELS)
        .or_else(|| shortest(fabric, pair, &forced))
        .filter(|path| path.len() <= MOST_CHANNELS)
}

/// Follows `wanted` until it depends on another route, and that route from there.
fn joining_the_others(
    fabric: &Fabric,
    wanted: &[Channel],
    forced: impl Fn(Channel) -> Option<Channel>,
) -> Vec<Channel> {
    let Some(last_own) = wanted.iter().position(|&input| forced(input).is_some()) else {
        return wanted.to_vec();
    };
    let shared: Vec<Channel> =
        std::iter::successors(forced(wanted[last_own]), |&input| forced(input)).collect();
    // The other route may go on through a type B switch that ours has crossed: join it there.
    let exit_after = |input: Channel| {
        shared.iter().position(|&it| fabric.tail(it).device == fabric.head(input).device)
    };
    let (own, joined) =
        (0..last_own).find_map(|at| Some((at, exit_after(wanted[at])?))).unwrap_or((last_own, 0));
    [&wanted[..=own], &shared[joined..]].concat()
}

/// A shortest walk crosses no switch twice: where it has a choice it could leave at once, and
/// where it has none it is on a route already.
fn shortest(
    fabric: &Fabric,
    pair: Pair,
    forced: impl Fn(Channel) -> Option<Channel>,
) -> Option<Vec<Channel>> {
    let mut came_from: Vec<Option<Channel>> = vec![None; fabric.channel_count()];
    let mut pending: VecDeque<Channel> = fabric.outputs(pair.source).collect();
    while let Some(input) = pending.pop_front() {
        let device = fabric.head(input).device;
        if device == pair.destination {
            let mut path: Vec<Channel> =
                std::iter::successors(Some(input), |it| came_from[it.index()]).collect();
            path.reverse();
            return Some(path);
        }
        if !fabric.relays(device) || device == pair.source {
            continue;
        }
        let only = forced(input);
        for next in fabric.outputs(device).filter(|&next| only.is_none_or(|only| only == next)) {
            if came_from[next.index()].is_none() {
                came_from[next.index()] = Some(input);
                pending.push_back(next);
            }
        }
    }
    None
}
