//! The first request to a device, which shows whether it is the described one.

use super::Difference;
use super::session::{Found, Intent, Link, Session};
use crate::device::{
    Access, RESPONSE_TIMEOUT, Register, Registers, expect_identity, lock, register, set_id,
};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Catalog, Channel, Device};
use crate::reach::{DeviceRegisters, RequestPath, Site};
use crate::regs::standard::{
    ComponentTag, DeviceIdentity, GeneralControl, ResponseTimeout, SwitchPortInfo,
};

impl Session<'_, '_> {
    pub(super) fn read(&mut self, device: Device, register: Register) -> Result<u32> {
        let site = self.nav.reach(device)?;
        self.nav.bus.read(site, register.offset)
    }

    pub fn with_registers<T>(
        &mut self,
        device: Device,
        work: impl FnOnce(&mut dyn Registers) -> Result<T>,
    ) -> Result<T> {
        let site = self.nav.reach(device)?;
        work(&mut DeviceRegisters { wire: &mut self.nav.bus, site })
    }

    /// Whether the host was already in service; none if it cannot send, and may not be made to.
    pub(super) fn visit_host(&mut self) -> Result<Option<bool>> {
        let (fabric, host) = (self.nav.fabric, self.nav.fabric.host);
        let tag = self.read(host, register!(ComponentTag))?;
        self.read_device(host, tag)?;
        let Found { id, general, .. } = self.found[host.index()].clone().unwrap_or_default();
        let can_send = id != fabric.width.all_ones() && GeneralControl(general).master_enable();
        let is_running = can_send && (id == fabric.id(host) || self.was_ours(host));
        self.nav.host_id = id;
        if self.intent == Intent::Inspect || (self.intent == Intent::Unlock && can_send) {
            let what = "it cannot send, as it has no ID or no Master Enable; nothing else was read";
            self.differences
                .extend((!can_send).then(|| Difference::of("host", fabric, host, what)));
            return Ok(can_send.then_some(true));
        }
        let serial = self.nav.serials[host.index()];
        if !is_running {
            self.nav.configure(host, set_id(fabric.width, fabric.id(host)))?;
            self.nav.host_id = fabric.id(host);
        }
        if ResponseTimeout(self.read(host, serial.timeout())?).timeout() > RESPONSE_TIMEOUT {
            self.nav.configure(host, serial.shorten_timeout())?;
        }
        let sender = GeneralControl::MASTER_ENABLE;
        self.nav.configure(host, serial.general().modify(sender, sender, "Master Enable"))?;
        // The locks are released after any rollback, and for that the host must still send.
        self.nav.host_journal = std::mem::take(&mut self.nav.journal);
        Ok(Some(is_running))
    }

    /// Whether the described device is at the end of `request`.
    pub(super) fn visit(&mut self, request: &RequestPath) -> Result<bool> {
        let Some(tag) = self.probe(request)? else { return Ok(false) };
        let (fabric, entrance) = (self.nav.fabric, request.channels[request.channels.len() - 1]);
        let device = fabric.head(entrance).device;
        self.nav.parents[device.index()] = Some(entrance);
        self.read_device(device, tag)?;
        for link in fabric.outputs(device) {
            let is_usable = self.is_up(link) && !matches!(self.links[link.link()], Link::Silent(_));
            self.nav.is_open[link.link()] |= is_usable && self.ends(link).count() == 2;
            let is_barred = self.ends(link).any(|(_, state)| !state.is_open_for_data());
            self.nav.lacks_data[link.link()] = is_barred;
        }
        if fabric.is_switch(device) {
            self.read_tables(device)?;
        }
        Ok(true)
    }

    /// Asks who is at the end of `request`, and returns its tag if it is the described device.
    pub(super) fn probe(&mut self, request: &RequestPath) -> Result<Option<u32>> {
        let (fabric, channel) = (self.nav.fabric, request.channels[request.channels.len() - 1]);
        let mut site = self.nav.follow(request, false)?;
        let mut answer = self.nav.bus.read(site, ComponentTag::OFFSET);
        // The response may have been sent over some other link that is not as described.
        let other_path =
            self.nav.borrowed_path_over(channel).filter(|_| !self.nav.retraces(request));
        if let (Err(_), Some(request), false) = (&answer, other_path, self.nav.bus.has_ended()) {
            site = self.nav.follow(&request, true)?;
            answer = self.nav.bus.read(site, ComponentTag::OFFSET);
        }
        let tag = match answer {
            Ok(tag) => tag,
            Err(error) if self.nav.bus.has_ended() || request.channels.len() == 1 => {
                return Err(error);
            }
            Err(error) => {
                self.links[channel.link()] = Link::Silent(error);
                self.nav.close(channel);
                return Ok(None);
            }
        };
        let Some((kind, what)) = self.identity_mismatch(site, channel, tag)? else {
            self.links[channel.link()] = Link::Checked;
            self.nav.is_open[channel.link()] = true;
            return Ok(Some(tag));
        };
        let expected = fabric.channel_name(channel.reverse());
        let what = format!("should lead to `{expected}`, but {what}");
        let difference = Difference::at(kind, fabric, fabric.tail(channel), what);
        if self.intent == Intent::Apply {
            let remedy = "move the cables or correct the fabric file; if devices were swapped on purpose, add --retag";
            let fault = Diagnostic::error(
                if kind == "chip" { "wrong-chip" } else { "wrong-cabling" },
                difference.message,
            );
            return Err(fault
                .at(fabric.declaration(fabric.head(channel).device), "")
                .help(remedy)
                .into_verdict());
        }
        self.differences.push(difference);
        self.links[channel.link()] = Link::Wrong;
        self.nav.close(channel);
        Ok(None)
    }

    /// What shows that the device at `site` is not the one that `channel` should lead to.
    fn identity_mismatch(
        &mut self,
        site: Site<'_>,
        channel: Channel,
        tag: u32,
    ) -> Result<Option<(&'static str, String)>> {
        let (fabric, end) = (self.nav.fabric, self.nav.fabric.head(channel));
        let owner = fabric.devices().find(|&it| it != end.device && fabric.node(it).tag == tag);
        if let Some(owner) = owner {
            // An old tag may be anywhere; only our lock shows that we have been here before.
            let mut registers = DeviceRegisters { wire: &mut self.nav.bus, site };
            let is_tolerated = self.options.retag || self.intent == Intent::Unlock;
            let is_known =
                self.found[end.device.index()].as_ref().is_some_and(|it| it.tag_now == tag);
            if !is_known
                && (!is_tolerated
                    || lock::holder(&mut registers)? == Some(fabric.id(fabric.host))
                        && self.locked.contains(&owner))
            {
                return Ok(Some((
                    "cabling",
                    format!("the device there has the tag of `{}`", fabric.name(owner)),
                )));
            }
        }
        for op in expect_identity(fabric, end) {
            let Access::Expect { offset, value, mask } = op.access else { continue };
            let found = self.nav.bus.read(site, offset)?;
            let wrong = (found ^ value) & mask;
            if offset == SwitchPortInfo::OFFSET
                && wrong != 0
                && wrong & !SwitchPortInfo::PORT_NUMBER == 0
            {
                return Ok(Some((
                    "cabling",
                    format!("it enters by port {}", SwitchPortInfo(found).port_number()),
                )));
            } else if wrong != 0 {
                let identity = self.nav.bus.read(site, DeviceIdentity::OFFSET)?;
                let model = Catalog::built_in().with_identity(identity);
                let model = model.map_or(String::new(), |model| format!(", a {}", model.name));
                let what = format!("the device there has identity {identity:#010x}{model}");
                return Ok(Some(("chip", format!("{what}; expected: {}", op.meaning))));
            }
        }
        let known = self.found[end.device.index()].as_ref().filter(|found| found.tag_now != tag);
        Ok(known.map(|_| ("cabling", format!("another device, with tag {tag:#010x}, is there"))))
    }
}
