//! What a script checks on its walks, since no survey has gone before it.

use super::Walk;
use crate::device::{Op, expect_identity, expect_tag};
use crate::error::Result;
use crate::fabric::{Channel, Device};
use crate::reach::Bus;

impl<B: Bus> Walk<'_, '_, B> {
    /// Checks that a device is what the writes to it assume.
    pub(super) fn check_device(&mut self, device: Device) -> Result<()> {
        let (fabric, is_switch) = (self.goal.fabric, self.goal.fabric.is_switch(device));
        self.nav.reach(device)?;
        let entrance = if device == fabric.host { None } else { self.nav.entrance() };
        let mut checks = entrance.map_or(Vec::new(), |end| expect_identity(fabric, end));
        if let (false, Some(first)) = (is_switch, checks.first_mut())
            && self.nav.address(device).held == fabric.width.all_ones()
        {
            first.meaning += ", and is fresh from reset or answers to any ID";
        }
        let has_known_block = is_switch && fabric.switch(device).model.identity.is_some();
        if self.job.sets_up[device.index()] && !has_known_block {
            checks.push(self.nav.serial(device).expect_block(fabric, device));
        }
        self.nav.perform(device, checks)?;
        let back = entrance.and_then(|end| fabric.channel_from(device, end.port));
        back.map_or(Ok(()), |channel| self.poll(channel))?;
        // Ports that are already set up need not wait for the second walk.
        if self.options.tables_only { self.check_ports(device) } else { Ok(()) }
    }

    /// Waits until the port that a channel leaves from works, unless it has been seen to.
    pub(super) fn poll(&mut self, channel: Channel) -> Result<()> {
        let fabric = self.goal.fabric;
        let (from, to) = (fabric.tail(channel), fabric.name(fabric.head(channel).device));
        if std::mem::replace(&mut self.is_polled[channel.index()], true) {
            return Ok(());
        }
        let poll = self.nav.serial(from.device).await_link(from.port, to, self.options.link_wait);
        self.nav.perform(from.device, vec![poll])
    }

    /// Lets requests cross a link, after a poll if the job has to check that link.
    pub(super) fn await_link(&mut self, channel: Channel) -> Result<()> {
        let ends = [self.goal.fabric.tail(channel), self.goal.fabric.head(channel)];
        let can_ask = ends.iter().all(|end| self.goal.manages(end.device));
        let is_due = match self.may_lead_nowhere(channel) {
            true => self.vouches_for(channel),
            false => self.job.checks && self.job.opens[channel.link()] && can_ask,
        };
        if is_due && self.checks_link(channel) {
            self.poll(channel)?;
        }
        self.nav.open(channel);
        Ok(())
    }

    /// Checks a link outside the tree, once both its ends are set up. It is not checked towards a
    /// switch that the request has already crossed.
    pub(super) fn check_cross_link(&mut self, channel: Channel) -> Result<()> {
        let (fabric, end) = (self.goal.fabric, self.goal.fabric.head(channel));
        let is_due =
            self.job.checks && self.job.opens[channel.link()] && !self.nav.is_open(channel);
        let is_due = is_due && self.checks_link(channel);
        if !is_due || !self.is_met[end.device.index()] || !self.goal.manages(end.device) {
            return Ok(());
        }
        let is_own_end = end.device == fabric.host || end.device == fabric.tail(channel).device;
        if !is_own_end && self.nav.borrowed_path_over(channel).is_none() {
            return Ok(());
        }
        self.await_link(channel)?;
        if !is_own_end && let Some(site) = self.nav.reach_over(channel)? {
            let mut checks = expect_identity(fabric, end);
            if self.job.sets_up[end.device.index()] {
                checks.push(self.expect_tag(end.device));
            }
            self.nav.bus_mut().perform(site, checks)?;
            self.poll(channel.reverse())?;
        }
        Ok(())
    }

    pub(super) fn expect_tag(&self, device: Device) -> Op {
        expect_tag(self.goal.fabric, device, self.nav.hides_tag(device))
    }

    /// Whether the job is to leave a link working.
    pub(super) fn vouches_for(&self, link: Channel) -> bool {
        let is_needed = self.options.tables_only && self.goal.links_in_use[link.link()];
        self.job.checks
            && self.checks_link(link)
            && !self.goal.outage.cuts(link)
            && (self.job.opens[link.link()] || is_needed)
    }

    /// Checks the ports of a device, apart from those to endpoints that may still be booting.
    pub(super) fn check_ports(&mut self, device: Device) -> Result<()> {
        let fabric = self.goal.fabric;
        for channel in fabric.outputs(device) {
            if self.vouches_for(channel) && self.goal.manages(fabric.head(channel).device) {
                self.poll(channel)?;
            }
        }
        Ok(())
    }
}
