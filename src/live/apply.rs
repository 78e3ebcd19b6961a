//! Bringing a live fabric to a wanted state, from whatever state it is in.

use super::LiveOptions;
use super::session::{Intent, Link, Session};
use crate::chip::{Chip, Lookup, Network};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::plan::{Goal, Job, RunningState, multicast_starts, order, tree};
use crate::progress::Progress;
use crate::reach::Bus;
use crate::regs::standard::GeneralControl;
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
    converge(scheme.fabric(), transport, options, make_goal)
}

/// `make_goal` is given what is absent, the chips as found, and each Tsi57x's lookup mode to keep.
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
    Session::run(fabric, transport, Intent::Apply, options, |session| {
        let outage = session.outage(&described)?;
        let mut goal = make_goal(outage.clone(), session.nav.chips.clone(), &[])?;
        let loads = session.read_switches_in_service(&goal)?;
        let nav = &mut session.nav;
        let in_use = |it: Device| {
            nav.chips[it.index()]
                .lookup_in_use(&nav.images[it.index()])
                .filter(|_| !loads[it.index()])
        };
        let lookups: Vec<Option<Lookup>> = fabric.switches().map(in_use).collect();
        if lookups.iter().any(Option::is_some) {
            goal = make_goal(outage, nav.chips.clone(), &lookups)?;
            for at in (0..lookups.len()).filter(|&at| lookups[at].is_some()) {
                nav.chips[at].generalise(&mut nav.images[at], &goal.images[at]);
            }
        }
        session.carry_out(goal, loads)
    })
}

impl<'f> Session<'f, '_> {
    /// What is absent. That is no fault if it is optional, or if routes were chosen to do without it.
    fn outage(&mut self, described: &Goal<'_>) -> Result<Outage> {
        let (fabric, mut outage) = (self.nav.fabric, described.outage.clone());
        let (is_lenient, mut warnings) = (self.options.idle_parts_may_be_down, Vec::new());
        let is_idle = |link: Channel| is_lenient && !described.links_in_use[link.link()];
        for device in
            fabric.devices().filter(|&it| !described.outage.lacks(it) && !self.is_present(it))
        {
            let is_spare = fabric.is_switch(device) && fabric.outputs(device).all(is_idle);
            if fabric.node(device).optional || is_spare {
                // A slot with a live link is not empty.
                if let Some(link) = fabric.outputs(device).find(|&it| self.is_up(it) && !is_spare) {
                    return Err(self.fault_of(link));
                }
                outage.add_device(fabric, device);
                let cause = format!("`{}` is absent, and is skipped", fabric.name(device));
                warnings.push(Diagnostic::warning("absent", cause));
            }
        }
        let is_needed = |link: &Channel| {
            let far_ends = [fabric.tail(*link).device, fabric.head(*link).device];
            let boots_itself = far_ends.iter().any(|&it| {
                !fabric.is_switch(it) && !fabric.endpoint(it).configure && it != fabric.host
            });
            let works = self.is_up(*link) && far_ends.iter().all(|&it| self.is_present(it));
            !outage.cuts(*link) && !works && !boots_itself && self.ends(*link).next().is_some()
        };
        for link in fabric.links().filter(is_needed).collect::<Vec<Channel>>() {
            if !is_idle(link) {
                return Err(self.fault_of(link));
            }
            outage.add_link(link);
            let cause =
                format!("the link at `{}` is down; no route uses it", fabric.channel_name(link));
            warnings.push(Diagnostic::warning("link-down", cause));
        }
        let is_missing =
            |&it: &Device| described.manages(it) && !outage.lacks(it) && !self.is_present(it);
        if let Some(device) = fabric.devices().find(is_missing) {
            let cause = format!(
                "`{}` is not optional, but lies behind an absent part",
                fabric.name(device)
            );
            return Err(Diagnostic::error("needed", cause)
                .at(fabric.declaration(device), "")
                .help("put that part back, or give this device `optional = true` too")
                .into_verdict());
        }
        self.warnings.append(&mut warnings);
        Ok(outage)
    }

    /// Why a link does not lead to its device.
    fn fault_of(&self, link: Channel) -> Error {
        let fabric = self.nav.fabric;
        if let Link::Silent(error) = &self.links[link.link()] {
            return error.clone();
        }
        let barred =
            self.ends(link).find_map(|(end, state)| Some((end, state.obstacle()?.predicate())));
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

    fn before<'a>(&'a self, goal: &Goal<'_>) -> RunningState<'a> {
        let fabric = self.nav.fabric;
        let id_in_service = |endpoint: Device| match &self.found[endpoint.index()] {
            None => self.is_present(endpoint).then(|| fabric.id(endpoint)),
            Some(found) if found.id == fabric.id(endpoint) => Some(found.id),
            // An ID that some enumerator handed out is provisional, and nothing is owed to it.
            Some(found) => Some(found.id).filter(|&id| {
                id != fabric.width.all_ones()
                    && self.was_ours(endpoint)
                    && self.is_in_scope(endpoint)
            }),
        };
        let mut carries = self.links_with_data();
        // In a fabric that rioroute set up, a switch with no tag has been reset or replaced, and
        // whatever still crosses it does so by chance.
        let is_reset = |switch: &Device| {
            self.found[switch.index()]
                .as_ref()
                .is_some_and(|it| it.tag == 0 && !GeneralControl(it.general).discovered())
        };
        if fabric.endpoints().any(|it| self.was_ours(it)) {
            let links = fabric.switches().filter(is_reset).flat_map(|it| fabric.outputs(it));
            links.for_each(|link| carries[link.link()] = false);
        }
        RunningState {
            network: Network { fabric, chips: &self.nav.chips, images: &self.nav.images },
            ids: fabric.endpoints().map(id_in_service).collect(),
            carries,
            replies_only: goal.replies_only.clone(),
            multicast: multicast_starts(fabric).collect(),
            is_foreign: fabric.switches().map(|switch| !self.was_ours(switch)).collect(),
        }
    }

    /// Reads the rest of each switch that is ours or busy. Returns, by switch, the others,
    /// which are simply overwritten.
    fn read_switches_in_service(&mut self, goal: &Goal<'_>) -> Result<Vec<bool>> {
        self.nav.bus.begin("Read the switches that are in service");
        let fabric = self.nav.fabric;
        let progress = Progress::new("reading switches", fabric.switch_count());
        let mut loads: Vec<bool> =
            fabric.switches().map(|it| goal.manages(it) && self.is_in_scope(it)).collect();
        let mut is_in_service: Vec<bool> = fabric.switches().map(|it| self.was_ours(it)).collect();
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
                is_in_service = self.before(goal).busy_switches();
            }
        }
        Ok(loads)
    }

    fn carry_out(&mut self, mut goal: Goal<'f>, loads: Vec<bool>) -> Result<Applied> {
        let fabric = self.nav.fabric;
        for switch in fabric.switches().filter(|&switch| !self.is_in_scope(switch)) {
            goal.images[switch.index()] = self.nav.images[switch.index()].clone();
            goal.port_writes.get_mut(switch.index()).into_iter().for_each(Vec::clear);
        }
        let (changes, risks) =
            order(&self.before(&goal), &goal, &loads, self.options.plan.allow_transient)?;
        if !changes.is_empty() || loads.contains(&true) {
            self.check_links()?;
            let is_dead = |it: &Channel| {
                matches!(self.links[it.link()], Link::Silent(_)) && !goal.outage.cuts(*it)
            };
            fabric.links().find(is_dead).map_or(Ok(()), |link| Err(self.fault_of(link)))?;
            self.nav.return_loans()?;
        }
        let in_scope = |link: Channel| {
            [link, link.reverse()].iter().any(|&it| self.is_in_scope(fabric.tail(it).device))
        };
        let job = Job {
            sets_up: fabric.devices().map(|device| self.is_in_scope(device)).collect(),
            opens: fabric.links().map(|link| !goal.outage.cuts(link) && in_scope(link)).collect(),
            checks: false,
            loads,
            changes,
        };
        job.carry_out(&mut self.nav, &goal, &self.options.plan.for_live_use())?;
        Ok(Applied {
            switches_loaded: job.loads.iter().filter(|&&is_loaded| is_loaded).count(),
            changes: job.changes.len(),
            warnings: [std::mem::take(&mut self.warnings), goal.warnings, risks].concat(),
        })
    }
}
