//! A diagnosis in words, and as JSON.

use std::fmt;

use serde_json::{Value, json};

use super::{Cause, Detour, Diagnosis, Remedy};
use crate::scheme::Loss;
use crate::text::{counted, listed};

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
        let is_by_command = self.has_remedy(Remedy::Apply) || self.needs_repair();
        Some(match (is_by_command, is_by_hand, self.detour) {
            (true, false, _) => "To mend it, run",
            (true, true, _) => "To mend what software can, run",
            (false, true, Detour::Missing) => "To route round the fault until it is mended, run",
            (false, true, Detour::Unknown) => "If the routes do not go round the fault yet, run",
            (false, true, _) => "Once the hardware is mended, run",
            (false, false, _) => return None,
        })
    }

    /// The part of `loss` that the entries which were read prove.
    pub(crate) fn certain_loss(&self) -> Option<Loss> {
        let mut loss = self.loss.clone()?;
        loss.pairs -= self.unsure_pairs;
        loss.groups.retain(|id| !self.unsure_groups.contains(id));
        Some(loss)
    }

    /// Whether the cost depends on entries that were not read.
    pub(crate) fn is_cost_unsure(&self) -> bool {
        self.unsure_pairs > 0 || !self.unsure_groups.is_empty()
    }

    /// The line that says which traffic is lost, and which could not be checked.
    pub(crate) fn cost(&self) -> Option<String> {
        let (certain, is_unsure) = (self.certain_loss()?, self.is_cost_unsure());
        let mut cost = match certain.is_empty() && is_unsure {
            true => "Cost: no loss was seen.".to_owned(),
            false => format!("Cost: {}.", certain.sentence()),
        };
        let counts = [(self.unsure_pairs, "pair"), (self.unsure_groups.len() as u64, "group")];
        let counts = counts.into_iter().filter(|it| it.0 > 0).map(|it| counted(it.0, it.1));
        let unsure = listed(&Vec::from_iter(counts));
        cost += &match (self.detour, is_unsure) {
            (Detour::InPlace, false) => " The routes already go round the fault.".to_owned(),
            (Detour::InPlace, true) => format!(
                " The routes that were read go round the fault; those of {unsure} were not read."
            ),
            (_, true) => {
                format!(" The routes of {unsure} were not read, and may lead to the fault.")
            }
            (_, false) => String::new(),
        };
        Some(cost)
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
            writeln!(out, "These devices could not be read: {}.", listed(&self.unread))?;
        }
        Ok(())
    }

    /// The keys that `status`, `verify` and `check --target` have in common.
    pub(crate) fn to_json(&self) -> Value {
        let cost = self.loss.as_ref().map(|loss| {
            let mut cost = loss.to_json();
            cost["unsure_pairs"] = self.unsure_pairs.into();
            cost["unsure_groups"] = self.unsure_groups.clone().into();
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
