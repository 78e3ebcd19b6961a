//! Holding back links that keep failing, since each return and each failure moves routes.

use std::time::{Duration, Instant};

use crate::fabric::{Channel, Fabric, Outage};

/// The longest hold, as a multiple of the first.
const LONGEST_HOLD: u32 = 256;
/// A link's failures are forgotten once it has worked for this many first holds, plus twice its
/// last hold.
const FORGIVEN_AFTER: u32 = 15;

#[derive(Clone, Copy, Default)]
enum Phase {
    /// It has not been seen to work.
    #[default]
    Unseen,
    Failed,
    /// It has trained again, but may still need a repair.
    Back(Instant),
    /// It has been seen to work, and has been back since then.
    Working(Instant),
}

#[derive(Clone, Copy, Default)]
struct Record {
    phase: Phase,
    has_failed: bool,
    /// How long it is held back once it is back, as a multiple of the first hold.
    holds: u32,
}

/// The recent failures of each link.
pub(super) struct HoldDown {
    first: Duration,
    records: Vec<Record>,
}

impl HoldDown {
    pub fn new(fabric: &Fabric, first: Duration) -> Self {
        Self { first, records: vec![Record::default(); fabric.link_count()] }
    }

    /// Notes that a link has failed. The first failure brings no hold. Each further one doubles the
    /// hold, or adds the first hold to it if the link was still being held back.
    pub fn note_failure(&mut self, link: Channel, now: Instant) {
        let (first, record) = (self.first, &mut self.records[link.link()]);
        if let Phase::Working(since) = record.phase {
            let worked = now.saturating_duration_since(since);
            let is_forgiven = worked >= first.saturating_mul(FORGIVEN_AFTER + 2 * record.holds);
            record.holds = match record.holds {
                _ if is_forgiven || !record.has_failed => 0,
                holds if worked < first.saturating_mul(holds) => holds + 1,
                holds => (2 * holds).max(1),
            }
            .min(LONGEST_HOLD);
            record.has_failed = true;
        }
        record.phase = Phase::Failed;
    }

    /// Notes that a link has trained. One that had worked, and now does not, has failed in between.
    pub fn note_trained(&mut self, link: Channel, works: bool, now: Instant) {
        if !works && matches!(self.records[link.link()].phase, Phase::Working(_)) {
            self.note_failure(link, now);
        }
        let phase = &mut self.records[link.link()].phase;
        let since = match *phase {
            Phase::Unseen | Phase::Failed => now,
            Phase::Back(since) | Phase::Working(since) => since,
        };
        *phase = if works { Phase::Working(since) } else { Phase::Back(since) };
    }

    pub fn is_back(&self, link: Channel) -> bool {
        matches!(self.records[link.link()].phase, Phase::Back(_) | Phase::Working(_))
    }

    /// How much longer a link that is back has to be held.
    pub fn time_left(&self, link: Channel, now: Instant) -> Option<Duration> {
        let record = self.records[link.link()];
        let (Phase::Back(since) | Phase::Working(since)) = record.phase else { return None };
        let hold = self.first.saturating_mul(record.holds);
        hold.checked_sub(now.saturating_duration_since(since)).filter(|left| !left.is_zero())
    }

    /// The links to hold back now. One that is the only way to a device is used all the same.
    /// `is_sound` says which links can be relied on instead.
    pub fn held(
        &self,
        fabric: &Fabric,
        is_sound: &dyn Fn(Channel) -> bool,
        now: Instant,
    ) -> Vec<Channel> {
        let is_due = |it: Channel| self.time_left(it, now).is_some();
        let (mut unused, mut held) = (Outage::none(fabric), Vec::new());
        fabric
            .links()
            .filter(|&it| !is_sound(it) && !is_due(it))
            .for_each(|it| unused.add_link(it));
        for link in fabric.links().filter(|&it| is_due(it)) {
            let mut without = unused.clone();
            without.add_link(link);
            if !cuts_off_an_end(fabric, &without.clone().with_what_is_cut_off(fabric), link) {
                unused = without;
                held.push(link);
            }
        }
        held
    }
}

/// Whether an outage has taken a device that this link would lead to.
pub(super) fn cuts_off_an_end(fabric: &Fabric, outage: &Outage, link: Channel) -> bool {
    outage.lacks(fabric.tail(link).device) || outage.lacks(fabric.head(link).device)
}
