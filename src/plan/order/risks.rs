//! The risks that no order of the writes avoids, in words.

use super::Orderer;
use crate::error::Diagnostic;
use crate::fabric::Channel;
use crate::plan::RunningState;

impl Orderer<'_, '_> {
    /// The risks of the order that was found. They are warnings if they `are_accepted`, and errors
    /// otherwise. `renumbers` says whether an endpoint gets a new ID.
    pub(super) fn risks(
        &self,
        before: &RunningState<'_>,
        renumbers: bool,
        are_accepted: bool,
    ) -> Vec<Diagnostic> {
        let mut risks = Vec::new();
        if let Some(loss) = &self.loss {
            let cause = "no order of writes was found that keeps every packet flowing";
            let fault = Diagnostic::error("transient-loss", cause).note(loss);
            risks.push(self.why_tree_cannot_move(before).into_iter().fold(fault, Diagnostic::note));
        }
        if !self.traffic.deadlock_is_accepted
            && let Some(cycle) = self.traffic.dependencies.cycles().first()
        {
            let (cause, cycle) = (
                "the old and new routes together can deadlock",
                self.goal.fabric.show_cycle(cycle),
            );
            let search = match renumbers {
                true => {
                    "intermediate routes are not tried while an endpoint gets a new ID; it may help to change the IDs and the routes one after the other"
                }
                false => {
                    "no intermediate routes were found that avoid it; --keep-routes or --reroute-from moves fewer routes"
                }
            };
            let note = format!("during the change, packets can wait for ever round {cycle}");
            risks.push(Diagnostic::error("transient-deadlock", cause).note(note).note(search));
        }
        if let Some(circling) = &self.circling {
            let cause = "no order of writes was found that keeps every packet from circling";
            risks.push(Diagnostic::error("transient-loop", cause).note(circling));
        }
        let with_remedy = |risk: Diagnostic| {
            match are_accepted {
            true => risk.into_warning().help("this is no fault if the traffic is stopped while the change runs; --allow-transient has accepted the risk"),
            false => risk.help("stop the traffic while the change runs, or accept the risk; in both cases, add --allow-transient"),
        }
        };
        risks.into_iter().map(with_remedy).collect()
    }

    /// The explanation, if the broken stream is of a tree that carries copies both ways over a link
    /// that it has to leave. With one mask for all inputs, the two directions cannot move at once,
    /// and copies circle while they are on different links.
    fn why_tree_cannot_move(&self, before: &RunningState<'_>) -> Option<String> {
        let (fabric, (_, id)) = (self.goal.fabric, self.broken_stream?);
        let senders = before.multicast.iter().filter(|it| it.1 == id).map(|it| it.0);
        let [old, new] = [before.network, self.goal.network()].map(|it| {
            it.turns_from(senders.clone().collect(), id, &|(_, next)| self.is_open[next.link()])
        });
        let crosses =
            |turns: &[(Channel, Channel)], link: Channel| turns.iter().any(|it| it.1 == link);
        let link = old.iter().map(|it| it.1).find(|&link| {
            fabric.joins_switches(link)
                && crosses(&old, link.reverse())
                && !crosses(&new, link)
                && self.is_shared(fabric.tail(link).device, id)
        })?;
        let (link, switch) = (fabric.channel_name(link), fabric.name(fabric.tail(link).device));
        Some(format!(
            "the group's tree has to leave the link at `{link}`, and has senders on both sides of it; `{switch}` has one mask for all inputs, so the move either loses copies or lets them circle"
        ))
    }
}
