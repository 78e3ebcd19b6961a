//! The part of a fabric's tables that a small change relies on.
//!
//! A change loses no packet if the IDs that it touches are routed as it assumes. It cannot cause a
//! deadlock if every turn that it uses is in use already, so the script checks one running route for
//! each such turn. A change that adds a turn depends on all the other routes, and has no footprint.

use super::assumptions::Basis;
use super::traffic::written_inputs;
use super::{Change, multicast_starts};
use crate::chip::{Network, Setting};
use crate::fabric::{Channel, Device};
use crate::scheme::Dependencies;

/// The packets whose entries a script has to check.
#[derive(Default)]
pub(super) struct Footprint {
    /// The IDs that are followed from every sender, before and after the change.
    pub ids: Vec<u16>,
    /// IDs that are followed from one channel on.
    pub paths: Vec<(Channel, u16)>,
    /// IDs that are looked up only at the end of one channel.
    pub lookups: Vec<(Channel, u16)>,
}

impl Basis<'_> {
    /// The packets that the change relies on, or none if it relies on the whole fabric.
    pub(super) fn footprint(&self) -> Option<Footprint> {
        let (fabric, before, job) = (self.goal.fabric, self.before, self.job);
        // In these cases a pair can start to work, or change its port, without a write to its entries.
        if !self.routed_all_pairs
            || fabric.endpoints_with_several_ports().next().is_some()
            || job.loads.contains(&true)
            || fabric.links().any(|it| job.opens[it.link()] && fabric.joins_switches(it))
            || job.changes.iter().any(|it| matches!(it, Change::Pause { .. }))
        {
            return None;
        }
        let old_ids =
            before.ids.iter().flatten().copied().chain(before.multicast.iter().map(|it| it.1));
        let mut ids: Vec<u16> = fabric.assigned_ids().chain(old_ids).collect();
        ids.sort_unstable();
        ids.dedup();
        let (mut footprint, mut needed) = (Footprint::default(), Dependencies::new(fabric));
        self.add_writes(&ids, &mut footprint, &mut needed);
        for (endpoint, &old) in fabric.endpoints().zip(&before.ids) {
            let is_new = |&link: &Channel| old.is_none() || job.opens[link.link()];
            if old != Some(fabric.id(endpoint)) || fabric.outputs(endpoint).any(|it| is_new(&it)) {
                footprint.ids.extend(fabric.ids(endpoint).chain(old));
            }
            for first in fabric.outputs(endpoint).filter(is_new) {
                footprint.paths.extend(fabric.unicast_ids().map(|(id, _)| (first, id)));
            }
        }
        let new_senders = multicast_starts(fabric)
            .filter(|it| !before.multicast.contains(it) || job.opens[it.0.link()]);
        footprint.ids.extend(new_senders.map(|(_, id)| id));
        footprint.ids.sort_unstable();
        footprint.ids.dedup();
        for &id in &footprint.ids {
            self.add_turns(self.goal.network(), id, self.senders_of(id), &mut needed);
        }
        for &(first, id) in &footprint.paths {
            self.add_turns(self.goal.network(), id, vec![first], &mut needed);
        }
        // Nothing may be left that leads onto a link which is given up.
        for link in fabric.channels().filter(|&it| self.goal.outage.cuts(it)) {
            let inputs = fabric.onward(fabric.tail(link).device).map(Channel::reverse);
            footprint
                .lookups
                .extend(inputs.flat_map(|input| ids.iter().map(move |&id| (input, id))));
        }
        // The script's own requests have to get to the right switches.
        footprint.paths.extend(ids.iter().map(|&id| (fabric.host_channel(), id)));
        self.add_witnesses(&mut footprint, needed).then_some(footprint)
    }

    /// Adds the IDs that each write redirects, with the turns that they take after it, and the lookups
    /// which show that it redirects no other.
    fn add_writes(&self, ids: &[u16], footprint: &mut Footprint, needed: &mut Dependencies<'_>) {
        let (fabric, before) = (self.goal.fabric, self.before);
        let (mut earlier, mut later) =
            (before.network.images.to_vec(), before.network.images.to_vec());
        let is_group = |id: u16| {
            fabric.groups.iter().any(|it| it.id == id)
                || before.multicast.iter().any(|it| it.1 == id)
        };
        for change in &self.job.changes {
            let &Change::Write { switch, setting, copy, value } = change else { continue };
            let chip = &self.chips[switch.index()];
            chip.record(&mut later[switch.index()], setting, copy, Some(value));
            let [old, new] = [&earlier, &later].map(|images| Network { images, ..before.network });
            let inputs = written_inputs(fabric, switch, copy);
            let is_for_groups = matches!(setting, Setting::Mask(_) | Setting::GroupId(_));
            for &id in ids.iter().filter(|&&id| chip.may_use(setting, id)) {
                let is_turned =
                    inputs.clone().any(|it| old.outputs(it, id).ne(new.outputs(it, id)));
                if is_turned {
                    self.add_turns(new, id, self.senders_of(id), needed);
                }
                if is_turned || is_group(id) {
                    footprint.ids.push(id);
                } else if !is_for_groups {
                    footprint.lookups.extend(inputs.clone().map(|input| (input, id)));
                }
            }
            chip.record(&mut earlier[switch.index()], setting, copy, Some(value));
        }
    }

    /// The channels on which packets for an ID start, before or after the change.
    fn senders_of(&self, id: u16) -> Vec<Channel> {
        let fabric = self.goal.fabric;
        let groups = multicast_starts(fabric).chain(self.before.multicast.iter().copied());
        let senders: Vec<Channel> = groups.filter(|it| it.1 == id).map(|it| it.0).collect();
        match senders.is_empty() {
            true => fabric.endpoint_outputs().collect(),
            false => senders,
        }
    }

    /// Adds the turns between switches that packets take from `starts` on.
    fn add_turns(
        &self,
        network: Network<'_>,
        id: u16,
        starts: Vec<Channel>,
        turns: &mut Dependencies<'_>,
    ) {
        let is_open = |it: Channel| self.before.is_open_during_change(self.goal, it);
        for (held, next) in network.turns_from(starts, id, &|it| is_open(it.0) && is_open(it.1)) {
            if network.fabric.joins_switches(held) && network.fabric.joins_switches(next) {
                turns.add(held, next);
            }
        }
    }

    /// Adds a running route or tree for each needed turn. False if some turn has none.
    fn add_witnesses(&self, footprint: &mut Footprint, mut needed: Dependencies<'_>) -> bool {
        let (fabric, before) = (self.goal.fabric, self.before);
        let turns_after =
            |held: Channel| fabric.onward(fabric.head(held).device).map(move |next| (held, next));
        let mut left = fabric
            .channels()
            .flat_map(turns_after)
            .filter(|it| needed.contains(it.0, it.1))
            .count();
        let mut witness =
            |start: (Channel, u16), turns: &mut dyn Iterator<Item = (Channel, Channel)>| {
                let known = left;
                for (held, next) in turns {
                    left -= usize::from(needed.contains(held, next));
                    needed.remove(held, next);
                }
                footprint.paths.extend((left < known).then_some(start));
                left == 0
            };
        let is_in_service = |&it: &Device| before.ids[fabric.endpoint_index(it)].is_some();
        for &(first, id) in &before.multicast {
            witness(
                (first, id),
                &mut before.network.spread(first, id, |it| before.carries[it.link()]).turns(),
            );
        }
        for (to, id) in
            fabric.endpoints().zip(&before.ids).filter_map(|(to, id)| Some((to, (*id)?)))
        {
            for first in fabric.endpoints().filter(is_in_service).flat_map(|it| fabric.outputs(it))
            {
                let path = before.path(first, to).unwrap_or_default();
                if witness((first, id), &mut path.array_windows().map(|&[held, next]| (held, next)))
                {
                    return true;
                }
            }
        }
        false
    }
}
