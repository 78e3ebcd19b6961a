//! A fabric of simulated chips, behind [`Maintenance`](crate::Maintenance).
//!
//! It is a second opinion: it decodes register writes with its own constants, and shares nothing
//! with the compiler but the description of the fabric. `docs/mock.md` says what it models.

mod ack_ids;
mod alarms;
mod audit;
mod cards;
mod chip;
mod counters;
mod delivery;
mod endpoint;
mod event;
mod faults;
mod forwarding;
mod garbage;
mod i2c;
mod links;
mod loss;
mod maintenance;
mod noise;
mod port;
mod port_registers;
mod port_writes;
mod record;
mod recovery;
mod scout;
mod stall;
mod stored;
mod switch;

use std::sync::Arc;

pub use delivery::Delivery;
pub use stored::StoredMock;

use self::chip::{BASE_ID, Chip};
use self::event::Event;
use self::forwarding::ForwardingEntries;
use self::links::Socket;
use self::maintenance::Leg;
use self::noise::Noise;
use self::port_writes::Reception;
use self::switch::{Decision, Router};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, End, Fabric, Family, IdWidth};
use crate::text::parse_number;
use crate::transport::is_register_offset;

/// A simulated fabric. It forwards every packet by its own registers, and loses those that real
/// chips would lose.
///
/// ```
/// use rioroute::{Fabric, Maintenance, Mock, Target};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let mut mock = Mock::new(&fabric);
/// // The host sends nothing until its port's output is enabled.
/// mock.write(Target::Local, 0x15c, 0x0060_0000)?;
/// // The switch on the host's link answers; no route leads beyond it yet.
/// assert_eq!(mock.read(Target::Remote { id: 0xff, hops: 0 }, 0x00)?, 0x80e5_0038);
/// assert!(mock.read(Target::Remote { id: 0xff, hops: 1 }, 0x00).is_err());
/// # Ok::<(), rioroute::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mock {
    fabric: Arc<Fabric>,
    /// The port at which maintenance requests enter the fabric.
    home: End,
    /// By device; none for an empty slot.
    chips: Vec<Option<Chip>>,
    /// By device and port.
    sockets: Vec<Vec<Socket>>,
    forwarding: ForwardingEntries,
    /// The ID width of maintenance packets. Data packets have the fabric's.
    width: IdWidth,
    reads: u64,
    writes: u64,
    requests: u64,
    /// What is to be lost, and after how many other requests.
    doomed: Vec<(Leg, u64)>,
    reception: Reception,
    /// What a [`StoredMock`] has yet to append to its file.
    unsaved: Option<Vec<Event>>,
}

impl Mock {
    /// Every device fresh from reset, and every link up.
    pub fn new(fabric: &Fabric) -> Self {
        Self::of(fabric, fabric.devices().map(|it| Some(Chip::new(fabric, it, None))).collect())
    }

    /// Every table, mask, mode, selector, ID, tag and port enable holds garbage that follows from
    /// `seed`. No host lock is held, and no port is locked out on a shortest way into a device.
    pub fn with_garbage(fabric: &Fabric, seed: u64) -> Self {
        let mut mock = Self::of(fabric, garbage::chips(fabric, seed));
        garbage::writes(fabric, seed).into_iter().for_each(|write| mock.happen(write));
        mock
    }

    fn of(fabric: &Fabric, chips: Vec<Option<Chip>>) -> Self {
        Self {
            fabric: Arc::new(fabric.seen_from(fabric.described_host())),
            home: fabric.tail(fabric.host_channel()),
            chips,
            sockets: links::sockets(fabric),
            forwarding: ForwardingEntries::new(),
            width: fabric.width,
            reads: 0,
            writes: 0,
            requests: 0,
            doomed: Vec::new(),
            reception: Reception::default(),
            unsaved: None,
        }
    }

    /// The fabric that it was made of.
    pub fn fabric(&self) -> &Fabric {
        &self.fabric
    }

    /// Makes later maintenance requests come from another of the fabric's hosts (`NAME`), or from
    /// another port of a host (`NAME:PORT`). A mock file does not keep this.
    pub fn send_requests_from(&mut self, host: &str) -> Result<()> {
        let fabric = self.fabric.with_host(host)?;
        self.present_device(fabric.name(fabric.host))?;
        self.home = fabric.tail(fabric.host_channel());
        Ok(())
    }

    /// Gives each endpoint its ID and Master Enable, and opens every port, as firmware would.
    /// The tables stay as they are.
    pub fn set_up_ports(&mut self) {
        self.happen(Event::SetUp);
    }

    /// Gives each endpoint the ID that it has after a reset, which is all ones. A script needs
    /// this after [`with_garbage`](Self::with_garbage), because it cannot search for an endpoint.
    /// The host and the endpoints that set themselves up keep their IDs.
    pub fn reset_ids(&mut self) {
        for device in self.fabric.endpoints() {
            if device != self.fabric.host && self.fabric.endpoint(device).configure {
                self.happen(Event::Write { device, offset: BASE_ID, value: 0xff_ffff });
            }
        }
    }

    /// A device's register, with no packet and no side effect.
    pub fn peek(&self, device: &str, offset: u32) -> Result<u32> {
        Ok(self.register(End { device: self.owner(device, offset)?, port: 0 }, offset))
    }

    /// Writes a device's register with no packet, as over I²C or JTAG.
    pub fn poke(&mut self, device: &str, offset: u32, value: u32) -> Result<()> {
        self.happen(Event::Write { device: self.owner(device, offset)?, offset, value });
        Ok(())
    }

    /// How many maintenance reads were asked for, local and lost ones included.
    pub fn reads(&self) -> u64 {
        self.reads
    }

    /// As [`reads`](Self::reads), for writes.
    pub fn writes(&self) -> u64 {
        self.writes
    }

    /// How many of the reads and writes were not local.
    pub fn requests(&self) -> u64 {
        self.requests
    }

    /// The devices whose host lock is held.
    pub fn locked_devices(&self) -> Vec<&str> {
        let is_locked =
            |&device: &Device| self.chip(device).is_some_and(|chip| chip.lock.is_some());
        self.fabric.devices().filter(is_locked).map(|device| self.fabric.name(device)).collect()
    }

    /// A hash of what each switch does with each ID at each linked input. Two mocks of one fabric
    /// that route alike have the same digest, however their registers came to say so.
    pub fn routing_digest(&self) -> u64 {
        let mut digest = Noise(0);
        for switch in self.fabric.switches() {
            let Some(router) = self.router(switch) else { continue };
            for input in self.ports_of(switch) {
                for id in 0..=self.fabric.width.all_ones() {
                    digest = match router.decide(input.port, self.data_address(id)) {
                        Decision::Forward(port) => digest.at(port),
                        Decision::Filtered(port) => digest.at(0x100 | u32::from(port)),
                        Decision::Undefined => digest.at(0x200_u32),
                        Decision::Replicate(ports) if !ports.is_empty() => {
                            ports.0.into_iter().fold(digest.at(0x300_u32), Noise::at)
                        }
                        Decision::Replicate(_) | Decision::Drop | Decision::BadParity => {
                            digest.at(0x400_u32)
                        }
                    };
                }
            }
        }
        digest.0
    }

    fn chip(&self, device: Device) -> Option<&Chip> {
        self.chips[device.index()].as_ref()
    }

    /// None for an endpoint or an empty slot.
    fn family(&self, device: Device) -> Option<Family> {
        self.chip(device)?.family
    }

    fn router(&self, device: Device) -> Option<&dyn Router> {
        self.chip(device)?.router.as_deref()
    }

    /// The ports that have a cable, from the lowest.
    fn ports_of(&self, device: Device) -> impl Iterator<Item = End> + '_ {
        self.fabric.outputs(device).map(|channel| self.fabric.tail(channel))
    }

    /// A register as a request that came in at `ingress` sees it.
    fn register(&self, ingress: End, offset: u32) -> u32 {
        self.chip(ingress.device).map_or(0, |chip| match chip.port_register(offset) {
            Some((port, register)) => self.read_port(End { port, ..ingress }, register),
            None => chip.read(ingress.port, offset),
        })
    }

    fn owner(&self, device: &str, offset: u32) -> Result<Device> {
        if !is_register_offset(offset) {
            return Err(Diagnostic::error(
                "bad-offset",
                format!("no register can be at {offset:#x}"),
            )
            .help("an offset is a multiple of 4 below 0x1000000")
            .into_input_error());
        }
        self.present_device(device)
    }

    fn present_device(&self, name: &str) -> Result<Device> {
        let device = self.fabric.device_named(name).map_err(Diagnostic::into_input_error)?;
        self.chip(device).map(|_| device).ok_or_else(|| {
            Diagnostic::error("empty-slot", format!("`{name}` has been removed"))
                .help("insert it first")
                .into_input_error()
        })
    }

    /// `NAME:PORT` of a device that is in its slot. The port need have no link.
    fn any_port_named(&self, name: &str) -> Result<End> {
        let parts = name.split_once(':');
        let Some((device, Some(port))) = parts.map(|(it, port)| (it, parse_number(port.trim())))
        else {
            return self.port_named(name);
        };
        let device = self.present_device(device.trim())?;
        let end = End { device, port };
        if usize::from(port) < self.sockets[device.index()].len() {
            Ok(end)
        } else {
            self.port_named(name)
        }
    }

    fn port_named(&self, name: &str) -> Result<End> {
        let channel = self.fabric.channel_named(name).map_err(Diagnostic::into_input_error)?;
        Ok(self.fabric.tail(channel))
    }
}
