//! A walk that works on some devices only, for firmware that may find the others missing.

use super::Walk;
use crate::device::expect_id;
use crate::error::Result;
use crate::fabric::{Channel, Device};
use crate::reach::Bus;

/// What a walk works on. It passes through the other devices of its tree, and leaves them as they
/// were.
pub(in crate::plan) struct Scope {
    /// By device.
    pub devices: Vec<bool>,
    /// By link: whether the walk checks it.
    pub links: Vec<bool>,
}

impl<'a, B: Bus> Walk<'a, '_, B> {
    pub fn within(self, scope: &'a Scope) -> Self {
        Self { scope: Some(scope), ..self }
    }

    pub(super) fn works_on(&self, device: Device) -> bool {
        self.goal.manages(device) && self.scope.is_none_or(|it| it.devices[device.index()])
    }

    pub(super) fn checks_link(&self, link: Channel) -> bool {
        self.scope.is_none_or(|it| it.links[link.link()])
    }

    /// Whether the far end of a link may be missing. Its link is then checked as early as can be,
    /// since the tables depend on the answer.
    pub(super) fn may_lead_nowhere(&self, channel: Channel) -> bool {
        let fabric = self.goal.fabric;
        self.scope.is_some() && fabric.node(fabric.head(channel).device).optional
    }

    /// The first walk, and the checks of the ports that it has not seen to work.
    pub fn set_up_scope(&mut self) -> Result<()> {
        self.set_up()?;
        std::mem::take(&mut self.postponed).into_iter().try_for_each(|it| self.arrive(it))?;
        for device in std::mem::take(&mut self.order) {
            if self.works_on(device) && !self.options.tables_only {
                self.check_ports(device)?;
            }
        }
        self.nav.return_loans()
    }

    /// The second walk. It visits each endpoint once, since a visit may have to borrow entries.
    pub fn release_scope(&mut self) -> Result<()> {
        let fabric = self.goal.fabric;
        self.nav.begin(super::RELEASE_STAGE);
        let devices: Vec<Device> = fabric.devices().filter(|&it| self.works_on(it)).collect();
        let is_due = |it: &Device| self.job.sets_up[it.index()] && !fabric.is_switch(*it);
        // A Linux host that waits for Discovered starts at once, so the borrowing comes first.
        let (routed, others): (Vec<Device>, Vec<Device>) =
            devices.iter().copied().filter(is_due).partition(|&it| self.nav.is_routed_to(it));
        for endpoints in [others, routed] {
            for endpoint in endpoints {
                self.finish(endpoint)?;
                self.nav
                    .configure(endpoint, self.nav.serial(endpoint).release(fabric, endpoint))?;
            }
            self.nav.return_loans()?;
        }
        for channel in devices.into_iter().flat_map(|device| fabric.outputs(device)) {
            let is_left = !self.goal.manages(fabric.head(channel).device);
            if is_left && self.vouches_for(channel) && !self.may_lead_nowhere(channel) {
                self.poll(channel)?;
            }
        }
        self.nav.return_loans()
    }

    /// Reads an endpoint's ID back, unless the script has confirmed it already.
    pub(super) fn confirm_id(&mut self, endpoint: Device) -> Result<()> {
        let fabric = self.goal.fabric;
        if !self.job.checks || self.nav.attempts_ids() || endpoint == fabric.host {
            return Ok(());
        }
        let site = self.nav.reach(endpoint)?;
        self.nav.bus_mut().confirm(site, &|| vec![expect_id(fabric.width, fabric.id(endpoint))])
    }
}
