//! The switches that answer over I2C, and what has been read of them.

use std::time::Instant;

use crate::chip::{Chip, Image};
use crate::device::{Op, PortState, Registers, expect_chip, lock};
use crate::error::{Diagnostic, Error, ErrorKind, Result, TransportErrorKind};
use crate::fabric::{Channel, Device, Fabric, I2cAddress};
use crate::live::{LiveOptions, PreviewedWrite};
use crate::reach::{DeviceRegisters, Site, SwitchTables, Wire};
use crate::regs::standard::{ComponentTag, DeviceIdentity, Features, HostLock};
use crate::transport::{ByteOrder, CpsSlave, I2cMaster, Target};

/// What came of reading a switch's identity.
#[derive(Clone)]
enum Answer {
    NotAsked,
    Silent(Error),
    /// It is the described chip.
    Found {
        address: I2cAddress,
        order: ByteOrder,
        tag: u32,
    },
}

/// One visit to the switches of a fabric over I2C.
pub(crate) struct Board<'f, 'w> {
    pub fabric: &'f Fabric,
    master: &'w mut dyn I2cMaster,
    pub(super) options: &'w LiveOptions,
    /// By switch.
    answers: Vec<Answer>,
    pub chips: Vec<Chip>,
    pub images: Vec<Image>,
    /// By channel: the port that it leaves from, if that has been read.
    pub(super) ports: Vec<Option<PortState>>,
    /// The channels whose ports have trained anew, with ackIDs that do not suit their partners.
    pub(super) out_of_step: Vec<Channel>,
    pub(super) warnings: Vec<Diagnostic>,
    /// In a preview: what would be written.
    pub(super) previewed: Vec<PreviewedWrite>,
    /// Whether a write may have changed a switch for good.
    pub(super) has_written: bool,
}

impl<'f, 'w> Board<'f, 'w> {
    /// Reads the identity, the tag and the ports of each of `switches`, and writes nothing. It
    /// fails if another chip answers at one's address, or if none that has to be there answers.
    pub fn open(
        fabric: &'f Fabric,
        switches: &[Device],
        master: &'w mut dyn I2cMaster,
        options: &'w LiveOptions,
    ) -> Result<Self> {
        let unusable = switches.iter().filter_map(|&it| fabric.i2c_address(it).err());
        Error::unless_empty(
            ErrorKind::Input,
            unusable.take(crate::limits::FAULTS_SHOWN).collect(),
        )?;
        let mut board = Self {
            fabric,
            master,
            options,
            answers: vec![Answer::NotAsked; fabric.switch_count()],
            chips: Chip::all(fabric),
            images: vec![Image::default(); fabric.switch_count()],
            ports: vec![None; fabric.channel_count()],
            out_of_step: Vec::new(),
            warnings: Vec::new(),
            previewed: Vec::new(),
            has_written: false,
        };
        log::info!("Read the identity of each switch over I2C");
        for &switch in switches {
            board.answers[switch.index()] = match board.identify(switch) {
                Err(error) if error.is_lost_access() => Answer::Silent(error),
                answer => answer?,
            };
        }
        if board.answered().is_empty() {
            switches.first().into_iter().try_for_each(|&it| board.require_answer(it))?;
        }
        board.read_ports()?;
        Ok(board)
    }

    /// Finds the byte order in which register 0 is the identity of the described chip.
    fn identify(&mut self, switch: Device) -> Result<Answer> {
        let (fabric, name) = (self.fabric, self.fabric.name(switch));
        let address = fabric.i2c_address(switch).map_err(Diagnostic::into_input_error)?;
        let mut slave =
            CpsSlave { master: &mut *self.master, address, order: ByteOrder::HighFirst };
        let mut wire = Wire::new(&mut slave, Some(&self.options.stop));
        let mut read = |offset: u32| {
            let remedy = "check the switch's power and reset, and its `i2c_bus` and 7-bit `i2c_address`; -vv logs every access";
            let value = wire.read(Site { name, target: Target::Local }, offset);
            value.map_err(|error| match error.transport_error().cloned() {
                // Such a fault is the bus's and not the switch's, and names its own remedy.
                Some(fault) if fault.is_fatal() => fault.into(),
                Some(_) => error.map_first(|fault| fault.help(remedy)),
                None => error,
            })
        };
        let (identity, checks) = (read(DeviceIdentity::OFFSET)?, expect_chip(fabric, switch));
        let fits =
            |order: &ByteOrder| checks.iter().all(|it| it.is_met_by(order.convert(identity)));
        let orders =
            Vec::from_iter([ByteOrder::HighFirst, ByteOrder::LowFirst].into_iter().filter(fits));
        let model = &fabric.switch(switch).model;
        let chip = model.chip_name();
        let found = match orders[..] {
            // Register 0 is at 0 however addresses are counted, so a second one has to confirm that.
            [order] if order.convert(read(Features::OFFSET)?) & Features::SWITCH != 0 => {
                let first = if order == ByteOrder::HighFirst { "high" } else { "low" };
                log::info!("`{name}` is a {chip} at {address}, and sends its {first} byte first");
                let tag = order.convert(read(ComponentTag::OFFSET)?);
                return Ok(Answer::Found { address, order, tag });
            }
            [_] => "it has the right identity, but its Features register does not say that it is a switch".to_owned(),
            [] => format!(
                "its register 0 reads {identity:#010x}; expected {:#010x}, in either byte order",
                model.identity.unwrap_or_default()
            ),
            _ => format!("its identity {identity:#010x} fits in both byte orders, so it does not show which is right"),
        };
        let cause = format!("the device at {address} is not known to be the {chip} `{name}`");
        Err(Diagnostic::error("wrong-chip", cause)
            .at(fabric.declaration(switch), "")
            .note(found)
            .help(
                "check the switch's `model`, `i2c_bus` and `i2c_address`; no register was written",
            )
            .into_verdict())
    }

    pub fn has_answered(&self, switch: Device) -> bool {
        self.tag(switch).is_some()
    }

    /// The switches that have answered.
    pub fn answered(&self) -> Vec<Device> {
        self.fabric.switches().filter(|&it| self.has_answered(it)).collect()
    }

    /// The component tag that a switch was found with.
    pub fn tag(&self, switch: Device) -> Option<u32> {
        match self.answers.get(switch.index())? {
            Answer::Found { tag, .. } => Some(*tag),
            _ => None,
        }
    }

    /// Why a switch that was asked has not answered.
    pub fn silence(&self, switch: Device) -> Option<&Error> {
        match self.answers.get(switch.index())? {
            Answer::Silent(error) => Some(error),
            _ => None,
        }
    }

    /// Whether nothing acknowledges a switch's address, on a bus that works otherwise.
    pub(super) fn is_unacknowledged(&self, switch: Device) -> bool {
        let fault = self.silence(switch).and_then(Error::transport_error);
        fault.is_some_and(|it| it.kind() == TransportErrorKind::Timeout)
    }

    fn require_answer(&self, switch: Device) -> Result<()> {
        self.silence(switch).map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Fails if a switch of `scope` has not answered, unless the fabric may do without it.
    pub(super) fn require_answer_of(&self, scope: &[Device]) -> Result<()> {
        let is_needed = |&&it: &&Device| {
            self.options.plan.switch.is_some()
                || !(self.options.allow_degraded || self.fabric.node(it).optional)
        };
        scope.iter().filter(is_needed).try_for_each(|&it| self.require_answer(it))
    }

    /// Whether rioroute has set the switch up before.
    pub(super) fn was_ours(&self, switch: Device) -> bool {
        self.tag(switch) == Some(self.fabric.node(switch).tag)
    }

    /// The other switch whose tag this one has.
    pub fn owner_of_tag(&self, switch: Device) -> Option<Device> {
        let (fabric, tag) = (self.fabric, self.tag(switch)?);
        fabric.switches().find(|&it| it != switch && fabric.node(it).tag == tag)
    }

    /// Refuses to give a switch another's tables, as addresses that are mixed up would.
    pub(super) fn require_own_tags(&self) -> Result<()> {
        let fabric = self.fabric;
        match fabric.switches().find_map(|it| Some((it, self.owner_of_tag(it)?))) {
            Some((switch, other)) if !self.options.retag => {
                let (name, other) = (fabric.name(switch), fabric.name(other));
                Err(Diagnostic::error(
                    "cabling",
                    format!("the switch at the address of `{name}` has the tag of `{other}`"),
                )
                .at(fabric.declaration(switch), "")
                .help(
                    "check the I2C addresses of both; if they were swapped on purpose, add --retag",
                )
                .into_verdict())
            }
            _ => Ok(()),
        }
    }

    /// Waits until no host holds a switch's lock. Such a host may have borrowed entries, and would
    /// restore them over what we write.
    pub(super) fn await_free_locks(&mut self) -> Result<()> {
        let (fabric, deadline) = (self.fabric, Instant::now() + self.options.lock_wait);
        for switch in if fabric.has_host() { self.answered() } else { Vec::new() } {
            let is_free = |value: u32| lock::holder_in(value).is_none();
            let value = self.with(switch, |bus, _| {
                bus.wire.poll(bus.site, HostLock::OFFSET, deadline, is_free)
            })?;
            if let Some(holder) = lock::holder_in(value) {
                return Err(lock::held_by(
                    "locked",
                    fabric.name(switch),
                    holder,
                    self.options.lock_wait,
                ));
            }
        }
        Ok(())
    }

    /// Works on the registers of a switch that has answered.
    pub fn with<T>(
        &mut self,
        switch: Device,
        work: impl FnOnce(&mut DeviceRegisters<'_, '_>, SwitchTables<'_>) -> Result<T>,
    ) -> Result<T> {
        let (at, name) = (switch.index(), self.fabric.name(switch));
        let Answer::Found { address, order, .. } = self.answers[at] else {
            unreachable!("a switch is accessed only once its byte order is settled");
        };
        let mut slave = CpsSlave { master: &mut *self.master, address, order };
        let mut wire = Wire::new(&mut slave, Some(&self.options.stop));
        let tables = SwitchTables { name, chip: &self.chips[at], image: &mut self.images[at] };
        work(
            &mut DeviceRegisters { wire: &mut wire, site: Site { name, target: Target::Local } },
            tables,
        )
    }

    /// Reads the entries of the assigned IDs on every switch that has answered.
    pub fn read_assigned(&mut self) -> Result<()> {
        log::info!("Read the tables");
        (self.answered().into_iter()).try_for_each(|it| {
            self.with(it, |bus, tables| tables.chip.read_assigned(bus, tables.image))
        })
    }

    /// Those of `ops` that would change a register, each with the value that it has now.
    pub fn unmet(&mut self, switch: Device, ops: Vec<Op>) -> Result<Vec<(Op, u32)>> {
        let mut unmet = Vec::new();
        for op in ops {
            let found = self.with(switch, |bus, _| bus.read(op.access.offset()))?;
            if !op.is_met_by(found) {
                unmet.push((op, found));
            }
        }
        Ok(unmet)
    }

    /// Tells what a run that has failed leaves behind.
    pub(super) fn with_state_left(&self, error: Error) -> Error {
        if !self.has_written {
            return error;
        }
        error.and(
            Diagnostic::warning(
                "state",
                "what was written over I2C before this error stays in the switches",
            )
            .help("this is a fault; once its cause is mended, the same command finishes the work"),
        )
    }
}
