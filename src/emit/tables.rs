//! What each switch does with each ID, as CSV.

use std::io::{self, Write};

use super::printable::on_one_line;
use crate::plan::Plan;

impl Plan {
    /// Writes a CSV row for each switch, linked input port and assigned ID: the ports that such
    /// a packet leaves by once the plan has run, with spaces between. None means a drop.
    pub fn write_tables(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "switch,input_port,id,outputs")?;
        for outcome in &self.outcomes {
            let (chip, name) = (&outcome.chip, text_cell(&outcome.switch));
            for input in chip.linked.iter() {
                for id in chip.assigned_ids() {
                    // The plan leaves an entry open only if no packet can come to it.
                    let Ok(decision) = chip.lookup(&outcome.image, input, id) else { continue };
                    write!(out, "{name},{input},{},", self.width.show(id))?;
                    for (index, port) in decision.action.outputs().iter().enumerate() {
                        write!(out, "{}{port}", if index == 0 { "" } else { " " })?;
                    }
                    writeln!(out)?;
                }
            }
        }
        Ok(())
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless a `'` comes first. Where the
/// decimal sign is a comma, it also splits at `;`.
fn text_cell(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\'']) { "'" } else { "" };
    let cell = format!("{guard}{}", on_one_line(name));
    if cell.contains([',', ';', '"']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
}
