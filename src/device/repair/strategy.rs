//! Finding out what is wrong with a link, and which attempts to make in which order.

use super::attempt::{Means, Repair};
use super::end::Comparison;
use super::{Failure, Link, Outcome, Way, Ways};
use crate::error::Result;

/// The states in a link response that mean a fatal error, and input error-stopped. IDLE3 codes the
/// field otherwise (RapidIO 4.1 Part 6, §3.4).
const PARTNER_STOPPED: [u8; 2] = [2, 5];
/// The most ackIDs that are searched. That is all of them, except under IDLE3.
const MOST_GUESSES: u16 = 64;

/// Repairs a link. A link that turns out to work gets only link requests and reads.
pub(crate) fn repair(ways: &mut dyn Ways, link: Link) -> Result<Outcome> {
    let mut repair = Repair::new(ways, link);
    let status = repair.link.near.open(repair.ways)?.status()?;
    if !status.ok() {
        return Ok(Outcome::Broken(Failure::NoLink));
    }
    let mut comparison = repair.first_comparison()?;
    if comparison.is_none() && repair.has_way_round() {
        std::mem::swap(&mut repair.link.near, &mut repair.link.far);
        comparison = repair.first_comparison()?;
    }
    let partner_is_stopped = status.idle_sequence() != 3
        && comparison.is_some_and(|it| PARTNER_STOPPED.contains(&it.response.state()));
    repair.link.near.resume(repair.ways)?;
    repair.link.near.was_faulty |= status.is_stopped() || partner_is_stopped;
    repair.link.far.was_faulty |= repair.link.far_was_stopped && !repair.has_way_round();
    if repair.has_way_round() {
        let far = &mut repair.link.far;
        far.resume(repair.ways)?;
        far.was_faulty |= far.open(repair.ways)?.status()?.is_stopped();
        far.can_ask = far.compare(repair.ways)?.is_some() || far.can_ask && far.was_faulty;
    }
    if !repair.was_faulty() && !repair.link.was_silent {
        return Ok(repair.success());
    }
    let diagnosis = Diagnosis::of(comparison);
    if repair.link.spares_partner
        && diagnosis == Diagnosis::PartnerRestarted
        // A partner whose packet we have refused may have Port Error itself.
        && !(partner_is_stopped || status.input_error_seen())
        && !repair.prepare(0)?.is_stopped()
    {
        return Ok(repair.success());
    }
    repair.run(diagnosis, comparison)
}

/// The likeliest cause, judging by what the partner expects.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Diagnosis {
    /// Our output is in step, so a port has merely stopped.
    Stopped,
    PartnerRestarted,
    WeRestarted,
    /// The ackIDs do not say what the partner will send.
    Unclear,
}

impl Diagnosis {
    fn of(comparison: Option<Comparison>) -> Self {
        let Some(Comparison { ids, response, is_in_step }) = comparison else {
            return Self::Stopped;
        };
        match (is_in_step, response.ack_id()) {
            // The partner may have restarted just as our count wrapped.
            (true, 0) if ids.inbound != 0 => Self::Unclear,
            (true, _) => Self::Stopped,
            (false, 0) => Self::PartnerRestarted,
            (false, _) if ids.inbound == 0 && ids.outstanding == 0 => Self::WeRestarted,
            (false, _) => Self::Unclear,
        }
    }
}

impl Repair<'_> {
    /// Compares the near end with its partner. A port that is stuck may have to be freed first.
    fn first_comparison(&mut self) -> Result<Option<Comparison>> {
        let near = &mut self.link.near;
        let mut comparison = near.compare(self.ways)?;
        self.last_guess = comparison.map(|it| it.ids.inbound);
        if comparison.is_none() {
            let ids = near.open(self.ways)?.ack_ids()?;
            if near.free(self.ways, ids)? {
                near.open(self.ways)?.clear_status()?;
                let with_old_ids = |it: Comparison| Comparison {
                    ids,
                    is_in_step: ids.suit(it.response.ack_id()),
                    ..it
                };
                comparison = near.compare(self.ways)?.map(with_old_ids);
            }
        }
        near.can_ask = comparison.is_some();
        Ok(comparison)
    }

    fn run(&mut self, diagnosis: Diagnosis, comparison: Option<Comparison>) -> Result<Outcome> {
        let (kept, expected) =
            comparison.map_or((0, 0), |it| (it.ids.inbound, it.response.ack_id()));
        // A partner that has only answered requests has sent as many packets as it has taken.
        let likeliest = match diagnosis {
            Diagnosis::PartnerRestarted | Diagnosis::WeRestarted => expected,
            Diagnosis::Stopped | Diagnosis::Unclear => kept,
        };
        // A wrong guess gives the partner Port Error, so only a good one is tried by itself. Then
        // nothing is written to a partner that has not shown who it is.
        let is_sure = matches!(diagnosis, Diagnosis::Stopped | Diagnosis::PartnerRestarted);
        let can_do_alone = is_sure || self.link.near.recovery.captures_ack_ids();
        let mut attempts = Vec::from_iter(can_do_alone.then_some((likeliest, Means::Read)));
        attempts.extend([(likeliest, Means::Align), (likeliest, Means::Wake)]);
        // A partner with no ackID register cannot be written, so our port tries its likely ackIDs.
        let mut others = if self.was_faulty() { vec![0, expected] } else { Vec::new() };
        others.retain(|&guess| guess != likeliest);
        others.dedup();
        attempts.extend(others.iter().map(|&guess| (guess, Means::Read)));
        attempts.extend([likeliest].iter().chain(&others).map(|&guess| (guess, Means::Force)));
        if self.link.searches_for_id {
            attempts = vec![(likeliest, Means::Force)];
        }
        for (guess, means) in attempts {
            for address in 0..self.link.addresses.max(1) {
                if let Some(outcome) = self.attempt(address, guess, means)? {
                    return Ok(outcome);
                }
            }
        }
        if let Some(outcome) = self.search(expected)? {
            return Ok(outcome);
        }
        let status = self.prepare(likeliest)?;
        Ok(match (self.was_faulty() || self.heard_at.is_some(), self.link.near.can_ask) {
            (false, _) => Outcome::Sound { has_answered: false },
            (true, false) => Outcome::Broken(Failure::NoLinkResponse),
            (true, true) if status.is_stopped() || self.has_passed_packet => {
                Outcome::Broken(Failure::StaysStopped)
            }
            (true, true) => Outcome::Broken(Failure::PartnerIsSilent),
        })
    }

    /// Tries each inbound ackID, if the partner has been heard to send one that we refuse. It is
    /// likely to have answered a few requests less than it has taken.
    fn search(&mut self, expected: u16) -> Result<Option<Outcome>> {
        let Some(address) = self.heard_at else { return Ok(None) };
        let mask = self.ack_id_mask(expected)?;
        for behind in 0..MOST_GUESSES.min(mask + 1) {
            if self.has_passed_packet || !self.link.near.can_ask {
                break;
            }
            let outcome =
                self.attempt(address, expected.wrapping_sub(behind) & mask, Means::Follow)?;
            if outcome.is_some() {
                return Ok(outcome);
            }
        }
        Ok(None)
    }

    pub(super) fn has_way_round(&self) -> bool {
        !matches!(self.link.far.way, Way::Across(_))
    }
}
