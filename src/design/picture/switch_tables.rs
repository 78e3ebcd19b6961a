//! What each switch does with each ID, gathered by action to be read at a glance.

use std::collections::BTreeMap;

use crate::design::table::Table;
use crate::fabric::{Device, Fabric, PortSet};
use crate::scheme::Routes;
use crate::tables::{Action, Tables};

/// A larger fabric gets ranges of IDs instead.
const MOST_NAMED: usize = 256;

/// A table for each switch.
pub(super) fn switch_tables(fabric: &Fabric, routes: &Routes) -> Vec<Table> {
    let tables = Tables::new(fabric, routes);
    let names: BTreeMap<u16, &str> =
        fabric.unicast_ids().map(|(id, it)| (id, fabric.name(it))).collect();
    let table = |switch| {
        let mut table = Table::new(fabric.name(switch), &["action", "from inputs", "for"]);
        for ((action, inputs), ids) in ids_by_action(&tables, switch) {
            let inputs = inputs.map_or("any".to_owned(), |inputs| inputs.to_string());
            table.row([&action, &inputs, &list(fabric, &names, &ids)]);
        }
        table
    };
    fabric.switches().map(table).collect()
}

/// The IDs for each action of a switch. The inputs are told apart only for an ID whose action
/// depends on them.
fn ids_by_action(
    tables: &Tables<'_>,
    switch: Device,
) -> BTreeMap<(Action, Option<PortSet>), Vec<u16>> {
    let mut ids: BTreeMap<_, Vec<u16>> = BTreeMap::new();
    for mut row in tables.rows(switch) {
        row.entries.sort_by_key(|entry| entry.action);
        for alike in row.entries.chunk_by(|a, b| a.action == b.action) {
            let inputs = (alike.len() < row.entries.len())
                .then(|| alike.iter().filter_map(|entry| entry.input).collect());
            ids.entry((alike[0].action, inputs)).or_default().push(row.id);
        }
    }
    ids
}

fn list(fabric: &Fabric, names: &BTreeMap<u16, &str>, ids: &[u16]) -> String {
    let show = |id: u16| fabric.width.show(id);
    let named = |id: &u16| format!("{}\u{a0}{}", show(*id), names.get(id).unwrap_or(&"multicast"));
    let range = |run: &[u16]| match *run {
        [first, .., last] => format!("{}–{}", show(first), show(last)),
        _ => show(run[0]),
    };
    let words: Vec<String> = if names.len() <= MOST_NAMED {
        ids.iter().map(named).collect()
    } else {
        ids.chunk_by(|&low, &high| low + 1 == high).map(range).collect()
    };
    words.join(", ")
}
