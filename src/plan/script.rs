//! A plan as a straight line of accesses.

use std::borrow::Cow;

use super::outcome::Outcome;
use crate::chip::Load;
use crate::device::{Op, Registers};
use crate::error::{Diagnostic, Result};
use crate::fabric::IdWidth;
use crate::reach::{Bus, Site};
use crate::transport::Target;

/// The register accesses that set a fabric up, in order.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) width: IdWidth,
    pub(crate) sections: Vec<Section>,
    /// It is for a way in that needs no routing, and its targets mean nothing.
    pub(crate) is_for_one_switch: bool,
    /// What each switch holds once it has run.
    pub(crate) outcomes: Vec<Outcome>,
    pub(super) warnings: Vec<Diagnostic>,
    stage: &'static str,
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
}

impl Section {
    /// A switch's tables are spelled out anew on each call.
    pub fn ops(&self) -> Cow<'_, [Op]> {
        match &self.body {
            Body::Ops(ops) => Cow::Borrowed(ops),
            Body::Load(load) => Cow::Owned(load.ops()),
        }
    }
}

impl Plan {
    pub(super) fn new(width: IdWidth) -> Self {
        Self {
            width,
            sections: Vec::new(),
            is_for_one_switch: false,
            outcomes: Vec::new(),
            warnings: Vec::new(),
            stage: "",
        }
    }

    /// How many registers it writes, counting each read-modify-write once.
    pub fn write_count(&self) -> usize {
        let of_section = |it: &Section| it.ops().iter().filter(|op| op.access.is_write()).count();
        self.sections.iter().map(of_section).sum()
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

    fn begin(&mut self, stage: &'static str) {
        self.stage = stage;
    }

    fn registers<'a>(&'a mut self, _: Site<'a>) -> Option<Box<dyn Registers + 'a>> {
        None
    }
}
