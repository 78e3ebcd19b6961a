//! Finding devices and ports by the names that users give them.

use super::{Channel, Device, End, Fabric, Port};
use crate::error::{Diagnostic, suggest};
use crate::text::parse_number;

/// How many names a message lists.
const MOST_NAMED: usize = 20;

impl Fabric {
    /// `a, b, c`, cut short if there are many.
    pub(crate) fn some_names(&self, devices: &[Device]) -> String {
        let names = Vec::from_iter(devices.iter().take(MOST_NAMED).map(|&it| self.name(it)));
        names.join(", ") + if devices.len() > MOST_NAMED { " and more" } else { "" }
    }

    /// The device of that name; letter case matters only where two names differ by nothing else.
    pub(crate) fn find(&self, name: &str) -> Option<Device> {
        self.by_name.get(name).or_else(|| self.by_name.get(&name.to_lowercase())).copied()
    }

    /// As `find`, with a diagnostic for the caller to place.
    pub(crate) fn device_named(&self, name: &str) -> Result<Device, Diagnostic> {
        self.find(name).ok_or_else(|| {
            if let Some(slot) = self.find_slot(name) {
                let cause = format!("`{name}` is a slot, and a single device is needed here");
                return Diagnostic::error("not-a-device", cause)
                    .help(format!("name one of its devices: {}", self.some_names(&slot.devices)));
            }
            let slots = self.slots().into_iter().map(|slot| slot.name);
            let names = self.nodes.iter().map(|node| node.name.as_str()).chain(slots);
            Diagnostic::error("unknown-name", format!("no device is named `{name}`")).help(suggest(
                name,
                names,
                "declare it under [switches] or [endpoints]",
            ))
        })
    }

    pub(crate) fn endpoint_named(&self, name: &str) -> Result<Device, Diagnostic> {
        let device = self.device_named(name)?;
        if self.is_switch(device) {
            return Err(Diagnostic::error("not-an-endpoint", format!("`{name}` is a switch"))
                .help("name an endpoint here; switches neither send nor receive"));
        }
        Ok(device)
    }

    pub(crate) fn switch_named(&self, name: &str) -> Result<Device, Diagnostic> {
        let device = self.device_named(name)?;
        if !self.is_switch(device) {
            return Err(Diagnostic::error("not-a-switch", format!("`{name}` is an endpoint"))
                .help("name a switch here"));
        }
        Ok(device)
    }

    /// The device and port that `NAME:PORT` or `SLOT:CONNECTOR` stands for, linked or not.
    pub(crate) fn end_named(&self, word: &str) -> Result<End, Diagnostic> {
        let (name, port) = word.split_once(':').unwrap_or((word, ""));
        let (name, port) = (name.trim(), port.trim());
        if self.find(name).is_none() {
            if let Some(end) = self.connectors.find(name, port) {
                return Ok(end);
            }
            match self.find_slot(name) {
                Some(slot) => return Err(self.connectors.unknown(slot.name, port)),
                None if !port.is_empty() => drop(self.device_named(name)?),
                None => {}
            }
        }
        let Some(port @ 0..=254) = parse_number::<Port>(port) else {
            return Err(Diagnostic::error("bad-port", format!("`{word}` does not name a port"))
                .help("write DEVICE:PORT with a port from 0 to 254, such as `sw0:4`"));
        };
        Ok(End { device: self.device_named(name)?, port })
    }

    /// The endpoint in `NAME`, `NAME:PORT` or `SLOT:CONNECTOR`.
    pub(crate) fn endpoint_in(&self, word: &str) -> Result<Device, Diagnostic> {
        match word.contains(':') {
            true => self.endpoint_named(self.name(self.end_named(word)?.device)),
            false => self.endpoint_named(word),
        }
    }

    /// The ends of a link, each as `NAME:PORT`, in the order in which `list_links` has them.
    pub(crate) fn end_names(&self, link: Channel) -> [String; 2] {
        let first = link.min(link.reverse());
        [first, first.reverse()].map(|it| self.channel_name(it))
    }

    /// `a0:4 - s5.sw:0`
    pub(crate) fn link_name(&self, link: Channel) -> String {
        self.end_names(link).join(" - ")
    }

    /// The channel that leaves `NAME:PORT`.
    pub(crate) fn channel_named(&self, word: &str) -> Result<Channel, Diagnostic> {
        let End { device, port } = self.end_named(word)?;
        self.channel_from(device, port).ok_or_else(|| {
            let name = self.name(device);
            if self.is_shut(End { device, port }) {
                return Diagnostic::error("shut-port", format!("port {port} of `{name}` is shut"))
                    .help("use another port, or take its link out of `shut` in the fabric file");
            }
            Diagnostic::error("unlinked-port", format!("port {port} of `{name}` has no link"))
                .help(format!("the linked ports of `{name}` are {}", self.linked_ports(device)))
        })
    }
}
