//! A fabric, its routes and its traffic, as the numbered pieces that the engine works on.

mod demands;
mod flows;
mod hops;
mod queues;

use super::SimulateOptions;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Fabric, FlowKind, LinkRate};
use crate::scheme::Admissible;
use crate::text::counted;
use crate::traffic::Frame;

pub(super) use flows::Flow;
pub(super) use hops::Hop;
pub(super) use queues::Queues;

/// A time in picoseconds. Whole numbers give the same result on every architecture.
pub(super) type Time = u64;
pub(super) const PICOSECONDS_PER_NANOSECOND: Time = 1000;

/// Packets have four priorities, of which 3 is the highest (RapidIO 4.1 Part 6, §6.6.3).
pub(super) const PRIORITIES: usize = 4;

/// The rate of a link for which the fabric file gives none.
const USUAL_RATE: LinkRate = LinkRate { lanes: 4, megabaud: 5000 };

/// The bytes that a packet takes on a link with 8b/10b, and on one with 64b/67b.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Size([u16; 2]);

impl From<Frame> for Size {
    fn from(frame: Frame) -> Self {
        Self([false, true].map(|uses_64b67b| frame.bytes_on(uses_64b67b) as u16))
    }
}

/// One direction of a link.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wire {
    /// In 1024ths of a picosecond.
    byte_time: u64,
    uses_64b67b: bool,
}

impl Wire {
    pub fn byte_time(self) -> Time {
        self.byte_time >> 10
    }

    pub fn bytes_of(self, size: Size) -> u16 {
        size.0[usize::from(self.uses_64b67b)]
    }

    pub fn time_for(self, size: Size) -> Time {
        (self.byte_time * u64::from(self.bytes_of(size))) >> 10
    }
}

/// All that stays the same during a run, and between the runs of a sweep.
pub(super) struct Model {
    /// By channel.
    pub wires: Vec<Wire>,
    pub hops: Vec<Hop>,
    /// The pairs of an input and an output that some packet takes, as channels.
    pub turns: Vec<[u32; 2]>,
    pub flows: Vec<Flow>,
    pub queues: Queues,
    /// By priority: the room at an input that it must leave for the higher ones.
    pub kept_room: [u32; PRIORITIES],
    /// The size of an XOFF or XON.
    pub control_size: Size,
    pub warnings: Vec<Diagnostic>,
}

impl Model {
    pub fn new(scheme: &Admissible<'_>, options: &SimulateOptions) -> Result<Self> {
        options.validate()?;
        let fabric = scheme.fabric();
        let mut warnings = Vec::from_iter(assumed_rates(fabric));
        let wires = Vec::from_iter(fabric.channels().map(|channel| {
            let rate = fabric.rate(channel).unwrap_or(USUAL_RATE);
            Wire {
                byte_time: (8_000_000 << 10) / u64::from(rate.megabits_per_second()),
                uses_64b67b: rate.uses_64b67b(),
            }
        }));
        let demands = demands::list(scheme, options, &mut warnings)?;
        let mut builder = hops::HopBuilder::new(scheme);
        let flows = flows::build(fabric, &demands, &wires, &mut builder, options)?;
        let (hops, turns) = builder.finish();
        let queues = Queues::new(fabric, &flows, &hops, options.virtual_output_queues)?;
        let kept_room = kept_room(&flows, options)?;
        let control_size = Frame::flow_control(fabric.width).into();
        Ok(Self { wires, hops, turns, flows, queues, kept_room, control_size, warnings })
    }
}

fn assumed_rates(fabric: &Fabric) -> Option<Diagnostic> {
    let count = fabric.links().filter(|&link| fabric.rate(link).is_none()).count();
    let cause = format!("{USUAL_RATE} is assumed for {} without a rate", counted(count, "link"));
    let remedy = "this is no fault, but the times hold only at that rate; set `link_rate` in the fabric file";
    (count > 0).then(|| Diagnostic::warning("no-link-rate", cause).help(remedy))
}

/// By priority: the buffers to leave free. An input keeps one for each higher priority (Part 6,
/// §6.12), here for each that is in use.
fn kept_room(flows: &[Flow], options: &SimulateOptions) -> Result<[u32; PRIORITIES]> {
    let mut is_used = [false; PRIORITIES];
    for flow in flows {
        let priority = usize::from(flow.service.priority);
        is_used[priority] = true;
        if flow.service.kind == FlowKind::Read {
            is_used[priority + 1] = true;
        }
    }
    let needed = is_used.iter().filter(|&&it| it).count() as u32;
    if needed > options.buffer_packets {
        let cause = format!(
            "the traffic uses {needed} priorities, and a switch input has room for only {}",
            counted(options.buffer_packets, "packet")
        );
        return Err(Diagnostic::error("out-of-range", cause)
            .help(format!("each priority needs a buffer: use `--buffer-packets {needed}` or more"))
            .into_input_error());
    }
    // An XOFF or XON that finds no room is dropped, so it gets a buffer only if one can be spared.
    is_used[PRIORITIES - 1] |= options.flow_control && needed < options.buffer_packets;
    Ok(std::array::from_fn(|priority| {
        is_used[priority + 1..].iter().filter(|&&it| it).count() as u32
    }))
}
