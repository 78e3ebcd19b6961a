//! Making the switches send port-writes to the host, acknowledging them, and turning them off again.

use std::time::Duration;

use crate::chip::{port_driver, port_events};
use crate::device::events::{Enabling, PortEvents, are_set, perform};
use crate::device::{Op, Register, Registers};
use crate::error::Result;
use crate::fabric::{Device, Fabric};
use crate::health::Health;
use crate::reach::{DeviceRegisters, Site, Wire};
use crate::regs::standard::{PortStatus, SwitchPortInfo};
use crate::transport::Maintenance;

/// The port-writes that the monitor has enabled, and so has to turn off again.
pub(super) struct PortWrites {
    /// By switch: the writes that put its settings back. It is none if it does not report to us.
    undoing: Vec<Option<Vec<Op>>>,
    lock_wait: Duration,
}

/// One switch that can send port-writes, and that a request reaches.
struct Sender<'f> {
    switch: Device,
    site: Site<'f>,
    /// The ports that have a cable.
    ports: Vec<PortEvents>,
}

fn sender<'f>(health: &Health<'f>, switch: Device) -> Option<Sender<'f>> {
    let (fabric, reading) = (health.fabric, health.device(switch)?);
    let ports = fabric.outputs(switch).filter(|&it| !health.left_out.cuts(it));
    let ports = ports.map(|it| port_events(fabric, switch, reading.serial, fabric.tail(it).port));
    let site = Site { name: fabric.name(switch), target: reading.target? };
    Some(Sender { switch, site, ports: ports.collect::<Option<_>>()? })
}

impl Sender<'_> {
    fn enablings(&self) -> impl Iterator<Item = Enabling> + '_ {
        self.ports.iter().map(|port| port.driver.reporting(port))
    }

    /// The writes that aim the port-writes at the host, the target first. A chip that needs a port
    /// for them is given the one that our responses leave by.
    fn aim(&self, fabric: &Fabric, registers: &mut dyn Registers) -> Result<Vec<Op>> {
        let exit = SwitchPortInfo(registers.read(SwitchPortInfo::OFFSET)?).port_number();
        let (driver, has_port) =
            (port_driver(fabric, self.switch), fabric.switch(self.switch).ports.contains(exit));
        Ok(driver.send_port_writes_to(fabric, self.switch, fabric.host, has_port.then_some(exit)))
    }
}

impl PortWrites {
    pub fn new(fabric: &Fabric, lock_wait: Duration) -> Self {
        Self { undoing: vec![None; fabric.switch_count()], lock_wait }
    }

    /// Enables the port-writes of each switch that has none, and acknowledges those that were sent.
    /// Returns whether all of that could be done.
    pub fn tend(&mut self, transport: &mut dyn Maintenance, health: &Health<'_>) -> bool {
        let (fabric, mut is_done) = (health.fabric, true);
        // A switch that has not been set up has no route to the host.
        let switches = fabric.switches().filter(|&it| !health.is_reset(it));
        for sender in switches.filter_map(|it| sender(health, it)) {
            let outcome = self.tend_switch(&mut Wire::new(transport, None), health, &sender);
            is_done &= outcome.inspect_err(|error| log::info!("{error}")).is_ok();
        }
        is_done
    }

    fn tend_switch(
        &mut self,
        wire: &mut Wire<'_>,
        health: &Health<'_>,
        sender: &Sender<'_>,
    ) -> Result<()> {
        let (fabric, switch, site) = (health.fabric, sender.switch, sender.site);
        let registers = &mut DeviceRegisters { wire, site };
        let aim = sender.aim(fabric, registers)?;
        let mut off = Vec::new();
        for enabling in sender.enablings() {
            if !are_set(registers, &enabling.switches)? {
                off.push(enabling);
            }
        }
        let undoing = &mut self.undoing[switch.index()];
        // It reports to someone else, such as the monitor of another host. Polling has to do.
        if off.len() < sender.ports.len() && !are_set(registers, &aim[..1])? && undoing.is_none() {
            return Ok(());
        }
        let undoing = undoing.get_or_insert_default();
        let is_pending = |port: &&PortEvents| {
            let state =
                fabric.channel_from(switch, port.number).and_then(|it| health.ports[it.index()]);
            state.is_some_and(|it| PortStatus(it.status).port_write_pending())
        };
        let pending: Vec<&PortEvents> = sender.ports.iter().filter(is_pending).collect();
        if off.is_empty() && pending.is_empty() && are_set(registers, &aim)? {
            return Ok(());
        }
        wire.with_lock(site, fabric.id(fabric.host), self.lock_wait, &mut |registers| {
            for op in aim.iter().chain(off.iter().flat_map(|it| &it.preparation)) {
                let (offset, _, mask) = op.bits();
                if undoing.iter().all(|it| it.access.offset() != offset) {
                    let old = registers.read(offset)? & mask;
                    undoing.push(Register::new(op.register, offset).modify(old, mask, "as it was"));
                }
                perform(registers, op)?;
            }
            pending.iter().try_for_each(|port| port.acknowledge(registers))?;
            off.iter().flat_map(|it| &it.switches).try_for_each(|op| perform(registers, op))
        })
    }

    /// Turns off the port-writes that come to us, those of a monitor that was killed included. Returns
    /// the switches that may still send them.
    pub fn undo(&mut self, transport: &mut dyn Maintenance, health: &Health<'_>) -> Vec<Device> {
        let (fabric, mut left) = (health.fabric, Vec::new());
        for switch in fabric.switches() {
            let Some(undoing) = self.undoing[switch.index()].take() else { continue };
            let is_undone = sender(health, switch).is_some_and(|sender| {
                let mut turn_off = |registers: &mut dyn Registers| {
                    for op in sender.enablings().flat_map(|it| it.switches) {
                        let (offset, _, mask) = op.bits();
                        let off = Register::new(op.register, offset).modify(0, mask, "off");
                        perform(registers, &off)?;
                    }
                    undoing.iter().rev().try_for_each(|op| perform(registers, op))
                };
                let (mut wire, host_id) = (Wire::new(transport, None), fabric.id(fabric.host));
                let outcome = wire.with_lock(sender.site, host_id, self.lock_wait, &mut turn_off);
                outcome.inspect_err(|error| log::info!("{error}")).is_ok()
            });
            left.extend((!is_undone).then_some(switch));
        }
        left
    }

    /// The switches that send their port-writes to us.
    pub fn senders(&self, fabric: &Fabric) -> Vec<Device> {
        fabric.switches().filter(|it| self.undoing[it.index()].is_some()).collect()
    }
}
