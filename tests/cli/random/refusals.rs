//! The one reason for which a random fabric may be refused: its 16-bit IDs do not fit a chip.

use std::collections::{BTreeMap, BTreeSet};

use rioroute::{Admissible, Error, Fabric, PlanOptions, compile};

use super::Design;
use crate::program::support::scheme;

/// The scheme of `design`'s fabric, or none if its IDs collide. Any other failure fails the test.
#[track_caller]
pub fn scheme_that_fits<'f>(design: &Design, fabric: &'f Fabric) -> Option<Admissible<'f>> {
    let scheme = scheme(fabric).unwrap_or_else(|error| panic!("{error}\n{}", design.text()));
    match compile(&scheme, &PlanOptions::default()) {
        Ok(_) => Some(scheme),
        Err(error) => {
            assert_ids_may_collide(design, &error);
            None
        }
    }
}

/// Requires each fault to name a switch whose limits, as `docs/chips.md` gives them, the IDs exceed.
#[track_caller]
pub fn assert_ids_may_collide(design: &Design, error: &Error) {
    let split = split_domains(design);
    for fault in error.diagnostics() {
        assert_eq!(fault.code(), "id-collision", "{error}\n{}", design.text());
        let switch: usize = fault.message().split('`').nth(1).unwrap()[1..].parse().unwrap();
        let may_collide = match design.switches[switch].0 {
            "tsi578" => split.len() > 1 && design.ids().any(|id| id >= 0x200),
            "cps1848" => {
                let mut split = split.clone();
                let in_domain_zero = design.ids().filter_map(|id| u8::try_from(id).ok());
                split.extend(Some(Vec::from_iter(in_domain_zero)).filter(|it| it.len() == 1));
                let distinct: BTreeSet<&u8> = split.iter().flatten().collect();
                distinct.len() < split.iter().map(Vec::len).sum()
            }
            "rxs1632" | "generic-b" => split.len() > 4,
            _ => false,
        };
        assert!(may_collide, "{error}\n{}", design.text());
    }
}

/// The low bytes of each domain that one entry may not be enough for.
fn split_domains(design: &Design) -> Vec<Vec<u8>> {
    let mut domains: BTreeMap<u8, Vec<u8>> = BTreeMap::new();
    for [domain, low_byte] in design.ids().map(u16::to_be_bytes) {
        domains.entry(domain).or_default().push(low_byte);
    }
    let has_group = |domain: u8| design.groups.iter().any(|it| it.0 >> 8 == u16::from(domain));
    domains.retain(|&domain, low_bytes| low_bytes.len() > 1 || has_group(domain));
    domains.into_values().collect()
}
