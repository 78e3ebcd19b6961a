//! What becomes of a packet in a snapshot, and why.

use crate::chip::{self, Setting, Value};
use crate::device::Condition;
use crate::fabric::{Channel, Device, End, Port};
use crate::live::Gap;
use crate::snapshot::Snapshot;
use crate::tables::Action;

/// Why a packet goes no further. The devices are switches, unless a port is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    Dropped(Device),
    /// The input's route filter bars the output.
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

pub(super) type Spread = chip::Spread<Loss>;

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
        let exits = |input: Channel| match self.decide(input, id) {
            Ok(action) => {
                action.outputs().iter().map(|port| self.exit(input, action, port)).collect()
            }
            Err(loss) => vec![Err(loss)],
        };
        Spread::follow(&self.fabric, first, |channel| self.barrier(channel), exits)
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
