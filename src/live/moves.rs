//! The working flows that a change puts on other paths.

use super::{Applied, LiveOptions, Session};
use crate::chip::{Chip, Image, Network};
use crate::fabric::{Channel, Device, Fabric};
use crate::routing::routes_held;
use crate::scheme::RouteHop;

/// A pair of endpoints or a multicast sender that works before a change, and takes other links
/// after it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MovedFlow<'f> {
    /// The endpoint that sends.
    pub from: &'f str,
    /// The endpoint that receives. There is none for a multicast group.
    pub to: Option<&'f str>,
    /// The ID that the packets are sent to.
    pub id: u16,
    /// The links that they cross now, in order.
    pub before: Vec<RouteHop<'f>>,
    /// The links that they cross after the change.
    pub after: Vec<RouteHop<'f>>,
}

/// The tables of a fabric before anything was changed.
pub(super) struct InitialTables {
    pub chips: Vec<Chip>,
    pub images: Vec<Image>,
    /// By link: whether data crossed it.
    pub carries: Vec<bool>,
}

impl Session<'_, '_> {
    pub(super) fn initial_tables(&self) -> InitialTables {
        let state = self.running_state(None);
        let Network { chips, images, .. } = state.network;
        InitialTables { chips: chips.to_vec(), images: images.to_vec(), carries: state.carries }
    }
}

impl InitialTables {
    /// Counts in `applied` the flows that it has moved, and calls `note` for each.
    pub fn count_moves<'f>(
        &self,
        fabric: &'f Fabric,
        applied: &mut Applied,
        options: &LiveOptions,
        note: &mut dyn FnMut(MovedFlow<'f>),
    ) {
        let (Some(routes), 1..) = (&applied.routes, applied.changes) else { return };
        let mut visit = |flow: MovedFlow<'f>| {
            applied.moved_flows += 1;
            note(flow);
        };
        // With one switch named the others keep their tables, which may hold other routes.
        let partial = options.plan.switch.is_some().then_some(&applied.tables[..]);
        let held_by = |images: &[Image]| {
            let network = Network { fabric, chips: &self.chips, images };
            routes_held(network, routes, &|link| self.carries[link.link()])
        };
        let (held, partial) = (held_by(&self.images), partial.map(held_by));
        let routes = partial.as_ref().unwrap_or(routes);
        let hops = |channels: &mut dyn Iterator<Item = Channel>| -> Vec<RouteHop<'f>> {
            channels.map(|it| RouteHop::new(fabric, it)).collect()
        };
        for (from, to) in
            fabric.endpoints().flat_map(|from| fabric.endpoints().map(move |to| (from, to)))
        {
            let [old, new] = [&held, routes].map(|it| it.to(fabric, to));
            let works = [old, new].iter().all(|it| it.first(fabric, from).is_some());
            if works && old.path(fabric, from).ne(new.path(fabric, from)) {
                let [before, after] = [old, new].map(|it| hops(&mut it.path(fabric, from)));
                let id = fabric.id(to);
                visit(MovedFlow {
                    from: fabric.name(from),
                    to: Some(fabric.name(to)),
                    id,
                    before,
                    after,
                });
            }
        }
        for old in &held.trees {
            let id = fabric.groups[old.group].id;
            let Some(new) = routes.tree(fabric, id, old.sender) else { continue };
            // A branch to a member that joins or leaves moves nothing.
            let lasts = |member: Device| {
                [old, new]
                    .iter()
                    .all(|tree| tree.channels.iter().any(|&it| fabric.head(it).device == member))
            };
            let [before, after] = [old, new].map(|tree| tree.leading_to(fabric, lasts).channels);
            if before.iter().any(|it| !after.contains(it)) {
                let [before, after] =
                    [old, new].map(|tree| hops(&mut tree.channels.iter().copied()));
                visit(MovedFlow { from: fabric.name(old.sender), to: None, id, before, after });
            }
        }
    }
}
