//! How many round trips of a dual star depend on both of its planes.

use serde::Serialize;

use crate::fabric::{Device, Fabric};
use crate::graph::{PlaneSet, Planes};
use crate::scheme::Routes;

/// A round trip is an ordered pair that has a route and a route back. The names of the fields are
/// keys of a report's JSON.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct RoundTripCount {
    pub total: u64,
    /// Those that the loss of either plane interrupts.
    pub on_both_planes: u64,
}

impl RoundTripCount {
    pub fn of(fabric: &Fabric, planes: &Planes, routes: &Routes) -> Self {
        let crossed = |from: Device, to: Device| {
            let funnel = routes.to(fabric, to);
            funnel.first(fabric, from)?;
            Some(funnel.path(fabric, from).map(|it| planes.of(fabric.head(it).device)).collect())
        };
        let mut count = Self::default();
        for one in fabric.endpoints() {
            for other in fabric.endpoints().take_while(|&other| other < one) {
                if let Some((there, back)) = crossed(one, other).zip(crossed(other, one)) {
                    count.total += 2;
                    count.on_both_planes +=
                        2 * u64::from(PlaneSet::with(there, back) == PlaneSet::BOTH);
                }
            }
        }
        count
    }
}
