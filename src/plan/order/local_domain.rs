//! Moving a CPS Gen2's local domain out of the way.
//!
//! The chip ignores the entry of its local domain, so the old one uses the table of low bytes until
//! another domain becomes local. But the new one may need an entry there that the old one still
//! uses. Making a third domain local for a while lets both go ahead.

use super::{Candidate, Orderer, WriteStrategy};
use crate::chip::{Setting, Value};
use crate::fabric::Device;

impl Orderer<'_, '_> {
    /// Makes a third domain local on one switch that is stuck. That is done only once for each.
    pub(super) fn park_local_domain(&mut self) -> bool {
        let waits = |(&switch, settings): (&Device, &Vec<Setting>)| {
            let is_shared = !self.goal.chips[switch.index()].is_per_input(Setting::LocalDomain);
            (is_shared && settings.contains(&Setting::LocalDomain)).then_some(switch)
        };
        let switches: Vec<Device> = self.pending.iter().filter_map(waits).collect();
        switches.into_iter().any(|switch| !self.parked.contains(&switch) && self.park(switch))
    }

    fn park(&mut self, switch: Device) -> bool {
        let (setting, at) = (Setting::LocalDomain, switch.index());
        let ends = [&self.images[at], &self.goal.images[at]].map(|image| image.get(setting, 0));
        let mut others = self.id_bytes.highs.clone().into_iter().map(Value::Domain);
        let is_parked = others.any(|value| {
            !ends.contains(&Some(value))
                && self.attempt(
                    Candidate { switch, setting, copy: None, value },
                    WriteStrategy::Deliver,
                )
        });
        self.parked.extend(is_parked.then_some(switch));
        is_parked
    }
}
