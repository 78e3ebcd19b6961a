//! Noticing that a fabric runs with IDs of another width than the walk used.

use std::collections::BTreeSet;

use super::Explorer;
use super::map::{Map, Node, PortRef};
use super::switch::Switch;
use crate::chip::{Setting, Value};
use crate::device::{id_in, runs_at_other_width, wrong_width};
use crate::error::Result;
use crate::fabric::IdWidth;

impl Explorer<'_> {
    /// Reads the entries by which each switch would reach its endpoints at the other width. No ID
    /// of this width need select them.
    pub(super) fn read_other_width(&mut self) -> Result<()> {
        for node in self.map.switch_nodes().collect::<Vec<usize>>() {
            let (map, switch) = (&self.map, self.map.switch(node));
            let peers =
                switch.chip.linked.iter().filter_map(|port| map.peer(PortRef { node, port }));
            let senders = peers.map(|it| &map.nodes[it.node]).filter(|it| it.has_master_enable);
            let entries =
                senders.map(|it| Setting::Entry(id_in(map.width.other(), it.id_register) & 0xff));
            let is_unread = |&entry: &Setting| !switch.image.cells.contains(entry);
            let entries: Vec<Setting> = entries.filter(is_unread).collect();
            if !entries.is_empty() {
                self.with_switch(node, &mut |Switch { chip, image, .. }, bus| {
                    chip.linked
                        .iter()
                        .try_for_each(|input| chip.read(bus, image, input, entries.clone()))
                })?;
            }
        }
        self.unwind(0)
    }
}

impl Map {
    fn senders(&self) -> impl Iterator<Item = &Node> + Clone {
        self.nodes.iter().filter(|node| node.switch.is_none() && node.has_master_enable)
    }

    /// Whether two endpoints or more have IDs of either width, so that the fabric may be in service.
    pub fn may_be_in_service(&self) -> bool {
        let has_id = |node: &&Node| {
            [self.width, self.width.other()]
                .iter()
                .any(|&it| id_in(it, node.id_register) != it.all_ones())
        };
        self.nodes.iter().filter(|node| node.switch.is_none()).filter(has_id).count() > 1
    }

    /// Fails if the IDs that the walk has read are not those that the endpoints are using. Until
    /// the tables have been read, it goes by the endpoints' registers alone.
    pub fn require_right_width(&self) -> Result<()> {
        let (width, other) = (self.width, self.width.other());
        let registers: Vec<u32> = self.senders().map(|node| node.id_register).collect();
        let has_blank_ids = registers.len() > 1 && runs_at_other_width(width, &registers);
        let distinct = |width: IdWidth| {
            let ids = registers.iter().map(|&raw| id_in(width, raw));
            ids.filter(|&id| id != width.all_ones()).collect::<BTreeSet<u16>>().len()
        };
        let routed = |width: IdWidth| self.senders().filter(|it| self.is_routed(it, width)).count();
        // The field that is not in use may hold an old ID, or a part of the present one.
        let is_written = |it: &Switch| it.is_read_whole && !it.holds_garbage;
        let has_stale_ids = self.switch_nodes().all(|it| is_written(self.switch(it)))
            && routed(other) > 1
            && (distinct(other), routed(other)) > (distinct(width), routed(width))
            && routed(other) >= routed(width);
        if !has_blank_ids && !has_stale_ids {
            return Ok(());
        }
        Err(wrong_width(width, &format!("run this again with `--id-bits {}`", other.bits())))
    }

    /// Whether an endpoint's own switch sends it the low byte of its ID of some width. Most chips
    /// keep those of both widths in one table.
    fn is_routed(&self, endpoint: &Node, width: IdWidth) -> bool {
        let id = id_in(width, endpoint.id_register);
        let mut peers = endpoint.found_ports.values().filter_map(|found| found.peer.port());
        id != width.all_ones()
            && peers.any(|peer| {
                let Some(switch) = &self.nodes[peer.node].switch else { return false };
                let entries = |input| {
                    [
                        Some(Setting::Entry(id & 0xff)),
                        switch.entry(input, id & self.width.all_ones()),
                    ]
                };
                switch.chip.linked.iter().any(|input| {
                    let mut values =
                        entries(input).into_iter().flatten().map(|it| switch.image.get(it, input));
                    values.any(|value| value == Some(Value::Port(peer.port)))
                })
            })
    }
}
