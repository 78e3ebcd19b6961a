//! A placement's traffic as the flows of a fabric file.

use std::collections::BTreeMap;

use super::text::show_time;
use super::{Placement, positive_time};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Description, Device, Fabric, FlowTable, MOST_PAYLOAD_BYTES, Number};

impl Placement<'_> {
    /// The same fabric, in which the program's traffic takes the place of the flows. An iteration
    /// starts every `period_us`; by default, as soon as the one before it has ended. A period that
    /// an endpoint cannot keep up with is a negative verdict.
    pub fn fabric_with_flows(&self, period_us: Option<f64>) -> Result<Fabric> {
        let given = period_us.map(|it| positive_time("period", it)).transpose()?;
        let period = given.unwrap_or(self.timetable.end().max(1));
        let busiest = self.timetable.busy_times().into_iter().max_by_key(|it| it.1);
        if let Some((endpoint, busy)) = busiest.filter(|it| it.1 > period) {
            let (name, busy, period) =
                (self.fabric.name(endpoint), show_time(busy), show_time(period));
            let cause = format!(
                "`{name}` works for {busy} us in each iteration, so it cannot start one every {period} us"
            );
            return Err(Diagnostic::error("period", cause)
                .help("give a longer period, or more endpoints that can run its tasks")
                .into_verdict());
        }
        let flows = self.bytes_by_pair().into_iter().map(|((from, to, payload), bytes)| {
            let bits_per_second = (u128::from(bytes) * 8_000_000_000_000).div_ceil(period.into());
            FlowTable {
                from: self.fabric.name(from).into(),
                to: self.fabric.name(to).into(),
                rate: Some(format!("{bits_per_second} bit/s").into()),
                payload_bytes: Some(Number::of(payload)),
                ..FlowTable::default()
            }
        });
        Description { flows: flows.collect(), ..self.fabric.description() }
            .build("the placed fabric")
    }

    /// The bytes of one iteration, by sender, receiver and the payload of a packet.
    fn bytes_by_pair(&self) -> BTreeMap<(Device, Device, u16), u64> {
        let mut totals = BTreeMap::new();
        for send in self.timetable.sends.iter().filter(|send| !send.channels.is_empty()) {
            let message = &self.program.graph.messages[send.batch.message];
            let [from, to] = [message.from, message.to].map(|task| self.timetable.endpoints[task]);
            let bytes = send.batch.tokens * message.bytes;
            if bytes > 0 {
                let payload = bytes.min(MOST_PAYLOAD_BYTES.into()) as u16;
                *totals.entry((from, to, payload)).or_default() += bytes;
            }
        }
        totals
    }
}
