//! What a page was made from, so that a reviewer can tell whether two pages show the same design.

use crate::design::table::Table;
use crate::fabric::Fabric;
use crate::scheme::{Funnel, MulticastTree, Routes};
use crate::text::checksum;

/// The version and the hashes. They are hashes of what the files mean, so comments and spacing do
/// not count.
pub(super) fn inputs(fabric: &Fabric, routes: Option<&Routes>) -> Table {
    let mut table = Table::new("Version and inputs", &[]);
    table.fact("version", concat!("rioroute ", env!("CARGO_PKG_VERSION")));
    let description = fabric.description().to_string();
    table.fact("hash of the fabric", format!("{:016x}", checksum(description.bytes())));
    if let Some(routes) = routes {
        let funnels = routes.funnels.iter().map(|funnel| of_funnel(fabric, funnel));
        let hashes = funnels.chain(routes.trees.iter().map(of_tree));
        let hash = checksum(hashes.flat_map(u64::to_be_bytes));
        table.fact("hash of the routes", format!("{hash:016x}"));
    }
    table
}

/// The hash of the routes to one destination. Each is followed until it joins an earlier one, so
/// entries that no route uses do not count.
fn of_funnel(fabric: &Fabric, funnel: &Funnel) -> u64 {
    let (mut is_seen, mut bytes) = (vec![false; fabric.channel_count()], Vec::new());
    for source in fabric.endpoints() {
        for channel in funnel.path(fabric, source) {
            bytes.extend(channel.0.to_be_bytes());
            if std::mem::replace(&mut is_seen[channel.index()], true) {
                break;
            }
        }
    }
    checksum(bytes.into_iter())
}

fn of_tree(tree: &MulticastTree) -> u64 {
    let mut channels = tree.channels.clone();
    channels.sort_unstable();
    checksum(channels.iter().flat_map(|channel| channel.0.to_be_bytes()))
}
