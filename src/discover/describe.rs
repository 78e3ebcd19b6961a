//! From the map to a fabric file.

use std::collections::{BTreeMap, VecDeque};

use super::Discovery;
use super::identify::usual_layout;
use super::map::{HOST, Map, Node, PortRef};
use super::probe::MARKS;
use super::remarks::Remarks;
use super::switch::Switch;
use crate::chip::{always_fits, require_fit};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Catalog, Description, EndpointEntry, LinkEntry, Number, Placed, SwitchEntry};
use crate::routing::{RouteOptions, route};

/// The nodes with their names, nearest to the host first. So names follow from the cabling
/// alone, and not from the order that the tables led the walk in.
pub(super) struct Named<'m> {
    pub map: &'m Map,
    pub order: Vec<usize>,
    /// By node.
    pub names: Vec<String>,
}

impl<'m> Named<'m> {
    fn new(map: &'m Map) -> Self {
        let (mut names, mut order) = (vec![String::new(); map.nodes.len()], vec![HOST]);
        "host".clone_into(&mut names[HOST]);
        let (mut pending, mut counts) = (VecDeque::from([map.host_port_ref()]), [0, 0]);
        while let Some(exit) = pending.pop_front() {
            let Some(PortRef { node, .. }) = map.peer(exit).filter(|it| names[it.node].is_empty())
            else {
                continue;
            };
            let is_switch = map.nodes[node].switch.is_some();
            let count = &mut counts[usize::from(is_switch)];
            names[node] = format!("{}{count}", if is_switch { "sw" } else { "ep" });
            *count += 1;
            order.push(node);
            if is_switch {
                pending
                    .extend(map.nodes[node].found_ports.keys().map(|&port| PortRef { node, port }));
            }
        }
        Self { map, order, names }
    }

    pub fn nodes(&self) -> impl Iterator<Item = (usize, &str, &'m Node)> {
        self.order.iter().map(|&it| (it, self.names[it].as_str(), &self.map.nodes[it]))
    }

    fn links(&self) -> Vec<LinkEntry> {
        let (mut links, mut is_done) = (Vec::new(), vec![false; self.names.len()]);
        for (node, _, found) in self.nodes() {
            is_done[node] = true;
            for near in found.found_ports.keys().map(|&port| PortRef { node, port }) {
                let Some(far) = self.map.peer(near).filter(|far| !is_done[far.node]) else {
                    continue;
                };
                let ends = [near, far].map(|end| (self.names[end.node].clone(), end.port));
                links.push(LinkEntry::new(ends, None));
            }
        }
        links
    }

    /// The description of what was found, with the IDs that `ids` gives by node.
    fn description(&self, ids: &BTreeMap<usize, u16>) -> Description {
        let map = self.map;
        let mut tags: BTreeMap<u32, usize> = BTreeMap::new();
        map.nodes.iter().for_each(|node| *tags.entry(node.tag).or_default() += 1);
        let is_linked = |&port: &u8| map.peer(PortRef { node: HOST, port }).is_some();
        let host = match (0..map.host_port).any(|port| is_linked(&port)) {
            true => format!("host:{}", map.host_port),
            false => "host".to_owned(),
        };
        let mut file = Description { links: self.links(), ..Description::new(&host, map.width) };
        for (index, name, node) in self.nodes() {
            // A tag that is one of our marks was left by a run that was killed.
            let tag =
                Some(node.tag).filter(|&it| it != 0 && tags[&it] == 1 && it >> 16 != MARKS >> 16);
            // With its tag, `apply` would take an endpoint to be running by the ID that is left out.
            let loses_id = node.id != map.width.all_ones() && !ids.contains_key(&index);
            let tag = if loses_id { None } else { tag };
            let (name, lp_serial) =
                (name.into(), Some(node.serial.block).filter(|&it| it != 0x100));
            let usual_map = node.switch.as_ref().map_or(1, |it| it.chip.facts.register_map);
            let register_map = Some(node.serial.stride / 0x20).filter(|&it| it != usual_map);
            let [tag, lp_serial, register_map] =
                [tag, lp_serial, register_map].map(|it| it.map(Number::of));
            let Some(switch) = &node.switch else {
                let id = ids.get(&index).copied().map(Number::of);
                let entry =
                    EndpointEntry { name, id, tag, lp_serial, register_map, ..Default::default() };
                file.endpoints.push(entry);
                continue;
            };
            let own_models = file.models.iter().map(|model| &model.value);
            let mut known = Catalog::built_in().models().iter().chain(own_models);
            if !known.any(|model| *model == switch.model) {
                file.models.push(Placed::new(switch.model.clone()));
            }
            file.switches.push(SwitchEntry {
                name,
                tag,
                lp_serial,
                register_map,
                ..chip_keys(switch)
            });
        }
        file
    }

    /// The ID of each endpoint, by node. Of endpoints that share an ID, the host keeps it, or else
    /// the one that it leads to.
    fn distinct_ids(&self, remarks: &mut Remarks) -> BTreeMap<usize, u16> {
        let mut owners: BTreeMap<u16, Vec<usize>> = BTreeMap::new();
        for (index, _, node) in self.nodes().filter(|it| it.2.id != self.map.width.all_ones()) {
            owners.entry(node.id).or_default().push(index);
        }
        let mut ids = BTreeMap::new();
        for (id, owners) in owners {
            let has_claim = |&it: &usize| it == HOST || self.map.nodes[it].is_in_service;
            let keeper = owners.iter().copied().find(|it| owners.len() == 1 || has_claim(it));
            ids.extend(keeper.map(|keeper| (keeper, id)));
            for &other in owners.iter().filter(|&&it| Some(it) != keeper) {
                remarks.id_left_out(self, other, "another endpoint has it too");
            }
        }
        ids
    }
}

fn chip_keys(switch: &Switch) -> SwitchEntry {
    let (model, layout) = (&switch.model, switch.chip.layout);
    let count = switch.chip.ports.port_count();
    let is_shared = layout.is_some_and(|it| it.table_stride == 0 || it.mask_stride == 0);
    SwitchEntry {
        model: model.name.as_str().into(),
        ports: model.ports.is_none().then(|| Number::of(count)),
        tables: SwitchEntry::tables_key(is_shared),
        layout: layout.filter(|&it| Some(it) != usual_layout(model, count)),
        ..SwitchEntry::default()
    }
}

pub(super) fn describe(map: &Map, with_groups: bool) -> Discovery {
    let (named, mut remarks) = (Named::new(map), Remarks::default());
    remarks.on_ports(&named);
    remarks.on_borrowing(&named);
    let ids = named.distinct_ids(&mut remarks);
    let mut description = named.description(&ids);
    if let Err(error) = require_usable(&description) {
        // An ID that no route leads to is not in use, and so may be replaced.
        let has_traffic = map.nodes.iter().any(|node| node.is_in_service);
        let (kept, idle): (BTreeMap<usize, u16>, _) = (ids.into_iter())
            .partition(|&(it, _)| map.nodes[it].is_in_service || (it == HOST && has_traffic));
        let renumbered = named.description(&kept);
        if !idle.is_empty() && require_usable(&renumbered).is_ok() {
            description = renumbered;
            for node in idle.into_keys() {
                remarks.id_left_out(&named, node, "these chips cannot route the IDs found");
            }
        } else {
            let fault =
                Diagnostic::warning("unusable", "the file needs changes before it can be applied");
            let causes = error.diagnostics().iter().map(Diagnostic::message);
            remarks
                .warnings
                .push(causes.fold(fault, Diagnostic::note).help("this is a fault in the discovered file; `rioroute check` shows the lines to correct"));
        }
    }
    if with_groups {
        named.add_groups(&mut description, &mut remarks);
    }
    let is_complete = !remarks.has_fault;
    let (switches, endpoints) = (description.switches.len(), description.endpoints.len());
    let (comments, warnings) = remarks.finish(switches, endpoints);
    Discovery { description, comments, warnings, is_complete }
}

pub(super) fn require_usable(description: &Description) -> Result<()> {
    let fabric = description.build("<discovered>")?;
    if always_fits(&fabric) {
        return Ok(());
    }
    require_fit(&fabric, &route(&fabric, &RouteOptions::default())?)
}
