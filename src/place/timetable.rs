//! A finished schedule: when each firing runs and each message travels, and what follows from that.

use super::hardware::Hardware;
use super::program::{Batch, Program};
use super::search::{Problem, Scheduler, Solution, Span, Time};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric};

/// One firing of a task.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub task: usize,
    /// Counted from 0 among the task's firings.
    pub number: usize,
    pub span: Span,
    pub is_critical: bool,
}

/// One transfer of some tokens.
#[derive(Clone, Debug)]
pub(super) struct Send {
    pub batch: Batch,
    /// The firing that makes the tokens.
    pub from: usize,
    /// The firing that takes them. None if it is in the next iteration.
    pub to: Option<usize>,
    /// The channels that it holds. It is empty if the message stays on one endpoint.
    pub channels: Vec<Channel>,
    pub span: Span,
    pub is_critical: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Timetable {
    /// By task.
    pub endpoints: Vec<Device>,
    /// By firing.
    pub runs: Vec<Run>,
    /// By rising start.
    pub sends: Vec<Send>,
    /// When the last firing ends.
    pub makespan: Time,
}

/// A step of the critical path: an index into the runs or the sends.
#[derive(Clone, Copy)]
enum Step {
    Run(usize),
    Send(usize),
}

impl Timetable {
    /// Schedules a solution. It fails if a message has no route.
    pub fn new(
        fabric: &Fabric,
        program: &Program,
        hardware: &Hardware,
        problem: &Problem<'_>,
        Solution { seats, order, .. }: &Solution,
    ) -> Result<Self> {
        let (firings, iteration) = (problem.firings, &program.iteration);
        let endpoints = Vec::from_iter(seats.iter().map(|it| hardware.endpoints[it.processor]));
        let mut scheduler = Scheduler::new(problem);
        let makespan = scheduler.schedule(seats, order);
        let runs = Vec::from_iter(firings.task_of.iter().enumerate().map(|(firing, &task)| Run {
            task,
            number: firings.of_task[task].partition_point(|&it| it < firing),
            span: scheduler.runs[firing],
            is_critical: false,
        }));
        let within = firings.transfers.iter().zip(&iteration.batches).zip(scheduler.sends.clone());
        let within = within
            .filter_map(|((it, batch), span)| Some(((*batch)?, it.from, Some((it.to, span)))));
        let for_next = iteration.for_next.iter().map(|&(from, batch)| (batch, from, None));
        let mut sends = Vec::new();
        for (batch, from, scheduled) in within.chain(for_next) {
            let message = &program.graph.messages[batch.message];
            let [sender, receiver] = [message.from, message.to].map(|task| seats[task].processor);
            let (path, made) = (problem.machine.path(sender, receiver), runs[from].span.end);
            if sender != receiver && path.channels.is_empty() {
                return Err(no_route(fabric, program, &endpoints, batch).into_verdict());
            }
            // Nothing in this iteration waits for the next one's tokens, so they take what is left.
            let span = match scheduled {
                Some((_, span)) => span,
                None if sender == receiver => Span { start: made, end: made },
                None => scheduler.send(path, batch.tokens * message.bytes, made),
            };
            let channels = path.channels.iter().map(|&it| hardware.channels[it as usize]).collect();
            let to = scheduled.map(|it| it.0);
            sends.push(Send { batch, from, to, channels, span, is_critical: false });
        }
        sends.sort_by_key(|it| (it.span.start, it.span.end, it.batch.message));
        let mut timetable = Self { endpoints, runs, sends, makespan };
        timetable.mark_critical_path();
        Ok(timetable)
    }

    /// When the last firing has ended and the last token has arrived.
    pub fn end(&self) -> Time {
        self.sends.iter().map(|send| send.span.end).fold(self.makespan, Time::max)
    }

    /// The runs by rising start.
    pub fn runs_in_order(&self) -> Vec<&Run> {
        let mut runs: Vec<&Run> = self.runs.iter().collect();
        runs.sort_by_key(|run| (run.span.start, run.span.end));
        runs
    }

    /// Each endpoint that is used, in order, with the time for which it runs tasks.
    pub fn busy_times(&self) -> Vec<(Device, Time)> {
        let mut busy = std::collections::BTreeMap::new();
        for run in &self.runs {
            *busy.entry(self.endpoints[run.task]).or_default() += run.span.end - run.span.start;
        }
        busy.into_iter().collect()
    }

    /// By message: the most tokens that it holds at once. A token takes room from the start of the
    /// firing that makes it to the end of the firing that takes it.
    pub fn buffers(&self, program: &Program) -> Vec<u64> {
        let spans = |task: usize| {
            program.iteration.firings.of_task[task].iter().map(|&firing| self.runs[firing].span)
        };
        let buffers = program.graph.messages.iter().map(|message| {
            let mut takings = spans(message.to).peekable();
            let (mut made, mut taken, mut most) = (message.initial, 0, message.initial);
            for making in spans(message.from) {
                // A firing that takes no time must not free the tokens that it is still waiting for.
                while taken + message.consume <= made
                    && takings.next_if(|it| it.end <= making.start).is_some()
                {
                    taken += message.consume;
                }
                made += message.produce;
                most = most.max(made - taken);
            }
            most
        });
        buffers.collect()
    }

    /// Walks back from the last firing. Each step began when its data was ready, or when another
    /// step let go of its endpoint or of one of its channels.
    fn mark_critical_path(&mut self) {
        let mut by_end: std::collections::HashMap<Time, Vec<Step>> = Default::default();
        for (index, run) in self.runs.iter().enumerate() {
            by_end.entry(run.span.end).or_default().push(Step::Run(index));
        }
        for (index, send) in self.sends.iter().enumerate() {
            by_end.entry(send.span.end).or_default().push(Step::Send(index));
        }
        let mut next = self.runs.iter().rposition(|it| it.span.end == self.makespan).map(Step::Run);
        while let Some(step) = next {
            let (is_critical, start) = match step {
                Step::Run(index) => {
                    let it = &mut self.runs[index];
                    (&mut it.is_critical, it.span.start)
                }
                Step::Send(index) => {
                    let it = &mut self.sends[index];
                    (&mut it.is_critical, it.span.start)
                }
            };
            if std::mem::replace(is_critical, true) {
                break;
            }
            let earlier = by_end.get(&start).into_iter().flatten().copied();
            next = (earlier.clone().find(|&it| self.feeds(it, step)))
                .or_else(|| earlier.clone().find(|&it| self.blocks(it, step)));
        }
    }

    fn feeds(&self, earlier: Step, later: Step) -> bool {
        match (earlier, later) {
            (Step::Run(run), Step::Send(send)) => self.sends[send].from == run,
            (Step::Send(send), Step::Run(run)) => self.sends[send].to == Some(run),
            _ => false,
        }
    }

    fn blocks(&self, earlier: Step, later: Step) -> bool {
        match (earlier, later) {
            (Step::Run(a), Step::Run(b)) => {
                a != b && self.endpoints[self.runs[a].task] == self.endpoints[self.runs[b].task]
            }
            (Step::Send(a), Step::Send(b)) => {
                a != b
                    && self.sends[a].channels.iter().any(|it| self.sends[b].channels.contains(it))
            }
            _ => false,
        }
    }
}

fn no_route(fabric: &Fabric, program: &Program, endpoints: &[Device], batch: Batch) -> Diagnostic {
    let message = &program.graph.messages[batch.message];
    let [from, to] = [message.from, message.to].map(|task| fabric.name(endpoints[task]));
    let name = program.graph.message_name(message);
    Diagnostic::error("no-route", format!("no placement was found in which `{name}` has a route"))
        .at(program.graph.source.excerpt(message.span.clone()), "")
        .note(format!("the best one sends it from `{from}` to `{to}`, and that pair has no route"))
        .help("route that pair, or pin the two tasks to endpoints that have a route")
}
