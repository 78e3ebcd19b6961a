//! Folding runs of accesses into repeats.

use super::lists::Lists;
use super::steps::{Guard, Shape, Step};
use crate::chip::PortField;

/// The most accesses in one round of a repeat. Removing a multicast association takes three.
const MOST_STRANDS: usize = 3;
/// The shortest run that is folded. A repeat needs forms of its own, which cost more than it saves below this.
const FEWEST_ACCESSES: usize = 5;
const FEWEST_ROUNDS: usize = 3;
/// The registers of a series lie in one aligned block of this size, so one byte can number them.
const SERIES_BYTES: u32 = 4 << 8;

/// Where the value of an access comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Number,
    /// The component tag of the device.
    Tag,
    /// A list that gives each round so many bytes. The access holds the list's position.
    List {
        bytes: u8,
    },
}

/// One access of a repeat, as it is in the first round.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Strand {
    pub shape: Shape,
    pub source: Source,
    pub offset: u32,
    pub value: u32,
    /// What each round adds.
    pub offset_stride: u32,
    pub value_stride: u32,
}

/// How the accesses of one row are made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Manner {
    Once,
    Guarded(Guard),
    Repeat {
        rounds: usize,
    },
    /// The same repeat on several inputs' tables, which are `distance` bytes apart.
    Tables {
        rounds: usize,
        count: u8,
        distance: u32,
    },
    /// Entries of one table. Only the first has a form, and the others take two bytes each.
    Series,
}

impl Manner {
    /// Whether the strand at this place in a row has a form of its own.
    pub fn has_form(self, strand: usize) -> bool {
        self != Self::Series || strand == 0
    }
}

/// Makes a row part of the one before it, if they form a series or a repeat on several tables.
pub(super) fn join(
    earlier: (&mut Manner, &mut Vec<Strand>),
    manner: Manner,
    strands: &[Strand],
) -> bool {
    let ((earlier, earlier_strands), strand) = (earlier, strands[0]);
    let first = earlier_strands[0];
    let (rounds, count, distance) = match (*earlier, manner) {
        (Manner::Once | Manner::Series, Manner::Once) => {
            let joins = matches!(strand.shape.ports, Some(PortField::Entries { .. }))
                && strand.shape == first.shape
                && strand.offset / SERIES_BYTES == first.offset / SERIES_BYTES
                && strand.value <= u8::MAX.into()
                && earlier_strands.len() < u8::MAX.into();
            if joins {
                *earlier = Manner::Series;
                earlier_strands.push(strand);
            }
            return joins;
        }
        (Manner::Repeat { rounds }, _) => (rounds, 1, strand.offset.wrapping_sub(first.offset)),
        (Manner::Tables { rounds, count, distance }, _) => (rounds, count, distance),
        _ => return false,
    };
    let joins = manner == Manner::Repeat { rounds }
        && (earlier_strands.len(), strands.len()) == (1, 1)
        && count < u8::MAX
        && distance / 4 <= u16::MAX.into()
        && strand == Strand { offset: first.offset + u32::from(count) * distance, ..first };
    if joins {
        *earlier = Manner::Tables { rounds, count: count + 1, distance };
    }
    joins
}

/// The longest repeat that `steps` starts with, as its strands and its number of rounds. One access
/// by itself is a repeat of one round.
pub(super) fn first_repeat(steps: &[Step], lists: &mut Lists) -> (Vec<Strand>, usize) {
    let (mut period, mut rounds) = (1, 1);
    for strands in 1..=MOST_STRANDS.min(steps.len()) {
        let count =
            (0..strands).map(|strand| rounds_of(&steps[strand..], strands)).min().unwrap_or(0);
        if count >= FEWEST_ROUNDS && count * strands > (period * rounds).max(FEWEST_ACCESSES - 1) {
            (period, rounds) = (strands, count);
        }
    }
    let mut strand = |index: usize| {
        let own: Vec<&Step> = steps[index..].iter().step_by(period).take(rounds).collect();
        let (first, second) = (own[0], own[1.min(rounds - 1)]);
        let mut strand = Strand {
            shape: first.shape,
            source: Source::Number,
            offset: first.offset,
            value: first.value,
            offset_stride: second.offset - first.offset,
            value_stride: second.value.wrapping_sub(first.value),
        };
        if !own.array_windows().all(|[one, next]| moves_by(one, next, strand.value_stride)) {
            let (position, bytes) = lists.add(&own);
            (strand.source, strand.value, strand.value_stride) =
                (Source::List { bytes }, position, 0);
        }
        strand
    };
    ((0..period).map(&mut strand).collect(), rounds)
}

/// Whether the value grows by a stride that a form can hold.
fn moves_by(one: &Step, next: &Step, stride: u32) -> bool {
    let fits = stride.checked_shr(stride.trailing_zeros()).unwrap_or(0) <= u16::MAX.into();
    fits && next.value.wrapping_sub(one.value) == stride
}

/// For how many rounds every `period`th step can be one strand. Only route entries go into lists.
fn rounds_of(steps: &[Step], period: usize) -> usize {
    let (first, Some(second)) = (&steps[0], steps.get(period)) else { return 1 };
    let offset_stride = second.offset.wrapping_sub(first.offset);
    if first.guard.is_some() || offset_stride / 4 > u16::MAX.into() {
        return 1;
    }
    let value_stride = second.value.wrapping_sub(first.value);
    let can_be_listed = matches!(first.shape.ports, Some(PortField::Entries { .. }));
    let follows = |&(one, next): &(&Step, &Step)| {
        next.shape == first.shape
            && next.guard.is_none()
            && next.offset.wrapping_sub(one.offset) == offset_stride
            && (can_be_listed || moves_by(one, next, value_stride))
    };
    let own = || steps.iter().step_by(period);
    1 + own().zip(own().skip(1)).take(usize::from(u16::MAX) - 1).take_while(follows).count()
}
