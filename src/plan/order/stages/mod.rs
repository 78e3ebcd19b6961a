//! Making a change in stages, where the old and new routes together could deadlock.
//!
//! A turn is a pair of channels that a packet takes one after the other. The turns in use never
//! form a cycle here, not even together with those from just before the last write. The turns of
//! the goal are reserved one by one. Where one would close a cycle, the traffic on another turn of
//! that cycle first takes a detour. Once they are all reserved, the old and new routes share an
//! order of the channels, and the ordinary passes finish the change.
//!
//! Last, pauses are put in, so that the turns of all the states between two pauses form no cycle.
//! A packet that is still on an earlier route can therefore never be part of a deadlock.

mod clearing;
mod detour;
mod ledger;
mod outputs;
mod turns_in_use;

pub(super) use ledger::Ledger;

use super::{Change, Orderer, WriteStrategy};
use crate::chip::Image;
use crate::fabric::{Channel, Device, Fabric};
use crate::plan::traffic::StreamPriority;

/// A channel between switches, and the next one.
type Turn = (Channel, Channel);

/// A switch buffers a few hundred packets, and the slowest link sends one in about 2 microseconds.
/// So in this time a single such link could drain the buffers of the whole fabric.
const PAUSE_MICROS_PER_SWITCH: u32 = 1000;
const SHORTEST_PAUSE_MICROS: u32 = 10_000;

/// The search gives up after this many steps, which take about ten seconds.
const MOST_WORK: u64 = 1 << 26;

/// What a change in stages keeps besides the ordinary state.
pub(super) struct Stages<'f> {
    pub ledger: Ledger<'f>,
    /// By switch: whether its entries may hold a detour.
    may_write: Vec<bool>,
    /// By link: whether the old or the new routes use it. Any other link may be dead.
    is_proven: Vec<bool>,
    /// The image of each switch before each write of a detour that may yet be taken back.
    replaced: Vec<(Device, Image)>,
    /// How many steps the search has taken.
    pub work: u64,
}

impl<'f> Orderer<'_, 'f> {
    /// The changes with their pauses, if a safe way is found. It needs a new `Orderer`.
    pub(super) fn order_in_stages(mut self) -> Option<Vec<Change>> {
        let (goal, fabric) = (self.goal, self.goal.fabric);
        let mut ledger = Ledger::new(fabric, self.traffic.goal_dependencies.clone());
        let mut is_proven = goal.links_in_use.clone();
        for id in self.ids_in_use() {
            let turns = self.turns_in_use(id);
            turns
                .iter()
                .flat_map(|&(held, next)| [held, next])
                .for_each(|it| is_proven[it.link()] = true);
            ledger.exchange(id, &turns, &[]);
        }
        if ledger.has_cycle() {
            return None;
        }
        // `apply --switch` gives every other switch the goal that it holds, and must not write it.
        let is_confined = self.pending.len() == 1;
        let may_write =
            |it: Device| goal.manages(it) && (!is_confined || self.pending.contains_key(&it));
        let may_write = fabric.switches().map(may_write).collect();
        self.stages = Some(Stages { ledger, may_write, is_proven, replaced: Vec::new(), work: 0 });
        while !self.is_out_of_work() && self.advance_in_stages() {}
        let stages = self.stages.take()?;
        log::debug!("the search for intermediate routes took {} steps", stages.work);
        if !self.pending.is_empty() {
            return None;
        }
        let mut changes = self.changes;
        for position in stages.ledger.into_pauses(changes.len())? {
            changes.insert(position, Change::Pause { micros: pause_micros(fabric) });
        }
        Some(changes)
    }

    /// As `advance`, with none of the strategies that take a risk.
    fn advance_in_stages(&mut self) -> bool {
        let blocked = self.stages().ledger.reserve_what_is_free();
        // Until the goal has all its turns, a mix of old and new routes must not take others.
        self.stages().ledger.admits_new_turns = blocked.is_empty();
        self.pass(WriteStrategy::Settle)
            || self.pass(WriteStrategy::Deliver)
            || self.loosen(StreamPriority::Doubtful)
            || self.pass(WriteStrategy::Split)
            || self.break_loop()
            || self.move_groups()
            || self.park_local_domain()
            || self.prune_trees()
            || !self.pending.is_empty() && blocked.iter().any(|&turn| self.make_room_for(turn))
            || self.grow_trees()
            || self.pass(WriteStrategy::Mix)
            || self.loosen(StreamPriority::Firm)
    }

    fn stages(&mut self) -> &mut Stages<'f> {
        self.stages.as_mut().expect("only a change in stages gets here")
    }

    fn is_out_of_work(&mut self) -> bool {
        self.stages().work > MOST_WORK
    }
}

fn pause_micros(fabric: &Fabric) -> u32 {
    (fabric.switch_count() as u32 * PAUSE_MICROS_PER_SWITCH).max(SHORTEST_PAUSE_MICROS)
}
