//! The first request over a link, which shows whether the described device is behind it.

use super::Session;
use super::difference::{Difference, Kind};
use super::observed::Probe;
use super::permissions::Locking;
use crate::device::{Access, expect_identity, lock};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Catalog, Channel, Device};
use crate::reach::{DeviceRegisters, RequestPath, Site};
use crate::regs::standard::{ComponentTag, DeviceIdentity, SwitchPortInfo};

impl Session<'_, '_> {
    /// Asks who is at the end of a path, and returns its tag if it is the described device.
    pub(super) fn probe(&mut self, path: &RequestPath) -> Result<Option<u32>> {
        let channel = path.entrance();
        let mut site = self.nav.follow(path, false)?;
        let mut answer = self.nav.bus_mut().read(site, ComponentTag::OFFSET);
        // The response may have been sent over some other link that is not as described.
        if answer.is_err()
            && !self.nav.bus().has_ended()
            && !self.nav.retraces(path)
            && let Some(other) = self.nav.borrowed_path_over(channel)
        {
            site = self.nav.follow(&other, true)?;
            answer = self.nav.bus_mut().read(site, ComponentTag::OFFSET);
        }
        let outcome = match answer {
            Err(error) if self.nav.bus().has_ended() || path.channels.len() == 1 => {
                return Err(error);
            }
            Err(error) => Probe::Silent(error),
            Ok(tag) => {
                let Some((kind, what)) = self.identity_mismatch(site, channel, tag)? else {
                    self.observed.probes[channel.link()] = Probe::Answered;
                    self.nav.open(channel);
                    return Ok(Some(tag));
                };
                self.report_mismatch(channel, kind, &what)?;
                Probe::Miswired
            }
        };
        self.observed.probes[channel.link()] = outcome;
        self.nav.close(channel);
        Ok(None)
    }

    /// Notes that a channel leads to the wrong device. A session that writes cannot go on.
    fn report_mismatch(&mut self, channel: Channel, kind: Kind, what: &str) -> Result<()> {
        let fabric = self.nav.fabric();
        let what =
            format!("should lead to `{}`, but {what}", fabric.channel_name(channel.reverse()));
        let difference = Difference::at(kind, fabric, fabric.tail(channel), what);
        if !self.may.write {
            self.observed.differences.push(difference);
            return Ok(());
        }
        let code = if kind == Kind::Chip { "wrong-chip" } else { "wrong-cabling" };
        Err(Diagnostic::error(code, difference.message)
            .at(fabric.declaration(fabric.head(channel).device), "")
            .help("move the cables or correct the fabric file; if devices were swapped on purpose, add --retag")
            .into_verdict())
    }

    /// What shows that the device at `site` is not the one that `channel` should lead to.
    fn identity_mismatch(
        &mut self,
        site: Site<'_>,
        channel: Channel,
        tag: u32,
    ) -> Result<Option<(Kind, String)>> {
        let (fabric, end) = (self.nav.fabric(), self.nav.fabric().head(channel));
        let known_tag = self.observed.device(end.device).map(|state| state.tag_now);
        let owner = fabric.devices().find(|&it| it != end.device && fabric.node(it).tag == tag);
        if let Some(owner) = owner
            && known_tag != Some(tag)
            && self.tag_shows_owner(site, owner)?
        {
            let what = format!("the device there has the tag of `{}`", fabric.name(owner));
            return Ok(Some((Kind::Cabling, what)));
        }
        for op in expect_identity(fabric, end) {
            let Access::Expect { offset, value, mask } = op.access else { continue };
            let found = self.nav.bus_mut().read(site, offset)?;
            let wrong = (found ^ value) & mask;
            if wrong == 0 {
                continue;
            }
            if offset == SwitchPortInfo::OFFSET && wrong & !SwitchPortInfo::PORT_NUMBER == 0 {
                let what = format!("it enters by port {}", SwitchPortInfo(found).port_number());
                return Ok(Some((Kind::Cabling, what)));
            }
            let identity = self.nav.bus_mut().read(site, DeviceIdentity::OFFSET)?;
            let model = Catalog::built_in().with_identity(identity);
            let model = model.map_or(String::new(), |model| format!(", a {}", model.name));
            let what = format!("the device there has identity {identity:#010x}{model}");
            return Ok(Some((Kind::Chip, format!("{what}; expected: {}", op.meaning))));
        }
        if known_tag.is_some_and(|known| known != tag) {
            return Ok(Some((
                Kind::Cabling,
                format!("another device, with tag {tag:#010x}, is there"),
            )));
        }
        Ok(None)
    }

    /// Whether the device at `site`, which has the tag of `owner`, has to be taken for it. Where
    /// old tags are tolerated, only our lock shows that we have been there before.
    fn tag_shows_owner(&mut self, site: Site<'_>, owner: Device) -> Result<bool> {
        if !self.options.retag && self.may.lock != Locking::FreeAll {
            return Ok(true);
        }
        let host_id = self.nav.fabric().id(self.nav.fabric().host);
        let holder = lock::holder(&mut DeviceRegisters { wire: self.nav.bus_mut(), site })?;
        Ok(holder == Some(host_id) && self.nav.has_locked(owner))
    }
}
