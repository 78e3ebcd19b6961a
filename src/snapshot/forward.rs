//! What becomes of a packet in a snapshot, and why.

use crate::chip::{self, Setting, Value};
use crate::device::Condition;
use crate::fabric::{Channel, Device, End, Port};
use crate::snapshot::Snapshot;
use crate::tables::Action;

/// Why a packet goes no further. The devices are switches, unless a port is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    Dropped(Device),
    /// The input's route filter bars the output.
    Filtered(Device),
    Undefined(Device, Value),
    /// It is sent back out of the port that it came in by, which no source promises to work.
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
            let condition = self
                .inventory
                .ports
                .get(&end)
                .filter(|it| ![harmless, Condition::MaintenanceOff].contains(it));
            condition.map(|&condition| Loss::Barred(end, condition))
        };
        (at(from, Condition::InputOff).or(at(to, Condition::OutputOff)))
            .or(self.lacks(to.device).then_some(Loss::Absent(to.device)))
    }

    /// What the switch or forwarding endpoint at the end of `input` does with an ID. A drop is an
    /// error.
    pub(super) fn decide(&self, input: Channel, id: u16) -> Result<Action, Loss> {
        let End { device, port } = self.fabric.head(input);
        if !self.fabric.is_switch(device) {
            let lost =
                self.forwarding.of(device).map_or(Loss::Unknown(device), |_| Loss::Dropped(device));
            return self
                .forwarding
                .find(device, id)
                .map(|it| Action::Forward(it.1.port))
                .ok_or(lost);
        }
        let (chip, image) = (&self.chips[device.index()], &self.images[device.index()]);
        let decision = chip.lookup(image, port, id).map_err(|_| Loss::Unknown(device))?;
        let is_unread = decision.entry == Setting::Mode
            || chip.hides(decision.decider)
            || self.unconfirmed_inputs[device.index()].contains(port);
        if is_unread {
            return Err(Loss::Unknown(device));
        } else if decision.action != Action::Drop {
            return Ok(decision.action);
        }
        Err(match image.get(decision.decider, port) {
            _ if decision.decider == Setting::Filter => Loss::Filtered(device),
            Some(value @ Value::Raw(_)) => Loss::Undefined(device, value),
            _ => Loss::Dropped(device),
        })
    }

    /// The channel that leaves by `port`, from the switch at the end of `input`.
    pub(super) fn exit(&self, input: Channel, port: Port) -> Result<Channel, Loss> {
        let device = self.fabric.head(input).device;
        self.fabric.channel_from(device, port).ok_or(Loss::NoLink(End { device, port }))
    }

    /// Follows all copies of a packet. One whose entry names its own input is followed back out,
    /// because no source says that a switch drops it.
    pub(super) fn spread(&self, first: Channel, id: u16) -> Spread {
        let exits = |input: Channel| match self.decide(input, id) {
            _ if self.keeps(self.fabric.head(input).device, id) => Vec::new(),
            Ok(action) => action.outputs().iter().map(|port| self.exit(input, port)).collect(),
            Err(loss) => vec![Err(loss)],
        };
        Spread::follow(&self.fabric, first, |channel| self.barrier(channel), exits)
    }

    /// Whether a packet ends at this device: at any endpoint, unless that forwards and the packet
    /// is neither for it nor for one of its groups.
    pub(super) fn keeps(&self, device: Device, id: u16) -> bool {
        let fabric = &self.fabric;
        let is_member =
            || fabric.groups.iter().any(|it| it.id == id && it.members.contains(&device));
        match fabric.is_forwarder(device) {
            true => fabric.ids(device).any(|own| own == id) || is_member(),
            false => !fabric.is_switch(device),
        }
    }

    /// Whether the switch at the end of `input` sends `id` straight back.
    pub(super) fn reflects(&self, input: Channel, id: u16) -> bool {
        let End { device, port } = self.fabric.head(input);
        !self.keeps(device, id) && self.decide(input, id) == Ok(Action::Forward(port))
    }

    /// A device on a packet's way that was not read well enough to be sure of it: a switch whose
    /// multicast registers may claim any ID, or an endpoint whose ID and state are not known.
    pub(super) fn unsure_device(&self, spread: &Spread) -> Option<Device> {
        let hides =
            |it: Device| self.chips.get(it.index()).is_some_and(|it| it.hides_shared_registers);
        let source = self.fabric.tail(spread.crossings[0].channel).device;
        let crossed = spread.crossings.iter().map(|it| self.fabric.head(it.channel).device);
        crossed.chain([source]).find(|&it| hides(it) || self.is_unread(it))
    }

    /// Why a packet for `id` is lost, as a clause.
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
