//! Deciding, in each round, whether a fabric needs a failover, a repair or nothing.

use std::time::Instant;

use super::Monitor;
use super::event::{Event, EventKind, Tell};
use super::glance::{Glance, Sight, sees_all};
use super::news::is_about_routes;
use crate::chip::Chip;
use crate::error::{Error, Result};
use crate::fabric::{Channel, Device};
use crate::health::{Health, Status};
use crate::live::Memory;
use crate::text::counted;
use crate::transport::Maintenance;

/// Where a glance cannot read the tables, one round in this many is a whole poll.
const POLL_EVERY: usize = 8;

/// What a monitor keeps from one repair to the next.
#[derive(Default)]
pub(super) struct Mending<'f> {
    /// What the fabric holds, if a glance can see all of it.
    pub memory: Option<Memory<'f>>,
    /// The fabric as the last repair left it, to compare polls with. None calls for a repair.
    pub baseline: Option<Status>,
    /// The links that the routes keep off although they are back.
    pub held: Vec<Channel>,
    /// When to repair again even if nothing changes.
    pub retry_at: Option<Instant>,
    /// How many repairs in a row have left something undone.
    pub tries: u32,
    /// Whether the last repair has left ports for the next one to arm.
    pub has_ports_to_arm: bool,
    rounds: usize,
}

/// Whether a poll has found something that a repair should look at. Routes that another program has
/// changed are left alone as long as they lose nothing.
fn calls_for_repair(old: &Status, new: &Status) -> bool {
    let faults = |it: &'_ Status| -> Vec<String> {
        let causes = it.diagnosis.causes.iter().filter(|it| !is_about_routes(it));
        causes.map(|it| it.message.clone()).collect()
    };
    let loss = |it: &Status| {
        it.diagnosis.certain_loss().map(|it| (it.pairs, it.groups)).unwrap_or_default()
    };
    old.links.iter().zip(&new.links).any(|(old, new)| old.state != new.state)
        || faults(old) != faults(new)
        || loss(old) != loss(new)
        || old.diagnosis.unread != new.diagnosis.unread
}

/// Whether a poll has found the ports as a repair left them, and no device reset.
pub(super) fn is_as_left(memory: &Memory<'_>, health: &Health<'_>) -> bool {
    let is_same = |it: Channel| match (memory.port(it), health.ports[it.index()]) {
        (Some(left), Some(found)) => left.stop_bits() == found.stop_bits(),
        _ => true,
    };
    health.fabric.channels().all(is_same)
        && !health.fabric.devices().any(|it| memory.has(it) && health.is_reset(it))
}

pub(super) fn is_fatal(error: &Error) -> bool {
    error.transport_error().is_some_and(|it| it.is_fatal())
}

/// Turns a failure into none, unless it has made the transport unusable. A full repair can follow.
pub(super) fn unless_failed<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if !is_fatal(&error) => {
            log::info!("{error}");
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

impl<'f> Monitor<'f> {
    /// One round of a monitor that repairs. Returns what it has seen, if it has made a whole poll.
    pub(super) fn mend(
        &mut self,
        transport: &mut dyn Maintenance,
        now: Instant,
        tell: Tell<'_>,
    ) -> Result<Option<Health<'f>>> {
        let has_served = |&it: &Channel| self.hold_down.time_left(it, now).is_none();
        let mut is_due = self.mending.retry_at.is_some_and(|it| it <= now)
            || self.mending.has_ports_to_arm
            || self.mending.held.iter().any(has_served);
        let mut stale_memory = None;
        let turn = self.mending.rounds;
        self.mending.rounds = turn.wrapping_add(1);
        let is_glance_enough = self.reads_tables_directly() || !turn.is_multiple_of(POLL_EVERY);
        if let Some(memory) = self.mending.memory.take_if(|_| is_glance_enough) {
            let live = &self.options.live;
            let (memory, sight) = memory.read_with(transport, live, &mut |nav, seen, outage| {
                // A link that dies during a glance loses a request, and the next glance sees why.
                let mut glance = Glance { nav, seen, outage, turn };
                glance
                    .take()
                    .or_else(|it| if it.is_lost_access() { glance.take() } else { Err(it) })
            });
            let needs_poll = self.are_port_writes_due;
            match unless_failed(sight)?.unwrap_or(Sight::Changed) {
                Sight::AsBefore => self.mending.memory = Some(memory),
                Sight::LinksDown(links) => {
                    _ = unless_failed(self.fail_over(memory, &links, transport, now, tell))?
                }
                Sight::Changed => stale_memory = Some(memory),
            }
            match (&self.mending.memory, is_due) {
                (Some(_), false) if needs_poll => {
                    return Ok(Some(self.poll(transport, now, tell)?.0));
                }
                (Some(_), false) => return Ok(None),
                (None, false) if stale_memory.is_some() => {}
                _ => (is_due, stale_memory) = (true, None),
            }
        }
        if self.is_stopping() {
            return Ok(None);
        }
        let (health, status) = self.poll(transport, now, tell)?;
        if let Some(memory) = stale_memory {
            if is_as_left(&memory, &health) && self.adopt_routes(&memory, transport, tell)? {
                self.mending.baseline = Some(status);
                return Ok(Some(health));
            }
            (is_due, self.mending.tries) = (true, 0);
        }
        if self.mending.baseline.as_ref().is_none_or(|old| calls_for_repair(old, &status)) {
            (is_due, self.mending.tries) = (true, 0);
        }
        if is_due {
            self.repair(transport, (health, status), now, tell).map(Some)
        } else {
            Ok(Some(health))
        }
    }

    /// Whether every table can be read with no write, so that a glance keeps checking the memory.
    pub(super) fn reads_tables_directly(&self) -> bool {
        !self.described.chips.iter().any(Chip::reads_through_selectors)
    }

    /// Reads the tables anew, and returns whether nothing but working routes has changed.
    fn adopt_routes(
        &mut self,
        old: &Memory<'f>,
        transport: &mut dyn Maintenance,
        tell: Tell<'_>,
    ) -> Result<bool> {
        let new = unless_failed(old.reread(self.scheme, transport, &self.options.live))?;
        let Some(new) = new.flatten() else { return Ok(false) };
        if !new.routes_like(old) {
            let message = "another program has changed the routes";
            tell(Event::new(EventKind::Adopted, message).detail(
                "they lose no traffic, so they stay until the next repair returns to the plan",
            ));
        }
        self.keep(new, transport);
        Ok(true)
    }

    /// Remembers what the fabric holds, unless a glance could not check that in later rounds.
    pub(super) fn keep(&mut self, memory: Memory<'f>, transport: &mut dyn Maintenance) {
        let (memory, is_usable) =
            memory.read_with(transport, &self.options.live, &mut |nav, seen, outage| {
                sees_all(nav, seen, outage)
            });
        self.mending.memory = is_usable.then_some(memory);
    }

    /// Routes round dead links from memory. If the memory is not kept, a survey has to follow.
    fn fail_over(
        &mut self,
        memory: Memory<'f>,
        links: &[Channel],
        transport: &mut dyn Maintenance,
        now: Instant,
        tell: Tell<'_>,
    ) -> Result<()> {
        let (fabric, outage) = (self.scheme.fabric(), memory.outage_with(links));
        let is_lost = |it: Device| outage.lacks(it) && !memory.outage.lacks(it);
        let loses_devices = fabric.devices().any(is_lost);
        // These cases need a full repair, which reads the fabric first.
        let sets_itself_up =
            |it: Device| is_lost(it) && !fabric.is_switch(it) && !fabric.endpoint(it).configure;
        if !self.reads_tables_directly()
            || outage.cuts(fabric.host_channel())
            || fabric.devices().any(sets_itself_up)
            || (loses_devices && !self.mending.held.is_empty())
        {
            return Ok(());
        }
        for &link in links {
            self.hold_down.note_failure(link, now);
            // The poll that follows names a dead switch or card, rather than each of its links.
            if !loses_devices {
                self.news.link_is_down(link, tell);
            }
        }
        self.mending.held.retain(|it| !links.contains(it));
        let (memory, done) = memory.fail_over(self.scheme, links, transport, &self.options.live)?;
        self.are_port_writes_due = self.port_writes.is_some();
        self.news.has_detours = done.degradation.is_some();
        if loses_devices {
            self.poll(transport, now, tell)?;
        }
        if done.changes > 0 {
            let message =
                format!("routed round the failure with {}", counted(done.changes, "change"));
            let mut event = Event::mended(message, done.degradation.as_ref());
            event.details.extend(
                done.risks
                    .iter()
                    .map(|it| format!("accepted with --allow-transient: {}", it.message())),
            );
            tell(event);
        }
        self.keep(memory, transport);
        Ok(())
    }
}
