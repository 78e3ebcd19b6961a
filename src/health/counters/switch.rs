//! Switching on and reading the counters of one switch.

use std::time::Instant;

use super::{Counters, Tally, place};
use crate::chip::{CounterDriver, PortCounters, SetUpStep, counter_driver};
use crate::device::{Registers, unless_lost};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device};
use crate::reach::{DeviceRegisters, Site, Wire};
use crate::transport::{Maintenance, Target};

impl Counters<'_> {
    /// Reads a switch's counters. If some of them cannot count, it returns the reason.
    pub(super) fn read_switch(
        &mut self,
        transport: &mut dyn Maintenance,
        switch: Device,
        target: Target,
    ) -> Result<Option<Diagnostic>> {
        let (fabric, name) = (self.fabric, self.fabric.name(switch));
        let Some(driver) = counter_driver(fabric, switch) else { return Ok(None) };
        let (wire, site) = (&mut Wire::new(transport, None), Site { name, target });
        let mut ports = self.examine(&mut DeviceRegisters { wire, site }, switch, &driver)?;
        if ports.iter().any(|it| !it.set_up.is_empty()) {
            log::info!("Switch on the counters of `{name}`");
            self.switch_on(wire, site, switch, &driver)?;
            ports = self.examine(&mut DeviceRegisters { wire, site }, switch, &driver)?;
        }
        if ports.iter().any(|it| !it.set_up.is_empty()) {
            let cause = format!("`{name}` did not keep the settings that switch its counters on");
            return Ok(Some(
                Diagnostic::error("read-back", cause)
                    .help("a write was lost, or other software is writing; try again"),
            ));
        }
        for (channel, port) in fabric.outputs(switch).zip(&ports) {
            self.read_port(wire, site, channel, port, &driver)?;
        }
        Ok(ports.iter().any(|it| !it.unserved.is_empty()).then(|| {
            let cause = format!(
                "other software uses counters of `{name}`, so some quantities are not counted there"
            );
            Diagnostic::error("counters-in-use", cause)
                .help("add --take-over if that software no longer needs them")
        }))
    }

    /// How the counters of each linked port are set.
    fn examine(
        &self,
        registers: &mut dyn Registers,
        switch: Device,
        driver: &CounterDriver,
    ) -> Result<Vec<PortCounters>> {
        let ports = self.fabric.linked_ports(switch).iter();
        ports.map(|port| (driver.examine)(registers, port, self.takes_over)).collect()
    }

    /// Switches the counters on. It holds the host lock, because a CPS keeps the enable in a
    /// register that routing shares.
    fn switch_on(
        &mut self,
        wire: &mut Wire<'_>,
        site: Site<'_>,
        switch: Device,
        driver: &CounterDriver,
    ) -> Result<()> {
        wire.with_lock(site, self.fabric.id(self.fabric.host), self.lock_wait, &mut |registers| {
            let ports = self.examine(registers, switch, driver)?;
            ports.iter().flat_map(|it| &it.set_up).try_for_each(|&step| match step {
                SetUpStep::Write { offset, value } => {
                    self.last_values.remove(&(switch, offset));
                    unless_lost(registers.write(offset, value))
                }
                SetUpStep::Clear { offset } => registers.read(offset).map(drop),
            })
        })
    }

    /// Adds one port's counters to their totals. It stops at the first read that is not answered,
    /// so that no more counts are put at risk.
    fn read_port(
        &mut self,
        wire: &mut Wire<'_>,
        site: Site<'_>,
        channel: Channel,
        port: &PortCounters,
        driver: &CounterDriver,
    ) -> Result<()> {
        let switch = self.fabric.tail(channel).device;
        let (tallies, mut gains) = (&mut self.tallies[channel.index()], [None; 8]);
        // A reading that fails half-way leaves no time for the next one to measure a rate from.
        let last_times = tallies.each_mut().map(|it| it.as_mut().and_then(|it| it.read_at.take()));
        for &(subject, offset) in &port.counters {
            let tally = tallies[place(subject)].get_or_insert_default();
            let gain = if driver.clears_on_read {
                let value = wire.read_once(site, offset);
                // No source says whether a full counter stops or wraps.
                tally.count.is_lower_bound |= !value.as_ref().is_ok_and(|&it| it < u32::MAX);
                if value.is_err() {
                    self.lost_reads[switch.index()] += 1;
                }
                value.map_err(|error| {
                    error.map_first(|it| {
                        it.note("the read was not repeated, since it may have cleared the counter")
                    })
                })?
            } else {
                let value = wire.read(site, offset)?;
                value.wrapping_sub(self.last_values.insert((switch, offset), value).unwrap_or(0))
            };
            tally.count.total = tally.count.total.saturating_add(gain.into());
            tally.count.is_lower_bound |= port.unserved.contains(&subject);
            *gains[place(subject)].get_or_insert(0.0) += f64::from(gain);
        }
        let now = Instant::now();
        for ((tally, gain), then) in tallies.iter_mut().zip(gains).zip(last_times) {
            if let (Some(Tally { count, read_at }), Some(gain)) = (tally, gain) {
                let seconds = then.map(|then| (now - then).as_secs_f64());
                count.per_second = seconds.filter(|&it| it > 0.0).map(|it| gain / it);
                *read_at = Some(now);
            }
        }
        Ok(())
    }
}
