//! Packing the rows into bytes. What many accesses have in common is stored once, as a form.

use rustc_hash::FxHashMap;

use super::fold::{Manner, Strand};
use super::rows::{Row, Table};
use super::steps::Guard;
use crate::plan::Procedure;
use crate::transport::Target;

/// `RR_FIRST_FORM` in the template.
pub(super) const FIRST_FORM: usize = 17;
/// The size of a `struct rioroute_form`.
const FORM_BYTES: usize = 20;
/// The registers of one form lie within so many bytes, so two bytes can number them.
const PAGE_BYTES: u32 = 4 << 16;
/// So many names share one string, as C99 promises only 4095 characters in each.
pub(super) const NAMES_IN_A_STRING: usize = 16;

pub(super) struct Form {
    /// The lowest offset and the lowest value of its accesses, and all that they have in common.
    pub base: Strand,
    pub offset_bytes: usize,
    pub value_bytes: usize,
    /// How many low bits are the same in all its values.
    pub shift: u32,
}

pub(super) struct Layout {
    pub forms: Vec<Form>,
    numbers: FxHashMap<Strand, usize>,
    /// The bytes that number a form or a device.
    pub index_bytes: usize,
    /// The bytes that give the position of a row.
    pub place_bytes: usize,
    /// By row: its position. The last one is that of the end.
    pub places: Vec<usize>,
}

/// What the accesses of one form have in common.
fn family(strand: &Strand) -> Strand {
    let fixed_bits =
        if strand.value_stride == 0 { 0 } else { strand.value_stride.trailing_zeros() };
    let value = strand.value & ((1 << fixed_bits) - 1);
    Strand { offset: strand.offset / PAGE_BYTES, value, ..*strand }
}

fn bytes_for(highest: u32) -> usize {
    (u32::BITS - highest.leading_zeros()).div_ceil(8) as usize
}

impl Form {
    fn of(strands: &[Strand]) -> Self {
        let mut base = strands[0];
        for strand in strands {
            (base.offset, base.value) =
                (base.offset.min(strand.offset), base.value.min(strand.value));
        }
        // These have the same highest and lowest set bits as the distances themselves.
        let offsets = strands.iter().fold(0, |bits, it| bits | (it.offset - base.offset));
        let values = strands.iter().fold(0, |bits, it| bits | (it.value - base.value));
        let shift = (values | base.value_stride).trailing_zeros() % u32::BITS;
        Self {
            base,
            offset_bytes: bytes_for(offsets / 4),
            value_bytes: bytes_for(values >> shift),
            shift,
        }
    }
}

impl Layout {
    pub fn of(procedure: &Procedure, table: &Table) -> Self {
        let (mut numbers, mut families) = (FxHashMap::default(), Vec::<Vec<Strand>>::new());
        for line in &table.lines {
            let Row::Accesses { manner, strands } = &line.row else { continue };
            for (_, strand) in strands.iter().enumerate().filter(|it| manner.has_form(it.0)) {
                let number = *numbers.entry(family(strand)).or_insert(families.len());
                if number == families.len() {
                    families.push(Vec::new());
                }
                families[number].push(*strand);
            }
        }
        let forms: Vec<Form> = families.iter().map(|strands| Form::of(strands)).collect();
        let ports: usize = procedure.members.iter().map(|it| it.doubtful_ports.len()).sum();
        let highest = (FIRST_FORM + forms.len()).max(procedure.members.len()).max(ports);
        let index_bytes = bytes_for(highest as u32).next_power_of_two();
        let mut layout = Self { forms, numbers, index_bytes, place_bytes: 2, places: Vec::new() };
        layout.place_rows(procedure, table);
        if layout.end() > u16::MAX.into() {
            layout.place_bytes = 4;
            layout.place_rows(procedure, table);
        }
        layout
    }

    fn place_rows(&mut self, procedure: &Procedure, table: &Table) {
        let mut places = vec![0];
        for line in &table.lines {
            places.push(places[places.len() - 1] + self.bytes_of(&line.row, procedure));
        }
        self.places = places;
    }

    pub fn end(&self) -> usize {
        self.places[self.places.len() - 1]
    }

    pub fn form_number(&self, strand: &Strand) -> usize {
        self.numbers[&family(strand)]
    }

    /// The size of the access at one place in a row.
    pub fn strand_bytes(&self, manner: Manner, strands: &[Strand], index: usize) -> usize {
        if !manner.has_form(index) {
            return 2;
        }
        let form = &self.forms[self.form_number(&strands[index])];
        self.index_bytes + form.offset_bytes + form.value_bytes
    }

    /// The size of what comes before the accesses of a row.
    pub fn prefix_bytes(&self, manner: Manner) -> usize {
        match manner {
            Manner::Once => 0,
            Manner::Guarded(Guard::Link(_)) => 3 * self.index_bytes,
            Manner::Guarded(Guard::IfSkipped(_)) => 2 * self.index_bytes,
            Manner::Repeat { .. } => self.index_bytes + 2,
            Manner::Tables { .. } => self.index_bytes + 5,
            Manner::Series => self.index_bytes + 1,
        }
    }

    /// These are the sizes of the macros in the template.
    fn bytes_of(&self, row: &Row, procedure: &Procedure) -> usize {
        let (index, width) = (self.index_bytes, procedure.width);
        match *row {
            Row::Site { target: Target::Remote { id, .. }, .. } => {
                2 * index + 1 + if id == width.all_ones() { 0 } else { width.bits() as usize / 8 }
            }
            Row::Site { .. } | Row::Await(_) | Row::Settle(_) => 2 * index,
            Row::Accesses { manner, ref strands } => {
                let accesses = (0..strands.len()).map(|at| self.strand_bytes(manner, strands, at));
                self.prefix_bytes(manner) + accesses.sum::<usize>()
            }
            Row::AsBefore { .. } => index + 2 * self.place_bytes,
            Row::Through(_) | Row::Way(_) => 2 * index + self.place_bytes,
            Row::EndOfWay => 0,
            Row::Checkpoint => index,
        }
    }

    /// The size of all the arrays. Each has one element more than it needs, as C has no empty one.
    pub fn data_bytes(&self, procedure: &Procedure, table: &Table) -> usize {
        let (members, index) = (&procedure.members, self.index_bytes);
        let names: usize = members.iter().map(|it| it.name.len() + 1).sum();
        let strings = members.len() / NAMES_IN_A_STRING + 1;
        let ports: usize = members.iter().map(|it| it.doubtful_ports.len()).sum();
        let skipping = 3 * index * (members.len() + 1) + 2 * index * (ports + 1);
        (self.end() + index)
            + (table.lists.bytes + 1)
            + FORM_BYTES * (self.forms.len() + 1)
            + 4 * (members.len() + 1)
            + (names + 5 * strings)
            + if procedure.names_switches { 4 * (members.len() + 1) } else { 0 }
            + if procedure.can_skip() { skipping } else { 0 }
    }
}
