//! A plan for firmware. Unlike a script it can branch, so it serves every population of a shelf.
//!
//! It skips the accesses to a device that is missing, and to all that lies behind it. A part of
//! the fabric that several optional cards lead to is planned once for each such way in.

mod needs;
mod stages;
mod units;

use std::collections::HashMap;

use super::bring_up::warnings;
use super::{Goal, Plan, PlanOptions, Section, compile};
use crate::chip::Chip;
use crate::error::{Diagnostic, Result};
use crate::fabric::{IdWidth, Port};
use crate::scheme::Admissible;

/// Accesses, and the conditions under which they are made. Devices are numbered as in `members`.
pub(crate) struct Procedure {
    pub width: IdWidth,
    /// False for a way in that needs no routing.
    pub has_targets: bool,
    /// Whether every write that can be read back has its check.
    pub can_read_back: bool,
    pub members: Vec<Member>,
    pub parts: Vec<Part>,
    pub warnings: Vec<Diagnostic>,
}

/// A device, as a procedure sees it.
#[derive(Clone, Default)]
pub(crate) struct Member {
    pub name: String,
    pub chip: Option<Chip>,
    /// The device that it cannot be reached without, if that one may be missing.
    pub behind: Option<usize>,
    /// It is on one card with `behind`, so if it fails, that one has failed.
    pub shares_fate: bool,
    /// The procedure goes on without it.
    pub is_optional: bool,
    /// Without it the fabric is not as described, even though the procedure goes on.
    pub is_needed: bool,
    /// The ports of a switch whose far ends may be missing, with those devices.
    pub doubtful_ports: Vec<(Port, usize)>,
}

/// A link that an access depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LinkTest {
    /// The access is left out if this device is missing.
    pub other_end: usize,
    /// The device to do without if the link fails.
    pub blamed: usize,
}

pub(crate) enum Part {
    /// Accesses to one device, which are left out if it is missing.
    Accesses {
        device: usize,
        link: Option<LinkTest>,
        section: Section,
    },
    /// From here on this device counts as missing, until one of its ways has worked.
    Await(usize),
    /// The parts up to the next `EndOfWay` are one way to an awaited device. They run if none has
    /// worked yet, and no device of `through` is missing.
    Way {
        to: usize,
        through: Vec<usize>,
    },
    EndOfWay,
    /// Gives this device up if it is still awaited.
    Settle(usize),
    /// Starts again if an entry that has been written leads to a device that has gone missing since.
    Checkpoint,
}

impl Procedure {
    /// Plans a bring-up that does without the optional devices that it finds missing.
    pub fn compile(scheme: &Admissible<'_>, options: &PlanOptions) -> Result<Self> {
        let (fabric, options) = (scheme.fabric(), &options.with_checks());
        if options.switch.is_some() || !fabric.devices().any(|it| fabric.node(it).optional) {
            return Ok(Self::of_plan(&compile(scheme, options)?));
        }
        let goal = Goal::new(scheme, options)?;
        let units = units::Units::find(&goal)?;
        let (members, lost_routes) = needs::members(&goal, &units, scheme.routes());
        let parts = stages::parts(&goal, &units, options)?;
        let warnings = warnings(&goal, options).into_iter().chain(lost_routes).collect();
        let width = fabric.width;
        Ok(Self { width, has_targets: true, can_read_back: true, members, parts, warnings })
    }

    /// The procedure that makes every access of a plan, and stops at the first that fails.
    pub fn of_plan(plan: &Plan) -> Self {
        let chips: HashMap<&str, &Chip> =
            plan.outcomes.iter().map(|it| (it.switch.as_str(), &it.chip)).collect();
        let (mut numbers, mut members) = (HashMap::new(), Vec::new());
        let mut parts = Vec::new();
        for section in &plan.sections {
            let name = section.device.as_str();
            let device = *numbers.entry(name).or_insert(members.len());
            if device == members.len() {
                let chip = chips.get(name).map(|&chip| chip.clone());
                members.push(Member { name: name.to_owned(), chip, ..Member::default() });
            }
            parts.push(Part::Accesses { device, link: None, section: section.clone() });
        }
        Self {
            width: plan.width,
            has_targets: !plan.is_for_one_switch,
            can_read_back: plan.records_checks,
            members,
            parts,
            warnings: plan.warnings.clone(),
        }
    }

    /// Whether it can do without any device.
    pub fn can_skip(&self) -> bool {
        self.members.iter().any(|member| member.is_optional)
    }
}
