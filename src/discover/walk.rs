//! Choosing the next port to look behind, so as to disturb the fabric least.

use std::collections::VecDeque;

use super::Explorer;
use super::approach::{registers, remote};
use super::map::{Approach, MOST_HOPS, Peer, PortRef};
use super::switch::Switch;
use crate::error::Result;
use crate::fabric::{IdWidth, Port};
use crate::reach::Bus;
use crate::regs::standard::Features;
use crate::transport::Target;

/// How many IDs of most domains are followed when IDs have 16 bits.
const IDS_OF_A_DOMAIN: u16 = 8;
/// How many IDs of a path are examined to find one that no multicast group claims.
const MOST_IDS_TRIED: usize = 4;

/// IDs that the tables take along the same links from the host.
struct IdPath {
    ids: Vec<u16>,
    /// Each switch's output, with its input.
    path: Vec<(Port, PortRef)>,
    exit: PortRef,
}

impl Explorer<'_> {
    pub(super) fn walk(&mut self) -> Result<()> {
        self.wire.begin("Find the device behind each port");
        let exit = self.map.host_port_ref();
        self.borrow_path_out(exit)?;
        let mut id_paths =
            VecDeque::from([IdPath { ids: self.likely_ids(), path: Vec::new(), exit }]);
        loop {
            self.try_each_port(&mut id_paths)?;
            self.map.require_right_width()?;
            if !self.map.silent_ports().is_empty() {
                self.ask_by_likely_ids()?;
            }
            if self.map.silent_ports().is_empty() {
                break;
            } else if !self.doubt_flat_modes()? && !self.sync_a_switch()? {
                self.map.require_right_width()?;
                if self.needs_other_host_id()? {
                    return Ok(());
                }
                self.ask_by_other_ids()?;
                break;
            }
            self.forget_silence();
        }
        if self.map.silent_ports().contains(&exit) {
            return self.first_silence.take().map_or(Ok(()), Err);
        }
        if self.map.may_be_in_service() {
            self.read_tables()?;
            self.read_group_entries()?;
            self.read_other_width()?;
        }
        self.map.require_right_width()
    }

    /// Sends a request out of each port that has not been tried, and of those that it finds.
    fn try_each_port(&mut self, id_paths: &mut VecDeque<IdPath>) -> Result<()> {
        let mut nodes_at_last_retry = 0;
        loop {
            if let Some(id_path) = self.next_id_path(id_paths)? {
                id_paths.extend(self.follow(&id_path)?);
            } else if let Some(exit) = self.next_port() {
                self.borrow_path_out(exit)?;
            } else if self.options.open_ports && nodes_at_last_retry < self.map.nodes.len() {
                // The far end of a silent link may have been opened since.
                nodes_at_last_retry = self.map.nodes.len();
                self.forget_silence();
            } else {
                return Ok(());
            }
        }
    }

    fn forget_silence(&mut self) {
        self.map.silent_ports().into_iter().for_each(|it| self.map.set_peer(it, Peer::Untried));
    }

    /// The IDs to follow. The all-ones ID comes first, as an endpoint without an ID accepts it.
    fn likely_ids(&self) -> Vec<u16> {
        let (width, host_id) = (self.map.width, self.map.host_id);
        let is_likely = |&id: &u16| {
            let is_near = width == IdWidth::Dev8 || id < 0x200 || id >> 8 == host_id >> 8;
            id != host_id && (is_near || id & 0xff < IDS_OF_A_DOMAIN)
        };
        [width.all_ones()].into_iter().chain((0..width.all_ones()).filter(is_likely)).collect()
    }

    /// The next path to follow. One waits until a response from its end is known to find the host.
    fn next_id_path(&mut self, id_paths: &mut VecDeque<IdPath>) -> Result<Option<IdPath>> {
        let ready = |explorer: &Self| {
            id_paths.iter().position(|id_path| explorer.map.returns(id_path.exit, usize::MAX))
        };
        if ready(self).is_none() {
            return Ok(None);
        }
        // It may have been ready only by borrowed entries.
        self.unwind(0)?;
        Ok(ready(self).and_then(|at| id_paths.remove(at)))
    }

    /// Goes one link further, and returns the paths that the IDs part into there.
    fn follow(&mut self, id_path: &IdPath) -> Result<Vec<IdPath>> {
        let is_new = self.map.is_untried(id_path.exit);
        let leads_on =
            self.map.peer(id_path.exit).is_some_and(|it| self.map.nodes[it.node].switch.is_some());
        let target = if is_new || leads_on { self.address_along(id_path)? } else { None };
        if is_new && let Some(target) = target {
            // After silence the port stays untried: an endpoint may just have refused this ID.
            self.probe(id_path.exit, Approach::Existing(target))?;
        }
        let Some(input) = self.map.peer(id_path.exit) else { return Ok(Vec::new()) };
        let node = &mut self.map.nodes[input.node];
        node.is_in_service |= node.switch.is_none()
            && node.id != self.map.width.all_ones()
            && id_path.ids.contains(&node.id);
        let has_looped = id_path.path.iter().any(|&(port, it)| PortRef { port, ..it } == input);
        let shows_tables = node.switch.as_ref().is_some_and(|it| !it.hides_tables());
        let may_go_on = shows_tables && !has_looped && id_path.path.len() < MOST_HOPS;
        let (true, Some(target)) = (may_go_on, target) else { return Ok(Vec::new()) };
        self.unwind(0)?;
        if !self.is_passable(&id_path.path, target)? {
            return Ok(Vec::new());
        }
        let mut bus = registers(&mut self.wire, target);
        let exits =
            self.map.switch_mut(input.node).likely_exits(&mut bus, input.port, &id_path.ids)?;
        let onward = |(port, ids): (Port, Vec<u16>)| {
            let exit = PortRef { port, ..input };
            IdPath { ids, path: [&id_path.path[..], &[(input.port, exit)]].concat(), exit }
        };
        let usable = self.map.switch(input.node).chip.linked;
        Ok(exits.into_iter().filter(|&(port, _)| usable.contains(port)).map(onward).collect())
    }

    /// An address that is sure to lead to the end of a path.
    fn address_along(&mut self, id_path: &IdPath) -> Result<Option<Target>> {
        'ids: for &id in id_path.ids.iter().take(MOST_IDS_TRIED) {
            for (depth, &(input, exit)) in id_path.path.iter().enumerate() {
                if !self.is_passable(&id_path.path[..depth], remote(id, depth))? {
                    continue 'ids;
                }
                let switch = self.map.switch_mut(exit.node);
                switch.learn(&mut registers(&mut self.wire, remote(id, depth)), input, &[id])?;
                if switch.exit(input, id) != Some(exit.port) {
                    continue 'ids;
                }
            }
            return Ok(Some(remote(id, id_path.path.len())));
        }
        Ok(None)
    }

    /// Whether the switch at the end of a path answers. That is asked only where an entry on the
    /// way there or back may read as a port, and yet drop for its parity.
    fn is_passable(&mut self, path: &[(Port, PortRef)], target: Target) -> Result<bool> {
        let has_parity = |node: usize| self.map.switch(node).chip.default_entry_may_drop();
        if path.is_empty() || !self.map.switch_nodes().any(has_parity) {
            return Ok(true);
        }
        Ok(self.answer(Approach::Existing(target), Features::OFFSET)?.is_some())
    }

    /// The next port to look behind. The host's own entries carry traffic, so first comes a port
    /// whose responses already return, and then one where the host's entry is idle.
    fn next_port(&self) -> Option<PortRef> {
        let map = &self.map;
        let switches = map.nodes.iter().enumerate().filter(|(_, node)| node.switch.is_some());
        let mut untried = switches
            .flat_map(|(node, it)| it.found_ports.keys().map(move |&port| PortRef { node, port }))
            .filter(|&at_port| map.is_untried(at_port));
        let is_idle = |it: &PortRef| map.switch(it.node).is_idle(it.port, map.host_id);
        (untried.clone().find(|&at_port| map.returns(at_port, usize::MAX)))
            .or_else(|| untried.clone().find(is_idle))
            .or_else(|| untried.next())
    }

    fn borrow_path_out(&mut self, exit: PortRef) -> Result<()> {
        if self.map.path_to(exit).len() > MOST_HOPS {
            let reason = format!("a device that is more than {MOST_HOPS} switches away");
            self.map.set_peer(exit, Peer::Strange(reason));
        } else if !self.probe_with_care(exit, Approach::Borrowed(exit))? {
            self.map.set_peer(exit, Peer::Silent);
        }
        Ok(())
    }

    /// Stops relying on unconfirmed flat modes, where a packet may have been lost. False if none
    /// was still relied on.
    fn doubt_flat_modes(&mut self) -> Result<bool> {
        self.unwind(0)?;
        let switches = self.map.nodes.iter_mut().filter_map(|node| node.switch.as_mut());
        Ok(switches.map(Switch::doubt_flat_mode).filter(|&is_new| is_new).count() > 0)
    }

    /// Writes the host's entry to the hidden tables of one more switch, where a response may have
    /// been lost. False if none is left.
    fn sync_a_switch(&mut self) -> Result<bool> {
        let is_suspect = |it: &Switch| it.hides_tables() && !it.has_synced_port_tables;
        let suspect =
            self.map.nodes.iter().rposition(|it| it.switch.as_ref().is_some_and(is_suspect));
        let Some(node) = suspect else { return Ok(false) };
        let (target, host_id) = (self.reach(self.map.nodes[node].approach)?, self.map.host_id);
        let switch = self.map.switch_mut(node);
        switch.has_synced_port_tables = true;
        switch.sync_port_tables(&mut registers(&mut self.wire, target), host_id).map(|()| true)
    }
}
