//! The `links` array.

use std::collections::HashMap;

use super::Assembler;
use crate::error::Diagnostic;
use crate::fabric::placed::Place;
use crate::fabric::{Description, End, LinkEntry, LinkRate, PortSet, ShutLink, Word};

impl Assembler {
    pub(super) fn add_links(&mut self, description: &Description) {
        let usual_rate = description.link_rate.as_ref().and_then(|word| self.rate(word));
        let mut places: HashMap<End, Place> = HashMap::new();
        let mut links: Vec<(End, End, Option<LinkRate>)> = Vec::new();
        for LinkEntry { words: link } in &description.links {
            let (ends, rate) = match link.value.as_slice() {
                [one, other] => ([one, other], usual_rate),
                [one, other, rate] => ([one, other], self.rate(rate)),
                _ => {
                    let fault =
                        Diagnostic::error("bad-link", "a link has two ends, and may have a rate")
                            .help(
                                r#"write ["sw0:4", "sw1:0"] or ["sw0:4", "sw1:0", "4x 5.0 Gbaud"]"#,
                            );
                    self.report(link.place(), fault);
                    continue;
                }
            };
            let [Some(one), Some(other)] = ends.map(|word| self.claim_port(word, &mut places))
            else {
                continue;
            };
            if one.device == other.device && one != other {
                let fault = Diagnostic::error(
                    "self-link",
                    format!("`{}` is linked to itself", self.fabric.name(one.device)),
                );
                self.report(
                    link.place(),
                    fault.help("no route can use a loopback cable: leave it out"),
                );
            }
            links.push((one.min(other), one.max(other), rate));
        }
        links.sort_by_key(|&(low, ..)| low);
        let shut = self.shut_ports(description, &places);
        for (low, high, rate) in links {
            if shut.contains_key(&low) || shut.contains_key(&high) {
                self.fabric.shut_links.push(ShutLink { ends: [low, high], rate });
                continue;
            }
            self.fabric.add_link([low, high], rate);
        }
    }

    /// The ports that `shut` names, each with its place. `linked` holds every port of a link.
    fn shut_ports(
        &mut self,
        description: &Description,
        linked: &HashMap<End, Place>,
    ) -> HashMap<End, Place> {
        let links_are_whole = self.faults.is_empty();
        let mut shut = HashMap::new();
        for word in &description.shut {
            let Some(end) = self.resolve(word, |fabric, word| fabric.end_named(word)) else {
                continue;
            };
            if links_are_whole && !linked.contains_key(&end) {
                let (name, port) = (self.fabric.name(end.device), end.port);
                let cause = format!("port {port} of `{name}` has no link to shut");
                let remedy = "name an end of a link in `links`; other ports are never opened";
                self.report(word.place(), Diagnostic::error("unlinked-port", cause).help(remedy));
            }
            shut.insert(end, word.place());
        }
        shut
    }

    fn rate(&mut self, word: &Word) -> Option<LinkRate> {
        self.resolve(word, |_, text| LinkRate::parse(text))
    }

    /// The port that a word names, if its device has that port.
    pub(super) fn existing_port(&mut self, word: &Word) -> Option<End> {
        let end = self.resolve(word, |fabric, word| fabric.end_named(word))?;
        let (name, port) = (self.fabric.name(end.device), end.port);
        let existing: Option<PortSet> = if self.fabric.is_switch(end.device) {
            Some(self.fabric.switch(end.device).ports)
        } else {
            self.endpoint_ports[self.fabric.endpoint_index(end.device)]
                .map(|count| (0..count).collect())
        };
        if let Some(existing) = existing.filter(|existing| !existing.contains(port)) {
            let fault = Diagnostic::error("no-such-port", format!("`{name}` has no port {port}"))
                .help(format!("its ports are {existing}"));
            self.report(word.place(), fault);
            return None;
        }
        Some(end)
    }

    fn claim_port(&mut self, word: &Word, places: &mut HashMap<End, Place>) -> Option<End> {
        let end = self.existing_port(word)?;
        if let Some(first) = places.insert(end, word.place()) {
            let (name, port) = (self.fabric.name(end.device), end.port);
            let fault = Diagnostic::error(
                "port-linked-twice",
                format!("port {port} of `{name}` is linked twice"),
            )
            .help("a port has one link, and a link is listed once, in either direction");
            self.report_repeat(first, word.place(), fault);
        }
        Some(end)
    }

    pub(super) fn refuse_disconnected(&mut self) {
        let fabric = &self.fabric;
        let mut reached = vec![false; fabric.device_count()];
        let mut pending = vec![fabric.host];
        while let Some(device) = pending.pop() {
            if !std::mem::replace(&mut reached[device.index()], true) {
                pending.extend(fabric.outputs(device).map(|channel| fabric.head(channel).device));
            }
        }
        let (host, role) = (fabric.host, if fabric.has_host { "the host " } else { "" });
        let (disconnected, cause) = match fabric.outputs(host).next() {
            None => (vec![host], "is the host and has no link".to_owned()),
            Some(_) => (
                fabric.devices().filter(|device| !reached[device.index()]).collect(),
                format!("is not connected to {role}`{}`", fabric.name(host)),
            ),
        };
        let remedy = match fabric.shut_links.is_empty() {
            true => "add its link to `links`, or remove the device",
            false => "give it a link in `links` that is not named in `shut`, or remove the device",
        };
        for device in disconnected {
            let node = self.fabric.node(device);
            let fault =
                Diagnostic::error("disconnected", format!("`{}` {cause}", node.name)).help(remedy);
            self.report(node.place.clone(), fault);
        }
    }
}
