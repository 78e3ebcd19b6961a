//! A plan as one run of accesses, with their parts spelled alike in every form.

use std::{fmt, io};

use crate::device::{Access, Op};
use crate::plan::{Plan, Section};
use crate::transport::Target;

pub(super) struct Step<'a> {
    pub section: &'a Section,
    /// None in a plan for one switch.
    pub target: Option<Target>,
    pub op: &'a Op,
    pub starts_stage: bool,
    /// Also at the start of a stage.
    pub starts_device: bool,
}

impl Plan {
    pub(super) fn each_step(
        &self,
        mut visit: impl FnMut(Step<'_>) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut last: Option<&Section> = None;
        for section in &self.sections {
            let target = Some(section.target).filter(|_| !self.is_for_one_switch);
            for op in section.ops().iter() {
                let starts_stage = last.is_none_or(|last| last.stage != section.stage);
                let starts_device =
                    starts_stage || last.is_some_and(|last| last.device != section.device);
                visit(Step { section, target, op, starts_stage, starts_device })?;
                last = Some(section);
            }
        }
        Ok(())
    }
}

/// An access, taken apart.
pub(super) struct Fields {
    pub keyword: &'static str,
    pub offset: u32,
    pub value: u32,
    pub mask: Option<u32>,
    pub micros: Option<u32>,
}

impl Fields {
    pub fn of(access: Access) -> Self {
        let (keyword, value, mask, micros) = match access {
            Access::Write { value, .. } => ("write", value, None, None),
            Access::Modify { value, mask, .. } => ("modify", value, Some(mask), None),
            Access::Expect { value, mask, .. } => ("expect", value, Some(mask), None),
            Access::Poll { value, mask, micros, .. } => ("poll", value, Some(mask), Some(micros)),
        };
        Self { keyword, offset: access.offset(), value, mask, micros }
    }
}

/// `OFFSET VALUE`, and `MASK` if there is one.
impl fmt::Display for Fields {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#08x} {:#010x}", self.offset, self.value)?;
        self.mask.map_or(Ok(()), |mask| write!(out, " {mask:#010x}"))
    }
}
