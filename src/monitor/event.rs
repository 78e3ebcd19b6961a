//! What a monitor tells its user.

use std::fmt;

use serde_json::{Value, json};

use crate::error::Diagnostic;
use crate::health::{Cause, LinkStatus};
use crate::live::Degradation;

/// The kinds of [`Event`]. Each prints as its word in `rioroute monitor --json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A link has changed its state, its width or its speed.
    Link,
    /// Something else is wrong, such as a switch that was reset.
    Fault,
    /// Such a fault is gone.
    Cleared,
    /// All is well, for the first time or again.
    Healthy,
    /// The monitor has changed the fabric.
    Mended,
    /// A link keeps failing, and is left unused for a while.
    HeldBack,
    /// Such a link may be used again.
    Released,
    /// Another program has changed the routes. They work, and are left as they are.
    Adopted,
    /// A repair has failed, and will be tried again.
    Failed,
    /// Something that is no fault of the fabric, but limits the monitor.
    Warning,
}

impl fmt::Display for EventKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Link => "link",
            Self::Fault => "fault",
            Self::Cleared => "cleared",
            Self::Healthy => "healthy",
            Self::Mended => "mended",
            Self::HeldBack => "held-back",
            Self::Released => "released",
            Self::Adopted => "adopted",
            Self::Failed => "failed",
            Self::Warning => "warning",
        })
    }
}

/// One change that a [`Monitor`](super::Monitor) has seen or made. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// What has happened.
    pub kind: EventKind,
    /// The same in a sentence, such as `b0 was reset`.
    pub message: String,
    /// Further sentences: the evidence, the cost, or what to do.
    pub details: Vec<String>,
    /// The links that it is about, as they were last seen.
    pub links: Vec<LinkStatus>,
    /// The fault that has appeared or gone.
    pub cause: Option<Cause>,
}

/// Whoever takes a monitor's events.
pub(super) type Tell<'a> = &'a mut dyn FnMut(Event);

impl Event {
    pub(super) fn new(kind: EventKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), details: Vec::new(), links: Vec::new(), cause: None }
    }

    pub(super) fn detail(mut self, sentence: impl Into<String>) -> Self {
        self.details.push(sentence.into());
        self
    }

    pub(super) fn of(kind: EventKind, diagnostic: &Diagnostic) -> Self {
        let details = diagnostic.notes().chain(diagnostic.remedy()).map(str::to_owned).collect();
        Self { details, ..Self::new(kind, diagnostic.message()) }
    }

    /// The event for a change that the monitor has made, with how the fabric now differs from the plan.
    pub(super) fn mended(message: String, degradation: Option<&Degradation>) -> Self {
        let event = Self::new(EventKind::Mended, message);
        let Some(degradation) = degradation else {
            return event.detail("the planned routes are in use");
        };
        let mut event = match degradation.moved_routes {
            0 => event,
            1 => event.detail("1 route is on a detour"),
            moved => event.detail(format!("{moved} routes are on a detour")),
        };
        event.details.extend(degradation.summary().notes().map(str::to_owned));
        event
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "event": self.kind.to_string(),
            "message": self.message,
            "details": self.details,
            "links": self.links.iter().map(LinkStatus::to_json).collect::<Value>(),
            "cause": self.cause.as_ref().map(Cause::to_json),
        })
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.kind, self.message)?;
        self.details.iter().try_for_each(|detail| match detail.strip_suffix('.') {
            Some(sentence) => write!(out, ". {sentence}"),
            None => write!(out, "; {detail}"),
        })
    }
}
