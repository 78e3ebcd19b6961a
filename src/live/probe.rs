//! The first request over a link, which shows whether the described device is behind it.

use super::Session;
use super::difference::{Difference, Kind};
use super::observed::Probe;
use super::permissions::Locking;
use crate::device::{expect_identity, lock};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Catalog, Channel, Device};
use crate::reach::{Address, DeviceRegisters, RequestPath, Site};
use crate::regs::standard::{ComponentTag, DeviceIdentity, SwitchPortInfo};
use crate::transport::Target;

/// A device that has answered at a site, with its tag.
#[derive(Clone, Copy)]
pub(super) struct Answer<'f> {
    pub site: Site<'f>,
    pub tag: u32,
}

/// How a device shows that it is not the described one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mismatch {
    Chip,
    /// The right kind of chip is entered by the wrong port.
    Port,
    /// It is another of the described devices, or not the one that was met by another link.
    Tag,
}

impl<'f> Session<'f, '_> {
    /// Asks who is at the end of a path, and returns its tag if it is the described device.
    pub(super) fn probe(&mut self, path: &RequestPath) -> Result<Option<u32>> {
        let (fabric, channel) = (self.nav.fabric(), path.entrance());
        let is_switch = fabric.is_switch(fabric.head(channel).device);
        let site = self.nav.follow(path, false)?;
        let mut answer = self.ask(site)?;
        // The response may have been sent over some other link that is not as described.
        if answer.is_err() && !self.nav.retraces(path) {
            let id = if is_switch { self.nav.spare_id() } else { path.id };
            answer = self.ask_retracing(channel, id)?.map_or(answer, Ok);
        }
        if answer.is_err() && is_switch {
            answer = self.ask_after_rewriting(channel, &[self.nav.spare_id()])?.map_or(answer, Ok);
        }
        match answer {
            Ok(answer) => self.examine(channel, answer),
            Err(error) => self.note_silence(channel, error).map(|()| None),
        }
    }

    /// Reads the tag at a site. The inner error is that of a request which nothing answered.
    pub(super) fn ask(&mut self, site: Site<'f>) -> Result<Result<Answer<'f>>> {
        match self.nav.bus_mut().read(site, ComponentTag::OFFSET) {
            Err(error) if !error.is_lost_access() => Err(error),
            tag => Ok(tag.map(|tag| Answer { site, tag })),
        }
    }

    /// Asks by one ID, with the response steered back over the same links.
    pub(super) fn ask_retracing(
        &mut self,
        channel: Channel,
        id: u16,
    ) -> Result<Option<Answer<'f>>> {
        self.nav.return_loans()?;
        for path in self.nav.paths_for(id, channel) {
            if let Some(site) = self.nav.take_detour(&self.nav.careful_detour(path, true), id)? {
                return self.ask(site).map(Result::ok);
            }
        }
        Ok(None)
    }

    fn note_silence(&mut self, channel: Channel, error: Error) -> Result<()> {
        let fabric = self.nav.fabric();
        self.nav.close(channel);
        // A link whose ackIDs are out of step shows nothing until a packet has tried it.
        self.reread_status(fabric.tail(channel))?;
        let is_first =
            channel == fabric.host_channel() && fabric.is_switch(fabric.head(channel).device);
        if is_first
            && self.observed.is_up(channel)
            && !self.options.repair
            && !self.blames_output_enable()
        {
            return Err(error);
        }
        self.observed.probes[channel.link()] = Probe::Silent(error);
        Ok(())
    }

    /// Returns the tag of what has answered over a channel, if it is the described device.
    pub(super) fn examine(&mut self, channel: Channel, answer: Answer<'_>) -> Result<Option<u32>> {
        let Some((mismatch, what)) = self.identity_mismatch(answer.site, channel, answer.tag)?
        else {
            self.observed.probes[channel.link()] = Probe::Answered;
            self.nav.open(channel);
            let device = self.nav.fabric().head(channel).device;
            if let Target::Remote { id, .. } = answer.site.target
                && !self.nav.fabric().is_switch(device)
                && self.observed.device(device).is_none()
            {
                self.nav.assume_address(device, Address::own(id));
            }
            return Ok(Some(answer.tag));
        };
        self.note_stranger(channel, answer);
        self.nav.close(channel);
        self.note_mismatch(channel, mismatch, &what).map(|()| None)
    }

    /// Notes that a channel leads to the wrong device. A session that writes goes on only if the
    /// fabric may do without the link.
    fn note_mismatch(&mut self, channel: Channel, mismatch: Mismatch, what: &str) -> Result<()> {
        let fabric = self.nav.fabric();
        let kind = if mismatch == Mismatch::Chip { Kind::Chip } else { Kind::Cabling };
        let what =
            format!("should lead to `{}`, but {what}", fabric.channel_name(channel.reverse()));
        let difference = Difference::at(kind, fabric, fabric.tail(channel), what);
        let code = if kind == Kind::Chip { "wrong-chip" } else { "wrong-cabling" };
        let remedy = match mismatch {
            Mismatch::Chip => "fit the described part, move the cables, or correct the fabric file",
            _ => {
                "move the cables or correct the fabric file; if devices were swapped on purpose, add --retag"
            }
        };
        let error = Diagnostic::error(code, &difference.message)
            .at(fabric.declaration(fabric.head(channel).device), "")
            .help(remedy)
            .into_verdict();
        let ends = [fabric.tail(channel), fabric.head(channel)];
        // A wrong card costs only itself. With swapped cables a device may already have been taken
        // for its twin, and going on would give the endpoints behind it each other's IDs.
        let is_wrong_card = mismatch == Mismatch::Chip
            || (mismatch == Mismatch::Port && fabric.slot_of(ends[1].device).is_some())
            || ends.iter().any(|it| fabric.node(it.device).optional);
        let is_dispensable =
            self.left_alone.cuts(channel) || (self.options.allow_degraded && is_wrong_card);
        if (self.may.write || self.options.is_preview) && !is_dispensable {
            return Err(error);
        }
        self.observed.differences.push(difference);
        self.observed.probes[channel.link()] = Probe::Miswired(error);
        Ok(())
    }

    /// What shows that the device at `site` is not the one that `channel` should lead to.
    fn identity_mismatch(
        &mut self,
        site: Site<'_>,
        channel: Channel,
        tag: u32,
    ) -> Result<Option<(Mismatch, String)>> {
        let (fabric, end) = (self.nav.fabric(), self.nav.fabric().head(channel));
        let known_tag = self.observed.device(end.device).map(|state| state.tag_now);
        let owner = fabric.devices().find(|&it| it != end.device && fabric.node(it).tag == tag);
        if let Some(owner) = owner
            && known_tag != Some(tag)
            && self.tag_shows_owner(site, owner)?
        {
            let what = format!("the device there has the tag of `{}`", fabric.name(owner));
            return Ok(Some((Mismatch::Tag, what)));
        }
        for op in expect_identity(fabric, end) {
            let (offset, value, mask) = op.bits();
            let found = self.nav.bus_mut().read(site, offset)?;
            let wrong = (found ^ value) & mask;
            if wrong == 0 {
                continue;
            }
            if offset == SwitchPortInfo::OFFSET && wrong & !SwitchPortInfo::PORT_NUMBER == 0 {
                let what = format!(
                    "the link enters that device by port {}",
                    SwitchPortInfo(found).port_number()
                );
                return Ok(Some((Mismatch::Port, what)));
            }
            let identity = self.nav.bus_mut().read(site, DeviceIdentity::OFFSET)?;
            let model = Catalog::built_in().with_identity(identity);
            let model = model.map_or(String::new(), |model| format!(", a {}", model.name));
            let what = format!("the device there has identity {identity:#010x}{model}");
            return Ok(Some((Mismatch::Chip, format!("{what}; expected: {}", op.meaning))));
        }
        if known_tag.is_some_and(|known| known != tag) {
            return Ok(Some((
                Mismatch::Tag,
                format!("another device, with tag {tag:#010x}, is there"),
            )));
        }
        Ok(None)
    }

    /// Whether the device at `site`, which has the tag of `owner`, has to be taken for `owner`. With
    /// `retag`, or when freeing locks, a tag may be old, so the device must also hold our lock.
    fn tag_shows_owner(&mut self, site: Site<'_>, owner: Device) -> Result<bool> {
        if !self.options.retag && self.may.lock != Locking::FreeAll {
            return Ok(true);
        }
        let host_id = self.nav.fabric().id(self.nav.fabric().host);
        let holder = lock::holder(&mut DeviceRegisters { wire: self.nav.bus_mut(), site })?;
        Ok(holder == Some(host_id) && self.nav.has_locked(owner))
    }
}
