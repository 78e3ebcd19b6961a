//! Getting a maintenance request to a device, and its response back.
//!
//! A request follows the tables, by its destination ID; so does the response, by the host's.
//! Where no ID leads to a device, the navigator borrows entries of the switches on the way, and
//! gives them back, the farthest first, before it goes elsewhere.

mod access;
mod address;
mod crossings;
mod detour;
mod endpoints;
mod follow;
mod keeping;
mod paths;
mod reaching;

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::{Borrowing, Bus, Journal, Loans, SwitchTables, Switches};
use crate::chip::{Chip, Image};
use crate::device::{EndpointKind, Serial};
use crate::fabric::{Channel, Device, Fabric, SwitchIds};
use crate::transport::Target;

pub(crate) use address::Address;
use address::spare_id_under_traffic;
use crossings::Crossings;
pub(crate) use detour::Detour;
pub(crate) use paths::RequestPath;

/// Finds the way to each device of a described fabric, and performs accesses there.
pub(crate) struct Navigator<'f, B> {
    fabric: &'f Fabric,
    bus: B,
    switches: KnownSwitches<'f>,
    /// By device.
    serials: Vec<Serial>,
    /// By endpoint: the IDs that it answers to.
    addresses: Vec<Address>,
    /// By endpoint, if it is known.
    kinds: Vec<Option<EndpointKind>>,
    /// The IDs that traffic is being sent to, with their endpoints. No detour may lose it.
    ids_in_service: BTreeMap<u16, Device>,
    /// Whether the bus can be read, unlike a script.
    is_live: bool,
    /// Whether an endpoint is addressed at the cost of that traffic, if there is no other way.
    may_disturb: bool,
    /// The ID that responses return to.
    host_id: u16,
    /// The ID whose entries are borrowed for requests.
    spare_id: u16,
    /// The unassigned IDs that the tables may lead to a switch.
    switch_ids: SwitchIds,
    /// By link: whether maintenance packets may cross it.
    is_open: Vec<bool>,
    /// By link: whether it was found not to pass data.
    lacks_data: Vec<bool>,
    /// By switch: whether its entries may be borrowed.
    may_borrow: Vec<bool>,
    /// By switch: whether it is about to be written whole, so that nothing need be given back.
    awaits_load: Vec<bool>,
    /// By device: a channel into it, such that all of them form a tree from the host.
    parents: Vec<Option<Channel>>,
    /// Whether a response is taken to find its way through switches that have not been read, and
    /// to be accepted at any port of the host.
    trusts_unread_switches: bool,
    /// The locks, and the lasting writes whose old values are known.
    journal: Journal<Device>,
    /// The switches whose old tables are being, or have been, overwritten unread.
    overwritten: Vec<Device>,
    /// The switches that the last request crossed by the spare ID, each by the channel into it.
    loans: Loans<Channel>,
    /// The channel by which the last request ended, and its address.
    current: Option<(Channel, Target)>,
    /// By device: the ID that last led to it with nothing borrowed.
    last_ids: Vec<Option<u16>>,
    /// A cache for finding the IDs that lead to a switch.
    crossings: RefCell<Crossings>,
}

/// What each switch is, and what it holds at this moment, borrowed entries included.
#[derive(Clone)]
struct KnownSwitches<'f> {
    fabric: &'f Fabric,
    chips: Vec<Chip>,
    images: Vec<Image>,
}

impl Switches for KnownSwitches<'_> {
    fn tables(&mut self, switch: usize) -> SwitchTables<'_> {
        SwitchTables {
            name: self.fabric.name(Device(switch as u32)),
            chip: &self.chips[switch],
            image: &mut self.images[switch],
        }
    }
}

impl<'f, B: Bus> Navigator<'f, B> {
    /// A navigator for a script, which takes the paths of `parents` and may borrow anywhere. It
    /// starts with nothing known, no link open, and every endpoint taken to be fresh from reset.
    pub fn for_script(fabric: &'f Fabric, bus: B, parents: Vec<Option<Channel>>) -> Self {
        let (switches, links) = (fabric.switch_count(), fabric.link_count());
        let mut chips = Chip::all(fabric);
        chips.iter_mut().for_each(|it| it.hides_shared_registers = it.may_hide_shared_registers());
        Self {
            fabric,
            bus,
            switches: KnownSwitches { fabric, chips, images: vec![Image::default(); switches] },
            addresses: vec![Address::own(fabric.width.all_ones()); fabric.endpoint_count()],
            kinds: fabric.endpoints().map(|it| EndpointKind::described(fabric, it)).collect(),
            ids_in_service: BTreeMap::new(),
            is_live: false,
            may_disturb: false,
            serials: fabric.devices().map(|device| Serial::of(fabric, device)).collect(),
            host_id: fabric.id(fabric.host),
            spare_id: fabric.width.all_ones(),
            switch_ids: SwitchIds::of(fabric),
            is_open: vec![false; links],
            lacks_data: vec![false; links],
            may_borrow: vec![true; switches],
            awaits_load: vec![false; switches],
            parents,
            trusts_unread_switches: false,
            journal: Journal::new(),
            overwritten: Vec::new(),
            loans: Loans::new(),
            current: None,
            last_ids: vec![None; fabric.device_count()],
            crossings: RefCell::default(),
        }
    }

    /// A navigator for a fabric that can be read. It borrows from a switch only after
    /// `allow_borrowing`. Unless it `will_borrow`, it has to trust the tables that it cannot check.
    pub fn for_live_fabric(fabric: &'f Fabric, bus: B, will_borrow: bool) -> Self {
        let mut nav = Self::for_script(fabric, bus, vec![None; fabric.device_count()]);
        nav.may_borrow.fill(false);
        nav.trusts_unread_switches = !will_borrow;
        // An endpoint that has answered has to be unlocked again, whatever that takes.
        (nav.is_live, nav.may_disturb) = (true, true);
        for chip in &mut nav.switches.chips {
            (chip.trusts_flat, chip.hides_shared_registers) = (!will_borrow, false);
        }
        nav.spare_id = spare_id_under_traffic(fabric, &[]);
        nav
    }

    /// Tells a script that the switches hold `images`, and carry traffic for `old_ids`.
    pub fn assume_running(&mut self, images: Vec<Image>, old_ids: &[u16]) {
        self.switches.images = images;
        self.keep_spare_id_apart_from(old_ids);
    }

    /// Lets a request to an endpoint take entries that traffic uses, if there is no other way.
    pub fn allow_disturbing(&mut self) {
        self.may_disturb = true;
    }

    /// Chooses a spare ID that shares no entry with `ids`. Nothing may be borrowed.
    pub fn keep_spare_id_apart_from(&mut self, ids: &[u16]) {
        self.spare_id = spare_id_under_traffic(self.fabric, ids);
    }

    pub fn fabric(&self) -> &'f Fabric {
        self.fabric
    }

    pub fn bus(&self) -> &B {
        &self.bus
    }

    pub fn bus_mut(&mut self) -> &mut B {
        &mut self.bus
    }

    pub fn into_bus(self) -> B {
        self.bus
    }

    pub fn chips(&self) -> &[Chip] {
        &self.switches.chips
    }

    pub fn chip(&self, switch: Device) -> &Chip {
        &self.switches.chips[switch.index()]
    }

    /// A switch's chip, to correct where the hardware differs from the description.
    pub fn chip_mut(&mut self, switch: Device) -> &mut Chip {
        self.crossings.take();
        &mut self.switches.chips[switch.index()]
    }

    pub fn images(&self) -> &[Image] {
        &self.switches.images
    }

    pub fn image(&self, switch: Device) -> &Image {
        &self.switches.images[switch.index()]
    }

    /// A switch's image, to note what is known without reading it.
    pub fn image_mut(&mut self, switch: Device) -> &mut Image {
        &mut self.switches.images[switch.index()]
    }

    /// As `Chip::generalise`, on what a switch is known to hold.
    pub fn generalise(&mut self, switch: Device, goal: &Image) {
        let tables = self.switches.tables(switch.index());
        tables.chip.generalise(tables.image, goal);
    }

    pub fn serial(&self, device: Device) -> Serial {
        self.serials[device.index()]
    }

    pub fn set_serial(&mut self, device: Device, serial: Serial) {
        self.serials[device.index()] = serial;
    }

    pub fn host_id(&self) -> u16 {
        self.host_id
    }

    /// Notes the ID that the host has. It writes nothing.
    pub fn assume_host_id(&mut self, id: u16) {
        self.host_id = id;
    }

    pub fn spare_id(&self) -> u16 {
        self.spare_id
    }

    pub fn switch_ids(&self) -> &SwitchIds {
        &self.switch_ids
    }

    pub fn is_open(&self, link: Channel) -> bool {
        self.is_open[link.link()]
    }

    /// Lets requests cross a link.
    pub fn open(&mut self, link: Channel) {
        self.is_open[link.link()] = true;
    }

    /// Sends nothing more over a link.
    pub fn close(&mut self, link: Channel) {
        self.is_open[link.link()] = false;
        self.current = None;
    }

    /// Closes every link and forgets the tree. Returns, by link, whether it was open.
    pub fn forget_paths(&mut self) -> Vec<bool> {
        self.parents.fill(None);
        std::mem::replace(&mut self.is_open, vec![false; self.lacks_data.len()])
    }

    pub fn note_lack_of_data(&mut self, link: Channel, lacks_data: bool) {
        self.lacks_data[link.link()] = lacks_data;
    }

    /// The channel by which the tree enters a device.
    pub fn parent(&self, device: Device) -> Option<Channel> {
        self.parents[device.index()]
    }

    /// Makes the tree enter the device at the end of a channel by that channel.
    pub fn set_parent(&mut self, channel: Channel) {
        self.parents[self.fabric.head(channel).device.index()] = Some(channel);
    }

    /// Allows or forbids borrowing from a device, if it is a switch.
    pub fn allow_borrowing(&mut self, device: Device, is_allowed: bool) {
        if self.fabric.is_switch(device) {
            self.may_borrow[device.index()] = is_allowed;
        }
    }

    fn borrowing(&self, switch: Device) -> Borrowing {
        match (self.may_borrow[switch.index()], self.awaits_load[switch.index()]) {
            (false, _) => Borrowing::Forbidden,
            (true, false) => Borrowing::Allowed,
            (true, true) => Borrowing::Unreturned,
        }
    }

    pub fn journal(&self) -> &Journal<Device> {
        &self.journal
    }

    pub fn take_journal(&mut self) -> Journal<Device> {
        std::mem::replace(&mut self.journal, Journal::new())
    }

    pub fn overwritten(&self) -> &[Device] {
        &self.overwritten
    }
}
