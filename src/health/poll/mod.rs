//! Reading a running fabric with no lock and no write.
//!
//! Nothing can be borrowed, so a request goes only where the tables lead it. The poller follows each
//! ID from the host, hop by hop, and reads every device that it comes to.

mod blind;
mod devices;
mod registers;
mod sample;
mod superseded;
mod ways;

use rustc_hash::FxHashMap;

use super::diagnosis::{self, Diagnosis};
use super::traffic::Tables;
use super::{Crossing, Health};
use crate::chip::{Chip, Image, Network};
use crate::error::{Error, Result};
use crate::fabric::{Channel, Device, Fabric, Outage, PortSet};
use crate::plan::{Goal, PlanOptions};
use crate::reach::Wire;
use crate::scheme::{Admissible, Routes};
use crate::transport::Maintenance;

pub(crate) use sample::Coverage;

/// Reads one fabric, as often as it is asked to. It keeps nothing from one round to the next.
pub(crate) struct Poller<'f> {
    fabric: &'f Fabric,
    routes: &'f Routes,
    planned: Goal<'f>,
    absent: Outage,
    /// The poller for the routes of version 0.1.0, if they differ from the planned ones.
    superseded: Option<Box<Self>>,
}

/// What one round has found.
pub(crate) struct Polled<'f> {
    pub health: Health<'f>,
    pub diagnosis: Diagnosis,
    pub coverage: Coverage,
}

impl<'f> Poller<'f> {
    /// Compiles the planned tables. It touches no hardware.
    pub fn new(scheme: &'f Admissible<'_>, options: &PlanOptions) -> Result<Self> {
        let fabric = scheme.fabric();
        let absent = Outage::named(fabric, &options.without)?;
        let (routes, planned) = (scheme.routes(), Goal::new(scheme, options)?);
        Self { fabric, routes, planned, absent, superseded: None }.with_superseded(options)
    }

    fn poll_as_planned(&self, transport: &mut dyn Maintenance) -> Result<Polled<'f>> {
        let (fabric, planned) = (self.fabric, self.planned.network());
        let mut health = Health::nothing(fabric, self.absent.clone(), self.planned.outage.clone());
        for endpoint in fabric.endpoints().filter(|&it| it != fabric.host) {
            let last = planned.path(fabric.host_channel(), fabric.id(endpoint)).last();
            let has_no_way = last.is_none_or(|it| fabric.head(it).device != endpoint);
            health.is_never_asked[endpoint.index()] |= has_no_way;
        }
        let mut round = Round::begin(health, Some(planned), transport)?;
        round.find_devices(&Vec::from_iter(fabric.devices()));
        round.read_speeds();
        let routes = round.routes_in_use(self.routes);
        let coverage = round.sample_tables(routes);
        round.fatal.take().map_or(Ok(()), Err)?;
        let diagnosis = diagnosis::diagnose(&round.health, Some(routes), &round);
        Ok(Polled { health: round.health, diagnosis, coverage })
    }
}

/// Reads a fabric only until the `wanted` devices have answered, which needs no planned routes.
pub(crate) fn locate<'f>(
    fabric: &'f Fabric,
    transport: &mut dyn Maintenance,
    wanted: &[Device],
) -> Result<Health<'f>> {
    let health = Health::nothing(fabric, Outage::none(fabric), Outage::none(fabric));
    let mut round = Round::begin(health, None, transport)?;
    round.find_devices(wanted);
    round.fatal.map_or(Ok(round.health), Err)
}

/// One look at a fabric.
struct Round<'f, 'r> {
    fabric: &'f Fabric,
    wire: Wire<'r>,
    /// The tables that the switches should hold, which say where to expect a request that crosses a
    /// switch whose own tables cannot be read.
    planned: Option<Network<'r>>,
    health: Health<'f>,
    /// The device that has each tag.
    owners: FxHashMap<u32, Device>,
    /// By switch.
    chips: Vec<Chip>,
    /// By switch: the entries that have been read. It is none if its tables cannot be read.
    images: Vec<Option<Image>>,
    /// By input and ID: where a request through a switch with unread tables came out, if anywhere.
    probed: FxHashMap<(Channel, u16), Option<Channel>>,
    /// By device: whether it is looked for. Any other is read only if it is on the way.
    is_wanted: Vec<bool>,
    /// By channel: whether a request has been sent over it.
    is_asked: Vec<bool>,
    /// Whether a part has been seen that would lose a packet.
    has_seen_trouble: bool,
    reads: usize,
    /// After this many reads, only the entries that a request needs are read.
    allowed_reads: usize,
    /// The failure after which no access is made.
    fatal: Option<Error>,
}

impl<'f, 'r> Round<'f, 'r> {
    /// Reads the host.
    fn begin(
        health: Health<'f>,
        planned: Option<Network<'r>>,
        transport: &'r mut dyn Maintenance,
    ) -> Result<Self> {
        let fabric = health.fabric;
        transport.set_id_width(fabric.width)?;
        fabric.require_host_port(transport.host_port())?;
        let mut round = Self {
            fabric,
            wire: Wire::new(transport, None),
            planned,
            health,
            owners: fabric.devices().map(|it| (fabric.node(it).tag, it)).collect(),
            chips: Chip::all(fabric),
            images: vec![None; fabric.switch_count()],
            probed: FxHashMap::default(),
            is_wanted: vec![false; fabric.device_count()],
            is_asked: vec![false; fabric.channel_count()],
            has_seen_trouble: false,
            reads: 0,
            allowed_reads: usize::MAX,
            fatal: None,
        };
        round.visit_host()?;
        Ok(round)
    }

    /// The value of an access that has succeeded. A lost access is a finding about the fabric, but
    /// any other failure is kept in `fatal`, and ends the round.
    fn unless_lost<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome
            .map_err(|error| {
                if !error.is_lost_access() {
                    self.fatal.get_or_insert(error);
                }
            })
            .ok()
    }

    fn note(&mut self, channel: Channel, crossing: Crossing) {
        self.has_seen_trouble |= crossing != Crossing::Answered;
        self.health.crossings[channel.index()] = crossing;
    }
}

impl Tables for Round<'_, '_> {
    fn exits(&self, input: Channel, id: u16) -> Option<PortSet> {
        let end = self.fabric.head(input);
        let Some(image) = self.images.get(end.device.index())? else {
            let exit = (*self.probed.get(&(input, id))?)?;
            return Some(PortSet::from_iter([self.fabric.tail(exit).port]));
        };
        Some(self.chips[end.device.index()].lookup(image, end.port, id).ok()?.action.outputs())
    }

    fn is_inferred(&self, switch: Device) -> bool {
        self.images[switch.index()].is_none()
    }
}
