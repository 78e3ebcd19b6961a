//! Choosing the IDs and tags that a file leaves out.
//!
//! Real chips route a 16-bit ID by its high byte, the domain, and can look at the low byte in
//! few domains. One domain for each switch always fits, and so does one for the whole fabric.

use std::collections::{BTreeMap, BTreeSet};

use super::{Device, Fabric, IdWidth, WideIds};
use crate::error::{Diagnostic, Result};

/// Linux cuts a port-write's tag down to these bits, and then looks for a device whose whole tag
/// is equal (`rio_inb_pwrite_handler`). So a tag with higher bits never matches its own device,
/// and matches another if the two are equal within these.
pub(crate) const LINUX_TAG_BITS: u32 = 0x1_ffff;

pub(super) fn assign_missing_ids(fabric: &mut Fabric) -> Result<()> {
    let (given, missing): (Vec<Device>, Vec<Device>) =
        fabric.endpoints().partition(|&endpoint| fabric.endpoint(endpoint).id_is_given);
    let given: BTreeMap<Device, u16> =
        given.into_iter().map(|endpoint| (endpoint, fabric.id(endpoint))).collect();
    let group_ids: Vec<u16> = fabric.groups.iter().map(|group| group.id).collect();
    let more_ids = fabric.endpoints.iter().flat_map(|endpoint| &endpoint.more_ids);
    let taken: BTreeSet<u16> = given.values().chain(&group_ids).chain(more_ids).copied().collect();
    let lowest_free = |ids: std::ops::Range<u16>| -> Option<Vec<u16>> {
        let free: Vec<u16> = ids.filter(|id| !taken.contains(id)).take(missing.len()).collect();
        (free.len() == missing.len()).then_some(free)
    };
    let domain = taken.first().map_or(0, |id| id & 0xff00);
    let has_domain_limits = fabric.width == IdWidth::Dev16
        && fabric
            .switches()
            .any(|switch| fabric.switch(switch).model.facts().wide_ids != WideIds::Any);
    let ids = if !has_domain_limits {
        lowest_free(0..fabric.width.all_ones())
    } else {
        let one_domain = taken
            .iter()
            .all(|id| id & 0xff00 == domain)
            .then(|| lowest_free(domain..domain | 0xff));
        let by_switch = || {
            Some(complete_by_switch(fabric, given.clone(), &group_ids)?)
                .map(|ids| missing.iter().map(|it| ids[it]).collect())
        };
        let has_domains = fabric
            .switches()
            .all(|it| fabric.switch(it).model.facts().wide_ids != WideIds::LowestOnly);
        // If no numbering is sure to fit, the compiler judges the plain one.
        one_domain
            .flatten()
            .or_else(|| has_domains.then(by_switch)?)
            .or_else(|| lowest_free(0..u16::MAX))
    };
    let Some(ids) = ids else {
        return Err(Diagnostic::error(
            "out-of-ids",
            format!("{}-bit IDs are too few for these endpoints and groups", fabric.width.bits()),
        )
        .at(missing.last().map(|&endpoint| fabric.declaration(endpoint)), "no ID is left")
        .help("set `id_bits = 16`, or split the fabric")
        .into_input_error());
    };
    for (endpoint, id) in missing.into_iter().zip(ids) {
        let index = fabric.endpoint_index(endpoint);
        fabric.endpoints[index].id = id;
    }
    Ok(())
}

/// A fresh 16-bit numbering with a domain for each switch and one for the groups: the
/// endpoints' IDs, and the groups' in order. None if the domains run out.
pub(crate) fn one_domain_per_switch(fabric: &Fabric) -> Option<(BTreeMap<Device, u16>, Vec<u16>)> {
    let group_ids: Vec<u16> = (0xfe00..=0xfefe).rev().take(fabric.groups.len()).collect();
    let endpoint_ids = complete_by_switch(fabric, BTreeMap::new(), &group_ids)?;
    (group_ids.len() == fabric.groups.len()).then_some((endpoint_ids, group_ids))
}

fn complete_by_switch(
    fabric: &Fabric,
    mut ids: BTreeMap<Device, u16>,
    group_ids: &[u16],
) -> Option<BTreeMap<Device, u16>> {
    // An endpoint on several switches is delivered to by each, so it needs a domain to itself.
    let home = |endpoint: Device| -> BTreeSet<Device> {
        let switches: BTreeSet<Device> =
            fabric.outputs(endpoint).map(|channel| fabric.head(channel).device).collect();
        if switches.len() == 1 { switches } else { BTreeSet::from([endpoint]) }
    };
    let more_ids = fabric.endpoints.iter().flat_map(|endpoint| &endpoint.more_ids);
    let mut taken: BTreeSet<u16> = ids.values().chain(group_ids).chain(more_ids).copied().collect();
    let mut domains: BTreeMap<BTreeSet<Device>, u16> =
        ids.iter().map(|(&endpoint, id)| (home(endpoint), id >> 8)).collect();
    let used_domains: BTreeSet<u16> = taken.iter().map(|id| id >> 8).collect();
    // Domain 0 comes last: CPS Gen1 treats it as local everywhere, and Gen2 may.
    let mut free_domains = (1..0xff).chain([0]).filter(|domain| !used_domains.contains(domain));
    // On CPS the groups share the table of low bytes with the switch's own endpoints.
    let group_low_bytes: BTreeSet<u16> = group_ids.iter().map(|id| id & 0xff).collect();
    // So does domain 0, which is therefore numbered first.
    let mut missing = Vec::from_iter(fabric.endpoints().filter(|it| !ids.contains_key(it)));
    missing.sort_by_cached_key(|&endpoint| domains.get(&home(endpoint)) != Some(&0));
    let shares_with_domain_zero = |&device: &Device| {
        let beside = fabric.outputs(device).map(|channel| fabric.head(channel).device);
        // With less on the switch, no input has to tell both apart.
        let is_crowded =
            beside.clone().filter(|&it| !fabric.is_switch(it)).count() > 1 && beside.count() > 3;
        fabric.is_switch(device)
            && fabric.switch(device).model.facts().domain_zero_may_be_local
            && is_crowded
    };
    for endpoint in missing {
        let domain = domains.get(&home(endpoint)).copied().or_else(|| free_domains.next())?;
        domains.insert(home(endpoint), domain);
        let avoids_domain_zero = home(endpoint).iter().any(shares_with_domain_zero);
        let is_used =
            |low: &u16| group_low_bytes.contains(low) || avoids_domain_zero && taken.contains(low);
        let mut candidates = (0..0xff).filter(|low| !is_used(low)).map(|low| domain << 8 | low);
        let id = candidates.find(|id| !taken.contains(id))?;
        taken.insert(id);
        ids.insert(endpoint, id);
    }
    Some(ids)
}

/// Tags come from names, so that adding a device leaves the others' tags alone.
pub(super) fn assign_missing_tags(fabric: &mut Fabric) {
    let given = fabric.nodes.iter().filter(|node| node.tag_is_given);
    let mut taken: BTreeSet<u32> = given.map(|node| node.tag & LINUX_TAG_BITS).chain([0]).collect();
    for node in fabric.nodes.iter_mut().filter(|node| !node.tag_is_given) {
        // FNV-1a. Deployed fabrics hold these tags, so the function is part of the format.
        node.tag = node.name.bytes().fold(0x811c_9dc5, |hash: u32, byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        });
        while !taken.insert(node.tag & LINUX_TAG_BITS) {
            node.tag = node.tag.wrapping_add(1);
        }
    }
}
