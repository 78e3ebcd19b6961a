//! The ways in which a packet fails to do what it should, and how they are told.

use std::collections::BTreeSet;

use super::Finding;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device};
use crate::snapshot::Snapshot;
use crate::snapshot::forward::{Loss, Spread};
use crate::text::listed;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::snapshot) enum Flaw {
    /// It circles round these channels, of which the lowest comes first.
    Loop(Vec<Channel>),
    /// An endpoint gets it that should not.
    Stray(Device),
    Duplicate(Device),
    /// Its only copy is lost.
    Lost(Loss),
    /// Of several copies, none reaches this endpoint.
    Missed(Device),
}

impl Snapshot {
    /// What goes wrong with a packet for `id`. It is empty if each of `due` gets one copy, and
    /// nobody else any. A branch may end in a drop.
    pub(in crate::snapshot) fn flaws(
        &self,
        spread: &Spread,
        id: u16,
        due: &BTreeSet<Device>,
    ) -> Vec<Flaw> {
        let flaws = spread.flaws(due);
        let turned_back = spread.turns().filter(|&(input, next)| next == input.reverse());
        let mut reflections = turned_back.map(|it| it.0).filter(|&it| self.reflects(it, id));
        match (&flaws[..], reflections.next()) {
            ([Flaw::Loop(_)], _) | (_, None) => flaws,
            (_, Some(input)) => vec![Flaw::Lost(Loss::Reflected(self.fabric.head(input)))],
        }
    }
}

impl Spread {
    /// What goes wrong with a packet that need not arrive anywhere.
    pub(super) fn stray_flaws(&self) -> Vec<Flaw> {
        let mut flaws = self.flaws(&self.receivers().collect());
        flaws.retain(|flaw| !flaw.is_unknown());
        flaws
    }

    fn flaws(&self, due: &BTreeSet<Device>) -> Vec<Flaw> {
        if let Some(mut cycle) = self.cycle() {
            let lowest = (0..cycle.len()).min_by_key(|&it| cycle[it]).unwrap_or_default();
            cycle.rotate_left(lowest);
            return vec![Flaw::Loop(cycle)];
        }
        let surplus =
            self.copies.iter().filter_map(|(&device, &count)| match due.contains(&device) {
                true => (count > 1).then_some(Flaw::Duplicate(device)),
                false => Some(Flaw::Stray(device)),
            });
        let mut flaws: Vec<Flaw> = surplus.collect();
        let mut missed = due.iter().filter(|it| !self.copies.contains_key(it)).peekable();
        let losses: Vec<Loss> = self.losses().collect();
        let unknown = losses.iter().find(|it| matches!(it, Loss::Unknown(_)));
        match (unknown, &losses[..], self.copies.len()) {
            (Some(&loss), ..) => flaws.push(Flaw::Lost(loss)),
            _ if missed.peek().is_none() => {}
            (_, &[loss], 0) => flaws.push(Flaw::Lost(loss)),
            // Its one copy has gone to the wrong endpoint, which is already among the flaws.
            (_, [], 1) if due.len() == 1 => {}
            _ => flaws.extend(missed.map(|&device| Flaw::Missed(device))),
        }
        flaws
    }
}

impl Flaw {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Loop(_) => "loop",
            Self::Stray(_) => "wrong-delivery",
            Self::Duplicate(_) => "duplicate-copy",
            Self::Lost(_) | Self::Missed(_) => "unreachable",
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Lost(Loss::Unknown(_)))
    }

    /// The report of this flaw. `target` is whom the packets are for: an endpoint's name, a group,
    /// or IDs.
    pub(super) fn finding(
        &self,
        snapshot: &Snapshot,
        sources: &BTreeSet<Device>,
        target: &str,
        ids: [u16; 2],
    ) -> Finding {
        let (fabric, mut cycle) = (&snapshot.fabric, Vec::new());
        let id = fabric.width.show(ids[0]);
        let fate = match self {
            Self::Loop(channels) => {
                cycle = channels.iter().map(|&it| fabric.channel_name(it)).collect();
                format!("circle for ever round {} -> {}", cycle.join(" -> "), cycle[0])
            }
            Self::Stray(device) => format!("are delivered to `{}`", fabric.name(*device)),
            Self::Duplicate(device) => format!("reach `{}` more than once", fabric.name(*device)),
            Self::Lost(loss) => format!("are lost: {}", snapshot.explain(*loss, &id)),
            Self::Missed(device) => format!("do not reach `{}`", fabric.name(*device)),
        };
        let sources: Vec<String> = sources.iter().map(|&it| fabric.name(it).to_owned()).collect();
        let message = format!("packets from {} to {target} {fate}", quoted(&sources));
        let remedy = format!(
            "run `rioroute trace` from {} to {id} to see each entry; `rioroute apply` writes correct tables",
            sources[0]
        );
        let diagnostic = Diagnostic::error(self.code(), message).help(remedy);
        Finding { diagnostic, sources, ids: Some(ids), cycle }
    }
}

/// A short list of names, such as `` `a`, `b` and 7 more ``.
pub(super) fn quoted(names: &[impl AsRef<str>]) -> String {
    listed(&Vec::from_iter(names.iter().map(|name| format!("`{}`", name.as_ref()))))
}
