//! Remembering which switches the host's packets for each ID cross.
//!
//! A switch is reached by any ID that crosses it. To follow every ID anew for every switch would
//! take most of the time on a large fabric, although the tables hardly change in between.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::chip::{Image, Network};
use crate::fabric::Device;

#[derive(Default)]
pub(super) struct Crossings {
    /// By switch: the tables that the IDs were followed through.
    images: Vec<Image>,
    /// By ID: the switches that its `Network::sure_path` from the host enters.
    switches: FxHashMap<u16, FixedBitSet>,
}

impl Crossings {
    /// Forgets the IDs that may go another way in `network` than at the last call.
    pub fn update(&mut self, network: Network<'_>) {
        self.images.resize(network.images.len(), Image::default());
        for (switch, (old, new)) in self.images.iter_mut().zip(network.images).enumerate() {
            let (chip, changed) = (&network.chips[switch], old.cells.differences(&new.cells));
            let affects_every_id = old.defaults != new.defaults || old.doubt != new.doubt;
            if changed.is_empty() && !affects_every_id {
                continue;
            }
            let is_affected =
                |id: u16| affects_every_id || changed.iter().any(|&it| chip.may_use(it, id));
            self.switches.retain(|&id, crossed| !(crossed.contains(switch) && is_affected(id)));
            *old = new.clone();
        }
    }

    /// Whether the host's packets for `id` enter a switch. `network` is that of the last `update`.
    pub fn enters(&mut self, network: Network<'_>, id: u16, switch: Device) -> bool {
        let fabric = network.fabric;
        let crossed = self.switches.entry(id).or_insert_with(|| {
            let mut crossed = FixedBitSet::with_capacity(fabric.switch_count());
            let devices =
                network.sure_path(fabric.host_channel(), id).map(|it| fabric.head(it).device);
            crossed.extend(devices.filter(|&it| fabric.is_switch(it)).map(Device::index));
            crossed
        });
        crossed.contains(switch.index())
    }
}
