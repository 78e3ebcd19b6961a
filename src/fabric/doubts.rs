//! What a description asks for that the chips, or Linux, may not be able to give. No rate is
//! programmed unasked, and other software may never look at a tag, so these are only warnings.

use std::collections::HashMap;

use super::lanes::{Lanes, Mode};
use super::numbering::LINUX_TAG_BITS;
use super::{Device, Fabric, LinkRate, Port};
use crate::error::Diagnostic;
use crate::limits;

pub(super) const RATE_REMEDY: &str =
    "correct the rates, or move links to other ports; docs/lanes.md lists each chip's lanes";

/// A linked port, and its link's rate if the description gives one.
type Need = (Port, Option<LinkRate>);

impl Fabric {
    /// Links that their switch has no lanes or no speed for.
    pub(crate) fn rate_warnings(&self) -> Vec<Diagnostic> {
        let causes = self.switches().flat_map(|switch| {
            self.impossible_rates(switch).into_iter().map(move |cause| (switch, cause))
        });
        let warning = |(switch, cause): (Device, String)| {
            Diagnostic::warning("link-rate", cause)
                .at(self.declaration(switch), "")
                .note("the routes are not at fault, but such a link will be slower than described, or stay down")
                .help(RATE_REMEDY)
        };
        causes.take(limits::FAULTS_SHOWN).map(warning).collect()
    }

    /// The linked ports of a switch, those of shut links included.
    pub(super) fn needs(&self, switch: Device) -> Vec<Need> {
        let shut = self.shut_links.iter().flat_map(|link| link.ends.map(|end| (end, link.rate)));
        (self.outputs(switch).map(|link| (self.tail(link).port, self.rate(link))))
            .chain(shut.filter(|it| it.0.device == switch).map(|(end, rate)| (end.port, rate)))
            .collect()
    }

    pub(super) fn impossible_rates(&self, switch: Device) -> Vec<String> {
        let (name, model) = (self.name(switch), &self.switch(switch).model);
        let Some(lanes) = model.facts().lanes else { return Vec::new() };
        let chip = model.chip_name();
        let is_offered =
            |it: LinkRate| lanes.widths.contains(&it.lanes) && lanes.speeds.contains(&it.megabaud);
        let (needs, beyond): (Vec<Need>, Vec<Need>) =
            self.needs(switch).into_iter().partition(|need| need.1.is_none_or(is_offered));
        let mut causes = Vec::new();
        if !beyond.is_empty() {
            causes.push(format!(
                "`{name}` is a {chip}, which has no such width or speed: {}",
                list(&beyond)
            ));
        }
        for division in model.lane_divisions() {
            for &base in division.bases {
                let shares = || division.modes.iter().copied().flatten().copied().flatten();
                let is_in_group = |need: &Need| shares().any(|&(at, _)| base + at == need.0);
                let group: Vec<Need> = needs.iter().copied().filter(is_in_group).collect();
                let wide_enough: Vec<Mode> = division
                    .modes
                    .iter()
                    .copied()
                    .filter(|it| has_lanes(it, base, &group))
                    .collect();
                let lack = if wide_enough.is_empty() {
                    "has too few lanes for"
                } else if !wide_enough.iter().any(|it| has_clocks(it, base, &group, lanes)) {
                    "cannot mix these speeds, since the ports share a clock:"
                } else {
                    continue;
                };
                causes.push(format!("`{name}` is a {chip}, which {lack} {}", list(&group)));
            }
        }
        causes
    }

    /// Says what a comparison with the hardware has to leave out, if any endpoint forwards.
    pub(crate) fn forwarding_warning(&self) -> Option<Diagnostic> {
        let forwarders = Vec::from_iter(self.forwarders());
        forwarders.first()?;
        let names = self.some_names(&forwarders);
        let cause =
            format!("the forwarding ranges of {names} were not checked, nor the links behind them");
        let remedy = "this is no fault, as no maintenance packet can read them; \
                      make sure that each DSP's software was built with its current header";
        Some(Diagnostic::warning("forwarding-unchecked", cause).help(remedy))
    }

    /// Given tags that Linux cannot tell apart.
    pub(crate) fn tag_warnings(&self) -> Vec<Diagnostic> {
        let mut owners = HashMap::new();
        let alike = self.devices().filter_map(|device| {
            let first = *owners.entry(self.node(device).tag & LINUX_TAG_BITS).or_insert(device);
            (first != device).then_some((first, device))
        });
        let warning = |(first, second): (Device, Device)| {
            let [one, other] = [first, second].map(|it| self.name(it));
            let cause = format!("the tags of `{one}` and `{other}` are equal in their low 17 bits");
            Diagnostic::warning("similar-tags", cause)
                .at(self.declaration(second), "")
                .note("Linux takes only those bits of a port-write's tag, and can blame the wrong device")
                .help("this is a fault only if the kernel handles port-writes; then change one of the tags in those bits")
        };
        alike.take(limits::FAULTS_SHOWN).map(warning).collect()
    }

    /// For a fabric whose switches are to send port-writes.
    pub(crate) fn port_write_tag_warning(&self) -> Option<Diagnostic> {
        let switch = self.switches().find(|&it| self.node(it).tag > LINUX_TAG_BITS)?;
        let (name, tag, bound) = (self.name(switch), self.node(switch).tag, LINUX_TAG_BITS + 1);
        let cause = format!(
            "a Linux kernel matches port-writes only to tags below {bound:#x}, and `{name}` has {tag:#x}"
        );
        let remedy = "this is a fault only if the kernel is to handle them; then give each switch such a `tag`; \
                      a program that reads them needs none";
        Some(Diagnostic::warning("port-write-tags", cause).help(remedy))
    }
}

/// A link without a rate needs one lane.
fn has_lanes(mode: Mode, base: Port, needs: &[Need]) -> bool {
    needs.iter().all(|&(port, rate)| {
        let wanted = rate.map_or(1, LinkRate::lanes);
        mode.iter().copied().flatten().any(|&(at, lanes)| base + at == port && lanes >= wanted)
    })
}

fn has_clocks(mode: Mode, base: Port, needs: &[Need], lanes: &Lanes) -> bool {
    mode.iter().all(|clock| {
        let served = needs.iter().filter(|need| clock.iter().any(|&(at, _)| base + at == need.0));
        let speeds = served.filter_map(|need| need.1).map(LinkRate::megabaud);
        speeds.clone().all(|one| speeds.clone().all(|other| (lanes.can_mix)(one, other)))
    })
}

fn list(needs: &[Need]) -> String {
    let show = |&(port, rate): &Need| match rate {
        Some(rate) => format!("port {port} at {rate}"),
        None => format!("port {port}"),
    };
    needs.iter().map(show).collect::<Vec<_>>().join(", ")
}
