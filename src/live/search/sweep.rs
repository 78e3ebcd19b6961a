//! The last steps of the search, which try IDs that nothing points to.

use crate::device::repair::LinkPort;
use crate::device::{set_id, unless_lost};
use crate::error::Result;
use crate::fabric::{Channel, IdWidth};
use crate::live::Session;
use crate::live::probe::Answer;
use crate::progress::Progress;
use crate::reach::{Bus, Detour, DeviceRegisters, every_id};
use crate::regs::standard::PortStatus;

impl<'f> Session<'f, '_> {
    /// Tries every ID whose entries no traffic needs. With 16-bit IDs, only a session that writes
    /// goes beyond the domains that the fabric uses.
    pub(super) fn ask_by_every_id(&mut self, channel: Channel) -> Result<Option<Answer<'f>>> {
        let fabric = self.nav.fabric();
        let likely: Vec<u16> =
            self.likely_ids(channel)?.into_iter().chain(fabric.assigned_ids()).collect();
        let mut ids = every_id(fabric.width, &likely);
        if !self.may.write {
            let domains: Vec<u16> = likely.iter().map(|id| id >> 8).collect();
            ids.truncate(ids.iter().take_while(|&&id| domains.contains(&(id >> 8))).count());
        }
        self.nav.return_loans()?;
        let Some(path) = self.nav.borrowed_path_over(channel) else { return Ok(None) };
        let detour = self.nav.careful_detour(path.channels, false);
        let progress = Progress::new("trying IDs", ids.len());
        for (at, &id) in ids.iter().enumerate() {
            let site = match self.nav.take_detour(&detour, id)? {
                None if likely.contains(&id) => self.nav.detour_over(channel, id)?,
                site => site,
            };
            if let Some(site) = site
                && let Some(answer) = self.ask_once(site)?
            {
                return Ok(Some(answer));
            }
            progress.advance(1);
            let is_last_of_domain = ids.get(at + 1).is_none_or(|next| next >> 8 != id >> 8);
            if is_last_of_domain && self.has_refused_an_answer(channel, id)? {
                break;
            }
        }
        Ok(None)
    }

    /// Whether a link that is half repaired has refused an answer to an ID of the same domain as
    /// `id`. The repair then has only 256 IDs to try.
    fn has_refused_an_answer(&mut self, channel: Channel, id: u16) -> Result<bool> {
        let is_wide = self.nav.fabric().width == IdWidth::Dev16;
        let has_refused = is_wide
            && self.repairs[channel.link()].awaits_answer
            && self.near_status(channel)?.input_error_seen();
        if has_refused {
            self.repairs[channel.link()].heard_domain = Some(id & 0xff00);
        }
        Ok(has_refused)
    }

    fn near_status(&mut self, channel: Channel) -> Result<PortStatus> {
        let end = self.nav.fabric().tail(channel);
        self.nav.read(end.device, self.nav.serial(end.device).status(end.port)).map(PortStatus)
    }

    /// Looks for the 16-bit ID of an endpoint that has Port Error, and so answers no request. It
    /// sends the writes that end that state to every ID, until a packet comes back. Returns whether
    /// one did. This takes minutes and writes unread, so it needs `allow_transient`.
    pub(in crate::live) fn wake_by_every_id(&mut self, channel: Channel) -> Result<bool> {
        let (fabric, far) = (self.nav.fabric(), self.nav.fabric().head(channel));
        let is_allowed = self.options.plan.allow_transient && fabric.width == IdWidth::Dev16;
        let (true, Some(path)) = (is_allowed, self.nav.borrowed_path_over(channel)) else {
            return Ok(false);
        };
        let detour = self.nav.careful_detour(path.channels, false);
        let (status, serial) = (self.near_status(channel)?, self.nav.serial(far.device));
        let progress = Progress::new("trying domains", 0x100);
        for domain in (0..=0xff00).step_by(0x100) {
            let mut has_answered = false;
            for id in domain..=domain | 0xff {
                if !has_answered && let Some(site) = self.nav.take_detour(&detour, id)? {
                    let registers = DeviceRegisters { wire: self.nav.bus_mut(), site };
                    has_answered =
                        LinkPort::new(registers, serial, far.port).wake_unread(status)?;
                }
            }
            if has_answered || self.near_status(channel)?.input_error_seen() {
                self.repairs[channel.link()].heard_domain = Some(domain);
                return Ok(true);
            }
            progress.advance(1);
        }
        Ok(false)
    }

    /// Tries the IDs of the other endpoints and of the host, if no traffic has to be spared. An
    /// endpoint that shares one is given the all-ones ID for good, so that it can be told apart.
    pub(super) fn ask_by_ids_in_use(&mut self, channel: Channel) -> Result<Option<Answer<'f>>> {
        let (fabric, host_id) = (self.nav.fabric(), self.nav.host_id());
        let is_allowed = self.may_write(fabric.head(channel).device)
            && (self.options.plan.allow_transient || !self.carries_traffic());
        self.nav.return_loans()?;
        let (true, Some(path)) = (is_allowed, self.nav.borrowed_path_over(channel)) else {
            return Ok(None);
        };
        let held = self.observed.senders().map(|(_, state)| state.id).chain([host_id]);
        let in_use: Vec<u16> = held.chain(fabric.assigned_ids()).collect();
        let (detour, all_ones) = (Detour::regardless(path.channels, true), fabric.width.all_ones());
        let ids = every_id(fabric.width, &in_use);
        // Where a switch has one table, a request and its response cannot have the same ID.
        let is_free =
            |id: &&u16| !in_use.contains(id) && **id != all_ones && **id != self.nav.spare_id();
        let Some(&stand_in) = ids.iter().find(is_free) else { return Ok(None) };
        self.nav.renumber(fabric.host, stand_in)?;
        let domains: Vec<u16> = in_use.iter().map(|id| id >> 8).collect();
        let is_shared = |id: &u16| match fabric.width {
            IdWidth::Dev8 => in_use.contains(id),
            IdWidth::Dev16 => domains.contains(&(id >> 8)),
        };
        self.briefly(&mut |session| {
            for id in ids.iter().copied().filter(is_shared) {
                if let Some(site) = session.nav.take_detour(&detour, id)?
                    && session.ask_once(site)?.is_some()
                {
                    let ops = vec![set_id(fabric.width, all_ones)];
                    return unless_lost(session.nav.bus_mut().perform(site, ops));
                }
            }
            Ok(())
        })?;
        self.nav.renumber(fabric.host, host_id)?;
        let site = self.nav.take_detour(&detour, all_ones)?;
        site.map_or(Ok(None), |site| self.ask(site).map(Result::ok))
    }
}
