//! Sending every packet that a fabric should carry, and every one that it should not.

use super::links::Packet;
use super::loss::{Cause, port_name};
use super::scout::{Fate, Scout};
use super::{Delivery, Mock};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Device, End, Group};
use crate::limits::FAULTS_SHOWN;
use crate::scheme::Routes;

impl Mock {
    /// Checks that each endpoint has its ID, that every pair and group is delivered exactly
    /// once, and that every other ID is dropped. Endpoints whose slots are empty are left out.
    ///
    /// The faults have the codes `wrong-id`, `undelivered`, `no-response`, `misdelivered`,
    /// `multicast`, `loop` and `stray`. Each part of the audit stops at 50 of them.
    pub fn audit(&self) -> Result<()> {
        self.audit_against(None)
    }

    /// As [`audit`](Self::audit), and each packet must cross exactly the channels of its route or
    /// tree. A pair without a route need not be delivered. A detour has the code `wrong-path`.
    pub fn audit_routes(&self, routes: &Routes) -> Result<()> {
        if !routes.has_shape_of(&self.fabric) {
            return Err(Diagnostic::error(
                "other-fabric",
                "the routes are not for the mock's fabric",
            )
            .help("compute them, or read their file, with the fabric that the mock was made of")
            .into_input_error());
        }
        self.audit_against(Some(routes))
    }

    /// As [`audit`](Self::audit), or as [`audit_routes`](Self::audit_routes) if there are routes,
    /// but each `stray` is returned as a warning. Real chips cannot drop every 16-bit ID.
    pub fn audit_allowing_strays(&self, routes: Option<&Routes>) -> Result<Vec<Diagnostic>> {
        let outcome = routes.map_or_else(|| self.audit(), |routes| self.audit_routes(routes));
        let Err(error) = outcome else { return Ok(Vec::new()) };
        let (strays, faults): (Vec<_>, Vec<_>) =
            error.diagnostics().iter().cloned().partition(|fault| fault.code() == "stray");
        Error::unless_empty(error.kind(), faults)?;
        Ok(strays.into_iter().map(Diagnostic::into_warning).collect())
    }

    fn audit_against(&self, routes: Option<&Routes>) -> Result<()> {
        let mut scout = Scout::new(self);
        let mut faults: Vec<Diagnostic> = Vec::new();
        faults.extend(self.present().filter_map(|it| self.id_fault(it)).take(FAULTS_SHOWN));
        let ids = self.fabric.unicast_ids().filter(|&(_, to)| self.chip(to).is_some());
        let pairs = ids.flat_map(|(id, to)| self.present().map(move |from| (from, to, id)));
        let pair_fault = |(from, to, id): (Device, Device, u16)| match routes {
            _ if from == to => None,
            Some(routes) => self.route_fault(routes, from, to, id),
            None => self.pair_fault(&mut scout, from, to, id),
        };
        faults.extend(pairs.filter_map(pair_fault).take(FAULTS_SHOWN));
        let groups = self.fabric.groups.iter().enumerate();
        let senders = groups.flat_map(|group| self.present().map(move |from| (group, from)));
        let group_fault = |((index, group), from)| self.group_fault(routes, index, group, from);
        faults.extend(senders.filter_map(group_fault).take(FAULTS_SHOWN));
        faults.extend(self.strays(scout));
        Error::unless_empty(ErrorKind::Verdict, faults)
    }

    fn present(&self) -> impl Iterator<Item = Device> + '_ {
        self.fabric.endpoints().filter(|&endpoint| self.chip(endpoint).is_some())
    }

    fn id_fault(&self, endpoint: Device) -> Option<Diagnostic> {
        let (due, width) = (self.data_address(self.fabric.id(endpoint)), self.fabric.width);
        let chip = self.chip(endpoint)?;
        let (what, found) = match (chip.id(due.is_wide), chip.message_id()) {
            (found, _) if found != due.id => ("has the ID", found),
            (_, Some(found)) if found != due.id => ("has the message ID", found),
            _ => return None,
        };
        let (name, found, due) =
            (self.fabric.name(endpoint), width.show(found), width.show(due.id));
        let cause = format!("`{name}` {what} {found}, but should have {due}");
        Some(Diagnostic::error("wrong-id", cause).help("`rioroute apply` gives it its ID"))
    }

    /// The fault of a pair, if it has one. One port of the sender has to deliver and get a response.
    /// Its other ports may lose the packet, but must not misdeliver it.
    fn pair_fault(
        &self,
        scout: &mut Scout<'_>,
        from: Device,
        to: Device,
        id: u16,
    ) -> Option<Diagnostic> {
        let is_direct =
            |port| self.may_send(port).is_ok() && scout.fate(port, id) == Fate::Reaches(to);
        let holds_id = self.accepts(to, self.data_address(id));
        if holds_id && !self.has_several_links(to) && self.ports_of(from).all(is_direct) {
            return None;
        }
        let deliveries = self.ports_of(from).map(|port| self.deliver(port, id));
        let unanswered: Vec<Option<Diagnostic>> = (deliveries
            .filter(|it| it.reaches_exactly([to])))
        .map(|request| self.response_fault(from, &request))
        .collect();
        if unanswered.iter().any(Option::is_none) {
            return self.astray(from, to, id);
        }
        if let Some(fault) = unanswered.into_iter().next() {
            return fault;
        }
        Some(self.undelivered(self.ports_of(from).next()?, to, id))
    }

    fn undelivered(&self, port: End, to: Device, id: u16) -> Diagnostic {
        let name = self.fabric.name(to);
        let what = match self.deliver(port, id).copies.contains_key(&to)
            && self.accepts(to, self.data_address(id))
        {
            true => format!("should reach only `{name}`, and only once"),
            false => format!("is not delivered to `{name}`"),
        };
        self.fault("undelivered", port, id, &what)
    }

    fn route_fault(
        &self,
        routes: &Routes,
        from: Device,
        to: Device,
        id: u16,
    ) -> Option<Diagnostic> {
        let fabric = &*self.fabric;
        let path: Vec<End> =
            routes.to(fabric, to).path(fabric, from).map(|it| fabric.tail(it)).collect();
        let Some(&port) = path.first() else { return self.astray(from, to, id) };
        let delivery = self.deliver(port, id);
        if !delivery.reaches_exactly([to]) {
            return Some(self.undelivered(port, to, id));
        }
        if delivery.exits != path {
            return Some(self.detour(port, id, &path));
        }
        routes.to(fabric, from).first(fabric, to).and_then(|_| self.response_fault(from, &delivery))
    }

    /// A response leaves by the port that its request came in on (RapidIO 4.1 Part 7, §2.3.1).
    /// Where that is the only port, the pair in the other direction has shown the way.
    fn response_fault(&self, asker: Device, request: &Delivery<'_>) -> Option<Diagnostic> {
        let (port, id) = (self.socket(*request.exits.last()?).peer?, self.fabric.id(asker));
        if !self.has_several_links(port.device) || self.deliver(port, id).reaches_exactly([asker]) {
            return None;
        }
        let what = format!("is a response to `{}`, and does not reach it", self.fabric.name(asker));
        Some(self.fault("no-response", port, id, &what))
    }

    fn has_several_links(&self, endpoint: Device) -> bool {
        self.ports_of(endpoint).nth(1).is_some()
    }

    /// A packet that need not arrive must still not loop, or reach a third party.
    fn astray(&self, from: Device, to: Device, id: u16) -> Option<Diagnostic> {
        // An endpoint on the sender's own cable hears whatever is sent there.
        let is_switched = |port: &End| self.leads_onward(*port);
        let port = self.ports_of(from).filter(is_switched).find(|&port| {
            let delivery = self.deliver(port, id);
            delivery.loops() || delivery.copies.keys().any(|&receiver| receiver != to)
        })?;
        Some(self.fault(
            "misdelivered",
            port,
            id,
            &format!("is for `{}` but reaches another endpoint", self.fabric.name(to)),
        ))
    }

    fn group_fault(
        &self,
        routes: Option<&Routes>,
        index: usize,
        group: &Group,
        from: Device,
    ) -> Option<Diagnostic> {
        let (fabric, id) = (&*self.fabric, group.id);
        if group.senders.binary_search(&from).is_err() {
            // A chip with one mask for all inputs cannot tell senders from others.
            let port = self.ports_of(from).find(|&port| self.deliver(port, id).loops())?;
            return Some(self.fault("loop", port, id, "loops"));
        }
        let members =
            || group.members.iter().copied().filter(|&it| it != from && self.chip(it).is_some());
        let is_for_absent =
            |exit: End| self.socket(exit).peer.is_some_and(|it| self.chip(it.device).is_none());
        let tree = routes.and_then(|routes| {
            routes.trees.iter().find(|it| it.group == index && it.sender == from)
        });
        let mut due: Vec<End> =
            tree.iter().flat_map(|tree| &tree.channels).map(|&it| fabric.tail(it)).collect();
        due.retain(|&exit| !is_for_absent(exit));
        let ports: Vec<End> =
            due.first().map_or_else(|| self.ports_of(from).collect(), |&port| vec![port]);
        let exact = |&port: &End| {
            let mut delivery = self.deliver(port, id);
            delivery.losses.retain(|loss| loss.cause != Cause::LinkDown || !is_for_absent(loss.at));
            delivery.reaches_exactly(members()).then_some(delivery.exits)
        };
        let Some(mut exits) = ports.iter().find_map(exact) else {
            return Some(self.fault(
                "multicast",
                ports[0],
                id,
                "does not reach exactly the other members of its group, once each",
            ));
        };
        exits.sort();
        due.sort();
        (!due.is_empty() && exits != due).then(|| self.detour(ports[0], id, &due))
    }

    /// One fault for each unassigned ID that some port's packet is not dropped for. Loops are
    /// counted apart, so that harmless strays cannot hide one.
    fn strays(&self, mut scout: Scout<'_>) -> Vec<Diagnostic> {
        let mut is_assigned = vec![false; usize::from(self.fabric.width.all_ones()) + 1];
        for id in self.fabric.assigned_ids() {
            is_assigned[usize::from(id)] = true;
        }
        let can_send = |&port: &End| {
            self.may_send(port).is_ok()
                && self.cross(port, Packet::Data).is_ok()
                && self.leads_onward(port)
        };
        let ports: Vec<End> =
            self.present().flat_map(|it| self.ports_of(it)).filter(can_send).collect();
        let (mut loops, mut strays) = (Vec::new(), Vec::new());
        for id in (0..=self.fabric.width.all_ones()).filter(|&id| !is_assigned[usize::from(id)]) {
            let fates = ports.iter().map(|&port| (port, scout.fate(port, id)));
            let kept = fates.filter(|&(_, fate)| fate != Fate::Dropped);
            let Some((port, fate)) = kept.min_by_key(|&(_, fate)| fate != Fate::Loops) else {
                continue;
            };
            let faults = if fate == Fate::Loops { &mut loops } else { &mut strays };
            if faults.len() < FAULTS_SHOWN {
                faults.push(self.fault(
                    "stray",
                    port,
                    id,
                    "is not dropped, although no endpoint has that ID",
                ));
            }
            if loops.len() == FAULTS_SHOWN {
                break;
            }
        }
        [loops, strays].concat()
    }

    fn leads_onward(&self, port: End) -> bool {
        self.socket(port).peer.is_some_and(|peer| self.fabric.relays(peer.device))
    }

    fn detour(&self, port: End, id: u16, due: &[End]) -> Diagnostic {
        let due: Vec<String> = due.iter().map(|&exit| port_name(&self.fabric, exit)).collect();
        self.fault("wrong-path", port, id, &format!("should cross {}", due.join(" ")))
    }

    fn fault(&self, code: &'static str, from: End, id: u16, what: &str) -> Diagnostic {
        let delivery = self.deliver(from, id);
        let (id, from) = (self.fabric.width.show(id), port_name(&self.fabric, from));
        let code = if delivery.loops() { "loop" } else { code };
        Diagnostic::error(code, format!("a packet from {from} to ID {id} {what}"))
            .note(delivery.to_string())
            .help("`rioroute verify` with this mock as its target names the cause")
    }
}
