//! Judging a fabric that version 0.1.0 has set up by that version's routes, as `apply` does.
//!
//! A round first compares a few pairs, which is cheap. That can fail where tables cannot be read,
//! because the round then steers its requests by the planned ones, so a second round may follow.

use super::{Polled, Poller, Round};
use crate::error::Result;
use crate::fabric::Device;
use crate::plan::{Goal, PlanOptions};
use crate::scheme::{Routes, check};
use crate::transport::Maintenance;

const PAIRS_TO_TELL_ROUTES_APART: usize = 24;

impl Round<'_, '_> {
    /// The planned routes, unless the fabric still runs on those that version 0.1.0 computed from
    /// the same description. `apply` leaves such a fabric as it is, so they are no fault.
    pub(super) fn routes_in_use<'r>(&mut self, planned: &'r Routes) -> &'r Routes {
        let Some(superseded) = planned.remarks.superseded.as_deref() else { return planned };
        let fabric = self.fabric;
        let path = |routes: &Routes, (from, to): (Device, Device)| {
            Vec::from_iter(routes.to(fabric, to).path(fabric, from))
        };
        // The host's own pairs come first, since requests show their ways through any switch.
        let senders = [fabric.host].into_iter().chain(fabric.endpoints());
        let pairs = senders.flat_map(|from| fabric.endpoints().map(move |to| (from, to)));
        let mut lead = 0;
        for pair in pairs
            .filter(|&it| path(planned, it) != path(superseded, it))
            .take(PAIRS_TO_TELL_ROUTES_APART)
        {
            for (routes, vote) in [(planned, -1), (superseded, 1)] {
                if self.follow_pair(routes, pair.0, pair.1) == path(routes, pair) {
                    lead += vote;
                }
            }
        }
        if lead > 0 { superseded } else { planned }
    }
}

impl<'f> Poller<'f> {
    /// Adds a poller for the routes that the planned ones have superseded, if there are such.
    pub(super) fn with_superseded(mut self, options: &PlanOptions) -> Result<Self> {
        if let Some(routes) = self.routes.remarks.superseded.as_deref() {
            let (fabric, absent) = (self.fabric, self.absent.clone());
            let planned = Goal::new(&check(fabric, routes.clone()).accept()?, options)?;
            self.superseded =
                Some(Box::new(Self { fabric, routes, planned, absent, superseded: None }));
        }
        Ok(self)
    }

    /// Makes one round. Dead parts are its result; it fails only if the transport or the host does.
    /// If the tables are not as planned, a second round tries the superseded routes.
    pub fn poll(&self, transport: &mut dyn Maintenance) -> Result<Polled<'f>> {
        let polled = self.poll_as_planned(transport)?;
        let (Some(superseded), true) = (&self.superseded, table_faults(&polled) != [0; 2]) else {
            return Ok(polled);
        };
        log::info!(
            "Compare the tables with the routes of rioroute 0.1.0, as they differ from the plan"
        );
        let other = superseded.poll_as_planned(transport)?;
        Ok(if table_faults(&other) < table_faults(&polled) { other } else { polled })
    }
}

/// How many causes say that the tables hold other routes, and how many name single entries.
fn table_faults(polled: &Polled<'_>) -> [usize; 2] {
    let causes = &polled.diagnosis.causes;
    let count = |kinds: &[&str]| causes.iter().filter(|it| kinds.contains(&it.kind)).count();
    [count(&["routes", "detour"]), count(&["entry"])]
}
