//! Maintenance requests and their responses, each forwarded by the switches' own tables.

use std::time::Duration;

use super::Mock;
use super::chip::Chip;
use super::event::Event;
use super::loss::{Cause, Loss};
use super::port::OUTPUT_ENABLE;
use super::switch::Address;
use crate::error::{TransportError, TransportErrorKind};
use crate::fabric::{End, IdWidth};
use crate::transport::{Maintenance, Target, is_register_offset};

/// A response starts with this hop count (RapidIO 4.1 Part 3, §2.5).
const RESPONSE_HOPS: u8 = 0xff;

/// The half of a transaction that is to be lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Leg {
    Request,
    Response,
}

impl Mock {
    /// Follows a packet to the endpoint, or the switch at which `hops` runs out.
    fn carry(&mut self, from: End, address: Address, hops: u8) -> Result<End, Loss> {
        let mut at = self.transmit(from)?;
        for _ in 0..hops {
            let Some(router) = self.router(at.device) else { break };
            at = self.transmit(router.decide(at.port, address).exit(at)?)?;
        }
        Ok(at)
    }

    /// Takes a request from the host's port to the device that answers it.
    fn request(&mut self, home: End, address: Address, hops: u8) -> Result<End, Loss> {
        self.may_send(home)?;
        // A port whose output is not enabled may only forward and answer (Part 6, §7.6.11).
        if self.port(home).control & OUTPUT_ENABLE == 0 {
            return Err(Loss { at: home, cause: Cause::OutputOff });
        }
        let at = self.carry(home, address, hops)?;
        // A host answers to all ones as well (Annex 1, §2.2).
        let is_for_host = at.device == home.device && address.id == self.width.all_ones();
        let is_answered = |chip: &Chip| chip.router.is_some() || chip.answers_to(at.port, address);
        if !is_for_host && !self.chip(at.device).is_some_and(is_answered) {
            self.take(at, address)?;
        }
        Ok(at)
    }

    /// A device answers by the port that the request came in on (Part 7, §2.3.1).
    fn respond(&mut self, from: End, host: Address) -> Result<(), Loss> {
        match self.carry(from, host, RESPONSE_HOPS)? {
            at if at.device == self.home.device => Ok(()),
            at if self.fabric.is_switch(at.device) => Err(Loss { at, cause: Cause::Loop }),
            at => Err(Loss { at, cause: Cause::WrongEndpoint }),
        }
    }

    /// Carries out `access` on the device that `target` leads to, which is given with its ingress.
    fn transact<T>(
        &mut self,
        target: Target,
        offset: u32,
        access: impl FnOnce(&mut Self, End) -> T,
    ) -> Result<T, TransportError> {
        if !is_register_offset(offset) {
            return Err(TransportError::refused(format!("no register can be at {offset:#x}")));
        }
        if !self.fabric.has_host() {
            return Err(TransportError::fatal(
                "the mock's fabric has no host; its switches answer over I2C",
            ));
        }
        let home = self.home;
        if self.chip(home.device).is_none() {
            let name = self.fabric.name(home.device);
            return Err(TransportError::fatal(format!(
                "the host `{name}` has been removed; name another with --host"
            )));
        }
        let Target::Remote { id, hops } = target else { return Ok(access(self, home)) };
        if id > self.width.all_ones() {
            return Err(TransportError::refused(format!("ID {id:#x} does not fit 8 bits")));
        }
        let doomed = self.doomed.iter().rfind(|&&(_, later)| later == 0).map(|&(leg, _)| leg);
        if !self.doomed.is_empty() {
            self.happen(Event::Request);
        }
        self.requests += 1;
        let survives = |leg: Leg| match doomed == Some(leg) {
            true => Err(Loss { at: home, cause: Cause::Injected }),
            false => Ok(()),
        };
        let is_wide = self.width == IdWidth::Dev16;
        let id_of =
            |mock: &Self, end: End| mock.chip(end.device).map_or(0, |chip| chip.id(is_wide));
        let host = id_of(self, home);
        let at = survives(Leg::Request)
            .and_then(|()| self.request(home, Address { id, is_wide }, hops))
            .map_err(|loss| self.timeout("the request", loss))?;
        let old_id = id_of(self, at);
        let result = access(self, at);
        // The answer to a write of the ID may come from the new one (Xilinx answer record 29936).
        let is_from_stranger = id_of(self, at) != old_id
            && self.chip(home.device).is_some_and(Chip::checks_response_source);
        survives(Leg::Response)
            .and_then(|()| self.respond(at, Address { id: host, is_wide }))
            .and(match is_from_stranger {
                true => Err(Loss { at: home, cause: Cause::WrongSource }),
                false => Ok(()),
            })
            .map_err(|loss| {
                let (name, host) = (self.fabric.name(at.device), self.width.show(host));
                self.timeout(&format!("the response of {name} to ID {host}"), loss)
            })?;
        Ok(result)
    }

    fn timeout(&self, packet: &str, loss: Loss) -> TransportError {
        let reason = format!("{packet} was lost: {}", loss.describe(&self.fabric));
        TransportError::new(TransportErrorKind::Timeout, reason)
    }
}

impl Maintenance for Mock {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.width = width;
        Ok(())
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.reads += 1;
        self.transact(target, offset, |mock, at| {
            let value = mock.register(at, offset);
            mock.happen(Event::Read { device: at.device, offset });
            value
        })
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.writes += 1;
        self.transact(target, offset, |mock, at| {
            mock.happen(Event::Write { device: at.device, offset, value });
        })
    }

    fn host_port(&self) -> Option<u8> {
        Some(self.home.port)
    }

    fn receive_port_writes(&mut self, is_on: bool) -> Result<bool, TransportError> {
        self.reception.is_on = is_on;
        Ok(is_on)
    }

    fn next_port_write(&mut self, _: Duration) -> Result<Option<[u32; 4]>, TransportError> {
        Ok(self.reception.queue.pop_front())
    }
}
