//! Making the switches send port-writes to the host, acknowledging them, and turning them off again.

use std::time::Duration;

use crate::chip::{port_driver, port_events};
use crate::device::events::{Enabling, PortEvents, are_set, perform, written_bits};
use crate::device::{Op, Register, Registers, lock};
use crate::error::Result;
use crate::fabric::{Device, Fabric};
use crate::health::Health;
use crate::reach::{DeviceRegisters, Site, Wire};
use crate::regs::standard::{PortStatus, SwitchPortInfo};
use crate::transport::Maintenance;

/// What has been enabled, and so has to be undone.
pub(super) struct Reports {
    /// By switch: the writes that put its settings back. It is none if it does not report to us.
    undoing: Vec<Option<Vec<Op>>>,
    lock_wait: Duration,
}

/// One switch that can report, and that a request reaches.
struct Reporter<'f> {
    switch: Device,
    site: Site<'f>,
    /// The ports that have a cable.
    ports: Vec<PortEvents>,
}

fn reporter<'f>(health: &Health<'f>, switch: Device) -> Option<Reporter<'f>> {
    let (fabric, reading) = (health.fabric, health.device(switch)?);
    let ports = fabric.outputs(switch).filter(|&it| !health.left_out.cuts(it));
    let ports = ports.map(|it| port_events(fabric, switch, reading.serial, fabric.tail(it).port));
    let site = Site { name: fabric.name(switch), target: reading.target? };
    Some(Reporter { switch, site, ports: ports.collect::<Option<_>>()? })
}

impl Reporter<'_> {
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

impl Reports {
    pub fn new(fabric: &Fabric, lock_wait: Duration) -> Self {
        Self { undoing: vec![None; fabric.switch_count()], lock_wait }
    }

    /// Enables the reports of each switch that has none, and acknowledges those that were sent.
    /// Returns whether all of that could be done.
    pub fn tend(&mut self, transport: &mut dyn Maintenance, health: &Health<'_>) -> bool {
        let (fabric, mut is_done) = (health.fabric, true);
        // A switch that has not been set up has no route to the host.
        let switches = fabric.switches().filter(|&it| !health.is_reset(it));
        for reporter in switches.filter_map(|it| reporter(health, it)) {
            let outcome = self.tend_switch(&mut Wire::new(transport, None), health, &reporter);
            is_done &= outcome.inspect_err(|error| log::info!("{error}")).is_ok();
        }
        is_done
    }

    fn tend_switch(
        &mut self,
        wire: &mut Wire<'_>,
        health: &Health<'_>,
        reporter: &Reporter<'_>,
    ) -> Result<()> {
        let (fabric, switch, site) = (health.fabric, reporter.switch, reporter.site);
        let registers = &mut DeviceRegisters { wire, site };
        let aim = reporter.aim(fabric, registers)?;
        let mut off = Vec::new();
        for enabling in reporter.enablings() {
            if !are_set(registers, &enabling.switches)? {
                off.push(enabling);
            }
        }
        let undoing = &mut self.undoing[switch.index()];
        // It reports to someone else, such as the monitor of another host. Polling has to do.
        if off.len() < reporter.ports.len() && !are_set(registers, &aim[..1])? && undoing.is_none()
        {
            return Ok(());
        }
        let undoing = undoing.get_or_insert_default();
        let is_pending = |port: &&PortEvents| {
            let state =
                fabric.channel_from(switch, port.number).and_then(|it| health.ports[it.index()]);
            state.is_some_and(|it| PortStatus(it.status).port_write_pending())
        };
        let pending: Vec<&PortEvents> = reporter.ports.iter().filter(is_pending).collect();
        if off.is_empty() && pending.is_empty() && are_set(registers, &aim)? {
            return Ok(());
        }
        locked(wire, fabric, site, self.lock_wait, &mut |registers| {
            for op in aim.iter().chain(off.iter().flat_map(|it| &it.preparation)) {
                let (offset, _, mask) = written_bits(op);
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

    /// Turns off the reports that come to us, those of a monitor that was killed included. Returns
    /// the switches that may still send them.
    pub fn undo(&mut self, transport: &mut dyn Maintenance, health: &Health<'_>) -> Vec<Device> {
        let (fabric, mut left) = (health.fabric, Vec::new());
        for switch in fabric.switches() {
            let Some(undoing) = self.undoing[switch.index()].take() else { continue };
            let is_undone = reporter(health, switch).is_some_and(|reporter| {
                let wire = &mut Wire::new(transport, None);
                let outcome =
                    locked(wire, fabric, reporter.site, self.lock_wait, &mut |registers| {
                        for op in reporter.enablings().flat_map(|it| it.switches) {
                            let (offset, _, mask) = written_bits(&op);
                            perform(
                                registers,
                                &Register::new(op.register, offset).modify(0, mask, "off"),
                            )?;
                        }
                        undoing.iter().rev().try_for_each(|op| perform(registers, op))
                    });
                outcome.inspect_err(|error| log::info!("{error}")).is_ok()
            });
            left.extend((!is_undone).then_some(switch));
        }
        left
    }

    pub fn is_any_enabled(&self) -> bool {
        self.undoing.iter().any(Option::is_some)
    }
}

/// Does some work on one switch under its lock.
fn locked(
    wire: &mut Wire<'_>,
    fabric: &Fabric,
    site: Site<'_>,
    wait: Duration,
    work: &mut dyn FnMut(&mut dyn Registers) -> Result<()>,
) -> Result<()> {
    let host_id = fabric.id(fabric.host);
    lock::giving_way(wait, &mut || {
        let (may_hold, taken) = wire.take_lock(site, site.name, host_id, wait);
        let registers = &mut DeviceRegisters { wire, site };
        let outcome = taken.and_then(|()| work(registers));
        outcome.and(if may_hold { lock::release(registers, site.name, host_id) } else { Ok(()) })
    })
}
