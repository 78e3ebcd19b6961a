//! A plan as a straight line of accesses.

use super::PlanOptions;
use super::outcome::Outcome;
use crate::chip::Load;
use crate::device::{Access, Op, Registers};
use crate::error::{Diagnostic, Result};
use crate::fabric::IdWidth;
use crate::reach::{Bus, Site};
use crate::transport::Target;

/// The register accesses that set a fabric up, in order.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) width: IdWidth,
    /// The oldest script format that can hold it.
    pub(crate) format: u32,
    pub(crate) sections: Vec<Section>,
    /// It is for switches that are reached out of band, so its targets mean nothing.
    pub(crate) is_out_of_band: bool,
    /// It is out of band, and for all switches, so each access has to say which it is for.
    pub(crate) names_switches: bool,
    /// What each switch holds once it has run.
    pub(crate) outcomes: Vec<Outcome>,
    /// Whether it keeps the accesses that read its writes back. Only firmware makes them.
    pub(super) records_checks: bool,
    pub(super) warnings: Vec<Diagnostic>,
    stage: &'static str,
}

/// One access of a [`Plan`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step<'p> {
    /// The switch or endpoint that it is for.
    pub device: &'p str,
    /// The address that reaches the device at that moment; none in an out-of-band plan.
    pub target: Option<Target>,
    /// What to do to which register.
    pub access: Access,
    /// The register's name.
    pub register: &'static str,
    /// What the access is for, in one line.
    pub meaning: String,
    /// The stage of the work that it belongs to, as a sentence.
    pub stage: &'static str,
}

/// Consecutive accesses to one device.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub stage: &'static str,
    pub device: String,
    pub target: Target,
    body: Body,
}

#[derive(Clone, Debug)]
enum Body {
    Ops(Vec<Op>),
    Load(Box<Load>),
    /// Reads back what was written just before.
    Checks(Vec<Op>),
}

impl Section {
    /// The accesses. A switch's tables are spelled out anew on each call.
    pub fn ops(&self) -> Vec<Op> {
        match &self.body {
            Body::Ops(ops) => ops.clone(),
            Body::Load(load) => load.ops(),
            Body::Checks(_) => Vec::new(),
        }
    }

    /// The accesses, and the runs of checks that read them back. Each run comes with the number of
    /// accesses before it.
    pub fn ops_and_checks(&self) -> (Vec<Op>, Vec<(usize, Vec<Op>)>) {
        match &self.body {
            Body::Ops(ops) => (ops.clone(), Vec::new()),
            Body::Load(load) => load.ops_and_checks(),
            Body::Checks(checks) => (Vec::new(), vec![(0, checks.clone())]),
        }
    }

    /// The same accesses, with each poll in a section of its own.
    pub(super) fn split_at_polls(self) -> Vec<Self> {
        let Body::Ops(ops) = &self.body else { return vec![self] };
        let is_poll = |op: &Op| matches!(op.access, Access::Poll { .. });
        let part = |ops: &[Op]| Self {
            device: self.device.clone(),
            body: Body::Ops(ops.to_vec()),
            ..self
        };
        ops.chunk_by(|one, next| !is_poll(one) && !is_poll(next)).map(part).collect()
    }

    /// The first access, unless the section loads a switch or reads writes back.
    pub(super) fn first_access(&self) -> Option<Access> {
        if let Body::Ops(ops) = &self.body { Some(ops.first()?.access) } else { None }
    }
}

impl Plan {
    pub(super) fn new(width: IdWidth, options: &PlanOptions) -> Self {
        Self {
            width,
            format: 1,
            sections: Vec::new(),
            is_out_of_band: false,
            names_switches: false,
            outcomes: Vec::new(),
            records_checks: options.records_checks,
            warnings: Vec::new(),
            stage: "",
        }
    }

    /// Every access, in order. Only one switch's writes are held in memory at a time.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.sections.iter().flat_map(|section| {
            let (device, stage) = (section.device.as_str(), section.stage);
            let target = if self.is_out_of_band { None } else { Some(section.target) };
            section.ops().into_iter().map(move |Op { access, register, meaning }| Step {
                device,
                target,
                access,
                register,
                meaning,
                stage,
            })
        })
    }

    /// How many registers it writes, counting each read-modify-write once.
    pub fn write_count(&self) -> usize {
        self.steps().filter(|step| step.access.is_write()).count()
    }

    /// What the user should know before running it.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    fn push(&mut self, site: Site<'_>, body: Body) {
        let (stage, device) = (self.stage, site.name.to_owned());
        self.sections.push(Section { stage, device, target: site.target, body });
    }
}

impl Bus for Plan {
    fn perform(&mut self, site: Site<'_>, mut ops: Vec<Op>) -> Result<()> {
        if ops.iter().any(|op| matches!(op.access, Access::Attempt { .. })) {
            self.format = 2;
        }
        match self.sections.last_mut() {
            _ if ops.is_empty() => {}
            Some(Section { stage, device, target, body: Body::Ops(earlier) })
                if (*stage, device.as_str(), *target) == (self.stage, site.name, site.target) =>
            {
                earlier.append(&mut ops);
            }
            _ => self.push(site, Body::Ops(ops)),
        }
        Ok(())
    }

    fn load(&mut self, site: Site<'_>, load: Load) -> Result<()> {
        self.push(site, Body::Load(Box::new(load)));
        Ok(())
    }

    fn confirm(&mut self, site: Site<'_>, checks: &dyn Fn() -> Vec<Op>) -> Result<()> {
        if self.records_checks {
            self.push(site, Body::Checks(checks()));
        }
        Ok(())
    }

    fn begin(&mut self, stage: &'static str) {
        self.stage = stage;
    }

    fn registers<'a>(&'a mut self, _: Site<'a>) -> Option<Box<dyn Registers + 'a>> {
        None
    }
}
