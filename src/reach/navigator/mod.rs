//! Getting a maintenance request to a device, and its response back.
//!
//! A request follows the tables, by its destination ID; so does the response, by the host's.
//! Where no ID leads to a device, the navigator borrows entries of the switches on the way, and
//! gives them back, the farthest first, before it goes elsewhere.

mod loans;
mod paths;

use super::bus::{Bus, Site};
use crate::chip::{Chip, Image, Load, Network, Setting, Value};
use crate::device::{Access, Op, PORT_BARS, Register, Registers, Serial, set_id};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, End, Fabric, IdWidth, Port};
use crate::regs::standard::PortControl;
use crate::transport::Target;

use loans::Hop;
pub(crate) use paths::RequestPath;

/// What puts one write back.
#[derive(Clone, Debug)]
pub(crate) enum Undo {
    Setting(Device, Setting, Option<Port>, Value),
    Register(Device, Op),
    HostId(u16),
}

impl Undo {
    pub fn device(&self, fabric: &Fabric) -> Device {
        match *self {
            Self::Setting(device, ..) | Self::Register(device, _) => device,
            Self::HostId(_) => fabric.host,
        }
    }
}

pub(crate) struct Navigator<'f, B> {
    pub fabric: &'f Fabric,
    pub bus: B,
    /// By switch.
    pub chips: Vec<Chip>,
    /// By switch: what it holds at this moment, borrowed entries included.
    pub images: Vec<Image>,
    /// By device.
    pub serials: Vec<Serial>,
    /// The ID that responses return to.
    pub host_id: u16,
    /// The ID whose entries are borrowed for requests.
    pub spare_id: u16,
    /// By link: whether maintenance packets may cross it.
    pub is_open: Vec<bool>,
    /// By link: it was found not to pass data.
    pub lacks_data: Vec<bool>,
    /// By switch: whether its entries may be borrowed.
    pub may_borrow: Vec<bool>,
    /// By switch: it is about to be written whole, so nothing need be given back.
    pub awaits_load: Vec<bool>,
    /// By device: a channel into it, such that all of them form a tree from the host.
    pub parents: Vec<Option<Channel>>,
    /// Hope that a response finds its way through switches that have not been read.
    pub is_hopeful: bool,
    /// The lasting writes whose old values are known, oldest first.
    pub journal: Vec<Undo>,
    /// The same for the writes that first let the host send.
    pub host_journal: Vec<Undo>,
    /// The switches whose old tables are being, or have been, overwritten unread.
    pub overwritten: Vec<Device>,
    /// The switches that the last request crossed by the spare ID.
    hops: Vec<Hop>,
    /// The channel by which the last request ended, and its address.
    current: Option<(Channel, Target)>,
    /// By device: the ID that last led to it with nothing borrowed.
    free_ids: Vec<Option<u16>>,
}

impl<'f, B: Bus> Navigator<'f, B> {
    /// It starts with nothing known and no link open.
    pub fn new(fabric: &'f Fabric, bus: B) -> Self {
        let (switches, devices) = (fabric.switch_count(), fabric.device_count());
        Self {
            fabric,
            bus,
            chips: Chip::all(fabric),
            images: vec![Image::default(); switches],
            serials: fabric.devices().map(|device| Serial::of(fabric, device)).collect(),
            host_id: fabric.id(fabric.host),
            spare_id: fabric.width.all_ones(),
            is_open: vec![false; fabric.channel_count() / 2],
            lacks_data: vec![false; fabric.channel_count() / 2],
            may_borrow: vec![true; switches],
            awaits_load: vec![false; switches],
            parents: vec![None; devices],
            is_hopeful: false,
            journal: Vec::new(),
            host_journal: Vec::new(),
            overwritten: Vec::new(),
            hops: Vec::new(),
            current: None,
            free_ids: vec![None; devices],
        }
    }

    /// Under traffic the all-ones ID will not do if it shares its domain's entry with other IDs.
    pub fn choose_spare_id(&mut self, other_ids: impl Iterator<Item = u16>) {
        let fabric = self.fabric;
        let ids =
            fabric.endpoint_ids().map(|(_, id)| id).chain(fabric.groups.iter().map(|it| it.id));
        let used: Vec<u16> = ids.chain(other_ids).map(|id| id | 0xff).collect();
        let unused = (0xff..=u16::MAX).rev().step_by(0x100).find(|id| !used.contains(id));
        self.spare_id = unused.filter(|_| fabric.width == IdWidth::Dev16).unwrap_or(self.spare_id);
    }

    pub fn network(&self) -> Network<'_> {
        Network { fabric: self.fabric, chips: &self.chips, images: &self.images }
    }

    /// Makes a device accessible. None of its own entries is then borrowed or relied on.
    pub fn reach(&mut self, device: Device) -> Result<Site<'f>> {
        let name = self.fabric.name(device);
        let is_it = |input: Channel| self.fabric.head(input).device == device;
        if device == self.fabric.host {
            return Ok(Site { name, target: Target::Local });
        }
        if let Some((_, target)) = self.current.filter(|&(input, _)| is_it(input)) {
            return Ok(Site { name, target });
        }
        if let Some(depth) = self.hops.iter().position(|hop| is_it(hop.input)) {
            let Hop { input, target, .. } = self.hops[depth];
            self.unwind(depth)?;
            self.current = Some((input, target));
            return Ok(Site { name, target });
        }
        match self.existing_path_to(device).or_else(|| self.borrowed_path_to(device)) {
            Some(request) => self.follow(&request, false),
            None => Err(Diagnostic::error("unreachable", format!("no path leads to `{name}`"))
                .help("check the links between it and the host")
                .into_device_error()),
        }
    }

    /// As `reach`, by one channel. None if every path to that channel crosses its far end.
    pub fn reach_over(&mut self, channel: Channel) -> Result<Option<Site<'f>>> {
        let request = self.existing_path_over(channel).or_else(|| self.borrowed_path_over(channel));
        request.map(|request| self.follow(&request, false)).transpose()
    }

    /// The port that the last request arrived by.
    pub fn entrance(&self) -> Option<End> {
        self.current.map(|(input, _)| self.fabric.head(input))
    }

    /// Sends nothing more over a link.
    pub fn close(&mut self, link: Channel) {
        self.is_open[link.link()] = false;
        self.current = None;
    }

    /// Gives back everything that is borrowed.
    pub fn return_loans(&mut self) -> Result<()> {
        self.unwind(0)
    }

    pub fn perform(&mut self, device: Device, ops: Vec<Op>) -> Result<()> {
        if ops.is_empty() {
            return Ok(());
        }
        let site = self.reach(device)?;
        self.bus.perform(site, ops)
    }

    /// Reads from a device. A script reads nothing, and gets none.
    pub fn inspect<T>(
        &mut self,
        device: Device,
        read: impl FnOnce(&mut dyn Registers) -> Result<T>,
    ) -> Result<Option<T>> {
        let site = self.reach(device)?;
        self.bus.registers(site).map(|mut registers| read(registers.as_mut())).transpose()
    }

    /// Reads more of a switch into its image.
    pub fn learn(
        &mut self,
        switch: Device,
        read: impl FnOnce(&Chip, &mut dyn Registers, &mut Image) -> Result<()>,
    ) -> Result<()> {
        let site = self.reach(switch)?;
        let (chip, image) = (&self.chips[switch.index()], &mut self.images[switch.index()]);
        self.bus
            .registers(site)
            .map_or(Ok(()), |mut registers| read(chip, registers.as_mut(), image))
    }

    /// Performs a write to an ordinary register, unless it can be seen to be done already.
    pub fn configure(&mut self, device: Device, op: Op) -> Result<()> {
        let (offset, value, mask) = match op.access {
            Access::Modify { offset, value, mask } => (offset, value, mask),
            Access::Write { offset, value } => (offset, value, u32::MAX),
            _ => return self.perform(device, vec![op]),
        };
        let register = Register::new(op.register, offset);
        let Some(old) = self.inspect(device, |registers| registers.read(offset))? else {
            return self.perform(device, vec![op]);
        };
        if old & mask == value {
            return Ok(());
        }
        // A port that was barred again could cut off a device that is still locked.
        let undone = if op.register == PortControl::NAME { mask & !PORT_BARS } else { mask };
        self.journal
            .push(Undo::Register(device, register.modify(old & undone, undone, "as it was")));
        let write = register.write(old & !mask | value, op.meaning.clone());
        self.perform(device, vec![write])?;
        let site = self.reach(device)?;
        self.bus.confirm(site, &|| vec![register.expect(value, mask, &op.meaning)])
    }

    /// Writes one setting for good.
    pub fn change(
        &mut self,
        switch: Device,
        setting: Setting,
        copy: Option<Port>,
        value: Value,
    ) -> Result<()> {
        let site = self.reach(switch)?;
        let (chip, image) = (&self.chips[switch.index()], &self.images[switch.index()]);
        for setting in chip.disturbed_by(image, setting).into_iter().chain([setting]) {
            let old = chip.restoration(image, setting, copy).into_iter().rev();
            self.journal
                .extend(old.map(|(copy, value)| Undo::Setting(switch, setting, copy, value)));
        }
        self.write(switch, site, (setting, copy), value)
    }

    /// Writes all that differs in a switch that no traffic crosses.
    pub fn load(&mut self, switch: Device, goal: &Image, is_plain: bool) -> Result<()> {
        let site = self.reach(switch)?;
        let now = std::mem::take(&mut self.images[switch.index()]);
        let chip = self.chips[switch.index()].clone();
        self.awaits_load[switch.index()] = false;
        self.bus.load(site, Load { chip, now, goal: goal.clone(), is_plain })?;
        self.images[switch.index()] = goal.clone();
        Ok(())
    }

    pub fn renumber_host(&mut self, id: u16) -> Result<()> {
        self.return_loans()?;
        self.journal.push(Undo::HostId(self.host_id));
        self.perform(self.fabric.host, vec![set_id(self.fabric.width, id)])?;
        self.host_id = id;
        Ok(())
    }

    pub fn undo(&mut self, undo: &Undo) -> Result<()> {
        match *undo {
            Undo::Setting(switch, setting, copy, value) => {
                let site = self.reach(switch)?;
                self.write(switch, site, (setting, copy), value)
            }
            Undo::Register(device, ref op) => self.perform(device, vec![op.clone()]),
            Undo::HostId(id) => self.renumber_host(id),
        }
    }

    fn write(
        &mut self,
        switch: Device,
        site: Site<'_>,
        (setting, copy): (Setting, Option<Port>),
        value: Value,
    ) -> Result<()> {
        let (chip, image) = (&self.chips[switch.index()], &mut self.images[switch.index()]);
        let result = self.bus.perform(site, chip.writes(image, setting, copy, value));
        chip.record(image, setting, copy, result.is_ok().then_some(value));
        let read_back = || {
            let inputs = chip.copies_in_use(setting, copy);
            inputs.flat_map(|input| chip.expectations(image, setting, input)).collect()
        };
        let result = result.and_then(|()| self.bus.confirm(site, &read_back));
        if result.is_err() {
            chip.record(image, setting, copy, None);
        }
        result
    }
}
