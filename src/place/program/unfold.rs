//! From tasks and messages to the firings and transfers of one iteration.

use super::Graph;
use crate::error::Result;
use crate::place::limits::{self, require_at_most};
use crate::place::search::{Firings, Transfer};

/// Some tokens of one message that travel together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Batch {
    pub message: usize,
    pub tokens: u64,
}

/// One iteration of a program.
#[derive(Clone, Debug)]
pub(crate) struct Iteration {
    pub firings: Firings,
    /// By transfer. None is a transfer of nothing, which keeps a task's firings in order.
    pub batches: Vec<Option<Batch>>,
    /// The tokens that become the initial ones of the next iteration, with the firing that makes them.
    pub for_next: Vec<(usize, Batch)>,
}

pub(super) fn require_small_enough(graph: &Graph, repetitions: &[u64]) -> Result<()> {
    require_at_most(repetitions.iter().sum(), limits::FIRINGS, "firings in one iteration")?;
    let transfers = graph.messages.iter().map(|it| repetitions[it.from].max(repetitions[it.to]));
    require_at_most(transfers.sum(), limits::TRANSFERS, "transfers in one iteration")?;
    let bytes = graph.messages.iter().fold(0_u64, |sum, it| {
        sum.saturating_add((repetitions[it.from] * it.produce).saturating_mul(it.bytes))
    });
    require_at_most(bytes, limits::BYTES, "bytes sent in one iteration")
}

/// Lists the transfers between the firings. `order` has the task of each firing, in an order in
/// which they can fire.
pub(super) fn unfold(graph: &Graph, repetitions: &[u64], order: Vec<usize>) -> Iteration {
    let of_task = Firings::by_task(graph.tasks.len(), &order);
    let in_turn = of_task.iter().flat_map(|firings| firings.windows(2));
    let mut transfers: Vec<(Transfer, Option<Batch>)> =
        in_turn.map(|it| (Transfer { from: it[0], to: it[1], bytes: 0 }, None)).collect();
    let mut for_next = Vec::new();
    for (index, message) in graph.messages.iter().enumerate() {
        // Tokens are numbered in the order of the queue, so the initial ones come first.
        let mut token = message.initial;
        for &from in &of_task[message.from] {
            let end = token + message.produce;
            while token < end {
                let receiver = token / message.consume;
                let is_for_next = receiver >= repetitions[message.to];
                let last =
                    if is_for_next { end } else { end.min((receiver + 1) * message.consume) };
                let batch = Batch { message: index, tokens: last - token };
                if is_for_next {
                    for_next.push((from, batch));
                } else {
                    let to = of_task[message.to][receiver as usize];
                    transfers.push((
                        Transfer { from, to, bytes: batch.tokens * message.bytes },
                        Some(batch),
                    ));
                }
                token = last;
            }
        }
    }
    transfers.sort_by_key(|it| it.0.to);
    let (transfers, batches) = transfers.into_iter().unzip();
    Iteration { firings: Firings::new(graph.tasks.len(), order, transfers), batches, for_next }
}
