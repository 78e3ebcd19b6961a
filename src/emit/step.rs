//! A plan as one run of accesses, with their parts spelled alike in every form.

use std::{fmt, io};

use crate::device::Access;
use crate::plan::{Plan, Step};

/// Which headings come before a step.
#[derive(Clone, Copy)]
pub(super) struct Starts {
    pub stage: bool,
    /// True also at the start of a stage.
    pub device: bool,
}

impl Plan {
    pub(super) fn each_step(
        &self,
        mut visit: impl FnMut(Step<'_>, Starts) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut last: Option<(&str, &str)> = None;
        self.steps().try_for_each(|step| {
            let stage = last.is_none_or(|(stage, _)| stage != step.stage);
            let device = last != Some((step.stage, step.device));
            last = Some((step.stage, step.device));
            visit(step, Starts { stage, device })
        })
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
            Access::Attempt { value, .. } => ("attempt", value, None, None),
            Access::Modify { value, mask, .. } => ("modify", value, Some(mask), None),
            Access::Expect { value, mask, .. } => ("expect", value, Some(mask), None),
            Access::Poll { value, mask, micros, .. } => ("poll", value, Some(mask), Some(micros)),
            Access::Delay { micros } => ("delay", micros, None, Some(micros)),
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
