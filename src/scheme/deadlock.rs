//! Cycles of the dependency graph, and the traffic that makes them.

use super::rules::Pair;
use super::{Funnel, MulticastTree};
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device, Fabric};

/// Channels that can all wait for each other.
#[derive(Clone, Debug)]
pub(crate) struct Deadlock {
    pub cycle: Vec<Channel>,
    /// For each channel of the cycle: a route or tree that goes on to the next one.
    pub causes: Vec<String>,
}

impl Deadlock {
    pub fn diagnostic(&self, fabric: &Fabric) -> Diagnostic {
        let names: Vec<String> = self.cycle.iter().map(|&it| fabric.channel_name(it)).collect();
        let message = format!("packets can wait for ever round {}", fabric.show_cycle(&self.cycle));
        let steps = names.iter().zip(names.iter().cycle().skip(1)).zip(&self.causes);
        steps
            .map(|((held, wanted), cause)| format!("{cause} holds {held} and waits for {wanted}"))
            .fold(Diagnostic::error("deadlock", message), Diagnostic::note)
            .help("send one of these routes another way, or accept the risk with --allow-deadlock")
    }

    /// The deadlock as a warning, for a user who has accepted the risk.
    pub fn accepted(&self, fabric: &Fabric) -> Diagnostic {
        self.diagnostic(fabric).into_warning().help("this is a fault unless your traffic cannot fill the cycle; send one of these routes another way")
    }
}

/// The search for a route that takes each step of some cycles. It goes through the routes a second
/// time, which spares remembering one for every arc.
pub(super) struct CauseSearch<'f> {
    fabric: &'f Fabric,
    cycles: Vec<Vec<Channel>>,
    /// By channel of a cycle: the next one, until something is found that goes there.
    wanted: Vec<Option<Channel>>,
    /// By channel.
    causes: Vec<String>,
    missing: usize,
}

impl<'f> CauseSearch<'f> {
    pub fn new(fabric: &'f Fabric, cycles: Vec<Vec<Channel>>) -> Self {
        let count = if cycles.is_empty() { 0 } else { fabric.channel_count() };
        let mut wanted = vec![None; count];
        for cycle in &cycles {
            for (held, &next) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
                wanted[held.index()] = Some(next);
            }
        }
        let missing = cycles.iter().map(Vec::len).sum();
        Self { fabric, cycles, wanted, causes: vec![String::new(); count], missing }
    }

    pub fn is_done(&self) -> bool {
        self.missing == 0
    }

    /// Looks through the routes to one destination. `line_of` gives the line of a source's route.
    pub fn look_in_funnel(
        &mut self,
        destination: Device,
        funnel: &Funnel,
        line_of: impl Fn(Device) -> Option<usize>,
    ) {
        let fabric = self.fabric;
        let mut is_seen = vec![false; fabric.channel_count()];
        for source in fabric.endpoints() {
            let path = funnel.path(fabric, source);
            for held in path.take_while(|it| !std::mem::replace(&mut is_seen[it.index()], true)) {
                let Some(next) = funnel.next(fabric, held) else { break };
                self.consider(held, next, || {
                    let line = line_of(source).map(|line| format!(" (line {line})"));
                    Pair { source, destination }.name(fabric) + &line.unwrap_or_default()
                });
            }
        }
    }

    pub fn finish(mut self, trees: &[MulticastTree]) -> Vec<Deadlock> {
        let fabric = self.fabric;
        for tree in if self.is_done() { &[] } else { trees } {
            for (held, next) in tree.turns(fabric) {
                self.consider(held, next, || tree.name(fabric));
            }
        }
        let with_causes = |cycle: Vec<Channel>| Deadlock {
            causes: cycle.iter().map(|it| std::mem::take(&mut self.causes[it.index()])).collect(),
            cycle,
        };
        self.cycles.into_iter().map(with_causes).collect()
    }

    fn consider(&mut self, held: Channel, next: Channel, name: impl FnOnce() -> String) {
        if self.wanted[held.index()].take_if(|wanted| *wanted == next).is_some() {
            self.causes[held.index()] = name();
            self.missing -= 1;
        }
    }
}
