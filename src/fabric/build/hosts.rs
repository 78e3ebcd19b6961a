//! The `host` and `standby_hosts` keys.

use super::Assembler;
use crate::error::Diagnostic;
use crate::fabric::{Description, End, Word};
use crate::limits;

impl Assembler {
    pub(super) fn set_hosts(&mut self, description: &Description) {
        if !description.has_host() {
            return self.do_without_host(description);
        }
        let links_are_whole = self.faults.is_empty();
        let Some(host) = self.host(&description.host, links_are_whole) else { return };
        if self.fabric.node(host.device).optional {
            let fault = Diagnostic::error("optional-host", "the host cannot be optional")
                .help("remove `optional` from its entry, or from its slot");
            self.report(description.host.place(), fault);
        }
        (self.fabric.host, self.fabric.host_port) = (host.device, host.port);
        self.fabric.hosts.push(host);
        if let Some(word) = description.standby_hosts.get(limits::STANDBY_HOSTS) {
            let cause =
                format!("`standby_hosts` has more than the limit of {}", limits::STANDBY_HOSTS);
            let remedy = "name only the endpoints that may have to program the fabric";
            return self.report(word.place(), Diagnostic::error("limit", cause).help(remedy));
        }
        for word in &description.standby_hosts {
            let Some(standby) = self.host(word, links_are_whole) else { continue };
            if links_are_whole && self.fabric.hosts.contains(&standby) {
                let fault =
                    Diagnostic::error("duplicate-host", format!("`{word}` is a host already"))
                        .help("name each host once; `--host NAME:PORT` selects any of its ports");
                self.report(word.place(), fault);
            }
            self.fabric.hosts.push(standby);
        }
    }

    /// `"cpu"` sends from its lowest linked port, and `"cpu:1"` from that one.
    fn host(&mut self, word: &Word, links_are_whole: bool) -> Option<End> {
        self.resolve(word, |fabric, word| {
            let device = fabric.endpoint_in(word)?;
            let channel = match links_are_whole && word.contains(':') {
                true => Some(fabric.channel_named(word)?),
                false => fabric.outputs(device).next(),
            };
            Ok(End { device, port: channel.map_or(0, |channel| fabric.tail(channel).port) })
        })
    }
}
