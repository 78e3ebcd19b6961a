//! Carrying out the work on a fabric, in the one order that scripts and `apply` share.

use std::collections::BTreeMap;

use super::order::Change;
use super::walk::Walk;
use super::{Goal, PlanOptions};
use crate::device::{Op, expect_identity};
use crate::error::{ErrorKind, Result};
use crate::fabric::Device;
use crate::reach::{Assignment, Bus, Navigator};

/// By device: the checks that have to hold before anything is changed.
pub(super) type Assumptions = BTreeMap<Device, Vec<Op>>;

/// The work that a script or `apply` has to do on a fabric.
#[derive(Clone, Debug)]
pub(crate) struct Job {
    /// By device: give it its tag and ID, and enable it and its ports.
    pub sets_up: Vec<bool>,
    /// By switch: no traffic crosses it, and it is written whole.
    pub loads: Vec<bool>,
    /// By link: enable it at both ends.
    pub opens: Vec<bool>,
    /// The writes to the other switches, in an order that keeps traffic flowing.
    pub changes: Vec<Change>,
    /// True for a script, which has to wait for the links and check each device. Otherwise a
    /// survey has done so, and the session marks the endpoints as Discovered once it has unlocked.
    pub checks: bool,
    pub assumptions: Assumptions,
}

impl Job {
    pub fn nothing(goal: &Goal<'_>) -> Self {
        let fabric = goal.fabric;
        Self {
            sets_up: vec![false; fabric.device_count()],
            loads: vec![false; fabric.switch_count()],
            opens: vec![false; fabric.link_count()],
            changes: Vec::new(),
            checks: true,
            assumptions: Assumptions::new(),
        }
    }

    /// The job of a script that sets up the whole fabric.
    pub(super) fn bring_up(goal: &Goal<'_>, options: &PlanOptions) -> Self {
        let fabric = goal.fabric;
        Self {
            sets_up: vec![!options.tables_only; fabric.device_count()],
            loads: fabric.switches().map(|switch| goal.manages(switch)).collect(),
            opens: fabric
                .links()
                .map(|link| !options.tables_only && !goal.outage.cuts(link))
                .collect(),
            ..Self::nothing(goal)
        }
    }

    /// Does the work. The navigator's tree has to reach every device that has some.
    pub fn carry_out<B: Bus>(
        &self,
        nav: &mut Navigator<'_, B>,
        goal: &Goal<'_>,
        options: &PlanOptions,
    ) -> Result<()> {
        let unchecked = check_assumptions(nav, self.assumptions.clone(), &|_| true, false)?;
        let mut walk = Walk::new(self, nav, goal, options);
        walk.set_up()?;
        let keeps_id = |it: Device| !self.changes.contains(&Change::Renumber(it));
        let unchecked = check_assumptions(walk.nav, unchecked, &keeps_id, true)?;
        walk.nav.begin("Change the entries in use, in the safest order that was found");
        for &change in &self.changes {
            match change {
                Change::Write { switch, setting, copy, value } => {
                    walk.nav.change(switch, Assignment { setting, copy, value })?
                }
                Change::Pause { micros } => walk.nav.pause(micros)?,
                Change::Renumber(endpoint) => {
                    walk.nav.renumber(endpoint, goal.fabric.id(endpoint))?;
                    walk.set_message_id(endpoint)?;
                }
            }
        }
        if !unchecked.is_empty() {
            check_assumptions(walk.nav, unchecked, &|_| false, true)?;
        }
        walk.release()?;
        nav.return_loans()
    }
}

/// Makes the checks that can be made now, and returns the others. A device that only a new link leads
/// to has to wait until `links_are_open`. An endpoint that `may_wait` does so if it cannot be reached
/// without disturbing traffic, as when the host's route to it crosses a link that is being drained.
fn check_assumptions<B: Bus>(
    nav: &mut Navigator<'_, B>,
    assumptions: Assumptions,
    may_wait: &dyn Fn(Device) -> bool,
    links_are_open: bool,
) -> Result<Assumptions> {
    if !assumptions.is_empty() {
        nav.begin("Check that the fabric is as the change assumes");
    }
    let mut left = Assumptions::new();
    for (device, ops) in assumptions {
        if device == nav.fabric().host {
            nav.perform(device, ops)?;
            continue;
        }
        let is_reached = (links_are_open || nav.can_reach(device))
            && match nav.reach(device) {
                Err(error) if error.kind() == ErrorKind::Verdict && may_wait(device) => false,
                outcome => outcome.map(|_| true)?,
            };
        if is_reached {
            let identity =
                nav.entrance().into_iter().flat_map(|end| expect_identity(nav.fabric(), end));
            nav.perform(device, identity.chain(ops).collect())?;
        } else {
            left.insert(device, ops);
        }
    }
    Ok(left)
}
