//! The balance equations: in one iteration, each message gets as many tokens as it gives.

use std::collections::VecDeque;

use super::{Graph, Message};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::limits::FAULTS_SHOWN;
use crate::place::limits::FIRINGS;

/// The messages of a cycle that one diagnostic points at.
pub(super) const MESSAGES_SHOWN: usize = 12;

/// How often a task fires for each firing of another, in lowest terms.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Ratio(u64, u64);

impl Ratio {
    fn times(self, above: u64, below: u64) -> Self {
        let (above, below) = (self.0 * above, self.1 * below);
        let common = greatest_common_divisor(above, below);
        Self(above / common, below / common)
    }
}

/// A task in a spanning tree of the graph.
#[derive(Clone, Copy)]
struct Reached {
    /// Its firings for each one of the tree's root.
    ratio: Ratio,
    root: usize,
    depth: usize,
    /// The message that joins it to the tree, and the task at the other end.
    parent: Option<(usize, usize)>,
}

/// By task: the least number of firings that brings every message back to its initial tokens.
pub(super) fn repetitions(graph: &Graph) -> Result<Vec<u64>> {
    let tree = spanning_forest(graph)?;
    let is_unbalanced =
        |it: &&Message| tree[it.from].ratio.times(it.produce, it.consume) != tree[it.to].ratio;
    let unbalanced = graph.messages.iter().filter(is_unbalanced).take(FAULTS_SHOWN);
    let faults = unbalanced.map(|message| inconsistency(graph, &tree, message));
    Error::unless_empty(ErrorKind::Verdict, faults.collect())?;

    let mut root_firings = vec![1; tree.len()];
    for (task, Reached { ratio, root, .. }) in tree.iter().enumerate() {
        root_firings[*root] *= ratio.1 / greatest_common_divisor(root_firings[*root], ratio.1);
        if root_firings[*root] > FIRINGS {
            return Err(too_many_firings(graph, task));
        }
    }
    Ok(tree.iter().map(|it| root_firings[it.root] / it.ratio.1 * it.ratio.0).collect())
}

fn spanning_forest(graph: &Graph) -> Result<Vec<Reached>> {
    let mut touching = vec![Vec::new(); graph.tasks.len()];
    for (index, message) in graph.messages.iter().enumerate() {
        touching[message.from].push(index);
        touching[message.to].push(index);
    }
    let mut tree: Vec<Option<Reached>> = vec![None; graph.tasks.len()];
    for root in 0..tree.len() {
        let first = Reached { ratio: Ratio(1, 1), root, depth: 0, parent: None };
        let mut pending = VecDeque::from([(root, first)]);
        while let Some((task, reached)) = pending.pop_front() {
            if tree[task].is_some() {
                continue;
            }
            if reached.ratio.0.max(reached.ratio.1) > FIRINGS {
                return Err(too_many_firings(graph, task));
            }
            tree[task] = Some(reached);
            for &index in &touching[task] {
                let Message { from, to, produce, consume, .. } = graph.messages[index];
                let (other, ratio) = if from == task {
                    (to, reached.ratio.times(produce, consume))
                } else {
                    (from, reached.ratio.times(consume, produce))
                };
                let (depth, parent) = (reached.depth + 1, Some((index, task)));
                pending.push_back((other, Reached { ratio, root, depth, parent }));
            }
        }
    }
    Ok(tree.into_iter().flatten().collect())
}

/// Names the messages of the cycle that `message` closes in the tree.
fn inconsistency(graph: &Graph, tree: &[Reached], message: &Message) -> Diagnostic {
    let mut cycle = vec![message];
    let mut ends = [message.from, message.to];
    while ends[0] != ends[1] {
        let deeper = usize::from(tree[ends[1]].depth > tree[ends[0]].depth);
        let Some((index, parent)) = tree[ends[deeper]].parent else { break };
        cycle.push(&graph.messages[index]);
        ends[deeper] = parent;
    }
    let more = if cycle.len() > MESSAGES_SHOWN { " and more" } else { "" };
    cycle.truncate(MESSAGES_SHOWN);
    let names = Vec::from_iter(cycle.iter().map(|it| format!("`{}`", graph.message_name(it))));
    let cause = format!("the rates of {}{more} are inconsistent", names.join(", "));
    let mut fault = Diagnostic::error("inconsistent-rates", cause);
    for it in cycle {
        let rates = format!("produces {} and consumes {}", it.produce, it.consume);
        fault = fault.at(graph.source.excerpt(it.span.clone()), rates);
    }
    let Ratio(from_above, from_below) = tree[message.from].ratio;
    let Ratio(produce, consume) = tree[message.to].ratio.times(from_below, from_above);
    fault
        .note("however often the tasks fire, the queue of one of these messages runs empty or grows without end")
        .help(format!(
            "`{}` would fit the others with `produce = {produce}, consume = {consume}`",
            graph.message_name(message)
        ))
}

fn too_many_firings(graph: &Graph, task: usize) -> Error {
    let cause = format!(
        "with the rates at `{}`, one iteration has more than the limit of {FIRINGS} firings",
        graph.name(task)
    );
    Diagnostic::error("limit", cause)
        .at(graph.source.excerpt(graph.tasks[task].name.span()), "")
        .help("check `produce` and `consume`, or let each firing handle more tokens")
        .into_input_error()
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
