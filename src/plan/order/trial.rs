//! Trying one write on the tables.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;

use super::{Change, Orderer, WriteStrategy};
use crate::chip::{Network, Setting, Value};
use crate::fabric::{Channel, Device, Port};
use crate::plan::traffic::{Multicast, add_path, delivery};

/// An input of the written switch, and an ID whose packets it now sends elsewhere.
type Turned = (Channel, u16);

impl Orderer<'_, '_> {
    pub(super) fn network(&self) -> Network<'_> {
        Network { images: &self.images, ..self.goal.network() }
    }

    /// Makes the write if it is safe. Most chips change a mask in two steps, so then each step
    /// has to be: first add ports and later remove others, or the other way round.
    pub(super) fn try_write(
        &mut self,
        switch: Device,
        setting: Setting,
        copy: Option<Port>,
        value: Value,
        strategy: WriteStrategy,
    ) -> bool {
        let (chip, now) = (&self.goal.chips[switch.index()], &self.images[switch.index()]);
        if !chip.is_ready_for(now, &self.goal.images[switch.index()], setting, copy) {
            return false;
        }
        let mut steps = vec![value];
        if let (Setting::Mask(_), Some(new), false) =
            (setting, value.ports(), chip.replaces_masks_whole())
        {
            let cell = now.cell(setting);
            if copy.is_none() && !cell.exceptions.is_empty() {
                return false;
            }
            let old = cell.get(copy.unwrap_or_default()).and_then(Value::ports).unwrap_or(new);
            if ![old, new].contains(&old.union(new)) {
                steps = [old.union(new), old.intersection(new)].map(Value::Ports).into();
            }
        }
        let step =
            steps.into_iter().find(|&step| self.attempt(switch, setting, copy, step, strategy));
        step.is_some_and(|step| {
            step == value || self.attempt(switch, setting, copy, value, strategy)
        })
    }

    fn attempt(
        &mut self,
        switch: Device,
        setting: Setting,
        copy: Option<Port>,
        value: Value,
        strategy: WriteStrategy,
    ) -> bool {
        let (fabric, chip) = (self.goal.fabric, &self.goal.chips[switch.index()]);
        let inputs = fabric.outputs(switch).map(Channel::reverse);
        let inputs = inputs.filter(|&it| copy.is_none_or(|port| fabric.head(it).port == port));
        let ids = chip.ids_that_may_use(setting, &self.traffic.unicast);
        let exits: Vec<(Turned, Option<Channel>)> = inputs
            .flat_map(|input| ids.iter().map(move |&id| (input, id)))
            .map(|(input, id)| ((input, id), self.network().next(input, id)))
            .collect();
        let touches = |it: &Multicast| chip.may_use(setting, it.id);
        let streams: Vec<usize> = (0..self.traffic.multicast.len())
            .filter(|&at| touches(&self.traffic.multicast[at]))
            .collect();
        let image = &mut self.images[switch.index()];
        let is_free = exits.is_empty() && streams.is_empty();
        let (cell, whole) = (
            image.cell(setting),
            (!is_free && chip.has_side_effects(setting)).then(|| image.clone()),
        );
        chip.record(image, setting, copy, Some(value));

        let is_turned = |&((input, id), exit): &(Turned, Option<Channel>)| {
            self.network().next(input, id) != exit
        };
        let turned: Vec<Turned> = exits.into_iter().filter(is_turned).map(|(it, _)| it).collect();
        let is_meant = |input: Channel| {
            self.goal.images[switch.index()]
                .get(setting, fabric.head(input).port)
                .is_none_or(|it| it == value)
        };
        let is_safe = |&(input, id): &Turned| {
            let inbound = &self.traffic.unicast[&id];
            let is_final =
                |&[held, next]: &[Channel; 2]| self.goal.network().next(held, id) == Some(next);
            let arrives = self.onward(input, id).is_some_and(|path| {
                strategy > WriteStrategy::Settle || path.array_windows().all(is_final)
            });
            (arrives && is_meant(input))
                || !self.is_fed(input, id, &inbound.held[self.priority as usize])
        };
        let is_whole = |&at: &usize| self.is_whole(&self.traffic.multicast[at]);
        if strategy != WriteStrategy::Force
            && !(turned.iter().all(is_safe) && streams.iter().all(is_whole))
        {
            match whole {
                Some(whole) => self.images[switch.index()] = whole,
                None => drop(self.images[switch.index()].cells.insert(setting, cell)),
            }
            return false;
        }
        if strategy == WriteStrategy::Force {
            let cause = format!(
                "writing `{}` of `{}`",
                chip.assignment(setting, copy, value),
                fabric.name(switch)
            );
            self.let_go(&turned, &cause);
        }
        self.add_dependencies(&turned, setting, switch);
        self.changes.push(Change::Write { switch, setting, copy, value });
        true
    }

    /// The rest of the path, if it ends where it should.
    fn onward(&self, input: Channel, id: u16) -> Option<Vec<Channel>> {
        let destination = self.traffic.unicast[&id].destination;
        delivery(self.network(), |it| self.is_open[it.link()], (input, id), destination)
    }

    /// Whether packets that start on one of `starts` get to `input`.
    fn is_fed(&self, input: Channel, id: u16, starts: &FixedBitSet) -> bool {
        let fabric = self.goal.fabric;
        let (mut pending, mut seen) = (vec![input], BTreeSet::from([input]));
        while let Some(channel) = pending.pop() {
            let from = fabric.tail(channel).device;
            if starts.contains(channel.index()) {
                return true;
            }
            for feeder in fabric.onward(from).map(Channel::reverse) {
                if self.network().next(feeder, id) == Some(channel) && seen.insert(feeder) {
                    pending.push(feeder);
                }
            }
        }
        false
    }

    /// A member may get two copies while a tree moves, but never none.
    fn is_whole(&self, stream: &Multicast) -> bool {
        let spread = self.network().spread(stream.first, stream.id, |it| self.is_open[it.link()]);
        !spread.has_loop() && stream.receivers.iter().all(|it| spread.copies.contains_key(it))
    }

    /// Stops holding the streams that a forced write has broken.
    fn let_go(&mut self, turned: &[Turned], cause: &str) {
        let fabric = self.goal.fabric;
        let source = |first: Channel| fabric.name(fabric.tail(first).device);
        for id in turned.iter().map(|&(_, id)| id).collect::<BTreeSet<u16>>() {
            let held = self.traffic.unicast[&id].held[self.priority as usize]
                .ones()
                .map(|it| Channel(it as u32));
            let broken: Vec<Channel> =
                held.filter(|&first| self.onward(first, id).is_none()).collect();
            let Some(inbound) = self.traffic.unicast.get_mut(&id) else { continue };
            for first in broken {
                inbound.held.iter_mut().for_each(|held| held.remove(first.index()));
                let (from, to) = (source(first), fabric.name(inbound.destination));
                self.loss.get_or_insert_with(|| format!("{cause} cuts off {from} -> {to}"));
            }
        }
        let (whole, broken): (Vec<Multicast>, Vec<Multicast>) =
            std::mem::take(&mut self.traffic.multicast)
                .into_iter()
                .partition(|it| self.is_whole(it));
        self.traffic.multicast = whole;
        if let Some(Multicast { first, id, .. }) = broken.first() {
            let (id, from) = (fabric.width.show(*id), source(*first));
            self.loss.get_or_insert_with(|| format!("{cause} breaks multicast {id} from {from}"));
        }
    }

    fn add_dependencies(&mut self, turned: &[Turned], setting: Setting, switch: Device) {
        for &(input, id) in turned {
            if let Some(path) = self.onward(input, id)
                && self.is_fed(input, id, &self.traffic.unicast[&id].counted)
            {
                add_path(&mut self.traffic.dependencies, &path);
            }
        }
        let chip = &self.goal.chips[switch.index()];
        let streams = self.traffic.multicast.iter().filter(|it| chip.may_use(setting, it.id));
        let spreads =
            streams.map(|it| self.network().spread(it.first, it.id, |it| self.is_open[it.link()]));
        for spread in spreads.collect::<Vec<_>>() {
            spread.turns().for_each(|(held, next)| self.traffic.dependencies.add(held, next));
        }
    }
}
