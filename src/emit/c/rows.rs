//! A procedure as the rows of its table of steps.

use rustc_hash::FxHashMap;

use super::fold::{Manner, Source, Strand, first_repeat, join};
use super::lists::Lists;
use super::steps::{Step, Steps};
use crate::device::tag_in;
use crate::plan::{Part, Procedure};
use crate::transport::Target;

/// Earlier rows are referred to only if they make up about this many bytes. The reference takes
/// five, and is harder to read than the rows.
const FEWEST_SHARED_BYTES: usize = 14;
/// How many earlier places a row is compared with.
const MOST_CANDIDATES: usize = 24;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Row {
    /// The device and the address of the accesses that follow.
    Site {
        device: usize,
        target: Target,
    },
    Accesses {
        manner: Manner,
        strands: Vec<Strand>,
    },
    /// The rows with these numbers, once more.
    AsBefore {
        from: usize,
        to: usize,
    },
    Await(usize),
    Through(usize),
    Way(usize),
    /// Where `Through` and `Way` jump to. It takes no room.
    EndOfWay,
    Settle(usize),
    Checkpoint,
}

pub(super) struct Line {
    pub row: Row,
    pub stage: &'static str,
    /// One for each strand.
    pub meanings: Vec<String>,
}

#[derive(Default)]
pub(super) struct Table {
    pub lines: Vec<Line>,
    pub lists: Lists,
    /// By device, if it is written or compared.
    pub tags: Vec<Option<u32>>,
    /// How long a link may take. Every poll is for a link, so one time serves all.
    pub wait: u32,
}

impl Table {
    /// Takes the parts out of the procedure. It spells out one switch's accesses at a time.
    pub fn of(procedure: &mut Procedure) -> Self {
        let mut table = Self { tags: vec![None; procedure.members.len()], ..Self::default() };
        let parts = std::mem::take(&mut procedure.parts);
        let site = |part: &Part| match part {
            Part::Accesses { device, section, .. } => {
                Some((*device, section.target, section.stage))
            }
            _ => None,
        };
        for run in parts.chunk_by(|one, next| site(one).is_some() && site(one) == site(next)) {
            let rows = match &run[0] {
                &Part::Accesses { device, ref section, .. } => {
                    let mut steps = Steps::new(device, &procedure.members[device]);
                    for part in run {
                        if let Part::Accesses { link, section, .. } = part {
                            steps.add_section(section, *link, procedure.can_read_back);
                        }
                    }
                    table.wait = table.wait.max(steps.wait);
                    table.lists.owner.clone_from(&procedure.members[device].name);
                    table.add_steps(device, (section.target, section.stage), &steps.list);
                    continue;
                }
                Part::Way { to, through } => {
                    through.iter().map(|&it| Row::Through(it)).chain([Row::Way(*to)]).collect()
                }
                &Part::Await(device) => vec![Row::Await(device)],
                Part::EndOfWay => vec![Row::EndOfWay],
                &Part::Settle(device) => vec![Row::Settle(device)],
                Part::Checkpoint => vec![Row::Checkpoint],
            };
            let line = |row: Row| Line { row, stage: "", meanings: Vec::new() };
            table.lines.extend(rows.into_iter().map(line));
        }
        table.lines = share_recurrences(std::mem::take(&mut table.lines));
        table
    }

    fn add_steps(&mut self, device: usize, place: (Target, &'static str), mut steps: &[Step]) {
        let (target, stage) = place;
        if !steps.is_empty() {
            self.lines.push(Line {
                row: Row::Site { device, target },
                stage,
                meanings: Vec::new(),
            });
        }
        while let Some(first) = steps.first() {
            let (mut strands, rounds) = first_repeat(steps, &mut self.lists);
            let count = strands.len() * rounds;
            if let (1, Some(tag)) =
                (count, tag_in(first.shape.register, first.value, first.shape.mask))
                && *self.tags[device].get_or_insert(tag) == tag
            {
                (strands[0].source, strands[0].value) = (Source::Tag, 0);
            }
            let meaning = |strand: usize| {
                let (first, last) =
                    (&steps[strand].meaning, &steps[count - strands.len() + strand].meaning);
                if first == last { first.clone() } else { format!("{first} ... {last}") }
            };
            let mut meanings: Vec<String> = (0..strands.len()).map(meaning).collect();
            let manner = match first.guard {
                Some(guard) => Manner::Guarded(guard),
                None if rounds > 1 => Manner::Repeat { rounds },
                None => Manner::Once,
            };
            steps = &steps[count..];
            if let Some(last) = self.lines.last_mut()
                && let Row::Accesses { manner: earlier, strands: earlier_strands } = &mut last.row
                && join((earlier, earlier_strands), manner, &strands)
            {
                if *earlier == Manner::Series {
                    last.meanings.append(&mut meanings);
                }
                continue;
            }
            self.lines.push(Line { row: Row::Accesses { manner, strands }, stage, meanings });
        }
    }
}

/// Replaces each long run of rows that has occurred before by a reference to it.
fn share_recurrences(lines: Vec<Line>) -> Vec<Line> {
    let mut numbers: FxHashMap<&Row, usize> = FxHashMap::default();
    let mut kind_of = Vec::new();
    for line in &lines {
        let count = numbers.len();
        kind_of.push(*numbers.entry(&line.row).or_insert(count));
    }
    let weights: Vec<Option<usize>> = lines.iter().map(|line| weight(&line.row)).collect();
    // The places of each kind of row among the kept ones, and the kind of each of those.
    let mut places: Vec<Vec<usize>> = vec![Vec::new(); numbers.len()];
    let (mut kept, mut kinds): (Vec<Line>, Vec<Option<usize>>) = (Vec::new(), Vec::new());
    let mut shared_until = 0;
    for (at, line) in lines.into_iter().enumerate() {
        if at < shared_until {
            continue;
        }
        let length_from = |&from: &usize| {
            let pairs = kinds[from..].iter().zip(&kind_of[at..]);
            (pairs.take_while(|&(&old, &new)| old == Some(new)).count(), from)
        };
        let candidates = places[kind_of[at]].iter().rev().take(MOST_CANDIDATES);
        let (length, from) = candidates.map(length_from).max().unwrap_or((0, 0));
        if weights[at..at + length].iter().flatten().sum::<usize>() >= FEWEST_SHARED_BYTES {
            kept.push(Line { row: Row::AsBefore { from, to: from + length }, ..line });
            kinds.push(None);
            shared_until = at + length;
        } else {
            places[kind_of[at]].push(kept.len());
            kinds.push(weights[at].map(|_| kind_of[at]));
            kept.push(line);
        }
    }
    kept
}

/// The usual size of a row. None for one that jumps or is jumped to, and so cannot be shared.
fn weight(row: &Row) -> Option<usize> {
    let of_strand = |strand: &Strand| if strand.shape.ports.is_some() { 4 } else { 2 };
    match row {
        Row::Site { .. } => Some(3),
        Row::Accesses { manner: Manner::Once, strands } => Some(of_strand(&strands[0])),
        Row::Accesses { manner: Manner::Series, strands } => Some(4 + 2 * strands.len()),
        Row::Accesses { strands, .. } => Some(3 + strands.iter().map(of_strand).sum::<usize>()),
        _ => None,
    }
}
