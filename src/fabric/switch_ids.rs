//! The unassigned IDs that are set aside for addressing switches.
//!
//! A switch has no ID of its own. It answers a maintenance request whose hop count runs out there,
//! so it can be addressed by any ID that the tables lead through it or up to it (RapidIO 4.1 Part 3,
//! §2.5). Which IDs may be used for that follows from the description alone, so a host can look for
//! them in a fabric without knowing its routes.

use fixedbitset::FixedBitSet;

use super::{Device, Fabric, IdWidth};

/// The two highest low bytes are left to the all-ones ID and to the boot device.
const HIGHEST_LOW_BYTE: u8 = 0xfd;
/// How many IDs a switch may choose from where there are fewer IDs than switches.
const CHOICES_WHEN_SHARED: usize = 8;

/// The IDs that the tables may lead to each switch of a fabric.
#[derive(Clone, Debug)]
pub(crate) struct SwitchIds {
    /// Free IDs with the described host's high byte, and then one ID of each unused domain. A chip
    /// with few tables of low bytes may have an entry for only one of the two kinds.
    pools: [Vec<u16>; 2],
    switch_count: usize,
}

impl SwitchIds {
    pub fn of(fabric: &Fabric) -> Self {
        let (mut is_taken, mut is_domain_used) =
            (FixedBitSet::with_capacity(1 << 16), [false; 256]);
        for id in fabric.assigned_ids() {
            is_taken.insert(id.into());
            is_domain_used[usize::from(id >> 8)] = true;
        }
        let [home, _] = fabric.id(fabric.described_host().device).to_be_bytes();
        let near = (0..=HIGHEST_LOW_BYTE).rev().map(|low| u16::from_be_bytes([home, low]));
        let near = near.filter(|&id| !is_taken.contains(id.into()));
        // The lowest unused domain is where a CPS parks its local domain, and the highest ones give
        // the spare ID. Domain 0 has rules of its own on some chips.
        let is_wide = fabric.width == IdWidth::Dev16;
        let unused = (1..=u8::MAX).filter(|&high| is_wide && !is_domain_used[usize::from(high)]);
        let far = Vec::from_iter(unused.skip(1)).into_iter().rev().skip(3);
        let far = far.map(|high| u16::from_be_bytes([high, HIGHEST_LOW_BYTE]));
        let switch_count = fabric.switch_count();
        Self {
            pools: [near.take(switch_count).collect(), far.take(switch_count).collect()],
            switch_count,
        }
    }

    /// The IDs that may lead to a switch, in the order to try them.
    pub fn of_switch(&self, switch: Device) -> Vec<u16> {
        let mut ids = Vec::new();
        for pool in &self.pools {
            let choices = if pool.len() < self.switch_count { CHOICES_WHEN_SHARED } else { 1 };
            let places = (switch.index()..).take(choices.min(pool.len()));
            ids.extend(places.map(|place| pool[place % pool.len()]));
        }
        ids
    }

    /// Every ID that may lead to some switch.
    pub fn all(&self) -> Vec<u16> {
        self.pools.concat()
    }
}
