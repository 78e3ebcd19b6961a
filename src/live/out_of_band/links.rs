//! Reading the ports over I2C, and getting their links to train.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::Board;
use crate::device::{Condition, Op, PORT_BARS, PortState, Serial};
use crate::error::{Error, Result};
use crate::fabric::{Channel, Device};
use crate::live::PreviewedWrite;
use crate::plan::{Goal, write_settings};
use crate::regs::standard::PortStatus;

const POLL_INTERVAL: Duration = Duration::from_millis(10);

impl Board<'_, '_> {
    pub(super) fn read_ports(&mut self) -> Result<()> {
        let fabric = self.fabric;
        self.answered()
            .into_iter()
            .flat_map(|it| fabric.outputs(it))
            .try_for_each(|link| self.read_port(link))
    }

    pub(super) fn read_port(&mut self, link: Channel) -> Result<()> {
        let (end, fabric) = (self.fabric.tail(link), self.fabric);
        let serial = Serial::of(fabric, end.device);
        let state = self.with(end.device, |bus, tables| {
            tables.chip.port_driver.read_port(bus, serial, end.port)
        })?;
        self.ports[link.index()] = Some(state);
        Ok(())
    }

    /// The port that a channel leaves from, if it has been read.
    pub fn port(&self, channel: Channel) -> Option<PortState> {
        self.ports[channel.index()]
    }

    fn ends(&self, link: Channel) -> impl Iterator<Item = PortState> + use<> {
        [self.port(link), self.port(link.reverse())].into_iter().flatten()
    }

    /// Whether a link has been seen to train, so that something is plugged in.
    pub fn has_trained(&self, link: Channel) -> bool {
        self.ends(link).any(|end| !end.is(Condition::Down))
    }

    /// Whether a link is known to pass no packet.
    pub(super) fn is_dead(&self, link: Channel) -> bool {
        self.ends(link).any(|end| end.obstacle().is_some())
            || self.out_of_step.iter().any(|it| it.link() == link.link())
    }

    /// By link: whether data crosses it now.
    pub(super) fn links_with_data(&self) -> Vec<bool> {
        let fabric = self.fabric;
        let is_known =
            |it: Channel| self.port(it).is_some() || !fabric.is_switch(fabric.tail(it).device);
        let has_data = |link: Channel| {
            is_known(link)
                && is_known(link.reverse())
                && self.ends(link).all(|end| end.condition().is_none())
        };
        fabric.links().map(has_data).collect()
    }

    /// Sets the rates if that was asked for, clears Port Disable and Lockout, and waits for the links.
    /// Returns the writes that would set those bits again.
    pub(super) fn start_links(
        &mut self,
        described: &Goal<'_>,
        scope: &[Device],
    ) -> Result<Vec<(Device, Op)>> {
        let fabric = self.fabric;
        let mut restarts = Vec::new();
        if self.options.plan.set_links {
            log::info!("Set the lanes and speeds of the links");
            for &switch in scope {
                restarts.extend(self.set_rates(switch, &described.outage)?);
            }
        }
        let is_used = |&link: &Channel| !described.outage.cuts(link);
        let links = Vec::from_iter(scope.iter().flat_map(|&it| fabric.outputs(it)).filter(is_used));
        let (mut undoing, had_written) = (Vec::new(), self.has_written);
        for &link in &links {
            let Some(state) = self.port(link).filter(|it| it.is_barred()) else { continue };
            let (switch, port) = (fabric.tail(link).device, state.port);
            let control = Serial::of(fabric, switch).control(port);
            self.write(
                switch,
                vec![control.modify(
                    0,
                    PORT_BARS,
                    format!("port {port} is neither disabled nor locked out"),
                )],
            )?;
            undoing.push((
                switch,
                control.modify(
                    state.control,
                    PORT_BARS,
                    format!("port {port} is barred as before"),
                ),
            ));
            // A preview cannot tell whether the link would train, and takes it to.
            self.ports[link.index()] =
                Some(PortState { status: PortStatus::OK, ..state.unbarred() });
        }
        self.has_written = had_written;
        if !self.options.is_preview {
            self.await_links(&links)?;
            self.check_ack_ids(&restarts)?;
        }
        Ok(undoing)
    }

    /// Waits for the links to train, all within one wait, and then reads every port anew.
    fn await_links(&mut self, links: &[Channel]) -> Result<()> {
        let (deadline, mut pending) =
            (Instant::now() + self.options.plan.link_wait, links.to_vec());
        while !pending.is_empty() && Instant::now() < deadline {
            pending.iter().try_for_each(|&link| self.read_port(link))?;
            pending.retain(|&link| self.port(link).is_some_and(|it| it.is(Condition::Down)));
            if !pending.is_empty() {
                sleep(POLL_INTERVAL);
            }
        }
        self.read_ports()
    }

    /// Sets the bits again that `start_links` has cleared, after a refusal to go on.
    pub(super) fn bar_again(&mut self, undoing: Vec<(Device, Op)>, refusal: Error) -> Error {
        let had_written = self.has_written;
        if undoing.into_iter().try_for_each(|(switch, op)| self.write(switch, vec![op])).is_ok() {
            self.has_written = had_written;
        }
        refusal
    }

    /// Makes those of `ops` that change a register, and reads them back.
    pub(super) fn write(&mut self, switch: Device, ops: Vec<Op>) -> Result<()> {
        let ops = Vec::from_iter(self.unmet(switch, ops)?.into_iter().map(|(op, _)| op));
        if self.options.is_preview {
            ops.into_iter().for_each(|op| self.preview(Some(switch), op.meaning));
            return Ok(());
        }
        self.has_written |= !ops.is_empty();
        self.with(switch, |bus, tables| write_settings(bus.wire, bus.site, tables.chip, ops))
    }

    pub(super) fn preview(&mut self, switch: Option<Device>, change: String) {
        let device = switch.map(|it| self.fabric.name(it).to_owned());
        self.previewed.push(PreviewedWrite { device, change });
    }
}
