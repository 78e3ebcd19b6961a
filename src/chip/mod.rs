//! What each family of switches can hold, and the registers that hold it.

mod associations;
mod cell_map;
mod compare;
mod domains;
mod doubt;
mod driver;
mod encode;
mod family;
mod fence;
mod fit;
mod holds;
mod id_fit;
mod image;
mod load;
mod lookup;
mod loops;
mod masks;
mod network;
mod offsets;
mod place;
mod port_field;
mod port_tables;
mod read;
mod read_assigned;
mod replay;
mod sharing;
mod spread;
mod strays;
mod switch_access;
mod switch_ways;
#[cfg(test)]
mod tests;
mod usage;
mod words;
mod writes;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::driver::TableDriver;
use self::place::{Place, Word};
use crate::device::{PortDriver, StandardPorts};
use crate::fabric::{
    Device, Fabric, FamilyFacts, IdWidth, Model, MulticastLookup, Port, PortSet, TableLayout,
};

pub(crate) use compare::{Mismatch, show_inputs};
pub(crate) use encode::Lookup;
pub(crate) use family::{
    CounterDriver, LinkSetUp, PortCounters, Quantity, SetUpStep, Subject, counter_driver,
    port_events, read_speed, set_up_links,
};
pub(crate) use fit::{
    always_fits, encode_all, holds_any_unicast, judge_fit, needs_no_judging, require_fit,
};
pub(crate) use id_fit::IdFit;
pub(crate) use image::{Cell, Image, Setting, Value};
pub(crate) use load::Load;
pub(crate) use lookup::FLAT_IDS;
pub(crate) use network::Network;
pub(crate) use port_field::PortField;
pub(crate) use replay::Replay;
pub(crate) use spread::{Crossing, Spread};
pub(crate) use switch_access::{MOST_CHANNELS, SwitchAccess};
pub(crate) use switch_ways::add_ways_to_switches;
pub(crate) use usage::{Usage, usage};

/// One switch, as its registers see it.
#[derive(Clone, Debug)]
pub(crate) struct Chip {
    pub facts: &'static FamilyFacts,
    driver: &'static dyn TableDriver,
    pub port_driver: &'static dyn PortDriver,
    pub width: IdWidth,
    pub ports: PortSet,
    /// The inputs whose tables matter.
    pub linked: PortSet,
    /// The ports that lead to endpoints.
    edge: PortSet,
    /// The highest ID of any endpoint in the fabric.
    highest_id: u16,
    pub layout: Option<TableLayout>,
    pub mask_count: u16,
    /// Whether maintenance packets may cross an input whose flat mode is unconfirmed.
    pub trusts_flat: bool,
    /// Whether the tag and the settings that serve all inputs may read as 0; see `doubt.rs`.
    pub hides_shared_registers: bool,
    /// The owner of each assigned ID, for annotations.
    names: Arc<BTreeMap<u16, String>>,
}

impl Chip {
    /// A chip outside any described fabric.
    pub fn new(model: &Model, ports: PortSet, layout: Option<TableLayout>, width: IdWidth) -> Self {
        let masks = layout.map_or(model.masks, |layout| layout.mask_count.min(model.masks));
        let (driver, port_driver) = family::drivers(model.family);
        Self {
            facts: model.facts(),
            driver,
            port_driver,
            width,
            ports,
            linked: ports,
            edge: PortSet::default(),
            highest_id: 0,
            layout,
            mask_count: masks as u16,
            trusts_flat: true,
            hides_shared_registers: false,
            names: Arc::default(),
        }
    }

    /// The chip of each switch.
    pub fn all(fabric: &Fabric) -> Vec<Self> {
        let endpoints = fabric.unicast_ids().map(|(id, it)| (id, fabric.name(it).to_owned()));
        let groups = fabric.groups.iter().map(|group| (group.id, "multicast".to_owned()));
        let names = Arc::new(groups.chain(endpoints).collect());
        let highest_id = fabric.unicast_ids().map(|(id, _)| id).max().unwrap_or(0);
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

    /// The name of the endpoint that has an ID, or `multicast` for a group's.
    pub fn owner_of(&self, id: u16) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    fn is_assigned(&self, id: u16) -> bool {
        self.names.contains_key(&id)
    }

    /// Whether reading its tables takes writes to selector registers.
    pub fn reads_through_selectors(&self) -> bool {
        let entry = self.place(&Image::default(), Setting::Entry(0), None);
        matches!(entry, Place::Word(Word { select: Some(_), .. }))
            || self.facts.multicast == MulticastLookup::Association
    }

    /// Whether multicast goes through the standard mask and association registers.
    pub fn has_associations(&self) -> bool {
        self.facts.multicast == MulticastLookup::Association && self.mask_count > 0
    }

    /// Whether each mask serves one ID, which a `Setting::GroupId` gives.
    fn has_group_ids(&self) -> bool {
        self.facts.multicast == MulticastLookup::IdRegister
    }

    /// The `Setting::GroupId` of each mask, if the chip has them.
    fn group_id_settings(&self) -> impl Iterator<Item = Setting> + use<> {
        (0..if self.has_group_ids() { self.mask_count } else { 0 }).map(Setting::GroupId)
    }

    /// Whether the chip has a mode, a local domain, a filter or self-multicast.
    fn has_control(&self, control: Setting) -> bool {
        self.driver.controls().contains(&control)
    }

    /// The settings besides entries and masks that lookups can depend on at this width of IDs.
    fn general_settings(&self) -> Vec<Setting> {
        let has_local_domain = self.width == IdWidth::Dev16 || self.entries_move_with_mode();
        let mut settings = self.driver.controls().to_vec();
        settings.retain(|&it| it != Setting::LocalDomain || has_local_domain);
        settings.push(Setting::Default);
        settings
    }

    /// Whether the number of each `Setting::Entry` is a whole ID.
    pub fn entries_are_ids(&self) -> bool {
        self.width == IdWidth::Dev8 || self.facts.has_entry_for_every_id
    }

    /// Whether the registers of an input's entries depend on its mode and its local domain.
    pub fn entries_move_with_mode(&self) -> bool {
        self.driver.entries_move_with_mode()
    }

    /// Whether flat mode seems to work, but no document confirms it.
    pub fn flat_mode_is_unconfirmed(&self) -> bool {
        self.driver.flat_mode_is_unconfirmed()
    }

    /// Whether a write of 0xFFFF can take its host lock, which then reads as free.
    pub fn lock_may_jam(&self) -> bool {
        self.driver.lock_may_jam()
    }

    /// Whether an entry that reads as "use the default port" may drop instead.
    pub fn default_entry_may_drop(&self) -> bool {
        self.driver.default_entry_may_drop()
    }

    /// Whether the route tables of all inputs are at one address.
    pub fn inputs_share_table(&self) -> bool {
        self.layout.is_some_and(|it| it.table_stride == 0)
    }

    /// Whether a write to one input's copy of a setting changes every input's.
    pub fn inputs_share(&self, setting: Setting) -> bool {
        match setting {
            Setting::Mode => false,
            Setting::Mask(_) => self.layout.is_some_and(|it| it.mask_stride == 0),
            _ => self.inputs_share_table(),
        }
    }

    /// Whether each input has its own copy of a setting.
    pub fn is_per_input(&self, setting: Setting) -> bool {
        match setting {
            Setting::Mode | Setting::Filter | Setting::SelfMulticast => true,
            Setting::LocalDomain => self.entries_move_with_mode(),
            Setting::Default | Setting::GroupId(_) | Setting::Association(_) => false,
            Setting::Mask(_) => self.facts.has_per_port_masks,
            Setting::Entry(_) | Setting::Domain(_) => self.facts.has_per_port_tables,
        }
    }

    /// The copy of a setting that serves `input`: its own, or the only one.
    pub fn copy_for(&self, setting: Setting, input: Port) -> Option<Port> {
        self.is_per_input(setting).then_some(input)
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

    /// A domain that no ID needs, if there is one.
    fn spare_domain(&self) -> u8 {
        self.unused_domains().next().unwrap_or(u8::MAX)
    }

    fn first_input(&self) -> Port {
        self.linked.iter().next().unwrap_or_default()
    }
}

/// What drives the ports of a switch or an endpoint.
pub(crate) fn port_driver(fabric: &Fabric, device: Device) -> &'static dyn PortDriver {
    match fabric.is_switch(device) {
        true => family::drivers(fabric.switch(device).model.family).1,
        false => &StandardPorts,
    }
}
