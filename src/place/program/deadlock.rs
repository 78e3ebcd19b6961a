//! Finding the cycles of tasks that wait for each other, and the tokens that would free them.

use super::balance::MESSAGES_SHOWN;
use super::execution::Execution;
use super::{Graph, Message};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::limits::FAULTS_SHOWN;
use crate::text::counted;

/// The task of each firing of one iteration, in an order in which they can fire.
///
/// After a deadlock the run goes on with the advised tokens, so the advice frees the whole program.
pub(super) fn firing_order(graph: &Graph, repetitions: &[u64]) -> Result<Vec<usize>> {
    let mut execution = Execution::new(&graph.messages, repetitions);
    let mut advised = graph.messages.clone();
    let mut faults: Vec<(usize, Diagnostic)> = Vec::new();
    for _ in 0..FAULTS_SHOWN {
        let Some(stuck) = execution.run() else { break };
        let cycle = waiting_cycle(graph, &execution, stuck);
        let (message, tokens) = fewest_tokens(&advised, repetitions, &cycle);
        execution.add_tokens(message, tokens);
        advised[message].initial += tokens;
        faults.retain(|earlier| earlier.0 != message);
        faults.push((message, deadlock(graph, &cycle, message, advised[message].initial)));
    }
    Error::unless_empty(ErrorKind::Verdict, faults.into_iter().map(|it| it.1).collect())?;
    Ok(execution.order)
}

/// The messages of a cycle, in the direction in which they flow. With balanced rates, a task that
/// has finished has sent enough, so each task that is stuck waits for another that is.
fn waiting_cycle(graph: &Graph, execution: &Execution<'_>, mut task: usize) -> Vec<usize> {
    let mut position_of = vec![None; graph.tasks.len()];
    let mut chain = Vec::new();
    while position_of[task].is_none() {
        position_of[task] = Some(chain.len());
        let message = execution.starved_input(task).expect("a task that is stuck lacks tokens");
        chain.push(message);
        task = graph.messages[message].from;
    }
    chain.drain(position_of[task].unwrap_or(0)..).rev().collect()
}

/// The message on which the fewest further tokens free a cycle, and their number. People write the
/// message that feeds back last, so the last few in the file are tried, and the last wins a tie.
fn fewest_tokens(messages: &[Message], repetitions: &[u64], cycle: &[usize]) -> (usize, u64) {
    const MESSAGES_TRIED: usize = 8;
    let firings: Vec<u64> = cycle.iter().map(|&it| repetitions[messages[it].from]).collect();
    let is_freed = |position: usize, tokens: u64| {
        let alone = cycle.iter().enumerate().map(|(from, &index)| Message {
            from,
            to: (from + 1) % cycle.len(),
            initial: messages[index].initial + if from == position { tokens } else { 0 },
            ..messages[index].clone()
        });
        Execution::new(&Vec::from_iter(alone), &firings).run().is_none()
    };
    let tokens_for = |position: usize| {
        let (mut too_few, mut enough) = (0, firings[position] * messages[cycle[position]].produce);
        while enough - too_few > 1 {
            let middle = u64::midpoint(too_few, enough);
            *(if is_freed(position, middle) { &mut enough } else { &mut too_few }) = middle;
        }
        (cycle[position], enough)
    };
    let mut positions: Vec<usize> = (0..cycle.len()).collect();
    positions.sort_by_key(|&position| std::cmp::Reverse(cycle[position]));
    let choices = positions.into_iter().take(MESSAGES_TRIED).map(tokens_for);
    choices.min_by_key(|choice| choice.1).expect("a cycle has a message")
}

fn deadlock(graph: &Graph, cycle: &[usize], message: usize, initial: u64) -> Diagnostic {
    let from_its_receiver = cycle.iter().cycle().skip_while(|&&it| it != message);
    let mut names: Vec<&str> = from_its_receiver
        .take(cycle.len() + 1)
        .map(|&it| graph.name(graph.messages[it].to))
        .collect();
    if names.len() > MESSAGES_SHOWN + 2 {
        names.splice(MESSAGES_SHOWN..names.len() - 2, ["..."]);
    }
    let message = &graph.messages[message];
    let cause =
        format!("the program deadlocks: the tasks {} wait for each other", names.join(" -> "));
    Diagnostic::error("program-deadlock", cause)
        .at(graph.source.excerpt(message.span.clone()), "")
        .help(format!(
            "{} would free this cycle: give `{}` `initial = {initial}`",
            counted(initial - message.initial, "more initial token"),
            graph.message_name(message),
        ))
}
