//! Letting a rerouted sender keep its port.
//!
//! An endpoint with several ports chooses the port for each destination itself, so a route that
//! moves to another of them works only once the sender's software knows.

use super::Tables;
use super::responses::{Turns, Ways};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::scheme::{Funnel, Routes};

/// Makes the routes of `routes` start by the same port as those of `before`, wherever that port
/// still works and a way from it onto the other routes closes no cycle. None if nothing changes.
pub(crate) fn with_old_starts(
    fabric: &Fabric,
    routes: &Routes,
    before: &Routes,
    outage: &Outage,
) -> Option<Routes> {
    let senders: Vec<Device> = fabric.endpoints_with_several_ports().collect();
    let old_start = |source: Device, destination: Device| {
        let now = routes.to(fabric, destination).first(fabric, source)?;
        let old = before.to(fabric, destination).first(fabric, source)?;
        (old != now && !outage.cuts(old)).then_some(old)
    };
    fabric.endpoints().find(|&to| senders.iter().any(|&from| old_start(from, to).is_some()))?;
    let used = Tables::despite(fabric, routes, outage).used;
    let (mut turns, mut result) = (Turns::of(fabric, routes, &used), routes.clone());
    for ((asker, used), funnel) in fabric.endpoints().zip(&used).zip(&mut result.funnels) {
        let mut ways = Ways { fabric, routes, outage, asker, used, next: Default::default() };
        for start in senders.iter().filter_map(|&source| old_start(source, asker)) {
            let Some(way) = ways.search(start, &mut turns) else { continue };
            if let Some(longer) = with_way(fabric, funnel, &way) {
                *funnel = longer;
                ways.next.extend(way.array_windows().map(|&[held, next]| (held, next)));
            }
        }
    }
    (result != *routes).then_some(result)
}

/// The funnel with a route that begins with `way`, unless that would cross a device twice.
fn with_way(fabric: &Fabric, funnel: &Funnel, way: &[Channel]) -> Option<Funnel> {
    let (mut funnel, start) = (funnel.clone(), fabric.tail(way[0]));
    funnel.set_start(fabric, start.device, Some(start.port));
    for &[input, output] in way.array_windows() {
        let exit = fabric.tail(output);
        if !fabric.is_switch(exit.device) {
            return None;
        }
        if funnel.exit(exit.device).is_none() || !fabric.routes_by_input(exit.device) {
            funnel.set_exit(exit.device, exit.port);
        }
        if funnel.next(fabric, input) != Some(output) {
            funnel.set_exception(input, exit.port);
        }
    }
    let mut is_crossed = vec![false; fabric.device_count()];
    let is_simple = (funnel.path(fabric, start.device))
        .all(|it| !std::mem::replace(&mut is_crossed[fabric.head(it).device.index()], true));
    is_simple.then_some(funnel)
}
