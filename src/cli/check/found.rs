//! Prints the audit of tables that were found. `docs/auditing.md` promises these keys.

use serde_json::{Value, json};

use crate::cli::exit::Status;
use crate::cli::output;
use crate::cli::result_args::{ResultArgs, with_format};
use crate::error::Result;
use crate::snapshot::{Audit, Finding};
use crate::text::counted;

pub(super) fn print(audit: &Audit, result: &ResultArgs) -> Result<Status> {
    if !result.json {
        output::tell_each(audit.warnings().into_iter().chain(audit.problems()));
    }
    result.write(&format_args!("{}\n", summary(audit)), &|out| {
        write!(out, "{}", with_format(object(audit)))
    })?;
    Ok(Status::of_verdict(audit.problem_count() == 0))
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
        lines.push(format!("the host reaches these only by borrowing an entry: {names}"));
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
