//! What a fabric file cannot say: ports that were not looked behind, and what was disturbed.

use std::collections::BTreeMap;

use super::describe::Named;
use super::map::{FoundPort, Node, Peer};
use crate::device::Condition;
use crate::error::Diagnostic;
use crate::fabric::PortSet;
use crate::text::counted;

#[derive(Default)]
pub(super) struct Remarks {
    /// The comments for the head of the file.
    comments: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

/// Words for the state of a port, if it is worth a remark, and a remedy if the walk may have missed
/// something behind it.
fn remark_on(
    index: usize,
    node: &Node,
    found: &FoundPort,
) -> Option<(String, Option<&'static str>)> {
    let open = "--open-ports opens it for the walk, and closes it again";
    let (words, remedy) = match (&found.peer, found.state.obstacle()) {
        (Peer::At(peer), _) if peer.node == index => ("looped back to the same device", None),
        (Peer::At(_), Some(Condition::Disabled)) => ("disabled", None),
        (Peer::At(_), Some(Condition::LockedOut)) => ("locked out", None),
        (Peer::At(_), Some(Condition::ErrorStopped)) => ("error-stopped", None),
        (Peer::At(_), None) if !found.state.routes_maintenance => {
            ("not enabled to route maintenance packets", Some("`rioroute apply` enables it"))
        }
        (Peer::At(_), obstacle) => (obstacle?.predicate(), None),
        (Peer::Strange(what), _) => {
            let remedy = "it is left out; --chips adds a model for a chip of a known family";
            return Some((format!("linked to {what}"), Some(remedy)));
        }
        (Peer::Silent, _) => (
            "linked, but nothing answers",
            Some("the far port may be locked out or error-stopped, or its device held in reset"),
        ),
        (Peer::Untried, Some(Condition::Disabled)) => ("disabled", Some(open)),
        (Peer::Untried, Some(Condition::Down)) => ("down", None),
        (Peer::Untried, _) if found.state.is(Condition::ErrorStopped) => {
            ("error-stopped", Some("recover the link, and run this again"))
        }
        (Peer::Untried, Some(Condition::LockedOut)) if !found.is_usable => {
            ("locked out", Some(open))
        }
        (Peer::Untried, _) if !found.is_usable => ("an enumeration boundary", Some(open)),
        (Peer::Untried, _) => (
            "linked to something that no request reached",
            node.switch
                .is_none()
                .then_some("endpoints do not forward; discover it from its own side"),
        ),
    };
    Some((words.to_owned(), remedy))
}

impl Remarks {
    pub fn on_ports(&mut self, named: &Named<'_>) {
        for (index, name, node) in named.nodes() {
            let mut alike: BTreeMap<_, PortSet> = BTreeMap::new();
            for (&port, found) in &node.found_ports {
                if let Some(remark) = remark_on(index, node, found) {
                    alike.entry(remark).or_default().insert(port);
                }
            }
            for ((words, remedy), ports) in alike {
                let (noun, verb) = if ports.len() == 1 { ("port", "is") } else { ("ports", "are") };
                let remark = format!("{noun} {ports} of `{name}` {verb} {words}");
                self.warnings
                    .extend(remedy.map(|it| Diagnostic::warning("port", &remark).help(it)));
                self.comments.push(remark);
            }
        }
    }

    pub fn on_borrowing(&mut self, named: &Named<'_>) {
        let names = |applies: &dyn Fn(&Node) -> bool| {
            let nodes = named.nodes().filter(|it| applies(it.2));
            Some(nodes.map(|it| it.1).collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty())
        };
        if let Some(names) = names(&|node| node.had_stale_lock) {
            let cause = format!("a lock with this host's ID was found on {names}, and is freed");
            let note = "a run that was killed leaves locks, and may leave borrowed entries";
            self.warnings.push(Diagnostic::warning("stale-lock", cause).note(note));
        }
        let has_traffic = named.nodes().any(|(_, _, node)| node.is_in_service);
        let is_disturbed = |node: &Node| node.switch.as_ref().is_some_and(|it| it.was_disturbed);
        if has_traffic && let Some(names) = names(&is_disturbed) {
            let cause = format!("packets may have been diverted for a moment at {names}");
            let note = "the only way on was by an entry or a mode in use; it is put back";
            self.warnings.push(Diagnostic::warning("disturbed", cause).note(note));
        }
        if let Some(names) =
            names(&|node| node.switch.as_ref().is_some_and(|it| it.has_synced_port_tables))
        {
            let cause = format!("the host's entry is now the same for all inputs of {names}");
            self.warnings.push(
                Diagnostic::warning("port-tables", cause)
                    .note("only the global table of a CPS Gen1 can be read, and so put back")
                    .help("if its ports had entries of their own, program the switch again"),
            );
        }
        for (_, name, node) in named.nodes() {
            let inputs = node.switch.as_ref().map(|it| it.parity_inputs);
            let Some(inputs) = inputs.filter(|it| !it.is_empty()) else { continue };
            let cause = format!("`{name}` may not be exactly as it was, at input ports {inputs}");
            self.warnings.push(
                Diagnostic::warning("parity-drop", cause)
                    .note("a borrowed entry read as \"use the default port\", and is put back so")
                    .note("a Tsi57x entry that drops by inverted parity reads the same")
                    .help(
                        "if the fabric is in service with such entries, program this switch again",
                    ),
            );
        }
    }

    pub fn id_left_out(&mut self, named: &Named<'_>, node: usize, reason: &str) {
        let id = named.map.width.show(named.map.nodes[node].id);
        self.comments.push(format!("`{}` has ID {id}, left out: {reason}", named.names[node]));
    }

    pub fn finish(self, switches: usize, endpoints: usize) -> (Vec<String>, Vec<Diagnostic>) {
        let (switches, endpoints) = (counted(switches, "switch"), counted(endpoints, "endpoint"));
        let head = [
            format!("Found by rioroute discover: {switches} and {endpoints}."),
            "Routes and multicast groups are not shown; `rioroute dump` saves the tables."
                .to_owned(),
        ];
        (head.into_iter().chain(self.comments).collect(), self.warnings)
    }
}
