//! The part of a failover that no script can do: a sender chooses its port itself.

use std::collections::BTreeMap;

use crate::error::Diagnostic;
use crate::fabric::{Channel, Device, Fabric};
use crate::limits;
use crate::scheme::{Admissible, Routes};

/// A warning for each port that a sender has to move to. `routes` belong to the fabric that is `left`.
pub(super) fn warnings(
    running: &Admissible<'_>,
    left: &Fabric,
    routes: &Routes,
) -> Vec<Diagnostic> {
    let (whole, old_routes) = (running.fabric(), running.routes());
    let endpoints: Vec<(Device, Device)> =
        left.endpoints().filter_map(|it| Some((it, whole.find(left.name(it))?))).collect();
    let is_new = |start: Channel, old: Channel| left.tail(start).port != whole.tail(old).port;
    let mut destinations: BTreeMap<Channel, Vec<String>> = BTreeMap::new();
    for &(sender, old_sender) in endpoints.iter().filter(|it| whole.outputs(it.1).count() > 1) {
        for &(to, old_to) in &endpoints {
            let start = routes.to(left, to).first(left, sender);
            if let Some((start, old)) =
                start.zip(old_routes.to(whole, old_to).first(whole, old_sender))
                && is_new(start, old)
            {
                destinations.entry(start).or_default().push(format!("`{}`", left.name(to)));
            }
        }
        for tree in routes.trees.iter().filter(|tree| tree.sender == sender) {
            let id = left.groups[tree.group].id;
            let old = old_routes.tree(whole, id, old_sender).and_then(|it| it.channels.first());
            if let Some((&start, &old)) = tree.channels.first().zip(old)
                && is_new(start, old)
            {
                destinations
                    .entry(start)
                    .or_default()
                    .push(format!("group {}", left.width.show(id)));
            }
        }
    }
    let warning = |(start, to): (Channel, Vec<String>)| {
        let more = if to.len() > 1 { format!(" and {} more", to.len() - 1) } else { String::new() };
        let (sender, port) = (left.name(left.tail(start).device), left.tail(start).port);
        let cause = format!(
            "the script alone does not mend this failure: `{sender}` must move to its port {port} to reach {}{more}",
            to[0]
        );
        Diagnostic::warning("sender-port", cause).help(
            "this is a fault until the sender's own software changes the port; --routes-out saves the port for each pair",
        )
    };
    destinations.into_iter().take(limits::FAULTS_SHOWN).map(warning).collect()
}
