//! Judging a fabric that version 0.1.0 has set up by that version's routes, as `apply` does.

use super::{Polled, Poller};
use crate::error::Result;
use crate::plan::{Goal, PlanOptions};
use crate::scheme::check;
use crate::transport::Maintenance;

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
            "the tables are not as planned: comparing them with the routes of rioroute 0.1.0"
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
