//! Bringing a live fabric to a wanted state, from whatever state it is in.

use super::{LiveOptions, Permissions, Session};
use crate::chip::{Chip, Lookup};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::plan::{Goal, Job, RunningState, multicast_starts, order, tree};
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
        let outage = session.outage(&described)?;
        let mut goal = make_goal(outage.clone(), session.nav.chips().to_vec(), &[])?;
        let loads = session.read_switches_in_service(&goal)?;
        let nav = &mut session.nav;
        let in_use = |it: Device| match loads[it.index()] {
            true => None,
            false => nav.chip(it).lookup_in_use(nav.image(it)),
        };
        let lookups: Vec<Option<Lookup>> = fabric.switches().map(in_use).collect();
        if lookups.iter().any(Option::is_some) {
            goal = make_goal(outage, nav.chips().to_vec(), &lookups)?;
            for switch in fabric.switches().filter(|it| lookups[it.index()].is_some()) {
                nav.generalise(switch, &goal.images[switch.index()]);
            }
        }
        session.carry_out(goal, loads)
    })
}

impl<'f> Session<'f, '_> {
    /// The parts that are missing. That is a fault unless they are optional or spare.
    fn outage(&mut self, described: &Goal<'_>) -> Result<Outage> {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let (gaps, mut outage, mut warnings) =
            (seen.inventory().gaps, described.outage.clone(), Vec::new());
        for &device in gaps.keys().filter(|&&it| !described.outage.lacks(it)) {
            let is_spare = self.is_spare_switch(described, device);
            if fabric.node(device).optional || is_spare {
                // A slot with a live link is not empty.
                if !is_spare && let Some(link) = fabric.outputs(device).find(|&it| seen.is_up(it)) {
                    return Err(self.fault_of(link));
                }
                outage.add_device(fabric, device);
                let cause = format!("`{}` is absent, and is skipped", fabric.name(device));
                warnings.push(Diagnostic::warning("absent", cause));
            }
        }
        let is_dead = |&link: &Channel| {
            let ends = [fabric.tail(link).device, fabric.head(link).device];
            let boots_itself = |&end: &Device| {
                !fabric.is_switch(end) && !fabric.endpoint(end).configure && end != fabric.host
            };
            let works = seen.is_up(link) && ends.iter().all(|end| !gaps.contains_key(end));
            !outage.cuts(link) && !works && !ends.iter().any(boots_itself) && seen.is_seen(link)
        };
        for link in fabric.links().filter(is_dead).collect::<Vec<Channel>>() {
            if !self.is_spare_link(described, link) {
                return Err(self.fault_of(link));
            }
            outage.add_link(link);
            let cause =
                format!("the link at `{}` is down; no route uses it", fabric.channel_name(link));
            warnings.push(Diagnostic::warning("link-down", cause));
        }
        if let Some(device) =
            gaps.into_keys().find(|&it| described.manages(it) && !outage.lacks(it))
        {
            let cause = format!(
                "`{}` is not optional, but lies behind an absent part",
                fabric.name(device)
            );
            return Err(Diagnostic::error("needed", cause)
                .at(fabric.declaration(device), "")
                .help("put that part back, or give this device `optional = true` too")
                .into_verdict());
        }
        self.observed.warnings.append(&mut warnings);
        Ok(outage)
    }

    /// Why a link does not lead to its device.
    fn fault_of(&self, link: Channel) -> Error {
        let fabric = self.nav.fabric();
        if let Some(error) = self.observed.silence(link) {
            return error.clone();
        }
        let barred = self
            .observed
            .ends(link)
            .find_map(|(end, state)| Some((end, state.obstacle()?.predicate())));
        let (end, obstacle) = barred.unwrap_or((fabric.tail(link), "cannot be used"));
        let peer = if end == fabric.tail(link) { fabric.head(link) } else { fabric.tail(link) };
        let (name, peer) = (fabric.name(end.device), fabric.name(peer.device));
        let cause = format!("port {} of `{name}`, which leads to `{peer}`, {obstacle}", end.port);
        let remedy = format!(
            "check the link, or use --wait; `optional = true` allows for an empty slot, and `--avoid {name}:{}` for a dead link",
            end.port
        );
        Diagnostic::error("link-down", cause).help(remedy).into_device_error()
    }

    /// The traffic that the fabric carries now, as far as the survey shows.
    fn running_state<'a>(&'a self, goal: &Goal<'_>) -> RunningState<'a> {
        let fabric = self.nav.fabric();
        let id_in_service = |endpoint: Device| match self.observed.device(endpoint) {
            None => self.observed.is_present(endpoint).then(|| fabric.id(endpoint)),
            Some(found) if found.id == fabric.id(endpoint) => Some(found.id),
            // An ID that some enumerator handed out is provisional, and nothing is owed to it.
            Some(found) => Some(found.id).filter(|&id| {
                id != fabric.width.all_ones()
                    && self.observed.was_ours(endpoint)
                    && self.may_write(endpoint)
            }),
        };
        let has_data =
            |link: Channel| self.observed.is_up(link) && self.observed.is_open_for_data(link);
        let mut carries: Vec<bool> = fabric.links().map(has_data).collect();
        // In a fabric that rioroute set up, a switch with no tag has been reset or replaced, and
        // whatever still crosses it does so by chance.
        let is_reset = |switch: &Device| {
            self.observed.device(*switch).is_some_and(|it| it.tag == 0 && !it.is_discovered)
        };
        if fabric.endpoints().any(|it| self.observed.was_ours(it)) {
            let links = fabric.switches().filter(is_reset).flat_map(|it| fabric.outputs(it));
            links.for_each(|link| carries[link.link()] = false);
        }
        RunningState {
            network: self.nav.network(),
            ids: fabric.endpoints().map(id_in_service).collect(),
            carries,
            replies_only: goal.replies_only.clone(),
            multicast: multicast_starts(fabric).collect(),
            is_foreign: fabric.switches().map(|switch| !self.observed.was_ours(switch)).collect(),
        }
    }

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
                    self.nav.learn(switch, |chip, bus, image| {
                        chip.read_all(bus, image, &goal.images[switch.index()])
                    })?;
                    progress.advance(1);
                }
            }
            self.nav.return_loans()?;
            if loads.contains(&true) {
                is_in_service = self.running_state(goal).busy_switches();
            }
        }
        Ok(loads)
    }

    fn carry_out(&mut self, mut goal: Goal<'f>, loads: Vec<bool>) -> Result<Applied> {
        let fabric = self.nav.fabric();
        for switch in fabric.switches().filter(|&switch| !self.may_write(switch)) {
            goal.images[switch.index()] = self.nav.image(switch).clone();
            goal.port_writes.get_mut(switch.index()).into_iter().for_each(Vec::clear);
        }
        let (changes, risks) =
            order(&self.running_state(&goal), &goal, &loads, self.options.plan.allow_transient)?;
        if !changes.is_empty() || loads.contains(&true) {
            self.check_links()?;
            let is_dead =
                |it: &Channel| self.observed.silence(*it).is_some() && !goal.outage.cuts(*it);
            fabric.links().find(is_dead).map_or(Ok(()), |link| Err(self.fault_of(link)))?;
            self.nav.return_loans()?;
        }
        let in_scope = |link: Channel| {
            [link, link.reverse()].iter().any(|&it| self.may_write(fabric.tail(it).device))
        };
        let job = Job {
            sets_up: fabric.devices().map(|device| self.may_write(device)).collect(),
            opens: fabric.links().map(|link| !goal.outage.cuts(link) && in_scope(link)).collect(),
            checks: false,
            loads,
            changes,
        };
        job.carry_out(&mut self.nav, &goal, &self.options.plan.for_live_use())?;
        Ok(Applied {
            switches_loaded: job.loads.iter().filter(|&&is_loaded| is_loaded).count(),
            changes: job.changes.len(),
            warnings: [std::mem::take(&mut self.observed.warnings), goal.warnings, risks].concat(),
        })
    }
}
