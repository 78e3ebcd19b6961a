//! Routing round links that have just died, from what is remembered of the fabric.
//!
//! There is no survey, and only the entries that packets meet on the new routes are written. The
//! routes, the order of the writes and the reading back are those of `apply`.

use std::slice;

use fixedbitset::FixedBitSet;

use super::damage::Damage;
use super::memory::{Memory, holds_remembered};
use super::{Degradation, LiveOptions, Permissions, Session};
use crate::chip::{Image, Network};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Outage, Part};
use crate::plan::{Change, Goal, Job, RunningState, multicast_starts, order_after_failure};
use crate::reach::Wire;
use crate::scheme::{Admissible, Routes};
use crate::transport::Maintenance;

/// What a failover has done.
pub(crate) struct FailedOver {
    pub changes: usize,
    pub degradation: Option<Degradation>,
    /// The risks that the options accept.
    pub risks: Vec<Diagnostic>,
}

impl<'f> Memory<'f> {
    /// All that the tables have to keep off once these links are dead too.
    pub fn outage_with(&self, links: &[Channel]) -> Outage {
        let (fabric, parts) = (self.fabric(), links.iter().copied().map(Part::Link));
        self.outage.clone().with(fabric, parts).with_what_is_cut_off(fabric)
    }

    /// Routes round links that are down. If it fails, as it does when an entry is not as
    /// remembered, what it has written is rolled back and the fabric has to be surveyed.
    pub fn fail_over(
        mut self,
        planned: &Admissible<'f>,
        links: &[Channel],
        transport: &mut dyn Maintenance,
        options: &LiveOptions,
    ) -> Result<(Self, FailedOver)> {
        let (fabric, outage) = (self.fabric(), self.outage_with(links));
        links.iter().for_each(|&link| self.note_down(link));
        let Self { mut nav, mut observed, routes: held, .. } = self;
        for device in fabric.devices().filter(|&it| outage.lacks(it)) {
            observed.devices[device.index()] = None;
        }
        nav.keep_to(&|link| !outage.cuts(link) && observed.is_up(link));
        let nav = nav.with_bus(Wire::new(transport, Some(&options.stop)));
        let left_alone = options.plan.outage(fabric)?;
        let mut session = Session::new(nav, observed, Permissions::APPLY, options, left_alone);
        let outcome = session.fail_over(planned, &held, outage);
        session.close(outcome)
    }
}

impl<'f> Session<'f, '_> {
    fn fail_over(
        &mut self,
        planned: &Admissible<'f>,
        held: &Routes,
        outage: Outage,
    ) -> Result<(Memory<'f>, FailedOver)> {
        let (fabric, plan) = (self.nav.fabric(), &self.options.plan);
        let (chips, lookups) = (self.nav.chips().to_vec(), self.lookups_in_use(|_| true));
        let (routes, mut goal) = Goal::around(planned, Some(held), plan, outage, chips, &lookups)?;
        goal.images = self.images_in_use(&goal);
        let id_in_service = |it: Device| (!goal.outage.lacks(it)).then(|| fabric.id(it));
        let before = RunningState {
            ids: fabric.endpoints().map(id_in_service).collect(),
            carries: fabric.links().map(|it| self.nav.is_open(it)).collect(),
            multicast: multicast_starts(fabric).collect(),
            is_foreign: vec![false; fabric.switch_count()],
            ..self.running_state(Some(&goal))
        };
        let mut job = Job { checks: false, ..Job::nothing(&goal) };
        let (changes, risks) =
            order_after_failure(before, &goal, &job.loads, plan.allow_transient)?;
        self.lock_and_compare(&changes)?;
        let count = changes.iter().filter(|it| matches!(it, Change::Write { .. })).count();
        job.changes = changes;
        job.carry_out(&mut self.nav, &goal, &plan.for_live_use())?;
        let dead_parts = fabric.links().filter(|&it| goal.outage.cuts(it));
        let damage = Damage {
            dead_parts: dead_parts.map(|it| fabric.channel_name(it)).collect(),
            excused: self.left_alone.clone(),
            ..Damage::excusing(goal.outage.clone())
        };
        let degradation = Degradation::of(planned, &routes, &damage);
        Ok((self.remember(routes, goal.outage)?, FailedOver { changes: count, degradation, risks }))
    }

    /// The tables as they are now, but with the goal's value in each setting that a packet meets:
    /// any endpoint's packet, a host's request to a switch, and the response to that request.
    fn images_in_use(&self, goal: &Goal<'_>) -> Vec<Image> {
        let (fabric, mut images) = (goal.fabric, self.nav.images().to_vec());
        let mut follow = |starts: Vec<Channel>, id: u16| {
            let crossed = crossed_channels(goal.network(), &goal.outage, starts, id);
            for input in crossed.iter().map(|&it| fabric.head(it)) {
                let Some(image) = images.get_mut(input.device.index()) else { continue };
                let (chip, wanted) =
                    (&goal.chips[input.device.index()], &goal.images[input.device.index()]);
                // A table that is shared stays so, and so does the entry that leads to a switch.
                let is_for_all =
                    !fabric.switch(input.device).per_port_tables || chip.owner_of(id).is_none();
                for setting in chip.settings_met(wanted, input.port, id) {
                    let is_shared = is_for_all && wanted.cell(setting).exceptions.is_empty();
                    let copy = if is_shared { None } else { chip.copy_for(setting, input.port) };
                    let value = wanted.get(setting, input.port);
                    if image.get(setting, input.port) != value {
                        image.set(setting, copy, value);
                    }
                }
            }
            crossed
        };
        let senders = || fabric.endpoint_outputs().collect();
        fabric.assigned_ids().for_each(|id| drop(follow(senders(), id)));
        let ids = Vec::from_iter(fabric.assigned_ids().chain(self.nav.switch_ids().all()));
        for host in fabric.hosts.iter().map(|it| it.device) {
            let mut responses = Vec::new();
            for &id in &ids {
                let requests = follow(fabric.outputs(host).collect(), id);
                responses.extend(requests.into_iter().map(Channel::reverse));
            }
            follow(responses, fabric.id(host));
        }
        images
    }

    /// Locks the switches that are to be written, and those that lead to them. It fails if an entry
    /// that is to be written does not hold what is remembered, as another program has been at work.
    fn lock_and_compare(&mut self, changes: &[Change]) -> Result<()> {
        let fabric = self.nav.fabric();
        for change in changes {
            let Change::Write { switch, .. } = *change else { continue };
            let parent = |it: &Device| Some(fabric.tail(self.nav.parent(*it)?).device);
            let way = Vec::from_iter(std::iter::successors(Some(switch), parent));
            for device in way.into_iter().rev() {
                if !self.nav.has_locked(device) {
                    self.nav.lock(device, self.options.lock_wait)?;
                    self.nav.allow_borrowing(device, true);
                }
            }
        }
        self.nav.return_loans()?;
        for change in changes {
            let Change::Write { switch, setting, copy, .. } = *change else { continue };
            let input = self.nav.chip(switch).copies_in_use(setting, copy).next();
            if let Some(input) = input
                && self.nav.is_routed_to(switch)
                && !holds_remembered(&mut self.nav, (switch, input), slice::from_ref(&setting))?
            {
                let cause = format!("another program has changed `{}`", fabric.name(switch));
                let remedy = "`rioroute verify` names the differences";
                return Err(Diagnostic::error("changed", cause).help(remedy).into_verdict());
            }
        }
        Ok(())
    }
}

/// The channels that packets with this ID cross, if they start on any of `pending`.
fn crossed_channels(
    network: Network<'_>,
    outage: &Outage,
    mut pending: Vec<Channel>,
    id: u16,
) -> Vec<Channel> {
    let mut is_crossed = FixedBitSet::with_capacity(network.fabric.channel_count());
    while let Some(channel) = pending.pop() {
        if !outage.cuts(channel) && !is_crossed.put(channel.index()) {
            pending.extend(network.outputs(channel, id));
        }
    }
    is_crossed.ones().map(|it| Channel(it as u32)).collect()
}
