//! Trying one write on the tables.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;

use super::loops::Outputs;
use super::{Change, Orderer, WriteStrategy};
use crate::chip::{Network, Setting, Value};
use crate::fabric::{Channel, Device, Port};
use crate::plan::traffic::{Multicast, delivery};

/// An input of the written switch, and an ID whose packets it now sends elsewhere.
type Turned = (Channel, u16);

/// The channel that a packet goes on by, and whether that is in dispute.
type Exit = (Option<Channel>, bool);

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
        if !chip.is_ready_for(now, &self.goal.images[switch.index()], setting, copy)
            || self.makes_rival_claims(switch, setting, value)
            || strategy < WriteStrategy::Mix && self.mixes_groups(switch, setting, copy, value)
        {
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

    /// Makes one write, if it is safe.
    pub(super) fn attempt(
        &mut self,
        switch: Device,
        setting: Setting,
        copy: Option<Port>,
        value: Value,
        strategy: WriteStrategy,
    ) -> bool {
        let (fabric, chip) = (self.goal.fabric, &self.goal.chips[switch.index()]);
        let inputs = fabric.inputs(switch);
        let inputs = inputs.filter(|&it| copy.is_none_or(|port| fabric.head(it).port == port));
        let ids = chip.ids_that_may_use(setting, &self.traffic.unicast);
        let exits: Vec<(Turned, Exit)> = inputs
            .flat_map(|input| ids.iter().map(move |&id| (input, id)))
            .map(|(input, id)| ((input, id), self.exit(input, id)))
            .collect();
        let outputs = self.outputs_under(switch, setting, copy);
        let image = &mut self.images[switch.index()];
        let (cell, doubt) = (image.cell(setting), image.doubt.clone());
        let whole = chip.has_side_effects(setting).then(|| image.clone());
        chip.record(image, setting, copy, Some(value));

        let is_turned = |&((input, id), exit): &(Turned, Exit)| self.exit(input, id) != exit;
        let turned: Vec<Turned> = exits.into_iter().filter(is_turned).map(|(it, _)| it).collect();
        let groups = self.groups_turned(&outputs);
        let is_meant = |input: Channel| {
            strategy == WriteStrategy::Detour
                || self.goal.images[switch.index()]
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
            (arrives && is_meant(input) && !self.exit(input, id).1)
                || !self.is_fed(input, id, &inbound.held[self.priority as usize])
        };
        let mut streams = self.traffic.multicast.iter().filter(|it| groups.contains(&it.id));
        let delivers = strategy == WriteStrategy::Force
            || turned.iter().all(is_safe) && streams.all(|it| self.is_whole(it));
        let found = if delivers { self.new_loop(&outputs) } else { None };
        let change = Change::Write { switch, setting, copy, value };
        let mut ids: Vec<u16> = turned.iter().map(|&(_, id)| id).chain(groups.clone()).collect();
        ids.sort_unstable();
        ids.dedup();
        if !delivers
            || found.is_some() && strategy < WriteStrategy::Circle
            || !self.turns_are_admitted(&ids)
        {
            let image = &mut self.images[switch.index()];
            image.cells.insert(setting, cell);
            image.doubt = doubt;
            whole.into_iter().for_each(|whole| *image = whole);
            // Where a broadcast closes a loop, the single inputs are tried in its place.
            if copy.is_some() || !chip.is_per_input(setting) {
                self.held_up.extend(found.map(|found| (change, found)));
            }
            return false;
        }
        let cause = || {
            format!(
                "writing `{}` of `{}`",
                chip.assignment(setting, copy, value),
                fabric.name(switch)
            )
        };
        found.into_iter().for_each(|found| self.accept_loop(found, &cause()));
        if strategy == WriteStrategy::Force {
            self.let_go(&turned, &cause());
        }
        if self.stages.is_none() {
            self.add_dependencies(&turned, &groups);
        }
        self.changes.push(change);
        true
    }

    /// The IDs of the groups whose outputs are no longer `before`.
    fn groups_turned(&self, before: &[Outputs]) -> Vec<u16> {
        let is_turned = |&&(input, id, old): &&Outputs| {
            self.audiences.contains_key(&id) && self.ports_after(input, id) != old
        };
        before.iter().filter(is_turned).map(|&(_, id, _)| id).collect()
    }

    fn exit(&self, input: Channel, id: u16) -> Exit {
        let end = self.goal.fabric.head(input);
        let (chip, image) =
            (&self.goal.chips[end.device.index()], &self.images[end.device.index()]);
        (self.network().next(input, id), chip.is_in_dispute(image, end.port, id))
    }

    /// The rest of the path, if it ends where it should.
    pub(super) fn onward(&self, input: Channel, id: u16) -> Option<Vec<Channel>> {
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

    /// For `audiences`, before the first write.
    pub(super) fn find_audiences(&self) -> BTreeMap<u16, BTreeSet<Device>> {
        let mut audiences: BTreeMap<u16, BTreeSet<Device>> = BTreeMap::new();
        for &Multicast { first, id, .. } in &self.traffic.multicast {
            for network in [self.network(), self.goal.network()] {
                let spread = network.spread(first, id, |it| self.is_open[it.link()]);
                audiences.entry(id).or_default().extend(spread.receivers());
            }
        }
        for group in &self.goal.fabric.groups {
            audiences.entry(group.id).or_default().extend(&group.members);
        }
        audiences
    }

    /// A member may get two copies while a tree moves, but never none, and a stranger gets none.
    fn is_whole(&self, stream: &Multicast) -> bool {
        let spread = self.network().spread(stream.first, stream.id, |it| self.is_open[it.link()]);
        !spread.has_loop()
            && spread.receivers().all(|it| self.audiences[&stream.id].contains(&it))
            && stream.receivers.iter().all(|it| spread.copies.contains_key(it))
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

    fn add_dependencies(&mut self, turned: &[Turned], groups: &[u16]) {
        for &(input, id) in turned {
            if let Some(path) = self.onward(input, id)
                && self.is_fed(input, id, &self.traffic.unicast[&id].counted)
            {
                self.traffic.dependencies.add_path(&path);
            }
        }
        let streams = self.traffic.multicast.iter().filter(|it| groups.contains(&it.id));
        let spreads =
            streams.map(|it| self.network().spread(it.first, it.id, |it| self.is_open[it.link()]));
        for spread in spreads.collect::<Vec<_>>() {
            spread.turns().for_each(|(held, next)| self.traffic.dependencies.add(held, next));
        }
    }
}
