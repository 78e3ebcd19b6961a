//! Following each ID from each endpoint.

use std::collections::{BTreeMap, BTreeSet};

use super::Judge;
use super::flaw::Flaw;
use crate::chip::Setting;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device};
use crate::snapshot::forward::Spread;
use crate::text::listed;

/// The endpoints that suffer each flaw.
type Victims = BTreeMap<Flaw, BTreeSet<Device>>;

/// What becomes of the IDs that belong to nobody.
#[derive(Default)]
pub(super) struct Strays {
    /// Each flaw's first run of IDs, how many IDs it has in all, and the first run's victims.
    flaws: BTreeMap<Flaw, ([u16; 2], u32, BTreeSet<Device>)>,
    /// The first ID of each run that is delivered: to one endpoint, and to several.
    delivered: [Vec<u16>; 2],
}

/// What became of one endpoint's packets to one ID.
enum Outcome {
    /// They arrive. This is how they spread from the sender's first port that works.
    Arrives(Spread),
    Fails,
    Unknown,
}

impl Judge<'_> {
    pub(super) fn check_ids(&mut self, ids: [u16; 2], strays: &mut Strays) {
        let (fabric, id) = (&self.snapshot.fabric, ids[0]);
        let from_host = self.snapshot.spread(fabric.host_channel(), id);
        self.reached.extend(from_host.crossings.iter().map(|it| fabric.head(it.channel).device));
        let mut problems = Victims::new();
        let target = if let Some(destination) = fabric.owner_of(id) {
            self.check_endpoint(destination, id, &mut problems);
            match fabric.id(destination) == id {
                true => format!("`{}`", fabric.name(destination)),
                false => format!("ID {} of `{}`", fabric.width.show(id), fabric.name(destination)),
            }
        } else if let Some(group) = fabric.groups.iter().position(|group| group.id == id) {
            self.check_group(group, &mut problems);
            format!("multicast {}", fabric.width.show(id))
        } else {
            return self.check_unassigned(ids, strays);
        };
        for (flaw, sources) in &problems {
            self.audit
                .add(flaw.code(), true, || flaw.finding(self.snapshot, sources, &target, ids));
        }
    }

    /// Sends one ID of an endpoint from every other. Only its main ID counts towards the pairs, but
    /// its `more_ids` can add problems.
    fn check_endpoint(&mut self, destination: Device, id: u16, problems: &mut Victims) {
        let (fabric, due) = (&self.snapshot.fabric, BTreeSet::from([destination]));
        let inventory = &self.snapshot.inventory;
        for source in self.endpoints.clone() {
            let is_wanted = |first: Channel| {
                let is_routed = self.routes.is_none_or(|routes| {
                    routes.to(fabric, destination).first(fabric, source) == Some(first)
                });
                is_routed && source != destination && !self.snapshot.lacks(destination)
            };
            let starts: Vec<Channel> = fabric.outputs(source).filter(|&it| is_wanted(it)).collect();
            match self.send((source, id), &starts, &due, problems) {
                _ if id != fabric.id(destination) => {}
                // `check_parts` names these two faults.
                Some(Outcome::Arrives(_))
                    if inventory.ids.contains_key(&destination)
                        || inventory.cannot_send.contains(&source) =>
                {
                    self.audit.undelivered_pairs += 1
                }
                Some(Outcome::Arrives(spread)) => {
                    self.audit.delivered_pairs += 1;
                    spread.crossings.iter().for_each(|it| self.loads[it.channel.index()] += 1);
                }
                Some(Outcome::Fails) => self.audit.undelivered_pairs += 1,
                Some(Outcome::Unknown) => self.audit.unknown_pairs += 1,
                None => {}
            }
        }
    }

    fn check_group(&mut self, index: usize, problems: &mut Victims) {
        let fabric = &self.snapshot.fabric;
        let group = &fabric.groups[index];
        for source in self.endpoints.clone() {
            let is_due = |it: &Device| *it != source && !self.snapshot.lacks(*it);
            let due: BTreeSet<Device> = group.members.iter().copied().filter(is_due).collect();
            let mut trees = self.routes.iter().flat_map(|routes| &routes.trees);
            let tree = trees.find(|tree| (tree.group, tree.sender) == (index, source));
            let is_wanted = |first: &Channel| {
                group.senders.contains(&source)
                    && !due.is_empty()
                    && tree.is_none_or(|tree| tree.channels.first() == Some(first))
            };
            let starts: Vec<Channel> = fabric.outputs(source).filter(is_wanted).collect();
            self.send((source, group.id), &starts, &due, problems);
        }
    }

    /// Sends one ID from one endpoint. It is enough that one of `starts` works, as an endpoint
    /// chooses its port. A loop is a problem from any port. None if there is no start.
    fn send(
        &mut self,
        (source, id): (Device, u16),
        starts: &[Channel],
        due: &BTreeSet<Device>,
        problems: &mut Victims,
    ) -> Option<Outcome> {
        let (mut sound, mut flaws) = (Vec::new(), Vec::new());
        for first in self.snapshot.fabric.outputs(source) {
            let spread = self.snapshot.spread(first, id);
            let own = self.snapshot.flaws(&spread, id, due);
            for flaw in own.iter().filter(|flaw| matches!(flaw, Flaw::Loop(_))) {
                problems.entry(flaw.clone()).or_default().insert(source);
            }
            if starts.contains(&first) {
                if own.is_empty() {
                    sound.push(spread);
                }
                flaws.extend(own);
            }
        }
        let is_unknown = flaws.iter().any(Flaw::is_unknown);
        let is_certain = sound.len() == 1 && !is_unknown;
        sound.iter().for_each(|spread| self.waits.add(spread, (source, id), is_certain));
        if let Some(spread) = sound.into_iter().next() {
            self.note_default_ports(&spread, id);
            let is_sure = self.snapshot.unsure_device(&spread).is_none();
            return Some(if is_sure { Outcome::Arrives(spread) } else { Outcome::Unknown });
        }
        if is_unknown {
            self.has_unknowns = true;
            return Some(Outcome::Unknown);
        }
        for flaw in flaws {
            problems.entry(flaw).or_default().insert(source);
        }
        starts.first().map(|_| Outcome::Fails)
    }

    /// Notes each switch that a packet crosses by an entry that may drop it instead.
    fn note_default_ports(&mut self, spread: &Spread, id: u16) {
        for input in spread.crossings.iter().map(|it| self.snapshot.fabric.head(it.channel)) {
            let at = input.device.index();
            if let Some(chip) = self.snapshot.chips.get(at)
                && chip.default_entry_may_drop()
                && let Ok(decision) = chip.lookup(&self.snapshot.images[at], input.port, id)
                && decision.decider == Setting::Default
                && decision.entry != Setting::Default
            {
                self.may_drop.insert(input.device);
            }
        }
    }

    /// Follows a run of unassigned IDs. They need not arrive, but a loop would hang the fabric, and
    /// they may belong to a group that is not described.
    fn check_unassigned(&mut self, ids: [u16; 2], strays: &mut Strays) {
        let (snapshot, fabric) = (self.snapshot, &self.snapshot.fabric);
        let (mut victims, mut most_receivers) = (Victims::new(), 0);
        for &source in &self.endpoints {
            for first in fabric.outputs(source) {
                let enters_switch = fabric.is_switch(fabric.head(first).device);
                if !enters_switch || snapshot.decide(first, ids[0]).is_err() {
                    continue;
                }
                let spread = snapshot.spread(first, ids[0]);
                let others = spread.receivers().filter(|&it| it != source).count();
                most_receivers = most_receivers.max(others);
                for flaw in spread.stray_flaws() {
                    victims.entry(flaw).or_default().insert(source);
                }
            }
        }
        if most_receivers > 0 {
            strays.delivered[usize::from(most_receivers > 1)].push(ids[0]);
        }
        for (flaw, sources) in victims {
            let (run, count, _) = strays.flaws.entry(flaw).or_insert((ids, 0, sources));
            *count += u32::from(ids[1] - ids[0]) + 1;
            if run[1].checked_add(1) == Some(ids[0]) {
                run[1] = ids[1];
            }
        }
    }

    pub(super) fn report_strays(&mut self, strays: Strays) {
        let width = self.snapshot.fabric.width;
        for (flaw, (ids, count, sources)) in strays.flaws {
            let mut target = match ids.map(|id| width.show(id)) {
                [first, last] if first == last => format!("the unassigned ID {first}"),
                [first, last] => format!("the unassigned IDs {first} to {last}"),
            };
            let more = count - u32::from(ids[1] - ids[0]) - 1;
            if more > 0 {
                target += &format!(" and {more} more");
            }
            self.audit
                .add(flaw.code(), true, || flaw.finding(self.snapshot, &sources, &target, ids));
        }
        let [single, several] = strays.delivered.map(|ids| {
            let ids: Vec<String> = ids.into_iter().map(|id| width.show(id)).collect();
            (!ids.is_empty()).then(|| listed(&ids))
        });
        let single = single.map(|ids| {
            Diagnostic::warning("stray-id", format!("unassigned IDs are delivered: {ids}"))
                .note("this happens where a switch has a default port, or where several IDs share an entry")
                .help("this is no fault as long as software sends only to assigned IDs")
        });
        let several = several.map(|ids| {
            Diagnostic::warning(
                "unknown-group",
                format!("the fabric has no group for the multicast IDs {ids}"),
            )
            .help(
                "this is no fault, but describe each under [[multicast]], to have its members and its deadlocks checked",
            )
        });
        single.into_iter().chain(several).for_each(|it| self.audit.report(false, it));
    }
}
