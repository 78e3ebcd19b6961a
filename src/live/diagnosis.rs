//! Handing what a survey has seen to the diagnosis that `status` uses too.

use super::observed::{DeviceState, Probe};
use super::probe::Answer;
use super::{Difference, Session};
use crate::error::Result;
use crate::fabric::{Channel, Device, Outage};
use crate::health::{self, Cause, Crossing, DeviceReading, Diagnosis, Health, Stranger, diagnose};
use crate::reach::DeviceRegisters;
use crate::scheme::Routes;
use crate::text::counted;

impl<'f> Session<'f, '_> {
    /// Notes what has answered over a channel in place of the described device.
    pub(super) fn note_stranger(&mut self, channel: Channel, Answer { site, tag }: Answer<'_>) {
        let (fabric, end) = (self.nav.fabric(), self.nav.fabric().head(channel));
        let answer = health::Answer {
            tag,
            owner: fabric.devices().find(|&it| fabric.node(it).tag == tag),
            earlier_tag: self.observed.device(end.device).map(|it| it.tag_now),
        };
        let registers = &mut DeviceRegisters { wire: self.nav.bus_mut(), site };
        let stranger = answer.find_stranger(registers, fabric, end).ok().flatten();
        self.observed.strangers.push((channel, stranger.unwrap_or(Stranger::Twin)));
    }

    /// The devices and ports as the survey first saw them.
    pub fn health(&self) -> Result<Health<'f>> {
        let (fabric, seen) = (self.nav.fabric(), &self.observed);
        let absent = Outage::named(fabric, &self.options.plan.without)?;
        let mut health = Health::nothing(fabric, absent, self.options.plan.outage(fabric)?);
        let reading = |device: Device, state: &DeviceState| DeviceReading {
            target: None,
            serial: self.nav.serial(device),
            tag: (!state.hides_tag).then_some(state.tag),
            is_discovered: state.is_discovered,
            id: state.id,
            has_master_enable: state.has_master_enable,
        };
        health.devices = fabric.devices().map(|it| Some(reading(it, seen.device(it)?))).collect();
        health.ports = fabric.channels().map(|it| seen.port(fabric.tail(it))).collect();
        for link in fabric.links() {
            let onward =
                if seen.device(fabric.tail(link).device).is_some() { link } else { link.reverse() };
            health.crossings[onward.index()] = match seen.probe(link) {
                Probe::Answered => Crossing::Answered,
                _ if seen.is_up_but_silent(link) => Crossing::Silent,
                _ => Crossing::Untried,
            };
        }
        for (channel, stranger) in &seen.strangers {
            health.crossings[channel.index()] = Crossing::Miswired(stranger.clone());
        }
        health.has_tried_other_ids = seen.could_borrow;
        Ok(health)
    }

    /// The causes behind the differences that `verify` has found.
    pub(super) fn diagnose(
        &self,
        routes: &Routes,
        differences: &[Difference],
    ) -> Result<Diagnosis> {
        let Some(first) = differences.first() else { return Ok(Diagnosis::default()) };
        let mut diagnosis = diagnose(&self.health()?, Some(routes), &self.nav.network());
        if diagnosis.causes.is_empty() {
            let is_in_tables = differences.iter().all(|it| it.kind == "route");
            let is_one_device = differences.iter().all(|it| it.device == first.device);
            let whose = if is_one_device {
                first.device.clone()
            } else {
                format!("{} and other devices", first.device)
            };
            let mut cause = match (is_in_tables, differences.len()) {
                (true, 1) => {
                    Cause::plain("entry", &first.device, format!("an entry of {whose} was changed"))
                }
                (true, _) => {
                    Cause::plain("entry", &first.device, format!("entries of {whose} were changed"))
                }
                (false, count) => {
                    let message = format!(
                        "{} from the fabric file {} found in the settings of {whose}",
                        counted(count, "difference"),
                        if count == 1 { "was" } else { "were" }
                    );
                    Cause::plain("settings", &first.device, message)
                }
            };
            if is_in_tables {
                cause.details.push("No planned route is moved or lost by that.".to_owned());
            }
            diagnosis.causes.push(cause);
        }
        Ok(diagnosis)
    }
}
