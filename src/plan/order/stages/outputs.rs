//! Making one input send one ID to any ports, also to ones that neither the old nor the new routes use.

use super::Turn;
use crate::chip::{Setting, Value};
use crate::fabric::{Channel, Device, MulticastLookup, Port, PortSet};
use crate::plan::order::masks::users_of_mask;
use crate::plan::order::{Candidate, Orderer, WriteStrategy};

impl Orderer<'_, '_> {
    /// Whether all inputs of a switch treat an ID alike.
    pub(in crate::plan::order) fn is_shared(&self, switch: Device, id: u16) -> bool {
        let chip = &self.goal.chips[switch.index()];
        let is_group = !self.traffic.unicast.contains_key(&id);
        !self.goal.fabric.switch(switch).per_port_tables
            || chip.inputs_share_table()
            || is_group && !chip.facts.has_per_port_masks
    }

    /// Makes packets on the first channel take the second. A group keeps its other outputs there,
    /// unless no copy gets that far yet.
    pub(super) fn add_output(&mut self, (held, next): Turn, id: u16) -> bool {
        let fabric = self.goal.fabric;
        let (switch, now) = (fabric.head(held).device, self.ports_after(held, id));
        let mut ports = PortSet::from_iter([fabric.tail(next).port]);
        if !self.traffic.unicast.contains_key(&id) {
            let is_shared = self.is_shared(switch, id);
            let gets_here =
                |&(_, it): &Turn| it == held || is_shared && fabric.head(it).device == switch;
            if !fabric.joins_switches(held) || self.steps_in_use(id).iter().any(gets_here) {
                ports = ports.union(now);
            }
        }
        self.set_outputs(held, id, ports)
    }

    pub(super) fn remove_output(&mut self, (held, next): Turn, id: u16) -> bool {
        let ports = self.ports_after(held, id).without(self.goal.fabric.tail(next).port);
        self.set_outputs(held, id, ports)
    }

    /// Takes out of the trees the steps that neither a member nor the goal needs.
    pub(super) fn prune_trees(&mut self) -> bool {
        self.group_ids().into_iter().for_each(|id| self.prune_tree(id));
        self.keep_detours()
    }

    pub(super) fn prune_tree(&mut self, id: u16) {
        let mut steps = self.steps_in_use(id);
        let mut done = 0;
        while let Some(&(held, next)) = steps.get(done) {
            let is_final = self.goal.network().outputs(held, id).any(|it| it == next);
            if !is_final && self.all_or_nothing(&mut |this| this.remove_output((held, next), id)) {
                steps = self.steps_in_use(id);
            } else {
                done += 1;
            }
        }
    }

    /// Adds the steps of a new tree beside those of the old one, so that members can change over
    /// one by one. It stops after one group, to keep the time of double copies short.
    pub(super) fn grow_trees(&mut self) -> bool {
        self.group_ids().into_iter().any(|id| {
            let steps =
                self.copy_steps(self.goal.network(), id, self.senders(id).collect(), &|_| true);
            for (held, next) in steps.into_iter().rev() {
                let (mut ports, port) =
                    (self.ports_after(held, id), self.goal.fabric.tail(next).port);
                if !ports.contains(port) {
                    ports.insert(port);
                    self.all_or_nothing(&mut |this| this.set_outputs(held, id, ports));
                }
            }
            self.keep_detours()
        })
    }

    /// Sends an ID from `input` to exactly these ports, if that is safe. Where copies arrive, the
    /// callers only add ports or only remove them, so a mask that takes several writes is safe too.
    fn set_outputs(&mut self, input: Channel, id: u16, mut ports: PortSet) -> bool {
        if self.ports_after(input, id) == ports {
            return true;
        }
        let end = self.goal.fabric.head(input);
        let (chip, image) =
            (&self.goal.chips[end.device.index()], &self.images[end.device.index()]);
        let Ok(decision) = chip.lookup_onward(image, end.port, id) else { return false };
        let inlet = Inlet {
            switch: end.device,
            input: end.port,
            is_shared: self.is_shared(end.device, id),
        };
        let is_in_table = decision.entry.is_route_entry();
        if let Setting::Mask(mask) = decision.decider {
            // A mask for all inputs keeps this input's own port, for the copies that go the other way.
            let old = image.ports(decision.decider, end.port).unwrap_or_default();
            if inlet.is_shared && old.contains(end.port) {
                ports.insert(end.port);
            }
            if users_of_mask(image, mask, end.port).count() == 1
                && (ports.len() > 1 || !is_in_table)
            {
                return self.write_for_now(inlet, decision.decider, Value::Ports(ports));
            }
        }
        if is_in_table && ports.len() <= 1 {
            let value = ports.iter().next().map_or(chip.blank_entry(), Value::Port);
            return self.write_for_now(inlet, decision.entry, value);
        }
        let Some(mask) = self.free_mask(inlet) else { return false };
        let (user, value) = match chip.facts.multicast {
            MulticastLookup::RouteEntry => (decision.entry, Value::Mask(mask)),
            MulticastLookup::Association => (Setting::Association(id), Value::Mask(mask)),
            MulticastLookup::IdRegister => (Setting::GroupId(mask), Value::Id(id)),
        };
        self.write_for_now(inlet, Setting::Mask(mask), Value::Ports(ports))
            && self.write_for_now(inlet, user, value)
    }

    /// A mask that nothing uses now, and if possible one that the goal has no use for either.
    fn free_mask(&self, inlet: Inlet) -> Option<u16> {
        let at = inlet.switch.index();
        let chip = &self.goal.chips[at];
        let inputs = || chip.copies_in_use(Setting::Mask(0), inlet.copy());
        let is_unused =
            |image, mask| inputs().all(|it| users_of_mask(image, mask, it).next().is_none());
        let mut free = (0..chip.mask_count).rev().filter(|&mask| is_unused(&self.images[at], mask));
        free.clone().find(|&mask| is_unused(&self.goal.images[at], mask)).or_else(|| free.next())
    }

    /// Makes a temporary write, if it is safe. Except for a mask, the goal must have a value for the
    /// setting, which replaces it in the end.
    fn write_for_now(&mut self, inlet: Inlet, setting: Setting, value: Value) -> bool {
        let Inlet { switch, input, .. } = inlet;
        let (chip, wanted) = (&self.goal.chips[switch.index()], &self.goal.images[switch.index()]);
        let copy = inlet.copy().and(chip.copy_for(setting, input));
        let write = Candidate { switch, setting, copy, value };
        let before = self.images[switch.index()].clone();
        let is_undone = matches!(setting, Setting::Mask(_)) || wanted.get(setting, input).is_some();
        let is_made = is_undone
            && self.stages().may_write[switch.index()]
            && !matches!(setting, Setting::Default | Setting::Mode)
            && chip.is_ready_for(&before, wanted, setting, copy)
            && !self.makes_rival_claims(write)
            && self.attempt(write, WriteStrategy::Detour);
        if is_made {
            self.stages().replaced.push((switch, before));
        }
        is_made
    }
}

/// The input of a switch that a write is for.
#[derive(Clone, Copy)]
struct Inlet {
    switch: Device,
    input: Port,
    /// The write is to serve all inputs.
    is_shared: bool,
}

impl Inlet {
    fn copy(self) -> Option<Port> {
        (!self.is_shared).then_some(self.input)
    }
}
