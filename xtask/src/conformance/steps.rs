//! The accesses of a trace, and ours in the same form.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use rioroute::{IdWidth, Maintenance, Mock, Target, TransportError};
use serde::Deserialize;
use serde_json::Value;

use super::read_json;
use super::traces::Hex;
use Kind::{PartnerRead, PartnerWrite, Read, Write};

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
    /// What the calls were meant to do. Its keys depend on the scenario.
    pub intent: Value,
    pub calls: Vec<Call>,
}

#[derive(Deserialize)]
pub struct Call {
    accesses: Vec<Item>,
    /// The packets counted so far, after a call that reads the counters.
    pub totals: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Item {
    Access(Kind, Hex, Option<Hex>),
    /// A wait, or reads that were left out.
    Remark {},
}

impl Trace {
    pub fn load(folder: &Path, name: &str) -> anyhow::Result<Self> {
        read_json(&folder.join(format!("{name}.json")))
    }

    pub fn steps(&self) -> Vec<Step> {
        self.calls.iter().flat_map(Call::steps).collect()
    }
}

impl Call {
    pub fn steps(&self) -> Vec<Step> {
        let step = |item: &Item| match *item {
            Item::Access(kind, offset, value) => Some((kind, offset.0, value.map(|it| it.0))),
            Item::Remark {} => None,
        };
        self.accesses.iter().filter_map(step).collect()
    }
}

/// The offset and value of each step of one kind that did not fail.
pub fn values_of(steps: &[Step], kind: Kind) -> Vec<(u32, u32)> {
    steps.iter().filter(|it| it.0 == kind).filter_map(|it| Some((it.1, it.2?))).collect()
}

pub fn first_read(steps: &[Step], offset: u32) -> Option<u32> {
    steps.iter().find(|it| (it.0, it.1) == (Read, offset))?.2
}

/// Notes the accesses to the switch and to its partner.
pub struct Recorder {
    pub mock: Mock,
    /// What registers of the switch read as, if not what the mock holds.
    pub answers: HashMap<u32, u32>,
    pub steps: Vec<Step>,
}

impl Recorder {
    pub fn new(mock: Mock) -> Self {
        Self { mock, answers: HashMap::new(), steps: Vec::new() }
    }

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
        let answer = match target {
            Target::Remote { hops: 0, .. } => self.answers.get(&offset).copied(),
            _ => None,
        };
        let read = self.mock.read(target, offset).map(|value| answer.unwrap_or(value));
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
