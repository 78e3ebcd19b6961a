//! A study of failures as tables, for people.

use std::fmt;

use super::{Failure, FailureStudy};
use crate::design::table::{self, Table};
use crate::text::counted;
use crate::traffic::in_hundredths;

impl Failure {
    fn add_to(&self, table: &mut Table) {
        let ends = self.other_end.as_ref().map(|end| format!(" - {end}")).unwrap_or_default();
        let part = format!("{} {}{ends}", self.kind, self.name);
        let throughput = self.throughput.map_or("-".to_owned(), |it| format!("{:.0}%", 100.0 * it));
        let note = |count: usize, noun, rest| {
            (count > 0).then(|| format!("{} {rest}", counted(count, noun)))
        };
        let notes = [
            self.headroom.map(|headroom| format!("headroom {}", in_hundredths(headroom))),
            note(self.multicast_trees_cut, "multicast tree", "cut"),
            note(self.switches_out_of_reach, "switch", "out of the host's reach"),
            self.problem.as_ref().map(|cause| format!("not mended: {cause}")),
        ];
        let notes = Vec::from_iter(notes.into_iter().flatten()).join("; ");
        let (cut, restored, lost) = (self.pairs_cut, self.pairs_restored, self.pairs_lost);
        table.row([&part, &cut, &restored, &lost, &self.max_load, &throughput, &notes]);
    }
}

impl fmt::Display for FailureStudy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut summary = Table::new("With everything working", &[]);
        summary.fact("routed pairs", self.routes);
        summary.fact("max load", self.max_load);
        let mut tables = vec![summary];
        let (fatal, others) = self.failures.split_at(self.single_points_of_failure);
        for (title, failures) in
            [("Single points of failure", fatal), ("Failures that rerouting mends", others)]
        {
            let heading: &[&str] = match failures {
                [] => &[],
                _ => &["part", "pairs cut", "restored", "lost", "max load", "throughput", "notes"],
            };
            let mut table = Table::new(format!("{title}: {}", failures.len()), heading);
            failures.iter().for_each(|failure| failure.add_to(&mut table));
            tables.push(table);
        }
        table::write_all(out, &tables)
    }
}
