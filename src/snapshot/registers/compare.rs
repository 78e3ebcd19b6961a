//! Comparing what is known of one switch's registers with its description.

use crate::chip::{Chip, Image};
use crate::device::{Op, Serial, expect_chip, expect_tag};
use crate::error::{Diagnostic, Result};
use crate::fabric::Device;
use crate::live::{Difference, Kind, LiveOptions, Verification};
use crate::plan::Goal;
use crate::scheme::Admissible;
use crate::snapshot::verify::{mismatch, nearest, possible_goals, table_differences};
use crate::text::counted;

/// The most runs of offsets that a message names.
const MOST_RUNS: usize = 12;

/// Gives a register's value and the bits of it that are known, if any are.
pub(super) type Bits<'a> = &'a mut dyn FnMut(u32) -> Result<Option<(u32, u32)>>;

pub(super) struct Comparison<'a, 'f> {
    scheme: &'a Admissible<'f>,
    options: &'a LiveOptions,
    goal: Goal<'f>,
    pub switch: Device,
    pub differences: Vec<Difference>,
    warnings: Vec<Diagnostic>,
}

impl<'a, 'f> Comparison<'a, 'f> {
    pub fn new(scheme: &'a Admissible<'f>, name: &str, options: &'a LiveOptions) -> Result<Self> {
        let goal = Goal::new(scheme, &options.plan)?;
        let switch = goal.managed_switch(name)?;
        Ok(Self { scheme, options, goal, switch, differences: Vec::new(), warnings: Vec::new() })
    }

    pub fn chip(&self) -> &Chip {
        &self.goal.chips[self.switch.index()]
    }

    pub fn wanted(&self) -> &Image {
        &self.goal.images[self.switch.index()]
    }

    pub fn note(&mut self, kind: Kind, what: String) {
        self.differences.push(Difference::of(kind, self.goal.fabric, self.switch, what));
    }

    /// Compares the chip's identity. Returns false for another chip, whose tables lie elsewhere.
    pub fn compare_identity(&mut self, bits: Bits<'_>) -> Result<bool> {
        self.compare(Kind::Chip, expect_chip(self.goal.fabric, self.switch), bits)?;
        Ok(self.differences.is_empty())
    }

    /// Compares the registers outside the tables that rioroute writes, where they are known.
    pub fn compare_settings(&mut self, bits: Bits<'_>) -> Result<()> {
        let (fabric, switch) = (self.goal.fabric, self.switch);
        let (serial, driver) = (Serial::of(fabric, switch), self.chip().port_driver);
        let links = fabric.outputs(switch).filter(|&it| !self.goal.outage.cuts(it));
        let enables = links.flat_map(|it| driver.enable_port(serial, fabric.tail(it).port));
        self.compare(Kind::Port, enables.filter_map(|op| op.read_back()).collect(), bits)?;
        // These may read as 0 on such a chip, whatever they hold.
        if self.chip().may_hide_shared_registers() {
            return Ok(());
        }
        let port_writes = self.goal.port_writes.get(switch.index()).into_iter().flatten();
        self.compare(Kind::PortWrites, port_writes.filter_map(Op::read_back).collect(), bits)?;
        let (check, node) = (expect_tag(fabric, switch, false), fabric.node(switch));
        let Some((tag, _)) = bits(check.access.offset())?.filter(|it| it.0 != node.tag) else {
            return Ok(());
        };
        match fabric.switches().find(|&it| fabric.node(it).tag == tag) {
            Some(other) => {
                self.note(Kind::Tag, format!("it has the tag of `{}`", fabric.name(other)))
            }
            None if node.tag_is_given => self.compare(Kind::Tag, vec![check], bits)?,
            None => {
                let cause = format!(
                    "the tag of `{}` is {tag:#010x}, but should be {:#010x}",
                    node.name, node.tag
                );
                let remedy = "this is no fault, but check that the registers are of this switch; a full bring-up gives it its tag";
                self.warnings.push(Diagnostic::warning("untagged", cause).help(remedy));
            }
        }
        Ok(())
    }

    fn compare(&mut self, kind: Kind, checks: Vec<Op>, bits: Bits<'_>) -> Result<()> {
        for check in checks {
            let found = bits(check.access.offset())?;
            if let Some(what) = found.and_then(|(found, known)| mismatch(&check, found, known)) {
                self.note(kind, what);
            }
        }
        Ok(())
    }

    /// Compares the lookups that `image` knows the result of.
    pub fn compare_tables(&mut self, image: &Image) {
        let (switch, chip, options) = (self.switch, self.chip(), self.options);
        let mut lookups = vec![None; self.goal.chips.len()];
        lookups[switch.index()] = chip.lookup_in_use(image);
        let goals =
            possible_goals(self.scheme, &options.plan, &self.goal, &self.goal.outage, &lookups);
        let differences =
            |goal: &Goal<'_>| table_differences(goal, switch, image, options.assigned_only);
        let found = nearest(goals, &differences);
        self.differences.extend(found);
    }

    /// The registers of the settings that some lookup needs and `image` lacks, by rising offset.
    pub fn offsets_that_lookups_lack(&self, image: &Image) -> Vec<u32> {
        let (chip, wanted, mut offsets) = (self.chip(), self.wanted(), Vec::new());
        let ids: Vec<u16> = match self.options.assigned_only {
            true => chip.assigned_ids().collect(),
            false => (0..=chip.width.all_ones()).collect(),
        };
        for input in chip.linked.iter() {
            for &id in &ids {
                if let Err(setting) = chip.lookup(image, input, id)
                    && chip.lookup(wanted, input, id).is_ok()
                {
                    let offset = chip.register_of(image, setting, input).offset;
                    offsets.extend((offsets.last() != Some(&offset)).then_some(offset));
                }
            }
        }
        offsets.sort_unstable();
        offsets.dedup();
        offsets
    }

    /// Notes the registers that the file lacks. `offsets` must be sorted.
    pub fn note_unchecked(&mut self, file: &str, offsets: &[u32]) {
        if offsets.is_empty() {
            return;
        }
        let show = |run: &[u32]| match run {
            [first, .., last] => format!("{first:#08x} to {last:#08x}"),
            _ => format!("{:#08x}", run[0]),
        };
        let mut runs = offsets.chunk_by(|one, next| one + 4 == *next);
        let shown = runs.by_ref().take(MOST_RUNS).map(show).collect::<Vec<String>>().join(", ");
        let rest = if runs.next().is_some() { " and more" } else { "" };
        let count = counted(offsets.len(), "register");
        self.note(Kind::Unchecked, format!("{file} has no value for {count}: {shown}{rest}"));
    }

    pub fn conclude(self) -> Verification {
        Verification {
            diagnosis: Default::default(),
            differences: self.differences,
            unreached: Vec::new(),
            warnings: self.warnings,
        }
    }
}
