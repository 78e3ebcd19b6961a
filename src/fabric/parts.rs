//! What a fabric is made of: devices, links, groups and flows.

use std::ops::Range;

use super::placed::Place;
use super::{
    DataRate, EndpointModel, I2cAddress, LinkRate, MOST_PAYLOAD_BYTES, Model, PortSet, Service,
    TableLayout,
};

/// A port number, at most 254 (RapidIO 4.1 Part 1, §5.4.6).
pub(crate) type Port = u8;

/// A device's place in its fabric. Switches come first, then endpoints, each sorted by name,
/// so that the order of a file's lines changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Device(pub u32);

/// One direction of a link. Link `n` has channels `2n` and `2n + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Channel(pub u32);

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct End {
    pub device: Device,
    pub port: Port,
}

impl Device {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Channel {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn reverse(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn link(self) -> usize {
        self.index() / 2
    }
}

/// What switches and endpoints have in common.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub name: String,
    /// The slot may be empty.
    pub optional: bool,
    /// The component tag: the file's, or else one made from the name.
    pub tag: u32,
    pub tag_is_given: bool,
    /// The offset of the LP-Serial register block.
    pub lp_serial: u32,
    /// Bytes between ports in that block: 0x20 in register map I, 0x40 in map II.
    pub port_stride: u32,
    /// By port: the channel that leaves it.
    pub(super) outputs: Vec<Option<Channel>>,
    pub(super) place: Place,
}

#[derive(Clone, Debug)]
pub(crate) struct Switch {
    pub model: Model,
    /// The ports that the chip has, linked or not.
    pub ports: PortSet,
    /// Type B: routes may differ by input port.
    pub per_port_tables: bool,
    /// Where the standard routing table block is, on RXS and generic-b.
    pub layout: Option<TableLayout>,
    /// It is no chip, but stands in for a forwarding endpoint while routes are computed.
    pub is_stand_in: bool,
    pub i2c: Option<I2cAddress>,
}

#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    pub id: u16,
    pub id_is_given: bool,
    /// Further IDs, which are routed as `id` is. They are sorted.
    pub more_ids: Vec<u16>,
    /// False for an endpoint that sets itself up, and must not be accessed.
    pub configure: bool,
    /// The Device Identity CAR to insist on.
    pub identity: Option<u32>,
    pub model: Option<EndpointModel>,
    /// It passes on packets that are not for it, by the ID ranges of a KeyStone.
    pub forwards: bool,
    /// The sort of processor that it is, for placing a program.
    pub kind: Option<String>,
    /// What a placement pays for using it. It is finite and not negative.
    pub cost: f64,
}

/// A multicast group. Both lists are sorted and hold no endpoint twice.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub id: u16,
    /// What the C header calls it.
    pub name: Option<String>,
    pub senders: Vec<Device>,
    pub members: Vec<Device>,
    /// The payload that each sender sends.
    pub rate: Option<DataRate>,
    /// The payload in one packet, from 1 to 256.
    pub payload_bytes: u16,
    pub(super) span: Range<usize>,
}

impl Group {
    /// The group less some endpoints, which are sorted.
    pub fn without(&self, left_out: &[Device]) -> Self {
        let mut group = self.clone();
        group.senders.retain(|it| left_out.binary_search(it).is_err());
        group.members.retain(|it| left_out.binary_search(it).is_err());
        group
    }

    pub fn includes(&self, endpoint: Device) -> bool {
        [&self.senders, &self.members].iter().any(|it| it.binary_search(&endpoint).is_ok())
    }
}

/// Traffic to balance for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flow {
    pub from: Device,
    pub to: Device,
    /// Finite and above zero.
    pub load: f64,
    /// The payload that it carries.
    pub rate: Option<DataRate>,
    /// The payload in one packet, from 1 to 256.
    pub payload_bytes: u16,
    pub service: Service,
}

impl Flow {
    /// A flow of full packets that has a weight, but no rate.
    pub fn weighing(from: Device, to: Device, load: f64) -> Self {
        Self {
            from,
            to,
            load,
            rate: None,
            payload_bytes: MOST_PAYLOAD_BYTES,
            service: Service::default(),
        }
    }
}

/// A cabled link that is shut on purpose. It has no channels, so nothing is routed over it, and
/// its ports count as unlinked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShutLink {
    /// The lower end comes first.
    pub ends: [End; 2],
    pub rate: Option<LinkRate>,
}
