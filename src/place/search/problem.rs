//! What the search works on: firings, transfers and processors, all by index.

use std::ops::Range;

/// A time in picoseconds. Whole numbers give the same schedule on every architecture.
pub(crate) type Time = u64;

/// What a transfer takes between processors that have no route. The search moves away from it as
/// from any other delay, and a schedule that still has such a transfer is refused.
const NO_ROUTE: Time = 1 << 46;

/// Data that one firing must have from another before it starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub from: usize,
    pub to: usize,
    pub bytes: u64,
}

/// The way from one processor to another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Path {
    /// The channels of the route. It is empty if there is no route.
    pub channels: Vec<u32>,
    /// The rate of the slowest channel, after the line code.
    pub megabits_per_second: u32,
}

impl Path {
    pub fn time_for(&self, bytes: u64) -> Time {
        if self.channels.is_empty() {
            return NO_ROUTE;
        }
        (bytes * 8_000_000).div_ceil(self.megabits_per_second.into())
    }
}

/// The firings of one iteration. Each comes after all that it depends on.
#[derive(Clone, Debug)]
pub(crate) struct Firings {
    /// By firing.
    pub task_of: Vec<usize>,
    /// By task: its firings, in order.
    pub of_task: Vec<Vec<usize>>,
    /// Sorted by the firing that they lead to.
    pub transfers: Vec<Transfer>,
    first_inputs: Vec<usize>,
    outputs: Vec<Vec<usize>>,
}

impl Firings {
    pub fn new(task_count: usize, task_of: Vec<usize>, transfers: Vec<Transfer>) -> Self {
        let of_task = Self::by_task(task_count, &task_of);
        let mut outputs = vec![Vec::new(); task_of.len()];
        transfers.iter().enumerate().for_each(|(index, it)| outputs[it.from].push(index));
        let first_input = |firing: usize| transfers.partition_point(|it| it.to < firing);
        let first_inputs = (0..=task_of.len()).map(first_input).collect();
        Self { task_of, of_task, transfers, first_inputs, outputs }
    }

    /// Each task's firings, given each firing's task.
    pub fn by_task(task_count: usize, task_of: &[usize]) -> Vec<Vec<usize>> {
        let mut of_task = vec![Vec::new(); task_count];
        task_of.iter().enumerate().for_each(|(firing, &task)| of_task[task].push(firing));
        of_task
    }

    pub fn count(&self) -> usize {
        self.task_of.len()
    }

    /// The transfers that a firing waits for.
    pub fn inputs(&self, firing: usize) -> Range<usize> {
        self.first_inputs[firing]..self.first_inputs[firing + 1]
    }

    /// The transfers that wait for a firing.
    pub fn outputs(&self, firing: usize) -> &[usize] {
        &self.outputs[firing]
    }

    /// By firing: the longest chain of times from its start to the end of the iteration.
    pub fn ranks(
        &self,
        task_time: impl Fn(usize) -> Time,
        transfer_time: impl Fn(&Transfer) -> Time,
    ) -> Vec<Time> {
        let mut ranks = vec![0; self.count()];
        for firing in (0..self.count()).rev() {
            let transfers = self.outputs(firing).iter().map(|&index| &self.transfers[index]);
            let after = transfers.map(|it| transfer_time(it) + ranks[it.to]).max();
            ranks[firing] = task_time(self.task_of[firing]) + after.unwrap_or(0);
        }
        ranks
    }
}

/// The firings from the highest rank down. The sort is stable, so a tie breaks no dependency.
pub(crate) fn by_falling_rank(ranks: &[Time]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..ranks.len()).collect();
    order.sort_by_key(|&firing| std::cmp::Reverse(ranks[firing]));
    order
}

/// The endpoints that can run tasks, and the routes between them.
#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub processor_count: usize,
    /// By processor: a number below `processor_count`, which is the same for those of one kind.
    pub kinds: Vec<usize>,
    pub channel_count: usize,
    /// By sender, and then by receiver.
    pub paths: Vec<Path>,
}

impl Machine {
    pub fn path(&self, from: usize, to: usize) -> &Path {
        &self.paths[from * self.processor_count + to]
    }

    /// The least time in which any route carries that many bytes.
    pub fn least_time(&self) -> impl Fn(u64) -> Time {
        let fastest = self.paths.iter().max_by_key(|path| path.megabits_per_second);
        move |bytes| fastest.map_or(0, |path| path.time_for(bytes))
    }

    /// The routes between different processors of a set.
    pub fn paths_among<'a>(&'a self, set: &'a [usize]) -> impl Iterator<Item = &'a Path> {
        let pairs = set.iter().flat_map(move |&from| set.iter().map(move |&to| (from, to)));
        pairs.map(|(from, to)| self.path(from, to)).filter(|path| !path.channels.is_empty())
    }
}

/// A processor that can run a task, and the time that one firing takes there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Seat {
    pub processor: usize,
    pub time: Time,
}

/// An iteration to schedule on some of a machine's processors.
#[derive(Clone, Debug)]
pub(crate) struct Problem<'a> {
    pub firings: &'a Firings,
    pub machine: &'a Machine,
    /// By task: where it can run, by rising processor. No list is empty.
    pub seats: Vec<Vec<Seat>>,
}

impl Problem<'_> {
    /// The same problem on fewer processors. None if a task could then run nowhere.
    pub fn limited_to(&self, is_allowed: &[bool]) -> Option<Self> {
        let limit = |seats: &Vec<Seat>| {
            let left = Vec::from_iter(seats.iter().copied().filter(|it| is_allowed[it.processor]));
            (!left.is_empty()).then_some(left)
        };
        let seats = self.seats.iter().map(limit).collect::<Option<_>>()?;
        Some(Self { firings: self.firings, machine: self.machine, seats })
    }

    /// The processors on which some task can run.
    pub fn processors(&self) -> Vec<usize> {
        let mut is_useful = vec![false; self.machine.processor_count];
        self.seats.iter().flatten().for_each(|seat| is_useful[seat.processor] = true);
        (0..is_useful.len()).filter(|&it| is_useful[it]).collect()
    }

    pub fn seat(&self, task: usize, processor: usize) -> Option<Seat> {
        let seats = &self.seats[task];
        seats.binary_search_by_key(&processor, |it| it.processor).ok().map(|at| seats[at])
    }

    /// The route that a transfer takes, given each task's seat. None if it stays on one processor.
    pub fn path_of(&self, transfer: &Transfer, seats: &[Seat]) -> Option<&Path> {
        let [from, to] =
            [transfer.from, transfer.to].map(|it| seats[self.firings.task_of[it]].processor);
        (from != to).then(|| self.machine.path(from, to))
    }

    /// A transfer between processors that have no route, if those seats need one.
    pub fn unrouted_transfer(&self, seats: &[Seat]) -> Option<&Transfer> {
        let lacks_route =
            |it: &&Transfer| self.path_of(it, seats).is_some_and(|path| path.channels.is_empty());
        self.firings.transfers.iter().find(lacks_route)
    }

    /// The ranks of the firings once each task has its seat.
    pub fn ranks_with(&self, seats: &[Seat]) -> Vec<Time> {
        let time =
            |it: &Transfer| self.path_of(it, seats).map_or(0, |path| path.time_for(it.bytes));
        self.firings.ranks(|task| seats[task].time, time)
    }

    /// The firings and transfers, which is about what one schedule costs in steps.
    pub fn size(&self) -> u64 {
        (self.firings.count() + self.firings.transfers.len()) as u64
    }
}

/// All that decides a schedule.
#[derive(Clone, Debug)]
pub(crate) struct Solution {
    /// By task.
    pub seats: Vec<Seat>,
    /// The order in which the firings get their times. Each comes after those that it depends on.
    pub order: Vec<usize>,
    pub makespan: Time,
}

impl Solution {
    /// The processors that run a task, in order.
    pub fn processors(&self) -> Vec<usize> {
        let mut processors: Vec<usize> = self.seats.iter().map(|seat| seat.processor).collect();
        processors.sort_unstable();
        processors.dedup();
        processors
    }
}
