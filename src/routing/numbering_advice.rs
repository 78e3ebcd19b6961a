//! Telling the user that the numbering of 16-bit IDs is what raises the load, and what does better.

use super::{RouteOptions, route};
use crate::chip::require_fit;
use crate::error::Diagnostic;
use crate::fabric::Fabric;
use crate::scheme::{Routes, max_load};

/// A smaller rise than a fifth is not worth renumbering for.
fn is_much_higher(load: u64, than: u64) -> bool {
    5 * load >= 6 * than && load > than
}

/// A warning for routes that the router computed with `options`, if the chips made it route whole
/// domains at a much higher load. Any numbering that it suggests has been routed, and fits.
pub(crate) fn numbering_advice(
    fabric: &Fabric,
    routes: &Routes,
    options: &RouteOptions,
) -> Option<Diagnostic> {
    let free = routes.remarks.load_with_free_ids?;
    let load = max_load(fabric, routes);
    if options.given.is_some() || options.previous.is_some() || !is_much_higher(load, free) {
        return None;
    }
    let numberings = [
        ("a numbering with one domain for all", fabric.in_one_domain()),
        ("a numbering with several small domains for each switch", fabric.in_small_domains()),
    ];
    let remedy = numberings.into_iter().find_map(|(how, other)| {
        let other = other?;
        let routes = route(&other, options).ok()?;
        let lower = max_load(&other, &routes);
        (is_much_higher(load, lower) && require_fit(&other, &routes).is_ok()).then(|| {
            format!(
                "renumber the endpoints; {how} fits the chips, and gives a max load of {lower}:\n{}",
                list_ids(fabric, &other)
            )
        })
    });
    let cause =
        format!("the numbering of the 16-bit IDs raises the max load from {free} to {load}");
    let warning = Diagnostic::warning("id-numbering", cause).note(
        "this is no fault: the switches route most IDs by their high byte, the domain, \
         so all endpoints of one domain have to share their paths",
    );
    let otherwise =
        "put fewer endpoints in each domain, or use switches with more tables of low bytes";
    Some(warning.help(remedy.unwrap_or_else(|| otherwise.to_owned())))
}

fn list_ids(old: &Fabric, new: &Fabric) -> String {
    let endpoints = new.endpoints().map(|endpoint| {
        let ids = Vec::from_iter(new.ids(endpoint).map(|id| new.width.show(id)));
        format!("{} = {}", new.name(endpoint), ids.join(" and "))
    });
    let groups = old.groups.iter().zip(&new.groups);
    let groups =
        groups.map(|(old, new)| format!("multicast {:#06x} becomes {:#06x}", old.id, new.id));
    let ids = Vec::from_iter(endpoints.chain(groups));
    Vec::from_iter(ids.chunks(4).map(|line| line.join(", "))).join("\n")
}
