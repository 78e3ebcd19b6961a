//! Ordering the writes of a change under traffic. After every single write, each pair that works
//! both before and after is still delivered, no multicast copy leaves its group, and no ID circles.
//!
//! Each write is tried on a copy of the tables, and kept only if it is safe. Writing a route from its
//! destination backwards always is, so only entries that several IDs share can get stuck. If the
//! order that is found could lose packets or deadlock, `stages` looks for intermediate routes.

mod local_domain;
mod loops;
mod masks;
mod risks;
mod stages;
mod trial;

use std::collections::{BTreeMap, BTreeSet};

use self::loops::{IdBytes, Loop};
use self::masks::MaskCopy;
use self::stages::Stages;
use super::traffic::{Inbound, StreamPriority, Traffic, delivery};
use super::{Goal, RunningState};
use crate::chip::{Image, Setting, Value};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Port};

/// One step of a change under traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Write {
        switch: Device,
        setting: Setting,
        copy: Option<Port>,
        value: Value,
    },
    /// Give an endpoint in service its new ID.
    Renumber(Device),
    /// Wait until the packets that took the routes so far have left the fabric.
    Pause {
        micros: u32,
    },
}

/// A write that is being considered. It becomes a `Change` once it is found safe.
#[derive(Clone, Copy)]
struct Candidate {
    switch: Device,
    setting: Setting,
    /// The input whose copy is written, or none for all inputs.
    copy: Option<Port>,
    value: Value,
}

/// What a write may do to the packets that it redirects. The most careful strategy comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum WriteStrategy {
    /// Put them on their final route, so that few routes are part old and part new.
    Settle,
    /// Put them on any path that delivers them.
    Deliver,
    /// As `Deliver`, with a temporary value instead of the goal's.
    Detour,
    /// As `Deliver`, one input at a time where a broadcast is not safe.
    Split,
    /// As `Split`, even if a group gets another's mask for a while.
    Mix,
    /// As `Mix`, even if the packets of a stream that is not guarded then circle.
    Circle,
    /// Lose them.
    Force,
}

/// A change as it is being ordered.
struct Orderer<'a, 'f> {
    goal: &'a Goal<'f>,
    /// By link: whether data crosses it before, or after.
    is_open: Vec<bool>,
    /// By switch: the tables after the changes so far.
    images: Vec<Image>,
    traffic: Traffic<'f>,
    /// The lowest priority of the streams that are still kept flowing.
    priority: StreamPriority,
    /// By switch: the settings that may still differ from the goal.
    pending: BTreeMap<Device, Vec<Setting>>,
    changes: Vec<Change>,
    /// The first stream that had to be given up, in words.
    loss: Option<String>,
    /// The first channel and the ID of that stream, if it goes to a group.
    broken_stream: Option<(Channel, u16)>,
    /// The first loop that had to be accepted, in words.
    circling: Option<String>,
    /// By group ID: the endpoints that get a copy before or after, and so may in between.
    audiences: BTreeMap<u16, BTreeSet<Device>>,
    id_bytes: IdBytes,
    /// By switch, as in `RunningState`.
    is_foreign: Vec<bool>,
    /// The writes of the last pass that would have closed a loop, and were safe otherwise.
    held_up: Vec<(Candidate, Loop)>,
    /// The entries that have dropped for a while, each at one input.
    dropped: BTreeSet<(Channel, Setting)>,
    /// The masks whose groups have been moved, each with the mask that they went to. A move to a
    /// free mask is noted under the mask's own number.
    moved: BTreeSet<(MaskCopy, u16)>,
    /// The switches whose local domain has been a third one for a while.
    parked: BTreeSet<Device>,
    /// Only while the change is ordered in stages.
    stages: Option<Stages<'f>>,
}

/// The changes that lead from `before` to `goal`, with a warning for each risk that
/// `allow_transient` accepts. The `loaded` switches are written whole beforehand.
pub(crate) fn order(
    before: &RunningState<'_>,
    goal: &Goal<'_>,
    loaded: &[bool],
    allow_transient: bool,
) -> Result<(Vec<Change>, Vec<Diagnostic>)> {
    let fabric = goal.fabric;
    let source =
        |it: Device| if loaded[it.index()] { &goal.images[..] } else { before.network.images };
    let first_images = || fabric.switches().map(|it| source(it)[it.index()].clone()).collect();
    let images: Vec<Image> = first_images();
    let pending_settings = |switch: Device| {
        let (chip, now, wanted) =
            (&goal.chips[switch.index()], &images[switch.index()], &goal.images[switch.index()]);
        let mut settings = chip.settings_to_compare(now, wanted);
        settings.retain(|&setting| !chip.pending(now, wanted, setting).copies.is_empty());
        Some((switch, settings)).filter(|(_, settings)| !settings.is_empty())
    };
    let pending: BTreeMap<Device, Vec<Setting>> =
        fabric.switches().filter_map(pending_settings).collect();
    let is_renumbered =
        |(it, old): (Device, &Option<u16>)| old.is_some_and(|old| old != fabric.id(it));
    let renumbers = fabric.endpoints().zip(&before.ids).any(is_renumbered);
    if pending.is_empty() && !renumbers {
        return Ok((Vec::new(), Vec::new()));
    }
    let traffic = Traffic::new(before, goal);
    let mut orderer = Orderer::new(before, goal, images, pending.clone(), traffic.clone());
    while orderer.advance() {
        if orderer.loss.is_some() && !allow_transient {
            break;
        }
    }
    let mut risks = orderer.risks(before, renumbers, allow_transient);
    if !risks.is_empty() && !renumbers && !traffic.deadlock_is_accepted {
        log::info!("Look for intermediate routes, as the change is not safe in one step");
        let staged = Orderer::new(before, goal, first_images(), pending, traffic);
        if let Some(changes) = staged.order_in_stages() {
            return Ok((changes, Vec::new()));
        }
    }
    match allow_transient || risks.is_empty() {
        true => Ok((orderer.changes, risks)),
        false => Err(risks.swap_remove(0).into_verdict()),
    }
}

impl<'a, 'f> Orderer<'a, 'f> {
    fn new(
        before: &RunningState<'_>,
        goal: &'a Goal<'f>,
        images: Vec<Image>,
        pending: BTreeMap<Device, Vec<Setting>>,
        traffic: Traffic<'f>,
    ) -> Self {
        let is_open = |it: Channel| before.is_open_during_change(goal, it);
        let mut orderer = Self {
            goal,
            is_open: goal.fabric.links().map(is_open).collect(),
            images,
            traffic,
            priority: StreamPriority::Retiring,
            pending,
            changes: Vec::new(),
            loss: None,
            broken_stream: None,
            circling: None,
            audiences: BTreeMap::new(),
            id_bytes: IdBytes::new(before, goal),
            is_foreign: before.is_foreign.clone(),
            held_up: Vec::new(),
            dropped: BTreeSet::new(),
            moved: BTreeSet::new(),
            parked: BTreeSet::new(),
            stages: None,
        };
        orderer.audiences = orderer.find_audiences();
        orderer
    }

    /// Does the most careful thing that makes progress. False when nothing is left.
    fn advance(&mut self) -> bool {
        self.pass(WriteStrategy::Settle)
            || self.pass(WriteStrategy::Deliver)
            || self.renumber(false)
            || self.loosen(StreamPriority::Doubtful)
            || self.pass(WriteStrategy::Split)
            || self.break_loop()
            || self.move_groups()
            || self.park_local_domain()
            || self.pass(WriteStrategy::Mix)
            || self.loosen(StreamPriority::Firm)
            || self.pass(WriteStrategy::Circle)
            || self.pass(WriteStrategy::Force)
            || self.renumber(true)
    }

    /// Stops guarding the streams below a priority. False if that has been done already.
    fn loosen(&mut self, priority: StreamPriority) -> bool {
        let is_looser = priority > self.priority;
        self.priority = self.priority.max(priority);
        is_looser
    }

    /// Tries every pending setting once. The strategies from `Split` on are used on one switch for
    /// each setting, and `Force` on one setting in all, since that may let many others go ahead.
    fn pass(&mut self, strategy: WriteStrategy) -> bool {
        let done = self.changes.len();
        let mut split: BTreeSet<Setting> = BTreeSet::new();
        self.held_up.clear();
        for (switch, mut settings) in std::mem::take(&mut self.pending) {
            settings.retain(|&setting| {
                let count = self.changes.len();
                if split.contains(&setting) || (strategy == WriteStrategy::Force && count > done) {
                    return true;
                }
                let is_finished = self.work_on(switch, setting, strategy);
                if strategy >= WriteStrategy::Split && self.changes.len() > count {
                    split.insert(setting);
                }
                !is_finished
            });
            self.requeue(switch, settings, done);
        }
        self.changes.len() > done
    }

    /// Queues the `settings` that are left. If a write has left others undefined, it queues them all.
    fn requeue(&mut self, switch: Device, mut settings: Vec<Setting>, since: usize) {
        let chip = &self.goal.chips[switch.index()];
        let has_side_effects = |change: &Change| matches!(*change, Change::Write { switch: it, setting, .. } if it == switch && chip.has_side_effects(setting));
        if self.changes[since..]
            .iter()
            .rev()
            .take_while(|it| it.is_on(switch))
            .any(has_side_effects)
        {
            settings = chip.settings_to_compare(
                &self.images[switch.index()],
                &self.goal.images[switch.index()],
            );
        }
        if !settings.is_empty() {
            self.pending.insert(switch, settings);
        }
    }

    /// Queues every setting of a switch, after a write that was not of the goal's value.
    fn look_again(&mut self, switch: Device) {
        let (chip, at) = (&self.goal.chips[switch.index()], switch.index());
        self.pending
            .insert(switch, chip.settings_to_compare(&self.images[at], &self.goal.images[at]));
    }

    /// Makes the safe writes of one setting. Returns whether it now has its new value everywhere.
    fn work_on(&mut self, switch: Device, setting: Setting, strategy: WriteStrategy) -> bool {
        let (chip, wanted) = (&self.goal.chips[switch.index()], &self.goal.images[switch.index()]);
        let pending =
            |orderer: &Self| chip.pending(&orderer.images[switch.index()], wanted, setting);
        let matters = |copy: Option<Port>| copy.is_none_or(|input| chip.linked.contains(input));
        let write = |copy, value| Candidate { switch, setting, copy, value };
        if let Some(value) = pending(self).broadcast
            && !self.try_write(write(None, value), strategy)
            && pending(self).copies.iter().any(|&(copy, _)| matters(copy))
        {
            if strategy >= WriteStrategy::Split {
                for (copy, value) in pending(self).copies.into_iter().filter(|it| matters(it.0)) {
                    self.try_write(write(copy, value), strategy);
                }
            }
            return false;
        }
        for (copy, value) in pending(self).copies {
            // If the mask is not ready for its new group, its ID register at least drops the old one.
            if !self.try_write(write(copy, value), strategy)
                && let (Setting::GroupId(_), Value::Id(_), Some(Value::Id(_))) =
                    (setting, value, self.images[switch.index()].get(setting, 0))
            {
                self.try_write(write(copy, Value::Off), strategy);
            }
        }
        pending(self).copies.is_empty()
    }

    /// Gives one endpoint its new ID, if that ID is free and reaches it from all its sources.
    fn renumber(&mut self, is_forced: bool) -> bool {
        let fabric = self.goal.fabric;
        let ids: Vec<u16> = self.traffic.unicast.keys().copied().collect();
        for old in ids {
            let inbound = &self.traffic.unicast[&old];
            let (endpoint, new) = (inbound.destination, fabric.id(inbound.destination));
            if new == old || inbound.is_further_id || self.goal.outage.lacks(endpoint) {
                continue;
            }
            let is_open = |it: Channel| self.is_open[it.link()];
            let sources = inbound.held[self.priority.max(StreamPriority::Doubtful) as usize].ones();
            let path = |first: usize| {
                delivery(self.network(), is_open, (Channel(first as u32), new), endpoint)
            };
            let paths: Option<Vec<_>> = sources.map(path).collect();
            let is_taken = self
                .traffic
                .unicast
                .get(&new)
                .is_some_and(|it| !it.held[self.priority as usize].is_clear());
            if (paths.is_none() || is_taken) && !is_forced {
                continue;
            }
            paths.iter().flatten().for_each(|path| self.traffic.dependencies.add_path(path));
            let moved = self.traffic.unicast.remove(&old);
            if let Some(inbound) = &moved
                && fabric.endpoint(endpoint).more_ids.contains(&old)
            {
                let kept = Inbound { is_further_id: true, ..inbound.clone() };
                self.traffic.unicast.insert(old, kept);
            }
            if let Some(mut inbound) = moved
                && !is_taken
            {
                inbound.held[StreamPriority::Retiring as usize] =
                    inbound.held[StreamPriority::Doubtful as usize].clone();
                let displaced = self.traffic.unicast.insert(new, inbound).map(|it| it.destination);
                let displaced = displaced.filter(|&it| !self.goal.outage.lacks(it));
                self.changes.extend(displaced.map(Change::Renumber));
            }
            self.changes.push(Change::Renumber(endpoint));
            return true;
        }
        false
    }
}

impl Change {
    fn is_on(&self, device: Device) -> bool {
        matches!(*self, Self::Write { switch, .. } if switch == device)
    }
}
