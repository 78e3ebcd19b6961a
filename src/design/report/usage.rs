//! How much of each switch's tables the routes take.

use serde::Serialize;

use crate::chip::{Usage, usage};
use crate::design::table::Table;
use crate::fabric::{Device, Fabric};
use crate::scheme::Routes;

#[derive(Debug, Serialize)]
pub(super) struct SwitchUse {
    switch: String,
    model: String,
    pub fits: bool,
    #[serde(flatten)]
    contents: Option<Contents>,
}

#[derive(Debug, Serialize)]
struct Contents {
    routed_ids: usize,
    per_port_entries: usize,
    masks: Room,
    low_byte_tables: Option<Room>,
}

#[derive(Debug, Serialize)]
struct Room {
    used: usize,
    available: usize,
}

pub(super) fn of_switches(fabric: &Fabric, routes: &Routes) -> Vec<SwitchUse> {
    let room = |(used, available)| Room { used, available };
    let describe = |(switch, usage): (Device, Option<Usage>)| SwitchUse {
        switch: fabric.name(switch).to_owned(),
        model: fabric.switch(switch).model.name.clone(),
        fits: usage.is_some(),
        contents: usage.map(|usage| Contents {
            routed_ids: usage.routed_ids,
            per_port_entries: usage.per_port_entries,
            masks: room(usage.masks),
            low_byte_tables: usage.low_byte_tables.map(room),
        }),
    };
    fabric.switches().zip(usage(fabric, routes)).map(describe).collect()
}

/// The table of table use. Neighbours in the list that are used alike share a row.
pub(super) fn table(switches: &[SwitchUse]) -> Table {
    let heading =
        &["switch", "model", "routed IDs", "per-port entries", "masks", "low-byte tables"];
    let mut table = Table::new("Table use", heading);
    for alike in switches.chunk_by(|a, b| a.cells() == b.cells()) {
        let names = match alike {
            [first, _, .., last] => {
                format!("{} to {} ({})", first.switch, last.switch, alike.len())
            }
            few => Vec::from_iter(few.iter().map(|it| it.switch.as_str())).join(", "),
        };
        table.rows.push([vec![names], alike[0].cells()].concat());
    }
    table
}

impl SwitchUse {
    fn cells(&self) -> Vec<String> {
        let Some(contents) = &self.contents else {
            return vec![self.model.clone(), "does not fit".to_owned()];
        };
        let share = |room: &Room| format!("{} of {}", room.used, room.available);
        vec![
            self.model.clone(),
            contents.routed_ids.to_string(),
            contents.per_port_entries.to_string(),
            share(&contents.masks),
            contents.low_byte_tables.as_ref().map_or("-".to_owned(), share),
        ]
    }
}
