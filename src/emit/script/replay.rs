//! Performing the accesses of a script or a plan on a transport.

use super::{Script, Step};
use crate::device::Access;
use crate::error::{Diagnostic, Error, Excerpt, Result};
use crate::plan::Plan;
use crate::progress::Progress;
use crate::reach::{Bus, Site, Wire, is_adjacent};
use crate::transport::Maintenance;

impl Script {
    /// Performs each step in turn, and stops at the first that fails.
    pub fn replay(&self, transport: &mut dyn Maintenance) -> Result<()> {
        transport.set_id_width(self.width)?;
        let (mut wire, progress) =
            (Wire::new(transport, None), Progress::new("running", self.steps.len()));
        let mut done = 0;
        let is_one_run = |one: &Step, next: &Step| {
            one.target == next.target && is_adjacent(one.access, next.access)
        };
        for run in self.steps.chunk_by(is_one_run) {
            let site = Site { name: "", target: run[0].target };
            let result = match run[0].access {
                Access::Write { .. } => wire.write_run(site, run.iter().map(|step| step.access)),
                access => wire.access(site, access, ""),
            };
            result.map_err(|error| error.map_first(|fault| self.with_line(fault, done, run)))?;
            done += run.len();
            progress.advance(run.len());
        }
        Ok(())
    }

    /// Adds to a fault the line of the `run` of steps that failed, the first of which is number `step`.
    fn with_line(&self, fault: Diagnostic, step: usize, run: &[Step]) -> Diagnostic {
        let (file, line, last) = (self.name.clone(), run[0].line, run[run.len() - 1].line);
        let fault = match self.checks.binary_search_by_key(&step, |check| check.0) {
            Ok(at) => {
                let text = self.checks[at].1.clone();
                fault.at(Excerpt { file, line: line as usize, columns: 0..text.len(), text }, "")
            }
            Err(_) if last == line => fault.note(format!("at {file}:{line}")),
            Err(_) => fault.note(format!("at {file}:{line}, or a line up to {last}")),
        };
        fault.note("the lines before it have run")
    }
}

impl Plan {
    /// Performs each access in turn, as a script would, and stops at the first that fails.
    pub fn replay(&self, transport: &mut dyn Maintenance) -> Result<()> {
        if self.is_out_of_band {
            let cause = "an out-of-band plan holds only offsets and values, so it cannot be sent through the fabric";
            let remedy = "use `apply` or `apply_over_i2c` instead";
            return Err(Error::usage(cause, remedy));
        }
        transport.set_id_width(self.width)?;
        let mut wire = Wire::new(transport, None);
        self.sections.iter().try_for_each(|section| {
            wire.perform(Site { name: &section.device, target: section.target }, section.ops())
        })
    }
}
