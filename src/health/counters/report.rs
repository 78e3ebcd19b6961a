//! The counters as a table, and as JSON.

use std::fmt;

use serde_json::{Value, json};

use super::{Count, Counters, PortCounts, QUANTITIES};
use crate::chip::counter_driver;
use crate::text::{in_columns, listed};

impl Counters<'_> {
    /// The switches whose counters are unknown.
    fn without_counters(&self) -> Vec<&str> {
        let switches =
            self.fabric.switches().filter(|&it| counter_driver(self.fabric, it).is_none());
        switches.map(|it| self.fabric.name(it)).collect()
    }

    pub(crate) fn to_json(&self) -> Value {
        let entry = |counts: &PortCounts| {
            let mut entry = json!({ "ends": &counts.ends[..], "port": counts.port, "direction": counts.direction });
            for ((_, word), count) in QUANTITIES.into_iter().zip(counts.all()) {
                let count = count.map(|it| json!({ "total": it.total, "per_second": it.per_second, "at_least": it.is_lower_bound }));
                entry[word] = count.into();
            }
            entry
        };
        let unread = self.last.iter().flat_map(|reading| &reading.unread);
        json!({
            "counters": self.counts().iter().map(entry).collect::<Value>(),
            "unread": unread.map(|&it| self.fabric.name(it)).collect::<Value>(),
            "without_counters": self.without_counters(),
        })
    }
}

fn cells(count: Option<Count>) -> [String; 2] {
    let total =
        count.map(|it| format!("{}{}", if it.is_lower_bound { ">=" } else { "" }, it.total));
    let rate = count.and_then(|it| it.per_second).map(|rate| match rate {
        0.0 | 10.0.. => format!("{rate:.0}"),
        _ => format!("{rate:.2}"),
    });
    [total, rate].map(|cell| cell.unwrap_or_else(|| "-".to_owned()))
}

impl fmt::Display for Counters<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let head = ["link", "counted at", "direction"].into_iter();
        let head = head.chain(QUANTITIES.into_iter().flat_map(|(_, word)| [word, "/s"]));
        let mut rows: Vec<Vec<String>> = vec![head.map(String::from).collect()];
        for counts in self.counts() {
            let names = [counts.ends.join(" - "), counts.port.clone(), counts.direction.to_owned()];
            rows.push(names.into_iter().chain(counts.all().into_iter().flat_map(cells)).collect());
        }
        in_columns(&rows).try_for_each(|line| writeln!(out, "{line}"))?;
        match &self.without_counters()[..] {
            [] => Ok(()),
            names => writeln!(out, "No counters are known for {}.", listed(names)),
        }
    }
}
