//! Constant tables and a C99 function that replays them, for firmware.
//!
//! `steps` spells a procedure's accesses out, `fold` turns runs of them into repeats, `rows` puts
//! those in order and shares what recurs, `forms` packs them into bytes, and `print` fills in
//! `template.c`.

mod fold;
mod forms;
mod lists;
mod print;
mod rows;
mod steps;

use std::io::{self, Write};

use self::forms::Layout;
use self::rows::Table;
use crate::error::{Diagnostic, Result};
use crate::plan::{Plan, PlanOptions, Procedure, compile_change};
use crate::scheme::Admissible;

/// A C99 file that sets a fabric up through the caller's read and write functions. It skips the
/// optional devices that it finds missing or dead, and can read back what it writes.
///
/// ```
/// use rioroute::{Fabric, Firmware, PlanOptions, RouteOptions};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let scheme = rioroute::check(&fabric, rioroute::route(&fabric, &RouteOptions::default())?);
/// let firmware = Firmware::compile(&scheme.accept()?, &PlanOptions::default())?;
/// firmware.write_c(std::io::sink()).unwrap();
/// assert!(firmware.table_bytes() < 8000);
/// # Ok::<(), rioroute::Error>(())
/// ```
pub struct Firmware {
    procedure: Procedure,
    table: Table,
    layout: Layout,
}

impl Firmware {
    /// As [`compile`](crate::compile), for every population of the fabric's optional devices.
    pub fn compile(scheme: &Admissible<'_>, options: &PlanOptions) -> Result<Self> {
        Procedure::compile(scheme, options).map(Self::of)
    }

    /// As [`compile_change`]. A change is made for one population, so it skips nothing.
    pub fn compile_change(
        old: &Admissible<'_>,
        new: &Admissible<'_>,
        options: &PlanOptions,
    ) -> Result<Self> {
        Ok(Self::of(Procedure::of_plan(&compile_change(old, new, &options.with_checks())?)))
    }

    fn of(mut procedure: Procedure) -> Self {
        let table = Table::of(&mut procedure);
        let layout = Layout::of(&procedure, &table);
        Self { procedure, table, layout }
    }

    /// What the user should know before running it.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.procedure.warnings
    }

    /// The size of its constant data in bytes, on a processor with 32-bit pointers. The code comes
    /// on top, and does not grow with the fabric.
    pub fn table_bytes(&self) -> usize {
        self.layout.data_bytes(&self.procedure, &self.table)
    }

    /// Writes the file.
    pub fn write_c(&self, mut out: impl Write) -> io::Result<()> {
        self.print(&mut out)
    }
}

impl Plan {
    /// Writes a C99 file that makes exactly this plan's accesses, through the caller's read and
    /// write functions. [`Firmware`] gives one that can also skip devices and read back.
    pub fn write_c(&self, out: impl Write) -> io::Result<()> {
        Firmware::of(Procedure::of_plan(self)).write_c(out)
    }
}
