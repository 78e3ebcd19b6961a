//! The page's lists of the endpoints' IDs and of the multicast groups.

use maud::{Markup, html};

use super::plain;
use crate::design::markup::heading;
use crate::design::table::Table;
use crate::fabric::{Device, Fabric};

/// Every unicast ID, in rising order.
pub(super) fn id_map(fabric: &Fabric) -> Table {
    let mut table = Table::new("ID map", &["ID", "endpoint", "linked to", "remarks"]);
    let mut ids = Vec::from_iter(fabric.unicast_ids());
    ids.sort_unstable();
    for (id, endpoint) in ids {
        let ports =
            Vec::from_iter(fabric.outputs(endpoint).map(|it| fabric.channel_name(it.reverse())));
        let remarks = [
            (endpoint == fabric.host && fabric.has_host(), "host"),
            (endpoint != fabric.host && fabric.is_a_host(endpoint), "standby host"),
            (id != fabric.id(endpoint), "further ID"),
            (fabric.is_forwarder(endpoint), "forwards"),
            (fabric.node(endpoint).optional, "optional"),
        ];
        let remarks = Vec::from_iter(remarks.iter().filter(|it| it.0).map(|it| it.1));
        let (id, name) = (fabric.width.show(id), fabric.name(endpoint));
        table.row([&id, &name, &ports.join(", "), &remarks.join(", ")]);
    }
    table
}

/// The table of the groups. With `has_trees`, each ID is a button that shows the group in the
/// drawing.
pub(super) fn groups(fabric: &Fabric, has_trees: bool) -> Markup {
    let names = |devices: &[Device]| {
        plain(&Vec::from_iter(devices.iter().map(|&it| fabric.name(it))).join(", "))
    };
    html! {
        table {
            (heading(&["group", "rate of each sender", "senders", "members"]))
            @for (index, group) in fabric.groups.iter().enumerate() {
                @let name = plain(format!("{} {}", fabric.width.show(group.id), group.name.as_deref().unwrap_or("")).trim_end());
                tr {
                    td { @if has_trees { button data-menu="others" value={"group" (index)} { (name) } } @else { (name) } }
                    td { (group.rate.map_or("-".to_owned(), |rate| rate.to_string())) }
                    td { (names(&group.senders)) }
                    td { (names(&group.members)) }
                }
                "\n"
            }
        }
    }
}
