//! Whether the traffic that arrives can deadlock.

use rustc_hash::FxHashMap;

use super::{Audit, Finding};
use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::{Deadlock, Dependencies};
use crate::snapshot::forward::Spread;

/// The turns that the delivered traffic takes.
pub(super) struct Waits<'f> {
    fabric: &'f Fabric,
    /// For each turn: a source and an ID that take it, and whether they have no other way.
    causes: FxHashMap<(Channel, Channel), (Device, u16, bool)>,
}

impl<'f> Waits<'f> {
    pub fn new(fabric: &'f Fabric) -> Self {
        Self { fabric, causes: FxHashMap::default() }
    }

    pub fn add(&mut self, spread: &Spread, (source, id): (Device, u16), is_certain: bool) {
        for turn in spread.turns() {
            let cause = self.causes.entry(turn).or_insert((source, id, is_certain));
            if is_certain && !cause.2 {
                *cause = (source, id, true);
            }
        }
    }

    /// Adds each cycle to the audit. Tables do not say which port an endpoint sends by. So a cycle
    /// that needs the choice of some endpoint with two working ports is only a warning.
    pub fn report(&self, audit: &mut Audit) {
        let (certain, possible) = (self.cycles(true), self.cycles(false));
        let is_problem = !certain.is_empty();
        audit.can_deadlock = is_problem;
        for cycle in if is_problem { certain } else { possible } {
            audit.add("deadlock", is_problem, || self.finding(cycle, is_problem));
        }
    }

    fn cycles(&self, only_certain: bool) -> Vec<Vec<Channel>> {
        let mut dependencies = Dependencies::new(self.fabric);
        // The arcs form a set, so the order of the map does not show.
        let turns = self.causes.iter().filter(|(_, cause)| cause.2 || !only_certain);
        turns.for_each(|(&(held, next), _)| dependencies.add(held, next));
        dependencies.cycles()
    }

    fn finding(&self, cycle: Vec<Channel>, is_certain: bool) -> Finding {
        let fabric = self.fabric;
        let cause = |(&held, &next): (&Channel, &Channel)| {
            let (source, id, _) = self.causes[&(held, next)];
            let destination = fabric.owner_of(id).map(|it| fabric.name(it).to_owned());
            format!("{} -> {}", fabric.name(source), destination.unwrap_or(fabric.width.show(id)))
        };
        let causes = cycle.iter().zip(cycle.iter().cycle().skip(1)).map(cause).collect();
        let names = cycle.iter().map(|&it| fabric.channel_name(it)).collect();
        let mut diagnostic = Deadlock { cycle, causes }.diagnostic(fabric);
        if !is_certain {
            diagnostic = diagnostic
                .note("the cycle closes only if an endpoint with several ports sends by a certain one")
                .help("this may be no fault; give the routes file with --routes, which names the port that each endpoint sends by");
        }
        Finding { cycle: names, ..Finding::plain(diagnostic) }
    }
}
