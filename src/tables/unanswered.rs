//! Responses that the tables do not carry.

use super::Tables;
use super::responses::{Response, Responses};
use crate::error::Diagnostic;
use crate::fabric::{Channel, Fabric};
use crate::text::counted;

impl Tables<'_> {
    /// The responses that have no way, and those whose way a chip has no room for. `next` gives
    /// the channel that a packet with some ID takes after another.
    pub fn unanswered(&self, next: impl Fn(Channel, u16) -> Option<Channel>) -> Vec<Response> {
        let (fabric, mut lost) = (self.fabric, self.responses.missing.clone());
        for (&asker, ways) in &self.responses.ways {
            for &start in ways.keys().filter(|&&it| !fabric.is_switch(fabric.tail(it).device)) {
                let mut way = std::iter::successors(Some(start), |it| ways.get(it).copied());
                let strays = |it: Channel| {
                    let misses =
                        |due: &Channel| fabric.ids(asker).any(|id| next(it, id) != Some(*due));
                    // The ranges of a forwarding endpoint hold every response, or do not fit at all.
                    fabric.is_switch(fabric.head(it).device) && ways.get(&it).is_some_and(misses)
                };
                if way.any(strays) {
                    lost.push(Response { asker, start });
                }
            }
        }
        lost
    }

    /// The responses that have no way, whatever the chips.
    pub fn responses_without_way(&self) -> &[Response] {
        &self.responses.missing
    }

    /// A response that only the outage leaves without a way, and a link that it would take.
    pub(super) fn response_cut_by_outage(&self) -> Option<(Response, Channel)> {
        let (fabric, lost) = (self.fabric, &self.responses.missing);
        lost.first()?;
        let Responses { ways, .. } = Tables::new(fabric, self.routes).responses;
        lost.iter().find_map(|&response| {
            let ways = ways.get(&response.asker)?;
            let mut way = std::iter::successors(Some(response.start), |it| ways.get(it).copied());
            Some((response, way.find(|&it| self.outage.cuts(it))?))
        })
    }
}

impl Response {
    /// `the response from dsp:1 to cpu`
    pub fn name(self, fabric: &Fabric) -> String {
        let (from, to) = (fabric.channel_name(self.start), fabric.name(self.asker));
        format!("the response from {from} to {to}")
    }

    /// A warning of responses that are lost, if there are any.
    pub fn warning(fabric: &Fabric, lost: &[Self]) -> Option<Diagnostic> {
        let first = lost.first()?;
        let (asker, port) = (fabric.name(first.asker), fabric.channel_name(first.start));
        let responder = fabric.name(fabric.tail(first.start).device);
        let cause = format!(
            "no route back for {}: the tables cannot carry {}",
            counted(lost.len(), "route"),
            first.name(fabric)
        );
        let note = "a response leaves by the port that its request came in by; every path found from \
                    there could deadlock, would connect a pair that has no route, or does not fit a chip";
        let remedy = format!(
            "this is a fault unless `{asker}` sends only writes without a response; start the route {responder} -> {asker} at `{port}`, in a routes file that has both directions"
        );
        Some(Diagnostic::warning("no-route-back", cause).note(note).help(remedy))
    }
}
