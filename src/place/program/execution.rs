//! Firing tasks with no regard to time, for as long as their tokens last.

use std::collections::VecDeque;

use super::Message;

/// One iteration of a graph, as far as it has got.
pub(super) struct Execution<'a> {
    messages: &'a [Message],
    /// By message.
    tokens: Vec<u64>,
    /// By task: the messages that it takes tokens from, and those that it adds to.
    inputs: Vec<Vec<usize>>,
    outputs: Vec<Vec<usize>>,
    /// By task: how many of its inputs have too few tokens.
    starved_inputs: Vec<usize>,
    /// By task.
    firings_left: Vec<u64>,
    /// The tasks that may have become able to fire.
    pending: VecDeque<usize>,
    /// The task of each firing so far.
    pub order: Vec<usize>,
}

impl<'a> Execution<'a> {
    pub fn new(messages: &'a [Message], repetitions: &[u64]) -> Self {
        let count = repetitions.len();
        let (mut inputs, mut outputs) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for (index, message) in messages.iter().enumerate() {
            inputs[message.to].push(index);
            outputs[message.from].push(index);
        }
        let mut execution = Self {
            messages,
            tokens: vec![0; messages.len()],
            starved_inputs: inputs.iter().map(Vec::len).collect(),
            inputs,
            outputs,
            firings_left: repetitions.to_vec(),
            pending: (0..count).collect(),
            order: Vec::new(),
        };
        messages.iter().enumerate().for_each(|(index, it)| execution.add_tokens(index, it.initial));
        execution
    }

    pub fn add_tokens(&mut self, message: usize, count: u64) {
        let was_starved = self.is_starved(message);
        self.tokens[message] += count;
        if was_starved && !self.is_starved(message) {
            let task = self.messages[message].to;
            self.starved_inputs[task] -= 1;
            self.pending.push_back(task);
        }
    }

    /// Fires all that can fire. Returns a task that has firings left, if there is one.
    pub fn run(&mut self) -> Option<usize> {
        while let Some(task) = self.pending.pop_front() {
            while self.starved_inputs[task] == 0 && self.firings_left[task] > 0 {
                self.fire(task);
            }
        }
        self.firings_left.iter().position(|&left| left > 0)
    }

    /// A message that a task is waiting for.
    pub fn starved_input(&self, task: usize) -> Option<usize> {
        self.inputs[task].iter().copied().find(|&message| self.is_starved(message))
    }

    fn is_starved(&self, message: usize) -> bool {
        self.tokens[message] < self.messages[message].consume
    }

    fn fire(&mut self, task: usize) {
        self.firings_left[task] -= 1;
        self.order.push(task);
        for &message in &self.inputs[task] {
            self.tokens[message] -= self.messages[message].consume;
            self.starved_inputs[task] += usize::from(self.is_starved(message));
        }
        for position in 0..self.outputs[task].len() {
            let message = self.outputs[task][position];
            self.add_tokens(message, self.messages[message].produce);
        }
    }
}
