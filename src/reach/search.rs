//! The IDs by which to ask an endpoint that answers only to its own, when that is not known.

use fixedbitset::FixedBitSet;

use crate::fabric::IdWidth;

/// The ID of the device that a system boots from (RapidIO 4.1 Part 7, §2.3.3).
pub(crate) const BOOT_ID: u16 = 0xfe;

/// Every ID of a width, once: first `likely`, then the rest of their domains, then all others.
/// IDs of one domain stay together, as a switch often steers them all by one entry.
pub(crate) fn every_id(width: IdWidth, likely: &[u16]) -> Vec<u16> {
    let domains = likely.iter().map(|id| id & 0xff00).chain((0..=width.all_ones()).step_by(0x100));
    let (mut ids, mut is_listed) = (Vec::new(), FixedBitSet::with_capacity(1 << 16));
    let all = likely.iter().copied().chain(domains.flat_map(|first| first..=first | 0xff));
    ids.extend(all.filter(|&id| id <= width.all_ones() && !is_listed.put(id.into())));
    ids
}
