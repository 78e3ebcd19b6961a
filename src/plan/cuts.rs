//! The devices that are cut off when other parts are avoided or missing.

use super::PlanOptions;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, Fabric, Outage};

impl PlanOptions {
    /// Refuses to avoid parts if that cuts the host off from an endpoint that still has a link. If
    /// missing parts do so, nothing can be done about it, and the result is a warning.
    pub(super) fn judge_cuts(&self, fabric: &Fabric) -> Result<Option<Diagnostic>> {
        let lost = |after: &Outage, named: &Outage| -> Vec<Device> {
            let has_link = |it: Device| fabric.outputs(it).any(|link| !named.cuts(link));
            fabric.endpoints().filter(|&it| after.lacks(it) && has_link(it)).collect()
        };
        let absent = Outage::named(fabric, &self.without)?;
        let named = absent.clone().with_named(fabric, &self.avoided)?;
        let cut_apart = lost(&self.outage(fabric)?, &named);
        if !cut_apart.is_empty() {
            return Err(named.cut_apart(fabric, fabric.host, &cut_apart).into_verdict());
        }
        let behind = lost(&absent, &Outage::none(fabric).with_named(fabric, &self.without)?);
        Ok(cut_off_warning(fabric, &format!("the absence of {}", self.without.join(", ")), &behind))
    }
}

/// The warning that some `event` leaves the `lost` devices out of reach, if there are any.
pub(super) fn cut_off_warning(fabric: &Fabric, event: &str, lost: &[Device]) -> Option<Diagnostic> {
    lost.first()?;
    let side = if fabric.has_host() { "the host" } else { "the rest of the fabric" };
    let cause = format!("{event} cuts {side} off from {}", fabric.some_names(lost));
    let remedy = "this is a fault if you need these devices before that part is back; they are not written to, and their routes are removed from the other switches";
    Some(Diagnostic::warning("cut-off", cause).help(remedy))
}
