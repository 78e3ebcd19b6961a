//! Telling each change once, by comparing what a round has found with what was told before.

use super::event::{Event, EventKind, Tell};
use crate::fabric::{Channel, LinkRate};
use crate::health::{Cause, LinkState, LinkStatus, Status};
use crate::text::counted;

/// What the user has been told.
#[derive(Default)]
pub(super) struct News {
    /// By link: the last state that was known. It is empty before the first round.
    links: Vec<LinkStatus>,
    causes: Vec<Cause>,
    pub is_healthy: bool,
    has_told_healthy: bool,
    /// Whether the monitor has taken routes off the plan.
    pub has_detours: bool,
    /// The warnings so far. Each is about a device or a limit, so there are few.
    warnings: Vec<Event>,
    /// Why the last repair failed, unless one has succeeded since.
    failure: Option<String>,
}

fn is_among(causes: &[Cause], cause: &Cause) -> bool {
    causes.iter().any(|it| (it.kind, &it.message) == (cause.kind, &cause.message))
}

/// Whether a cause only says that the tables differ from the plan.
pub(super) fn is_about_routes(cause: &Cause) -> bool {
    matches!(cause.kind, "detour" | "entry" | "routes")
}

/// Whether a cause gets a `fault` event. A link that is only down gets a `link` event instead.
fn is_told_as_fault(cause: &&Cause) -> bool {
    cause.kind != "link-down"
}

fn link_event(link: &LinkStatus) -> Event {
    let state = match (link.state, link.lanes, link.megabaud) {
        (LinkState::Up, Some(lanes), Some(megabaud)) => {
            format!("is up at {}", LinkRate { lanes, megabaud })
        }
        (LinkState::Up, Some(lanes), None) => format!("is up at {lanes}x"),
        (LinkState::Error, ..) => "has stopped on an error".to_owned(),
        (LinkState::Empty, ..) => "leads to an empty slot".to_owned(),
        (state, ..) => format!("is {state}"),
    };
    let message = format!("the link {} {state}", link.ends.join(" - "));
    Event { links: vec![link.clone()], ..Event::new(EventKind::Link, message) }
}

impl News {
    /// Tells how a status differs from the last one.
    pub fn update(&mut self, status: &Status, tell: Tell<'_>) {
        let (mut causes, mut changed) =
            (status.diagnosis.causes.clone(), self.changed_links(status));
        let loss = status.diagnosis.loss.as_ref().filter(|it| !it.is_empty());
        // The monitor's own detours are no news, even where the part that they avoid is back.
        if self.has_detours && loss.is_none() {
            causes.retain(|it| !is_about_routes(it));
        }
        let concerns = |cause: &Cause, link: &LinkStatus| cause.links.contains(&link.ends);
        let mut events = Vec::new();
        for cause in causes.iter().filter(is_told_as_fault).filter(|it| !is_among(&self.causes, it))
        {
            changed.retain(|link| !concerns(cause, link));
            events.push(Event {
                details: cause.details.clone(),
                links: status.links.iter().filter(|it| concerns(cause, it)).cloned().collect(),
                cause: Some(cause.clone()),
                ..Event::new(EventKind::Fault, &cause.message)
            });
        }
        events.extend(changed.iter().map(|it| link_event(it)));
        if let (Some(last), Some(_)) = (events.last_mut(), loss) {
            last.details.extend(status.diagnosis.cost());
        }
        for cause in self.causes.iter().filter(is_told_as_fault).filter(|it| !is_among(&causes, it))
        {
            if !changed.iter().any(|link| concerns(cause, link)) {
                let event = Event::new(EventKind::Cleared, format!("this fault is gone: {cause}"));
                events.push(Event { cause: Some(cause.clone()), ..event });
            }
        }
        self.has_told_healthy &= status.is_healthy();
        (self.causes, self.is_healthy) = (causes, status.is_healthy());
        events.into_iter().for_each(tell);
    }

    /// Ends a round by telling that all is well, if that is news.
    pub fn conclude(&mut self, tell: Tell<'_>) {
        if self.is_healthy && !std::mem::replace(&mut self.has_told_healthy, true) {
            let up = self.links.iter().filter(|it| it.state == LinkState::Up).count();
            let message = format!("the fabric is healthy, with {} up", counted(up, "link"));
            tell(Event::new(EventKind::Healthy, message));
        }
    }

    /// Notes the state of each link, and returns those that have changed. A link that cannot be read
    /// keeps its last state, and one that works when it is first read does not count as changed.
    fn changed_links<'s>(&mut self, status: &'s Status) -> Vec<&'s LinkStatus> {
        if self.links.is_empty() {
            let unknown = |it: &LinkStatus| LinkStatus { state: LinkState::Unknown, ..it.clone() };
            self.links = status.links.iter().map(unknown).collect();
        }
        let mut changed = Vec::new();
        for (old, new) in self.links.iter_mut().zip(&status.links) {
            let differs =
                |old: Option<u32>, new: Option<u32>| old.zip(new).is_some_and(|it| it.0 != it.1);
            let is_news = match (old.state, new.state) {
                (_, LinkState::Unknown) => continue,
                (LinkState::Unknown, state) => state.is_fault(),
                (LinkState::Up, LinkState::Up) => {
                    differs(old.lanes, new.lanes) || differs(old.megabaud, new.megabaud)
                }
                (was, is) => was != is,
            };
            changed.extend(is_news.then_some(new));
            *old = new.clone();
        }
        changed
    }

    /// Tells of a link that was seen to be down without a whole poll.
    pub fn link_is_down(&mut self, link: Channel, tell: Tell<'_>) {
        (self.is_healthy, self.has_told_healthy) = (false, false);
        if let Some(told) = self.links.get_mut(link.link()).filter(|it| it.state != LinkState::Down)
        {
            (told.state, told.lanes, told.megabaud) = (LinkState::Down, None, None);
            told.faults.clear();
            tell(link_event(told));
        }
    }

    /// An event about one link, whose message goes on after the link's name.
    pub fn about_link(&self, kind: EventKind, link: Channel, rest: &str) -> Event {
        let links = Vec::from_iter(self.links.get(link.link()).cloned());
        let name = links.first().map(|it| it.ends.join(" - ")).unwrap_or_default();
        Event { links, ..Event::new(kind, format!("the link {name} {rest}")) }
    }

    /// Tells a warning, unless it has been told before.
    pub fn warn(&mut self, warning: Event, tell: Tell<'_>) {
        if self.warnings.iter().all(|it| it.message != warning.message) {
            self.warnings.push(warning.clone());
            tell(warning);
        }
    }

    /// Tells why a repair has failed, unless the last one failed for the same reason. None says
    /// that one has succeeded.
    pub fn set_failure(&mut self, failure: Option<Event>, tell: Tell<'_>) {
        let old =
            std::mem::replace(&mut self.failure, failure.as_ref().map(|it| it.message.clone()));
        if old != self.failure {
            failure.into_iter().for_each(tell);
        }
    }
}
