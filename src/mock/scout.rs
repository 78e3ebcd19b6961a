//! Following one ID from many ports, without crossing any channel twice.

use super::Mock;
use super::links::Packet;
use super::switch::Decision;
use crate::fabric::{Device, End};

/// Where a data packet that leaves by some port ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Reaches(Device),
    Dropped,
    Loops,
    /// It is stuck, or its copies reach several endpoints.
    Other,
}

pub(super) struct Scout<'m> {
    mock: &'m Mock,
    /// By device and port: the last ID that left there, and its fate.
    known: Vec<Vec<Option<(u16, Fate)>>>,
    trail: Vec<End>,
}

impl<'m> Scout<'m> {
    pub fn new(mock: &'m Mock) -> Self {
        let known = mock.sockets.iter().map(|ports| vec![None; ports.len()]).collect();
        Self { mock, known, trail: Vec::new() }
    }

    /// The fate of a packet from an endpoint's port.
    pub fn fate(&mut self, from: End, id: u16) -> Fate {
        let (address, mut exit) = (self.mock.data_address(id), from);
        let fate = loop {
            let Ok(input) = self.mock.cross(exit, Packet::Data) else { break Fate::Other };
            match &mut self.known[exit.device.index()][usize::from(exit.port)] {
                Some((known_id, fate)) if *known_id == id => break *fate,
                // What the packet finds if it comes here again.
                slot => *slot = Some((id, Fate::Loops)),
            }
            self.trail.push(exit);
            let decision = self.mock.router(input.device).map(|it| it.decide(input.port, address));
            let Some(decision) =
                decision.or_else(|| self.mock.forwarding_decision(input.device, address))
            else {
                break Fate::Reaches(input.device);
            };
            exit = match decision {
                Decision::Forward(port) => End { port, ..input },
                Decision::Drop | Decision::BadParity => break Fate::Dropped,
                Decision::Replicate(ports) if ports.is_empty() => break Fate::Dropped,
                Decision::Replicate(_) => break self.fate_of_copies(from, id),
                _ => break Fate::Other,
            };
        };
        for exit in self.trail.drain(..) {
            self.known[exit.device.index()][usize::from(exit.port)] = Some((id, fate));
        }
        fate
    }

    fn fate_of_copies(&self, from: End, id: u16) -> Fate {
        match self.mock.deliver(from, id) {
            delivery if delivery.loops() => Fate::Loops,
            delivery if delivery.is_dropped() => Fate::Dropped,
            _ => Fate::Other,
        }
    }
}
