//! Writing a plan as an annotated script.

use std::io::{self, Write};

use crate::device::Access;
use crate::emit::printable::on_one_line;
use crate::emit::step::Fields;
use crate::plan::Plan;
use crate::text::EndMarks;

const ONE_SWITCH: &str = "\
# The registers of one RapidIO switch, compiled by rioroute for access by I2C, JTAG or the like.
# No line has a target, so `rioroute run` refuses this file. Perform the lines in order:";

const ALL_SWITCHES: &str = "\
# The registers of RapidIO switches, compiled by rioroute for access by I2C, JTAG or the like.
# No line has a target, so `rioroute run` refuses this file. Perform the lines in order, each on
# the switch that the last comment line names:";

const FORMS: &str = "\
#   write  OFFSET VALUE
#   modify OFFSET VALUE MASK    read, replace the bits of MASK, write";

impl Plan {
    /// Writes the plan as a script, with the meaning of each access as a comment. An
    /// out-of-band plan has no targets, and so gives lines that cannot be replayed.
    pub fn write_script(&self, out: impl Write) -> io::Result<()> {
        self.write_and_count_script(out).map(drop)
    }

    /// As `write_script`, and returns the number of steps.
    pub(crate) fn write_and_count_script(&self, mut out: impl Write) -> io::Result<usize> {
        if self.is_out_of_band {
            writeln!(
                out,
                "{}\n{FORMS}",
                if self.names_switches { ALL_SWITCHES } else { ONE_SWITCH }
            )?;
            if self.steps().next().is_some_and(|it| matches!(it.access, Access::Expect { .. })) {
                writeln!(
                    out,
                    "#   expect OFFSET VALUE MASK    read, stop unless equal under MASK"
                )?;
            }
            EndMarks::announce(&mut out)?;
        } else {
            writeln!(out, "# A RapidIO maintenance script, compiled by rioroute.")?;
            EndMarks::announce(&mut out)?;
            writeln!(out, "format {}\nid_bits {}", self.format, self.width.bits())?;
        }
        let mut count = 0;
        self.each_step(|step, starts| {
            count += 1;
            if starts.stage {
                writeln!(out, "\n## {}", step.stage)?;
            }
            if starts.device {
                writeln!(out, "\n# {}", on_one_line(step.device))?;
            }
            if let Access::Delay { micros } = step.access {
                return writeln!(out, "delay  {micros}  # {}", step.meaning);
            }
            let fields = Fields::of(step.access);
            write!(out, "{:6} ", fields.keyword)?;
            step.target.map_or(Ok(()), |target| write!(out, "{target} "))?;
            write!(out, "{fields}")?;
            fields.micros.map_or(Ok(()), |micros| write!(out, " {micros}"))?;
            writeln!(out, "  # {}", on_one_line(&step.meaning))
        })?;
        writeln!(out)?;
        EndMarks::write(&mut out)?;
        Ok(count)
    }
}
