//! The back-pressure of a port that can send nothing and discards nothing (RapidIO 4.1 Part 8,
//! §1.2.6).

use rustc_hash::FxHashSet;

use super::Mock;
use super::alarms::DISCARD_ON_FAILURE;
use super::loss::{Cause, Loss, port_name};
use super::port::PORT_ERROR;
use super::recovery::CPS_DEVICE_CONTROL;
use crate::fabric::{End, Family};

const CPS_KEEPS_PACKETS_ON_ERROR: u32 = 0x4000_0000;

impl Mock {
    /// The channels that would stand still if every endpoint kept sending to every assigned ID,
    /// named as in a routes file. Packets for a dead port that is not armed to discard fill its
    /// queue and then those upstream, so every flow that shares one of these channels stops too.
    /// [`send`](Self::send) follows a single packet through an empty fabric, and never stalls.
    pub fn stalled_channels(&self) -> Vec<String> {
        let senders = self.fabric.endpoints().filter(|&it| self.chip(it).is_some());
        let mut stalled: FxHashSet<End> = FxHashSet::default();
        let mut flows = Vec::new();
        for start in senders.flat_map(|it| self.ports_of(it)) {
            for id in self.fabric.assigned_ids() {
                let delivery = self.deliver(start, id);
                let dead = delivery.losses.iter().filter_map(|&loss| self.blocked_exit(loss));
                let dead: Vec<End> = dead.collect();
                stalled.extend(&dead);
                flows.push([delivery.exits, dead].concat());
            }
        }
        let mut known = 0;
        while std::mem::replace(&mut known, stalled.len()) < stalled.len() {
            for flow in &flows {
                for &exit in flow.iter().rev() {
                    let next = self.socket(exit).peer.map(|it| it.device);
                    if flow.iter().any(|it| Some(it.device) == next && stalled.contains(it)) {
                        stalled.insert(exit);
                    }
                }
            }
        }
        let exits = self.fabric.devices().flat_map(|it| self.ports_of(it));
        exits.filter(|it| stalled.contains(it)).map(|it| port_name(&self.fabric, it)).collect()
    }

    /// The port of a switch in whose queue a lost packet stays.
    fn blocked_exit(&self, Loss { at, cause }: Loss) -> Option<End> {
        if !matches!(cause, Cause::LinkDown | Cause::PortError | Cause::Failed) {
            return None;
        }
        let (family, port) = (self.family(at.device)?, self.port(at));
        let is_armed = port.control & DISCARD_ON_FAILURE == DISCARD_ON_FAILURE;
        let discards = match cause {
            Cause::PortError if family == Family::CpsGen2 => {
                self.register(at, CPS_DEVICE_CONTROL) & CPS_KEEPS_PACKETS_ON_ERROR == 0
            }
            Cause::PortError => is_armed,
            _ => port.latched & PORT_ERROR != 0 || (is_armed && self.is_failed(at)),
        };
        (!discards).then_some(at)
    }
}
