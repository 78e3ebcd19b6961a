//! Checking the cabling of the links that the survey did not have to cross.

use super::Session;
use super::damage::ends;
use super::observed::Probe;
use crate::error::{Diagnostic, Result};
use crate::fabric::Channel;
use crate::reach::RequestPath;

impl Session<'_, '_> {
    /// Sends a request over each link that has not carried one, to see where it ends. Returns
    /// the links that no request can be sent over.
    pub fn check_links(&mut self) -> Result<Vec<Channel>> {
        self.check_links_by(true)
    }

    /// As `check_links`. Unless it `may_borrow`, it tries only the links that the host's routes cross.
    pub(super) fn check_links_by(&mut self, may_borrow: bool) -> Result<Vec<Channel>> {
        if may_borrow && self.nav.fabric().links().any(|it| self.is_due(it)) {
            self.nav.begin("Check the cabling of the links that no request has crossed yet");
        }
        loop {
            let mut unchecked = Vec::new();
            for link in self.nav.fabric().links() {
                if self.is_due(link) && !self.check_link(link, may_borrow)? {
                    unchecked.push(link);
                }
            }
            if !self.repair_links(true)? {
                return Ok(unchecked);
            }
        }
    }

    /// Fails if a link has died during the survey while something was silent. That silence may be
    /// the link's fault, and giving up a device that works would take its routes away.
    pub(super) fn confirm_silences(&mut self) -> Result<()> {
        let fabric = self.nav.fabric();
        if fabric.links().all(|it| self.observed.silence(it).is_none()) {
            return Ok(());
        }
        for channel in fabric.channels().filter(|&it| fabric.joins_switches(it)) {
            if !self.nav.is_open(channel) || !self.observed.is_up(channel) {
                continue;
            }
            self.reread_status(fabric.tail(channel))?;
            let has_stopped = self.options.repair && !self.observed.is_up(channel);
            if has_stopped || !self.observed.has_trained(channel) {
                let name = fabric.channel_name(channel);
                let cause =
                    format!("the link at `{name}` has failed while the fabric was being read");
                let fault = Diagnostic::error("link-down", cause).help("run the command again");
                return Err(fault.into_device_error());
            }
        }
        self.nav.return_loans()
    }

    fn is_due(&self, link: Channel) -> bool {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let ends = ends(fabric, link);
        seen.is_up(link)
            && (seen.is_untried(link) || seen.silence(link).is_some())
            && seen.ends(link).count() == 2
            && !(self.may.write && self.left_alone.cuts(link))
            && !ends.contains(&fabric.host)
            && ends[0] != ends[1]
    }

    /// Whether a request that should be answered could be sent over a link.
    fn check_link(&mut self, link: Channel, may_borrow: bool) -> Result<bool> {
        let fabric = self.nav.fabric();
        let channels = [link, link.reverse()]
            .into_iter()
            .filter(|&it| fabric.is_switch(fabric.tail(it).device));
        let existing = channels.clone().find_map(|it| self.nav.existing_path_over(it));
        let borrowed = channels.filter_map(|it| self.nav.borrowed_path_over(it));
        let is_risky =
            |path: &RequestPath| self.nav.endangers_data(&path.channels[..path.channels.len() - 1]);
        let is_borrowed = existing.is_none();
        let Some(path) = existing.or_else(|| borrowed.min_by_key(is_risky)) else {
            return Ok(false);
        };
        if is_borrowed && !may_borrow && self.observed.is_untried(link) {
            return Ok(false);
        }
        let (channel, device) = (path.entrance(), fabric.head(path.entrance()).device);
        self.probe(&path)?;
        if fabric.is_switch(device) || !self.observed.is_up_but_silent(link) {
            return Ok(true);
        }
        // The spare ID comes first, since no traffic uses its entries. The endpoint may refuse it.
        let id = self.nav.address(device).to_steer();
        if id == path.id {
            return Ok(true);
        }
        let Some(site) = self.nav.detour_over(channel, id)? else {
            self.observed.probes[link.link()] = Probe::Untried;
            self.nav.open(link);
            return Ok(false);
        };
        let answer = match self.ask(site)? {
            Ok(answer) => Some(answer),
            Err(_) => match self.ask_retracing(channel, id)? {
                None => self.ask_after_rewriting(channel, &[id])?,
                answer => answer,
            },
        };
        answer.map(|answer| self.examine(channel, answer)).transpose().map(|_| true)
    }
}
