//! Finding an endpoint that answers only to its own ID, behind a port that has stayed silent.
//!
//! RapidIO 4.1 Part 3, §2.3 allows such a filter, and a KeyStone has it on from reset.

use super::Explorer;
use super::approach::remote;
use super::cost::BorrowCost;
use super::map::{Approach, Detour, HOST, Map, Peer, PortRef};
use crate::chip::{Setting, Value};
use crate::error::Result;
use crate::progress::Progress;
use crate::reach::{BOOT_ID, Bus, every_id};
use crate::regs::standard::Features;

/// How many of the IDs that are routed to a port are tried before the other ways.
const MOST_LIKELY_IDS: usize = 64;
/// How many IDs of a full search get a second and a third request.
const MOST_IDS_REPEATED: usize = 0x200;

impl Explorer<'_> {
    /// Tries the ways that disturb nothing and are quick.
    pub(super) fn ask_by_likely_ids(&mut self) -> Result<()> {
        self.wire.begin("Try other IDs at the ports where nothing has answered");
        self.read_tables()?;
        for exit in self.map.silent_ports() {
            let all_ones = [self.map.width.all_ones()];
            if !self.match_loose_end(exit)? && !self.ask(exit, &all_ones, BorrowCost::None)? {
                let routed = self.ids_routed_to(exit)?.into_iter().take(MOST_LIKELY_IDS);
                self.ask(exit, &Vec::from_iter(routed.chain([BOOT_ID])), BorrowCost::None)?;
            }
        }
        self.match_loose_ends()
    }

    /// Whether the walk should start again, because a silent endpoint's ID may need the entry that
    /// takes responses to the host. Only in a fabric without traffic may the host's ID change.
    pub(super) fn needs_other_host_id(&mut self) -> Result<bool> {
        let map = &self.map;
        let is_in_the_way = |exit: PortRef| {
            let ids = [map.host_id, map.width.all_ones()];
            ids.into_iter().any(|id| map.cost_of_detour(exit, id) == BorrowCost::CutsUsOff)
        };
        let exits = map.silent_ports();
        if map.has_traffic || self.lent_id.is_some() || !exits.into_iter().any(is_in_the_way) {
            return Ok(false);
        }
        for id in (0..BOOT_ID).rev() {
            for exit in self.map.silent_ports() {
                self.ask(exit, &[id], BorrowCost::None)?;
            }
            if id != self.map.host_id && !self.map.has_endpoint(id) {
                self.map.better_host_id = Some(id);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tries every other ID that no traffic depends on, and then a few that some may.
    pub(super) fn ask_by_other_ids(&mut self) -> Result<()> {
        for exit in self.map.silent_ports() {
            if self.match_loose_end(exit)? {
                continue;
            }
            let (routed, suspects) = (self.ids_routed_to(exit)?, self.suspects()?);
            let is_open = |id: &u16| suspects.contains(id) || !self.map.has_endpoint(*id);
            let likely = routed.iter().copied().filter(is_open).take(MOST_LIKELY_IDS);
            // With a choice of endpoints, a wrong guess would send one's packets to another.
            let is_only_one = |id: &u16| suspects == [*id] && self.map.has_loose_end(*id);
            let likely = Vec::from_iter(likely.chain(suspects.iter().copied().filter(is_only_one)));
            if !self.ask(exit, &likely, BorrowCost::Reroutes)? {
                self.briefly(&mut |explorer| explorer.ask_by_every_id(exit, &routed))?;
            }
        }
        self.match_loose_ends()?;
        for exit in self.map.silent_ports() {
            let mut routed = self.ids_routed_to(exit)?;
            routed.retain(|&id| !self.map.has_endpoint(id));
            routed.truncate(MOST_IDS_REPEATED);
            if self.ask(exit, &routed, BorrowCost::Shares)? {
                continue;
            }
            let defaults = [self.map.width.all_ones(), BOOT_ID];
            let mut ids = self.suspects()?;
            ids.retain(|&id| self.map.has_loose_end(id));
            ids.extend(defaults.into_iter().filter(|&id| !self.map.has_endpoint(id)));
            ids.extend(self.misdelivered_ids()?.into_iter().take(MOST_LIKELY_IDS));
            if !self.match_loose_end(exit)? {
                self.ask(exit, &ids, BorrowCost::Diverts)?;
            }
        }
        self.match_loose_ends()
    }

    fn ask_by_every_id(&mut self, exit: PortRef, routed: &[u16]) -> Result<()> {
        let known = self.map.endpoint_ids();
        let likely: Vec<u16> = routed.iter().copied().chain(known).collect();
        let mut ids = every_id(self.map.width, &likely);
        // The host's own link seldom leads straight to an endpoint. And where a switch has to be
        // asked about each ID and each mask, a full search would take days.
        let is_slow = |node: usize| {
            let switch = self.map.switch(node);
            switch.chip.has_associations() && switch.image.defaults.associations.is_none()
        };
        if exit.node == HOST || self.map.path_to(exit).iter().any(|hop| is_slow(hop.1.node)) {
            ids.truncate(MOST_IDS_REPEATED);
        }
        let (first, rest) = ids.split_at(ids.len().min(MOST_IDS_REPEATED));
        if self.ask(exit, first, BorrowCost::None)? {
            return Ok(());
        }
        let progress = Progress::new("trying IDs", rest.len());
        for &id in rest {
            progress.advance(1);
            let Some(approach) = self.approach_by(exit, id, BorrowCost::None)? else { continue };
            let bus = self.at(approach)?;
            if bus.wire.read_once(bus.site, Features::OFFSET).is_ok()
                && self.probe(exit, approach)?
            {
                break;
            }
        }
        Ok(())
    }

    /// Sends a request to each of `ids` that costs no more than `limit`, until one is answered.
    fn ask(&mut self, exit: PortRef, ids: &[u16], limit: BorrowCost) -> Result<bool> {
        for &id in ids {
            if let Some(approach) = self.approach_by(exit, id, limit)?
                && self.probe_with_care(exit, approach)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// How to get a request for `id` out of a port; none if that would cost more than `limit`.
    fn approach_by(
        &mut self,
        exit: PortRef,
        id: u16,
        limit: BorrowCost,
    ) -> Result<Option<Approach>> {
        let is_like_last = |(end, last, _)| end == exit && self.map.shares_path(exit, [last, id]);
        if self.detour_end.is_some_and(is_like_last) {
            return Ok(Some(Approach::Addressed(exit, id)));
        }
        // Entries that are on loan would pass for a route. The spare ID's may stay for this port.
        let is_steered_here = self.loans.hops().last().is_some_and(|hop| hop.key == exit);
        self.unwind(if is_steered_here { self.loans.hops().len() } else { 0 })?;
        for (input, hop) in self.map.path_to(exit) {
            if !self.map.switch(hop.node).knows(input, id) {
                self.with_switch(hop.node, &mut |switch, bus| switch.learn(bus, input, &[id]))?;
            }
        }
        if self.map.detour(exit, id).steered.is_empty() {
            self.unwind(0)?;
            let Detour { steered, hops } = self.map.detour(exit, id);
            if steered.is_empty() && self.map.returns(exit, usize::MAX) {
                return Ok(Some(Approach::Existing(remote(id, hops))));
            }
        }
        Ok((self.map.cost_of_detour(exit, id) <= limit).then_some(Approach::Addressed(exit, id)))
    }

    /// The IDs that a port's own switch sends out of it, from any input. Garbage tells nothing.
    fn ids_routed_to(&mut self, exit: PortRef) -> Result<Vec<u16>> {
        let switch = self.map.nodes[exit.node].switch.as_ref();
        let Some(switch) = switch.filter(|it| !it.holds_garbage) else { return Ok(Vec::new()) };
        if switch.has_vast_table() && switch.image.table_settings().count() <= u16::MAX.into() {
            self.with_switch(exit.node, &mut |switch, bus| {
                switch.chip.read(bus, &mut switch.image, 0, (0..=u16::MAX).map(Setting::Entry))
            })?;
        }
        self.unwind(0)?;
        let ids = self.map.switch(exit.node).ids_with(&|value| value == Value::Port(exit.port));
        Ok(ids.into_iter().collect())
    }

    /// The IDs that a switch sends to an endpoint which holds another, as after a wrong entry.
    fn misdelivered_ids(&mut self) -> Result<Vec<u16>> {
        let is_endpoint = |peer: &Peer| matches!(peer, Peer::At(end) if self.map.nodes[end.node].switch.is_none());
        let exits = self.map.ports().filter(|(_, found)| is_endpoint(&found.peer));
        let mut ids = Vec::new();
        for exit in Vec::from_iter(exits.map(|it| it.0)) {
            ids.extend(self.ids_routed_to(exit)?);
        }
        ids.retain(|&id| !self.map.has_endpoint(id));
        Ok(ids)
    }

    /// The IDs of the endpoints that may have one more link, as their ackIDs do not rule it out.
    fn suspects(&mut self) -> Result<Vec<u16>> {
        let mut ids = Vec::new();
        for node in HOST + 1..self.map.nodes.len() {
            let found = &self.map.nodes[node];
            let (id, may_hide_port) = (found.id, !found.counts_its_ports);
            if found.switch.is_none()
                && (may_hide_port || self.map.has_loose_end(id) && !self.counts_packets(node)?)
            {
                ids.push(id);
            }
        }
        Ok(ids)
    }
}

impl Map {
    pub fn silent_ports(&self) -> Vec<PortRef> {
        self.ports().filter(|(_, found)| found.peer == Peer::Silent).map(|it| it.0).collect()
    }

    /// The endpoints' ports that have a link whose other end is not known.
    pub fn loose_ends(&self) -> impl Iterator<Item = PortRef> {
        let ends = self.ports().map(|it| it.0);
        ends.filter(|&end| self.nodes[end.node].switch.is_none() && self.is_untried(end))
    }

    fn has_loose_end(&self, id: u16) -> bool {
        self.loose_ends().any(|end| self.nodes[end.node].id == id)
    }
}
