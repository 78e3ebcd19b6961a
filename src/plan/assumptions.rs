//! The checks by which a change script shows that the fabric is as it assumes.
//!
//! The order of the writes was found safe for the tables of the whole fabric. So the script checks
//! every setting that a packet meets on the old or the new routes, unless `footprint` shows that a
//! few packets are enough.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;

use super::footprint::Footprint;
use super::job::Assumptions;
use super::traffic::written_inputs;
use super::{Change, Goal, Job, PlanOptions, RunningState};
use crate::chip::{Chip, Image, Network, Setting};
use crate::device::{Access, Op, Serial, expect_id};
use crate::fabric::{Channel, Device, Port};

/// By switch: the settings to check, each with the input whose copy is read.
type Copies = BTreeMap<Device, BTreeSet<(Setting, Port)>>;

/// What a change is planned from.
pub(super) struct Basis<'a> {
    pub before: &'a RunningState<'a>,
    /// By switch: what it holds instead if the cards that are now missing were there when it was written.
    pub with_cards: &'a [Image],
    /// The chips as a script sees them.
    pub chips: &'a [Chip],
    pub goal: &'a Goal<'a>,
    pub job: &'a Job,
    /// Whether the old routes joined every two endpoints.
    pub routed_all_pairs: bool,
}

impl Basis<'_> {
    /// The checks of the tables, of the endpoints in service, and of the links that the routes need.
    pub fn assumptions(&self, options: &PlanOptions) -> Assumptions {
        let (fabric, mut assumptions) = (self.goal.fabric, Assumptions::new());
        for (switch, copies) in self.settings_relied_on() {
            let checks = copies.into_iter().flat_map(|it| self.expectations(switch, it));
            assumptions.entry(switch).or_default().extend(checks);
        }
        for (endpoint, id) in fabric.endpoints().zip(&self.before.ids) {
            if let (Some(id), true) = (*id, self.goal.manages(endpoint) && !options.tables_only) {
                let sends = Serial::of(fabric, endpoint).expect_sender();
                assumptions
                    .entry(endpoint)
                    .or_default()
                    .extend([expect_id(fabric.width, id), sends]);
            }
        }
        let is_needed = |it: &Channel| {
            let device = fabric.tail(*it).device;
            self.goal.links_in_use[it.link()]
                && !self.job.opens[it.link()]
                && !self.goal.outage.cuts(*it)
                && self.goal.manages(device)
                && (fabric.is_switch(device) || !options.tables_only)
        };
        for channel in fabric.channels().filter(is_needed) {
            let (end, peer) = (fabric.tail(channel), fabric.name(fabric.head(channel).device));
            let serial = Serial::of(fabric, end.device);
            let checks = [
                serial.await_link(end.port, peer, options.link_wait),
                serial.expect_open(end.port),
            ];
            assumptions.entry(end.device).or_default().extend(checks);
        }
        assumptions
    }

    fn settings_relied_on(&self) -> Copies {
        let (fabric, goal, mut copies) = (self.goal.fabric, self.goal, Copies::new());
        let is_present = |it: &Device| !goal.outage.lacks(*it);
        let starts = |destination: Device| {
            let sources =
                fabric.endpoints().filter(is_present).filter(move |&it| it != destination);
            sources.flat_map(|it| fabric.outputs(it))
        };
        let footprint = self.footprint();
        let matters =
            |id: &u16| footprint.as_ref().is_none_or(|it| it.ids.binary_search(id).is_ok());
        for endpoint in fabric.endpoints().filter(is_present) {
            for id in fabric.ids(endpoint).filter(matters) {
                self.follow(goal.network(), id, starts(endpoint).collect(), &mut copies);
            }
            if let Some(id) = self.before.ids[fabric.endpoint_index(endpoint)] {
                for id in [id].into_iter().chain(fabric.ids(endpoint).skip(1)).filter(matters) {
                    self.follow(self.before.network, id, starts(endpoint).collect(), &mut copies);
                }
            }
        }
        for (first, id) in super::multicast_starts(fabric).filter(|it| matters(&it.1)) {
            self.follow(goal.network(), id, vec![first], &mut copies);
        }
        for &(first, id) in self.before.multicast.iter().filter(|it| matters(&it.1)) {
            self.follow(self.before.network, id, vec![first], &mut copies);
        }
        let Footprint { paths, lookups, .. } = footprint.unwrap_or_default();
        for network in [self.before.network, goal.network()] {
            paths
                .iter()
                .for_each(|&(first, id)| self.follow(network, id, vec![first], &mut copies));
            lookups.iter().for_each(|&(input, id)| self.look_up(network, id, input, &mut copies));
        }
        self.follow_intermediate_routes(&mut copies);
        for change in &self.job.changes {
            let &Change::Write { switch, setting, copy, .. } = change else { continue };
            let images =
                [self.before.network.images, self.with_cards].map(|it| &it[switch.index()]);
            let inputs = self.chips[switch.index()].copies_in_use(setting, copy);
            let is_sure =
                |&input: &Port| images[0].get(setting, input) == images[1].get(setting, input);
            copies
                .entry(switch)
                .or_default()
                .extend(inputs.filter(is_sure).map(|it| (setting, it)));
        }
        for (switch, copies) in &mut copies {
            // An entry that names the default port is accepted as a drop, so that port has to drop.
            let inputs = self.chips[switch.index()].copies_in_use(Setting::Default, None);
            copies.extend(inputs.map(|input| (Setting::Default, input)));
        }
        copies.retain(|&switch, _| goal.manages(switch) && !self.job.loads[switch.index()]);
        copies
    }

    /// Adds the settings of the intermediate routes, which neither the old nor the new ones may meet.
    fn follow_intermediate_routes(&self, copies: &mut Copies) {
        let fabric = self.goal.fabric;
        let mut images = self.before.network.images.to_vec();
        let ids: Vec<u16> = fabric.assigned_ids().collect();
        for change in &self.job.changes {
            let &Change::Write { switch, setting, copy, value } = change else { continue };
            let chip = &self.chips[switch.index()];
            chip.record(&mut images[switch.index()], setting, copy, Some(value));
            let inputs = written_inputs(fabric, switch, copy);
            let (network, wanted) = (
                Network { images: &images, ..self.before.network },
                &self.goal.images[switch.index()],
            );
            if wanted.get(setting, copy.unwrap_or_default()) != Some(value) {
                for &id in ids.iter().filter(|&&id| chip.may_use(setting, id)) {
                    self.follow(network, id, inputs.clone().collect(), copies);
                }
            }
        }
    }

    /// Adds the settings that packets for `id` meet, from the channels of `pending` on.
    fn follow(
        &self,
        network: Network<'_>,
        id: u16,
        mut pending: Vec<Channel>,
        copies: &mut Copies,
    ) {
        let fabric = self.goal.fabric;
        let mut is_seen = FixedBitSet::with_capacity(fabric.channel_count());
        while let Some(channel) = pending.pop() {
            let end = fabric.head(channel);
            let is_open = self.before.is_open_during_change(self.goal, channel);
            if !is_open || !fabric.is_switch(end.device) || is_seen.put(channel.index()) {
                continue;
            }
            self.look_up(network, id, channel, copies);
            pending.extend(network.outputs(channel, id));
        }
    }

    /// Adds the settings that a packet for `id` meets in the switch that `input` leads to.
    fn look_up(&self, network: Network<'_>, id: u16, input: Channel, copies: &mut Copies) {
        let end = self.goal.fabric.head(input);
        let chip = &self.chips[end.device.index()];
        let settings = chip.settings_met(&network.images[end.device.index()], end.port, id);
        let copy = |setting: Setting| {
            let input = chip.copies_in_use(setting, chip.copy_for(setting, end.port)).next();
            Some((setting, input?))
        };
        copies.entry(end.device).or_default().extend(settings.into_iter().filter_map(copy));
    }

    /// The checks of one copy of a setting. In a mask they ignore the ports of missing cards, which
    /// it may or may not still have.
    fn expectations(&self, switch: Device, (setting, input): (Setting, Port)) -> Vec<Op> {
        let chip = &self.chips[switch.index()];
        let (image, other) =
            (&self.before.network.images[switch.index()], &self.with_cards[switch.index()]);
        let mut ops = chip.expectations(image, setting, input);
        let ports = |image: &Image| image.ports(setting, input);
        if let (Setting::Mask(_), Some(few), Some(many)) = (setting, ports(image), ports(other))
            && few.minus(many).is_empty()
        {
            for (op, other) in ops.iter_mut().zip(chip.expectations(other, setting, input)) {
                if let (
                    Access::Expect { value, mask, .. },
                    Access::Expect { value: or, mask: and, .. },
                ) = (&mut op.access, other.access)
                {
                    *mask &= and & !(*value ^ or);
                    *value &= *mask;
                }
            }
        }
        ops
    }
}
