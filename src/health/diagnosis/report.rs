//! A diagnosis in words, and as JSON.

use std::fmt;

use serde_json::{Value, json};

use super::{Cause, Detour, Diagnosis, Remedy, listed};
use crate::text::counted;

/// How many causes are spelt out, unless all are asked for.
const CAUSES_SHOWN: usize = 6;

impl Diagnosis {
    /// Whether `apply` needs [`LiveOptions::repair`](crate::LiveOptions::repair) to mend the fabric.
    pub fn needs_repair(&self) -> bool {
        self.has_remedy(Remedy::Repair)
    }

    fn has_remedy(&self, remedy: Remedy) -> bool {
        self.causes.iter().any(|cause| cause.remedy == remedy)
    }

    /// The words that go before the `apply` command. There are none if it would not help.
    pub(crate) fn advice(&self) -> Option<&'static str> {
        let is_by_hand = self.has_remedy(Remedy::ByHand);
        Some(match (self.has_remedy(Remedy::Apply) || self.needs_repair(), is_by_hand) {
            (true, false) => "To mend it, run",
            (true, true) => "To mend what software can, run",
            (false, true) if self.detour == Detour::Missing => "To route round it until then, run",
            (false, true) => "Once that is done, run",
            (false, false) => return None,
        })
    }

    fn cost(&self) -> Option<String> {
        let loss = self.loss.as_ref()?;
        let sentence = match (loss.is_empty(), self.unsure_pairs) {
            (true, _) => "no pair or group is lost".to_owned(),
            (false, 0) => format!("{loss} are lost"),
            (false, unsure)
                if self.detour == Detour::InPlace
                    && unsure == loss.pairs
                    && loss.groups.is_empty() =>
            {
                let pairs = counted(unsure, "pair");
                format!("no pair was seen to be lost, though the entries of {pairs} were not read")
            }
            (false, unsure) => format!(
                "up to {loss} are lost; for {} that depends on entries which were not read",
                counted(unsure, "pair")
            ),
        };
        Some(match self.detour {
            Detour::InPlace => format!("Cost: {sentence}. The routes already go round the fault."),
            _ => format!("Cost: {sentence}."),
        })
    }

    /// Writes the causes and their cost. Unless it `shows_all`, it stops after a few causes.
    pub(crate) fn write(&self, out: &mut fmt::Formatter<'_>, shows_all: bool) -> fmt::Result {
        let count = if shows_all { usize::MAX } else { CAUSES_SHOWN };
        for cause in self.causes.iter().take(count) {
            writeln!(out, "{cause}")?;
            cause.details.iter().try_for_each(|detail| writeln!(out, "  {detail}"))?;
        }
        if self.causes.len() > count {
            let more = counted(self.causes.len() - count, "further cause");
            writeln!(out, "and {more}, which --all lists")?;
        }
        self.cost().iter().try_for_each(|cost| writeln!(out, "{cost}"))?;
        if !self.unread.is_empty() && self.causes.iter().all(|it| it.devices != self.unread) {
            writeln!(out, "Not read: {}.", listed(&self.unread))?;
        }
        Ok(())
    }

    /// The keys that `status`, `verify` and `check --target` have in common.
    pub(crate) fn to_json(&self) -> Value {
        let cost = self.loss.as_ref().map(|loss| {
            let mut cost = loss.to_json();
            cost["unsure_pairs"] = self.unsure_pairs.into();
            cost
        });
        json!({
            "causes": self.causes.iter().map(Cause::to_json).collect::<Value>(),
            "lost": cost,
            "unread": self.unread,
        })
    }
}

impl Cause {
    pub(crate) fn to_json(&self) -> Value {
        json!({
            "kind": self.kind,
            "message": self.message,
            "details": self.details,
            "devices": self.devices,
            "links": self.links.iter().map(|ends| Value::from(&ends[..])).collect::<Value>(),
        })
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(out, true)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}
