//! The register dump: each device's writes, for reading beside its manual.

use std::collections::HashMap;
use std::io::{self, Write};

use super::printable::on_one_line;
use super::step::Fields;
use crate::device::Access;
use crate::plan::{Plan, Section};

const HEADER: &str = "\
# The registers that rioroute writes, listed by device in the order in which they are written.
# A row with a mask changes only those bits. The checks are left out, so this cannot be run.";

impl Plan {
    /// Writes each switch's register writes, then each endpoint's, with names and meanings.
    pub fn write_dump(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "{HEADER}")?;
        let mut sections: HashMap<&str, Vec<&Section>> = HashMap::new();
        for section in &self.sections {
            sections.entry(&section.device).or_default().push(section);
        }
        for switch in &self.outcomes {
            let title = format!("switch {} ({})", switch.switch, switch.model);
            write_device(&mut out, &title, &sections.remove(&*switch.switch).unwrap_or_default())?;
        }
        for name in self.sections.iter().map(|section| section.device.as_str()) {
            let own = sections.remove(name).unwrap_or_default();
            write_device(&mut out, &format!("endpoint {name}"), &own)?;
        }
        Ok(())
    }
}

/// Lists the writes to one device under a title. It prints nothing if there are none.
fn write_device(out: &mut impl Write, title: &str, sections: &[&Section]) -> io::Result<()> {
    let mut title = Some(title);
    for section in sections {
        for op in section.ops().iter().filter(|op| op.access.is_write()) {
            if let Some(title) = title.take() {
                writeln!(out, "\n{}", on_one_line(title))?;
                write_row(out, "offset   value      mask", "register", "meaning")?;
            }
            let numbers = Fields::of(op.access).to_string();
            let remark = if matches!(op.access, Access::Attempt { .. }) {
                "; it may get no answer"
            } else {
                ""
            };
            write_row(out, &numbers, op.register, &(on_one_line(&op.meaning) + remark))?;
        }
    }
    Ok(())
}

fn write_row(out: &mut impl Write, numbers: &str, register: &str, meaning: &str) -> io::Result<()> {
    writeln!(out, "  {numbers:30}  {register:20}  {meaning}")
}
