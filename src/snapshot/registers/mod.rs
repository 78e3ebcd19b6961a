//! Comparing one switch with its description by a way that needs no routing, such as JTAG or I2C.

mod compare;
mod direct;
mod file;

use std::path::Path;

use rustc_hash::FxHashMap;

use self::compare::Comparison;
use crate::chip::{Chip, Replay};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Device, Fabric};
use crate::live::{LiveOptions, Verification};
use crate::scheme::Admissible;
use crate::text::{display_name, open};

pub use direct::verify_directly;

/// The values of one switch's registers, read by any means, or the output of
/// [`Plan::write_dump`](crate::Plan::write_dump). `docs/register-dumps.md` gives the spellings.
///
/// ```
/// use rioroute::{Fabric, LiveOptions, Mock, RegisterFile, RouteOptions};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let routes = rioroute::route(&fabric, &RouteOptions::default())?;
/// let scheme = rioroute::check(&fabric, routes).accept()?;
/// let mut mock = Mock::new(&fabric);
/// rioroute::apply(&scheme, &mut mock, &LiveOptions::default())?;
///
/// let mut text = String::new();
/// for offset in RegisterFile::offsets(&fabric, "left")? {
///     text += &format!("{offset:x} {:x}\n", mock.peek("left", offset)?);
/// }
/// let file = RegisterFile::parse("left.txt", &text)?;
/// assert!(file.verify(&scheme, "left", &LiveOptions::default())?.differences.is_empty());
/// # Ok::<(), rioroute::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RegisterFile {
    name: String,
    rows: Vec<Row>,
    /// In a dump of writes: the title above each device's rows, and the first of those.
    sections: Vec<(Option<String>, usize)>,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    offset: u32,
    value: u32,
    /// The bits that the value gives.
    mask: u32,
}

impl RegisterFile {
    /// The offsets that hold a switch's routing state, from the lowest. It fails for a chip whose
    /// tables are behind selector registers, since reads alone do not show those.
    pub fn offsets(fabric: &Fabric, switch: &str) -> Result<Vec<u32>> {
        let switch = fabric.switch_named(switch.trim()).map_err(Diagnostic::into_input_error)?;
        let chip = &Chip::all(fabric)[switch.index()];
        if chip.reads_through_selectors() {
            return Err(behind_selectors(fabric, switch));
        }
        Ok(chip.routing_offsets())
    }

    /// Reads a file. `-` is standard input.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::read(&display_name(path.as_ref()), &mut open(path.as_ref())?)
    }

    /// Parses the text of a file. Diagnostics call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        file::read(name, &mut text.as_bytes())
    }

    /// Whether it lists writes to make, and not values that were read.
    pub fn lists_writes(&self) -> bool {
        !self.sections.is_empty()
    }

    /// Compares the values with what a switch should hold. The registers that the file lacks are a
    /// difference of the kind `unchecked`. Of `options`, only `plan` and `assigned_only` count.
    pub fn verify(
        &self,
        scheme: &Admissible<'_>,
        switch: &str,
        options: &LiveOptions,
    ) -> Result<Verification> {
        let mut comparison = Comparison::new(scheme, switch, options)?;
        let (chip, switch) = (comparison.chip().clone(), comparison.switch);
        let rows = self.rows_for(scheme.fabric().name(switch))?;
        let by_offset: FxHashMap<u32, Row> = rows.iter().map(|row| (row.offset, *row)).collect();
        let bits_at = |offset: u32| by_offset.get(&offset).map(|row| (row.value, row.mask));
        if !comparison.compare_identity(&mut |offset| Ok(bits_at(offset)))? {
            return Ok(comparison.conclude());
        }
        let image = if self.lists_writes() {
            let mut replay = Replay::new(&chip);
            rows.iter().for_each(|row| replay.write(row.offset, row.value, row.mask));
            replay.image
        } else if chip.reads_through_selectors() {
            return Err(behind_selectors(scheme.fabric(), switch));
        } else {
            chip.image_of_values(&|offset| Some(bits_at(offset)?.0))?
        };
        comparison.compare_settings(&mut |offset| Ok(bits_at(offset)))?;
        comparison.compare_tables(&image);
        // Writes leave out what no packet can use, such as the masks that no group needs.
        let missing = match self.lists_writes() || options.assigned_only {
            true => comparison.offsets_that_lookups_lack(&image),
            false => {
                chip.routing_offsets().into_iter().filter(|&it| bits_at(it).is_none()).collect()
            }
        };
        comparison.note_unchecked(&self.name, &missing);
        Ok(comparison.conclude())
    }

    /// A dump of writes may be of a whole fabric.
    fn rows_for(&self, switch: &str) -> Result<&[Row]> {
        if let [] | [(None, _)] = self.sections[..] {
            return Ok(&self.rows);
        }
        let is_its = |title: &str| title.split_whitespace().nth(1) == Some(switch);
        let Some(at) = self.sections.iter().position(|it| it.0.as_deref().is_some_and(is_its))
        else {
            let cause = format!("{} lists no writes to `{switch}`", self.name);
            return Err(Diagnostic::error("other-switch", cause)
                .help("name the switch that the file is for")
                .into_input_error());
        };
        let end = self.sections.get(at + 1).map_or(self.rows.len(), |next| next.1);
        Ok(&self.rows[self.sections[at].1..end])
    }
}

fn behind_selectors(fabric: &Fabric, switch: Device) -> Error {
    let (name, model) = (fabric.name(switch), &fabric.switch(switch).model.name);
    let cause = format!(
        "`{name}` is a {model}, whose tables are behind selector registers, so no list of offsets and values shows them"
    );
    Diagnostic::error("selectors", cause)
        .note("each read of such a table needs a write first, which says what to read")
        .help(format!(
            "let rioroute make the accesses: `rioroute verify FABRIC --switch {name} --target TARGET` does so through the fabric, and `--direct --target exec:BRIDGE` through your own bridge to JTAG or I2C"
        ))
        .into_input_error()
}
