//! Maintenance requests and their responses, each forwarded by the switches' own tables.

use super::Mock;
use super::event::Event;
use super::links::Packet;
use super::loss::{Cause, Loss};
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
    fn carry(&self, from: End, address: Address, hops: u8) -> Result<End, Loss> {
        let mut at = self.cross(from, Packet::Maintenance)?;
        for _ in 0..hops {
            let Some(router) = self.router(at.device) else { break };
            at = self.cross(router.decide(at.port, address).exit(at)?, Packet::Maintenance)?;
        }
        Ok(at)
    }

    /// A device answers by the port that the request came in on (Part 7, §2.3.1).
    fn respond(&self, from: End, host: Address) -> Result<(), Loss> {
        match self.carry(from, host, RESPONSE_HOPS)? {
            at if at.device == self.fabric.host => Ok(()),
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
        let home = End { device: self.fabric.host, port: self.fabric.host_port };
        let Target::Remote { id, hops } = target else { return Ok(access(self, home)) };
        if id > self.width.all_ones() {
            return Err(TransportError::refused(format!("ID {id:#x} does not fit 8 bits")));
        }
        let doomed = self.doomed.remove(&self.requests);
        self.requests += 1;
        let survives = |leg: Leg| match doomed == Some(leg) {
            true => Err(Loss { at: home, cause: Cause::Injected }),
            false => Ok(()),
        };
        let is_wide = self.width == IdWidth::Dev16;
        let host = self.chip(home.device).map_or(0, |host| host.id(is_wide));
        let at = survives(Leg::Request)
            .and_then(|()| self.may_send(home))
            .and_then(|()| self.carry(home, Address { id, is_wide }, hops))
            .map_err(|loss| self.timeout("the request", loss))?;
        let result = access(self, at);
        survives(Leg::Response)
            .and_then(|()| self.respond(at, Address { id: host, is_wide }))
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
        Some(self.fabric.host_port)
    }
}
