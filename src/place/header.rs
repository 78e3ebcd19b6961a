//! The endpoint of each task, as a C header.

use std::collections::HashMap;

use super::Placement;
use crate::emit::{Macros, c_identifier, name_collision};
use crate::error::Result;

const OPENING: &str = "\
/* Where the tasks of a program run, as placed by rioroute.
 *
 * RIOROUTE_TASK_name is the task's number, and RIOROUTE_ENDPOINT_OF_name is the ID of the endpoint
 * that runs it. RIOROUTE_FIRINGS_OF_name is how often it fires in one iteration. */
";

impl Placement<'_> {
    /// A C header with each task's endpoint, and the order in which the tasks fire. It fails if the
    /// names of two tasks would become the same C identifier.
    pub fn header(&self) -> Result<String> {
        let (fabric, graph) = (self.fabric, &self.program.graph);
        let names = self.identifiers()?;
        let ids = Vec::from_iter(
            self.timetable.endpoints.iter().map(|&it| fabric.width.show(fabric.id(it))),
        );
        let mut macros = Macros(OPENING.to_owned());
        for (task, name) in names.iter().enumerate() {
            let endpoint = fabric.name(self.timetable.endpoints[task]);
            macros.heading(&format!("{} runs on {endpoint}.", graph.name(task)));
            macros.define(&format!("TASK_{name}"), &task);
            macros.define(&format!("ENDPOINT_OF_{name}"), &ids[task]);
            macros.define(&format!("FIRINGS_OF_{name}"), &self.program.repetitions[task]);
        }
        macros.heading("An initialiser with the ID of each task's endpoint, by the task's number.");
        macros.define("PLACEMENT_COUNT", &ids.len());
        macros.initialiser("PLACEMENT", &ids);
        let runs = self.timetable.runs_in_order();
        let order = Vec::from_iter(runs.iter().map(|run| run.task.to_string()));
        macros.heading(
            "The task of each firing, by start time. Each endpoint runs its own in this order.",
        );
        macros.define("SCHEDULE_COUNT", &order.len());
        macros.initialiser("SCHEDULE", &order);
        Ok(macros.0)
    }

    /// By task: what stands for its name in a macro.
    fn identifiers(&self) -> Result<Vec<String>> {
        let graph = &self.program.graph;
        let names = Vec::from_iter(graph.tasks.iter().map(|task| c_identifier(&task.name.value)));
        let mut owners = HashMap::new();
        for (task, name) in graph.tasks.iter().zip(&names) {
            if let Some(other) = owners.insert(name, &task.name) {
                let (other, word) = (format!("`{other}`"), format!("RIOROUTE_TASK_{name}"));
                let place = graph.source.excerpt(task.name.span());
                return Err(
                    name_collision(&task.name.value, &other, &word, place).into_input_error()
                );
            }
        }
        Ok(names)
    }
}
