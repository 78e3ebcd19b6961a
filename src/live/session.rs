//! One visit to a live fabric: what has been found, and what is owed to it.

use super::{Difference, LiveOptions};
use crate::device::PortState;
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, End, Fabric, Outage};
use crate::reach::{Navigator, Wire};
use crate::regs::standard::GeneralControl;
use crate::transport::Maintenance;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intent {
    /// Clear what bars the way, and stop at the first surprise.
    Apply,
    /// Leave everything as it was, and note each surprise.
    Inspect,
    /// As `Inspect`, but free every lock instead of taking it.
    Unlock,
}

/// A device's registers as the survey first saw them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Found {
    pub tag: u32,
    /// The tag since the survey, which may have given it one.
    pub(super) tag_now: u32,
    /// Of an endpoint.
    pub id: u16,
    pub general: u32,
    /// The linked ports.
    pub ports: Vec<PortState>,
}

#[derive(Clone, Debug)]
pub(crate) enum Link {
    Untried,
    /// The described device answered at its far end.
    Checked,
    /// Nothing answered; this is the error.
    Silent(Error),
    /// Something else did.
    Wrong,
}

pub(crate) struct Session<'f, 'w> {
    pub nav: Navigator<'f, Wire<'w>>,
    pub(super) intent: Intent,
    pub(super) options: &'w LiveOptions,
    /// What is not to be looked for.
    pub(super) skipped: Outage,
    /// By device.
    pub found: Vec<Option<Found>>,
    /// By link.
    pub links: Vec<Link>,
    /// Wrong chips and cables, and a host that cannot send.
    pub differences: Vec<Difference>,
    pub warnings: Vec<Diagnostic>,
    /// The devices whose lock may be ours, each after those that lead to it.
    pub(super) locked: Vec<Device>,
    /// The locks that `Intent::Unlock` has freed, with their holders.
    pub(super) freed: Vec<(Device, u16)>,
}

impl<'f, 'w> Session<'f, 'w> {
    /// Surveys the fabric, does the work, and leaves no lock or borrowed entry behind. If the
    /// work fails it is rolled back, and the error says what state is left.
    pub fn run<T>(
        fabric: &'f Fabric,
        transport: &'w mut dyn Maintenance,
        intent: Intent,
        options: &'w LiveOptions,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let skipped = Outage::named(fabric, &options.plan.without)?;
        transport.set_id_width(fabric.width)?;
        if let Some(port) = transport.host_port().filter(|&port| port != fabric.host_port) {
            let (host, described) = (fabric.name(fabric.host), fabric.host_port);
            let cause =
                format!("the target sends from port {port} of the host, not port {described}");
            return Err(Diagnostic::error("host-port", cause)
                .help(format!(
                    "choose another target, or describe it with `host = \"{host}:{port}\"`"
                ))
                .into_input_error());
        }
        let mut nav = Navigator::new(fabric, Wire::new(transport, Some(&options.stop)));
        nav.may_borrow.fill(false);
        nav.is_hopeful = options.read_only && intent == Intent::Inspect;
        nav.chips.iter_mut().for_each(|chip| chip.trusts_flat = nav.is_hopeful);
        nav.choose_spare_id(std::iter::empty());
        let mut session = Self {
            nav,
            intent,
            options,
            skipped,
            found: vec![None; fabric.device_count()],
            links: vec![Link::Untried; fabric.channel_count() / 2],
            differences: Vec::new(),
            warnings: Vec::new(),
            locked: Vec::new(),
            freed: Vec::new(),
        };
        let outcome = session.survey().and_then(|()| work(&mut session));
        session.close(outcome)
    }

    pub fn port(&self, end: End) -> Option<PortState> {
        self.found[end.device.index()]
            .as_ref()?
            .ports
            .iter()
            .copied()
            .find(|it| it.port == end.port)
    }

    /// The ends of a link that have been seen, the given channel's tail first.
    pub fn ends(&self, channel: Channel) -> impl Iterator<Item = (End, PortState)> + '_ {
        let ends = [self.nav.fabric.tail(channel), self.nav.fabric.head(channel)];
        ends.into_iter().filter_map(|end| Some((end, self.port(end)?)))
    }

    /// Whether nothing that has been seen stops maintenance packets on a link.
    pub fn is_up(&self, channel: Channel) -> bool {
        !self.skipped.cuts(channel)
            && !matches!(self.links[channel.link()], Link::Wrong)
            && self.ends(channel).next().is_some()
            && self.ends(channel).all(|(_, state)| state.obstacle().is_none())
    }

    /// By link: whether data can cross it.
    pub fn links_with_data(&self) -> Vec<bool> {
        let carries =
            |link: Channel| self.is_up(link) && self.ends(link).all(|it| it.1.is_open_for_data());
        self.nav.fabric.links().map(carries).collect()
    }

    /// An endpoint that sets itself up is never asked, so a live link has to stand for it.
    pub fn is_present(&self, device: Device) -> bool {
        let fabric = self.nav.fabric;
        let is_private = !fabric.is_switch(device) && !fabric.endpoint(device).configure;
        self.found[device.index()].is_some()
            || (is_private && fabric.outputs(device).any(|it| self.is_up(it)))
    }

    /// Whether rioroute had finished setting a device up.
    pub(super) fn was_ours(&self, device: Device) -> bool {
        self.found[device.index()].as_ref().is_some_and(|found| {
            found.tag == self.nav.fabric.node(device).tag
                && GeneralControl(found.general).discovered()
        })
    }
}
