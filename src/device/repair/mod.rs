//! Bringing a link that is stopped or out of step back to work.
//!
//! Each end numbers the packets that it sends, and takes only the number that it expects next.
//! These ackIDs start from 0 when a port is reset, so the two ends disagree once one has
//! restarted (RapidIO 4.1 Part 8, §A.3 and §A.5). A link request tells us what the partner expects,
//! but not what it will send. That has to be inferred, captured, written or searched for.

mod attempt;
mod end;
mod port;
mod proof;
mod recovery;
mod strategy;

use super::Registers;
use crate::error::Result;

pub(crate) use end::LinkEnd;
pub(crate) use port::{AckIds, LinkPort};
pub(crate) use recovery::{Recovery, StandardRecovery, Tsi721Recovery};
pub(crate) use strategy::repair;

/// A path to one end of the link that is being repaired.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    /// To the near end, without crossing the link.
    Near,
    /// To the far end, by another path.
    Round,
    /// Over the link itself, by the address of this number.
    Across(usize),
}

/// What gets the accesses of a repair to the two ends of a link.
pub(crate) trait Ways {
    /// Opens a way. No packet crosses the link before the first access to the registers.
    fn open(&mut self, way: Way) -> Result<Box<dyn Registers + '_>>;

    /// While this is on, a signal stops no access.
    fn defer_signals(&mut self, is_on: bool);
}

/// What is known of a link before its repair.
pub(crate) struct Link {
    pub near: LinkEnd,
    /// Its way is `Way::Round` if there is such a path, and otherwise any `Way::Across`.
    pub far: LinkEnd,
    /// How many addresses there are to try over the link, the likeliest first.
    pub addresses: usize,
    pub far_is_switch: bool,
    /// Whether a request has gone over the link unanswered.
    pub was_silent: bool,
    /// Whether the far end has been read, and showed that it is stopped or has Port Error.
    pub far_was_stopped: bool,
    /// Whether the partner sets itself up, and so gets a request only if the repair needs one.
    pub spares_partner: bool,
    /// Whether the addresses are many and unlikely, so that each gets only one attempt.
    pub searches_for_id: bool,
}

/// What came of a repair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Nothing was found wrong with the link's ports.
    Sound {
        /// Whether a packet has come back over it.
        has_answered: bool,
    },
    Repaired {
        /// Whether the partner's Error and Status register was written unread.
        has_set_status: bool,
    },
    Broken(Failure),
}

impl Outcome {
    /// Whether the near port works, and yet no packet has come back over the link.
    pub fn is_silent(self) -> bool {
        matches!(self, Self::Sound { has_answered: false } | Self::Broken(Failure::PartnerIsSilent))
    }
}

/// Why a link is still broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    NoLink,
    NoLinkResponse,
    StaysStopped,
    PartnerIsSilent,
}

impl Failure {
    pub fn reason(self) -> &'static str {
        match self {
            Self::NoLink => "the link is down",
            Self::NoLinkResponse => {
                "link requests get no response, so the ackID that the partner expects is unknown"
            }
            Self::StaysStopped => "a port stays stopped, although its errors were cleared",
            Self::PartnerIsSilent => "the partner responds to link requests, but to no packet",
        }
    }
}
