//! A POSIX shell script over a read and a write command.

use std::io::{self, Write};

use super::printable::on_one_line;
use super::step::Fields;
use crate::device::Access;
use crate::plan::Plan;

const FUNCTIONS: &str = include_str!("functions.sh");
/// The trap that reports a script which is cut short. It is on the second line, and in braces so that
/// half of it is a syntax error.
const GUARD: &str = "{ trap 'echo \"error: this script has been cut short\" >&2; exit 2' EXIT; }";
/// A shell may recurse for each command of a function, so the steps are spread over many.
const STEPS_IN_A_PART: usize = 500;

impl Plan {
    /// Writes a POSIX shell script that performs the plan through the commands in `RIO_READ`
    /// and `RIO_WRITE`, and stops at the first failure. Only its last line starts the work, so a
    /// script that is cut short makes no access.
    pub fn write_sh(&self, mut out: impl Write) -> io::Result<()> {
        if self.names_switches {
            return Err(io::Error::other("an out-of-band shell script can be for one switch only"));
        }
        self.write_sh_header(&mut out)?;
        out.write_all(FUNCTIONS.as_bytes())?;
        let parts = self.write_sh_parts(&mut out)?;
        writeln!(out, "\nrio_run() {{")?;
        self.write_sh_defaults(&mut out)?;
        (1..=parts).try_for_each(|part| writeln!(out, "    rio_part_{part}"))?;
        writeln!(out, "}}\n\n# Nothing runs without this line.\n{{ trap - EXIT; rio_run; }}")
    }

    /// Returns the number of functions that hold the steps.
    fn write_sh_parts(&self, out: &mut impl Write) -> io::Result<usize> {
        let (mut last_target, mut count) = (None, 0usize);
        self.each_step(|step, starts| {
            if count.is_multiple_of(STEPS_IN_A_PART) {
                let close = if count == 0 { "" } else { "}\n" };
                writeln!(out, "{close}\nrio_part_{}() {{", count / STEPS_IN_A_PART + 1)?;
            }
            count += 1;
            if starts.stage {
                writeln!(out, "\n## {}", step.stage)?;
            }
            if starts.device || step.target != last_target {
                write!(out, "\nat_device {}", quoted(step.device))?;
                step.target.map_or(Ok(()), |target| write!(out, " {target}"))?;
                writeln!(out)?;
                last_target = step.target;
            }
            if let Access::Delay { micros } = step.access {
                return writeln!(out, "sleep {}  # {}", micros.div_ceil(1_000_000), step.meaning);
            }
            let fields = Fields::of(step.access);
            write!(out, "do_{:6} {fields}", fields.keyword)?;
            if step.access.is_write() {
                return writeln!(out, "  # {}", on_one_line(&step.meaning));
            }
            // POSIX `sleep` takes whole seconds.
            let seconds = fields.micros.map(|micros| micros.div_ceil(1_000_000));
            seconds.map_or(Ok(()), |seconds| write!(out, " {seconds}"))?;
            writeln!(out, " {}", quoted(&step.meaning))
        })?;
        if count > 0 {
            writeln!(out, "}}")?;
        }
        Ok(count.div_ceil(STEPS_IN_A_PART))
    }

    fn write_sh_header(&self, out: &mut impl Write) -> io::Result<()> {
        let (bits, target) = (self.width.bits(), if self.is_out_of_band { "" } else { " TARGET" });
        writeln!(
            out,
            "#!/bin/sh
{GUARD}
# RapidIO register accesses, compiled by rioroute. Two commands reach the registers:
#   $RIO_READ{target} OFFSET    prints the value, in decimal or after 0x
#   $RIO_WRITE{target} OFFSET VALUE
# The first failure stops the script. Status 1: the hardware is not as described; 3: a command
# failed, or a link did not come up."
        )?;
        if !self.is_out_of_band {
            writeln!(out, "# TARGET is `local` or DESTID/HOPS, with IDs of {bits} bits.")?;
        }
        Ok(())
    }

    fn write_sh_defaults(&self, out: &mut impl Write) -> io::Result<()> {
        let bits = self.width.bits();
        for verb in ["read", "write"] {
            let otherwise = match self.is_out_of_band {
                true => format!("?name the command that {verb}s a register of the switch"),
                false => format!("=rioroute {verb} --target mport:0 --id-bits {bits}"),
            };
            writeln!(out, r#"    : "${{RIO_{}:{otherwise}}}""#, verb.to_uppercase())?;
        }
        Ok(())
    }
}

/// The text as one word of the shell. Nothing is special within single quotes but the quote itself.
fn quoted(text: &str) -> String {
    format!("'{}'", on_one_line(text).replace('\'', r"'\''"))
}
