//! Performing the accesses of a script or a plan on a transport.

use std::thread::sleep;
use std::time::Duration;

use super::{Kind, Script, Step};
use crate::device::Access;
use crate::error::{Diagnostic, Excerpt, Result};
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
        for run in self.steps.chunk_by(|one, next| match (one.kind, next.kind) {
            (Kind::Access(target, one), Kind::Access(same, next)) => {
                target == same && is_adjacent(one, next)
            }
            _ => false,
        }) {
            let accesses = run.iter().filter_map(|step| match step.kind {
                Kind::Access(_, access) => Some(access),
                Kind::Delay(_) => None,
            });
            let result = match run[0].kind {
                Kind::Delay(micros) => {
                    sleep(Duration::from_micros(micros.into()));
                    Ok(())
                }
                Kind::Access(target, Access::Write { .. }) => {
                    wire.write_run(Site { name: "", target }, accesses)
                }
                Kind::Access(target, access) => wire.access(Site { name: "", target }, access, ""),
            };
            result.map_err(|error| error.map_first(|fault| self.place(fault, done, run)))?;
            done += run.len();
            progress.advance(run.len());
        }
        Ok(())
    }

    fn place(&self, fault: Diagnostic, step: usize, run: &[Step]) -> Diagnostic {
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
            return Err(Diagnostic::error(
                "usage",
                "an out-of-band plan holds only offsets and values, so it cannot be sent through the fabric",
            )
            .help("use `apply` or `apply_over_i2c` instead")
            .into_input_error());
        }
        transport.set_id_width(self.width)?;
        let mut wire = Wire::new(transport, None);
        self.sections.iter().try_for_each(|section| {
            wire.perform(Site { name: &section.device, target: section.target }, section.ops())
        })
    }
}
