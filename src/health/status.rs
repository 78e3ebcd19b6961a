//! The state of every described link, as `rioroute status` reports it.

use std::fmt;

use serde_json::{Value, json};

use super::diagnosis::{device_names, slow_links};
use super::poll::Polled;
use super::{Crossing, Diagnosis, Health, LinkState, Poller};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, End, LinkRate, ShutLink};
use crate::plan::PlanOptions;
use crate::scheme::Admissible;
use crate::text::{counted, in_columns};
use crate::transport::Maintenance;

/// How many links are listed below a diagnosis, unless all are asked for.
const FAULTY_LINKS_SHOWN: usize = 4;

/// What [`status`] found. It prints as the diagnosis and a table of all links.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// Every described link, in the order of [`Fabric::list_links`](crate::Fabric::list_links).
    /// The links that the description shuts come last.
    pub links: Vec<LinkStatus>,
    /// What is wrong, if anything is.
    pub diagnosis: Diagnosis,
    /// Whether every entry that a planned route takes was read. Otherwise only a sample was.
    pub has_read_all_routes: bool,
    /// The switches whose tables cannot be read without a write, and so were not.
    pub unread_tables: Vec<String>,
    /// What is no fault, but worth knowing.
    pub warnings: Vec<Diagnostic>,
}

/// One link of a [`Status`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkStatus {
    /// Its ends, each as `NAME:PORT`.
    pub ends: [String; 2],
    /// Whether it works.
    pub state: LinkState,
    /// The lanes that it has trained to, if it has trained.
    pub lanes: Option<u32>,
    /// The speed of one lane, if the device at either end tells it.
    pub megabaud: Option<u32>,
    /// The rate that the description gives it.
    pub described: Option<LinkRate>,
    /// What is wrong with it, such as `hub:1 has Port Error set`.
    pub faults: Vec<String>,
}

/// Reads the state of every link, and explains what is wrong. It writes nothing and takes no lock,
/// so it can run beside anything else. Of `options` it uses the parts that are absent or avoided.
///
/// A dead part is a result. It fails only if the transport does, or the host's own registers.
///
/// ```
/// use rioroute::{Fabric, LiveOptions, Mock, PlanOptions, RouteOptions};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let routes = rioroute::route(&fabric, &RouteOptions::default())?;
/// let scheme = rioroute::check(&fabric, routes).accept()?;
/// let mut mock = Mock::new(&fabric);
/// rioroute::apply(&scheme, &mut mock, &LiveOptions::default())?;
///
/// mock.reset("left")?;
/// let status = rioroute::status(&scheme, &mut mock, &PlanOptions::default())?;
/// assert_eq!(status.diagnosis.causes[0].message, "left was reset");
/// # Ok::<(), rioroute::Error>(())
/// ```
pub fn status(
    scheme: &Admissible<'_>,
    transport: &mut dyn Maintenance,
    options: &PlanOptions,
) -> Result<Status> {
    Ok(Status::of(&Poller::new(scheme, options)?.poll(transport)?))
}

impl LinkStatus {
    fn of(health: &Health<'_>, link: Channel, state: LinkState) -> Self {
        let fabric = health.fabric;
        let (lanes, megabaud, described) =
            (health.lanes(link), health.speeds[link.link()], fabric.rate(link));
        let mut faults = Vec::new();
        if !matches!(state, LinkState::Empty | LinkState::Shut) {
            for end in [link, link.reverse()] {
                let (name, far) = (fabric.channel_name(end), fabric.head(end).device);
                let condition = health.ports[end.index()].and_then(|port| port.condition());
                faults.extend(condition.map(|it| format!("{name} {}", it.predicate())));
                faults.extend(match health.crossings[end.index()] {
                    Crossing::Silent => Some(format!("{} does not answer", fabric.name(far))),
                    Crossing::Miswired(_) => Some(format!("{name} leads to the wrong port")),
                    Crossing::Untried | Crossing::Answered => None,
                });
            }
        }
        let is_below = |found: Option<u32>, expected: u32| found.is_some_and(|it| it < expected);
        if let Some(rate) = described
            && (is_below(lanes, rate.lanes) || is_below(megabaud, rate.megabaud))
        {
            faults.push("it is slower than described".to_owned());
        }
        Self { ends: fabric.end_names(link), state, lanes, megabaud, described, faults }
    }

    fn row(&self) -> [String; 5] {
        let trained = match (self.lanes, self.megabaud) {
            (Some(lanes), Some(megabaud)) => LinkRate { lanes, megabaud }.to_string(),
            (Some(lanes), None) => format!("{lanes}x"),
            (None, _) => "-".to_owned(),
        };
        let described = self.described.map_or("-".to_owned(), |rate| rate.to_string());
        [self.ends.join(" - "), self.state.to_string(), trained, described, self.faults.join("; ")]
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "ends": &self.ends[..],
            "state": self.state.to_string(),
            "lanes": self.lanes,
            "megabaud": self.megabaud,
            "described_lanes": self.described.map(LinkRate::lanes),
            "described_megabaud": self.described.map(LinkRate::megabaud),
            "faults": self.faults,
        })
    }
}

impl Status {
    pub(crate) fn of(Polled { health, diagnosis, coverage }: &Polled<'_>) -> Self {
        let (fabric, states) = (health.fabric, health.link_states());
        let shut = |link: &ShutLink| LinkStatus {
            ends: link.ends.map(|End { device, port }| format!("{}:{port}", fabric.name(device))),
            state: LinkState::Shut,
            lanes: None,
            megabaud: None,
            described: link.rate,
            faults: Vec::new(),
        };
        let links = fabric.links().map(|link| LinkStatus::of(health, link, states[link.link()]));
        let (slow, mut warnings) = slow_links(health);
        let mut diagnosis = diagnosis.clone();
        diagnosis.causes.extend(slow);
        let is_unasked = |&it: &Device| {
            health.is_never_asked[it.index()]
                && fabric.endpoint(it).configure
                && health.device(it).is_none()
                && !health.left_out.lacks(it)
        };
        let unasked: Vec<Device> = fabric.endpoints().filter(is_unasked).collect();
        if !unasked.is_empty() {
            let cause = format!(
                "no planned route leads from the host to {}",
                device_names(fabric, &unasked)
            );
            let remedy = "this is no fault, but only the ports that lead there were read; `rioroute verify` reads every endpoint";
            warnings.push(Diagnostic::warning("not-read", cause).help(remedy));
        }
        Self {
            links: links.chain(fabric.shut_links.iter().map(shut)).collect(),
            diagnosis,
            has_read_all_routes: coverage.is_whole && coverage.unread.is_empty(),
            unread_tables: coverage.unread.iter().map(|&it| fabric.name(it).to_owned()).collect(),
            warnings,
        }
    }

    /// Whether all is well. An empty optional slot is no fault, nor is a link that is shut.
    pub fn is_healthy(&self) -> bool {
        self.diagnosis.causes.is_empty() && self.links.iter().all(|link| !link.state.is_fault())
    }

    /// `68 links: 66 up, 1 down, 1 unknown`
    fn tally(&self) -> String {
        let counts = LinkState::ALL.into_iter().filter_map(|state| {
            let count = self.links.iter().filter(|link| link.state == state).count();
            (count > 0).then(|| format!("{count} {state}"))
        });
        format!("{}: {}", counted(self.links.len(), "link"), Vec::from_iter(counts).join(", "))
    }

    /// Writes the table of links. Unless it `shows_all`, an unhealthy fabric gets only a few rows.
    pub(crate) fn write_links(&self, out: &mut fmt::Formatter<'_>, shows_all: bool) -> fmt::Result {
        let mut links: Vec<&LinkStatus> = self.links.iter().collect();
        if self.is_healthy() {
            writeln!(out, "the fabric is healthy")?;
        } else if !shows_all {
            let is_unknown = |it: &&LinkStatus| it.state == LinkState::Unknown;
            let faulty = self.links.iter().filter(|it| !it.faults.is_empty());
            links = faulty
                .chain(self.links.iter().filter(is_unknown))
                .take(FAULTY_LINKS_SHOWN)
                .collect();
        }
        writeln!(out)?;
        if !links.is_empty() {
            let head = ["link", "state", "trained", "described", ""].map(String::from);
            let rows: Vec<[String; 5]> =
                [head].into_iter().chain(links.iter().map(|it| it.row())).collect();
            in_columns(&rows).try_for_each(|line| writeln!(out, "{line}"))?;
        }
        let rest = if links.len() < self.links.len() { " --all lists them all." } else { "" };
        writeln!(out, "{}.{rest}", self.tally())?;
        if self.has_read_all_routes || !(self.is_healthy() || self.diagnosis.is_cost_unsure()) {
            return Ok(());
        }
        match self.unread_tables.len() {
            0 => write!(out, "Only a sample of the routes was read")?,
            count => write!(
                out,
                "The tables of {} cannot be read without a write",
                counted(count, "switch")
            )?,
        }
        writeln!(out, "; `rioroute verify` reads every entry.")
    }

    pub(crate) fn to_json(&self) -> Value {
        let mut object = self.diagnosis.to_json();
        object["healthy"] = self.is_healthy().into();
        object["links"] = self.links.iter().map(LinkStatus::to_json).collect();
        object["all_routes_read"] = self.has_read_all_routes.into();
        object["unread_tables"] = self.unread_tables.clone().into();
        object["warnings"] = self.warnings.iter().map(Diagnostic::message).collect();
        object
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnosis.write(out, true)?;
        self.write_links(out, true)
    }
}
