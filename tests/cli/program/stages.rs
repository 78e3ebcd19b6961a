//! Whether the mock's packets can deadlock within one stage of a change.

use std::collections::{BTreeMap, BTreeSet};

use rioroute::{Access, Maintenance, Mock, Plan};

use super::support::tap;
use super::traffic::{Change, Traffic};
use crate::check::naive::has_cycle;

/// Each channel, by number, with one that a packet which holds it waits for.
type Turns = BTreeSet<(usize, usize)>;

impl Traffic<'_> {
    /// Requires that the turns of all the states between two delays form no cycle. Returns the
    /// number of delays.
    pub fn assert_stages_cannot_deadlock(&self, plan: &Plan) -> usize {
        let (mut mock, mut delays) = (self.mock.clone(), 0);
        let mut stage = self.turns_taken(&mock);
        for step in plan.steps() {
            let target = step.target.unwrap();
            match step.access {
                Access::Write { offset, value } => mock.write(target, offset, value).unwrap(),
                Access::Modify { offset, value, mask } => {
                    let old = mock.read(target, offset).unwrap();
                    mock.write(target, offset, old & !mask | value).unwrap();
                }
                Access::Delay { .. } => (stage, delays) = (Turns::new(), delays + 1),
                _ => continue,
            }
            if !step.stage.starts_with("Check") {
                let known = stage.len();
                stage.extend(self.turns_taken(&mock));
                let has_cycle = stage.len() > known && has_cycle(stage.clone());
                assert!(!has_cycle, "after {}: {}\n{}", step.device, step.meaning, self.context);
            }
        }
        delays
    }

    /// A transport does not see the delays. Whatever they are, the states before and after one
    /// write must form no cycle together.
    pub fn assert_no_write_can_deadlock(&self, change: Change) {
        let (mut mock, mut before) = (self.mock.clone(), self.turns_taken(self.mock));
        let mut watched = tap(&mut mock, |mock, target, offset, value| {
            mock.write(target, offset, value)?;
            let after = self.turns_taken(mock);
            let has_cycle = after != before && has_cycle(&before | &after);
            assert!(!has_cycle, "after {target} {offset:#x} = {value:#x}\n{}", self.context);
            before = after;
            Ok(())
        });
        change(&mut watched).unwrap();
    }

    /// Those of all pairs and groups that are delivered. Each endpoint has one port.
    fn turns_taken(&self, mock: &Mock) -> Turns {
        let cables = self.new.cables();
        let ends = cables.as_flattened();
        let numbers: BTreeMap<&String, usize> = ends.iter().zip(0..).collect();
        let device = |end: usize| ends[end].split_once(':').unwrap().0;
        let mut turns = Turns::new();
        for (from, ..) in &self.new.endpoints {
            let others = self.new.endpoints.iter().filter(|it| it.0 != *from).map(|it| it.1);
            let groups = self.new.groups.iter().filter(|it| it.1.contains(from)).map(|it| it.0);
            for id in others.chain(groups) {
                let delivery = mock.send_from(from, 0, id).unwrap();
                if delivery.receivers().is_empty() {
                    continue;
                }
                // The channels come depth first, so the one that feeds each is on this stack.
                let mut upstream: Vec<usize> = Vec::new();
                for next in delivery.channels().iter().map(|name| numbers[name]) {
                    while upstream.pop_if(|held| device(*held ^ 1) != device(next)).is_some() {}
                    turns.extend(upstream.last().map(|&held| (held, next)));
                    upstream.push(next);
                }
            }
        }
        turns
    }
}
