//! Keeping the routes of a fabric that version 0.1.0 has set up, although the router now finds others.

use super::Session;
use crate::fabric::{Channel, Device};
use crate::scheme::{Admissible, Routes, check};

/// How the tables compare with some routes, over the pairs whose route has all its links up.
#[derive(Default)]
struct Agreement {
    pairs: u64,
    same: u64,
    /// The pairs that are delivered, but another way.
    different: u64,
}

impl<'f> Session<'f, '_> {
    /// The routes that `planned` has superseded, if those are what the surveyed fabric runs on.
    pub(super) fn superseded_routes_in_use(
        &self,
        planned: &Admissible<'f>,
    ) -> Option<Admissible<'f>> {
        /// How many times more pairs have to differ from the planned routes than from the old ones.
        /// It allows for a few wrong entries.
        const CLEAR_MAJORITY: u64 = 32;
        let superseded = planned.routes().remarks.superseded.as_deref()?;
        let (old, new) = (self.agreement_with(superseded), self.agreement_with(planned.routes()));
        if 2 * old.same < old.pairs || CLEAR_MAJORITY * old.different >= new.different {
            return None;
        }
        log::info!("Keep the routes of rioroute 0.1.0, which the fabric is running on");
        check(planned.fabric(), superseded.clone()).accept().ok()
    }

    fn agreement_with(&self, routes: &Routes) -> Agreement {
        let (fabric, network) = (self.nav.fabric(), self.nav.network());
        let is_known = |it: Device| !fabric.is_switch(it) || self.observed.is_present(it);
        let is_open =
            |&link: &Channel| self.observed.is_up(link) && is_known(fabric.head(link).device);
        let mut agreement = Agreement::default();
        for (to, from) in
            fabric.endpoints().flat_map(|to| fabric.endpoints().map(move |it| (to, it)))
        {
            let wanted = Vec::from_iter(routes.to(fabric, to).path(fabric, from));
            let Some(&first) = wanted.first() else { continue };
            if wanted.iter().all(is_open) {
                let held = Vec::from_iter(network.path(first, fabric.id(to)).take_while(is_open));
                let arrives = held.last().is_some_and(|&last| fabric.head(last).device == to);
                agreement.pairs += 1;
                agreement.same += u64::from(held == wanted);
                agreement.different += u64::from(arrives && held != wanted);
            }
        }
        agreement
    }
}
