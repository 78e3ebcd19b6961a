//! The endpoints that may program a fabric, and the same fabric as each of them sees it.

use super::{Device, End, Fabric, LinkEnd};
use crate::error::{Diagnostic, Result};

impl Fabric {
    /// The same fabric, programmed from another host or by another port of the host. `name` is
    /// `NAME` or `NAME:PORT`, where `NAME` is the `host` or one of the `standby_hosts`.
    pub fn with_host(&self, name: &str) -> Result<Self> {
        self.require_host()?;
        let host = self.host_named(name.trim()).map_err(Diagnostic::into_input_error)?;
        Ok(self.seen_from(host))
    }

    /// The `standby_hosts` of the description, each with the port that it sends by.
    pub fn standby_hosts(&self) -> impl Iterator<Item = LinkEnd<'_>> {
        self.hosts[1..].iter().map(|end| LinkEnd { device: self.name(end.device), port: end.port })
    }

    /// The same fabric, with equal device and channel numbers, whose maintenance packets leave by
    /// the linked port `host`. A host that is at work is present, so it is no longer optional.
    pub(crate) fn seen_from(&self, host: End) -> Self {
        let mut fabric = self.clone();
        (fabric.host, fabric.host_port) = (host.device, host.port);
        fabric.nodes[host.device.index()].optional = false;
        fabric
    }

    /// Fails if there is no host, or if a transport knows that it sends by another port than that
    /// of the host at work.
    pub(crate) fn require_host_port(&self, sends_by: Option<u8>) -> Result<()> {
        self.require_host()?;
        let Some(port) = sends_by.filter(|&port| port != self.host_port) else { return Ok(()) };
        let (host, described) = (self.name(self.host), self.host_port);
        let cause = format!("the target sends from port {port} of the host, not port {described}");
        Err(Diagnostic::error("host-port", cause)
            .help(format!(
                "choose another target, add `--host {host}:{port}`, or describe it with `host = \"{host}:{port}\"`"
            ))
            .into_input_error())
    }

    /// The `host` of the description, whichever host is at work.
    pub(crate) fn described_host(&self) -> End {
        self.hosts[0]
    }

    /// Whether the device is the described host or a standby host.
    pub(crate) fn is_a_host(&self, device: Device) -> bool {
        self.hosts.iter().any(|host| host.device == device)
    }

    /// Whether it is a host's port other than the one that the description names for it.
    pub(crate) fn is_spare_host_port(&self, end: End) -> bool {
        self.is_a_host(end.device) && !self.hosts.contains(&end)
    }

    /// The same fabric, in which routes may enter a host by any of its ports as readily as by the
    /// described one. None if no host has a second port.
    pub(crate) fn with_host_ports_alike(&self) -> Option<Self> {
        let hosts = self.host_ports();
        (hosts.len() > self.hosts.len()).then(|| Self { hosts, ..self.clone() })
    }

    /// Every linked port of every host. The ports that the description names come first, starting
    /// with the described host's. The order does not depend on which host is at work.
    pub(crate) fn host_ports(&self) -> Vec<End> {
        let linked = self.hosts.iter().flat_map(|host| self.outputs(host.device));
        let mut ports = self.hosts.clone();
        for end in linked.map(|channel| self.tail(channel)) {
            if !ports.contains(&end) {
                ports.push(end);
            }
        }
        ports
    }

    /// `NAME`, with `:PORT` unless that is the host's lowest linked port.
    pub(super) fn host_word(&self, host: End) -> String {
        let name = self.name(host.device);
        match self.linked_ports(host.device).iter().next() == Some(host.port) {
            true => name.to_owned(),
            false => format!("{name}:{}", host.port),
        }
    }

    fn host_named(&self, word: &str) -> std::result::Result<End, Diagnostic> {
        let device = self.endpoint_in(word)?;
        let name = self.name(device);
        let Some(&described) = self.hosts.iter().find(|host| host.device == device) else {
            let hosts = Vec::from_iter(self.hosts.iter().map(|host| host.device));
            return Err(Diagnostic::error("not-a-host", format!("`{name}` is not a host"))
                .note(format!("the hosts of this fabric are: {}", self.some_names(&hosts)))
                .help(format!("add \"{name}\" to `standby_hosts` in the fabric file")));
        };
        match word.contains(':') {
            true => self.channel_named(word).map(|channel| self.tail(channel)),
            false => Ok(described),
        }
    }
}
