//! The state of one port, and what it means for packets (RapidIO 4.1 Part 6, §7.6).

use crate::fabric::Port;
use crate::regs::standard::{PortControl, PortStatus};

/// The bits of Port Control that let packets other than maintenance pass.
pub(crate) const PORT_ENABLES: u32 = PortControl::INPUT_ENABLE | PortControl::OUTPUT_ENABLE;
/// The bits of Port Control that stop every packet, maintenance included.
pub(crate) const PORT_BARS: u32 = PortControl::LOCKOUT | PortControl::DISABLED;

/// What is wrong with a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Condition {
    Down,
    Disabled,
    LockedOut,
    ErrorStopped,
    /// It has met an error that it cannot recover from, as when its ackIDs are out of step.
    PortError,
    /// It has a link, but nothing answers behind it. Only a request shows this.
    Silent,
    /// It leads somewhere else than described. Only a request shows this.
    Miswired,
    InputOff,
    OutputOff,
    /// Both enables are clear.
    DataOff,
    /// An RXS's maintenance route enable is clear. No source says which packets that stops, so
    /// requests are still tried.
    MaintenanceOff,
}

impl Condition {
    /// Whether maintenance packets still pass. The enables apply only to other packets.
    pub fn passes_maintenance(self) -> bool {
        matches!(self, Self::InputOff | Self::OutputOff | Self::DataOff | Self::MaintenanceOff)
    }

    /// The rest of a sentence that starts with the port.
    pub fn predicate(self) -> &'static str {
        match self {
            Self::Down => "has no link",
            Self::Disabled => "is disabled",
            Self::LockedOut => "is locked out",
            Self::ErrorStopped => "is error-stopped",
            Self::PortError => "has Port Error set",
            Self::Silent => "has a link, but nothing answers",
            Self::Miswired => "leads to another device or port than the described one",
            Self::InputOff => "has its input enable clear",
            Self::OutputOff => "has its output enable clear",
            Self::DataOff => "has its input and output enables clear",
            Self::MaintenanceOff => "has its maintenance route enable clear",
        }
    }
}

/// A port's Error and Status register and its Control register, as they were read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PortState {
    pub port: Port,
    pub status: u32,
    pub control: u32,
    /// False if the chip has an enable for that, and it is clear.
    pub routes_maintenance: bool,
}

impl PortState {
    /// A port that was not read, but that a request has just come through.
    pub fn assumed_up(port: Port) -> Self {
        Self { port, status: PortStatus::OK, control: 0, routes_maintenance: true }
    }

    /// Everything that is wrong with the port. A cause comes before what follows from it.
    fn conditions(self) -> impl Iterator<Item = Condition> {
        let (status, control) = (PortStatus(self.status), PortControl(self.control));
        let conditions = [
            (control.disabled(), Condition::Disabled),
            (!status.ok(), Condition::Down),
            (control.lockout(), Condition::LockedOut),
            (status.port_error(), Condition::PortError),
            (
                status.input_stopped() || status.output_stopped() || self.has_failed(),
                Condition::ErrorStopped,
            ),
            (!control.input_enable() && !control.output_enable(), Condition::DataOff),
            (!control.input_enable(), Condition::InputOff),
            (!control.output_enable(), Condition::OutputOff),
            (!self.routes_maintenance, Condition::MaintenanceOff),
        ];
        conditions.into_iter().filter(|&(applies, _)| applies).map(|(_, condition)| condition)
    }

    /// Whether the port has latched a failure of its link, and sends nothing until that is cleared
    /// (Part 8, §1.2.4). IDT's `rxs_rio_pc_get_status` counts this as an error too.
    pub fn has_failed(self) -> bool {
        PortStatus(self.status).output_failed() && PortControl(self.control).stop_on_failure()
    }

    /// The bits of Error and Status that stop the port. None if it has no link.
    pub fn stop_bits(self) -> Option<u32> {
        const STOPS: u32 = PortStatus::INPUT_STOPPED
            | PortStatus::OUTPUT_STOPPED
            | PortStatus::PORT_ERROR
            | PortStatus::OUTPUT_FAILED;
        PortStatus(self.status).ok().then_some(self.status & STOPS)
    }

    /// The first thing that is wrong with the port; none if it is in working order.
    pub fn condition(self) -> Option<Condition> {
        self.conditions().next()
    }

    /// Whether a condition applies, even if another one comes first.
    pub fn is(self, condition: Condition) -> bool {
        self.conditions().any(|it| it == condition)
    }

    /// Whether the link has trained, and an error has stopped it.
    pub fn is_stopped(self) -> bool {
        !self.is(Condition::Down)
            && (self.is(Condition::ErrorStopped) || self.is(Condition::PortError))
    }

    /// The condition, if it stops maintenance packets too.
    pub fn obstacle(self) -> Option<Condition> {
        self.condition().filter(|condition| !condition.passes_maintenance())
    }

    /// Whether the Control register lets data pass, whatever the state of the link.
    pub fn is_open_for_data(self) -> bool {
        self.control & (PORT_ENABLES | PORT_BARS) == PORT_ENABLES
    }

    /// Whether software has disabled the port or locked it out.
    pub fn is_barred(self) -> bool {
        self.control & PORT_BARS != 0
    }

    /// The state once those bars have been cleared.
    pub fn unbarred(self) -> Self {
        Self { control: self.control & !PORT_BARS, ..self }
    }

    pub fn is_enumeration_boundary(self) -> bool {
        PortControl(self.control).enumeration_boundary()
    }
}
