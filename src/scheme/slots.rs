//! The places where routes to one destination must agree.

use super::Funnel;
use crate::fabric::{Channel, Device, Fabric, Port};

/// A choice of exit that is made once for each destination: by a source, by a type A switch,
/// or by one input of a type B switch. The first two are numbered as their devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot(pub u32);

impl Slot {
    pub fn of_source(source: Device) -> Self {
        Self(source.0)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(super) struct Slots<'f> {
    fabric: &'f Fabric,
    /// By channel: the slot that decides where its packets go next.
    after: Vec<Slot>,
    /// The inputs of type B switches, switch by switch. Their slots follow those of the devices.
    inputs: Vec<Channel>,
    /// The forwarding endpoints. Each has a slot for what it passes on, and those come last.
    forwarders: Vec<Device>,
}

impl<'f> Slots<'f> {
    pub fn new(fabric: &'f Fabric) -> Self {
        let mut after: Vec<Slot> =
            fabric.channels().map(|channel| Slot(fabric.head(channel).device.0)).collect();
        let inputs: Vec<Channel> = (fabric.switches())
            .filter(|&switch| fabric.switch(switch).per_port_tables)
            .flat_map(|switch| fabric.inputs(switch))
            .collect();
        for (slot, input) in (fabric.device_count() as u32..).zip(&inputs) {
            after[input.index()] = Slot(slot);
        }
        let forwarders: Vec<Device> = fabric.forwarders().collect();
        for (slot, &forwarder) in ((fabric.device_count() + inputs.len()) as u32..).zip(&forwarders)
        {
            fabric.outputs(forwarder).for_each(|it| after[it.reverse().index()] = Slot(slot));
        }
        Self { fabric, after, inputs, forwarders }
    }

    pub fn count(&self) -> usize {
        self.fabric.device_count() + self.inputs.len() + self.forwarders.len()
    }

    pub fn after(&self, input: Channel) -> Slot {
        self.after[input.index()]
    }

    /// The slot that passes on the packets of `input`. There is none if it leads to an endpoint
    /// that does not forward.
    pub fn at_switch_after(&self, input: Channel) -> Option<Slot> {
        self.fabric.relays(self.fabric.head(input).device).then(|| self.after(input))
    }

    /// Each channel of a path, with the slot that chooses it.
    pub fn along<'a>(
        &'a self,
        source: Device,
        path: &'a [Channel],
    ) -> impl Iterator<Item = (Slot, Channel)> + 'a {
        let mut slot = Slot::of_source(source);
        path.iter()
            .map(move |&channel| (std::mem::replace(&mut slot, self.after(channel)), channel))
    }

    /// The funnel that makes these choices, whatever their order. A type B switch's usual exit
    /// is the one that most inputs take, and the lowest such port.
    pub fn funnel(&self, choices: impl Iterator<Item = (Slot, Port)>) -> Funnel {
        let fabric = self.fabric;
        let mut funnel = Funnel::empty(fabric);
        let mut exits: Vec<Option<Port>> = vec![None; self.inputs.len()];
        for (slot, port) in choices {
            match slot.index().checked_sub(fabric.device_count()) {
                Some(input) if input < exits.len() => exits[input] = Some(port),
                Some(beyond) => funnel.set_exit(self.forwarders[beyond - exits.len()], port),
                None if fabric.is_switch(Device(slot.0)) => funnel.set_exit(Device(slot.0), port),
                None => funnel.set_start(fabric, Device(slot.0), Some(port)),
            }
        }
        let used: Vec<(Channel, Port)> = self
            .inputs
            .iter()
            .zip(exits)
            .filter_map(|(&input, exit)| Some((input, exit?)))
            .collect();
        let switch_of = |&(input, _): &(Channel, Port)| fabric.head(input).device;
        let mut exceptions = Vec::new();
        for at_switch in used.chunk_by(|one, other| switch_of(one) == switch_of(other)) {
            let usual = commonest_exit(at_switch);
            funnel.set_exit(switch_of(&at_switch[0]), usual);
            exceptions.extend(at_switch.iter().filter(|&&(_, exit)| exit != usual));
        }
        exceptions.sort_unstable();
        exceptions.into_iter().for_each(|(input, exit)| funnel.set_exception(input, exit));
        funnel
    }
}

/// The exit that most inputs take, and of several such the lowest port. `choices` is not empty.
pub(crate) fn commonest_exit(choices: &[(Channel, Port)]) -> Port {
    let mut counts = [0u8; 256];
    let mut best = choices[0].1;
    for &(_, exit) in choices {
        counts[usize::from(exit)] += 1;
        if (counts[usize::from(exit)], best) > (counts[usize::from(best)], exit) {
            best = exit;
        }
    }
    best
}
