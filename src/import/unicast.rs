//! The route that the tables give each pair.

use super::conf::Place;
use super::forwarding::{Decision, Forwarding, Journey};
use super::remarks::Remarks;
use crate::error::Diagnostic;
use crate::fabric::Fabric;
use crate::scheme::{Checker, Pair, Routes};

const REMEDY: &str = "correct this entry, or let `rioroute route --routes` add what is missing";

pub(super) struct Unicast {
    pub routes: Routes,
    pub route_count: u64,
    /// Each faulty route as a line of a routes file, with the reason in a comment.
    pub refused: Vec<String>,
    pub faults: Vec<Diagnostic>,
}

pub(super) fn trace_pairs(forwarding: &Forwarding) -> Unicast {
    let fabric = forwarding.fabric;
    let mut checker = Checker::new(fabric);
    let mut remarks = Remarks::on("route");
    let mut refused = Vec::new();
    for destination in fabric.endpoints() {
        for source in fabric.endpoints().filter(|&source| source != destination) {
            let pair = Pair { source, destination };
            let journey = forwarding.follow(source, fabric.id(destination));
            let Some((fault, place)) = admit(&mut checker, fabric, pair, &journey) else {
                continue;
            };
            let route = pair.route_text(fabric, &journey.path);
            refused.push(format!("{route}  # {}: {}", fault.code(), fault.message()));
            remarks.add_at(forwarding.conf, place, fault.note(route).help(REMEDY));
        }
    }
    let (routes, route_count) = (checker.routes(), checker.route_count());
    Unicast { routes, route_count, refused, faults: remarks.finish() }
}

/// Adds the route, or gives its fault and the statement that most likely causes it.
fn admit(
    checker: &mut Checker,
    fabric: &Fabric,
    pair: Pair,
    journey: &Journey,
) -> Option<(Diagnostic, Place)> {
    let last_cause = journey.causes.last().copied().unwrap_or_default();
    if let Some((code, what)) = failure_to_arrive(fabric, pair, journey) {
        let message = format!("the route {} {what}", pair.name(fabric));
        return Some((Diagnostic::error(code, message), last_cause));
    }
    let fault = checker.insert(pair, journey.path.clone()).err()?;
    let switch = fault.switch_at_fault(fabric);
    let cause = (journey.path.iter().zip(&journey.causes))
        .find(|&(&input, _)| Some(fabric.head(input).device) == switch)
        .map_or(last_cause, |(_, &cause)| cause);
    Some((Diagnostic::error(fault.rule(fabric), fault.message(fabric)), cause))
}

fn failure_to_arrive(
    fabric: &Fabric,
    pair: Pair,
    journey: &Journey,
) -> Option<(&'static str, String)> {
    let last = fabric.head(*journey.path.last()?).device;
    let name = fabric.name(last);
    Some(match journey.stop {
        None if last == pair.destination => return None,
        None if fabric.is_switch(last) => ("forwarding-loop", format!("loops through `{name}`")),
        None => ("wrong-endpoint", format!("ends at the wrong endpoint, `{name}`")),
        Some(Decision::Unlinked(port)) => {
            ("unlinked-port", format!("leaves `{name}` by port {port}, which has no link"))
        }
        Some(Decision::Copy(mask, _)) => {
            ("multicast", format!("runs into multicast mask {mask} of `{name}`"))
        }
        Some(_) => ("dropped", format!("is dropped by `{name}`")),
    })
}
