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
    /// Whether a fault may hide a device.
    pub has_fault: bool,
}

/// What there is to say about the state of a port.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PortRemark {
    /// The rest of a sentence after "is" or "are".
    words: String,
    /// None unless the walk may have missed something behind the port.
    remedy: Option<&'static str>,
    /// Whether that is for a fault, and not because somebody has shut the port.
    is_fault: bool,
}

fn remark_on(index: usize, node: &Node, found: &FoundPort) -> Option<PortRemark> {
    let open = Some("--open-ports looks behind such a port, and closes it again afterwards");
    let state = found.state;
    let remark = |words: &str, remedy, is_fault| {
        Some(PortRemark { words: words.to_owned(), remedy, is_fault })
    };
    if state.is_stopped() {
        let has_port_error = state.is(Condition::PortError);
        let words = if has_port_error { "stopped by Port Error" } else { "error-stopped" };
        let remedy =
            "bring the link back to work, as `rioroute apply --repair` does, and run this again";
        return remark(words, Some(remedy), true);
    }
    match (&found.peer, state.obstacle()) {
        (Peer::At(peer), _) if peer.node == index => {
            remark("looped back to the same device", None, false)
        }
        (Peer::Strange(what), _) => {
            let remedy = "that switch is left out of the file; --chips adds a model for a chip of a known family";
            remark(&format!("linked to {what}"), Some(remedy), true)
        }
        (Peer::Silent, _) => {
            let remedy = "check whether the far port is locked out or stopped, or its device is held in reset or answers only to an ID that is in use";
            remark("linked, but nothing answers", Some(remedy), true)
        }
        (Peer::Boundary, _) => remark("linked to an enumeration boundary", open, false),
        (Peer::At(_), Some(Condition::Disabled)) => remark("disabled", None, false),
        (Peer::At(_), Some(Condition::LockedOut)) => remark("locked out", None, false),
        (Peer::At(_), None) if !state.routes_maintenance => {
            let remedy = Some("`rioroute apply` enables it");
            remark("not enabled to route maintenance packets", remedy, false)
        }
        (Peer::At(_), None) => None,
        (Peer::At(_), _) | (_, Some(Condition::Down)) => remark("down", None, false),
        (_, Some(Condition::Disabled)) => remark("disabled", open, false),
        (_, Some(Condition::LockedOut)) if !found.is_usable => remark("locked out", open, false),
        _ if !found.is_usable => remark("marked as an enumeration boundary", open, false),
        _ => {
            let remedy = "an endpoint does not forward requests, so run `rioroute discover` from a host on that side";
            let remedy = node.switch.is_none().then_some(remedy);
            remark("linked to something that no request reached", remedy, false)
        }
    }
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
            for (PortRemark { words, remedy, is_fault }, ports) in alike {
                self.has_fault |= is_fault;
                let (noun, verb) = if ports.len() == 1 { ("port", "is") } else { ("ports", "are") };
                let remark = format!("{noun} {ports} of `{name}` {verb} {words}");
                let verdict = if is_fault { "a fault" } else { "no fault" };
                let warning = |it| {
                    Diagnostic::warning("port", &remark).help(format!("this is {verdict}; {it}"))
                };
                self.warnings.extend(remedy.map(warning));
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
            self.warnings.push(Diagnostic::warning("stale-lock", cause).note(note).help("this is no fault now; `rioroute verify` shows any entry that was left, and `rioroute apply` corrects it"));
        }
        let has_traffic = named.map.has_traffic || named.nodes().any(|it| it.2.is_in_service);
        let is_disturbed = |node: &Node| node.switch.as_ref().is_some_and(|it| it.was_disturbed);
        if has_traffic && let Some(names) = names(&is_disturbed) {
            let cause = format!("packets may have been diverted for a moment at {names}");
            let note = "discovery could go on only by changing an entry or a mode that traffic uses, and has restored it";
            self.warnings.push(Diagnostic::warning("disturbed", cause).note(note).help(
                "this is no lasting fault, but check whether running software has missed packets",
            ));
        }
        if let Some(names) =
            names(&|node| node.switch.as_ref().is_some_and(|it| it.has_synced_port_tables))
        {
            let cause = format!("the host's entry is now the same for all inputs of {names}");
            self.warnings.push(
                Diagnostic::warning("port-tables", cause)
                    .note("only the global table of a CPS Gen1 can be read, so the entries of its ports could not be restored")
                    .help("this is no fault unless its ports had different entries for the host; if they had, program the switch again"),
            );
        }
        for (_, name, node) in named.nodes() {
            let inputs = node.switch.as_ref().map(|it| it.parity_inputs);
            let Some(inputs) = inputs.filter(|it| !it.is_empty()) else { continue };
            let cause = format!("`{name}` may not be exactly as it was, at input ports {inputs}");
            self.warnings.push(
                Diagnostic::warning("parity-drop", cause)
                    .note("a borrowed entry read as \"use the default port\", and was written back with that value")
                    .note("a Tsi57x entry that was given bad parity in order to drop packets reads the same, and would now forward them")
                    .help(
                        "this is no fault unless the fabric relies on such entries; if it does, program this switch again",
                    ),
            );
        }
    }

    pub fn comment(&mut self, text: String) {
        self.comments.push(text);
    }

    /// Notes traffic that the fabric may carry now, and that the file does not describe.
    pub fn on_multicast(&mut self, cause: String) {
        let remedy = "this is no fault if that traffic is not in use; otherwise add it under [[multicast]], or `rioroute apply` will remove it";
        self.warnings.push(Diagnostic::warning("multicast", &cause).help(remedy));
        self.comments.push(cause);
    }

    pub fn id_left_out(&mut self, named: &Named<'_>, node: usize, reason: &str) {
        let id = named.map.width.show(named.map.nodes[node].id);
        self.comments
            .push(format!("`{}` has ID {id}, which is left out: {reason}", named.names[node]));
    }

    pub fn finish(self, switches: usize, endpoints: usize) -> (Vec<String>, Vec<Diagnostic>) {
        let (switches, endpoints) = (counted(switches, "switch"), counted(endpoints, "endpoint"));
        let head = [
            format!("Found by rioroute discover: {switches} and {endpoints}."),
            "Routes are not shown; `rioroute dump` saves the tables.".to_owned(),
        ];
        (head.into_iter().chain(self.comments).collect(), self.warnings)
    }
}
