//! The queues at the senders' ports, and the classes of service that they belong to.

use std::ops::Range;

use super::{Flow, Hop};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Fabric, FlowKind};

/// One queue at a sender.
#[derive(Clone, Debug)]
pub(crate) struct Queue {
    pub class: usize,
    /// Its flows, each with the sum of the frequencies up to and including its own. A queue of
    /// responses has none, since requests fill it.
    pub flows: Vec<(f64, u32)>,
}

/// The queues of one port that have the same priority and class of service.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Class {
    pub channel: usize,
    pub priority: usize,
    pub weight: u16,
}

#[derive(Clone, Debug)]
pub(crate) struct Queues {
    pub queues: Vec<Queue>,
    /// Sorted by channel, and then by priority.
    pub classes: Vec<Class>,
    /// By channel.
    pub classes_of: Vec<Range<usize>>,
    /// By flow: the queue of its responses. It means something only for a read.
    pub response_queue: Vec<usize>,
}

/// What tells queues apart. Its order is that of the queues.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    channel: usize,
    priority: usize,
    class: u8,
    holds_responses: bool,
    pair: Option<u32>,
}

impl Queues {
    pub(super) fn new(
        fabric: &Fabric,
        flows: &[Flow],
        hops: &[Hop],
        is_one_for_each_pair: bool,
    ) -> Result<Self> {
        let mut members: Vec<(Key, usize)> = Vec::new();
        for (index, flow) in flows.iter().enumerate() {
            let channel_of = |hop: u32| hops[hop as usize].channel as usize;
            let key = Key {
                channel: channel_of(flow.first_hop),
                priority: flow.service.priority.into(),
                class: flow.service.class,
                holds_responses: false,
                pair: is_one_for_each_pair.then_some(flow.pair),
            };
            members.push((key, index));
            if flow.service.kind == FlowKind::Read {
                // A response is one priority above its request (RapidIO 4.1 Part 6, §6.12).
                let (channel, priority) = (channel_of(flow.data_hop), key.priority + 1);
                members.push((
                    Key { channel, priority, holds_responses: true, pair: None, ..key },
                    index,
                ));
            }
        }
        members.sort();
        let mut all = Self {
            queues: Vec::new(),
            classes: Vec::new(),
            classes_of: vec![0..0; fabric.channel_count()],
            response_queue: vec![0; flows.len()],
        };
        let class_of = |key: Key| (key.channel, key.priority, key.class);
        for of_class in members.chunk_by(|one, other| class_of(one.0) == class_of(other.0)) {
            let Key { channel, priority, .. } = of_class[0].0;
            let weight = common_weight(fabric, of_class.iter().map(|it| &flows[it.1]))?;
            of_class
                .chunk_by(|one, other| one.0 == other.0)
                .for_each(|it| all.add_queue(it, flows));
            all.classes.push(Class { channel, priority, weight });
            let count = all.classes_of[channel].len() + 1;
            all.classes_of[channel] = all.classes.len() - count..all.classes.len();
        }
        Ok(all)
    }

    /// Adds a queue to the class that is added next.
    fn add_queue(&mut self, members: &[(Key, usize)], flows: &[Flow]) {
        let mut queue = Queue { class: self.classes.len(), flows: Vec::new() };
        let mut sum = 0.0;
        for &(key, flow) in members {
            if key.holds_responses {
                self.response_queue[flow] = self.queues.len();
            } else {
                sum += flows[flow].frequency;
                queue.flows.push((sum, flow as u32));
            }
        }
        self.queues.push(queue);
    }
}

/// The weight that the flows of one class give it. It is 1 if none does.
fn common_weight<'a>(fabric: &Fabric, flows: impl Iterator<Item = &'a Flow>) -> Result<u16> {
    let mut weights = flows.filter_map(|flow| Some((flow, flow.service.weight?)));
    let Some((flow, weight)) = weights.next() else { return Ok(1) };
    let Some((_, other)) = weights.find(|it| it.1 != weight) else { return Ok(weight) };
    let (sender, class) = (fabric.name(flow.from), flow.service.class);
    let cause =
        format!("the flows from `{sender}` give class {class} the weights {weight} and {other}");
    Err(Diagnostic::error("bad-flow", cause)
        .at(fabric.declaration(flow.from), "")
        .help("give them the same `weight`, or put them in different classes")
        .into_input_error())
}
