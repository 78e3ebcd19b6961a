//! Changing the rates of links over I2C, so that those in service work again afterwards.
//!
//! A port reset zeroes the ackIDs of one end only, and a link whose ends disagree on them passes no
//! packet (RapidIO 4.1 Part 6, §6.13.2). So they are carried across the reset, and then checked.

use super::Board;
use crate::chip::{LinkSetUp, set_up_links};
use crate::device::Serial;
use crate::device::repair::{AckIds, LinkPort};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, End, Fabric, Outage};
use crate::reach::{Bus, DeviceRegisters};

/// A port that a change of rate has restarted.
pub(super) struct Restart {
    /// The channel that leaves it.
    link: Channel,
    /// Whether its link was up before, so that its ackIDs were in step with its partner's.
    was_up: bool,
}

impl Board<'_, '_> {
    /// What has to be written to give a switch's links their described rates.
    pub fn link_changes(&mut self, switch: Device, outage: &Outage) -> Result<LinkSetUp> {
        let fabric = self.fabric;
        self.with(switch, |bus, _| set_up_links(fabric, switch, outage, Some(bus)))
    }

    pub(super) fn set_rates(&mut self, switch: Device, outage: &Outage) -> Result<Vec<Restart>> {
        let (fabric, changes) = (self.fabric, self.link_changes(switch, outage)?);
        let links =
            fabric.outputs(switch).filter(|&it| changes.restarted.contains(fabric.tail(it).port));
        let restarts = Vec::from_iter(links.map(|link| Restart {
            link,
            was_up: self.port(link).is_some_and(|it| it.stop_bits() == Some(0)),
        }));
        let in_service = restarts
            .iter()
            .filter(|it| self.port(it.link).is_some_and(|it| it.condition().is_none()));
        let in_service = Vec::from_iter(in_service.map(|it| fabric.channel_name(it.link)));
        if !in_service.is_empty() {
            let cause = format!(
                "the new rates restart links that were in service: {}",
                in_service.join(", ")
            );
            let remedy = "this is no fault, but the packets that wait at those ports are lost";
            self.warnings.push(Diagnostic::warning("links-restarted", cause).help(remedy));
        }
        if self.options.is_preview {
            changes.ops().into_iter().for_each(|op| self.preview(Some(switch), op.meaning));
            return Ok(Vec::new());
        }
        self.has_written |= !changes.ops().is_empty();
        // A switch at the far end carries its ackIDs across too. An endpoint whose link is down has
        // probably been reset, and starts from 0.
        let is_kept = |it: &&Restart| it.was_up || fabric.joins_switches(it.link);
        let kept = Vec::from_iter(restarts.iter().filter(is_kept).map(|it| fabric.tail(it.link)));
        self.with(switch, |bus, _| {
            // A signal must not leave ports disabled, or their ackIDs lost.
            bus.wire.stop = None;
            bus.wire.perform(bus.site, changes.disables)?;
            let ack_ids = kept.iter().map(|&end| link_port(bus, fabric, end).ack_ids());
            let ack_ids: Vec<AckIds> = ack_ids.collect::<Result<_>>()?;
            bus.wire.perform(bus.site, changes.settings)?;
            for (&end, old) in kept.iter().zip(ack_ids) {
                link_port(bus, fabric, end)
                    .set_ack_ids(AckIds::idle(old.inbound, old.outstanding))?;
            }
            bus.wire.perform(bus.site, changes.enables)?;
            bus.wire.confirm(bus.site, &|| changes.checks.clone())
        })?;
        restarts.iter().try_for_each(|it| self.read_port(it.link))?;
        Ok(restarts)
    }

    /// Asks the partner of each restarted port which ackID it expects, once the link has trained.
    pub(super) fn check_ack_ids(&mut self, restarts: &[Restart]) -> Result<()> {
        for &Restart { link, was_up } in restarts {
            if self.is_dead(link) {
                continue;
            }
            let (fabric, end) = (self.fabric, self.fabric.tail(link));
            let is_in_step = self.with(end.device, |bus, _| {
                let mut port = link_port(bus, fabric, end);
                let before = port.ack_ids()?;
                let Some(expected) = port.ask()?.map(|response| response.ack_id()) else {
                    return Ok(true);
                };
                // Packets that are acknowledged meanwhile show that the link works.
                let ids = port.ack_ids()?;
                if ids.suit(expected) || ids.outstanding != before.outstanding {
                    return Ok(true);
                }
                // The partner may have taken packets whose acknowledgements the restart has lost.
                if was_up {
                    port.set_ack_ids(AckIds::idle(ids.inbound, expected))?;
                }
                Ok(was_up)
            })?;
            self.out_of_step.extend((!is_in_step).then_some(link));
        }
        Ok(())
    }
}

fn link_port<'b>(bus: &'b mut DeviceRegisters<'_, '_>, fabric: &Fabric, end: End) -> LinkPort<'b> {
    let registers = DeviceRegisters { wire: &mut *bus.wire, site: bus.site };
    LinkPort::new(registers, Serial::of(fabric, end.device), end.port)
}
