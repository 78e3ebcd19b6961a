//! The switches' packet counters, added up over as many readings as the caller makes.

mod prometheus;
mod report;
mod switch;

use std::time::{Duration, Instant, SystemTime};

use rustc_hash::FxHashMap;

use super::Health;
use super::diagnosis::device_names;
use super::poll::locate;
use crate::chip::{Quantity, Subject, counter_driver};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric};
use crate::transport::Maintenance;

/// Each quantity with its word, in the order of the table's columns.
const QUANTITIES: [(Quantity, &str); 4] = [
    (Quantity::Packets, "packets"),
    (Quantity::Retries, "retries"),
    (Quantity::Drops, "drops"),
    (Quantity::Errors, "errors"),
];
/// The word for each direction, by whether it is what the port sends.
const DIRECTIONS: [(bool, &str); 2] = [(false, "received"), (true, "sent")];

/// The counters of a fabric's CPS, RXS and Tsi57x switches. It prints as a table.
///
/// Most counters are cleared by reading them, so this keeps the totals. Whatever else reads them
/// takes away counts.
///
/// ```
/// use rioroute::{Counters, Fabric, LiveOptions, Mock, RouteOptions};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let routes = rioroute::route(&fabric, &RouteOptions::default())?;
/// let mut mock = Mock::new(&fabric);
/// rioroute::apply(&rioroute::check(&fabric, routes).accept()?, &mut mock, &LiveOptions::default())?;
///
/// let mut counters = Counters::new(&fabric)?;
/// counters.read(&mut mock)?;
/// mock.send_many("dsp0", "dsp1", 500)?;
/// counters.read(&mut mock)?;
/// let counts = counters.counts();
/// let sent = counts.iter().find(|it| it.port == "left:1" && it.direction == "sent").unwrap();
/// assert_eq!(sent.packets.map(|it| it.total), Some(500));
/// # Ok::<(), rioroute::Error>(())
/// ```
pub struct Counters<'f> {
    /// Whether to take over the counters of an RXS or a Tsi57x that other software has set to count
    /// something else.
    pub takes_over: bool,
    /// How long to wait for another host's lock on a switch whose counters have to be switched on.
    pub lock_wait: Duration,
    fabric: &'f Fabric,
    /// By channel: the counters of the port that it leaves from, in the order of `place`.
    tallies: Vec<[Option<Tally>; 8]>,
    /// By switch and offset: the last value of each counter that a read does not clear.
    last_values: FxHashMap<(Device, u32), u32>,
    /// By switch: how many reads of a counter have gone unanswered.
    lost_reads: Vec<u64>,
    /// The last reading.
    last: Option<Reading<'f>>,
}

/// What one reading found, besides the counts.
struct Reading<'f> {
    health: Health<'f>,
    time: SystemTime,
    /// The switches that should be there, and whose counters could not all be read.
    unread: Vec<Device>,
    problems: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    count: Count,
    /// When it was last read whole.
    read_at: Option<Instant>,
}

/// One quantity in one direction of one port.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Count {
    /// All that has been counted.
    pub total: u64,
    /// The rate between the last two readings. It is none until both have succeeded.
    pub per_second: Option<f64>,
    /// Whether the true total may be higher, because a counter was full or a read of it was lost.
    pub is_lower_bound: bool,
}

/// The counters for one direction of one switch port. A count that the chip lacks is none.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PortCounts {
    /// The ends of the port's link, each as `NAME:PORT`.
    pub ends: [String; 2],
    /// The end that has counted.
    pub port: String,
    /// `received` or `sent`.
    pub direction: &'static str,
    /// Packets of every kind, maintenance included.
    pub packets: Option<Count>,
    /// Retry symbols. A port sends one when it has no room for a packet.
    pub retries: Option<Count>,
    /// Packets that the switch has dropped, on their way in or out by this port.
    pub drops: Option<Count>,
    /// Packet-not-accepted symbols. A port sends one when it detects an error in what it receives.
    pub errors: Option<Count>,
}

impl PortCounts {
    /// In the order of `QUANTITIES`.
    fn all(&self) -> [Option<Count>; 4] {
        [self.packets, self.retries, self.drops, self.errors]
    }
}

/// A subject's place among the tallies of a port.
fn place((quantity, is_sent): Subject) -> usize {
    2 * quantity as usize + usize::from(is_sent)
}

impl<'f> Counters<'f> {
    /// Starts with nothing counted. It fails if no switch of the fabric has known counters.
    pub fn new(fabric: &'f Fabric) -> Result<Self> {
        if fabric.switches().all(|it| counter_driver(fabric, it).is_none()) {
            return Err(Diagnostic::error("no-counters", "no switch of this fabric has counters that rioroute knows")
                .note("RapidIO defines no packet counters; those of the CPS Gen2, RXS and Tsi57x families are known")
                .help("`rioroute status` shows the state of the links of any switch")
                .into_input_error());
        }
        Ok(Self {
            takes_over: false,
            lock_wait: Duration::from_secs(5),
            fabric,
            tallies: vec![[None; 8]; fabric.channel_count()],
            last_values: FxHashMap::default(),
            lost_reads: vec![0; fabric.switch_count()],
            last: None,
        })
    }

    /// Reads every counter once, and adds it to its total. Counters that are off are switched on,
    /// under the switch's host lock. A read that is not answered is not repeated, since it may have
    /// cleared its counter. After an error the totals hold what was read until then.
    pub fn read(&mut self, transport: &mut dyn Maintenance) -> Result<()> {
        let fabric = self.fabric;
        let counting =
            Vec::from_iter(fabric.switches().filter(|&it| counter_driver(fabric, it).is_some()));
        let health = locate(fabric, transport, &counting)?;
        log::info!("Read the counters");
        self.tallies.iter_mut().flatten().flatten().for_each(|it| it.count.per_second = None);
        let empty = health.empty_slots();
        let (mut unread, mut unreached, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        let mut outcome = Ok(());
        for switch in counting.into_iter().filter(|&it| !empty.lacks(it)) {
            let target = health.device(switch).and_then(|it| it.target);
            let (Some(target), Ok(())) = (target, &outcome) else {
                unreached.push(switch);
                continue;
            };
            match self.read_switch(transport, switch, target) {
                Ok(None) => continue,
                Ok(Some(problem)) => problems.push(problem),
                Err(error) if error.transport_error().is_some_and(|it| it.is_fatal()) => {
                    outcome = Err(error)
                }
                Err(error) => problems.extend_from_slice(error.diagnostics()),
            }
            unread.push(switch);
        }
        if !unreached.is_empty() {
            let cause = format!(
                "the counters of {} were not read, because no request reached them",
                device_names(fabric, &unreached)
            );
            problems.push(
                Diagnostic::error("unreached", cause).help("`rioroute status` names the cause"),
            );
        }
        unread.append(&mut unreached);
        self.last = Some(Reading { health, time: SystemTime::now(), unread, problems });
        outcome
    }

    /// Why the last reading lacks some counters. It is empty if all were read.
    pub fn problems(&self) -> &[Diagnostic] {
        self.last.as_ref().map_or(&[], |reading| &reading.problems)
    }

    /// The counts so far, link by link.
    pub fn counts(&self) -> Vec<PortCounts> {
        let mut counts = Vec::new();
        for channel in
            self.fabric.channels().filter(|it| self.tallies[it.index()].iter().any(Option::is_some))
        {
            for (is_sent, direction) in DIRECTIONS {
                let [packets, retries, drops, errors] =
                    QUANTITIES.map(|(quantity, _)| self.count(channel, (quantity, is_sent)));
                let (ends, port) =
                    (self.fabric.end_names(channel), self.fabric.channel_name(channel));
                counts.push(PortCounts { ends, port, direction, packets, retries, drops, errors });
            }
        }
        counts
    }

    fn count(&self, channel: Channel, subject: Subject) -> Option<Count> {
        self.tallies[channel.index()][place(subject)].map(|tally| tally.count)
    }
}
