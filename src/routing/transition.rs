//! Choosing new routes that a running fabric can change to in one step.
//!
//! While a change runs, packets are on the old routes and on the new ones. If the two together
//! cannot deadlock, the change needs no intermediate routes, and neither does the way back.

use super::{RouteOptions, refined_routes};
use crate::chip::IdFit;
use crate::error::Result;
use crate::fabric::{Fabric, Outage};
use crate::scheme::{Dependencies, Routes};
use crate::traffic::ChannelUse;

/// What new routes have to do with the previous ones, besides moving few.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Transition {
    #[default]
    Any,
    /// A multicast tree that has to change keeps most of its links.
    KeepsBranches,
    /// As `KeepsBranches`, and the old and new routes together cannot deadlock. The old routes over
    /// the unused parts count too, as they are in use before a drain and again after a repair.
    OneStep,
}

/// Routes that keep off `unused`. They can deadlock with the previous ones only if no others were
/// found that fit the chips and carry the rates as well.
pub(super) fn routes(fabric: &Fabric, unused: &Outage, options: &RouteOptions) -> Result<Routes> {
    // A study of failures changes no fabric.
    let (Some(previous), None) = (&options.previous, options.failed) else {
        return refined_routes(fabric, unused, options);
    };
    let with = |transition| {
        refined_routes(fabric, unused, &RouteOptions { transition, ..options.clone() })
    };
    let balanced = with(Transition::KeepsBranches)?;
    let old = Dependencies::of(fabric, previous);
    let goes_with_old = |routes: &Routes| {
        let mut both = Dependencies::of(fabric, routes);
        both.merge(&old);
        both.cycles().is_empty()
    };
    if options.allow_deadlock || goes_with_old(&balanced) || !old.cycles().is_empty() {
        return Ok(balanced);
    }
    log::info!("Look for routes that cannot deadlock together with the previous ones");
    let excess = |routes: &Routes| ChannelUse::of(fabric, routes).excess();
    let faults = |routes: &Routes| IdFit::of(fabric, routes, unused).faults();
    match with(Transition::OneStep) {
        Ok(routes)
            if goes_with_old(&routes)
                && excess(&routes) <= excess(&balanced)
                && faults(&routes) <= faults(&balanced) =>
        {
            Ok(routes)
        }
        _ => Ok(balanced),
    }
}
