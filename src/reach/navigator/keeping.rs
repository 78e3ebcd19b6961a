//! Keeping what a navigator knows from one visit to the next.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::Navigator;
use crate::chip::Network;
use crate::fabric::Channel;
use crate::reach::{Journal, Loans};

impl<'f, B> Navigator<'f, B> {
    /// What the navigator knows, with no bus. Nothing may be borrowed.
    pub fn copy(&self) -> Navigator<'f, ()> {
        Navigator {
            bus: (),
            fabric: self.fabric,
            switches: self.switches.clone(),
            serials: self.serials.clone(),
            addresses: self.addresses.clone(),
            kinds: self.kinds.clone(),
            ids_in_service: self.ids_in_service.clone(),
            is_live: self.is_live,
            may_disturb: self.may_disturb,
            host_id: self.host_id,
            spare_id: self.spare_id,
            switch_ids: self.switch_ids.clone(),
            is_open: self.is_open.clone(),
            lacks_data: self.lacks_data.clone(),
            may_borrow: self.may_borrow.clone(),
            awaits_load: self.awaits_load.clone(),
            parents: self.parents.clone(),
            trusts_unread_switches: self.trusts_unread_switches,
            journal: Journal::new(),
            overwritten: Vec::new(),
            loans: Loans::new(),
            current: None,
            last_ids: self.last_ids.clone(),
            crossings: RefCell::default(),
        }
    }

    /// The tables as they are known to be at this moment.
    pub fn network(&self) -> Network<'_> {
        Network { fabric: self.fabric, chips: &self.switches.chips, images: &self.switches.images }
    }

    /// Lets requests cross exactly the links that work, and makes a tree of shortest paths of them.
    pub fn keep_to(&mut self, works: &dyn Fn(Channel) -> bool) {
        let fabric = self.fabric;
        (self.is_open, self.current) = (fabric.links().map(works).collect(), None);
        self.parents.fill(None);
        let mut pending = VecDeque::from([fabric.host_channel()]);
        while let Some(channel) = pending.pop_front() {
            let device = fabric.head(channel).device;
            let parent = &mut self.parents[device.index()];
            if self.is_open[channel.link()] && device != fabric.host && parent.is_none() {
                *parent = Some(channel);
                pending.extend(fabric.onward(device));
            }
        }
    }

    /// A navigator that knows the same, and goes by another bus. Nothing may be borrowed. It holds
    /// no lock, so it borrows from no switch until that is allowed.
    pub fn with_bus<C>(self, bus: C) -> Navigator<'f, C> {
        let Self { fabric, switches, serials, addresses, kinds, ids_in_service, .. } = self;
        Navigator {
            fabric,
            bus,
            may_borrow: vec![false; switches.chips.len()],
            switches,
            serials,
            addresses,
            kinds,
            ids_in_service,
            is_live: self.is_live,
            may_disturb: self.may_disturb,
            host_id: self.host_id,
            spare_id: self.spare_id,
            switch_ids: self.switch_ids,
            is_open: self.is_open,
            lacks_data: self.lacks_data,
            awaits_load: self.awaits_load,
            parents: self.parents,
            trusts_unread_switches: self.trusts_unread_switches,
            journal: Journal::new(),
            overwritten: Vec::new(),
            loans: Loans::new(),
            current: None,
            last_ids: self.last_ids,
            crossings: self.crossings,
        }
    }
}
