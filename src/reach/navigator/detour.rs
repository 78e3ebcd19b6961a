//! Steering an ID other than the spare one, for an endpoint that answers only to its own.

use std::collections::BTreeSet;

use super::{Navigator, RequestPath};
use crate::chip::{Setting, Value};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device};
use crate::reach::{Bus, Site, Steering};
use crate::tables::Action;

/// A path to an endpoint, along which one ID after another can be steered.
pub(crate) struct Detour {
    channels: Vec<Channel>,
    /// Whether responses are to take the same links back.
    retraces: bool,
    /// By switch on the path: the settings that other traffic needs as they are.
    in_use: Vec<BTreeSet<Setting>>,
}

impl Detour {
    /// A detour that may take entries which traffic uses.
    pub fn regardless(channels: Vec<Channel>, retraces: bool) -> Self {
        Self { in_use: vec![BTreeSet::new(); channels.len() - 1], channels, retraces }
    }
}

impl<'f, B: Bus> Navigator<'f, B> {
    /// A detour that loses no packet for an ID in service.
    pub fn careful_detour(&self, channels: Vec<Channel>, retraces: bool) -> Detour {
        let destination = self.fabric.head(channels[channels.len() - 1]).device;
        // The endpoint's own packets still arrive, unless a link on the way refuses them.
        let spared = if self.endangers_data(&channels) { None } else { Some(destination) };
        let hops = channels.array_windows();
        let in_use = hops.map(|&[input, output]| self.settings_in_use(input, output, spared));
        Detour { in_use: in_use.collect(), channels, retraces }
    }

    /// The settings of a switch that would lose a packet if they sent it from `input` to `output`.
    fn settings_in_use(
        &self,
        input: Channel,
        output: Channel,
        spared: Option<Device>,
    ) -> BTreeSet<Setting> {
        let (fabric, end) = (self.fabric, self.fabric.head(input));
        let (chip, image) = (self.chip(end.device), self.image(end.device));
        let is_shared = chip.inputs_share_table();
        let unicast = self.ids_in_service.iter().filter(|(_, it)| Some(**it) != spared);
        let groups =
            fabric.groups.iter().take(if self.ids_in_service.is_empty() { 0 } else { usize::MAX });
        let ids = unicast.map(|(&id, &it)| (id, Some(it))).chain(groups.map(|it| (it.id, None)));
        let mut in_use = BTreeSet::new();
        for (id, destination) in ids {
            for other in fabric.inputs(end.device) {
                let Ok(decision) = chip.lookup(image, fabric.head(other).port, id) else {
                    continue;
                };
                let mut settings = vec![decision.entry, decision.decider];
                settings.retain(|&it| other == input || is_shared || !chip.is_per_input(it));
                let is_carried = || match destination {
                    None => matches!(decision.action, Action::Replicate(_)),
                    Some(it) => self.delivers(other, id, it),
                };
                let goes_there = decision.action == Action::Forward(fabric.tail(output).port);
                if !settings.is_empty() && !goes_there && is_carried() {
                    in_use.extend(settings);
                }
            }
        }
        in_use
    }

    /// Whether a packet on `first` reaches an endpoint over links that pass data.
    fn delivers(&self, first: Channel, id: u16, endpoint: Device) -> bool {
        let path = self.network().path(first, id).take_while(|it| !self.lacks_data[it.link()]);
        path.last().is_some_and(|last| self.fabric.head(last).device == endpoint)
    }

    /// Makes `id` lead along a detour. None if that would take a setting that is in use.
    pub fn take_detour(&mut self, detour: &Detour, id: u16) -> Result<Option<Site<'f>>> {
        let path = RequestPath { id, channels: detour.channels.clone() };
        if id == self.spare_id {
            return self.follow(&path, detour.retraces).map(Some);
        }
        // The entries that steered the last ID may serve a whole domain.
        let is_current = self.current.is_some_and(|(channel, _)| channel == path.entrance());
        if is_current && self.leads_there(&path) && (!detour.retraces || self.retraces(&path)) {
            return Ok(Some(self.arrive(&path.channels, id)));
        }
        let hops = path.channels.len() - 1;
        // Steering the spare ID by a default port first moves the responses off that port.
        let by_default_port = |input: &Channel| {
            let end = self.fabric.head(*input);
            self.chip(end.device).entry_for(self.image(end.device), end.port, id)
                == Ok(Setting::Default)
        };
        let crosses_last = path.channels[..hops].last().is_some_and(by_default_port);
        self.steer_spare_id(&path.channels, detour.retraces, crosses_last)?;
        self.unwind(hops)?;
        for depth in (0..hops).rev() {
            if !self.detour_hop(detour, depth, id)? {
                return self.unwind(hops).map(|()| None);
            }
        }
        Ok(Some(self.arrive(&path.channels, id)))
    }

    fn detour_hop(&mut self, detour: &Detour, depth: usize, id: u16) -> Result<bool> {
        let (end, next) = (self.fabric.head(detour.channels[depth]), detour.channels[depth + 1]);
        let (input, output) = (end.port, self.fabric.tail(next).port);
        let (borrowing, mut in_use) = (self.borrowing(end.device), detour.in_use[depth].clone());
        let (chip, image) = (self.chip(end.device), self.image(end.device));
        // Where the inputs share a table, the responses need the host's entry as it is.
        if let Ok(back) = chip.lookup(image, output, self.host_id)
            && (chip.inputs_share_table() || !chip.is_per_input(back.entry))
        {
            let [domain, low] = self.host_id.to_be_bytes();
            if back.entry == Setting::Domain(domain)
                && id >> 8 == u16::from(domain)
                && !in_use.contains(&back.entry)
                && let Some(value) = image.get(back.entry, output)
            {
                let own = Setting::Entry(low.into());
                for write in [(own, value), (back.entry, Value::Table(0))] {
                    let (bus, switches) = (&mut self.bus, &mut self.switches);
                    self.loans.lend_to_detour(bus, switches, (depth, borrowing), write, input)?;
                }
                in_use.insert(own);
            } else {
                in_use.insert(back.entry);
            }
        }
        let steering = Steering { id, input, output, may_use_default: true };
        self.loans.detour(&mut self.bus, &mut self.switches, depth, (steering, borrowing), &in_use)
    }

    /// Steers `id` over a channel by the first path that loses no other packet, if there is one.
    pub fn detour_over(&mut self, channel: Channel, id: u16) -> Result<Option<Site<'f>>> {
        if id == self.spare_id {
            return self.borrowed_path_over(channel).map(|it| self.follow(&it, false)).transpose();
        }
        self.loans.end_detour(&mut self.bus, &mut self.switches)?;
        self.current = None;
        for path in self.paths_for(id, channel) {
            let site = self.take_detour(&self.careful_detour(path, false), id)?;
            if site.is_some() {
                return Ok(site);
            }
        }
        Ok(None)
    }

    /// Addresses an endpoint that the tables do not lead to. `path` is the spare ID's way there.
    pub(super) fn reach_endpoint(
        &mut self,
        endpoint: Device,
        path: RequestPath,
    ) -> Result<Site<'f>> {
        let id = self.address(endpoint).to_steer();
        let others = self.fabric.inputs(endpoint);
        let others = Vec::from_iter(others.filter(|&it| self.is_open(it) && it != path.entrance()));
        for entrance in [path.entrance()].into_iter().chain(others) {
            if let Some(site) = self.detour_over(entrance, id)? {
                return Ok(site);
            }
        }
        match self.may_disturb {
            true => self.follow(&RequestPath { id, ..path }, false),
            false => Err(self.would_disturb(endpoint, id)),
        }
    }

    /// The refusal to address an endpoint by an ID whose entries other traffic needs.
    pub fn would_disturb(&self, endpoint: Device, id: u16) -> Error {
        let (name, id) = (self.fabric.name(endpoint), self.fabric.width.show(id));
        let cause = format!(
            "a request to `{name}` by the ID {id} would take an entry that traffic is using"
        );
        Diagnostic::error("transient-loss", cause)
            .note("an endpoint may answer only to the ID that it holds, which is all ones after a reset")
            .help("stop the traffic, or accept the risk while it runs, and add --allow-transient")
            .into_verdict()
    }
}
