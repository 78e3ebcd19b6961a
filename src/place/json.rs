//! A placement as one object, for programs. `docs/placing.md` promises these keys.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Placement, microseconds};

const FORMAT: u32 = 1;

impl Serialize for Placement<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let graph = &self.program.graph;
        let buffers = graph.messages.iter().zip(self.timetable.buffers(self.program));
        let buffers = buffers.map(|(message, tokens)| {
            json!({
                "from": graph.name(message.from),
                "to": graph.name(message.to),
                "tokens": tokens,
                "bytes": tokens.saturating_mul(message.bytes),
            })
        });
        let sets = self.trade.iter().flat_map(|trade| &trade.sets).map(|(endpoints, makespan)| {
            json!({
                "cost": self.cost_of(endpoints),
                "makespan_us": microseconds(*makespan),
                "endpoints": endpoints.iter().map(|&it| self.fabric.name(it)).collect::<Value>(),
            })
        });
        let object = json!({
            "format": FORMAT,
            "makespan_us": self.makespan_us(),
            "lower_bound_us": self.lower_bound_us(),
            "cost": self.cost(),
            "deadline_us": self.deadline.map(microseconds),
            "deadline": self.deadline_verdict(),
            "repetitions": self.program.repetitions().collect::<Value>(),
            "tasks": self.tasks(),
            "messages": self.messages(),
            "buffers": buffers.collect::<Value>(),
            "trade": sets.collect::<Value>(),
            "cheapest_is_proven": self.trade.as_ref().map(|trade| trade.is_proven),
        });
        object.serialize(serializer)
    }
}
