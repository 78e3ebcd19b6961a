//! Choosing the next port to look behind, so as to disturb the fabric least.

use std::collections::VecDeque;

use super::Explorer;
use super::map::{MOST_HOPS, Peer, Socket, Way};
use super::switch::Switch;
use super::ways::{registers, remote};
use crate::error::Result;
use crate::fabric::{IdWidth, Port};
use crate::plan::Bus;
use crate::transport::Target;

/// With 16 bits, only this many IDs of most domains are followed.
const IDS_OF_A_DOMAIN: u16 = 8;
/// The IDs of a trail that are examined for one that no multicast group claims.
const MOST_PILOTS: usize = 4;

/// IDs that the tables take along the same links from the host.
struct Trail {
    ids: Vec<u16>,
    /// Each switch's output, with its input.
    path: Vec<(Port, Socket)>,
    exit: Socket,
}

impl Explorer<'_> {
    pub(super) fn walk(&mut self) -> Result<()> {
        self.wire.begin("Look behind each port");
        let exit = self.map.host_socket();
        self.probe(exit, Way::Borrowed(exit))?;
        let mut trails = VecDeque::from([Trail { ids: self.likely_ids(), path: Vec::new(), exit }]);
        let mut nodes_at_last_retry = 0;
        loop {
            if let Some(trail) = self.next_trail(&mut trails)? {
                trails.extend(self.follow(&trail)?);
            } else if let Some(exit) = self.next_port() {
                self.borrow_way_out(exit)?;
            } else if self.options.open_ports && nodes_at_last_retry < self.map.nodes.len() {
                // The far end of a silent link may have been opened since.
                nodes_at_last_retry = self.map.nodes.len();
                let plugs = self.map.nodes.iter_mut().flat_map(|node| node.plugs.values_mut());
                plugs.filter(|it| it.peer == Peer::Silent).for_each(|it| it.peer = Peer::Untried);
            } else {
                return Ok(());
            }
        }
    }

    /// The all-ones ID comes first, as an endpoint without an ID is sure to accept it.
    fn likely_ids(&self) -> Vec<u16> {
        let (width, host_id) = (self.map.width, self.map.host_id);
        let is_likely = |&id: &u16| {
            let is_near = width == IdWidth::Dev8 || id < 0x200 || id >> 8 == host_id >> 8;
            id != host_id && (is_near || id & 0xff < IDS_OF_A_DOMAIN)
        };
        [width.all_ones()].into_iter().chain((0..width.all_ones()).filter(is_likely)).collect()
    }

    /// A trail waits until a response from its end is known to find the host.
    fn next_trail(&mut self, trails: &mut VecDeque<Trail>) -> Result<Option<Trail>> {
        let ready = |explorer: &Self| {
            trails.iter().position(|trail| explorer.map.returns(trail.exit, usize::MAX))
        };
        if ready(self).is_none() {
            return Ok(None);
        }
        // It may have been ready only by borrowed entries.
        self.unwind(0)?;
        Ok(ready(self).and_then(|at| trails.remove(at)))
    }

    /// Goes one link further, and returns the trails that the IDs part into there.
    fn follow(&mut self, trail: &Trail) -> Result<Vec<Trail>> {
        let is_new = self.map.is_untried(trail.exit);
        let leads_on =
            self.map.peer(trail.exit).is_some_and(|it| self.map.nodes[it.node].switch.is_some());
        let target = if is_new || leads_on { self.pilot(trail)? } else { None };
        if let Some(target) = target.filter(|_| is_new) {
            // After silence the port stays untried: an endpoint may just have refused this ID.
            self.probe(trail.exit, Way::Free(target))?;
        }
        let Some(input) = self.map.peer(trail.exit) else { return Ok(Vec::new()) };
        let node = &mut self.map.nodes[input.node];
        node.is_in_service |= node.switch.is_none()
            && node.id != self.map.width.all_ones()
            && trail.ids.contains(&node.id);
        let has_looped = trail.path.iter().any(|&(port, it)| Socket { port, ..it } == input);
        let shows_tables = node.switch.as_ref().is_some_and(|it| !it.hides_tables());
        let may_go_on = shows_tables && !has_looped && trail.path.len() < MOST_HOPS;
        let Some(target) = target.filter(|_| may_go_on) else { return Ok(Vec::new()) };
        self.unwind(0)?;
        let mut bus = registers(&mut self.wire, target);
        let exits =
            self.map.switch_mut(input.node).likely_exits(&mut bus, input.port, &trail.ids)?;
        let onward = |(port, ids): (Port, Vec<u16>)| {
            let exit = Socket { port, ..input };
            Trail { ids, path: [&trail.path[..], &[(input.port, exit)]].concat(), exit }
        };
        let usable = self.map.switch(input.node).chip.linked;
        Ok(exits.into_iter().filter(|&(port, _)| usable.contains(port)).map(onward).collect())
    }

    /// An address that is sure to lead to the end of a trail.
    fn pilot(&mut self, trail: &Trail) -> Result<Option<Target>> {
        'ids: for &id in trail.ids.iter().take(MOST_PILOTS) {
            for (depth, &(input, exit)) in trail.path.iter().enumerate() {
                let switch = self.map.switch_mut(exit.node);
                switch.learn(&mut registers(&mut self.wire, remote(id, depth)), input, &[id])?;
                if switch.exit(input, id) != Some(exit.port) {
                    continue 'ids;
                }
            }
            return Ok(Some(remote(id, trail.path.len())));
        }
        Ok(None)
    }

    /// The host's own entries carry traffic. So first comes a port whose responses return as it
    /// is, then one where the host's entry is idle. On a fabric in service that leaves none.
    fn next_port(&self) -> Option<Socket> {
        let map = &self.map;
        let switches = map.nodes.iter().enumerate().filter(|(_, node)| node.switch.is_some());
        let mut untried = switches
            .flat_map(|(node, it)| it.plugs.keys().map(move |&port| Socket { node, port }))
            .filter(|&socket| map.is_untried(socket));
        let is_idle = |it: &Socket| map.switch(it.node).is_idle(it.port, map.host_id);
        (untried.clone().find(|&socket| map.returns(socket, usize::MAX)))
            .or_else(|| untried.clone().find(is_idle))
            .or_else(|| untried.next())
    }

    fn borrow_way_out(&mut self, exit: Socket) -> Result<()> {
        if self.map.path_to(exit).len() > MOST_HOPS {
            let reason = format!("what lies behind more than {MOST_HOPS} switches");
            self.map.set_peer(exit, Peer::Strange(reason));
        } else if !self.probe(exit, Way::Borrowed(exit))?
            && !self.doubt_flat_modes()?
            && !self.level_a_switch()?
        {
            self.map.set_peer(exit, Peer::Silent);
        }
        Ok(())
    }

    /// A packet may have been lost in an RXS in flat mode. False if none is still relied on.
    fn doubt_flat_modes(&mut self) -> Result<bool> {
        self.unwind(0)?;
        let switches = self.map.nodes.iter_mut().filter_map(|node| node.switch.as_mut());
        Ok(switches.map(Switch::doubt_flat_mode).filter(|&is_new| is_new).count() > 0)
    }

    /// A response may have been lost in a table that cannot be read. False if none is left.
    fn level_a_switch(&mut self) -> Result<bool> {
        let is_suspect = |it: &Switch| it.hides_tables() && !it.is_levelled;
        let suspect =
            self.map.nodes.iter().rposition(|it| it.switch.as_ref().is_some_and(is_suspect));
        let Some(node) = suspect else { return Ok(false) };
        let (target, host_id) = (self.reach(self.map.nodes[node].way)?, self.map.host_id);
        let switch = self.map.switch_mut(node);
        switch.is_levelled = true;
        switch.level(&mut registers(&mut self.wire, target), host_id).map(|()| true)
    }
}
