//! A program as a synchronous dataflow graph (Lee and Messerschmitt, 1987).

mod balance;
mod deadlock;
mod execution;
mod file;
mod unfold;

use std::ops::Range;
use std::path::Path;

use super::search::Time;
use crate::error::Result;
use crate::fabric::Word;
use crate::text::Source;

pub(super) use unfold::{Batch, Iteration};

/// A dataflow program whose rates are consistent and which cannot deadlock.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) graph: Graph,
    /// By task: how often it fires in one iteration.
    pub(super) repetitions: Vec<u64>,
    pub(super) iteration: Iteration,
}

/// What the file says.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    pub source: Source,
    /// Sorted by name.
    pub tasks: Vec<Task>,
    /// In the order of the file.
    pub messages: Vec<Message>,
}

#[derive(Clone, Debug)]
pub(super) struct Task {
    pub name: Word,
    /// Each kind of endpoint that can run it, in lower case, and the time of one firing there.
    pub times: Vec<(String, Time)>,
    /// The endpoint or slot that it must run on.
    pub pin: Option<Word>,
}

/// A queue of tokens from one task to another.
#[derive(Clone, Debug)]
pub(super) struct Message {
    pub from: usize,
    pub to: usize,
    /// The size of one token.
    pub bytes: u64,
    /// The tokens that each firing of `from` adds.
    pub produce: u64,
    /// The tokens that each firing of `to` takes.
    pub consume: u64,
    /// The tokens that are there before the first firing.
    pub initial: u64,
    pub span: Range<usize>,
}

impl Program {
    /// Reads a program file; `-` is standard input. A malformed file is an input error. A program
    /// that deadlocks, or whose rates are inconsistent, is a negative verdict.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_source(Source::read(path.as_ref())?)
    }

    /// As [`load`](Self::load), from text. Diagnostics call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Self::from_source(Source::new(name, text))
    }

    /// Each task's name, and how often it fires in one iteration.
    pub fn repetitions(&self) -> impl Iterator<Item = (&str, u64)> {
        self.repetitions.iter().enumerate().map(|(task, &count)| (self.graph.name(task), count))
    }

    fn from_source(source: Source) -> Result<Self> {
        let graph = file::read(source)?;
        let repetitions = balance::repetitions(&graph)?;
        unfold::require_small_enough(&graph, &repetitions)?;
        let order = deadlock::firing_order(&graph, &repetitions)?;
        let iteration = unfold::unfold(&graph, &repetitions, order);
        Ok(Self { graph, repetitions, iteration })
    }
}

impl Graph {
    pub fn name(&self, task: usize) -> &str {
        &self.tasks[task].name.value
    }

    /// `adc -> fft`
    pub fn message_name(&self, message: &Message) -> String {
        format!("{} -> {}", self.name(message.from), self.name(message.to))
    }
}
