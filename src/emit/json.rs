//! The accesses as JSON, one to a line.

use std::io::{self, Write};

use serde::Serialize;

use super::step::Fields;
use crate::plan::{Plan, Step};
use crate::transport::Target;

#[derive(Serialize)]
struct Transaction<'a> {
    op: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(flatten)]
    remote: Option<Remote>,
    offset: u32,
    value: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    mask: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    microseconds: Option<u32>,
    device: &'a str,
    register: &'static str,
    meaning: &'a str,
    stage: &'static str,
}

#[derive(Serialize)]
struct Remote {
    destid: u16,
    hops: u8,
}

impl<'a> Transaction<'a> {
    fn of(step: &'a Step<'a>) -> Self {
        let Fields { keyword, offset, value, mask, micros } = Fields::of(step.access);
        Self {
            op: keyword,
            target: step.target.map(|target| target.to_string()),
            remote: match step.target {
                Some(Target::Remote { id, hops }) => Some(Remote { destid: id, hops }),
                _ => None,
            },
            offset,
            value,
            mask,
            microseconds: micros,
            device: step.device,
            register: step.register,
            meaning: &step.meaning,
            stage: step.stage,
        }
    }
}

impl Plan {
    /// Writes one JSON object, whose `transactions` are the accesses with their meanings.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let (format, bits) = (self.format, self.width.bits());
        write!(out, r#"{{"format":{format},"id_bits":{bits},"transactions":["#)?;
        let mut separator = "";
        self.each_step(|step, _| {
            writeln!(out, "{}", std::mem::replace(&mut separator, ","))?;
            Ok(serde_json::to_writer(&mut out, &Transaction::of(&step))?)
        })?;
        writeln!(out, "\n]}}")
    }
}
