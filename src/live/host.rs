//! Reading the host, and letting it send.

use super::Session;
use super::difference::{Difference, Kind};
use super::permissions::Locking;
use crate::chip::FLAT_IDS;
use crate::device::{Condition, EndpointKind, PORT_ENABLES, Patience, register};
use crate::error::Result;
use crate::fabric::{Channel, Device, End, WideIds};
use crate::regs::standard::{ComponentTag, GeneralControl};

/// What the host's registers say about the fabric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HostState {
    /// It was not sending, so no table is expected to lead back to it.
    Idle,
    /// It can send, by an ID that something else gave it. The first switch shows whether that ID
    /// is in use.
    Foreign,
    /// It can send, and the tables are expected to lead back to it.
    Running,
}

impl Session<'_, '_> {
    /// Reads the host, and lets it send if that is permitted.
    pub(super) fn visit_host(&mut self) -> Result<HostState> {
        let (fabric, host) = (self.nav.fabric(), self.nav.fabric().host);
        let tag = self.nav.read(host, register!(ComponentTag))?;
        let found = self.read_device(host, tag)?.clone();
        let can_send = found.id != fabric.width.all_ones() && found.has_master_enable;
        self.nav.assume_host_id(found.id);
        if self.observed.was_ours(host) {
            self.require_same_width(&[found.raw_id])?;
        }
        let is_known = found.id == fabric.id(host) || self.observed.was_ours(host);
        let state = if can_send && (is_known || !self.may.write) {
            HostState::Running
        } else if can_send && self.could_be_routed(found.id) {
            HostState::Foreign
        } else {
            HostState::Idle
        };
        if self.may.write || self.may.lock == Locking::FreeAll {
            self.let_host_send(state)?;
        } else if !can_send {
            self.give_up_on_host("it has no ID or no Master Enable");
            return Ok(state);
        }
        if self.may.enable_host_port {
            // A port need send no request of its own without its output enable (RapidIO 4.1 Part 6,
            // §7.6.11).
            let control = self.nav.serial(host).control(fabric.host_port);
            self.nav
                .configure(host, control.modify(PORT_ENABLES, PORT_ENABLES, "enable the port"))?;
        }
        self.nav.keep_spare_id_apart_from(&[self.nav.host_id()]);
        if self.may.borrow {
            self.shorten_timeout(Patience::Usual)?;
        }
        self.host_entries = self.nav.journal().entries().len();
        Ok(state)
    }

    /// Whether data could be reaching the host by an ID.
    fn could_be_routed(&self, id: u16) -> bool {
        let fabric = self.nav.fabric();
        let has_entry = |it: Device| self.nav.chip(it).facts.wide_ids != WideIds::LowestOnly;
        self.observed.is_open_for_data(fabric.host_channel())
            && (id < FLAT_IDS || fabric.switches().all(has_entry))
    }

    fn let_host_send(&mut self, state: HostState) -> Result<()> {
        let (fabric, host) = (self.nav.fabric(), self.nav.fabric().host);
        let (serial, sender) = (self.nav.serial(host), GeneralControl::MASTER_ENABLE);
        if state == HostState::Idle {
            self.nav.renumber(host, fabric.id(host))?;
        }
        self.nav.configure(host, serial.general().modify(sender, sender, "Master Enable"))
    }

    /// Gives a host in the state `Foreign` its described ID at once, unless the first switch delivers data to the
    /// ID that it has.
    pub(super) fn settle_host_id(&mut self, switch: Device) -> Result<HostState> {
        let (fabric, id) = (self.nav.fabric(), self.nav.host_id());
        let to_host = Some(fabric.host_channel().reverse());
        let is_used = |input: Channel| {
            self.observed.is_open_for_data(input) && self.nav.network().next(input, id) == to_host
        };
        if fabric.inputs(switch).any(is_used) {
            return Ok(HostState::Running);
        }
        self.nav.note_out_of_service(fabric.host);
        self.nav.renumber(fabric.host, fabric.id(fabric.host))?;
        Ok(HostState::Idle)
    }

    /// Shortens the host's response timeout, unless it is that short. Returns what it was.
    fn shorten_timeout(&mut self, patience: Patience) -> Result<u32> {
        let (host, kind) = (self.nav.fabric().host, self.host_kind());
        let serial = self.nav.serial(host);
        let old = self.nav.read(host, serial.timeout())?;
        if let Some(op) = kind.shorten_timeout(serial, old, patience) {
            self.nav.configure(host, op)?;
        }
        Ok(old)
    }

    /// Does some work with the brief timeout, for requests that are unlikely to be answered. After
    /// a failure the journal puts the timeout back.
    pub(super) fn briefly(&mut self, work: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let (host, old) = (self.nav.fabric().host, self.shorten_timeout(Patience::Brief)?);
        work(self)?;
        self.nav.configure(host, self.host_kind().restore_timeout(self.nav.serial(host), old))
    }

    fn host_kind(&self) -> EndpointKind {
        self.nav.kind(self.nav.fabric().host).unwrap_or(EndpointKind::Standard)
    }

    /// Whether the host's clear output enable explains why the first request went unanswered. The
    /// survey then ends.
    pub(super) fn blames_output_enable(&mut self) -> bool {
        let fabric = self.nav.fabric();
        let state = self.observed.port(End { device: fabric.host, port: fabric.host_port });
        let is_off =
            !self.may.enable_host_port && state.is_some_and(|it| it.is(Condition::OutputOff));
        if is_off {
            self.give_up_on_host(&format!(
                "the output enable of port {} is clear",
                fabric.host_port
            ));
        }
        is_off
    }

    fn give_up_on_host(&mut self, reason: &str) {
        let (fabric, what) = (
            self.nav.fabric(),
            format!("it cannot send, because {reason}, so nothing else was read"),
        );
        self.observed.differences.push(Difference::of(Kind::Host, fabric, fabric.host, what));
        self.observed.host_can_send = false;
    }
}
