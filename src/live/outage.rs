//! The parts that a fabric may do without when every fault is an error. `damage.rs` does the same
//! for a fabric that may run degraded.

use super::Session;
use super::damage::{Damage, ends};
use super::faults::{absent_warning, behind_absent_part, unused_link_is_down};
use super::observed::Probe;
use crate::error::Result;
use crate::fabric::{Channel, Device};
use crate::plan::Goal;

impl Session<'_, '_> {
    /// The parts that are missing. That is an error unless they are optional or spare.
    pub(super) fn excusable_outage(&self, described: &Goal<'_>) -> Result<Damage> {
        let fabric = self.nav.fabric();
        let first = fabric.host_channel();
        if !self.observed.is_up(first) && !fabric.node(fabric.head(first).device).optional {
            return Err(self.fault_of_first_link());
        }
        let gaps: Vec<Device> = self.observed.inventory().gaps.into_keys().collect();
        let (mut outage, mut warnings) = (described.outage.clone(), Vec::new());
        for &device in gaps.iter().filter(|&&it| !described.outage.lacks(it)) {
            if !fabric.node(device).optional && !self.is_spare_switch(described, device) {
                continue;
            }
            outage.add_device(fabric, device);
            // A slot whose link has trained is not empty.
            let is_faulty =
                |&it: &Channel| self.observed.has_trained(it) && !described.outage.cuts(it);
            if let Some(link) = fabric.outputs(device).find(is_faulty) {
                return Err(self.fault_of(link));
            }
            warnings.push(absent_warning(fabric.name(device), fabric.node(device).optional));
        }
        for link in fabric.links() {
            let works = self.observed.is_up(link)
                && self.observed.silence(link).is_none()
                && ends(fabric, link).iter().all(|end| gaps.binary_search(end).is_err());
            if works || outage.cuts(link) || !self.observed.is_seen(link) {
                continue;
            }
            if !self.is_spare_link(described, link) || self.observed.has_trained(link) {
                return Err(self.fault_of(link));
            }
            outage.add_link(link);
            warnings.push(unused_link_is_down(fabric, link));
        }
        match gaps.into_iter().find(|&it| described.manages(it) && !outage.lacks(it)) {
            Some(device) => Err(behind_absent_part(fabric, device).into_verdict()),
            None => Ok(Damage { warnings, ..Damage::excusing(outage) }),
        }
    }

    /// A link that the goal takes for working, and that has since turned out not to.
    pub(super) fn newly_dead_link(&self, goal: &Goal<'_>) -> Option<Channel> {
        let is_dead = |&link: &Channel| {
            matches!(self.observed.probe(link), Probe::Silent(_) | Probe::Miswired(_))
                && self.observed.ends(link).count() == 2
                && !goal.outage.cuts(link)
        };
        goal.fabric.links().find(is_dead)
    }
}
