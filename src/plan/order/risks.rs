//! What a change cannot be kept from, in words.

use super::Orderer;
use crate::error::Diagnostic;

impl Orderer<'_, '_> {
    pub(super) fn risks(&self) -> Vec<Diagnostic> {
        let fabric = self.goal.fabric;
        let loss = self.loss.as_ref().map(|loss| {
            Diagnostic::error(
                "transient-loss",
                "found no order of writes that keeps every packet flowing",
            )
            .note(loss)
        });
        let cycles = if self.traffic.deadlock_is_accepted {
            Vec::new()
        } else {
            self.traffic.dependencies.cycles()
        };
        let deadlock = cycles.first().map(|cycle| {
            let names: Vec<String> = cycle.iter().map(|&it| fabric.channel_name(it)).collect();
            Diagnostic::error("transient-deadlock", "the old and new routes together can deadlock")
                .note(format!(
                    "during the change, packets can wait in the cycle {}",
                    names.join(" -> ")
                ))
                .note("no intermediate routes were found that avoid it; --keep-routes or --reroute-from moves fewer routes")
        });
        let circling = self.circling.as_ref().map(|circling| {
            let cause = "found no order of writes that keeps every ID from circling";
            Diagnostic::error("transient-loop", cause).note(circling)
        });
        loss.into_iter().chain(deadlock).chain(circling).collect()
    }
}
