//! Following every copy of one packet through a fabric.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::fabric::{Channel, Device, Fabric};

/// How often a channel is followed. Copies can double at every switch, and two are enough to show
/// that there are too many.
const MOST_CROSSINGS: u8 = 2;

/// Where all the copies of one packet go. `L` says why a copy is lost.
#[derive(Clone, Debug)]
pub(crate) struct Spread<L> {
    /// Depth first.
    pub crossings: Vec<Crossing<L>>,
    /// The endpoints that get the packet, with the number of copies.
    pub copies: BTreeMap<Device, u32>,
    /// The turns of the copies that were not followed, since two had gone that way before.
    surplus_turns: Vec<(Channel, Channel)>,
}

/// One copy of a packet on one link.
#[derive(Clone, Debug)]
pub(crate) struct Crossing<L> {
    pub channel: Channel,
    /// The position of the crossing that fed it.
    pub parent: Option<usize>,
    /// Why this copy, or those made of it at the far end, went no further.
    pub losses: Vec<L>,
    /// Whether this copy has crossed the channel before.
    pub loops: bool,
}

impl<L: Copy> Spread<L> {
    /// Follows a packet from `first` on. `barrier` says what stops it on a channel, and `exits`
    /// what the switch at the end of a channel does with it, by rising port. It gives nothing for a
    /// forwarding endpoint that keeps the packet.
    pub fn follow(
        fabric: &Fabric,
        first: Channel,
        barrier: impl Fn(Channel) -> Option<L>,
        exits: impl Fn(Channel) -> Vec<Result<Channel, L>>,
    ) -> Self {
        let mut spread =
            Self { crossings: Vec::new(), copies: BTreeMap::new(), surplus_turns: Vec::new() };
        let mut counts: FxHashMap<Channel, u8> = FxHashMap::default();
        let mut pending = vec![(first, None)];
        while let Some((channel, parent)) = pending.pop() {
            let count = counts.entry(channel).or_default();
            let loops = *count > 0 && spread.upstream(parent).any(|it| it == channel);
            if *count == MOST_CROSSINGS && !loops {
                let feeder = spread.upstream(parent).next();
                spread.surplus_turns.extend(feeder.map(|feeder| (feeder, channel)));
                continue;
            }
            *count += u8::from(!loops);
            let (position, device) = (spread.crossings.len(), fabric.head(channel).device);
            let mut losses = Vec::from_iter(barrier(channel));
            let is_taken = || {
                !fabric.is_switch(device) && (!fabric.relays(device) || exits(channel).is_empty())
            };
            if losses.is_empty() && is_taken() {
                *spread.copies.entry(device).or_default() += 1;
            } else if losses.is_empty() && !loops {
                let exits = exits(channel);
                losses.extend(exits.iter().filter_map(|exit| exit.err()));
                pending
                    .extend(exits.into_iter().rev().flatten().map(|next| (next, Some(position))));
            }
            spread.crossings.push(Crossing { channel, parent, losses, loops });
        }
        spread
    }

    /// The endpoints that get at least one copy.
    pub fn receivers(&self) -> impl Iterator<Item = Device> + '_ {
        self.copies.keys().copied()
    }

    pub fn losses(&self) -> impl Iterator<Item = L> + '_ {
        self.crossings.iter().flat_map(|it| it.losses.iter().copied())
    }

    pub fn has_loop(&self) -> bool {
        self.crossings.iter().any(|it| it.loops)
    }

    /// The channels of the first loop, in the order that they are crossed in.
    pub fn cycle(&self) -> Option<Vec<Channel>> {
        let again = self.crossings.iter().find(|it| it.loops)?;
        let others = self.upstream(again.parent).take_while(|&it| it != again.channel);
        let mut cycle: Vec<Channel> = others.chain([again.channel]).collect();
        cycle.reverse();
        Some(cycle)
    }

    /// Each channel, with one that it feeds.
    pub fn turns(&self) -> impl Iterator<Item = (Channel, Channel)> + '_ {
        let turn = |it: &Crossing<L>| Some((self.crossings[it.parent?].channel, it.channel));
        self.crossings.iter().filter_map(turn).chain(self.surplus_turns.iter().copied())
    }

    /// The channels from a crossing back to the sender.
    fn upstream(&self, position: Option<usize>) -> impl Iterator<Item = Channel> + '_ {
        let positions = std::iter::successors(position, |&it| self.crossings[it].parent);
        positions.map(|it| self.crossings[it].channel)
    }
}
