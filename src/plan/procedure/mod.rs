//! A plan for firmware. Unlike a script it can branch, so it works whichever cards are fitted.
//!
//! It skips the accesses to a device that is missing, and to all that lies behind it. A part of
//! the fabric that several optional cards lead to is planned once for each such way in.

mod needs;
mod out_of_band;
mod stages;
mod units;

use std::collections::HashMap;

use super::bring_up::warnings;
use super::outcome::Outcome;
use super::{Goal, Plan, PlanOptions, Section, compile};
use crate::chip::Chip;
use crate::error::{Diagnostic, Result};
use crate::fabric::{I2cAddress, IdWidth, Port};
use crate::scheme::Admissible;

/// Accesses, and the conditions under which they are made. Devices are numbered as in `members`.
pub(crate) struct Procedure {
    pub width: IdWidth,
    /// False if the switches are reached out of band.
    pub has_targets: bool,
    /// It has no targets, but is for several switches, so each access says which it is for.
    pub names_switches: bool,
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
    /// Only an out-of-band procedure needs it.
    pub i2c: Option<I2cAddress>,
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

/// One step of a procedure.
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
        if options.is_out_of_band(fabric) {
            return Self::skipping_out_of_band(scheme, &compile(scheme, options)?, options);
        }
        options.require_in_band()?;
        let goal = Goal::new(scheme, options)?;
        let units = units::Units::find(&goal)?;
        let (members, lost_routes) = needs::members(&goal, &units, scheme.routes());
        let parts = stages::parts(&goal, &units, options)?;
        let warnings = warnings(&goal, options).into_iter().chain(lost_routes).collect();
        let width = fabric.width;
        Ok(Self {
            width,
            has_targets: true,
            names_switches: false,
            can_read_back: true,
            members,
            parts,
            warnings,
        })
    }

    /// The procedure that makes every access of a plan, and stops at the first that fails.
    pub fn of_plan(plan: &Plan) -> Self {
        let switches: HashMap<&str, &Outcome> =
            plan.outcomes.iter().map(|it| (it.switch.as_str(), it)).collect();
        let (mut numbers, mut members) = (HashMap::new(), Vec::new());
        let mut parts = Vec::new();
        for section in &plan.sections {
            let name = section.device.as_str();
            let device = *numbers.entry(name).or_insert(members.len());
            if device == members.len() {
                let switch = switches.get(name);
                let (chip, i2c) = (switch.map(|it| it.chip.clone()), switch.and_then(|it| it.i2c));
                members.push(Member { name: name.to_owned(), chip, i2c, ..Member::default() });
            }
            parts.push(Part::Accesses { device, link: None, section: section.clone() });
        }
        Self {
            width: plan.width,
            has_targets: !plan.is_out_of_band,
            names_switches: plan.names_switches,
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
