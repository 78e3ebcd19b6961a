//! Prints the audit of tables that were found. `docs/auditing.md` promises these keys.

use serde_json::{Value, json};

use crate::cli::exit::Status;
use crate::cli::output;
use crate::cli::remedy::WithRemedy;
use crate::cli::result_args::{ResultArgs, with_format};
use crate::error::Result;
use crate::health::Diagnosis;
use crate::snapshot::{Audit, Finding, Snapshot};
use crate::text::counted;

/// How many problems are named below a diagnosis, unless all are asked for.
const PROBLEMS_SHOWN: usize = 3;

pub(super) fn print(
    audit: &Audit,
    snapshot: &Snapshot,
    shows_all: bool,
    result: &ResultArgs,
) -> Result<Status> {
    let (is_sound, no_causes) = (audit.problem_count() == 0, Diagnosis::default());
    let diagnosis = if is_sound { &no_causes } else { &snapshot.diagnosis };
    let is_brief = !diagnosis.causes.is_empty() && !shows_all;
    let diagnosis = WithRemedy::new(diagnosis, shows_all);
    result.write(&format_args!("{diagnosis}{}\n", summary(audit)), &|out| {
        write!(out, "{}", with_format(diagnosis.add_to(object(audit))))
    })?;
    if !is_brief && !snapshot.diagnosis.causes.is_empty() {
        output::tell_each(snapshot.warnings());
    }
    if is_brief && !result.json {
        for problem in audit.problems().into_iter().take(PROBLEMS_SHOWN) {
            output::tell(format_args!("error[{}]: {}", problem.code(), problem.message()));
        }
        output::tell("--all gives every problem, with its details");
    } else if !result.json {
        output::tell_each(audit.warnings().into_iter().chain(audit.problems()));
    }
    Ok(Status::of_verdict(is_sound))
}

fn summary(audit: &Audit) -> String {
    let kinds: Vec<String> =
        audit.problem_counts().map(|(code, count)| format!("{count} {code}")).collect();
    let mut lines = vec![match audit.problem_count() {
        0 => "the tables are sound".to_owned(),
        count => format!("{}: {}", counted(count, "problem"), kinds.join(", ")),
    }];
    let others = [(audit.undelivered_pairs(), "not"), (audit.unknown_pairs(), "unknown")];
    let others =
        others.iter().filter(|it| it.0 > 0).map(|(count, what)| format!(", {count} {what}"));
    let (pairs, others) = (counted(audit.delivered_pairs(), "pair"), others.collect::<String>());
    lines.push(format!("{pairs} delivered{others}; max load {}", audit.max_load()));
    if !audit.hidden_switches().is_empty() {
        let names = audit.hidden_switches().join(", ");
        lines.push(format!("no route from the host leads to {names}; this is no fault, but a command has to change a route entry for a moment to reach them"));
    }
    lines.join("\n")
}

fn object(audit: &Audit) -> Value {
    let entry = |Finding { diagnostic, sources, ids, cycle }: &Finding| {
        json!({
            "rule": diagnostic.code(),
            "message": diagnostic.message(),
            "remedy": diagnostic.remedy(),
            "sources": sources,
            "ids": ids,
            "cycle": cycle,
        })
    };
    let entries = |are_warnings: bool| -> Vec<Value> {
        audit
            .findings()
            .filter(|it| it.diagnostic.is_warning() == are_warnings)
            .map(entry)
            .collect()
    };
    let is_complete = audit.problem_counts().all(|(code, _)| code != "incomplete");
    json!({
        "admissible": audit.problem_counts().all(|(code, _)| code == "deadlock"),
        "deadlock_free": !audit.can_deadlock() && is_complete,
        "complete": is_complete,
        "routes": audit.delivered_pairs(),
        "unrouted_pairs": audit.undelivered_pairs(),
        "unknown_pairs": audit.unknown_pairs(),
        "max_load": audit.max_load(),
        "problem_count": audit.problem_count(),
        "problems": entries(false),
        "warnings": entries(true),
        "hidden_switches": audit.hidden_switches(),
    })
}
