//! The keys of a flow that say how it sends its data.

use super::Assembler;
use crate::error::Diagnostic;
use crate::fabric::{FlowKind, FlowTable, Service};

impl Assembler {
    pub(super) fn service(&mut self, table: &FlowTable, payload_bytes: u16) -> Service {
        let kind =
            table.kind.as_ref().and_then(|word| self.resolve(word, |_, it| FlowKind::parse(it)));
        let kind = kind.unwrap_or_default();
        // A response needs a priority above its request's (RapidIO 4.1 Part 6, §6.12).
        let highest = if kind == FlowKind::Read { 2 } else { 3 };
        let service = Service {
            kind,
            priority: self.number_in("priority", table.priority.as_ref(), 0..=highest).unwrap_or(0)
                as u8,
            budget_ns: self.number_in(
                "latency_budget_ns",
                table.latency_budget_ns.as_ref(),
                1..=u32::MAX,
            ),
            pdu_bytes: self.number_in("pdu_bytes", table.pdu_bytes.as_ref(), 1..=1 << 16),
            class: self.number_in("class", table.class.as_ref(), 0..=255).unwrap_or(0) as u8,
            weight: self.number_in("weight", table.weight.as_ref(), 1..=255).map(|it| it as u16),
        };
        let of_stream = table.pdu_bytes.as_ref().or(table.class.as_ref()).or(table.weight.as_ref());
        if kind != FlowKind::Stream
            && let Some(number) = of_stream
        {
            let fault = Diagnostic::error(
                "bad-flow",
                "only a stream has `pdu_bytes`, `class` and `weight`",
            );
            self.report(number.place(), fault.help("add `kind = \"stream\"`, or remove this key"));
        }
        // The sizes that the MTU can have (RapidIO 4.0 Part 10, §5.6.1).
        let is_an_mtu = payload_bytes >= 32 && payload_bytes.is_multiple_of(4);
        if kind == FlowKind::Stream
            && !is_an_mtu
            && let Some(number) = &table.payload_bytes
        {
            let fault = Diagnostic::error(
                "out-of-range",
                format!("the MTU of a stream cannot be {number}"),
            );
            self.report(number.place(), fault.help("use a multiple of 4 from 32 to 256"));
        }
        service
    }
}
