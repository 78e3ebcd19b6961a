//! Proving that each host can manage the fabric, by each of its ports.

use serde_json::{Value, json};

use crate::chip::{Chip, Network, SwitchAccess, add_ways_to_switches, encode_all};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::scheme::{MOST_SWITCHES, Routes};
use crate::tables::Tables;

/// What the maintenance requests from one port of a host can reach, by the planned tables.
#[derive(Debug)]
pub(super) struct ManagementPaths {
    /// The channel that leaves that port.
    pub first: Channel,
    /// The devices to be set up that no path through switches leads to.
    unreachable: Vec<Device>,
    /// The other switches that no ID leads to and back from, so that entries have to be borrowed.
    borrowed: Vec<Device>,
    /// The switches whose responses the tables take to another port of the host.
    answered_elsewhere: Vec<Device>,
}

impl ManagementPaths {
    /// The paths from each port of each host, for routes that fit the chips. It is empty for a
    /// fabric with one host that has one port.
    pub fn of_every_port(fabric: &Fabric, routes: &Routes) -> Result<Vec<Self>> {
        let (ports, whole) = (fabric.host_ports(), Outage::none(fabric));
        if ports.len() == 1 || !fabric.has_host() {
            return Ok(Vec::new());
        }
        let chips = Chip::all(fabric);
        let mut images = encode_all(&Tables::new(fabric, routes), &chips, &[])?;
        add_ways_to_switches(fabric, routes, &whole, &chips, &mut images);
        let network = Network { fabric, chips: &chips, images: &images };
        let of_channel = |first: Channel| {
            let (access, unreachable) =
                (network.access_from(&whole, fabric.tail(first)), unreachable_from(fabric, first));
            let with = |kind: SwitchAccess| {
                let is_so = |it: &Device| {
                    access[it.index()] == kind && unreachable.binary_search(it).is_err()
                };
                fabric.switches().filter(is_so).collect()
            };
            let (borrowed, answered_elsewhere) =
                (with(SwitchAccess::Borrowed), with(SwitchAccess::AnsweredElsewhere));
            Self { first, unreachable, borrowed, answered_elsewhere }
        };
        let channels = ports.iter().filter_map(|port| fabric.channel_from(port.device, port.port));
        Ok(channels.map(of_channel).collect())
    }

    pub fn reaches_everything(&self) -> bool {
        self.unreachable.is_empty()
    }

    /// An error if a standby host could not take over, and a warning for a lesser shortfall.
    pub fn fault(&self, fabric: &Fabric) -> Option<Diagnostic> {
        let port = fabric.channel_name(self.first);
        let is_spare = fabric.is_spare_host_port(fabric.tail(self.first));
        // A spare port that is cabled to an endpoint is there for data.
        if is_spare && !fabric.is_switch(fabric.head(self.first).device) {
            return None;
        }
        if !self.unreachable.is_empty() {
            let names = fabric.some_names(&self.unreachable);
            let fault = Diagnostic::error("host-path", format!("no maintenance packet from `{port}` can reach {names}"))
                .note("endpoints do not forward maintenance packets, and a request crosses at most 255 switches");
            return Some(match fabric.hosts.len() > 1 && !is_spare {
                true => fault.help("link the switches of all hosts to each other, or take this host out of `standby_hosts`"),
                false => fault.into_warning().help("this is a fault only if the fabric is to be programmed by this port; then link these switches to the others"),
            });
        }
        (!self.borrowed.is_empty()).then(|| {
            let names = fabric.some_names(&self.borrowed);
            Diagnostic::warning("host-path", format!("no ID leads from `{port}` to {names} and back"))
                .help("this is no fault, as `apply` and `verify` borrow entries, but `status` cannot see these switches from that port; leave more IDs unassigned")
        })
    }

    pub fn to_json(&self, fabric: &Fabric) -> Value {
        let names = |devices: &[Device]| Vec::from_iter(devices.iter().map(|&it| fabric.name(it)));
        json!({
            "port": fabric.channel_name(self.first),
            "unreachable": names(&self.unreachable),
            "need_borrowing": names(&self.borrowed),
            "answer_to_another_port": names(&self.answered_elsewhere),
        })
    }
}

/// The switches, and the endpoints that a host sets up, that no request on `first` can get to.
fn unreachable_from(fabric: &Fabric, first: Channel) -> Vec<Device> {
    let mut is_reached = vec![false; fabric.device_count()];
    is_reached[fabric.tail(first).device.index()] = true;
    let mut entrances = vec![first];
    for _ in 0..MOST_SWITCHES {
        let devices = std::mem::take(&mut entrances).into_iter().map(|it| fabric.head(it).device);
        for device in devices {
            if !std::mem::replace(&mut is_reached[device.index()], true) {
                entrances.extend(fabric.onward(device));
            }
        }
    }
    let is_managed = |it: Device| fabric.is_switch(it) || fabric.endpoint(it).configure;
    fabric.devices().filter(|&it| !is_reached[it.index()] && is_managed(it)).collect()
}
