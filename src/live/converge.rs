//! Bringing a live fabric to a goal, from whatever state it is in.

use super::damage::{Damage, ends};
use super::observed::DeviceState;
use super::{Applied, LiveOptions, Permissions, Session};
use crate::chip::{Chip, Lookup};
use crate::device::EndpointKind;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::plan::{
    Change, Goal, Job, RunningState, judge_partial_change, order, order_after_failure, tree,
};
use crate::progress::Progress;
use crate::transport::Maintenance;

/// How often a session makes its goal, if links keep turning out to be dead before it writes.
const MOST_ROUNDS: usize = 4;

/// Makes the goal for a surveyed fabric. It is given what is absent, and the lookups to keep.
pub(super) type MakeGoal<'a, 'f> =
    &'a mut dyn FnMut(&Session<'f, '_>, Outage, &[Option<Lookup>]) -> Result<Goal<'f>>;

/// Brings a fabric to a goal. `make_goal` is given what is absent, the chips as they were found,
/// and the lookups that are to be kept.
pub(crate) fn converge<'f>(
    fabric: &'f Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
    make_goal: impl Fn(Outage, Vec<Chip>, &[Option<Lookup>]) -> Result<Goal<'f>>,
) -> Result<Applied> {
    let described = make_goal(options.plan.outage(fabric)?, Chip::all(fabric), &[])?;
    refuse_without_hardware(&described, options)?;
    run_until_settled(fabric, transport, options, &mut |session| {
        let outcome = session.converge(&described, &mut |session, outage, lookups| {
            make_goal(outage, session.nav.chips().to_vec(), lookups)
        });
        outcome.map(|(applied, _)| applied)
    })
}

/// Makes the checks that need no hardware, so that they come before the first access.
pub(super) fn refuse_without_hardware(described: &Goal<'_>, options: &LiveOptions) -> Result<()> {
    if let Some(name) = &options.plan.switch {
        described.fabric.switch_named(name).map_err(Diagnostic::into_input_error)?;
    }
    tree(described).map(drop)
}

/// Runs a session that writes. If a link has shown itself dead only once the tables were written,
/// a second session routes round it.
pub(super) fn run_until_settled<'f>(
    fabric: &'f Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
    work: &mut dyn FnMut(&mut Session<'f, '_>) -> Result<Applied>,
) -> Result<Applied> {
    let may = if options.is_preview { Permissions::inspect(options) } else { Permissions::APPLY };
    let first = Session::run(fabric, transport, may, options, &mut *work)?;
    if first.is_settled {
        return Ok(first);
    }
    log::info!("Start again, to route round a link that has turned out not to work");
    let options = LiveOptions { checks_every_link: true, ..options.clone() };
    let mut second = Session::run(fabric, transport, Permissions::APPLY, &options, work)?;
    second.switches_loaded += first.switches_loaded;
    second.changes += first.changes;
    let earlier = first.warnings.into_iter().filter(|it| !second.warnings.contains(it));
    second.warnings = [earlier.collect(), second.warnings.clone()].concat();
    Ok(second)
}

impl<'f> Session<'f, '_> {
    /// Brings the surveyed fabric to the goal that `make_goal` gives. `described` is the goal if
    /// nothing is missing.
    pub(super) fn converge(
        &mut self,
        described: &Goal<'_>,
        make_goal: MakeGoal<'_, 'f>,
    ) -> Result<(Applied, Damage)> {
        let (fabric, options) = (self.nav.fabric(), self.options);
        // A link that is out of step looks sound. Only a device that has restarted can cause that.
        let is_whole = fabric
            .devices()
            .all(|it| self.observed.device(it).is_none() || self.observed.was_ours(it));
        self.check_links_by(!is_whole || options.repair || options.checks_every_link)?;
        match options.repair {
            true => self.repair_untested_links()?,
            false => self.note_links_out_of_step()?,
        }
        let mut rounds = 0;
        loop {
            rounds += 1;
            let damage = match options.allow_degraded {
                true => self.confirm_silences().and_then(|()| self.damage(described))?,
                false => self.excusable_outage(described)?,
            };
            self.read_other_ids()?;
            self.refuse_unasked_renumbering()?;
            if !options.plan.avoided.is_empty() {
                self.refuse_draining_last_way(described, &damage.outage)?;
            }
            let mut goal = make_goal(self, damage.outage.clone(), &[])?;
            let loads = self.read_switches_in_service(&goal)?;
            let lookups = self.lookups_in_use(|switch| !loads[switch.index()]);
            if !lookups.is_empty() {
                goal = make_goal(self, damage.outage.clone(), &lookups)?;
                for switch in fabric.switches().filter(|it| lookups[it.index()].is_some()) {
                    self.nav.generalise(switch, &goal.images[switch.index()]);
                }
            }
            self.faults = damage.faults.clone();
            if let Some(mut applied) =
                self.carry_out(goal, loads, options.allow_degraded && rounds < MOST_ROUNDS)?
            {
                applied.warnings.splice(..0, damage.warnings.iter().cloned());
                return Ok((applied, damage));
            }
        }
    }

    /// Reads the rest of each switch that rioroute has set up, or that carries traffic. Returns, by
    /// switch, whether it is one of the others, which are simply overwritten.
    fn read_switches_in_service(&mut self, goal: &Goal<'_>) -> Result<Vec<bool>> {
        self.nav.begin("Read the switches that are in service");
        let fabric = self.nav.fabric();
        let progress = Progress::new("reading switches", fabric.switch_count());
        let mut loads: Vec<bool> =
            fabric.switches().map(|it| goal.manages(it) && self.is_in_scope(it)).collect();
        let mut is_in_service: Vec<bool> =
            fabric.switches().map(|it| self.observed.was_ours(it)).collect();
        // Reading ours first shows where the IDs go that are about to be given up.
        for _ in 0..2 {
            for switch in fabric.switches().filter(|it| is_in_service[it.index()]) {
                if std::mem::take(&mut loads[switch.index()]) {
                    self.read_for_change(switch, &goal.images[switch.index()])?;
                    progress.advance(1);
                }
            }
            self.nav.return_loans()?;
            if loads.contains(&true) {
                is_in_service = self.running_state(Some(goal)).busy_switches();
            }
        }
        Ok(loads)
    }

    /// Writes the goal. If a link that it needs is dead after all, nothing is written, and the
    /// result is none if the caller `may_replan`.
    fn carry_out(
        &mut self,
        mut goal: Goal<'f>,
        loads: Vec<bool>,
        may_replan: bool,
    ) -> Result<Option<Applied>> {
        let fabric = self.nav.fabric();
        if self.options.plan.switch.is_some() {
            self.confine_to_one_switch(&mut goal)?;
        }
        let rewrites = self.rewrites(&goal, &loads);
        let mut before = self.running_state(Some(&goal));
        for (endpoint, id) in fabric.endpoints().zip(&mut before.ids) {
            if !self.is_in_scope(endpoint) && *id != Some(fabric.id(endpoint)) {
                *id = None;
            }
        }
        let ordered = match self.options.allow_degraded {
            true => order_after_failure(before, &goal, &loads, self.options.plan.allow_transient),
            false => order(&before, &goal, &loads, self.options.plan.allow_transient),
        };
        let has_work = !ordered.as_ref().is_ok_and(|it| it.0.is_empty()) || loads.contains(&true);
        if has_work && (ordered.is_ok() || may_replan) {
            self.check_links()?;
            self.nav.return_loans()?;
        }
        let dead_link = self.newly_dead_link(&goal);
        if dead_link.is_some() && may_replan {
            return Ok(None);
        }
        let (changes, risks) = ordered?;
        dead_link.map_or(Ok(()), |link| Err(self.fault_of(link)))?;
        let change_count = changes.iter().filter(|it| !matches!(it, Change::Pause { .. })).count();
        let job = Job {
            sets_up: fabric.devices().map(|device| self.is_in_scope(device)).collect(),
            opens: fabric
                .links()
                .map(|it| !goal.outage.cuts(it) && self.link_is_in_scope(it))
                .collect(),
            checks: false,
            loads,
            changes: [rewrites.before, changes, rewrites.after].concat(),
            ..Job::nothing(&goal)
        };
        if self.options.is_preview {
            let previewed = self.describe(&job, &goal);
            return Ok(Some(Applied {
                previewed,
                ..self.outcome(&job, goal, change_count, risks)
            }));
        }
        job.carry_out(&mut self.nav, &goal, &self.options.plan.for_live_use())?;
        for device in fabric.endpoints().filter(|it| job.sets_up[it.index()]) {
            self.observed.note_tag_given(device);
        }
        // An endpoint's other links may have been closed to its ID until now.
        if has_work {
            self.check_links()?;
        }
        let dead_link = self.newly_dead_link(&goal);
        if let Some(link) = dead_link {
            let fault = self.fault_of(link);
            if self.options.checks_every_link {
                return Err(fault);
            }
            self.degrade(fault)?;
        }
        self.retire_other_width(&goal)?;
        let is_due = |&it: &Device| {
            goal.manages(it)
                && self.is_in_scope(it)
                && self.observed.device(it).is_some_and(|it| !it.is_discovered)
        };
        self.undiscovered = fabric.endpoints().filter(is_due).collect();
        Ok(Some(Applied {
            is_settled: dead_link.is_none(),
            ..self.outcome(&job, goal, change_count, risks)
        }))
    }

    fn outcome(
        &mut self,
        job: &Job,
        goal: Goal<'_>,
        changes: usize,
        risks: Vec<Diagnostic>,
    ) -> Applied {
        self.warn_of_port_writes();
        let warnings = std::mem::take(&mut self.observed.warnings);
        let mut applied = Applied::new(goal, &job.loads, changes, warnings);
        applied.warnings.extend(risks);
        Applied { faults: std::mem::take(&mut self.faults), ..applied }
    }

    /// Makes the other switches' goal what they hold, and judges the fabric that would result.
    fn confine_to_one_switch(&mut self, goal: &mut Goal<'f>) -> Result<()> {
        let (fabric, intended) = (self.nav.fabric(), goal.clone());
        for switch in fabric.switches().filter(|&it| intended.manages(it)) {
            if !self.is_in_scope(switch) {
                let wanted = &intended.images[switch.index()];
                intended.chips[switch.index()]
                    .assume_hidden_settings(self.nav.image_mut(switch), wanted);
                self.read_for_change(switch, wanted)?;
                goal.images[switch.index()] = self.nav.image(switch).clone();
                goal.port_writes.get_mut(switch.index()).into_iter().for_each(Vec::clear);
            }
        }
        self.nav.return_loans()?;
        let (mut before, seen) = (self.running_state(Some(goal)), &self.observed);
        // The other switches keep their routes over such a link, so what it still carries counts.
        let is_half_working = |it: Channel| {
            seen.carries_one_way(it)
                && !self.left_alone.cuts(it)
                && !ends(fabric, it).iter().any(|&end| goal.outage.lacks(end))
        };
        fabric.links().for_each(|it| before.carries[it.link()] |= is_half_working(it));
        let id_after = |it: Device| {
            let is_ready =
                |state: &DeviceState| state.id == fabric.id(it) && state.has_master_enable;
            (self.is_in_scope(it) || seen.device(it).is_none_or(is_ready)).then(|| fabric.id(it))
        };
        let carries = |it: Channel| {
            seen.is_up(it)
                && !goal.outage.cuts(it)
                && (seen.is_open_for_data(it) || self.link_is_in_scope(it))
                || is_half_working(it)
        };
        let after = RunningState {
            network: goal.network(),
            ids: fabric.endpoints().map(id_after).collect(),
            carries: fabric.links().map(carries).collect(),
            ..self.running_state(Some(goal))
        };
        let shortfall = judge_partial_change(&before, &after, &intended)?;
        shortfall.map_or(Ok(()), |fault| self.degrade(fault.into_verdict()))
    }

    /// Warns of a target for port-writes that has turned out to be a Tsi721.
    fn warn_of_port_writes(&mut self) {
        let fabric = self.nav.fabric();
        let sink = self.options.plan.port_writes_to.as_ref().and_then(|name| fabric.find(name));
        if let Some(sink) = sink
            && self.nav.kind(sink) != EndpointKind::described(fabric, sink)
        {
            self.observed.warnings.extend(
                self.nav.kind(sink).and_then(|it| it.port_write_warning(fabric.name(sink))),
            );
        }
    }
}
