//! The endpoint of each task, as a C header.

use std::collections::HashMap;

use super::Placement;
use crate::emit::{c_comment, c_identifier};
use crate::error::{Diagnostic, Result};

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
        let mut text = OPENING.to_owned();
        for (task, name) in names.iter().enumerate() {
            let place = format!(
                "{} runs on {}.",
                graph.name(task),
                fabric.name(self.timetable.endpoints[task])
            );
            text +=
                &format!("\n/* {} */\n#define RIOROUTE_TASK_{name} {task}\n", c_comment(&place));
            text += &format!("#define RIOROUTE_ENDPOINT_OF_{name} {}\n", ids[task]);
            text +=
                &format!("#define RIOROUTE_FIRINGS_OF_{name} {}\n", self.program.repetitions[task]);
        }
        text +=
            "\n/* An initialiser with the ID of each task's endpoint, by the task's number. */\n";
        text += &initialiser("PLACEMENT", &ids);
        text += "\n/* The task of each firing, by start time. Each endpoint runs its own in this order. */\n";
        let order = self.timetable.runs_in_order().into_iter().map(|run| run.task.to_string());
        Ok(text + &initialiser("SCHEDULE", &Vec::from_iter(order)))
    }

    /// By task: what stands for its name in a macro.
    fn identifiers(&self) -> Result<Vec<String>> {
        let graph = &self.program.graph;
        let names = Vec::from_iter(graph.tasks.iter().map(|task| c_identifier(&task.name.value)));
        let mut owners = HashMap::new();
        for (task, name) in graph.tasks.iter().zip(&names) {
            if let Some(other) = owners.insert(name, &task.name) {
                let cause = format!(
                    "`{}` and `{other}` would both be RIOROUTE_TASK_{name} in C",
                    task.name
                );
                return Err(Diagnostic::error("name-collision", cause)
                    .at(graph.source.excerpt(task.name.span()), "")
                    .help("rename one of these tasks in the program file")
                    .into_input_error());
            }
        }
        Ok(names)
    }
}

fn initialiser(name: &str, items: &[String]) -> String {
    let lines: Vec<String> = items.chunks(12).map(|line| line.join(", ")).collect();
    let (count, body) = (items.len(), lines.join(", \\\n    "));
    format!("#define RIOROUTE_{name}_COUNT {count}\n#define RIOROUTE_{name} {{{body}}}\n")
}
