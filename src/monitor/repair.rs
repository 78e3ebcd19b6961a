//! A repair: the work of `apply --repair`, and what follows from its result.

use std::time::{Duration, Instant};

use super::Monitor;
use super::containment::{self, Arming};
use super::event::{Event, EventKind, Tell};
use super::hold_down::cuts_off_an_end;
use super::mending::{Mending, is_as_left, is_fatal, unless_failed};
use crate::error::Result;
use crate::fabric::Channel;
use crate::health::{Health, LinkState, Status};
use crate::live::{Applied, LiveOptions, Memory};
use crate::text::counted;
use crate::transport::Maintenance;

/// The wait before the second try of a repair that has left something undone. It doubles each time.
const FIRST_WAIT: Duration = Duration::from_millis(500);
const MOST_DOUBLINGS: u32 = 7;

impl<'f> Monitor<'f> {
    /// Brings the fabric as near to the plan as it can be, as `apply --repair` does.
    pub(super) fn repair(
        &mut self,
        transport: &mut dyn Maintenance,
        (health, status): (Health<'f>, Status),
        now: Instant,
        tell: Tell<'_>,
    ) -> Result<Health<'f>> {
        let fabric = self.scheme.fabric();
        let is_sound =
            |it: Channel| health.port_state(it) == LinkState::Up && !health.is_obstructed(it);
        let held_back = self.hold_down.held(fabric, &is_sound, now);
        // Testing the ackIDs of every link is costly, and pointless unless something has restarted.
        let needs_only_routes = |kind: &str| matches!(kind, "link-down" | "detour");
        let repair = self.mending.tries > 0
            || status.diagnosis.needs_repair()
            || !status.diagnosis.causes.iter().all(|it| needs_only_routes(it.kind));
        let mut options = LiveOptions { held_back, repair, ..self.options.live.clone() };
        self.mending.has_ports_to_arm = false;
        let mut outcome = self.apply(transport, &options, tell);
        let is_enough = outcome.as_ref().is_ok_and(|(_, memory)| {
            let is_needed = |&it: &Channel| cuts_off_an_end(fabric, &memory.outage, it);
            !options.held_back.iter().any(is_needed)
                && (repair || !self.leaves_a_link_unused(memory, &options.held_back))
        });
        let can_do_more = !repair || !options.held_back.is_empty();
        if !is_enough && can_do_more && !self.is_stopping() {
            unless_failed(outcome)?
                .into_iter()
                .for_each(|(applied, memory)| self.tell_of(&applied, &memory, tell));
            (options.repair, options.held_back) = (true, Vec::new());
            outcome = self.apply(transport, &options, tell);
        }
        self.mending.memory = None;
        let memory = match outcome {
            Ok((applied, memory)) => {
                self.note_held(options.held_back, now, tell);
                self.tell_of(&applied, &memory, tell);
                self.news.set_failure(None, tell);
                self.news.has_detours = applied.degradation.is_some();
                Some(memory)
            }
            Err(_) if self.is_stopping() => return Ok(health),
            Err(error) if is_fatal(&error) => return Err(error),
            Err(error) => {
                let failure = error.diagnostics().first().map(|it| {
                    let message = format!("the fabric cannot be repaired: {}", it.message());
                    let mut event = Event { message, ..Event::of(EventKind::Failed, it) };
                    // The monitor has no --wait, as it tries again by itself.
                    event.details.retain(|it| !it.contains("--wait"));
                    event.detail("the monitor will try again")
                });
                self.news.set_failure(failure, tell);
                self.mending.held.clear();
                None
            }
        };
        // A second poll would show nothing new if all was well, or if links were down and still are.
        let has_only_dead_links = status.links.iter().any(|it| it.state == LinkState::Down)
            && status.diagnosis.causes.iter().all(|it| it.kind == "link-down");
        let needs_no_poll = memory.as_ref().is_some_and(|it| is_as_left(it, &health))
            && self.reads_tables_directly()
            && self.port_writes.is_none()
            && (has_only_dead_links || (status.is_healthy() && self.mending.held.is_empty()));
        let (health, status) =
            if needs_no_poll { (health, status) } else { self.poll(transport, now, tell)? };
        self.are_port_writes_due = self.port_writes.is_some();
        self.plan_next_repair(memory, &health, transport, now);
        self.mending.baseline = Some(status);
        Ok(health)
    }

    fn apply(
        &mut self,
        transport: &mut dyn Maintenance,
        options: &LiveOptions,
        tell: Tell<'_>,
    ) -> Result<(Applied, Memory<'f>)> {
        let (fabric, described, mut arming) =
            (self.scheme.fabric(), &self.described, Arming::default());
        let discards = self.options.discard;
        let outcome = Memory::apply(
            self.scheme,
            described,
            transport,
            options,
            &mut |nav, seen, applied| {
                if discards {
                    arming = containment::arm(nav, seen, &described.outage, applied.changes > 0);
                }
            },
        )?;
        self.mending.has_ports_to_arm = arming.is_unfinished;
        if discards && !self.is_stopping() {
            let warnings = arming.failed.into_iter().map(|it| containment::not_armed(fabric, it));
            warnings
                .chain(containment::unknown_chips(fabric))
                .for_each(|it| self.news.warn(it, tell));
        }
        Ok(outcome)
    }

    /// Whether the routes keep off a link that has trained, as they do if its far end is silent.
    fn leaves_a_link_unused(&self, memory: &Memory<'_>, held: &[Channel]) -> bool {
        let has_trained = |link: Channel| {
            let mut ends =
                [link, link.reverse()].into_iter().filter_map(|it| memory.port(it)).peekable();
            ends.peek().is_some() && ends.all(|it| it.stop_bits().is_some())
        };
        let mut unused = self.scheme.fabric().links().filter(|&it| memory.outage.cuts(it));
        unused.any(|it| has_trained(it) && !held.contains(&it) && !self.described.outage.cuts(it))
    }

    /// Decides whether to try again although nothing changes. The poll after a repair can show a
    /// failure that came too late for it, and a card may answer only once it has booted.
    fn plan_next_repair(
        &mut self,
        memory: Option<Memory<'f>>,
        health: &Health<'_>,
        transport: &mut dyn Maintenance,
        now: Instant,
    ) {
        let is_done = memory.as_ref().is_some_and(|memory| {
            is_as_left(memory, health) && !self.leaves_a_link_unused(memory, &self.mending.held)
        });
        memory.into_iter().for_each(|memory| self.keep(memory, transport));
        let Mending { tries, retry_at, .. } = &mut self.mending;
        let wait = tries.checked_sub(1).map_or(0, |it| 1 << it.min(MOST_DOUBLINGS)) * FIRST_WAIT;
        (*retry_at, *tries) =
            if is_done { (None, 0) } else { (Some(now + wait), tries.saturating_add(1)) };
    }

    /// Tells which links are newly held back, and which no longer are.
    fn note_held(&mut self, held: Vec<Channel>, now: Instant, tell: Tell<'_>) {
        let before = std::mem::replace(&mut self.mending.held, held);
        for &link in self.mending.held.iter().filter(|it| !before.contains(it)) {
            let left = self.hold_down.time_left(link, now).unwrap_or_default().as_secs_f64();
            let rest =
                format!("keeps failing, and is left unused until it has worked for {left:.1} s");
            tell(self.news.about_link(EventKind::HeldBack, link, &rest));
        }
        for &link in before.iter().filter(|it| !self.mending.held.contains(it)) {
            if self.hold_down.is_back(link) {
                tell(self.news.about_link(EventKind::Released, link, "is no longer held back"));
            }
        }
    }

    /// Tells what a repair has done, if it has done anything.
    fn tell_of(&mut self, applied: &Applied, memory: &Memory<'_>, tell: Tell<'_>) {
        let (mut repairs, newcomers) = (Vec::new(), memory.newcomers());
        if !newcomers.is_empty() {
            repairs.push(format!("set up {}", memory.fabric().some_names(&newcomers)));
        }
        for warning in &applied.warnings {
            match warning.code() {
                "repaired" => repairs.push(warning.message().to_owned()),
                code if code.starts_with("transient") => {
                    repairs.push(format!("accepted with --allow-transient: {}", warning.message()));
                }
                // The polls tell of these.
                "absent" | "link-down" | "assigned-only" => {}
                _ => self.news.warn(Event::of(EventKind::Warning, warning), tell),
            }
        }
        if applied.changes + applied.switches_loaded + repairs.len() == 0 {
            return;
        }
        let (loaded, changes) =
            (counted(applied.switches_loaded, "switch"), counted(applied.changes, "change"));
        let message =
            format!("programmed the fabric: {loaded} written whole, {changes} to the others");
        let mut event = Event::mended(message, applied.degradation.as_ref());
        event.details.splice(..0, repairs);
        tell(event);
    }
}
