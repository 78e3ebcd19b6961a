//! Choosing the links to repair, and reporting what came of it. The sequences themselves are in
//! `device/repair`.

mod ack_ids;
mod ways;

use super::Session;
use super::faults::link_in_words;
use super::observed::Probe;
use crate::device::repair::{Failure, Outcome};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, End};
use ways::Addresses;

/// How often one link is repaired in a session. The last time is kept for when both of its ends
/// have been found, as each can then be worked on directly.
const MOST_REPAIRS: u8 = 3;
const REPAIRED: &str = "repaired";

/// How the repair of one link stands.
#[derive(Clone, Copy, Default)]
pub(super) struct RepairState {
    tries: u8,
    /// Whether our end has been aligned, but the endpoint's ID is still to be searched for.
    pub awaits_answer: bool,
    /// The domain that the endpoint's ID is in, if a request to it has brought a packet back.
    pub heard_domain: Option<u16>,
}

impl Session<'_, '_> {
    /// Repairs the links that are stopped, or that no switch answers over, if that was asked for.
    /// A silent endpoint counts too, once the endpoints `were_sought`. Returns whether some link is
    /// worth trying again.
    pub(super) fn repair_links(&mut self, were_sought: bool) -> Result<bool> {
        if !self.options.repair {
            return Ok(false);
        }
        let (fabric, mut is_any_mended) = (self.nav.fabric(), false);
        // An even port that shares its lanes can show the odd port's error, so the odd one goes first.
        let has_twin = |End { device, port }: End| {
            fabric.is_switch(device)
                && self.nav.chip(device).facts.odd_ports_share_lanes
                && port % 2 == 0
        };
        let mut channels: Vec<Channel> = fabric.channels().collect();
        channels.sort_by_key(|&it| has_twin(fabric.tail(it)));
        for channel in channels {
            let state = &mut self.repairs[channel.link()];
            if matches!(self.observed.probe(channel), Probe::Answered)
                && std::mem::take(&mut state.awaits_answer)
            {
                self.report_repair(channel, false);
            }
            if !self.needs_repair(channel, were_sought) || !self.repair_link(channel)? {
                continue;
            }
            self.observed.probes[channel.link()] = Probe::Untried;
            if self.observed.ends(channel).count() == 2 {
                self.nav.open(channel);
            }
            is_any_mended = true;
            // The new switch may give a safer way to the far ends of other links.
            let far = fabric.head(channel).device;
            if fabric.is_switch(far) && self.observed.device(far).is_none() {
                break;
            }
        }
        Ok(is_any_mended)
    }

    /// Asks over each link that no request has tested whether it is in step, and repairs it if not.
    pub(super) fn repair_untested_links(&mut self) -> Result<()> {
        for link in self.nav.fabric().links() {
            if self.is_untested(link) {
                self.repair_link(link)?;
            }
        }
        Ok(())
    }

    /// Repairs the links between known devices whose ackIDs disagree. The routes to the endpoints
    /// that are still to be found may cross them, and their entries cannot be borrowed instead.
    pub(super) fn repair_links_out_of_step(&mut self) -> Result<()> {
        for link in self.nav.fabric().links() {
            let is_distrusted = self.observed.ends(link).count() == 2 && !self.nav.is_open(link);
            if is_distrusted && self.is_untested(link) && self.repair_link(link)? {
                self.nav.open(link);
            }
        }
        Ok(())
    }

    fn is_untested(&self, link: Channel) -> bool {
        self.observed.is_untried(link)
            && self.observed.is_up(link)
            && self.may_repair(link)
            && self.repairs[link.link()].tries == 0
    }

    /// Adds the links that were repaired to a failure, since a rollback leaves them so.
    pub(super) fn with_repairs(&self, error: Error) -> Error {
        let repairs = self.observed.warnings.iter().filter(|it| it.code() == REPAIRED);
        repairs.cloned().fold(error, Error::and)
    }

    fn may_repair(&self, link: Channel) -> bool {
        let has_both_ends = self.observed.ends(link).count() == 2;
        self.options.repair
            && self.may_write_link(link)
            && self.repairs[link.link()].tries < MOST_REPAIRS - u8::from(!has_both_ends)
    }

    fn needs_repair(&self, channel: Channel, were_sought: bool) -> bool {
        let fabric = self.nav.fabric();
        let Some(state) = self.observed.port(fabric.tail(channel)) else { return false };
        let is_silent = self.observed.is_up_but_silent(channel)
            && (were_sought || fabric.is_switch(fabric.head(channel).device));
        self.may_repair(channel) && (state.is_stopped() || is_silent)
    }

    /// Repairs a link of which an end has been read. Returns whether it is worth sending a request
    /// over it now.
    fn repair_link(&mut self, channel: Channel) -> Result<bool> {
        let fabric = self.nav.fabric();
        let was_open = self.nav.is_open(channel);
        self.nav.return_loans()?;
        self.nav.close(channel);
        // An end that only the link leads to must be neither locked out nor reset.
        let is_tail_near = self.is_reachable(fabric.tail(channel).device);
        let channel = if is_tail_near { channel } else { channel.reverse() };
        let outcome = self.run_repairs(channel);
        if was_open {
            self.nav.open(channel);
        }
        let while_repairing =
            format!("this happened while repairing {}", link_in_words(self.nav.fabric(), channel));
        let outcome = outcome.map_err(|error| error.map_first(|it| it.note(while_repairing)))?;
        let was_silent = self.observed.silence(channel).is_some();
        // A request that has stopped our own port says nothing about the endpoint's ID.
        let was_sought = self.observed.is_up_but_silent(channel);
        let is_unfound_endpoint = self.is_unfound_endpoint(channel);
        let has_both_ends = self.observed.ends(channel).count() == 2;
        let state = &mut self.repairs[channel.link()];
        state.tries += 1;
        match outcome {
            Outcome::Repaired { has_set_status } => {
                state.awaits_answer = false;
                self.report_repair(channel, has_set_status);
            }
            // Once both ends are known, the check of the links can address the far one rightly.
            Outcome::Sound { has_answered } if has_answered || !was_silent || has_both_ends => {}
            Outcome::Broken(Failure::PartnerIsSilent) if is_unfound_endpoint && !was_sought => {
                state.awaits_answer = true
            }
            // The search has its own explanation for an endpoint that nothing else is wrong with.
            Outcome::Sound { .. } if is_unfound_endpoint => return Ok(self.give_up(channel, None)),
            Outcome::Sound { .. } => {
                return Ok(self.give_up(channel, Some(Failure::PartnerIsSilent)));
            }
            Outcome::Broken(failure) => return Ok(self.give_up(channel, Some(failure))),
        }
        let ends: Vec<_> = self.observed.ends(channel).map(|(end, _)| end).collect();
        ends.into_iter().try_for_each(|end| self.reread_status(end))?;
        Ok(self.observed.is_up(channel))
    }

    /// Tries the likely IDs of the far end. An endpoint that the search has not found may be unable
    /// to answer, and its port can then be written only by trying each ID again.
    fn run_repairs(&mut self, channel: Channel) -> Result<Outcome> {
        let was_sought =
            self.observed.is_up_but_silent(channel) && self.is_unfound_endpoint(channel);
        let mut outcome = self.run_repair(channel, Addresses::Likely)?;
        let needs_partner = matches!(outcome, Outcome::Broken(Failure::StaysStopped));
        if (outcome.is_silent() && was_sought)
            || (needs_partner && self.is_unfound_endpoint(channel))
        {
            self.briefly(&mut |session| {
                outcome = session.run_repair(channel, Addresses::Many)?;
                if outcome.is_silent() && session.wake_by_every_id(channel)? {
                    outcome = match session.run_repair(channel, Addresses::Many)? {
                        Outcome::Repaired { .. } => Outcome::Repaired { has_set_status: true },
                        other => other,
                    };
                }
                Ok(())
            })?;
        }
        Ok(outcome)
    }

    fn is_unfound_endpoint(&self, channel: Channel) -> bool {
        let (fabric, far) = (self.nav.fabric(), self.nav.fabric().head(channel).device);
        !fabric.is_switch(far)
            && fabric.endpoint(far).configure
            && self.observed.device(far).is_none()
    }

    /// Stops working on a link until its other end is found, and notes why if the link is to blame.
    fn give_up(&mut self, channel: Channel, failure: Option<Failure>) -> bool {
        let (fabric, has_both_ends) = (self.nav.fabric(), self.observed.ends(channel).count() == 2);
        self.repairs[channel.link()].tries = MOST_REPAIRS - u8::from(!has_both_ends);
        if let Some(failure) = failure {
            let (link, reason) = (link_in_words(self.nav.fabric(), channel), failure.reason());
            let (partner, port) =
                (fabric.name(fabric.head(channel).device), fabric.channel_name(channel));
            let error = Diagnostic::error("not-repaired", format!("{link} could not be repaired: {reason}"))
                .help(format!(
                    "check the cable and `{partner}`, or reset the devices at both ends; `--avoid {port}` routes round the link"
                ));
            self.observed.probes[channel.link()] = Probe::Silent(error.into_device_error());
        }
        false
    }

    fn report_repair(&mut self, channel: Channel, has_set_status: bool) {
        let cause = |channel: Channel| {
            format!(
                "{} was stopped or out of step, and is repaired",
                link_in_words(self.nav.fabric(), channel)
            )
        };
        let causes = [cause(channel), cause(channel.reverse())];
        let mut report = Diagnostic::warning(REPAIRED, &causes[0]).help("this is no fault if the far end has rebooted; otherwise look for link errors with `rioroute counters`");
        if has_set_status {
            let far = self.nav.fabric().channel_name(channel.reverse());
            report = report.note(format!(
                "the Error and Status register of `{far}` had to be written without being read first; check its settings"
            ));
        } else if self
            .observed
            .warnings
            .iter()
            .any(|it| causes.iter().any(|cause| cause == it.message()))
        {
            return;
        }
        self.observed.warnings.push(report);
    }
}
