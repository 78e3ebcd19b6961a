//! The endpoints as receivers. They take packets as fast as their links bring them.

use super::{Engine, Packet, Role};
use crate::fabric::FlowKind;

impl Engine<'_> {
    pub(super) fn receive(&mut self, packet: Packet) {
        if packet.role == Role::ReadRequest {
            return self.respond(packet);
        }
        let (number, flow) = (packet.flow as usize, &self.model.flows[packet.flow as usize]);
        self.measures.count_delivery(number, flow, packet.sequence, self.now);
        // A flow stays in order, so a PDU is whole once its last segment is in.
        if (packet.sequence + 1).is_multiple_of(flow.segments) {
            self.measures.count_latency(number, flow, packet.created, self.now);
        }
        if flow.service.kind == FlowKind::Read {
            self.senders.pairs[flow.pair as usize].open_reads -= 1;
            self.unpark(flow.pair as usize);
        }
    }
}
