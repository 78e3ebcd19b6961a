//! generic-a: one table, behind the standard route registers (RapidIO 4.1 Part 3, §3.5.5-7).

use super::part11::{self, Capacity, Multicast, Registers};
use super::table::Tables;
use super::{
    Address, DEFAULT_PORT, Decision, HAS_MULTICAST, HAS_STANDARD_ROUTE, ID_LIMIT, ID_SELECT,
    PORT_SELECT, Router, port_bits,
};
use crate::fabric::{Port, PortSet};
use crate::mock::noise::{Garbage, Noise};

const NO_ROUTE: Port = 0xff;
/// Takes the place of a mask's number, so no mask can have it.
const NO_MASK: u16 = 0xfffe;

#[derive(Clone, Debug)]
pub(super) struct Generic {
    ports: Port,
    garbage: Option<Noise>,
    selected_id: u16,
    /// Serves IDs above the limit, and there are none.
    default_port: Port,
    routes: Tables,
    /// Masks by `association_index`.
    associations: Tables,
    masks: Vec<PortSet>,
    multicast: Registers,
}

impl Generic {
    pub fn new(ports: Port, masks: u32, garbage: Option<Garbage>) -> Self {
        let left = |offset: u32| garbage.map_or(0, |it| it.at(offset).bits());
        let mask = |number: u32| {
            let word = |word: u32| left((number + 1) << 8 | word) & port_bits(ports, word);
            PortSet([0, 1, 2, 3, 4, 5, 6, 7].map(word))
        };
        Self {
            ports,
            garbage: garbage.map(|it| it.at(PORT_SELECT)),
            selected_id: left(ID_SELECT) as u16,
            default_port: left(DEFAULT_PORT) as Port % ports,
            routes: Tables::default(),
            associations: Tables::default(),
            masks: (0..masks.min(NO_MASK.into())).map(mask).collect(),
            multicast: Registers::default(),
        }
    }

    fn route(&self, id: u16) -> Port {
        match (self.routes.get(0, id.into()), self.garbage) {
            (Some(port), _) => port as Port,
            (None, Some(noise)) => {
                let port = noise.at(id).below(u32::from(self.ports) + 1) as Port;
                if port < self.ports { port } else { NO_ROUTE }
            }
            (None, None) => NO_ROUTE,
        }
    }

    fn mask_of(&self, address: Address) -> Option<usize> {
        let index = association_index(address);
        let mask = self.associations.get(0, index).map(u32::from).or_else(|| {
            let noise = self.garbage?.at(1 << 20 | index);
            noise.one_in(6).then(|| noise.at(0_u8).below(self.masks.len() as u32))
        });
        mask.map(|mask| mask as usize).filter(|&mask| mask < self.masks.len())
    }
}

fn association_index(address: Address) -> u32 {
    u32::from(address.id) + if address.is_wide { 0x100 } else { 0 }
}

impl Router for Generic {
    fn features(&self) -> u32 {
        HAS_STANDARD_ROUTE | if self.masks.is_empty() { 0 } else { HAS_MULTICAST }
    }

    fn read(&self, offset: u32) -> Option<u32> {
        match offset {
            ID_LIMIT => Some(0xffff),
            ID_SELECT => Some(self.selected_id.into()),
            PORT_SELECT => Some(self.route(self.selected_id).into()),
            DEFAULT_PORT => Some(self.default_port.into()),
            _ => part11::read(self, offset),
        }
    }

    fn write(&mut self, offset: u32, value: u32) {
        match offset {
            ID_SELECT => self.selected_id = value as u16,
            PORT_SELECT => self.routes.set(None, self.selected_id.into(), value as u16 & 0xff),
            DEFAULT_PORT => self.default_port = value as Port,
            _ => part11::write(self, offset, value),
        }
    }

    fn decide(&self, input: Port, address: Address) -> Decision {
        if let Some(mask) = self.mask_of(address) {
            return Decision::Replicate(self.masks[mask].without(input));
        }
        match self.route(address.id) {
            NO_ROUTE => Decision::Drop,
            port => Decision::Forward(port),
        }
    }
}

impl Multicast for Generic {
    fn capacity(&self) -> Capacity {
        Capacity { ports: self.ports, masks: self.masks.len() as u32, ids_per_mask: 0x4000 }
    }

    fn registers(&self) -> Registers {
        self.multicast
    }

    fn set_registers(&mut self, registers: Registers) {
        self.multicast = registers;
    }

    fn has_port(&self, mask: u32, port: Port) -> bool {
        self.masks[mask as usize].contains(port)
    }

    fn set_port(&mut self, mask: u32, port: Port, is_present: bool) {
        let mask = &mut self.masks[mask as usize];
        *mask = mask.without(port);
        if is_present {
            mask.insert(port);
        }
    }

    fn is_associated(&self, address: Address, mask: u32) -> bool {
        self.mask_of(address) == Some(mask as usize)
    }

    fn set_association(&mut self, address: Address, mask: u32, is_present: bool) {
        let entry = if is_present { mask as u16 } else { NO_MASK };
        self.associations.set(None, association_index(address), entry);
    }
}
