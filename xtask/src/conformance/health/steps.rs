//! The accesses of a trace, and ours in the same form.

use std::time::Duration;

use rioroute::{IdWidth, Maintenance, Mock, Target, TransportError};
use serde::Deserialize;

use crate::conformance::traces::Hex;
use Kind::{PartnerRead, PartnerWrite, Read, Write};

/// The Error Rate register of port 4.
pub const ERROR_RATE: u32 = 0x1168;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Kind {
    #[serde(rename = "r")]
    Read,
    #[serde(rename = "w")]
    Write,
    #[serde(rename = "partner-r")]
    PartnerRead,
    #[serde(rename = "partner-w")]
    PartnerWrite,
}

/// An access: its offset, and its value unless it is a read that failed.
pub type Step = (Kind, u32, Option<u32>);

#[derive(Deserialize)]
pub struct Trace {
    pub chip: String,
    pub intent: Intent,
    calls: Vec<Call>,
}

/// A partner that the intent says nothing of has restarted.
#[derive(Deserialize)]
pub struct Intent {
    pub port: u8,
    #[serde(default)]
    pub partner_expects: u32,
    #[serde(default)]
    pub partner_sends: u32,
}

#[derive(Deserialize)]
struct Call {
    accesses: Vec<Item>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Item {
    Access(Kind, Hex, Option<Hex>),
    /// A wait, or reads that were left out.
    Remark {},
}

impl Trace {
    pub fn steps(&self) -> Vec<Step> {
        let step = |item: &Item| match *item {
            Item::Access(kind, offset, value) => Some((kind, offset.0, value.map(|it| it.0))),
            Item::Remark {} => None,
        };
        self.calls.iter().flat_map(|call| &call.accesses).filter_map(step).collect()
    }
}

pub fn first_read(steps: &[Step], offset: u32) -> Option<u32> {
    steps.iter().find(|it| (it.0, it.1) == (Read, offset))?.2
}

/// Notes the accesses to the switch and to its partner.
pub struct Recorder {
    pub mock: Mock,
    /// What the Error Rate register reads as, if not what the mock holds.
    pub error_rate: Option<u32>,
    pub steps: Vec<Step>,
}

impl Recorder {
    fn note(&mut self, target: Target, kinds: [Kind; 2], offset: u32, value: Option<u32>) {
        if let Target::Remote { hops: hops @ 0..2, .. } = target {
            self.steps.push((kinds[usize::from(hops)], offset, value));
        }
    }
}

impl Maintenance for Recorder {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        let read = self
            .mock
            .read(target, offset)
            .map(|it| if offset == ERROR_RATE { self.error_rate.unwrap_or(it) } else { it });
        self.note(target, [Read, PartnerRead], offset, read.as_ref().ok().copied());
        read
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.note(target, [Write, PartnerWrite], offset, Some(value));
        self.mock.write(target, offset, value)
    }

    fn receive_port_writes(&mut self, is_on: bool) -> Result<bool, TransportError> {
        self.mock.receive_port_writes(is_on)
    }

    fn next_port_write(&mut self, wait: Duration) -> Result<Option<[u32; 4]>, TransportError> {
        self.mock.next_port_write(wait)
    }
}
