//! The result of placing a program, as the library's callers see it.

use serde::Serialize;

use super::cheapest::{Choice, Offer};
use super::hardware::Hardware;
use super::microseconds;
use super::program::Program;
use super::search::Time;
use super::timetable::Timetable;
use crate::fabric::{Device, Fabric};
use crate::scheme::Routes;

/// A program's tasks on endpoints, with the schedule of one iteration. `Display` prints it for
/// people, and it serialises as the object of `place --json`.
#[derive(Clone, Debug)]
pub struct Placement<'a> {
    pub(super) fabric: &'a Fabric,
    pub(super) routes: Routes,
    pub(super) program: &'a Program,
    pub(super) timetable: Timetable,
    pub(super) lower_bound: Time,
    pub(super) deadline: Option<Time>,
    pub(super) trade: Option<Trade>,
}

/// What became of a deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DeadlineVerdict {
    /// The schedule ends in time.
    Met,
    /// The search found no schedule that ends in time, though one may exist.
    NotMet,
    /// The deadline is below the lower bound, so no schedule can meet it.
    Impossible,
}

/// One firing of a task.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PlacedTask<'a> {
    /// The name of the task.
    pub name: &'a str,
    /// Which of the task's firings it is, counted from 0.
    pub firing: usize,
    /// The endpoint that runs it.
    pub endpoint: &'a str,
    /// When it starts.
    pub start_us: f64,
    /// When it ends.
    pub end_us: f64,
    /// Whether it is on the critical path.
    pub critical: bool,
}

/// The tokens of a message that one firing sends to another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PlacedMessage<'a> {
    /// The task that sends them.
    pub from: &'a str,
    /// The task that takes them.
    pub to: &'a str,
    /// The firing that sends them.
    pub from_firing: usize,
    /// The firing that takes them. None if it is in the next iteration.
    pub to_firing: Option<usize>,
    /// The size of all the tokens together.
    pub bytes: u64,
    /// The channels that it holds, each as the `NAME:PORT` that it leaves from. There are none
    /// if both tasks are on one endpoint.
    pub channels: Vec<String>,
    /// When it starts.
    pub start_us: f64,
    /// When it has arrived.
    pub end_us: f64,
    /// Whether it is on the critical path.
    pub critical: bool,
}

/// The trade between cost and makespan that `--cheapest` has found.
#[derive(Clone, Debug)]
pub(super) struct Trade {
    /// Each set is dearer and faster than the one before it. The time is its makespan.
    pub sets: Vec<(Vec<Device>, Time)>,
    /// No cheaper set than the chosen one can meet the deadline.
    pub is_proven: bool,
}

impl Trade {
    pub fn new(choice: &Choice, hardware: &Hardware) -> Self {
        let set = |Offer { solution, .. }: &Offer| {
            let endpoints = solution.processors().into_iter().map(|it| hardware.endpoints[it]);
            (endpoints.collect(), solution.makespan)
        };
        Self { sets: choice.offers.iter().map(set).collect(), is_proven: choice.is_proven }
    }
}

impl<'a> Placement<'a> {
    /// When the last firing of the iteration ends.
    pub fn makespan_us(&self) -> f64 {
        microseconds(self.timetable.makespan)
    }

    /// A makespan that no schedule on this fabric can beat.
    pub fn lower_bound_us(&self) -> f64 {
        microseconds(self.lower_bound)
    }

    /// The sum of the `cost` of the endpoints that run a task.
    pub fn cost(&self) -> f64 {
        self.cost_of(&Vec::from_iter(self.timetable.busy_times().into_iter().map(|it| it.0)))
    }

    /// Whether the deadline is met, if one was given.
    pub fn deadline_verdict(&self) -> Option<DeadlineVerdict> {
        Some(match self.deadline? {
            deadline if self.timetable.makespan <= deadline => DeadlineVerdict::Met,
            deadline if self.lower_bound <= deadline => DeadlineVerdict::NotMet,
            _ => DeadlineVerdict::Impossible,
        })
    }

    /// The routes that the schedule was made for.
    pub fn routes(&self) -> &Routes {
        &self.routes
    }

    /// Every firing, by rising start. All firings of a task are on one endpoint.
    pub fn tasks(&self) -> Vec<PlacedTask<'a>> {
        let tasks = self.timetable.runs_in_order().into_iter().map(|run| PlacedTask {
            name: self.program.graph.name(run.task),
            firing: run.number,
            endpoint: self.fabric.name(self.timetable.endpoints[run.task]),
            start_us: microseconds(run.span.start),
            end_us: microseconds(run.span.end),
            critical: run.is_critical,
        });
        tasks.collect()
    }

    /// Every transfer, by rising start.
    pub fn messages(&self) -> Vec<PlacedMessage<'a>> {
        let (graph, runs) = (&self.program.graph, &self.timetable.runs);
        let messages = self.timetable.sends.iter().map(|send| {
            let message = &graph.messages[send.batch.message];
            PlacedMessage {
                from: graph.name(message.from),
                to: graph.name(message.to),
                from_firing: runs[send.from].number,
                to_firing: send.to.map(|firing| runs[firing].number),
                bytes: send.batch.tokens * message.bytes,
                channels: send.channels.iter().map(|&it| self.fabric.channel_name(it)).collect(),
                start_us: microseconds(send.span.start),
                end_us: microseconds(send.span.end),
                critical: send.is_critical,
            }
        });
        messages.collect()
    }

    pub(super) fn cost_of(&self, endpoints: &[Device]) -> f64 {
        endpoints.iter().map(|&endpoint| self.fabric.endpoint(endpoint).cost).sum()
    }
}
