//! Telling which device has answered a request, and reading its state.

use super::Round;
use crate::chip::{Image, Setting, Value, port_driver, read_speed};
use crate::device::{Block, Blocks, PortState, Registers, Serial, find_block, id_in, read_layout};
use crate::error::Result;
use crate::fabric::{Channel, Device, Fabric};
use crate::health::{Answer, Crossing, DeviceReading, Stranger};
use crate::regs::standard::{BaseDeviceId, ComponentTag, GeneralControl};
use crate::transport::Target;

impl Round<'_, '_> {
    pub(super) fn visit_host(&mut self) -> Result<()> {
        let host = self.fabric.host;
        let tag = self.read_at(host, Target::Local, |it| it.read(ComponentTag::OFFSET))?;
        self.visit(host, Target::Local, tag)
    }

    /// What shows that the device which has answered with `tag` is not the described end of
    /// `channel`. It is none if nothing does.
    pub(super) fn find_stranger(
        &mut self,
        channel: Channel,
        target: Target,
        tag: u32,
    ) -> Result<Option<Stranger>> {
        let (fabric, end) = (self.fabric, self.fabric.head(channel));
        let owner = self.owners.get(&tag).copied();
        let earlier_tag = self.health.device(end.device).and_then(|it| it.tag);
        let answer = Answer { tag, owner, earlier_tag };
        self.read_at(end.device, target, |registers| answer.find_stranger(registers, fabric, end))
    }

    /// Notes that the described device has answered over a channel, and reads it if it is new.
    /// Returns false if it has fallen silent meanwhile.
    pub(super) fn arrive(&mut self, channel: Channel, target: Target, tag: u32) -> bool {
        let device = self.fabric.head(channel).device;
        if self.health.device(device).is_none() {
            let visited = self.visit(device, target, tag);
            if self.unless_lost(visited).is_none() {
                return false;
            }
        }
        self.note(channel, Crossing::Answered);
        true
    }

    fn visit(&mut self, device: Device, target: Target, tag: u32) -> Result<()> {
        let fabric = self.fabric;
        let chip = self.chips.get(device.index()).cloned();
        let (reading, ports) = self.read_at(device, target, |registers| {
            let serial = read_serial(registers, fabric, device)?;
            let general = GeneralControl(registers.read(serial.general().offset)?);
            let (id, hides_tag) = match &chip {
                Some(chip) => (0, tag == 0 && chip.read_whether_hidden(registers)?),
                None => (id_in(fabric.width, registers.read(BaseDeviceId::OFFSET)?), false),
            };
            let driver = port_driver(fabric, device);
            let ports = fabric.linked_ports(device).iter();
            let ports: Vec<PortState> =
                ports.map(|it| driver.read_port(registers, serial, it)).collect::<Result<_>>()?;
            let reading = DeviceReading {
                target: Some(target),
                serial,
                tag: (!hides_tag).then_some(tag),
                is_discovered: general.discovered(),
                id,
                has_master_enable: general.master_enable(),
            };
            Ok((reading, ports))
        })?;
        for (channel, port) in fabric.outputs(device).zip(ports) {
            self.has_seen_trouble |= port.obstacle().is_some();
            self.health.ports[channel.index()] = Some(port);
        }
        self.health.devices[device.index()] = Some(reading);
        if self.health.is_reset(device) {
            self.has_seen_trouble = true;
        } else if fabric.is_switch(device) {
            self.open_tables(device, target);
        }
        Ok(())
    }

    /// Prepares to read a switch's tables, unless that would take a write to a selector register.
    fn open_tables(&mut self, switch: Device, target: Target) {
        let mut chip = self.chips[switch.index()].clone();
        if chip.reads_through_selectors() {
            return;
        }
        let mut image = Image::default();
        if chip.facts.reports_its_layout() {
            let count = chip.ports.port_count();
            let layout = self.try_at(switch, target, |registers| {
                let Some(block) = Blocks::read(registers)?.routing_table else { return Ok(None) };
                chip.layout.iter_mut().for_each(|layout| layout.block = block);
                // The Info registers point at the tables only in hierarchical mode.
                let input = chip.linked.iter().next().unwrap_or_default();
                chip.read(registers, &mut image, input, [Setting::Mode])?;
                if image.get(Setting::Mode, input) != Some(Value::Hierarchical) {
                    return Ok(None);
                }
                read_layout(registers, block, count)
            });
            let Some(layout) = layout.flatten() else { return };
            chip.set_layout(layout);
        }
        (self.chips[switch.index()], self.images[switch.index()]) = (chip, Some(image));
    }

    /// Reads the status of the port that a channel leaves from again. A link whose ackIDs are out of
    /// step shows no error until a packet has tried it.
    pub(super) fn reread_status(&mut self, channel: Channel) {
        let end = self.fabric.tail(channel);
        let Some(&DeviceReading { target: Some(target), serial, .. }) =
            self.health.device(end.device)
        else {
            return;
        };
        let status = self.try_at(end.device, target, |it| it.read(serial.status(end.port).offset));
        if let (Some(port), Some(status)) = (&mut self.health.ports[channel.index()], status) {
            port.status = status;
        }
    }

    /// Asks the ends of each trained link for its speed, until one tells.
    pub(super) fn read_speeds(&mut self) {
        let fabric = self.fabric;
        for device in fabric.devices() {
            let Some(&DeviceReading { target: Some(target), serial, .. }) =
                self.health.device(device)
            else {
                continue;
            };
            for link in fabric.outputs(device) {
                if self.health.speeds[link.link()].is_some() || !self.health.has_trained(link) {
                    continue;
                }
                let port = fabric.tail(link).port;
                let read = |it: &mut dyn Registers| read_speed(it, fabric, device, serial, port);
                // A device may refuse a register that it lacks, and would do so for every port.
                let Some(speed) = self.try_at(device, target, read) else { break };
                self.health.speeds[link.link()] = speed;
            }
        }
    }
}

/// Where a device keeps its ports' registers. Its own pointers count for more than the description.
fn read_serial(registers: &mut dyn Registers, fabric: &Fabric, device: Device) -> Result<Serial> {
    let described = Serial::of(fabric, device);
    if fabric.is_switch(device) && fabric.switch(device).model.identity.is_some() {
        return Ok(described);
    }
    let serial = |block, at| match block {
        Block::Serial { stride } => Some(Serial { block: at, stride }),
        _ => None,
    };
    Ok(find_block(|offset| registers.read(offset), serial)?.unwrap_or(described))
}
