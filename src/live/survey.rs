//! Finding every described device, by the ways that disturb the fabric least.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::session::{Intent, Link, Session};
use crate::device::Condition;
use crate::error::Result;
use crate::fabric::{Channel, Device};
use crate::progress::Progress;
use crate::reach::{Bus, RequestPath};

const LONGEST_PAUSE: Duration = Duration::from_millis(100);

impl Session<'_, '_> {
    /// Locks each device that can be reached, and reads its ports and its entries for the
    /// assigned IDs. Switches come first, so that endpoints' responses can be followed.
    pub(super) fn survey(&mut self) -> Result<()> {
        self.nav.bus.begin("Find and lock each device");
        let fabric = self.nav.fabric;
        let progress = Progress::new("finding devices", fabric.device_count());
        let Some(is_running) = self.visit_host()? else { return Ok(()) };
        let mut frontier: Vec<Channel> = vec![fabric.host_channel()];
        let (mut deadline, mut pause) = (None, Duration::ZERO);
        loop {
            while let Some(request) = self.next_path(&mut frontier, is_running) {
                let device = fabric.head(request.channels[request.channels.len() - 1]).device;
                if self.visit(&request)? {
                    frontier.extend(fabric.outputs(device).filter(|_| fabric.is_switch(device)));
                    progress.advance(1);
                }
            }
            let waiting: Vec<Channel> =
                fabric.channels().filter(|&it| self.is_training(it)).collect();
            let deadline =
                *deadline.get_or_insert_with(|| Instant::now() + self.options.plan.link_wait);
            if waiting.is_empty()
                || self.intent != Intent::Apply
                || Instant::now() >= deadline + pause
            {
                return Ok(());
            }
            sleep(pause);
            pause = (pause + Duration::from_micros(200) + pause / 16).min(LONGEST_PAUSE);
            waiting.into_iter().try_for_each(|channel| self.reread_status(fabric.tail(channel)))?;
        }
    }

    /// The routes need it or a device may be behind it, and its port has no link yet.
    fn is_training(&self, channel: Channel) -> bool {
        let state = self.port(self.nav.fabric.tail(channel));
        !self.skipped.cuts(channel) && state.is_some_and(|it| it.is(Condition::Down))
    }

    fn is_wanted(&self, device: Device) -> bool {
        let fabric = self.nav.fabric;
        self.found[device.index()].is_none()
            && (fabric.is_switch(device) || fabric.endpoint(device).configure)
    }

    /// `frontier` holds the channels that leave the devices found, nearest first. Tables that
    /// are not known to be running are not followed, as they may lead into a barred port.
    fn next_path(&self, frontier: &mut Vec<Channel>, is_running: bool) -> Option<RequestPath> {
        let (nav, fabric) = (&self.nav, self.nav.fabric);
        let far_end = |channel: Channel| fabric.head(channel).device;
        frontier.retain(|&it| {
            self.is_wanted(far_end(it)) && matches!(self.links[it.link()], Link::Untried)
        });
        let open = frontier.iter().copied().filter(|&channel| self.is_up(channel));
        let to_switches = open.clone().filter(|&channel| fabric.is_switch(far_end(channel)));
        let leads_to_new_switch = |channel: Channel| {
            fabric.is_switch(far_end(channel))
                && self.is_wanted(far_end(channel))
                && self.is_up(channel)
                && matches!(self.links[channel.link()], Link::Untried)
        };
        let mut ids = fabric.endpoint_ids().map(|(_, id)| id).filter(|_| is_running);
        let replying = to_switches.clone().filter(|&channel| is_running && nav.returns(&[channel]));
        let to_endpoint = |channel: Channel| {
            nav.existing_path_over(channel)
                .filter(|_| is_running)
                .or_else(|| nav.borrowed_path_over(channel))
        };
        let mut free = || ids.find_map(|id| nav.existing_path(id, leads_to_new_switch));
        (to_switches.clone().next().and_then(|_| free()))
            .or_else(|| {
                replying.chain(to_switches).find_map(|channel| nav.borrowed_path_over(channel))
            })
            .or_else(|| open.filter(|&it| !fabric.is_switch(far_end(it))).find_map(to_endpoint))
    }

    /// Sends a request over each link that has not carried one, to see where it ends. Returns
    /// the links that no request can be sent over.
    pub fn check_links(&mut self) -> Result<Vec<Channel>> {
        self.nav.bus.begin("Check the other links");
        let fabric = self.nav.fabric;
        let mut unchecked = Vec::new();
        for link in fabric.links() {
            let ends = [fabric.tail(link).device, fabric.head(link).device];
            let is_due = self.is_up(link)
                && matches!(self.links[link.link()], Link::Untried | Link::Silent(_))
                && self.ends(link).count() == 2
                && !ends.contains(&fabric.host)
                && ends[0] != ends[1];
            let channels = [link, link.reverse()]
                .into_iter()
                .filter(|&it| is_due && fabric.is_switch(fabric.tail(it).device));
            let free = channels.clone().find_map(|channel| self.nav.existing_path_over(channel));
            let borrowed = channels.filter_map(|channel| self.nav.borrowed_path_over(channel));
            let is_risky = |request: &RequestPath| {
                self.nav.endangers_data(&request.channels[..request.channels.len() - 1])
            };
            match free.or_else(|| borrowed.min_by_key(is_risky)) {
                Some(request) => drop(self.probe(&request)?),
                None => unchecked.extend(is_due.then_some(link)),
            }
        }
        Ok(unchecked)
    }
}
