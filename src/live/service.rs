//! The traffic that a fabric is carrying, and the changes that would take it away unasked.

use super::Session;
use super::observed::DeviceState;
use super::permissions::Locking;
use crate::device::{id_field, register, runs_at_other_width, wrong_width};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, LINUX_TAG_BITS, Outage};
use crate::plan::{Goal, RunningState, keep_running_ids, multicast_starts};
use crate::regs::standard::BaseDeviceId;

impl Session<'_, '_> {
    /// The traffic that the fabric carries now, as far as the survey shows.
    pub(super) fn running_state<'a>(&'a self, goal: Option<&Goal<'_>>) -> RunningState<'a> {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let id_in_service = |endpoint: Device| match seen.device(endpoint) {
            _ if self.changes_width => None,
            None => seen.is_present(endpoint).then(|| fabric.id(endpoint)),
            Some(found) if found.id == fabric.id(endpoint) => Some(found.id),
            Some(found) if found.id == fabric.width.all_ones() => None,
            Some(found) => (seen.was_ours(endpoint) || found.has_master_enable).then_some(found.id),
        };
        let has_data = |link: Channel| seen.is_up(link) && seen.is_open_for_data(link);
        let mut carries: Vec<bool> = fabric.links().map(has_data).collect();
        // In a fabric that rioroute set up, a switch with no tag has been reset or replaced, and
        // whatever still crosses it does so by chance.
        let is_reset = |switch: &Device| {
            seen.device(*switch).is_some_and(|it| it.tag == 0 && !it.is_discovered)
        };
        if fabric.endpoints().any(|it| seen.was_ours(it)) {
            let links = fabric.switches().filter(is_reset).flat_map(|it| fabric.outputs(it));
            links.for_each(|link| carries[link.link()] = false);
        }
        let mut state = RunningState {
            network: self.nav.network(),
            ids: fabric.endpoints().map(id_in_service).collect(),
            carries,
            replies_only: goal.map(|it| it.replies_only.clone()).unwrap_or_default(),
            multicast: if self.changes_width {
                Vec::new()
            } else {
                multicast_starts(fabric).collect()
            },
            interruptible_groups: Vec::new(),
            is_foreign: fabric.switches().map(|switch| !seen.was_ours(switch)).collect(),
        };
        // An ID that something else gave out is in service only if packets reach it.
        for (endpoint, _) in self.renumbered_senders().filter(|&(it, _)| !seen.was_ours(it)) {
            if !seen.senders().any(|(source, _)| state.connects(source, endpoint)) {
                state.ids[fabric.endpoint_index(endpoint)] = None;
            }
        }
        state
    }

    /// The endpoints that can send, and hold an ID other than the described one.
    fn renumbered_senders(&self) -> impl Iterator<Item = (Device, &DeviceState)> {
        let fabric = self.nav.fabric();
        let is_other = |it: Device, id: u16| id != fabric.id(it) && id != fabric.width.all_ones();
        self.observed.senders().filter(move |&(it, state)| is_other(it, state.id))
    }

    /// Reads every switch's entries for the IDs that those endpoints hold.
    pub(super) fn read_other_ids(&mut self) -> Result<()> {
        let ids: Vec<u16> = self.renumbered_senders().map(|(_, state)| state.id).collect();
        for switch in self.nav.fabric().switches() {
            if !ids.is_empty() && self.observed.device(switch).is_some() {
                self.nav.learn(switch, |chip, bus, image| chip.read_ids(bus, image, &ids))?;
            }
        }
        self.nav.return_loans()
    }

    /// The endpoints that can send to another one and get its answer. Tables that hold garbage
    /// seldom allow that.
    fn talkers(&self) -> Vec<Device> {
        let (state, senders) = (self.running_state(None), self.observed.senders().map(|it| it.0));
        let talks = |&one: &Device| {
            senders.clone().any(|other| state.connects(one, other) && state.connects(other, one))
        };
        senders.clone().filter(talks).collect()
    }

    /// Whether rioroute or something else has brought the fabric into service.
    pub(super) fn carries_traffic(&self) -> bool {
        let senders = self.observed.senders();
        senders.clone().any(|(it, _)| it != self.nav.fabric().host && self.observed.was_ours(it))
            || 2 * self.talkers().len() > senders.count()
    }

    /// Refuses to renumber running endpoints, unless the fabric file or a flag asks for it.
    pub(super) fn refuse_unasked_renumbering(&self) -> Result<()> {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        if self.changes_width || self.renumbered_senders().next().is_none() {
            return Ok(());
        }
        let (talkers, half) = (self.talkers(), seen.senders().count() / 2);
        let is_running =
            |it: Device| seen.was_ours(it) || (talkers.len() > half && talkers.contains(&it));
        let running =
            || self.renumbered_senders().filter(|&(it, _)| is_running(it) && self.is_in_scope(it));
        keep_running_ids(fabric, running().map(|(it, state)| (it, state.id)))?;
        // Linux's enumerator keeps within these bits, so a higher tag comes from a configuration.
        let is_strange = |&(it, state): &(Device, &DeviceState)| {
            state.tag != fabric.node(it).tag && state.tag > LINUX_TAG_BITS
        };
        let is_accepted = self.options.plan.allow_transient || self.options.retag;
        match running().find(is_strange) {
            Some((first, state)) if !is_accepted && running().filter(is_strange).count() > half => {
                let (name, id) = (fabric.name(first), fabric.width.show(state.id));
                Err(Diagnostic::error("other-fabric", "the fabric is running, with other IDs and tags than this file gives")
                    .note(format!("the endpoint in the place of `{name}` has the ID {id} and the tag {:#010x}", state.tag))
                    .help("check that this is the right file; --allow-transient renumbers the fabric, and `rioroute discover` describes it as it is")
                    .into_verdict())
            }
            _ => Ok(()),
        }
    }

    /// Refuses to drain the last working link of an endpoint, whose other links are dead. Without
    /// that fault, the parts that are avoided would have cost it nothing.
    pub(super) fn refuse_draining_last_way(
        &self,
        described: &Goal<'_>,
        outage: &Outage,
    ) -> Result<()> {
        let (fabric, state) = (self.nav.fabric(), self.running_state(None));
        let wanted = || fabric.endpoints().filter(|&it| !described.outage.lacks(it));
        let avoided_link = |from: Device, to: Device| {
            let paths = fabric.outputs(from).filter_map(|first| state.path(first, to));
            paths.flatten().find(|&link| self.left_alone.cuts(link))
        };
        for endpoint in wanted().filter(|&it| outage.lacks(it) && self.observed.was_ours(it)) {
            let mut others = wanted().filter(|&it| !outage.lacks(it));
            let used =
                others.find_map(|it| avoided_link(endpoint, it).or(avoided_link(it, endpoint)));
            if let Some(link) = used {
                let (name, link) = (fabric.name(endpoint), fabric.link_name(link));
                let cause = format!(
                    "avoiding the link {link} would cut off `{name}`, as its other ways do not work"
                );
                let remedy = format!(
                    "mend the faults that `rioroute status` names first, or add `--without {name}` to give it up"
                );
                return Err(Diagnostic::error("cut-apart", cause).help(remedy).into_verdict());
            }
        }
        Ok(())
    }

    /// Stops if these Base Device ID registers show that the fabric runs at the other width.
    pub(super) fn require_same_width(&mut self, registers: &[u32]) -> Result<()> {
        match runs_at_other_width(self.nav.fabric().width, registers) {
            true => self.meet_other_width(),
            false => Ok(()),
        }
    }

    /// As `require_same_width`, by all that the survey has seen.
    pub(super) fn require_width_in_use(&mut self) -> Result<()> {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let is_open = |it: Device| {
            fabric.outputs(it).any(|link| seen.is_up(link) && seen.is_open_for_data(link))
        };
        let registers: Vec<u32> =
            seen.senders().filter(|it| is_open(it.0)).map(|it| it.1.raw_id).collect();
        let found = fabric.endpoints().filter(|&it| seen.device(it).is_some()).count();
        if registers.len() < 2 || 2 * registers.len() <= found {
            return Ok(());
        }
        // Both fields may hold IDs. Those that rioroute gave are the ones that its tables carry.
        let without_ours: Vec<u32> =
            registers.iter().map(|raw| raw | id_field(fabric.width)).collect();
        let is_suspect = fabric.devices().all(|it| seen.device(it).is_none() || seen.was_ours(it))
            && 2 * self.renumbered_senders().count() > registers.len()
            && runs_at_other_width(fabric.width, &without_ours);
        if is_suspect {
            self.read_other_ids()?;
            if 2 * self.talkers().len() <= registers.len() {
                return self.meet_other_width();
            }
        }
        self.require_same_width(&registers)
    }

    fn meet_other_width(&mut self) -> Result<()> {
        let width = self.nav.fabric().width;
        let applies = self.may.write || self.options.is_preview;
        self.changes_width = applies && self.options.plan.allow_transient;
        if self.changes_width || self.may.lock == Locking::FreeAll {
            return Ok(());
        }
        let mut remedy = format!("give the fabric file `id_bits = {}`", width.other().bits());
        if applies {
            remedy += "; or stop the traffic, which any change of the ID width interrupts, and add --allow-transient";
        }
        Err(wrong_width(width, &remedy))
    }

    /// Takes the IDs of the old width away, so that a later run can tell which width is in use.
    pub(super) fn retire_other_width(&mut self, goal: &Goal<'_>) -> Result<()> {
        let field = id_field(goal.fabric.width.other());
        for endpoint in goal.fabric.endpoints() {
            if self.changes_width && goal.manages(endpoint) && self.may_write(endpoint) {
                let op = register!(BaseDeviceId).modify(field, field, "no ID of the old width");
                self.nav.configure(endpoint, op)?;
            }
        }
        Ok(())
    }
}
