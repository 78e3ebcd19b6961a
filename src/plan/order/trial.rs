//! Trying one write on the tables.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;

use super::loops::Outputs;
use super::{Candidate, Change, Orderer, WriteStrategy};
use crate::chip::{Network, Setting, Spread, Value};
use crate::fabric::{Channel, Device};
use crate::plan::traffic::{Multicast, delivery, written_inputs};

/// An input of the written switch, and an ID whose packets the write has redirected there.
type Redirected = (Channel, u16);

/// The channel that a packet goes on by, and whether that depends on how a CPS Gen2 treats domain 0.
type Exit = (Option<Channel>, bool);

impl Orderer<'_, '_> {
    pub(super) fn network(&self) -> Network<'_> {
        Network { images: &self.images, ..self.goal.network() }
    }

    /// Where the copies of a packet go, by the tables as they are now.
    pub(super) fn spread(&self, first: Channel, id: u16) -> Spread<()> {
        self.network().spread(first, id, |it| self.is_open[it.link()])
    }

    /// Makes a write of the goal, if it is safe. Most chips need two steps to add some ports to a
    /// mask and remove others. Either may come first, but each has to be safe.
    pub(super) fn try_write(&mut self, write: Candidate, strategy: WriteStrategy) -> bool {
        let Candidate { switch, setting, copy, value } = write;
        let (chip, now) = (&self.goal.chips[switch.index()], &self.images[switch.index()]);
        if !chip.is_ready_for(now, &self.goal.images[switch.index()], setting, copy)
            || self.makes_rival_claims(write)
            || strategy < WriteStrategy::Mix && self.mixes_groups(write)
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
            steps.into_iter().find(|&value| self.attempt(Candidate { value, ..write }, strategy));
        step.is_some_and(|step| step == value || self.attempt(write, strategy))
    }

    /// Makes a write on the images, and takes it back unless it is as safe as `strategy` demands.
    pub(super) fn attempt(&mut self, write: Candidate, strategy: WriteStrategy) -> bool {
        let Candidate { switch, setting, copy, value } = write;
        let (fabric, chip) = (self.goal.fabric, &self.goal.chips[switch.index()]);
        let ids = chip.ids_that_may_use(setting, &self.traffic.unicast);
        let exits: Vec<(Redirected, Exit)> = written_inputs(fabric, switch, copy)
            .flat_map(|input| ids.iter().map(move |&id| (input, id)))
            .map(|(input, id)| ((input, id), self.exit(input, id)))
            .collect();
        let outputs = self.outputs_affected_by(write);
        let image = &mut self.images[switch.index()];
        let (cell, doubt) = (image.cell(setting), image.doubt.clone());
        let whole = chip.has_side_effects(setting).then(|| image.clone());
        chip.record(image, setting, copy, Some(value));

        let is_redirected =
            |&((input, id), exit): &(Redirected, Exit)| self.exit(input, id) != exit;
        let redirected: Vec<Redirected> =
            exits.into_iter().filter(is_redirected).map(|(it, _)| it).collect();
        let groups = self.redirected_groups(&outputs);
        let is_meant = |input: Channel| {
            strategy == WriteStrategy::Detour
                || self.goal.images[switch.index()]
                    .get(setting, fabric.head(input).port)
                    .is_none_or(|it| it == value)
        };
        let is_safe = |&(input, id): &Redirected| {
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
            || redirected.iter().all(is_safe) && streams.all(|it| self.is_whole(it));
        let found = if delivers { self.new_loop(&outputs) } else { None };
        let mut ids: Vec<u16> =
            redirected.iter().map(|&(_, id)| id).chain(groups.clone()).collect();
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
                self.held_up.extend(found.map(|found| (write, found)));
            }
            return false;
        }
        let cause = || {
            let (what, name) = (chip.assignment(setting, copy, value), fabric.name(switch));
            format!("the write of `{what}` to `{name}`")
        };
        found.into_iter().for_each(|found| self.accept_loop(found, &cause()));
        if strategy == WriteStrategy::Force {
            self.give_up_broken_streams(&redirected, &cause());
        }
        if self.stages.is_none() {
            self.add_dependencies(&redirected, &groups);
        }
        self.changes.push(Change::Write { switch, setting, copy, value });
        true
    }

    /// The IDs of the groups whose outputs differ from those in `before`.
    fn redirected_groups(&self, before: &[Outputs]) -> Vec<u16> {
        let is_redirected = |&&(input, id, old): &&Outputs| {
            self.audiences.contains_key(&id) && self.ports_after(input, id) != old
        };
        before.iter().filter(is_redirected).map(|&(_, id, _)| id).collect()
    }

    fn exit(&self, input: Channel, id: u16) -> Exit {
        let end = self.goal.fabric.head(input);
        let (chip, image) =
            (&self.goal.chips[end.device.index()], &self.images[end.device.index()]);
        (self.network().next(input, id), chip.is_in_dispute(image, end.port, id))
    }

    /// The path of a packet from `input` on, if it ends at the ID's owner.
    pub(super) fn onward(&self, input: Channel, id: u16) -> Option<Vec<Channel>> {
        let destination = self.traffic.unicast[&id].destination;
        delivery(self.network(), |it| self.is_open[it.link()], (input, id), destination)
    }

    /// Whether packets that start on one of `starts` get to `input`.
    fn is_fed(&self, input: Channel, id: u16, starts: &FixedBitSet) -> bool {
        let feeds = |feeder, channel| self.network().next(feeder, id) == Some(channel);
        self.has_upstream(input, &|it| starts.contains(it.index()), &feeds)
    }

    /// Searches back from `input` for a channel that `is_start`. `feeds` says whether packets pass
    /// from one channel to another.
    pub(super) fn has_upstream(
        &self,
        input: Channel,
        is_start: &dyn Fn(Channel) -> bool,
        feeds: &dyn Fn(Channel, Channel) -> bool,
    ) -> bool {
        let fabric = self.goal.fabric;
        let (mut pending, mut seen) = (vec![input], BTreeSet::from([input]));
        while let Some(channel) = pending.pop() {
            if is_start(channel) {
                return true;
            }
            let feeders = fabric.onward(fabric.tail(channel).device).map(Channel::reverse);
            pending.extend(feeders.filter(|&it| feeds(it, channel) && seen.insert(it)));
        }
        false
    }

    /// The value of `audiences`. It has to be computed before the first write.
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

    /// Whether a stream reaches all its receivers and nobody outside its group, without a loop. A
    /// member may get two copies while a tree moves.
    fn is_whole(&self, stream: &Multicast) -> bool {
        let spread = self.spread(stream.first, stream.id);
        !spread.has_loop()
            && spread.receivers().all(|it| self.audiences[&stream.id].contains(&it))
            && stream.receivers.iter().all(|it| spread.copies.contains_key(it))
    }

    /// Stops guarding the streams that a forced write has broken, and notes the first of them.
    fn give_up_broken_streams(&mut self, redirected: &[Redirected], cause: &str) {
        let fabric = self.goal.fabric;
        let source = |first: Channel| fabric.name(fabric.tail(first).device);
        for id in redirected.iter().map(|&(_, id)| id).collect::<BTreeSet<u16>>() {
            let held = self.traffic.unicast[&id].held[self.priority as usize]
                .ones()
                .map(|it| Channel(it as u32));
            let broken: Vec<Channel> =
                held.filter(|&first| self.onward(first, id).is_none()).collect();
            let Some(inbound) = self.traffic.unicast.get_mut(&id) else { continue };
            for first in broken {
                inbound.held.iter_mut().for_each(|held| held.remove(first.index()));
                let (from, to) = (source(first), fabric.name(inbound.destination));
                self.loss.get_or_insert_with(|| {
                    format!("{cause} would interrupt the route {from} -> {to}")
                });
            }
        }
        let (whole, broken): (Vec<Multicast>, Vec<Multicast>) =
            std::mem::take(&mut self.traffic.multicast)
                .into_iter()
                .partition(|it| self.is_whole(it));
        self.traffic.multicast = whole;
        if let (Some(&Multicast { first, id, .. }), None) = (broken.first(), &self.loss) {
            let (group, from) = (fabric.width.show(id), source(first));
            self.loss = Some(format!("{cause} would disturb multicast {group} from {from}"));
            self.broken_stream = Some((first, id));
        }
    }

    /// Notes the turns that the redirected packets now take.
    fn add_dependencies(&mut self, redirected: &[Redirected], groups: &[u16]) {
        for &(input, id) in redirected {
            if let Some(path) = self.onward(input, id)
                && self.is_fed(input, id, &self.traffic.unicast[&id].counted)
            {
                self.traffic.dependencies.add_path(&path);
            }
        }
        let streams = self.traffic.multicast.iter().filter(|it| groups.contains(&it.id));
        for spread in Vec::from_iter(streams.map(|it| self.spread(it.first, it.id))) {
            spread.turns().for_each(|(held, next)| self.traffic.dependencies.add(held, next));
        }
    }
}
