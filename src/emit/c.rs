//! A constant table and a C99 function that replays it, for firmware.

use std::io::{self, Write};

use super::printable::c_comment;
use super::step::Fields;
use crate::device::Access;
use crate::plan::Plan;
use crate::transport::Target;

const TEMPLATE: &str = include_str!("template.c");
/// Ends each line of the template that only a plan with targets has.
const NEEDS_TARGETS: &str = " //targets";

impl Plan {
    /// Writes a C99 file: a constant table, and `rioroute_replay`, which performs it through
    /// the caller's read and write functions and allocates nothing.
    pub fn write_c(&self, mut out: impl Write) -> io::Result<()> {
        let mut wait = 0;
        for line in TEMPLATE.lines() {
            match line {
                "//id_bits" => writeln!(out, "#define RIOROUTE_ID_BITS {}", self.width.bits())?,
                "//steps" => wait = self.write_c_steps(&mut out)?,
                "//wait" => writeln!(out, "#define RIOROUTE_POLL_MICROSECONDS {wait}ul")?,
                _ if self.is_for_one_switch && line.ends_with(NEEDS_TARGETS) => {}
                _ => writeln!(out, "{}", line.trim_end_matches(NEEDS_TARGETS))?,
            }
        }
        Ok(())
    }

    /// Returns the longest wait. Every poll is for a link, so one serves all and keeps steps small.
    fn write_c_steps(&self, out: &mut impl Write) -> io::Result<u32> {
        let (mut wait, mut index) = (0, 0usize);
        self.each_step(|step, starts| {
            if starts.stage {
                writeln!(out, "\n    /* {} */", step.stage)?;
            }
            if starts.device {
                writeln!(out, "\n    /* {} */", c_comment(step.device))?;
            }
            let Fields { keyword, offset, value, mask, micros } = Fields::of(step.access);
            let (kind, mask) = (keyword.to_uppercase(), mask.unwrap_or(u32::MAX));
            if matches!(step.access, Access::Poll { .. }) {
                wait = wait.max(micros.unwrap_or(0));
            }
            write!(out, "    {{{offset:#08x}, {value:#010x}, {mask:#010x}, RIOROUTE_{kind}")?;
            match step.target {
                Some(Target::Remote { id, hops }) => write!(out, ", {hops}, {id:#04x}")?,
                Some(Target::Local) => write!(out, " | RIOROUTE_LOCAL, 0, 0")?,
                None => {}
            }
            writeln!(out, "}}, /* {index}: {} */", c_comment(&step.meaning))?;
            index += 1;
            Ok(())
        })?;
        Ok(wait)
    }
}
