//! Bringing a live fabric to a wanted state, from whatever state it is in.

use super::observed::DeviceState;
use super::{LiveOptions, Permissions, Session};
use crate::chip::{Chip, Lookup};
use crate::device::EndpointKind;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::plan::{Goal, Job, RunningState, judge_partial_change, order, tree};
use crate::progress::Progress;
use crate::scheme::Admissible;
use crate::transport::Maintenance;

/// What [`apply`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Applied {
    /// Idle switches that were written whole.
    pub switches_loaded: usize,
    /// Entries, masks, modes and IDs that were changed one by one.
    pub changes: usize,
    /// The faulty parts that the rest was programmed without. It is empty unless
    /// [`LiveOptions::allow_degraded`] is set.
    pub faults: Vec<Diagnostic>,
    /// Empty slots, accepted risks, and the like.
    pub warnings: Vec<Diagnostic>,
}

/// Programs a fabric under its host locks, and reads back what it writes. Switches that carry
/// traffic get only what differs, in an order that keeps it flowing. On failure it rolls back,
/// and the error says what state is left.
pub fn apply(
    scheme: &Admissible<'_>,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Applied> {
    let make_goal = |outage, chips, lookups: &[Option<Lookup>]| {
        Goal::with_outage(scheme, &options.plan, outage, chips, lookups)
    };
    let applied = converge(scheme.fabric(), transport, options, make_goal)?;
    // A host that had its ID already was not written to.
    transport.confirm_host_id()?;
    Ok(applied)
}

/// Brings a fabric to a goal. `make_goal` is given what is absent, the chips as they were found,
/// and the lookups that are to be kept.
pub(crate) fn converge<'f>(
    fabric: &'f Fabric,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
    make_goal: impl Fn(Outage, Vec<Chip>, &[Option<Lookup>]) -> Result<Goal<'f>>,
) -> Result<Applied> {
    if let Some(name) = &options.plan.switch {
        fabric.switch_named(name).map_err(Diagnostic::into_input_error)?;
    }
    // Whatever can be refused without the hardware is refused before the first access.
    let described = make_goal(options.plan.outage(fabric)?, Chip::all(fabric), &[])?;
    tree(&described)?;
    Session::run(fabric, transport, Permissions::APPLY, options, |session| {
        // A link that is out of step looks sound, and one of its ends has then been restarted.
        let is_whole = fabric
            .devices()
            .all(|it| session.observed.device(it).is_none() || session.observed.was_ours(it));
        session.check_links_by(!is_whole || options.repair)?;
        match options.repair {
            true => session.repair_untested_links()?,
            false => session.note_links_out_of_step()?,
        }
        let outage = session.outage(&described)?;
        session.read_other_ids()?;
        session.require_ids_meant()?;
        let mut goal = make_goal(outage.clone(), session.nav.chips().to_vec(), &[])?;
        let loads = session.read_switches_in_service(&goal)?;
        let lookups = session.lookups_in_use(|switch| !loads[switch.index()]);
        let nav = &mut session.nav;
        if !lookups.is_empty() {
            goal = make_goal(outage, nav.chips().to_vec(), &lookups)?;
            for switch in fabric.switches().filter(|it| lookups[it.index()].is_some()) {
                nav.generalise(switch, &goal.images[switch.index()]);
            }
        }
        session.carry_out(goal, loads)
    })
}

impl<'f> Session<'f, '_> {
    /// Reads the rest of each switch that is ours or busy. Returns, by switch, the others,
    /// which are simply overwritten.
    fn read_switches_in_service(&mut self, goal: &Goal<'_>) -> Result<Vec<bool>> {
        self.nav.begin("Read the switches that are in service");
        let fabric = self.nav.fabric();
        let progress = Progress::new("reading switches", fabric.switch_count());
        let mut loads: Vec<bool> =
            fabric.switches().map(|it| goal.manages(it) && self.may_write(it)).collect();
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

    fn carry_out(&mut self, mut goal: Goal<'f>, loads: Vec<bool>) -> Result<Applied> {
        let fabric = self.nav.fabric();
        if self.options.plan.switch.is_some() {
            self.confine_to_one_switch(&mut goal)?;
        }
        let rewrites = self.rewrites(&goal, &loads);
        let mut before = self.running_state(Some(&goal));
        for (endpoint, id) in fabric.endpoints().zip(&mut before.ids) {
            if !self.may_write(endpoint) && *id != Some(fabric.id(endpoint)) {
                *id = None;
            }
        }
        let (changes, risks) = order(&before, &goal, &loads, self.options.plan.allow_transient)?;
        let has_work = !changes.is_empty() || loads.contains(&true);
        if has_work {
            self.check_links()?;
            self.nav.return_loans()?;
        }
        self.require_working_links(&goal)?;
        let change_count = changes.len();
        let job = Job {
            sets_up: fabric.devices().map(|device| self.may_write(device)).collect(),
            opens: fabric
                .links()
                .map(|it| !goal.outage.cuts(it) && self.may_write_link(it))
                .collect(),
            checks: false,
            loads,
            changes: [rewrites.before, changes, rewrites.after].concat(),
            ..Job::nothing(&goal)
        };
        job.carry_out(&mut self.nav, &goal, &self.options.plan.for_live_use())?;
        for device in fabric.endpoints().filter(|it| job.sets_up[it.index()]) {
            self.observed.note_tag_given(device);
        }
        // An endpoint's other links may have been closed to its ID until now.
        if has_work {
            self.check_links()?;
            self.require_working_links(&goal)?;
        }
        self.retire_other_width(&goal)?;
        let is_due = |&it: &Device| {
            goal.manages(it)
                && self.may_write(it)
                && self.observed.device(it).is_some_and(|it| !it.is_discovered)
        };
        self.undiscovered = fabric.endpoints().filter(is_due).collect();
        self.warn_of_port_writes();
        Ok(Applied {
            switches_loaded: job.loads.iter().filter(|&&is_loaded| is_loaded).count(),
            changes: change_count,
            faults: std::mem::take(&mut self.faults),
            warnings: [std::mem::take(&mut self.observed.warnings), goal.warnings, risks].concat(),
        })
    }

    /// Makes the other switches' goal what they hold, and judges the fabric that would result.
    fn confine_to_one_switch(&mut self, goal: &mut Goal<'f>) -> Result<()> {
        let (fabric, intended) = (self.nav.fabric(), goal.clone());
        for switch in fabric.switches().filter(|&it| intended.manages(it)) {
            if !self.may_write(switch) {
                let wanted = &intended.images[switch.index()];
                intended.chips[switch.index()]
                    .assume_hidden_settings(self.nav.image_mut(switch), wanted);
                self.read_for_change(switch, wanted)?;
                goal.images[switch.index()] = self.nav.image(switch).clone();
                goal.port_writes.get_mut(switch.index()).into_iter().for_each(Vec::clear);
            }
        }
        self.nav.return_loans()?;
        let (before, seen) = (self.running_state(Some(goal)), &self.observed);
        let id_after = |it: Device| {
            let is_ready =
                |state: &DeviceState| state.id == fabric.id(it) && state.has_master_enable;
            (self.may_write(it) || seen.device(it).is_none_or(is_ready)).then(|| fabric.id(it))
        };
        let carries = |it: Channel| {
            seen.is_up(it)
                && !goal.outage.cuts(it)
                && (seen.is_open_for_data(it) || self.may_write_link(it))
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
