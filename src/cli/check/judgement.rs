//! Prints a verdict for people.

use super::json;
use crate::cli::output;
use crate::cli::status::Status;
use crate::error::{Diagnostic, Result};
use crate::fabric::Fabric;
use crate::scheme::Findings;
use crate::text::counted;

/// All that `check` has to say.
#[derive(Default)]
pub(in crate::cli) struct Judgement {
    /// None if the router found no routes to check.
    pub findings: Option<Findings>,
    /// Problems that leave the routes admissible, such as a chip that cannot hold them.
    pub refusals: Vec<Diagnostic>,
    pub lower_bound: Option<u64>,
    pub allows_deadlock: bool,
}

impl Judgement {
    pub fn print(&self, fabric: &Fabric, as_json: bool) -> Result<Status> {
        if as_json {
            json::print(fabric, self)?;
        } else {
            self.print_text(fabric)?;
        }
        Ok(Status::of_verdict(self.problem_count() == 0))
    }

    fn problem_count(&self) -> usize {
        let of_findings = |findings: &Findings| {
            let deadlocks = if self.allows_deadlock { 0 } else { findings.deadlocks.len() };
            findings.faulty_routes.len() + findings.other_faults.len() + deadlocks
        };
        self.findings.as_ref().map_or(0, of_findings) + self.refusals.len()
    }

    fn print_text(&self, fabric: &Fabric) -> Result<()> {
        let Some(findings) = &self.findings else {
            output::tell_each(&self.refusals);
            return output::print(format_args!(
                "no routes: {}",
                counted(self.problem_count(), "problem")
            ));
        };
        output::tell_each(&findings.warnings);
        findings.faults(fabric).for_each(|fault| output::tell_each([&fault]));
        for it in &findings.deadlocks {
            let told =
                if self.allows_deadlock { it.accepted(fabric) } else { it.diagnostic(fabric) };
            output::tell_each([&told]);
        }
        output::tell_each(&self.refusals);
        output::print(self.summary(fabric, findings))
    }

    fn summary(&self, fabric: &Fabric, findings: &Findings) -> String {
        let verdict = match (findings.is_admissible(), findings.deadlocks.is_empty()) {
            (true, true) => "admissible and deadlock-free",
            (true, false) => "admissible, but can deadlock",
            (false, true) => "not admissible",
            (false, false) => "not admissible, and can deadlock",
        };
        let refused =
            if self.refusals.is_empty() { "" } else { "; the switches cannot be set up so" };
        let problems = match self.problem_count() {
            0 => String::new(),
            count => format!("; {}", counted(count, "problem")),
        };
        let groups = match fabric.groups.len() {
            0 => String::new(),
            count => format!(" and {}", counted(count, "multicast group")),
        };
        let bound = self.lower_bound.map(|bound| format!(" (lower bound {bound})"));
        let unrouted = match findings.unrouted_count {
            0 => String::new(),
            count => format!("\n{} without a sound route", counted(count, "pair")),
        };
        format!(
            "{}{groups}: {verdict}{refused}{problems}\nmax load {}{}{unrouted}",
            counted(findings.route_count, "route"),
            findings.max_load,
            bound.unwrap_or_default()
        )
    }
}
