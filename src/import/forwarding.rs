//! What the configured switches do with a packet.

use super::conf::{Action, Conf, Declaration, Entry, Place, Tables};
use crate::fabric::{Channel, Device, Fabric, Port, PortSet};

/// A configuration's tables, on the fabric made from it.
pub(super) struct Forwarding<'a> {
    pub conf: &'a Conf<'a>,
    pub fabric: &'a Fabric,
    /// By switch.
    switches: Vec<(&'a Declaration<'a>, &'a Tables)>,
}

#[derive(Clone, Copy)]
pub(super) enum Decision {
    Forward(Channel),
    Unlinked(Port),
    /// A mask's number and ports.
    Copy(u8, PortSet),
    Drop,
}

/// The way of a packet that is not copied.
pub(super) struct Journey {
    /// It ends with the channel that is taken a second time, if any is.
    pub path: Vec<Channel>,
    /// By channel of the path that enters a switch: the statement that decided there.
    pub causes: Vec<Place>,
    /// What the last switch did, if it did not forward.
    pub stop: Option<Decision>,
}

impl<'a> Forwarding<'a> {
    pub fn new(conf: &'a Conf, fabric: &'a Fabric) -> Self {
        let declared = |switch| {
            let device = conf.devices.iter().find(|device| device.name == fabric.name(switch))?;
            Some((device, &device.switch.as_ref()?.tables[conf.width]))
        };
        Self { conf, fabric, switches: fabric.switches().filter_map(declared).collect() }
    }

    pub fn switches(&self) -> impl Iterator<Item = (Device, &'a Declaration<'a>, &'a Tables)> {
        (self.fabric.switches().zip(&self.switches)).map(|(switch, it)| (switch, it.0, it.1))
    }

    /// With the statement that decides; none if `input` leads to an endpoint.
    pub fn decide(&self, input: Channel, id: u16) -> Option<(Decision, Place)> {
        let end = self.fabric.head(input);
        let &(switch, tables) = self.switches.get(end.device.index())?;
        let Some(table) = tables.of_input(end.port) else {
            return Some((Decision::Drop, switch.place));
        };
        let Entry { action, place } = table.entry(id);
        let action = match (action, tables.default_entry()) {
            (Action::Default, Some(default)) => default.action,
            _ => action,
        };
        let decision = match action {
            Action::Port(port) => (self.fabric.channel_from(end.device, port))
                .map_or(Decision::Unlinked(port), Decision::Forward),
            Action::Mask(number) => {
                let ports = table.masks.get(&number).map(|&(ports, _)| ports).unwrap_or_default();
                Decision::Copy(number, ports.without(end.port))
            }
            Action::NextByte | Action::Default | Action::Drop => Decision::Drop,
        };
        Some((decision, place))
    }

    /// The daemon's endpoints have one port.
    pub fn start(&self, endpoint: Device) -> Option<Channel> {
        self.fabric.outputs(endpoint).next()
    }

    pub fn follow(&self, source: Device, id: u16) -> Journey {
        let path = Vec::from_iter(self.start(source));
        let mut journey = Journey { path, causes: Vec::new(), stop: None };
        while let Some((&input, earlier)) = journey.path.split_last()
            && !earlier.contains(&input)
            && let Some((decision, place)) = self.decide(input, id)
        {
            journey.causes.push(place);
            let Decision::Forward(next) = decision else {
                return Journey { stop: Some(decision), ..journey };
            };
            journey.path.push(next);
        }
        journey
    }
}
