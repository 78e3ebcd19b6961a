//! The change that takes a running fabric round a switch or link that has failed.

use std::io::{self, Write};

use super::cuts::cut_off_warning;
use super::{Plan, PlanOptions, compile_change, moved_senders};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Description, Device, Fabric, Outage, Part};
use crate::routing::{RouteOptions, reroute_what_is_left};
use crate::scheme::{Admissible, Routes, check};

/// What is left of a fabric after one failure, with routes that avoid the failed part. Whatever
/// the host can no longer reach is left out, since nothing can be written to it.
#[derive(Debug)]
pub struct Failover<'a> {
    running: &'a Admissible<'a>,
    pub(crate) description: Description,
    fabric: Fabric,
    routes: Routes,
    warnings: Vec<Diagnostic>,
}

/// Reroutes a running fabric round a failed switch or card (`NAME`) or link (`NAME:PORT`, either end).
/// Only the routes that must move do. It needs no hardware, so it can be prepared in advance.
pub fn failover<'a>(
    running: &'a Admissible<'a>,
    failed: &str,
    options: &RouteOptions,
) -> Result<Failover<'a>> {
    let whole = running.fabric();
    let parts = Part::all_avoidable_named(whole, failed)?;
    let outage = Outage::of(whole, parts.clone()).with_what_is_cut_off(whole);
    if outage.cuts(whole.host_channel()) {
        return Err(outage.host_cut_off(whole).into_verdict());
    }
    let description = whole.description_with_only(|link| !outage.cuts(link));
    let fabric = description.build("the fabric after the failure")?;
    let (routes, lost_pairs) = reroute_what_is_left(whole, running.routes(), &fabric, options)?;
    let is_lost = |&it: &Device| outage.lacks(it) && !parts.contains(&Part::Device(it));
    let lost: Vec<Device> = whole.devices().filter(is_lost).collect();
    let mut warnings = Vec::from_iter(cut_off_warning(whole, "this failure", &lost));
    warnings.extend(lost_pairs);
    warnings.extend(moved_senders::warnings(running, &fabric, &routes));
    Ok(Failover { running, description, fabric, routes, warnings })
}

impl Failover<'_> {
    /// The fabric that is left.
    pub fn fabric(&self) -> &Fabric {
        &self.fabric
    }

    /// Writes the fabric file of what is left.
    pub fn write_fabric(&self, mut out: impl Write) -> io::Result<()> {
        write!(out, "{}", self.description)
    }

    /// The new routes, which belong to [`fabric`](Self::fabric).
    pub fn routes(&self) -> &Routes {
        &self.routes
    }

    /// Names the devices that the failure takes with it, the pairs that get no route, and the
    /// senders that have to move to another port.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Checks the new routes, as [`verify`](crate::verify) and a later failover need.
    pub fn scheme(&self) -> Result<Admissible<'_>> {
        check(&self.fabric, self.routes.clone()).accept()
    }

    /// Plans the writes that move the running fabric to the new routes once the part has failed.
    pub fn plan(&self, options: &PlanOptions) -> Result<Plan> {
        let options = PlanOptions { removed_links_are_dead: true, ..options.clone() };
        compile_change(self.running, &self.scheme()?, &options)
    }
}
