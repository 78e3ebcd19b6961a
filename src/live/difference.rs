//! One way in which the hardware is not as described.

use std::fmt;

use serde::Serialize;

use crate::chip::{Chip, Mismatch};
use crate::fabric::{Device, End, Fabric};

/// One way in which the hardware is not as described. It serialises as `verify --json` shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// A word such as `route`, `cabling`, `chip`, `link`, `port`, `id` or `missing`.
    pub kind: &'static str,
    /// The switch or endpoint.
    pub device: String,
    /// The ports concerned; for a route, the input ports.
    pub ports: Vec<u8>,
    /// For a route: the first and last of the destination IDs.
    pub ids: Option<[u16; 2]>,
    /// For a route to an endpoint: its name.
    pub destination: Option<String>,
    /// The difference in words, with what was found and what was expected.
    pub message: String,
}

/// What a difference is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Cabling,
    Chip,
    Endpoint,
    Host,
    Id,
    Link,
    Masks,
    Missing,
    Mode,
    Port,
    PortWrites,
    Rate,
    Route,
    Tag,
    Unchecked,
    Unread,
}

impl Kind {
    /// The word that `verify` prints.
    fn word(self) -> &'static str {
        match self {
            Self::Cabling => "cabling",
            Self::Chip => "chip",
            Self::Endpoint => "endpoint",
            Self::Host => "host",
            Self::Id => "id",
            Self::Link => "link",
            Self::Masks => "masks",
            Self::Missing => "missing",
            Self::Mode => "mode",
            Self::Port => "port",
            Self::PortWrites => "port-writes",
            Self::Rate => "rate",
            Self::Route => "route",
            Self::Tag => "tag",
            Self::Unchecked => "unchecked",
            Self::Unread => "unread",
        }
    }
}

impl Difference {
    pub(crate) fn of(kind: Kind, fabric: &Fabric, device: Device, what: impl fmt::Display) -> Self {
        let device = fabric.name(device).to_owned();
        let message = format!("`{device}`: {what}");
        Self { kind: kind.word(), device, ports: Vec::new(), ids: None, destination: None, message }
    }

    pub(crate) fn at(kind: Kind, fabric: &Fabric, end: End, what: impl fmt::Display) -> Self {
        let what = format!("port {} {what}", end.port);
        Self { ports: vec![end.port], ..Self::of(kind, fabric, end.device, what) }
    }

    pub(crate) fn of_route(
        fabric: &Fabric,
        switch: Device,
        chip: &Chip,
        mismatch: &Mismatch,
    ) -> Self {
        let (first, last) = (*mismatch.ids.start(), *mismatch.ids.end());
        let destination = fabric.owner_of(first);
        Self {
            ports: mismatch.inputs.iter().collect(),
            ids: Some([first, last]),
            destination: destination.map(|it| fabric.name(it).to_owned()),
            ..Self::of(Kind::Route, fabric, switch, chip.show_mismatch(mismatch))
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.kind, self.message)
    }
}
