//! A placement in words and tables.

use std::fmt;

use super::search::Time;
use super::{DeadlineVerdict, Placement, microseconds};
use crate::design::table::{self, Table, decimal};
use crate::text::counted;

impl fmt::Display for Placement<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        table::write_with_summary(out, &self.summary(), &self.tables())
    }
}

impl Placement<'_> {
    /// The verdict and the main figures, a sentence each.
    pub(super) fn summary(&self) -> Vec<String> {
        let [makespan, bound] = [self.timetable.makespan, self.lower_bound].map(show_time);
        let endpoints = counted(self.timetable.busy_times().len(), "endpoint");
        let mut sentences = vec![
            format!(
                "One iteration takes {makespan} us on {endpoints}, at a cost of {}.",
                decimal(self.cost())
            ),
            format!("The lower bound is {bound} us: no schedule on this fabric is shorter."),
        ];
        if let Some((deadline, verdict)) = self.deadline.map(show_time).zip(self.deadline_verdict())
        {
            sentences.push(match verdict {
                DeadlineVerdict::Met => format!("The deadline of {deadline} us is met."),
                DeadlineVerdict::NotMet => format!(
                    "The deadline of {deadline} us was not met. The lower bound does not rule it out, so a search with more `--effort` may meet it."
                ),
                DeadlineVerdict::Impossible => {
                    format!("The deadline of {deadline} us is impossible: it is below the lower bound.")
                }
            });
        }
        if let (Some(trade), None | Some(DeadlineVerdict::Met)) =
            (&self.trade, self.deadline_verdict())
        {
            let aim = if self.deadline.is_some() { "meet the deadline" } else { "run the program" };
            sentences.push(match trade.is_proven {
                true => format!("No cheaper set of endpoints can {aim}."),
                false => format!("The search found no cheaper set of endpoints that can {aim}."),
            });
        }
        sentences
    }

    pub(super) fn tables(&self) -> Vec<Table> {
        table::without_empty(vec![
            self.trade_table(),
            self.endpoint_table(),
            self.task_table(),
            self.buffer_table(),
        ])
    }

    fn trade_table(&self) -> Table {
        let mut table =
            Table::new("Cost against makespan", &["cost", "makespan (us)", "endpoints"]);
        for (endpoints, makespan) in self.trade.iter().flat_map(|trade| &trade.sets) {
            let cost = decimal(self.cost_of(endpoints));
            table.row([&cost, &show_time(*makespan), &self.fabric.some_names(endpoints)]);
        }
        table
    }

    fn endpoint_table(&self) -> Table {
        let mut table =
            Table::new("Endpoints", &["endpoint", "kind", "busy (us)", "share of the time"]);
        for (endpoint, busy) in self.timetable.busy_times() {
            let kind = self.fabric.endpoint(endpoint).kind.as_deref().unwrap_or_default();
            let share =
                format!("{:.0}%", 100.0 * busy as f64 / self.timetable.makespan.max(1) as f64);
            table.row([&self.fabric.name(endpoint), &kind, &show_time(busy), &share]);
        }
        table
    }

    fn task_table(&self) -> Table {
        let heading = &["task", "firing", "endpoint", "start (us)", "end (us)", "critical path"];
        let mut table = Table::new("Tasks", heading);
        for run in self.timetable.runs_in_order() {
            table.row([
                &self.program.graph.name(run.task),
                &format!("{} of {}", run.number + 1, self.program.repetitions[run.task]),
                &self.fabric.name(self.timetable.endpoints[run.task]),
                &show_time(run.span.start),
                &show_time(run.span.end),
                &if run.is_critical { "yes" } else { "" },
            ]);
        }
        table
    }

    fn buffer_table(&self) -> Table {
        let graph = &self.program.graph;
        let mut table =
            Table::new("Buffers that this schedule needs", &["message", "tokens", "bytes"]);
        for (message, tokens) in graph.messages.iter().zip(self.timetable.buffers(self.program)) {
            table.row([
                &graph.message_name(message),
                &tokens,
                &tokens.saturating_mul(message.bytes),
            ]);
        }
        table
    }
}

/// A time in microseconds, without the unit.
pub(super) fn show_time(time: Time) -> String {
    decimal(microseconds(time))
}
