//! What each family of switches can hold, and the registers that hold it.

mod cells;
mod compare;
mod domains;
mod encode;
mod family;
mod fit;
mod holds;
mod image;
mod load;
mod lookup;
mod masks;
mod network;
mod read;
mod sharing;
mod strays;
mod words;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::fabric::{Device, Fabric, Family, IdWidth, Model, Port, PortSet, TableLayout};

pub(crate) use compare::{Mismatch, show_inputs};
pub(crate) use encode::Lookup;
pub(crate) use fit::{Usage, always_fits, encode_all, require_fit, usage};
pub(crate) use image::{Cell, Image, Setting, Value};
pub(crate) use load::Load;
pub(crate) use network::Network;
pub(crate) use strays::{IdFit, id_fit};

/// One switch, as its registers see it.
#[derive(Clone, Debug)]
pub(crate) struct Chip {
    pub family: Family,
    pub width: IdWidth,
    pub ports: PortSet,
    /// The inputs whose tables matter.
    pub linked: PortSet,
    /// The ports that lead to endpoints.
    edge: PortSet,
    /// Of any endpoint in the fabric.
    highest_id: u16,
    pub layout: Option<TableLayout>,
    pub mask_count: u16,
    /// Whether maintenance may cross an RXS input in flat mode, which only Linux vouches for.
    pub trusts_flat: bool,
    /// Whose the assigned IDs are, for annotations.
    names: Arc<BTreeMap<u16, String>>,
}

impl Chip {
    /// A chip outside any described fabric.
    pub fn new(model: &Model, ports: PortSet, layout: Option<TableLayout>, width: IdWidth) -> Self {
        let masks = layout.map_or(model.masks, |layout| layout.mask_count.min(model.masks));
        Self {
            family: model.family,
            width,
            ports,
            linked: ports,
            edge: PortSet::default(),
            highest_id: 0,
            layout,
            mask_count: masks as u16,
            trusts_flat: true,
            names: Arc::default(),
        }
    }

    /// By switch.
    pub fn all(fabric: &Fabric) -> Vec<Self> {
        let endpoints = fabric.endpoint_ids().map(|(name, id)| (id, name.to_owned()));
        let groups = fabric.groups.iter().map(|group| (group.id, "multicast".to_owned()));
        let names = Arc::new(groups.chain(endpoints).collect());
        let highest_id = fabric.endpoint_ids().map(|(_, id)| id).max().unwrap_or(0);
        let chip = |device: Device| {
            let switch = fabric.switch(device);
            let edge = fabric.outputs(device).filter(|&channel| !fabric.joins_switches(channel));
            Self {
                linked: fabric.linked_ports(device),
                edge: edge.map(|channel| fabric.tail(channel).port).collect(),
                highest_id,
                names: Arc::clone(&names),
                ..Self::new(&switch.model, switch.ports, switch.layout, fabric.width)
            }
        };
        fabric.switches().map(chip).collect()
    }

    pub fn set_layout(&mut self, layout: TableLayout) {
        (self.layout, self.mask_count) = (Some(layout), layout.mask_count as u16);
    }

    /// Endpoints' and groups' IDs, from the lowest.
    pub fn assigned_ids(&self) -> impl Iterator<Item = u16> + '_ {
        self.names.keys().copied()
    }

    /// An endpoint's name, or `multicast`.
    pub fn owner_of(&self, id: u16) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    fn is_assigned(&self, id: u16) -> bool {
        self.names.contains_key(&id)
    }

    /// Whether reading its tables takes writes to selector registers.
    pub fn reads_through_selectors(&self) -> bool {
        self.is_tsi() || matches!(self.family, Family::GenericA | Family::CpsGen1)
    }

    /// Whether multicast goes through the standard mask and association registers.
    pub fn has_associations(&self) -> bool {
        matches!(self.family, Family::GenericA | Family::CpsGen1) && self.mask_count > 0
    }

    fn is_tsi(&self) -> bool {
        matches!(self.family, Family::Tsi57x | Family::Tsi568)
    }

    /// Tsi chips have no entry that drops: they use the default port, which does.
    fn blank(&self) -> Value {
        if self.is_tsi() { Value::Default } else { Value::Drop }
    }

    /// Whether each input has its own copy of a setting.
    pub fn is_per_input(&self, setting: Setting) -> bool {
        match setting {
            Setting::Mode | Setting::Filter | Setting::SelfMulticast => true,
            Setting::LocalDomain => self.is_tsi(),
            Setting::Default | Setting::GroupId(_) | Setting::Association(_) => false,
            Setting::Mask(_) => self.family.facts().has_per_port_masks,
            Setting::Entry(_) | Setting::Domain(_) => self.family.facts().has_per_port_tables,
        }
    }

    /// The copy of a setting that serves `input`: its own, or the only one.
    pub fn copy_for(&self, setting: Setting, input: Port) -> Option<Port> {
        Some(input).filter(|_| self.is_per_input(setting))
    }

    /// A linked input for each copy that a write to `copy` changes.
    pub fn copies_in_use(
        &self,
        setting: Setting,
        copy: Option<Port>,
    ) -> impl Iterator<Item = Port> {
        let inputs = self.linked.iter().filter(move |&input| copy.is_none_or(|it| it == input));
        inputs.take(if self.is_per_input(setting) { usize::MAX } else { 1 })
    }

    /// The domains in which no ID is assigned, from the lowest.
    pub fn unused_domains(&self) -> impl DoubleEndedIterator<Item = u8> + '_ {
        let ids = |high: u8| u16::from(high) << 8..=u16::from(high) << 8 | 0xff;
        (0..=u8::MAX).filter(move |&high| self.names.range(ids(high)).next().is_none())
    }

    fn first_input(&self) -> Port {
        self.linked.iter().next().unwrap_or_default()
    }
}
