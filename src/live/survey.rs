//! Finding every described device, by the paths that disturb the fabric least.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::Session;
use super::host::HostState;
use super::observed::Probe;
use super::probe::Answer;
use crate::device::{Condition, PortState};
use crate::error::Result;
use crate::fabric::{Channel, Device};
use crate::progress::Progress;
use crate::reach::RequestPath;

const LONGEST_PAUSE: Duration = Duration::from_millis(100);

impl<'f> Session<'f, '_> {
    /// Visits each device that can be reached, and fills in `observed`.
    pub(super) fn survey(&mut self) -> Result<()> {
        self.nav.begin("Find and lock each device");
        let fabric = self.nav.fabric();
        let progress = Progress::new("finding devices", fabric.device_count());
        for endpoint in fabric.endpoints() {
            self.nav.note_in_service(endpoint, fabric.id(endpoint));
        }
        let mut host = self.visit_host()?;
        if !self.observed.host_can_send {
            return Ok(());
        }
        let (mut deadline, mut pause) = (None, Duration::ZERO);
        loop {
            self.explore(&mut host, &progress)?;
            if self.repair_links(false)? {
                continue;
            }
            let waiting: Vec<Channel> =
                fabric.channels().filter(|&it| self.may_recover(it)).collect();
            let deadline =
                *deadline.get_or_insert_with(|| Instant::now() + self.options.plan.link_wait);
            if !waiting.is_empty() && self.may.write && Instant::now() < deadline + pause {
                sleep(pause);
                pause = (pause + Duration::from_micros(200) + pause / 16).min(LONGEST_PAUSE);
                waiting.into_iter().try_for_each(|it| self.reread_status(fabric.tail(it)))?;
                continue;
            }
            self.search_for_endpoints()?;
            if !self.repair_links(true)? {
                return self.require_width_in_use();
            }
        }
    }

    /// Tries every link that leads to a new device. Switches come first, so that endpoints'
    /// responses can be followed.
    fn explore(&mut self, host: &mut HostState, progress: &Progress) -> Result<()> {
        let fabric = self.nav.fabric();
        let found = fabric.switches().filter(|&it| self.observed.device(it).is_some());
        let mut frontier: Vec<Channel> = [fabric.host_channel()]
            .into_iter()
            .chain(found.flat_map(|it| fabric.outputs(it)))
            .collect();
        while let Some(path) = self.next_path(&mut frontier, *host == HostState::Running)? {
            let found = match self.ask_round_failure(&path)? {
                Some(answer) => self.examine(path.entrance(), answer)?,
                None => self.probe(&path)?,
            };
            let Some(tag) = found else { continue };
            let device = self.visit(path.entrance(), tag)?;
            if fabric.is_switch(device) {
                self.read_tables(device)?;
                frontier.extend(fabric.outputs(device));
                if *host == HostState::Foreign {
                    *host = self.settle_host_id(device)?;
                }
            }
            progress.advance(1);
        }
        Ok(())
    }

    /// Asks an endpoint whose route a dead link has broken by its described ID. It is likely to hold
    /// that ID still, and to answer to no other, so this spares the timeouts of a search.
    fn ask_round_failure(&mut self, path: &RequestPath) -> Result<Option<Answer<'f>>> {
        let (fabric, seen, channel) = (self.nav.fabric(), &self.observed, path.entrance());
        let (switch, endpoint) = (fabric.tail(channel).device, fabric.head(channel).device);
        if fabric.is_switch(endpoint) || path.id != self.nav.spare_id() || !seen.was_ours(switch) {
            return Ok(None);
        }
        let network = self.nav.network();
        let request = network.path(fabric.host_channel(), fabric.id(endpoint));
        let response = network.path(channel.reverse(), self.nav.host_id());
        if !request.chain(response).any(|it| seen.is_seen(it) && !seen.is_up(it)) {
            return Ok(None);
        }
        let site = self.nav.detour_over(channel, fabric.id(endpoint))?;
        site.map_or(Ok(None), |site| self.ask_once(site))
    }

    /// Reads the device that has answered over a channel, but not its tables.
    pub(super) fn visit(&mut self, channel: Channel, tag: u32) -> Result<Device> {
        let fabric = self.nav.fabric();
        let device = fabric.head(channel).device;
        self.nav.set_parent(channel);
        self.read_device(device, tag)?;
        for link in fabric.outputs(device) {
            // An endpoint's other links may have been silent only because the ID was wrong.
            if !fabric.is_switch(device) && self.observed.is_up_but_silent(link) {
                self.observed.probes[link.link()] = Probe::Untried;
            }
            let seen = &self.observed;
            if seen.is_up(link)
                && seen.silence(link).is_none()
                && seen.ends(link).count() == 2
                && self.may_rely_on(link)?
            {
                self.nav.open(link);
            }
            // An entry that leads to a dead link carries no traffic, so a detour may borrow it.
            let carries = self.observed.is_open_for_data(link) && self.observed.is_up(link);
            self.nav.note_lack_of_data(link, !carries);
        }
        Ok(device)
    }

    /// Whether the port that a channel leaves from is out of order in a way that can pass. A link
    /// trains, and normally leaves an error-stopped state, by itself (RapidIO 4.1 Part 6, §6.13.2).
    fn may_recover(&self, channel: Channel) -> bool {
        let can_pass = |state: PortState| {
            state.is(Condition::Down) || state.obstacle() == Some(Condition::ErrorStopped)
        };
        !self.left_alone.cuts(channel)
            && self.observed.port(self.nav.fabric().tail(channel)).is_some_and(can_pass)
    }

    /// Whether a channel has not been tried, and leads to a device that is still to be read.
    fn leads_to_new_device(&self, channel: Channel) -> bool {
        let (fabric, device) = (self.nav.fabric(), self.nav.fabric().head(channel).device);
        self.observed.is_untried(channel)
            && self.observed.device(device).is_none()
            && (fabric.is_switch(device) || fabric.endpoint(device).configure)
    }

    /// The path to the next device. `frontier` holds the channels that leave the devices found,
    /// nearest first. Tables that are not known to be running are not followed, as they may lead
    /// into a barred port.
    fn next_path(
        &mut self,
        frontier: &mut Vec<Channel>,
        is_running: bool,
    ) -> Result<Option<RequestPath>> {
        let fabric = self.nav.fabric();
        frontier.retain(|&channel| self.leads_to_new_device(channel));
        let open = frontier.iter().copied().filter(|&channel| self.observed.is_up(channel));
        let (to_switches, to_endpoints): (Vec<Channel>, Vec<Channel>) =
            open.partition(|&channel| fabric.is_switch(fabric.head(channel).device));
        if is_running && let Some(path) = self.path_that_tables_offer(&to_switches)? {
            return Ok(Some(path));
        }
        let nav = &self.nav;
        let to_endpoint = |channel: Channel| {
            let id = fabric.id(fabric.head(channel).device);
            let existing =
                if is_running { nav.existing_path(id, |it| it == channel) } else { None };
            existing.or_else(|| nav.borrowed_path_over(channel))
        };
        let to_switch = to_switches.into_iter().find_map(|channel| nav.borrowed_path_over(channel));
        Ok(to_switch.or_else(|| to_endpoints.into_iter().find_map(to_endpoint)))
    }

    /// A path over one of some channels into new switches that needs nothing borrowed, or failing
    /// that one whose response the tables already return.
    fn path_that_tables_offer(&mut self, entrances: &[Channel]) -> Result<Option<RequestPath>> {
        if entrances.is_empty() {
            return Ok(None);
        }
        let fabric = self.nav.fabric();
        let existing = |session: &Self, id: u16| {
            session.nav.existing_path(id, |it| {
                fabric.is_switch(fabric.head(it).device)
                    && session.leads_to_new_device(it)
                    && session.observed.is_up(it)
            })
        };
        if let Some(path) = fabric.endpoint_ids().find_map(|(_, id)| existing(self, id)) {
            return Ok(Some(path));
        }
        // Only rioroute leads IDs to switches.
        if self.observed.was_ours(fabric.head(fabric.host_channel()).device) {
            for &entrance in entrances {
                for id in self.nav.switch_ids().of_switch(fabric.head(entrance).device) {
                    self.read_route(id)?;
                    if let Some(path) = existing(self, id) {
                        return Ok(Some(path));
                    }
                }
            }
        }
        let mut replying = entrances.iter().filter(|&&channel| self.nav.returns(&[channel]));
        Ok(replying.find_map(|&it| self.nav.borrowed_path_over(it)))
    }
}
