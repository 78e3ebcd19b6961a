//! The goal of a fabric some of whose parts are dead.

use super::{Goal, PlanOptions};
use crate::chip::{Chip, Lookup};
use crate::error::Result;
use crate::fabric::Outage;
use crate::routing::{RouteOptions, routes_despite, routes_despite_keeping};
use crate::scheme::{Admissible, Routes};
use crate::tables::Tables;

impl<'f> Goal<'f> {
    /// The goal of a plan despite an outage, and the routes that it carries. These are the planned
    /// routes unless some need a missing part. `held` are the routes that the fabric runs on now, if
    /// they are known; their detours stay. `outage` includes what it cuts off from the host.
    pub fn around(
        planned: &Admissible<'f>,
        held: Option<&Routes>,
        options: &PlanOptions,
        outage: Outage,
        chips: Vec<Chip>,
        lookups: &[Option<Lookup>],
    ) -> Result<(Routes, Self)> {
        let fabric = planned.fabric();
        if planned.works_despite(&outage) {
            let routes = planned.routes().without(fabric, &outage);
            return Ok((routes, Self::with_outage(planned, options, outage, chips, lookups)?));
        }
        log::info!("computing routes round the parts that are dead");
        let routing = RouteOptions::default();
        let scheme = match held {
            Some(held) => routes_despite_keeping(planned, held, &outage, &routing)?,
            None => routes_despite(planned, &outage, &routing)?,
        };
        let goal = Self::with_outage(&scheme, options, outage, chips, lookups)?;
        Ok((scheme.routes().clone(), goal))
    }
}

impl Admissible<'_> {
    /// Whether the endpoints that are left need no part of an outage to reach each other.
    pub(crate) fn works_despite(&self, outage: &Outage) -> bool {
        let fabric = self.fabric();
        *outage == Outage::none(fabric)
            || Tables::with_outage(fabric, self.routes(), outage).is_ok()
    }
}
