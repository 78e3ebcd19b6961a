//! Where and why a packet went no further.

use super::switch::Decision;
use crate::fabric::{End, Fabric, Port};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Loss {
    pub at: End,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The one loss that can be meant.
    Dropped,
    Loop,
    TurnedBack,
    Filtered(Port),
    Undefined,
    MulticastMaintenance,
    WrongEndpoint,
    NoLink,
    LinkDown,
    ErrorStopped,
    LockedOut,
    OutputOff,
    InputOff,
    NotMaster,
    Injected,
}

impl Decision {
    /// The one port that a packet which came in at `input` leaves by.
    pub(super) fn exit(self, input: End) -> Result<End, Loss> {
        let cause = match self {
            Self::Forward(port) if port != input.port => return Ok(End { port, ..input }),
            // No source says whether a switch reflects such a packet, so nothing may rely on it.
            Self::Forward(_) => Cause::TurnedBack,
            // Left to the vendor by RapidIO 4.1 Part 11, §2.2.
            Self::Replicate(_) => Cause::MulticastMaintenance,
            Self::Drop => Cause::Dropped,
            Self::Filtered(port) => Cause::Filtered(port),
            Self::Undefined => Cause::Undefined,
        };
        Err(Loss { at: input, cause })
    }
}

impl Loss {
    pub fn describe(self, fabric: &Fabric) -> String {
        let at = port_name(fabric, self.at);
        match self.cause {
            Cause::Dropped => format!("the table of input {at} drops it"),
            Cause::Loop => format!("it circles through {at}"),
            Cause::TurnedBack => format!("the table of input {at} names that same port"),
            Cause::Filtered(port) => format!("the route filter of input {at} forbids port {port}"),
            Cause::Undefined => format!("the table of input {at} gives it no defined meaning"),
            Cause::MulticastMaintenance => format!("its ID is a multicast ID at input {at}"),
            Cause::WrongEndpoint => format!("it arrives at {at}, which is not the host"),
            Cause::NoLink => format!("it is sent to {at}, which has no link"),
            Cause::LinkDown => format!("the link of {at} is down"),
            Cause::ErrorStopped => format!("{at} has stopped on an error"),
            Cause::LockedOut => format!("{at} is locked out"),
            Cause::OutputOff => format!("the output of {at} is not enabled"),
            Cause::InputOff => format!("the input of {at} is not enabled"),
            Cause::NotMaster => {
                format!("Master Enable is clear in {}", fabric.name(self.at.device))
            }
            Cause::Injected => "the mock was told to lose it".to_owned(),
        }
    }
}

pub(super) fn port_name(fabric: &Fabric, end: End) -> String {
    format!("{}:{}", fabric.name(end.device), end.port)
}
