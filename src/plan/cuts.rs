//! What leaving parts out costs beyond those parts.

use super::PlanOptions;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, Fabric, Outage};

impl PlanOptions {
    /// Refuses avoided parts that cut the host off from endpoints other than their own. For parts
    /// that are not there nothing can be done, so that is only a warning.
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
        Ok((!behind.is_empty()).then(|| {
            let side = if fabric.has_host() { "the host" } else { "the rest" };
            let cause =
                format!("what is absent cuts {side} off from {}", fabric.some_names(&behind));
            Diagnostic::warning("cut-off", cause)
                .help("these devices are out of service until that part is back; they are left as they are, and their routes are taken out of the rest")
        }))
    }
}
