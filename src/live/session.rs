//! One visit to a live fabric: the survey, the work, and tidying up.

use super::repair::RepairState;
use super::{LiveOptions, Observed, Permissions};
use crate::device::lock;
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::plan::Goal;
use crate::reach::{Navigator, Wire};
use crate::transport::Maintenance;

/// One visit to a live fabric.
pub(crate) struct Session<'f, 'w> {
    pub nav: Navigator<'f, Wire<'w>>,
    pub observed: Observed<'f>,
    pub(super) may: Permissions,
    pub(super) options: &'w LiveOptions,
    /// The parts that are absent or avoided, and so are not written to.
    pub(super) left_alone: Outage,
    /// What is wrong, although the rest of the fabric can be programmed.
    pub(super) faults: Vec<Diagnostic>,
    /// By link: how its repair stands.
    pub(super) repairs: Vec<RepairState>,
    /// The endpoints to mark as Discovered once the work is done and the locks are free.
    pub(super) undiscovered: Vec<Device>,
    /// Whether the fabric runs with IDs of the other width, and may be cut off from them.
    pub(super) changes_width: bool,
    /// The locks of other hosts that have been freed, with their holders.
    pub(super) freed: Vec<(Device, u16)>,
    /// How many entries at the start of the journal were made to let the host send.
    pub(super) host_entries: usize,
    /// Whether the links have been read anew since a failure.
    pub(super) has_rechecked_links: bool,
}

impl<'f, 'w> Session<'f, 'w> {
    pub(super) fn new(
        nav: Navigator<'f, Wire<'w>>,
        observed: Observed<'f>,
        may: Permissions,
        options: &'w LiveOptions,
        left_alone: Outage,
    ) -> Self {
        let fabric = nav.fabric();
        Self {
            nav,
            observed,
            may,
            options,
            left_alone,
            faults: Vec::new(),
            repairs: vec![RepairState::default(); fabric.link_count()],
            undiscovered: Vec::new(),
            changes_width: false,
            freed: Vec::new(),
            host_entries: 0,
            has_rechecked_links: false,
        }
    }

    /// Surveys the fabric, does the work, and leaves no lock or borrowed entry behind. If the
    /// work fails it is rolled back, and the error says what state is left.
    pub fn run<T>(
        fabric: &'f Fabric,
        transport: &'w mut dyn Maintenance,
        may: Permissions,
        options: &'w LiveOptions,
        work: impl FnOnce(&mut Session<'f, '_>) -> Result<T>,
    ) -> Result<T> {
        // Every lock is taken by the survey, so the work never has to give way and start again.
        let (mut work, mut result) = (Some(work), None);
        Self::run_any(fabric, transport, may, options, &mut |session| {
            result = Some(work.take().expect("only the survey is repeated")(session)?);
            Ok(())
        })?;
        Ok(result.expect("a session that succeeds has done its work"))
    }

    /// `run` without type parameters, so that a board's binary has one copy of it.
    fn run_any(
        fabric: &'f Fabric,
        transport: &'w mut dyn Maintenance,
        may: Permissions,
        options: &'w LiveOptions,
        work: &mut dyn FnMut(&mut Session<'f, '_>) -> Result<()>,
    ) -> Result<()> {
        options.plan.require_in_band()?;
        let skipped = Outage::named(fabric, &options.plan.without)?;
        let left_alone = options.plan.outage(fabric)?;
        transport.set_id_width(fabric.width)?;
        fabric.require_host_port(transport.host_port())?;
        lock::giving_way(options.lock_wait, &mut || {
            let wire = Wire::new(&mut *transport, Some(&options.stop));
            let nav = Navigator::for_live_fabric(fabric, wire, may.borrow);
            let observed = Observed::nothing(fabric, skipped.clone(), may.borrow);
            let mut session = Session::new(nav, observed, may, options, left_alone.clone());
            let outcome = session.survey().and_then(|()| work(&mut session));
            let outcome = outcome.map_err(|error| session.with_repairs(error));
            session.close(outcome)
        })
    }

    /// Whether a device may be changed.
    pub(super) fn may_write(&self, device: Device) -> bool {
        self.may.write && self.is_in_scope(device)
    }

    /// Whether a change is planned for a device. With one switch named, that is only it and its
    /// endpoints.
    pub(super) fn is_in_scope(&self, device: Device) -> bool {
        let fabric = self.nav.fabric();
        let is_in_scope = |only: Device| {
            device == only
                || (!fabric.is_switch(device)
                    && fabric.outputs(device).any(|it| fabric.head(it).device == only))
        };
        let only = self.options.plan.switch.as_ref().and_then(|name| fabric.find(name));
        !self.left_alone.lacks(device) && only.is_none_or(is_in_scope)
    }

    /// Whether the ports at both ends of a link may be changed.
    pub(super) fn may_write_link(&self, link: Channel) -> bool {
        self.may.write && self.link_is_in_scope(link)
    }

    pub(super) fn link_is_in_scope(&self, link: Channel) -> bool {
        let ends = [self.nav.fabric().tail(link), self.nav.fabric().head(link)];
        !self.left_alone.cuts(link) && ends.iter().any(|end| self.is_in_scope(end.device))
    }

    /// Notes a fault that the rest of the fabric can do without, or fails if that is not allowed.
    pub(super) fn degrade(&mut self, fault: Error) -> Result<()> {
        if !self.options.allow_degraded {
            return Err(fault);
        }
        let is_new = |it: &&Diagnostic| !self.faults.contains(it);
        let new: Vec<Diagnostic> = fault.diagnostics().iter().filter(is_new).cloned().collect();
        self.faults.extend(new);
        Ok(())
    }

    /// Whether a link may be down because the routes were chosen to do without it.
    pub(super) fn is_spare_link(&self, goal: &Goal<'_>, link: Channel) -> bool {
        self.options.idle_parts_may_be_down && !goal.links_in_use[link.link()]
    }

    /// Whether a device is a switch that may be absent for the same reason.
    pub(super) fn is_spare_switch(&self, goal: &Goal<'_>, device: Device) -> bool {
        goal.fabric.is_switch(device)
            && goal.fabric.outputs(device).all(|link| self.is_spare_link(goal, link))
    }
}
