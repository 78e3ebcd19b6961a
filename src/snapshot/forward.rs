//! What becomes of a packet in a snapshot, and why.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::chip::{Setting, Value};
use crate::device::Condition;
use crate::fabric::{Channel, Device, End, Port};
use crate::live::Gap;
use crate::snapshot::Snapshot;
use crate::tables::Action;

/// Copies can double at every switch. Two show that there are too many.
const MOST_CROSSINGS: u8 = 2;

/// Why a packet goes no further. The devices are switches, unless a port is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    Dropped(Device),
    /// By the RXS route filter.
    Filtered(Device),
    Undefined(Device, Value),
    /// The entry names the port that the packet came in by.
    Reflected(End),
    NoLink(End),
    Barred(End, Condition),
    Absent(Device),
    /// The snapshot does not say.
    Unknown(Device),
}

/// Where one copy of a packet goes over one link.
#[derive(Clone, Debug)]
pub(super) struct Crossing {
    pub channel: Channel,
    /// The place of the crossing that fed it.
    pub parent: Option<usize>,
    /// Why this copy, or those made of it at the far end, went no further.
    pub losses: Vec<Loss>,
    /// It has crossed this channel before.
    pub loops: bool,
}

/// All the copies of one packet, depth first.
#[derive(Clone, Debug, Default)]
pub(super) struct Spread {
    pub crossings: Vec<Crossing>,
    pub copies: BTreeMap<Device, u32>,
}

impl Snapshot {
    /// What keeps a data packet from crossing a channel.
    pub(super) fn barrier(&self, channel: Channel) -> Option<Loss> {
        let (from, to) = (self.fabric.tail(channel), self.fabric.head(channel));
        let at = |end: End, harmless: Condition| {
            let condition = self.inventory.ports.get(&end).filter(|&&it| it != harmless);
            condition.map(|&condition| Loss::Barred(end, condition))
        };
        let is_absent = self.inventory.gaps.get(&to.device) == Some(&Gap::Absent);
        (at(from, Condition::InputOff).or(at(to, Condition::OutputOff)))
            .or(is_absent.then_some(Loss::Absent(to.device)))
    }

    /// What the switch at the end of `input` does; never a drop.
    pub(super) fn decide(&self, input: Channel, id: u16) -> Result<Action, Loss> {
        let End { device, port } = self.fabric.head(input);
        let (chip, image) = (&self.chips[device.index()], &self.images[device.index()]);
        let decision = chip.lookup(image, port, id).map_err(|_| Loss::Unknown(device))?;
        if decision.action != Action::Drop {
            return Ok(decision.action);
        }
        Err(match image.get(decision.decider, port) {
            _ if decision.decider == Setting::Filter => Loss::Filtered(device),
            Some(value @ (Value::Raw(_) | Value::Flat)) => Loss::Undefined(device, value),
            _ => Loss::Dropped(device),
        })
    }

    /// The channel from one of the outputs of `action`.
    pub(super) fn exit(&self, input: Channel, action: Action, port: Port) -> Result<Channel, Loss> {
        let entrance = self.fabric.head(input);
        if action == Action::Forward(entrance.port) {
            return Err(Loss::Reflected(entrance));
        }
        self.fabric
            .channel_from(entrance.device, port)
            .ok_or(Loss::NoLink(End { port, ..entrance }))
    }

    pub(super) fn spread(&self, first: Channel, id: u16) -> Spread {
        let mut spread = Spread::default();
        let mut counts: FxHashMap<Channel, u8> = FxHashMap::default();
        let mut pending = vec![(first, None)];
        while let Some((channel, parent)) = pending.pop() {
            let count = counts.entry(channel).or_default();
            let loops = *count > 0 && spread.upstream(parent).any(|it| it == channel);
            if *count == MOST_CROSSINGS && !loops {
                continue;
            }
            *count += u8::from(!loops);
            let (place, device) = (spread.crossings.len(), self.fabric.head(channel).device);
            let mut losses = Vec::from_iter(self.barrier(channel));
            if losses.is_empty() && !self.fabric.is_switch(device) {
                *spread.copies.entry(device).or_default() += 1;
            } else if losses.is_empty() && !loops {
                let exits: Vec<Result<Channel, Loss>> = match self.decide(channel, id) {
                    Ok(it) => {
                        it.outputs().iter().map(|port| self.exit(channel, it, port)).collect()
                    }
                    Err(loss) => vec![Err(loss)],
                };
                losses.extend(exits.iter().filter_map(|exit| exit.err()));
                pending.extend(exits.into_iter().rev().flatten().map(|next| (next, Some(place))));
            }
            spread.crossings.push(Crossing { channel, parent, losses, loops });
        }
        spread
    }

    /// The rest of a sentence about a packet for `id`.
    pub(super) fn explain(&self, loss: Loss, id: &str) -> String {
        let name = |device: Device| self.fabric.name(device);
        match loss {
            Loss::Dropped(switch) => format!("`{}` drops {id}", name(switch)),
            Loss::Filtered(switch) => {
                format!("the route filter of `{}` bars the output for {id}", name(switch))
            }
            Loss::Undefined(switch, value) => {
                format!("what `{}` does with {id} is undefined ({value})", name(switch))
            }
            Loss::Reflected(End { device, port }) => {
                format!("`{}` sends {id} back out of port {port}, where it came in", name(device))
            }
            Loss::NoLink(End { device, port }) => {
                format!("`{}` sends {id} to port {port}, which has no link", name(device))
            }
            Loss::Barred(End { device, port }, condition) => {
                format!("port {port} of `{}` {}", name(device), condition.predicate())
            }
            Loss::Absent(device) => format!("`{}` is absent", name(device)),
            Loss::Unknown(switch) => format!("what `{}` does with {id} is not known", name(switch)),
        }
    }
}

impl Spread {
    /// The channels from a crossing back to the sender.
    pub fn upstream(&self, place: Option<usize>) -> impl Iterator<Item = Channel> + '_ {
        let places = std::iter::successors(place, |&it| self.crossings[it].parent);
        places.map(|it| self.crossings[it].channel)
    }

    pub fn losses(&self) -> impl Iterator<Item = Loss> + '_ {
        self.crossings.iter().flat_map(|it| it.losses.iter().copied())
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
        self.crossings
            .iter()
            .filter_map(|it| Some((self.crossings[it.parent?].channel, it.channel)))
    }
}
