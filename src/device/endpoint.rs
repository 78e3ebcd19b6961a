//! Where endpoints depart from the standard registers, and what their IDs show.

use std::collections::BTreeSet;

use super::{Op, Register, Serial, id_in, register};
use crate::error::{Diagnostic, Error};
use crate::fabric::{Device, EndpointModel, Fabric, IdWidth};
use crate::regs::standard::ResponseTimeout;
use crate::regs::tsi721::{InboundId, ResponseTimer};

/// How an endpoint's registers are to be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EndpointKind {
    Standard,
    Tsi721,
}

/// How long the host waits for a response. The standard's largest count stands for 3 to 6 s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patience {
    /// Under 0.1 s.
    Usual = 0x03_ffff,
    /// Under 1.5 ms, for trying thousands of IDs. IDT's daemon allows 50 microseconds.
    Brief = 0x00_0fff,
}

impl EndpointKind {
    pub fn with_identity(identity: u32) -> Self {
        if identity == EndpointModel::TSI721_IDENTITY { Self::Tsi721 } else { Self::Standard }
    }

    /// The kind of an endpoint, if the fabric file gives its model or its identity.
    pub fn described(fabric: &Fabric, endpoint: Device) -> Option<Self> {
        let endpoint = fabric.endpoint(endpoint);
        let of_model = |model: EndpointModel| match model {
            EndpointModel::Tsi721 => Self::Tsi721,
            _ => Self::Standard,
        };
        endpoint.identity.map(Self::with_identity).or(endpoint.model.map(of_model))
    }

    /// The bits of the response timeout register that hold its count.
    fn timeout_field(self) -> u32 {
        if self == Self::Tsi721 { ResponseTimer::COUNT } else { ResponseTimeout::TIMEOUT }
    }

    pub fn set_timeout(self, serial: Serial, patience: Patience) -> Op {
        let limit = if patience == Patience::Usual { "0.1 s" } else { "1.5 ms" };
        let (field, meaning) =
            (self.timeout_field(), format!("give up on a response within {limit}"));
        serial.timeout().modify((patience as u32) << field.trailing_zeros(), field, meaning)
    }

    /// As `set_timeout`, if the register's value `old` waits longer. A count of 0 waits for ever.
    pub fn shorten_timeout(self, serial: Serial, old: u32, patience: Patience) -> Option<Op> {
        let op = self.set_timeout(serial, patience);
        let (_, count, field) = op.bits();
        (!(1..=count).contains(&(old & field))).then_some(op)
    }

    /// Gives the response timeout the count that it has in the register's value `old`.
    pub fn restore_timeout(self, serial: Serial, old: u32) -> Op {
        let field = self.timeout_field();
        serial.timeout().modify(old & field, field, "the response timeout is as it was")
    }

    /// The register that holds a second copy of the ID, by which messages are received.
    pub fn message_id_register(self) -> Option<Register> {
        (self == Self::Tsi721).then(|| register!(InboundId))
    }

    /// The warning for a Tsi721 that is to get port-writes. Linux puts that chip in a mode in
    /// which one that nobody collects holds up maintenance packets (IDT's commit f67d91d2).
    pub fn port_write_warning(self, name: &str) -> Option<Diagnostic> {
        let cause = format!(
            "`{name}` is a Tsi721, and under Linux a port-write that no program reads holds up its maintenance packets"
        );
        let remedy = "this is no fault yet; start a program that reads its port-writes before any event is enabled";
        (self == Self::Tsi721).then(|| Diagnostic::warning("port-write-reader", cause).help(remedy))
    }

    pub fn message_id_in(raw: u32) -> u16 {
        InboundId(raw).id()
    }

    /// Makes the endpoint receive messages by its ID, if the standard register does not.
    pub fn set_message_id(self, width: IdWidth, id: u16) -> Option<Op> {
        let meaning = format!("receive messages for {}", width.show(id));
        Some(self.message_id_register()?.modify(id.into(), InboundId::ID, meaning))
    }
}

/// Whether endpoints hold IDs of the other width and none of this one, going by their Base Device
/// ID registers. A field that is not in use is all ones from reset, and 0 after Linux or IDT's
/// daemon. The registers should be those of endpoints whose Master Enable is set.
pub(crate) fn runs_at_other_width(width: IdWidth, registers: &[u32]) -> bool {
    let is_numbered = |width: IdWidth| {
        let ids: BTreeSet<u16> = registers.iter().map(|&raw| id_in(width, raw)).collect();
        ids.into_iter().filter(|&id| id != width.all_ones()).count() >= registers.len().clamp(1, 2)
    };
    let is_unused = |&raw: &u32| [0, width.all_ones()].contains(&id_in(width, raw));
    is_numbered(width.other()) && !is_numbered(width) && registers.iter().all(is_unused)
}

/// The refusal to work on a fabric at a width that it does not run at.
pub(crate) fn wrong_width(width: IdWidth, remedy: &str) -> Error {
    let (asked, running) = (width.bits(), width.other().bits());
    let cause = format!("the fabric is running with {running}-bit IDs, not {asked}-bit ones");
    Diagnostic::error("wrong-width", cause).help(remedy).into_verdict()
}
