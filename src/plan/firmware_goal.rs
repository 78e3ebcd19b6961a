//! The tables that firmware leaves behind when it has skipped some devices.

use super::{Goal, PlanOptions};
use crate::chip::Chip;
use crate::fabric::{Outage, PortSet};
use crate::scheme::Admissible;

impl<'f> Goal<'f> {
    /// The tables that firmware writes when it finds the parts of `outage` missing. They are the
    /// planned ones, except that the ports to those parts drop. If `options` leave out exactly those
    /// parts, the firmware is assumed to have been compiled without that option. None if the firmware
    /// skips nothing, or if the planned routes do not compile.
    pub fn of_firmware(
        scheme: &Admissible<'f>,
        options: &PlanOptions,
        outage: &Outage,
        chips: Vec<Chip>,
    ) -> Option<Self> {
        let (fabric, mut options) = (scheme.fabric(), options.clone());
        if options.outage(fabric).ok()? == *outage {
            options.without.clear();
        }
        let planned = options.outage(fabric).ok()?;
        if planned == *outage {
            return None;
        }
        let mut goal = Self::with_outage(scheme, &options, planned, chips, &[]).ok()?;
        for switch in fabric.switches() {
            let cut = fabric.outputs(switch).filter(|&link| outage.cuts(link));
            let ports: PortSet = cut.map(|link| fabric.tail(link).port).collect();
            let whole = &goal.images[switch.index()];
            let fenced = goal.chips[switch.index()].fenced(whole, ports);
            goal.switch_entries
                .retain(|&(at, it)| at != switch || whole.cell(it) == fenced.cell(it));
            goal.images[switch.index()] = fenced;
        }
        Some(goal)
    }
}
