//! The annotated script, which `rioroute run` replays.

use std::io::{self, Write};

use crate::chip::Access;
use crate::plan::Plan;

impl Plan {
    /// Writes the plan as a script, with the meaning of each access as a comment.
    pub fn write_script(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "# A RapidIO maintenance script, compiled by rioroute.")?;
        writeln!(out, "format 1\nid_bits {}", self.width.bits())?;
        let (mut stage, mut device) = ("", "");
        for section in &self.sections {
            if section.stage != std::mem::replace(&mut stage, section.stage) {
                writeln!(out, "\n## {stage}")?;
                device = "";
            }
            if section.device != std::mem::replace(&mut device, &section.device) {
                writeln!(out, "\n# {device}")?;
            }
            let target = section.target.to_string();
            for op in section.ops().iter() {
                let (keyword, rest) = match op.access {
                    Access::Write { value, .. } => ("write", format!("{value:#010x}")),
                    Access::Modify { value, mask, .. } => {
                        ("modify", format!("{value:#010x} {mask:#010x}"))
                    }
                    Access::Expect { value, mask, .. } => {
                        ("expect", format!("{value:#010x} {mask:#010x}"))
                    }
                    Access::Poll { value, mask, micros, .. } => {
                        ("poll", format!("{value:#010x} {mask:#010x} {micros}"))
                    }
                };
                let offset = op.access.offset();
                writeln!(out, "{keyword:6} {target} {offset:#08x} {rest}  # {}", op.meaning)?;
            }
        }
        Ok(())
    }
}
