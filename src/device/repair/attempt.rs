//! One attempt to get a request over the link and its response back.

use super::proof::Reply;
use super::{AckIds, Failure, Link, LinkPort, Outcome, Way, Ways};
use crate::device::{Op, if_answered};
use crate::error::Result;
use crate::regs::standard::PortStatus;

/// How many attempts are made through a port that still says that it cannot send.
const MOST_STUCK_ATTEMPTS: usize = 2;

/// What an attempt may write over the link before it reads. Whether such a write has arrived is
/// not known, because the responses are what fails to get through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Means {
    /// It writes nothing.
    Read,
    /// It writes the partner's ackIDs (Linux's `rio_clr_err_stopped`).
    Align,
    /// As `Align`. It also discards the partner's unacknowledged packets, and frees its output.
    Wake,
    /// As `Wake`. If the partner still sends nothing, it clears its Port Error.
    Force,
    /// It only clears the Port Error of a partner whose ackIDs cannot be written.
    Follow,
}

/// The repair of one link, and what it has found out so far.
pub(super) struct Repair<'a> {
    pub ways: &'a mut dyn Ways,
    pub link: Link,
    /// The address by which a request brought a packet that we refused.
    pub heard_at: Option<usize>,
    /// Whether we have taken a packet from the partner, so that our inbound ackID is right.
    pub has_passed_packet: bool,
    /// The inbound ackID that our port was last given, or found with.
    pub last_guess: Option<u16>,
    has_reset_partner: bool,
    has_set_status: bool,
    stuck_attempts: usize,
}

impl<'a> Repair<'a> {
    pub fn new(ways: &'a mut dyn Ways, link: Link) -> Self {
        Self {
            ways,
            link,
            heard_at: None,
            has_passed_packet: false,
            last_guess: None,
            has_reset_partner: false,
            has_set_status: false,
            stuck_attempts: 0,
        }
    }

    pub fn was_faulty(&self) -> bool {
        self.link.near.was_faulty || self.link.far.was_faulty
    }

    pub fn success(&self) -> Outcome {
        match self.was_faulty() {
            true => Outcome::Repaired { has_set_status: self.has_set_status },
            false => Outcome::Sound { has_answered: self.has_passed_packet },
        }
    }

    /// Takes `guess` for the partner's next ackID, and tries the link. None if it is worth going on.
    pub fn attempt(&mut self, address: usize, guess: u16, means: Means) -> Result<Option<Outcome>> {
        let status = self.prepare(guess)?;
        if !status.ok() {
            return Ok(Some(Outcome::Broken(Failure::NoLink)));
        }
        self.stuck_attempts += usize::from(status.cannot_send());
        if self.stuck_attempts > MOST_STUCK_ATTEMPTS {
            let can_ask = self.link.near.can_ask;
            let failure = if can_ask { Failure::StaysStopped } else { Failure::NoLinkResponse };
            return Ok(Some(Outcome::Broken(failure)));
        }
        let works = match self.has_way_round() {
            true => self.works_with_way_round(address, status)?,
            false => self.works_across(address, means, status)?,
        };
        self.link.near.was_faulty |= works && means != Means::Read;
        Ok(works.then(|| self.success()))
    }

    /// Frees and aligns each end that can be reached without the link. Returns the near status.
    pub fn prepare(&mut self, guess: u16) -> Result<PortStatus> {
        let (has_way_round, Link { near, far, .. }) = (self.has_way_round(), &mut self.link);
        // The count may have moved on since it was set, and is then right.
        let is_new = self.last_guess.replace(guess) != Some(guess) && !self.has_passed_packet;
        let status = near.restart(self.ways, is_new.then_some(guess))?;
        if !has_way_round {
            return Ok(status);
        }
        far.restart(self.ways, None)?;
        // The far end's link request has freed our input, and a reset of it may have stopped us.
        near.align(self.ways, None)
    }

    /// Whether a link works whose ends can both be reached. If each end is in step with the other,
    /// no packet has to prove it.
    fn works_with_way_round(&mut self, address: usize, near: PortStatus) -> Result<bool> {
        let far = self.link.far.open(self.ways)?.status()?;
        if near.is_stopped() || far.is_stopped() {
            self.stuck_attempts += usize::from(!near.cannot_send());
            return Ok(false);
        }
        if self.link.near.can_ask
            && self.link.far.compare(self.ways)?.is_some_and(|it| it.is_in_step)
        {
            return Ok(true);
        }
        Ok(self.link.addresses > 0 && self.read_partner(address)? == Reply::Working)
    }

    fn works_across(&mut self, address: usize, means: Means, status: PortStatus) -> Result<bool> {
        if self.link.addresses == 0 {
            return Ok(false);
        }
        self.link.far.way = Way::Across(address);
        let wakes = matches!(means, Means::Wake | Means::Force);
        if wakes {
            let near = &mut self.link.near;
            near.recovery.free_both_ends(&mut near.open(self.ways)?)?;
            near.align(self.ways, None)?;
        }
        if wakes || means == Means::Align {
            self.align_partner(wakes)?;
        }
        if wakes || status.input_stopped() {
            self.write_unanswered(|far| far.send_link_request())?;
        }
        let mut reply = self.read_partner(address)?;
        // If our end was armed to discard, so was the partner, and both saw the link fail.
        let is_armed =
            self.link.far.events.is_some() && self.link.near.open(self.ways)?.is_armed()?;
        if reply == Reply::Nothing && is_armed && means != Means::Read {
            reply = self.resume_partner(address, status)?;
        }
        if reply != Reply::Nothing || !matches!(means, Means::Force | Means::Follow) {
            return Ok(reply == Reply::Working);
        }
        let reset = self.link.far.recovery.reset_write(self.link.far.port);
        if let Some((offset, value)) = reset
            && !std::mem::replace(&mut self.has_reset_partner, true)
        {
            self.write_unanswered(|far| far.registers.write(offset, value))?;
            self.link.near.open(self.ways)?.await_link()?;
            (self.has_passed_packet, self.last_guess) = (false, None);
            self.prepare(0)?;
            self.align_partner(false)?;
            reply = self.read_partner(address)?;
        }
        if reply == Reply::Nothing {
            self.has_set_status = true;
            self.write_unanswered(|far| far.clear_status_unread(status, PortStatus::PORT_ERROR))?;
            self.write_unanswered(|far| far.send_link_request())?;
            reply = self.read_partner(address)?;
        }
        if reply == Reply::Nothing && !is_armed && means == Means::Force {
            reply = self.resume_partner(address, status)?;
        }
        Ok(reply == Reply::Working)
    }

    /// Ends the partner's discarding. Its responses are discarded too, so nothing can be read first.
    fn resume_partner(&mut self, address: usize, status: PortStatus) -> Result<Reply> {
        let Some(events) = self.link.far.events.clone() else { return Ok(Reply::Nothing) };
        for (offset, value, _) in events.driver.clearing(&events).iter().map(Op::bits) {
            self.write_unanswered(|far| far.registers.write(offset, value))?;
        }
        self.has_set_status = true;
        let bits = PortStatus::OUTPUT_FAILED | PortStatus::PORT_ERROR;
        self.write_unanswered(|far| far.clear_status_unread(status, bits))?;
        self.read_partner(address)
    }

    /// Gives the partner the ackIDs that suit ours, by the next packet on the link.
    fn align_partner(&mut self, discards: bool) -> Result<()> {
        if !self.link.near.can_ask {
            return Ok(());
        }
        let ours = self.link.near.open(self.ways)?.ack_ids()?;
        let after_this_packet = (ours.outbound + 1) & self.ack_id_mask(ours.outbound)?;
        let theirs = AckIds::idle(after_this_packet, ours.inbound);
        self.write_unanswered(|far| far.set_ack_ids_across(theirs, discards))
    }

    /// The bits of an ackID: 5, 6 or 12 under IDLE1, 2 or 3. Not every chip shows its idle
    /// sequence, so an ackID that has been `seen` counts too.
    pub fn ack_id_mask(&mut self, seen: u16) -> Result<u16> {
        Ok(match (self.link.near.open(self.ways)?.status()?.idle_sequence(), seen) {
            (3, _) | (_, 0x40..) => 0xfff,
            (2, _) | (_, 0x20..) => 0x3f,
            _ => 0x1f,
        })
    }

    /// Writes to the far end over the link, whether or not a response comes, and realigns our end.
    fn write_unanswered(
        &mut self,
        write: impl FnOnce(&mut LinkPort<'_>) -> Result<()>,
    ) -> Result<()> {
        let written = write(&mut self.link.far.open(self.ways)?);
        self.has_passed_packet |= if_answered(written)?.is_some();
        if let Way::Across(address) = self.link.far.way
            && self.link.near.open(self.ways)?.status()?.input_error_seen()
        {
            self.heard_at = Some(address);
        }
        self.link.near.align(self.ways, None).map(drop)
    }
}
