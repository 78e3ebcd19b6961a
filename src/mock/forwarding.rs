//! The packet forwarding entries of a KeyStone (`pkt_fwd_cntl` in TI's `keystone_rio.h`).

use std::collections::HashMap;

use super::Mock;
use super::event::Event;
use super::switch::{Address, Decision};
use crate::error::{Diagnostic, Result};
use crate::fabric::Device;

pub(super) const ENTRIES: usize = 8;

/// By endpoint: the two words of each entry that its software has set. The software is taken to
/// set them again whenever the DSP starts, so they outlast a reset.
pub(super) type ForwardingEntries = HashMap<Device, [Option<[u32; 2]>; ENTRIES]>;

impl Mock {
    /// Does what the software of an endpoint with `forwards = true` does: it writes the 16 words of
    /// [`forwarding_words`](crate::Admissible::forwarding_words). Until then nothing is passed on.
    pub fn set_forwarding(&mut self, endpoint: &str, words: [u32; 16]) -> Result<()> {
        let device = self.present_device(endpoint)?;
        if !self.fabric.is_forwarder(device) {
            return Err(Diagnostic::error(
                "cannot-forward",
                format!("`{endpoint}` does not forward"),
            )
            .help("name an endpoint that has `forwards = true`")
            .into_input_error());
        }
        for (entry, &words) in words.as_chunks().0.iter().enumerate() {
            self.happen(Event::Forward { device, entry, words });
        }
        Ok(())
    }

    /// What an endpoint does with a data packet. None if it keeps the packet, or does not forward.
    pub(super) fn forwarding_decision(&self, device: Device, address: Address) -> Option<Decision> {
        let fabric = &self.fabric;
        let is_member =
            || fabric.groups.iter().any(|it| it.id == address.id && it.members.contains(&device));
        if !fabric.is_forwarder(device) || self.accepts(device, address) || is_member() {
            return None;
        }
        let exit = |&[wide, narrow]: &[u32; 2]| {
            let (lowest, highest) = match address.is_wide {
                true => (wide as u16, (wide >> 16) as u16),
                false => ((narrow & 0xff) as u16, (narrow >> 8 & 0xff) as u16),
            };
            // The reset value, which means off, has all ones for its lowest ID.
            let is_on = lowest != if address.is_wide { 0xffff } else { 0xff };
            (is_on && (lowest..=highest).contains(&address.id)).then_some((narrow >> 16 & 3) as u8)
        };
        let entries = self.forwarding.get(&device).into_iter().flatten().flatten();
        Some(match Vec::from_iter(entries.filter_map(exit))[..] {
            [] => Decision::Drop,
            [port] => Decision::Forward(port),
            // No source says which of several entries wins.
            _ => Decision::Undefined,
        })
    }
}
