//! The endpoints that can run a program's tasks, and the routes between them.

use std::collections::{HashMap, HashSet};

use super::limits::{self, require_at_most};
use super::program::{Program, Task};
use super::search::{Machine, Path, Seat};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Channel, Device, Fabric, Outage, Word};
use crate::limits::FAULTS_SHOWN;
use crate::scheme::Routes;

/// A fabric, as far as a program can use it.
#[derive(Clone, Debug)]
pub(super) struct Hardware {
    /// By processor.
    pub endpoints: Vec<Device>,
    /// By the machine's channels, which are only those that some route takes.
    pub channels: Vec<Channel>,
    pub machine: Machine,
}

impl Hardware {
    /// The endpoints whose kind some task has a time for, less those that are `missing`.
    pub fn new(
        fabric: &Fabric,
        routes: &Routes,
        program: &Program,
        missing: &Outage,
    ) -> Result<Self> {
        let wanted: HashSet<&str> =
            program.graph.tasks.iter().flat_map(|it| &it.times).map(|it| it.0.as_str()).collect();
        let is_wanted =
            |it: Device| kind_of(fabric, it).is_some_and(|kind| wanted.contains(&*kind));
        let endpoints =
            Vec::from_iter(fabric.endpoints().filter(|&it| is_wanted(it) && !missing.lacks(it)));
        let (count, firings) = (endpoints.len() as u64, &program.iteration.firings);
        require_at_most(count, limits::PROCESSORS, "endpoints that can run a task")?;
        let trials = count * (firings.count() + firings.transfers.len()) as u64;
        require_at_most(
            trials,
            limits::TRIALS,
            "combinations of a firing or a transfer with an endpoint",
        )?;

        let kinds: Vec<Option<String>> = endpoints.iter().map(|&it| kind_of(fabric, it)).collect();
        let kinds =
            kinds.iter().map(|kind| kinds.iter().take_while(|&it| it != kind).count()).collect();
        let mut channels = ChannelNumbers::default();
        let mut paths = Vec::new();
        for &from in &endpoints {
            for &to in &endpoints {
                let route = Vec::from_iter(routes.to(fabric, to).path(fabric, from));
                paths.push(channels.path(fabric, &route)?);
            }
        }
        let channels = channels.in_order;
        let (processor_count, channel_count) = (endpoints.len(), channels.len());
        Ok(Self {
            endpoints,
            channels,
            machine: Machine { processor_count, kinds, channel_count, paths },
        })
    }

    /// By task: the processors that can run it.
    pub fn seats(&self, fabric: &Fabric, program: &Program) -> Result<Vec<Vec<Seat>>> {
        let kinds: Vec<String> =
            self.endpoints.iter().filter_map(|&it| kind_of(fabric, it)).collect();
        let mut pinned: HashMap<&str, Vec<usize>> = HashMap::new();
        for pin in program.graph.tasks.iter().filter_map(|task| task.pin.as_ref()) {
            if !pinned.contains_key(pin.value.as_str()) {
                pinned.insert(&pin.value, self.processors_named(fabric, program, pin)?);
            }
        }
        let all: Vec<usize> = (0..self.endpoints.len()).collect();
        let seats_of = |task: &Task| -> Vec<Seat> {
            let allowed = task.pin.as_ref().map_or(&all, |pin| &pinned[pin.value.as_str()]);
            let seat = |&processor: &usize| {
                let at = task.times.binary_search_by(|it| it.0.cmp(&kinds[processor])).ok()?;
                Some(Seat { processor, time: task.times[at].1 })
            };
            allowed.iter().filter_map(seat).collect()
        };
        let seats: Vec<Vec<Seat>> = program.graph.tasks.iter().map(seats_of).collect();
        let homeless = program.graph.tasks.iter().zip(&seats).filter(|it| it.1.is_empty());
        let faults = homeless.take(FAULTS_SHOWN).map(|it| no_endpoint(program, it.0));
        Error::unless_empty(ErrorKind::Verdict, faults.collect())?;
        Ok(seats)
    }

    /// The processor of that name, or those on the card in that slot.
    fn processors_named(
        &self,
        fabric: &Fabric,
        program: &Program,
        pin: &Word,
    ) -> Result<Vec<usize>> {
        let named = Outage::none(fabric).with_named(fabric, std::slice::from_ref(&pin.value));
        let place = || program.graph.source.excerpt(pin.span());
        let named = named.map_err(|error| error.map_first(|fault| fault.at(place(), "")))?;
        if !fabric.endpoints().any(|endpoint| named.lacks(endpoint)) {
            return Err(Diagnostic::error(
                "not-an-endpoint",
                format!("no task can run on `{pin}`"),
            )
            .at(place(), "")
            .help("name an endpoint, or a slot whose card has one")
            .into_input_error());
        }
        Ok((0..self.endpoints.len()).filter(|&it| named.lacks(self.endpoints[it])).collect())
    }
}

/// Gives the fabric's channels the numbers that they have in the machine.
#[derive(Default)]
struct ChannelNumbers {
    in_order: Vec<Channel>,
    numbers: HashMap<Channel, u32>,
}

impl ChannelNumbers {
    fn path(&mut self, fabric: &Fabric, route: &[Channel]) -> Result<Path> {
        let mut slowest = None;
        let mut channels = Vec::with_capacity(route.len());
        for &channel in route {
            let rate = fabric.rate(channel).ok_or_else(|| no_rate(fabric, channel))?;
            slowest = Some(slowest.unwrap_or(u32::MAX).min(rate.megabits_per_second()));
            channels.push(*self.numbers.entry(channel).or_insert_with(|| {
                self.in_order.push(channel);
                self.in_order.len() as u32 - 1
            }));
        }
        Ok(Path { channels, megabits_per_second: slowest.unwrap_or(0) })
    }
}

fn kind_of(fabric: &Fabric, endpoint: Device) -> Option<String> {
    fabric.endpoint(endpoint).kind.as_ref().map(|kind| kind.trim().to_lowercase())
}

fn no_rate(fabric: &Fabric, channel: Channel) -> Error {
    let link = fabric.channel_name(channel);
    Diagnostic::error(
        "no-rate",
        format!("the link at `{link}` has no rate, so the time of a message on it is unknown"),
    )
    .at(fabric.declaration(fabric.tail(channel).device), "")
    .help("add a line such as `link_rate = \"4x 5.0 Gbaud\"` to the top of the fabric file")
    .into_input_error()
}

fn no_endpoint(program: &Program, task: &Task) -> Diagnostic {
    let kinds = Vec::from_iter(task.times.iter().map(|it| it.0.as_str())).join("` or `");
    let (place, remedy) = match &task.pin {
        Some(pin) => (format!("`{pin}`, to which it is pinned,"), "pin it elsewhere"),
        None => ("the fabric".to_owned(), "give an endpoint that `kind` in the fabric file"),
    };
    let cause = format!(
        "`{}` needs an endpoint of kind `{kinds}`, and {place} has none that works",
        task.name
    );
    Diagnostic::error("no-endpoint", cause)
        .at(program.graph.source.excerpt(task.name.span()), "")
        .help(format!("{remedy}, or give the task a time on another kind"))
}
