//! The packets that each flow sends, and how often.

use rustc_hash::FxHashMap;

use super::demands::Demand;
use super::hops::HopBuilder;
use super::{Size, Wire};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Device, Fabric, FlowKind, Service};
use crate::simulate::SimulateOptions;
use crate::traffic::{Frame, Receiver};

/// A flow creates units: a write, a read with its response, or a PDU in several segments.
#[derive(Clone, Debug)]
pub(crate) struct Flow {
    pub from: Device,
    pub to: Receiver,
    pub service: Service,
    /// The first hop of its data.
    pub data_hop: u32,
    /// The first hop of the packets that start a unit. Only for a read does it differ.
    pub first_hop: u32,
    /// The endpoints that get each packet.
    pub receivers: u32,
    /// The data packets in a unit.
    pub segments: u32,
    /// The sizes of the first, the middle and the last of them.
    sizes: [Size; 3],
    pub request_size: Size,
    /// The payload of a unit.
    pub unit_bytes: u32,
    /// The time that a unit's data takes on the sender's link.
    pub unit_time: f64,
    /// The units that it creates in a picosecond.
    pub frequency: f64,
    /// The number of its pair of sender and destination, which an XOFF stops.
    pub pair: u32,
}

impl Flow {
    pub fn size_of(&self, segment: u32) -> Size {
        match segment {
            0 => self.sizes[0],
            _ if segment + 1 < self.segments => self.sizes[1],
            _ => self.sizes[2],
        }
    }
}

/// Makes a flow of each demand. The demands are sorted by sender.
pub(super) fn build(
    fabric: &Fabric,
    demands: &[Demand],
    wires: &[Wire],
    hops: &mut HopBuilder<'_>,
    options: &SimulateOptions,
) -> Result<Vec<Flow>> {
    let mut pairs = FxHashMap::default();
    let mut flows = Vec::with_capacity(demands.len());
    for demand in demands {
        let &Demand { from, to, service, .. } = demand;
        let (first_hop, data_hop, receivers) =
            first_hops(demand, hops).ok_or_else(|| no_route(fabric, demand))?;
        let ends = match (service.kind, to) {
            (FlowKind::Read, Receiver::Endpoint(reader)) => (reader, fabric.id(from)),
            (_, Receiver::Endpoint(to)) => (from, fabric.id(to)),
            (_, Receiver::Group(group)) => (from, fabric.groups[group].id),
        };
        let count = pairs.len() as u32;
        let unit_bytes = service.pdu_bytes.unwrap_or(demand.payload_bytes.into());
        let segments = unit_bytes.div_ceil(demand.payload_bytes.into());
        let sizes = sizes(fabric, demand, unit_bytes);
        let wire = wires[hops.channel_of(data_hop)];
        let counts = [1, segments.saturating_sub(2), u32::from(segments > 1)];
        let times =
            sizes.iter().zip(counts).map(|(&size, count)| wire.time_for(size) * u64::from(count));
        flows.push(Flow {
            from,
            to,
            service,
            data_hop,
            first_hop,
            receivers,
            segments,
            sizes,
            request_size: Frame::read_request(fabric.width).into(),
            unit_bytes,
            unit_time: times.sum::<u64>() as f64,
            frequency: demand.amount,
            pair: *pairs.entry(ends).or_insert(count),
        });
    }
    for of_sender in flows.chunk_by_mut(|one, other| one.from == other.from) {
        let busy: f64 = of_sender.iter().map(|flow| flow.frequency * flow.unit_time).sum();
        for flow in of_sender {
            flow.frequency *=
                options.load.map_or(1e-12 / f64::from(8 * flow.unit_bytes), |load| load / busy);
        }
    }
    Ok(flows)
}

/// The first hop of a unit, that of its data, and the number of its receivers.
fn first_hops(demand: &Demand, hops: &mut HopBuilder<'_>) -> Option<(u32, u32, u32)> {
    match (demand.service.kind, demand.to) {
        (_, Receiver::Group(group)) => {
            hops.tree(group, demand.from).map(|(hop, count)| (hop, hop, count))
        }
        (FlowKind::Read, Receiver::Endpoint(reader)) => {
            Some((hops.route(reader, demand.from)?, hops.response(reader, demand.from)?, 1))
        }
        (_, Receiver::Endpoint(to)) => hops.route(demand.from, to).map(|hop| (hop, hop, 1)),
    }
}

fn sizes(fabric: &Fabric, demand: &Demand, unit_bytes: u32) -> [Size; 3] {
    let (width, payload) = (fabric.width, u32::from(demand.payload_bytes));
    let frames = match demand.service.kind {
        FlowKind::Write => [Frame::write(width, payload); 3],
        FlowKind::Read => [Frame::response(width, payload); 3],
        FlowKind::Stream => [
            Frame::outer_segment(width, payload.min(unit_bytes)),
            Frame::continuation_segment(width, payload),
            Frame::outer_segment(width, (unit_bytes - 1) % payload + 1),
        ],
    };
    frames.map(Size::from)
}

fn no_route(fabric: &Fabric, demand: &Demand) -> Error {
    let both = if demand.service.kind == FlowKind::Read { " in both directions" } else { "" };
    let cause = format!("the flow {} has no route{both}", demand.to.flow_name(fabric, demand.from));
    Diagnostic::error("unrouted-flow", cause)
        .help("`rioroute route --routes` adds the missing routes")
        .into_verdict()
}
