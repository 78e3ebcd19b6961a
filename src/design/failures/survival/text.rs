//! The verdict on survival, for people.

use std::fmt;

use super::Survival;
use crate::text::counted;
use crate::traffic::in_hundredths;

impl fmt::Display for Survival {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for problem in &self.problems {
            writeln!(out, "The fabric has a fault while every part works:\n  {problem}\n")?;
        }
        let total = self.failures.len() + self.survived.len();
        let studied = counted(total, "single failure");
        if !self.failures.is_empty() {
            let count = self.failures.len();
            writeln!(
                out,
                "The fabric does not survive {count} of {studied}. The worst come first:"
            )?;
            for outcome in &self.failures {
                writeln!(out, "  {}", outcome.casualty)?;
                outcome.causes.iter().try_for_each(|cause| writeln!(out, "    {cause}"))?;
            }
            return Ok(());
        }
        if !self.survives {
            return writeln!(out, "The study of {studied} has found no further fault.");
        }
        writeln!(out, "The fabric survives {total} of {studied}.")?;
        if let Some(tightest) = self.survived.first()
            && let Some(headroom) = tightest.headroom
        {
            let (headroom, part) = (in_hundredths(headroom), &tightest.casualty);
            writeln!(out, "The least headroom is {headroom} times the rates, without {part}.")?;
        }
        let mut takeovers = self.survived.iter().filter(|it| it.needs_other_host).peekable();
        if takeovers.peek().is_some() {
            writeln!(out, "These failures need another host, or another port of the host:")?;
        }
        takeovers.try_for_each(|it| {
            writeln!(
                out,
                "  {}: use --host {}",
                it.casualty,
                it.host.as_deref().unwrap_or_default()
            )
        })
    }
}
