//! The steps of a repair that concern one end of the link.

use super::{AckIds, LinkPort, Recovery, Way, Ways};
use crate::device::Serial;
use crate::device::events::PortEvents;
use crate::error::Result;
use crate::fabric::Port;
use crate::regs::standard::{LinkResponse, PortStatus};

/// How often one port is flushed or reset in one repair.
const MOST_FREEINGS: usize = 3;
/// How often a port that may be sending has to disagree with its partner, with nothing moving,
/// before it counts as out of step. Under traffic a single comparison means nothing.
const DISAGREEMENTS: usize = 3;

/// One end of the link that is being repaired.
pub(crate) struct LinkEnd {
    pub(super) way: Way,
    serial: Serial,
    pub(super) port: Port,
    pub(super) recovery: &'static dyn Recovery,
    /// None if the port cannot be armed to discard.
    pub events: Option<PortEvents>,
    freeings: usize,
    has_restarted: bool,
    /// The ackID that the partner expects, if the last comparison found it out of step.
    expected: Option<u16>,
    /// False once it has turned out that no link response comes. The registers are optional.
    pub(super) can_ask: bool,
    /// Whether it has been found stopped or out of step.
    pub(super) was_faulty: bool,
}

/// How a port's output compares with what its partner expects.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub ids: AckIds,
    pub response: LinkResponse,
    pub is_in_step: bool,
}

impl LinkEnd {
    pub fn new(way: Way, serial: Serial, port: Port, recovery: &'static dyn Recovery) -> Self {
        Self {
            way,
            serial,
            port,
            recovery,
            events: None,
            freeings: 0,
            has_restarted: false,
            expected: None,
            can_ask: true,
            was_faulty: false,
        }
    }

    pub(super) fn open<'a>(&self, ways: &'a mut dyn Ways) -> Result<LinkPort<'a>> {
        Ok(LinkPort { registers: ways.open(self.way)?, serial: self.serial, number: self.port })
    }

    /// Asks the partner what it expects. None if it does not respond.
    pub(super) fn compare(&mut self, ways: &mut dyn Ways) -> Result<Option<Comparison>> {
        self.expected = None;
        if !self.can_ask {
            return Ok(None);
        }
        let mut port = self.open(ways)?;
        let status = port.status()?;
        let turns = if status.output_stopped() { 1 } else { DISAGREEMENTS };
        let (before, mut last) = (port.ack_ids()?, None::<Comparison>);
        for _ in 0..turns {
            let Some(response) = port.ask()? else { return Ok(None) };
            let ids = port.ack_ids()?;
            let has_moved = ids.outstanding != before.outstanding
                || last.is_some_and(|it| it.response.ack_id() != response.ack_id());
            // A partner that had taken our last packet would not have caused Port Error.
            let sent =
                if status.port_error() { AckIds::idle(ids.inbound, ids.outstanding) } else { ids };
            let is_in_step = sent.suit(response.ack_id()) || has_moved;
            last = Some(Comparison { ids, response, is_in_step });
            if is_in_step {
                return Ok(last);
            }
        }
        self.was_faulty = true;
        self.expected = last.map(|it| it.response.ack_id());
        Ok(last)
    }

    /// Makes a port send again that has latched a failure of its link, as a reset of either end
    /// can cause. Returns whether it stays failed.
    pub(super) fn resume(&mut self, ways: &mut dyn Ways) -> Result<bool> {
        let Some(events) = &self.events else { return Ok(false) };
        let mut port = self.open(ways)?;
        if !port.has_failed()? {
            return Ok(false);
        }
        self.was_faulty = true;
        events.resume(port.registers.as_mut())?;
        port.has_failed()
    }

    /// Frees the port if it is stopped, and has not been freed too often. Returns whether it did.
    pub(super) fn free(&mut self, ways: &mut dyn Ways, ids: AckIds) -> Result<bool> {
        let is_stopped = self.resume(ways)? || self.open(ways)?.status()?.is_stopped();
        if self.freeings == MOST_FREEINGS || !is_stopped {
            return Ok(false);
        }
        // A signal must not leave the port locked out or in reset.
        ways.defer_signals(true);
        let freed = (self.open(ways))
            .and_then(|mut port| self.recovery.free(&mut port, ids, self.freeings > 0));
        ways.defer_signals(false);
        self.freeings += 1;
        self.was_faulty = true;
        freed.map(|()| true)
    }

    /// Makes the port send what its partner expects, and take `inbound` if that is given. It then
    /// clears the port's errors, and returns the status that is left.
    pub(super) fn align(
        &mut self,
        ways: &mut dyn Ways,
        inbound: Option<u16>,
    ) -> Result<PortStatus> {
        self.resume(ways)?;
        let comparison = self.compare(ways)?;
        let mut port = self.open(ways)?;
        let Some(Comparison { ids, response, is_in_step }) = comparison else {
            return port.clear_status();
        };
        let inbound = inbound.unwrap_or(ids.inbound);
        if !is_in_step || inbound != ids.inbound || port.status()?.cannot_send() {
            port.set_ack_ids(AckIds::idle(inbound, response.ack_id()))?;
        }
        let status = port.clear_status()?;
        if !status.output_stopped() {
            return Ok(status);
        }
        // A response that suits the new ackIDs ends that state (RapidIO 4.1 Part 6, §6.13.2.7).
        port.ask()?;
        port.clear_status()
    }

    /// Clears Port Error, once, if nothing else is wrong. The link may then be working: an even
    /// port of a Tsi57x shows that bit when its odd twin fails (`tsi57x_event_handler` on the
    /// branch `nokia_update` of IDT's library).
    fn clear_lone_port_error(&mut self, ways: &mut dyn Ways) -> Result<()> {
        if std::mem::replace(&mut self.has_restarted, true) {
            return Ok(());
        }
        let status = self.open(ways)?.status()?;
        if status.port_error()
            && !status.with_port_error(false).is_stopped()
            && self.compare(ways)?.is_some_and(|it| it.is_in_step)
        {
            self.open(ways)?.clear_status()?;
        }
        Ok(())
    }

    /// Frees and aligns the port until it can send, or has been freed too often.
    pub(super) fn restart(
        &mut self,
        ways: &mut dyn Ways,
        mut inbound: Option<u16>,
    ) -> Result<PortStatus> {
        self.clear_lone_port_error(ways)?;
        loop {
            let found = self.open(ways)?.ack_ids()?;
            let ids = AckIds::idle(
                inbound.unwrap_or(found.inbound),
                self.expected.unwrap_or(found.outbound),
            );
            let has_freed = self.free(ways, ids)?;
            if has_freed {
                inbound = Some(ids.inbound);
            }
            let status = self.align(ways, inbound)?;
            if !has_freed || !status.cannot_send() {
                return Ok(status);
            }
        }
    }
}
