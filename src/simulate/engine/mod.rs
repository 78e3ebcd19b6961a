//! Running the model, one event at a time.

mod agenda;
mod arrivals;
mod deadlock;
mod flow_control;
mod links;
mod receivers;
mod senders;
mod switches;

use super::SimulateOptions;
use super::measure::Measures;
use super::model::{Model, PICOSECONDS_PER_NANOSECOND, Size, Time};
use agenda::{Agenda, Event};
use flow_control::FlowControl;
use links::Output;
use senders::Senders;
use switches::Switches;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// A write, a response with data, or a segment of a PDU.
    Data,
    ReadRequest,
    Xoff,
    Xon,
}

#[derive(Clone, Copy, Debug)]
struct Packet {
    /// When its unit was created.
    created: Time,
    flow: u32,
    /// Its number among the flow's data packets.
    sequence: u32,
    size: Size,
    priority: u8,
    role: Role,
}

impl Packet {
    fn is_control(&self) -> bool {
        matches!(self.role, Role::Xoff | Role::Xon)
    }
}

struct Engine<'a> {
    model: &'a Model,
    options: &'a SimulateOptions,
    now: Time,
    agenda: Agenda,
    switch_delay: Time,
    /// By channel.
    outputs: Vec<Output>,
    switches: Switches,
    senders: Senders,
    control: FlowControl,
    measures: Measures,
}

/// Creates the packets at `scale` times the model's frequencies, and runs until none can move.
pub(super) fn run(model: &Model, options: &SimulateOptions, scale: f64) -> Measures {
    let mut random = fastrand::Rng::with_seed(options.seed);
    let mut engine = Engine {
        model,
        options,
        now: 0,
        agenda: Agenda::default(),
        switch_delay: Time::from(options.switch_delay_ns) * PICOSECONDS_PER_NANOSECOND,
        outputs: model.wires.iter().map(|_| Output::new(options.buffer_packets)).collect(),
        switches: Switches::new(model),
        senders: Senders::new(model, scale, &mut random),
        control: FlowControl::new(model, options, random),
        measures: Measures::new(model, options.packets),
    };
    engine.start_creating();
    while let Some((time, event)) = engine.agenda.take_next() {
        engine.now = time;
        match event {
            Event::Crossed(channel) => engine.finish_crossing(channel),
            Event::Routed(stay) => engine.take_in(stay),
            Event::Created(queue) => engine.create(queue),
            Event::Timeout(pair) => engine.restart_orphans(pair),
        }
    }
    engine.measures.deadlock = engine.find_deadlock();
    engine.measures
}
