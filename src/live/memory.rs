//! What a session has left a fabric holding, kept so that a monitor need not read it all again.

use super::converge::run_until_settled;
use super::observed::DeviceState;
use super::{Applied, LiveOptions, Observed, Permissions, Session};
use crate::chip::{Network, Setting, Value};
use crate::device::PortState;
use crate::error::Result;
use crate::fabric::{Channel, Device, Fabric, Outage, Port};
use crate::plan::Goal;
use crate::reach::{Navigator, Wire};
use crate::regs::standard::PortStatus;
use crate::routing::routes_held;
use crate::scheme::{Admissible, Routes};
use crate::transport::Maintenance;

/// A fabric as a session left it. Another program may have changed it since.
pub(crate) struct Memory<'f> {
    pub(super) nav: Navigator<'f, ()>,
    pub(super) observed: Observed<'f>,
    /// The routes that the tables carry.
    pub routes: Routes,
    /// All that the tables keep off.
    pub outage: Outage,
}

/// Further work under the locks of a session that has programmed a fabric.
pub(crate) type Afterwards<'a, 'f> =
    &'a mut dyn FnMut(&mut Navigator<'f, Wire<'_>>, &Observed<'f>, &Applied);

impl<'f> Memory<'f> {
    /// Does what [`apply`](super::apply) does. `described` is the goal of the whole fabric.
    pub fn apply(
        planned: &Admissible<'f>,
        described: &Goal<'_>,
        transport: &mut dyn Maintenance,
        options: &LiveOptions,
        afterwards: Afterwards<'_, 'f>,
    ) -> Result<(Applied, Self)> {
        let mut kept = None;
        let applied = run_until_settled(planned.fabric(), transport, options, &mut |session| {
            let applied = session.bring_to(planned, described)?;
            afterwards(&mut session.nav, &session.observed, &applied);
            let routes = applied.routes.clone().unwrap_or_else(|| planned.routes().clone());
            kept = Some(session.remember(routes, applied.outage.clone())?);
            Ok(applied)
        })?;
        transport.confirm_host_id()?;
        Ok((applied, kept.expect("a session that succeeds has done its work")))
    }

    /// Reads the tables anew, once whoever is changing them has finished. The result is none if
    /// they lose a packet that the remembered ones delivered, or if anything else has changed.
    pub fn reread(
        &self,
        planned: &Admissible<'f>,
        transport: &mut dyn Maintenance,
        options: &LiveOptions,
    ) -> Result<Option<Self>> {
        let fabric = planned.fabric();
        let options = LiveOptions { repair: false, ..options.clone() };
        Session::run(fabric, transport, Permissions::inspect(&options), &options, |session| {
            let is_open = |link: Channel| !self.outage.cuts(link);
            let (old, new) = (self.network(), session.nav.network());
            let seen = &session.observed;
            let is_as_before = |it: Channel| {
                let (was, is) = (self.port(it), seen.port(fabric.tail(it)));
                match self.outage.cuts(it) {
                    true => was.map(PortState::stop_bits) == is.map(PortState::stop_bits),
                    false => was.is_none() || is.is_some_and(|it| it.condition().is_none()),
                }
            };
            let is_set_up = |it: Device| {
                let can_send =
                    |state: &DeviceState| state.id == fabric.id(it) && state.has_master_enable;
                !self.has(it)
                    || (seen.was_ours(it)
                        && (fabric.is_switch(it) || seen.device(it).is_some_and(can_send)))
            };
            let senders = || fabric.endpoint_outputs();
            let still_arrives = |id: u16| {
                let receivers = |network: Network<'_>, from: Device| {
                    let spreads = fabric.outputs(from).map(|it| network.spread(it, id, is_open));
                    spreads.flat_map(|it| Vec::from_iter(it.receivers())).collect::<Vec<Device>>()
                };
                let is_served = |from: Device| {
                    let now = receivers(new, from);
                    receivers(old, from).iter().all(|it| *it == from || now.contains(it))
                };
                fabric.endpoints().all(is_served)
                    && !senders().any(|it| new.spread(it, id, is_open).has_loop())
            };
            if !fabric.channels().all(is_as_before)
                || !fabric.devices().all(is_set_up)
                || !fabric.assigned_ids().all(still_arrives)
            {
                return Ok(None);
            }
            let routes = routes_held(new, planned.routes(), &is_open);
            session.remember(routes, self.outage.clone()).map(Some)
        })
    }

    pub fn fabric(&self) -> &'f Fabric {
        self.observed.fabric
    }

    /// Whether each endpoint's packets take the same paths as in another memory.
    pub fn routes_like(&self, other: &Self) -> bool {
        let (fabric, [one, other]) = (self.fabric(), [self, other].map(Self::network));
        let mut starts = fabric.endpoint_outputs();
        starts.all(|start| {
            fabric.assigned_ids().all(|id| one.path(start, id).eq(other.path(start, id)))
        })
    }

    fn network(&self) -> Network<'_> {
        self.nav.network()
    }

    /// The port that a channel leaves from, if it was read.
    pub fn port(&self, channel: Channel) -> Option<PortState> {
        self.observed.port(self.fabric().tail(channel))
    }

    /// Whether a device has answered, and is in use.
    pub fn has(&self, device: Device) -> bool {
        self.observed.device(device).is_some() && !self.outage.lacks(device)
    }

    /// The devices that the session found not set up, and so gave their settings.
    pub fn newcomers(&self) -> Vec<Device> {
        self.fabric().devices().filter(|&it| self.has(it) && !self.observed.was_ours(it)).collect()
    }

    /// Notes that a link has gone down.
    pub(super) fn note_down(&mut self, link: Channel) {
        for end in [self.fabric().tail(link), self.fabric().head(link)] {
            let state = self.observed.devices[end.device.index()].iter_mut();
            let ports = state.flat_map(|it| &mut it.ports).filter(|it| it.port == end.port);
            ports.for_each(|it| it.status = PortStatus::UNINITIALISED);
        }
    }

    /// Lends the navigator to work that only reads.
    pub fn read_with<T>(
        self,
        transport: &mut dyn Maintenance,
        options: &LiveOptions,
        work: &mut dyn FnMut(&mut Navigator<'f, Wire<'_>>, &Observed<'f>, &Outage) -> T,
    ) -> (Self, T) {
        let Self { nav, observed, routes, outage } = self;
        let mut nav = nav.with_bus(Wire::new(transport, Some(&options.stop)));
        let value = work(&mut nav, &observed, &outage);
        (Self { nav: nav.with_bus(()), observed, routes, outage }, value)
    }
}

impl<'f> Session<'f, '_> {
    pub(super) fn remember(&mut self, routes: Routes, outage: Outage) -> Result<Memory<'f>> {
        self.nav.return_loans()?;
        let mut nav = self.nav.copy();
        nav.keep_to(&|link| !outage.cuts(link) && self.observed.is_up(link));
        Ok(Memory { nav, observed: self.observed.clone(), routes, outage })
    }
}

/// Whether these settings of one input of a switch read as the navigator remembers them.
pub(crate) fn holds_remembered(
    nav: &mut Navigator<'_, Wire<'_>>,
    (switch, input): (Device, Port),
    settings: &[Setting],
) -> Result<bool> {
    // The other settings may hold more than a goal asks for, and the default port drops.
    let is_exact =
        |it: &Setting| matches!(it, Setting::Entry(_) | Setting::Domain(_) | Setting::Mask(_));
    let meaning = |value: Value| if value == Value::Default { Value::Drop } else { value };
    let mut is_same = true;
    nav.learn(switch, |chip, bus, image| {
        let (mut found, settings) = (image.clone(), settings.iter().copied().filter(is_exact));
        chip.read(bus, &mut found, input, settings.clone())?;
        is_same = settings.into_iter().all(|it| {
            image
                .get(it, input)
                .is_none_or(|old| found.get(it, input).map(meaning) == Some(meaning(old)))
        });
        Ok(())
    })?;
    Ok(is_same)
}
