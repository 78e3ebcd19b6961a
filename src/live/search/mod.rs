//! Finding an endpoint that answers only to the ID that it holds, when that is not known.
//!
//! Each step is tried on all silent endpoints before the next, which borrows more. By then the
//! IDs of those that were found are known, and no entry that their packets need is borrowed.

mod sweep;

use super::Session;
use super::observed::Probe;
use super::probe::Answer;
use crate::chip::Value;
use crate::device::if_answered;
use crate::error::Result;
use crate::fabric::{Channel, Device, IdWidth};
use crate::reach::{BOOT_ID, Site};
use crate::regs::standard::ComponentTag;

/// The limit on the IDs that are tried because a switch routes them to the endpoint's port.
const MOST_ROUTED_IDS: usize = 512;

type Step<'f, 'w> = fn(&mut Session<'f, 'w>, Channel) -> Result<Option<Answer<'f>>>;

impl<'f, 'w> Session<'f, 'w> {
    pub(super) fn search_for_endpoints(&mut self) -> Result<()> {
        if !self.may.borrow || !self.observed.host_can_send {
            return Ok(());
        }
        if !self.lost_endpoints().is_empty() {
            self.repair_links_out_of_step()?;
        }
        self.search_by(Self::ask_by_spare_id)?;
        self.search_quickly_by(|session, channel| session.ask_by_routed_ids(channel, false))?;
        self.search_quickly_by(|session, channel| session.ask_by_routed_ids(channel, true))?;
        self.search_by(Self::ask_by_usual_ids)?;
        self.search_quickly_by(Self::ask_by_every_id)?;
        // The quick steps pass over the IDs that a multicast association takes.
        if self.nav.fabric().width == IdWidth::Dev8 && self.may_have_strange_groups()? {
            self.briefly(&mut |session| session.search_by(Self::ask_by_every_id))?;
        }
        self.search_by(Self::ask_by_ids_in_use)?;
        self.lost_endpoints().into_iter().try_for_each(|it| self.blame_traffic_if_it_hides(it))
    }

    /// Notes that traffic is the reason why an endpoint was not found, if it needs the very entries by
    /// which an endpoint fresh from reset would be asked.
    fn blame_traffic_if_it_hides(&mut self, channel: Channel) -> Result<()> {
        let (fabric, endpoint) = (self.nav.fabric(), self.nav.fabric().head(channel).device);
        let all_ones = fabric.width.all_ones();
        let may_ask = !self.may_write(endpoint) || self.options.plan.allow_transient;
        if !may_ask && self.nav.detour_over(channel, all_ones)?.is_none() {
            self.observed.probes[channel.link()] =
                Probe::Silent(self.nav.would_disturb(endpoint, all_ones));
        }
        Ok(())
    }

    /// The channels to endpoints that have a link, and have not answered.
    fn lost_endpoints(&self) -> Vec<Channel> {
        self.nav.fabric().channels().filter(|&it| self.is_lost(it)).collect()
    }

    fn is_lost(&self, channel: Channel) -> bool {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let device = fabric.head(channel).device;
        !fabric.is_switch(device)
            && seen.device(device).is_none()
            && seen.is_up_but_silent(channel)
            && !(self.may.write && self.left_alone.lacks(device))
    }

    /// Tries one step of the search on each endpoint that is still lost.
    fn search_by(&mut self, step: Step<'f, 'w>) -> Result<()> {
        let lost = self.lost_endpoints();
        if !lost.is_empty() {
            self.read_other_ids()?;
        }
        for channel in lost {
            if self.is_lost(channel)
                && let Some(answer) = step(self, channel)?
                && let Some(tag) = self.examine(channel, answer)?
            {
                self.visit(channel, tag)?;
            }
        }
        Ok(())
    }

    /// As `search_by`, for a step that tries many IDs. It assumes that no ID is associated with a
    /// multicast mask, since checking that would take an access for every mask.
    fn search_quickly_by(&mut self, step: Step<'f, 'w>) -> Result<()> {
        if self.lost_endpoints().is_empty() {
            return Ok(());
        }
        let is_unread = |it: &Device| self.nav.image(*it).defaults.associations.is_none();
        let switches: Vec<Device> = self.nav.fabric().switches().filter(is_unread).collect();
        let assume = |session: &mut Self, value: Option<Value>| {
            switches.iter().for_each(|&it| session.nav.image_mut(it).defaults.associations = value)
        };
        assume(self, Some(Value::Off));
        let outcome = self.briefly(&mut |session| session.search_by(step));
        assume(self, None);
        outcome
    }

    /// Whether an endpoint is still lost, and a switch that we did not set up has a mask in use.
    fn may_have_strange_groups(&mut self) -> Result<bool> {
        let (fabric, mut has_some) = (self.nav.fabric(), false);
        let lost = self.lost_endpoints();
        let paths = lost.into_iter().filter_map(|it| self.nav.borrowed_path_over(it));
        let crossed = paths.flat_map(|it| it.channels).map(|it| fabric.tail(it).device);
        let is_strange = |&it: &Device| {
            fabric.is_switch(it)
                && self.nav.chip(it).has_associations()
                && !self.observed.was_ours(it)
        };
        for switch in crossed.filter(is_strange).collect::<Vec<Device>>() {
            self.nav.learn(switch, |chip, bus, image| {
                chip.read_whether_masks_have_ports(bus, image).map(|it| has_some |= it)
            })?;
        }
        Ok(has_some)
    }

    pub(super) fn ask_once(&mut self, site: Site<'f>) -> Result<Option<Answer<'f>>> {
        let tag = if_answered(self.nav.bus_mut().read_once(site, ComponentTag::OFFSET))?;
        Ok(tag.map(|tag| Answer { site, tag }))
    }

    fn ask_by_spare_id(&mut self, channel: Channel) -> Result<Option<Answer<'f>>> {
        let site = self.nav.detour_over(channel, self.nav.spare_id())?;
        site.map_or(Ok(None), |site| self.ask_once(site))
    }

    /// Tries the IDs that the endpoint's switch sends to it: those that the tables lead all the
    /// way, or if it `steers`, the others.
    fn ask_by_routed_ids(&mut self, channel: Channel, steers: bool) -> Result<Option<Answer<'f>>> {
        for id in self.routed_ids(channel)? {
            self.read_route(id)?;
            let site = match self.nav.existing_path(id, |it| it == channel) {
                Some(path) if !steers => Some(self.nav.follow(&path, false)?),
                None if steers => self.nav.detour_over(channel, id)?,
                _ => None,
            };
            if let Some(site) = site
                && let Some(answer) = self.ask_once(site)?
            {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    /// The IDs that the switch before an endpoint sends to it, from the input that the host uses.
    fn routed_ids(&mut self, channel: Channel) -> Result<Vec<u16>> {
        let (fabric, end, mut ids) =
            (self.nav.fabric(), self.nav.fabric().tail(channel), Vec::new());
        let Some(input) = self.nav.parent(end.device).map(|it| fabric.head(it).port) else {
            return Ok(ids);
        };
        self.nav.learn(end.device, |chip, bus, image| {
            chip.read_ids_routed_to(bus, image, (input, end.port)).map(|routed| ids = routed)
        })?;
        ids.truncate(MOST_ROUTED_IDS);
        Ok(ids)
    }

    /// Reads the entries that a request from the host to an ID meets.
    pub(super) fn read_route(&mut self, id: u16) -> Result<()> {
        let fabric = self.nav.fabric();
        for _ in fabric.switches() {
            let last = self.nav.network().path(fabric.host_channel(), id).last();
            let Some(end) = last.map(|channel| fabric.head(channel)) else { break };
            let is_unread = fabric.is_switch(end.device)
                && self.observed.device(end.device).is_some()
                && self
                    .nav
                    .chip(end.device)
                    .lookup(self.nav.image(end.device), end.port, id)
                    .is_err();
            if !is_unread {
                break;
            }
            self.nav.learn(end.device, |chip, bus, image| chip.read_ids(bus, image, &[id]))?;
        }
        Ok(())
    }

    /// Tries the described ID and that of a fresh endpoint, with all the care that is possible.
    fn ask_by_usual_ids(&mut self, channel: Channel) -> Result<Option<Answer<'f>>> {
        let (fabric, endpoint) = (self.nav.fabric(), self.nav.fabric().head(channel).device);
        let ids = [fabric.id(endpoint), fabric.width.all_ones()];
        for id in ids {
            if let Some(answer) = self.ask_retracing(channel, id)? {
                return Ok(Some(answer));
            }
        }
        let answer = self.ask_after_rewriting(channel, &ids)?;
        if answer.is_none() {
            self.nav.note_out_of_service(endpoint);
        }
        Ok(answer)
    }

    /// The IDs that the endpoint at the end of a channel is likely to hold, the likeliest first.
    pub(super) fn likely_ids(&mut self, channel: Channel) -> Result<Vec<u16>> {
        let (fabric, endpoint) = (self.nav.fabric(), self.nav.fabric().head(channel).device);
        let known = self.observed.device(endpoint).map(|_| self.nav.address(endpoint).to_steer());
        let mut ids = Vec::from_iter(known);
        let usual = [fabric.width.all_ones(), fabric.id(endpoint), BOOT_ID];
        let heard = self.repairs[channel.link()].heard_domain;
        for id in usual.into_iter().chain(heard).chain(self.routed_ids(channel)?) {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        Ok(ids)
    }
}
