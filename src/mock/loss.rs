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
    Dropped,
    BadParity,
    Loop,
    Filtered(Port),
    Undefined,
    MulticastMaintenance,
    WrongEndpoint,
    /// The endpoint holds this other ID.
    WrongId(u16),
    WrongSource,
    NoLink,
    LinkDown,
    ErrorStopped,
    PortError,
    /// The port has latched a failure of its link.
    Failed,
    OutOfStep,
    MaintenanceOff,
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
            // No source says that any switch refuses to send a packet back out of its input.
            Self::Forward(port) => return Ok(End { port, ..input }),
            // Left to the vendor by RapidIO 4.1 Part 11, §2.2.
            Self::Replicate(_) => Cause::MulticastMaintenance,
            Self::Drop => Cause::Dropped,
            Self::BadParity => Cause::BadParity,
            Self::Filtered(port) => Cause::Filtered(port),
            Self::Undefined => Cause::Undefined,
        };
        Err(Loss { at: input, cause })
    }
}

impl Loss {
    /// Whether a table has dropped it, which is the only loss that can be intended.
    pub fn is_drop(self) -> bool {
        matches!(self.cause, Cause::Dropped | Cause::BadParity)
    }

    pub fn describe(self, fabric: &Fabric) -> String {
        let at = port_name(fabric, self.at);
        match self.cause {
            Cause::Dropped => format!("the table of input {at} drops it"),
            Cause::Loop => format!("it circles through {at}"),
            Cause::BadParity => format!("its entry at input {at} has bad parity"),
            Cause::Filtered(port) => format!("the route filter of input {at} forbids port {port}"),
            Cause::Undefined => {
                format!("its entry at input {at} has a value with no defined meaning")
            }
            Cause::MulticastMaintenance => format!("its ID is a multicast ID at input {at}"),
            Cause::WrongEndpoint => format!("it arrives at {at}, which is not the host"),
            Cause::WrongId(held) => format!("{at} discards it, because it holds ID {held:#04x}"),
            Cause::WrongSource => {
                format!("{at} discards it, because it comes from the endpoint's new ID")
            }
            Cause::NoLink => format!("it is sent to {at}, which has no link"),
            Cause::LinkDown => format!("the link of {at} is down"),
            Cause::ErrorStopped => format!("{at} has stopped on an error"),
            Cause::PortError => format!("{at} has stopped with Port Error"),
            Cause::Failed => format!("{at} sends nothing until its link's failure is acknowledged"),
            Cause::OutOfStep => format!("the ackIDs of the link of {at} are out of step"),
            Cause::MaintenanceOff => format!("the maintenance route enable of {at} is clear"),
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
