//! Giving each firing and each transfer the earliest time that is still free.

use super::calendar::{Calendar, Span};
use super::problem::{Path, Problem, Seat, Solution, Time, by_falling_rank};

/// A schedule in the making. It is used again for each solution that the search tries.
pub(crate) struct Scheduler<'a> {
    problem: &'a Problem<'a>,
    processors: Calendar,
    channels: Calendar,
    /// By firing.
    pub runs: Vec<Span>,
    /// By transfer. One that stays on its processor has no length.
    pub sends: Vec<Span>,
    /// The inputs of the firing at hand that have to travel.
    travelling: Vec<(Time, usize)>,
}

impl<'a> Scheduler<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let (machine, firings) = (problem.machine, problem.firings);
        let shortest_run = problem.seats.iter().flatten().map(|seat| seat.time).min();
        let fewest_bytes = firings.transfers.iter().map(|it| it.bytes).filter(|&it| it > 0).min();
        let shortest_send = fewest_bytes.map(machine.least_time());
        Self {
            problem,
            processors: Calendar::new(machine.processor_count, shortest_run.unwrap_or(0)),
            channels: Calendar::new(machine.channel_count, shortest_send.unwrap_or(0)),
            runs: vec![Span::default(); firings.count()],
            sends: vec![Span::default(); firings.transfers.len()],
            travelling: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.processors.clear();
        self.channels.clear();
    }

    /// Schedules the firings in that order, and returns the makespan.
    pub fn schedule(&mut self, seats: &[Seat], order: &[usize]) -> Time {
        self.clear();
        order.iter().map(|&firing| self.add(firing, seats).end).max().unwrap_or(0)
    }

    /// Schedules tasks that have their seats, the most urgent firing first.
    pub fn solve(&mut self, seats: Vec<Seat>) -> Solution {
        let order = by_falling_rank(&self.problem.ranks_with(&seats));
        Solution { makespan: self.schedule(&seats, &order), seats, order }
    }

    /// Books a firing and its inputs. The firings that it depends on are booked already.
    pub fn add(&mut self, firing: usize, seats: &[Seat]) -> Span {
        let run = self.gather(firing, seats);
        self.processors.book(seats[self.problem.firings.task_of[firing]].processor, run);
        self.runs[firing] = run;
        run
    }

    /// When a firing would end if it were added now.
    pub fn try_out(&mut self, firing: usize, seats: &[Seat]) -> Time {
        self.channels.begin_trial();
        let run = self.gather(firing, seats);
        self.channels.cancel_trial();
        run.end
    }

    /// Books every channel of a route for some bytes.
    pub fn send(&mut self, path: &Path, bytes: u64, ready: Time) -> Span {
        self.channels.book_together(&path.channels, ready, path.time_for(bytes))
    }

    /// Books the inputs of a firing, the first ready first, and finds the time when it can run.
    fn gather(&mut self, firing: usize, seats: &[Seat]) -> Span {
        let Problem { firings, machine, .. } = *self.problem;
        let seat = seats[firings.task_of[firing]];
        let sender = |index: usize| seats[firings.task_of[firings.transfers[index].from]].processor;
        let mut ready = 0;
        self.travelling.clear();
        for index in firings.inputs(firing) {
            let made = self.runs[firings.transfers[index].from].end;
            if sender(index) == seat.processor {
                self.sends[index] = Span { start: made, end: made };
                ready = ready.max(made);
            } else {
                self.travelling.push((made, index));
            }
        }
        self.travelling.sort_unstable();
        for position in 0..self.travelling.len() {
            let (made, index) = self.travelling[position];
            let path = machine.path(sender(index), seat.processor);
            self.sends[index] = self.send(path, firings.transfers[index].bytes, made);
            ready = ready.max(self.sends[index].end);
        }
        let start = self.processors.earliest(seat.processor, ready, seat.time);
        Span { start, end: start + seat.time }
    }
}
