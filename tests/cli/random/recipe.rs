//! What kind of fabric to draw.

use std::ops::Range;

pub const GENERIC: [&str; 2] = ["generic-a", "generic-b"];
pub const FAMILIES: [&str; 5] = ["cps1848", "rxs1632", "tsi578", "generic-a", "generic-b"];
pub const EVERY_KIND: [&str; 8] =
    ["cps1848", "cps1432", "rxs2448", "tsi578", "generic-a", "generic-b", "cps16", "tsi568"];
/// With 16-bit IDs a generic-a switch takes 330,000 writes.
pub const WIDE_FAMILIES: [&str; 4] = ["cps1848", "rxs1632", "tsi578", "generic-b"];

#[derive(Clone, Copy, PartialEq)]
pub enum Numbering {
    Narrow,
    DomainPerSwitch,
    /// 16-bit IDs from a few domains and a few low bytes, so that many collide.
    Crowded,
}

/// The bounds of a random fabric. Every fabric can have loops and parallel links.
///
/// A field that ends in `one_in` is a chance, and none means never. Some tests name the seed that
/// once showed a fault, so a new feature must draw no number for a recipe that leaves it out.
#[derive(Clone)]
pub struct Recipe {
    pub models: Vec<&'static str>,
    pub numbering: Numbering,
    pub switches: Range<u32>,
    pub generic_ports: u32,
    pub shared_tables_one_in: Option<u32>,
    /// The most links for each switch beyond those of a spanning tree.
    pub spare_links: u32,
    pub endpoints: Range<u32>,
    pub second_port_one_in: Option<u32>,
    /// The most links that endpoints get besides, so that one may have three ports or more.
    pub further_endpoint_links: u32,
    /// The first two endpoints are cabled to each other too.
    pub direct_link_one_in: Option<u32>,
    pub most_groups: u32,
    pub most_senders: u32,
    pub most_members: u32,
    pub most_flows: u32,
}

impl Recipe {
    /// Small enough to be written to the mock and read back many times.
    pub fn to_program(models: &[&'static str], numbering: Numbering) -> Self {
        // Only unicast is sure to fit with one domain for each switch.
        let is_plain = numbering == Numbering::DomainPerSwitch;
        Self {
            models: models.to_vec(),
            numbering,
            switches: 1..7,
            generic_ports: 16,
            shared_tables_one_in: Some(5),
            spare_links: 1,
            endpoints: 2..9,
            second_port_one_in: if is_plain { None } else { Some(6) },
            further_endpoint_links: 0,
            direct_link_one_in: None,
            most_groups: if is_plain { 0 } else { 2 },
            most_senders: 3,
            most_members: 5,
            most_flows: 0,
        }
    }

    /// Larger and more densely linked, so that the router has choices. Half of them have flows.
    pub fn to_route(models: &[&'static str]) -> Self {
        Self {
            switches: 1..12,
            generic_ports: 64,
            shared_tables_one_in: None,
            spare_links: 2,
            endpoints: 2..16,
            second_port_one_in: Some(4),
            most_groups: 3,
            most_senders: 4,
            most_members: 8,
            most_flows: 7,
            ..Self::to_program(models, Numbering::Narrow)
        }
    }

    /// With every odd way to link an endpoint that the rules for a route have to hold for.
    pub fn to_check() -> Self {
        Self {
            switches: 2..7,
            generic_ports: 32,
            shared_tables_one_in: None,
            spare_links: 2,
            endpoints: 2..7,
            further_endpoint_links: 3,
            direct_link_one_in: Some(8),
            most_groups: 0,
            ..Self::to_program(&GENERIC, Numbering::Narrow)
        }
    }
}
