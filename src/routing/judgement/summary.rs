//! A judgement in a few lines, for people.

use std::fmt;

use super::Judgement;
use crate::text::counted;

impl fmt::Display for Judgement<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problems = counted(self.problem_count(), "problem");
        if !self.has_routes {
            return write!(out, "no routes were found: {problems}");
        }
        out.write_str(&counted(self.route_count(), "route"))?;
        if !self.fabric.groups.is_empty() {
            write!(out, " and {}", counted(self.fabric.groups.len(), "multicast group"))?;
        }
        out.write_str(match (self.is_admissible(), self.is_deadlock_free()) {
            (true, true) => ": admissible and deadlock-free",
            (true, false) => ": admissible, but can deadlock",
            (false, true) => ": not admissible",
            (false, false) => ": not admissible, and can deadlock",
        })?;
        if !self.refusals.is_empty() {
            out.write_str("; the fabric cannot be programmed with them")?;
        }
        if !self.overloads.is_empty() {
            out.write_str("; the rates do not fit")?;
        }
        if self.problem_count() > 0 {
            write!(out, "; {problems}")?;
        }
        write!(out, "\nmax load {}", self.max_load())?;
        if let Some(bound) = self.lower_bound {
            write!(out, " (lower bound {bound})")?;
        }
        if let Some(headroom) = self.rates.as_ref().and_then(|it| it.describe_headroom(self.fabric))
        {
            write!(out, "\nheadroom {headroom}")?;
        }
        let proven = self.management.iter().filter(|it| it.reaches_everything());
        let ports = Vec::from_iter(proven.map(|it| self.fabric.channel_name(it.first)));
        if !ports.is_empty() {
            write!(out, "\nevery device can be managed from {}", ports.join(", "))?;
        }
        if self.unrouted_pairs() > 0 {
            write!(out, "\n{} without a valid route", counted(self.unrouted_pairs(), "pair"))?;
        }
        Ok(())
    }
}
