//! How much of each switch's tables and masks a scheme uses.

use std::collections::BTreeSet;

use super::{Chip, Setting};
use crate::fabric::{Device, Fabric, WideIds};
use crate::scheme::Routes;
use crate::tables::{Need, Row, Tables};

/// How much of a switch a scheme takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Usage {
    /// IDs whose routes or trees cross the switch.
    pub routed_ids: usize,
    /// Entries that one input holds apart from the rest.
    pub per_port_entries: usize,
    /// Masks in use, and masks that the chip has.
    pub masks: (usize, usize),
    /// The same for tables of low bytes; none where the chip cannot run out of them.
    pub low_byte_tables: Option<(usize, usize)>,
}

/// The usage of each switch by admissible routes, or none for a switch that cannot hold them.
pub(crate) fn usage(fabric: &Fabric, routes: &Routes) -> Vec<Option<Usage>> {
    let tables = Tables::new(fabric, routes);
    let is_plain = fabric.groups.is_empty()
        && routes.join_all_pairs(fabric)
        && fabric.endpoints().all(|to| routes.to(fabric, to).exceptions().is_empty());
    let of_switch = |(switch, chip): (Device, Chip)| {
        let has_room = chip.facts.wide_ids == WideIds::Any && chip.holds_any_unicast();
        // All inputs agree and nothing can run out, so the slow encoding would tell nothing.
        if is_plain && has_room {
            let exit = |to| fabric.channel_from(switch, routes.to(fabric, to).exit(switch)?);
            let crosses = |&to: &Device| exit(to).is_some_and(|exit| tables.carries(to, exit));
            return Some(Usage {
                routed_ids: fabric.endpoints().filter(crosses).count(),
                per_port_entries: 0,
                masks: (0, chip.mask_count.into()),
                low_byte_tables: None,
            });
        }
        let rows = tables.rows(switch);
        let image = chip.encode(&rows).ok()?;
        let is_routed = |row: &&Row| row.entries.iter().any(|entry| entry.need <= Need::Response);
        let exceptions = |setting: Setting| image.cell(setting).exceptions.len();
        let table_of =
            |setting: Setting| if let Setting::Entry(at) = setting { Some(at >> 8) } else { None };
        let low_byte_tables: BTreeSet<u16> = image.table_settings().filter_map(table_of).collect();
        let masks = image.cells.settings().filter(|setting| matches!(setting, Setting::Mask(_)));
        Some(Usage {
            routed_ids: rows.iter().filter(is_routed).count(),
            per_port_entries: image.table_settings().map(exceptions).sum(),
            masks: (masks.count(), chip.mask_count.into()),
            low_byte_tables: (!has_room && image.cells.contains(Setting::Domain(0)))
                .then(|| (low_byte_tables.len(), chip.table_count())),
        })
    };
    fabric.switches().zip(Chip::all(fabric)).map(of_switch).collect()
}
