//! Finding every described device, by the paths that disturb the fabric least.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::Session;
use crate::device::Condition;
use crate::error::Result;
use crate::fabric::{Channel, Device};
use crate::progress::Progress;
use crate::reach::RequestPath;

const LONGEST_PAUSE: Duration = Duration::from_millis(100);

impl Session<'_, '_> {
    /// Visits each device that can be reached, and fills in `observed`. Switches come first, so
    /// that endpoints' responses can be followed.
    pub(super) fn survey(&mut self) -> Result<()> {
        self.nav.begin("Find and lock each device");
        let fabric = self.nav.fabric();
        let progress = Progress::new("finding devices", fabric.device_count());
        let is_running = self.visit_host()?;
        if !self.observed.host_can_send {
            return Ok(());
        }
        let mut frontier: Vec<Channel> = vec![fabric.host_channel()];
        let (mut deadline, mut pause) = (None, Duration::ZERO);
        loop {
            while let Some(path) = self.next_path(&mut frontier, is_running) {
                let Some(device) = self.visit(&path)? else { continue };
                if fabric.is_switch(device) {
                    self.read_tables(device)?;
                    frontier.extend(fabric.outputs(device));
                }
                progress.advance(1);
            }
            let waiting: Vec<Channel> =
                fabric.channels().filter(|&it| self.is_training(it)).collect();
            let deadline =
                *deadline.get_or_insert_with(|| Instant::now() + self.options.plan.link_wait);
            if waiting.is_empty() || !self.may.write || Instant::now() >= deadline + pause {
                return Ok(());
            }
            sleep(pause);
            pause = (pause + Duration::from_micros(200) + pause / 16).min(LONGEST_PAUSE);
            waiting.into_iter().try_for_each(|channel| self.reread_status(fabric.tail(channel)))?;
        }
    }

    /// Reads the device at the end of a path, but not its tables. None unless the described
    /// device answers there.
    fn visit(&mut self, path: &RequestPath) -> Result<Option<Device>> {
        let Some(tag) = self.probe(path)? else { return Ok(None) };
        let fabric = self.nav.fabric();
        let device = fabric.head(path.entrance()).device;
        self.nav.set_parent(path.entrance());
        self.read_device(device, tag)?;
        let seen = &self.observed;
        for link in fabric.outputs(device) {
            if seen.is_up(link) && seen.silence(link).is_none() && seen.ends(link).count() == 2 {
                self.nav.open(link);
            }
            self.nav.note_lack_of_data(link, !seen.is_open_for_data(link));
        }
        Ok(Some(device))
    }

    /// Whether the port that a channel leaves from should have a link, and has none yet.
    fn is_training(&self, channel: Channel) -> bool {
        let state = self.observed.port(self.nav.fabric().tail(channel));
        !self.observed.skipped.cuts(channel) && state.is_some_and(|it| it.is(Condition::Down))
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
    fn next_path(&self, frontier: &mut Vec<Channel>, is_running: bool) -> Option<RequestPath> {
        let (nav, fabric) = (&self.nav, self.nav.fabric());
        frontier.retain(|&channel| self.leads_to_new_device(channel));
        let enters_switch = |channel: Channel| fabric.is_switch(fabric.head(channel).device);
        let open = frontier.iter().copied().filter(|&channel| self.observed.is_up(channel));
        let mut to_switches = open.clone().filter(|&channel| enters_switch(channel));
        if is_running && to_switches.clone().next().is_some() {
            let is_last = |it: Channel| {
                enters_switch(it) && self.leads_to_new_device(it) && self.observed.is_up(it)
            };
            let existing = fabric.endpoint_ids().find_map(|(_, id)| nav.existing_path(id, is_last));
            let mut replying = to_switches.clone().filter(|&channel| nav.returns(&[channel]));
            let path = existing.or_else(|| replying.find_map(|it| nav.borrowed_path_over(it)));
            if path.is_some() {
                return path;
            }
        }
        let to_endpoint = |channel: Channel| {
            let existing = if is_running { nav.existing_path_over(channel) } else { None };
            existing.or_else(|| nav.borrowed_path_over(channel))
        };
        (to_switches.find_map(|channel| nav.borrowed_path_over(channel)))
            .or_else(|| open.filter(|&channel| !enters_switch(channel)).find_map(to_endpoint))
    }

    /// Sends a request over each link that has not carried one, to see where it ends. Returns
    /// the links that no request can be sent over.
    pub fn check_links(&mut self) -> Result<Vec<Channel>> {
        self.nav.begin("Check the other links");
        let fabric = self.nav.fabric();
        let mut unchecked = Vec::new();
        for link in fabric.links() {
            let (seen, ends) =
                (&self.observed, [fabric.tail(link).device, fabric.head(link).device]);
            let is_due = seen.is_up(link)
                && (seen.is_untried(link) || seen.silence(link).is_some())
                && seen.ends(link).count() == 2
                && !ends.contains(&fabric.host)
                && ends[0] != ends[1];
            if !is_due {
                continue;
            }
            let channels = [link, link.reverse()]
                .into_iter()
                .filter(|&it| fabric.is_switch(fabric.tail(it).device));
            let existing = channels.clone().find_map(|it| self.nav.existing_path_over(it));
            let borrowed = channels.filter_map(|it| self.nav.borrowed_path_over(it));
            let is_risky = |path: &RequestPath| {
                self.nav.endangers_data(&path.channels[..path.channels.len() - 1])
            };
            match existing.or_else(|| borrowed.min_by_key(is_risky)) {
                Some(path) => drop(self.probe(&path)?),
                None => unchecked.push(link),
            }
        }
        Ok(unchecked)
    }
}
