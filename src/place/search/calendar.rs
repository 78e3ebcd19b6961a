//! When each processor and each channel is free.

use super::problem::Time;

/// A stretch of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: Time,
    pub end: Time,
}

const ALWAYS: Span = Span { start: 0, end: Time::MAX };

/// What a booking did to one list of gaps.
struct Booking {
    resource: usize,
    index: usize,
    gap: Span,
    pieces_left: usize,
}

/// The idle gaps of some resources, each of which does one thing at a time.
pub(super) struct Calendar {
    /// By resource, in order of time. The last gap never ends.
    gaps: Vec<Vec<Span>>,
    /// A gap that is shorter than this fits nothing, and is not kept.
    shortest: Time,
    /// The bookings of a trial, while one runs.
    trial: Option<Vec<Booking>>,
}

impl Calendar {
    pub fn new(resources: usize, shortest: Time) -> Self {
        Self { gaps: vec![vec![ALWAYS]; resources], shortest: shortest.max(1), trial: None }
    }

    pub fn clear(&mut self) {
        for gaps in &mut self.gaps {
            gaps.clear();
            gaps.push(ALWAYS);
        }
    }

    /// The first time from `ready` on at which a resource is free for that long.
    pub fn earliest(&self, resource: usize, ready: Time, length: Time) -> Time {
        let gaps = &self.gaps[resource];
        let mut index = first_that_lasts_until(gaps, ready + length);
        while gaps[index].end - gaps[index].start < length {
            index += 1;
        }
        gaps[index].start.max(ready)
    }

    /// Books the first stretch from `ready` on in which all the resources are free together.
    pub fn book_together(&mut self, resources: &[u32], ready: Time, length: Time) -> Span {
        let (mut start, mut agreeing) = (ready, 0);
        for &resource in resources.iter().cycle() {
            let earliest = self.earliest(resource as usize, start, length);
            agreeing = if earliest == start { agreeing + 1 } else { 1 };
            start = earliest;
            if agreeing == resources.len() {
                break;
            }
        }
        let span = Span { start, end: start + length };
        resources.iter().for_each(|&resource| self.book(resource as usize, span));
        span
    }

    /// Takes a stretch that `earliest` has found.
    pub fn book(&mut self, resource: usize, span: Span) {
        let gaps = &mut self.gaps[resource];
        let index = first_that_lasts_until(gaps, span.end);
        let gap = gaps[index];
        let keeps_before = span.start - gap.start >= self.shortest;
        let keeps_after = gap.end - span.end >= self.shortest;
        match (keeps_before, keeps_after) {
            (true, true) => {
                gaps[index].end = span.start;
                gaps.insert(index + 1, Span { start: span.end, end: gap.end });
            }
            (true, false) => gaps[index].end = span.start,
            (false, true) => gaps[index].start = span.end,
            (false, false) => drop(gaps.remove(index)),
        }
        if let Some(trial) = &mut self.trial {
            let pieces_left = usize::from(keeps_before) + usize::from(keeps_after);
            trial.push(Booking { resource, index, gap, pieces_left });
        }
    }

    pub fn begin_trial(&mut self) {
        self.trial = Some(Vec::new());
    }

    /// Cancels what was booked since `begin_trial`.
    pub fn cancel_trial(&mut self) {
        for it in self.trial.take().into_iter().flatten().rev() {
            self.gaps[it.resource].splice(it.index..it.index + it.pieces_left, [it.gap]);
        }
    }
}

/// The first gap that ends at `time` or later. Most bookings are near the end, so a few gaps are
/// tried from there before the rest is searched.
fn first_that_lasts_until(gaps: &[Span], time: Time) -> usize {
    const NEAR_THE_END: usize = 4;
    let mut index = gaps.len() - 1;
    for _ in 0..NEAR_THE_END {
        if index == 0 || gaps[index - 1].end < time {
            return index;
        }
        index -= 1;
    }
    gaps[..index].partition_point(|gap| gap.end < time)
}
