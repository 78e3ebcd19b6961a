//! Keeping track of the IDs that endpoints answer to, and giving them new ones.

use super::{Address, Navigator};
use crate::device::{EndpointKind, attempt_id, expect_id, set_id, unless_lost};
use crate::error::{ErrorKind, Result};
use crate::fabric::Device;
use crate::reach::{Bus, Undo};

/// How often an ID is written before the endpoint is given up on.
const MOST_ID_WRITES: usize = 3;

impl<B: Bus> Navigator<'_, B> {
    pub fn address(&self, endpoint: Device) -> Address {
        self.addresses[self.fabric.endpoint_index(endpoint)]
    }

    /// Notes what an endpoint answers to. It writes nothing.
    pub fn assume_address(&mut self, endpoint: Device, address: Address) {
        self.addresses[self.fabric.endpoint_index(endpoint)] = address;
    }

    pub fn kind(&self, endpoint: Device) -> Option<EndpointKind> {
        self.kinds[self.fabric.endpoint_index(endpoint)]
    }

    pub fn set_kind(&mut self, endpoint: Device, kind: EndpointKind) {
        self.kinds[self.fabric.endpoint_index(endpoint)] = Some(kind);
    }

    /// Notes that packets may be on their way to an endpoint by this ID.
    pub fn note_in_service(&mut self, endpoint: Device, id: u16) {
        self.ids_in_service.insert(id, endpoint);
    }

    /// Notes that no packet that is sent to an endpoint can reach it.
    pub fn note_out_of_service(&mut self, endpoint: Device) {
        self.ids_in_service.retain(|_, it| *it != endpoint);
    }

    /// Whether a script gives IDs by writes whose answers may be lost. That needs format 2, which
    /// only a fabric file that names an endpoint's model asks for.
    pub fn attempts_ids(&self) -> bool {
        !self.is_live && self.fabric.endpoints().any(|it| self.fabric.endpoint(it).model.is_some())
    }

    /// Whether `renumber` could follow an endpoint to `id` now, with no harm to other traffic.
    /// The ID is then routed to it.
    pub fn can_renumber(&mut self, endpoint: Device, id: u16) -> Result<bool> {
        let old = self.address(endpoint);
        let reads_back = self.attempts_ids() || (self.is_live && old.held != id);
        if endpoint == self.fabric.host || old.other.is_some() || !reads_back {
            return Ok(true);
        }
        self.move_to(endpoint, Address::own(id));
        let is_routed = match (self.existing_path_to(endpoint), self.borrowed_path_to(endpoint)) {
            (None, Some(path)) => self.detour_over(path.entrance(), id).map(|it| it.is_some()),
            _ => Ok(true),
        };
        self.move_to(endpoint, old);
        is_routed
    }

    /// Gives an endpoint or the host an ID, and addresses it by that from then on.
    pub fn renumber(&mut self, endpoint: Device, id: u16) -> Result<()> {
        let is_host = endpoint == self.fabric.host;
        let held = if is_host { self.host_id } else { self.address(endpoint).held };
        // A script does not know what the host holds.
        if held == id && (self.is_live || !is_host) {
            return Ok(());
        }
        self.journal.push(endpoint, Undo::Id { from: id, to: held });
        self.write_id(endpoint, held, id)
    }

    /// Moves an endpoint from one ID to another. It may already have moved.
    pub(super) fn write_id(&mut self, endpoint: Device, from: u16, to: u16) -> Result<()> {
        let width = self.fabric.width;
        if self.ids_in_service.get(&from) == Some(&endpoint) {
            self.ids_in_service.remove(&from);
            self.ids_in_service.insert(to, endpoint);
        }
        if endpoint == self.fabric.host {
            self.return_loans()?;
            self.perform(endpoint, vec![set_id(width, to)])?;
            self.host_id = to;
            let site = self.reach(endpoint)?;
            return self.bus.confirm(site, &|| vec![expect_id(width, to)]);
        }
        let address = |held: u16| Address { held, ..self.address(endpoint) };
        let (old, new) = (address(from), address(to));
        if !self.is_live {
            let op = if self.attempts_ids() { attempt_id(width, to) } else { set_id(width, to) };
            self.perform(endpoint, vec![op])?;
            self.move_to(endpoint, new);
            let checks = Vec::from_iter(self.attempts_ids().then(|| expect_id(width, to)));
            return self.perform(endpoint, checks);
        }
        // Some endpoints answer this write by their new ID, and the host drops that response
        // (Xilinx answer record 29936). Only reading by the new ID shows what has happened.
        let mut outcome = Ok(());
        for _ in 0..MOST_ID_WRITES {
            self.move_to(endpoint, old);
            let written = unless_lost(self.perform(endpoint, vec![set_id(width, to)]));
            self.move_to(endpoint, new);
            written?;
            outcome = (self.reach(endpoint))
                .and_then(|site| self.bus.confirm(site, &|| vec![expect_id(width, to)]));
            if !outcome.as_ref().is_err_and(|it| it.kind() == ErrorKind::Device) {
                break;
            }
        }
        outcome
    }

    fn move_to(&mut self, endpoint: Device, address: Address) {
        if address != self.address(endpoint) {
            self.current = None;
        }
        self.assume_address(endpoint, address);
    }
}
