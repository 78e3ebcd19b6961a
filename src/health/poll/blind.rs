//! Crossing a switch whose tables cannot be read. The device that answers a request shows which
//! port the request has left by.

use super::Round;
use crate::fabric::{Channel, Device};
use crate::health::{Crossing, Stranger};
use crate::regs::standard::ComponentTag;
use crate::transport::Target;

impl Round<'_, '_> {
    /// Sends a request through the switch at the end of `input`, and returns the channel by which
    /// it has left that switch. A wrong answer is blamed on a cable only if the request `is_sure`
    /// to have come over `input`.
    pub(super) fn probe(
        &mut self,
        input: Channel,
        target: Target,
        is_sure: bool,
        is_last_resort: bool,
    ) -> Option<Channel> {
        let Target::Remote { id, .. } = target else { return None };
        if let Some(&known) = self.probed.get(&(input, id)) {
            return known;
        }
        let (fabric, planned) = (self.fabric, self.planned_exit(input, id));
        // An endpoint that sets itself up must not be accessed, wherever the request would end.
        let is_barred = |it: Device| fabric.id(it) == id && !self.answers_to(it, id);
        if fabric.outputs(fabric.head(input).device).any(|it| {
            let next = fabric.head(it).device;
            !fabric.is_switch(next) && is_barred(next)
        }) {
            return None;
        }
        let is_expected = planned
            .is_some_and(|it| !self.health.is_obstructed(it) && self.is_worth_asking(it, false));
        if !is_expected && !is_last_resort && self.planned.is_some() {
            return None;
        }
        let device = fabric.head(planned.unwrap_or(input)).device;
        let tag = self.try_at(device, target, |it| it.read(ComponentTag::OFFSET));
        let exit = tag.and_then(|tag| self.identify_exit(input, target, tag, is_sure));
        if let Some(planned) = planned
            && is_expected
            && tag.is_none()
        {
            // A request to a switch may have been lost on any link, so only an endpoint's silence counts.
            match fabric.is_switch(device) || self.is_asked[planned.index()] {
                true => self.reread_status(planned),
                false => self.note_silence(planned),
            }
        }
        self.probed.insert((input, id), exit);
        exit
    }

    /// The channel, out of the switch at the end of `input`, whose far end has answered with `tag`.
    fn identify_exit(
        &mut self,
        input: Channel,
        target: Target,
        tag: u32,
        is_sure: bool,
    ) -> Option<Channel> {
        let Target::Remote { id, .. } = target else { return None };
        let (fabric, planned) = (self.fabric, self.planned_exit(input, id));
        let owner = self.owners.get(&tag).copied();
        let others = fabric.outputs(fabric.head(input).device).filter(|&it| Some(it) != planned);
        let mut at_planned_exit: Option<Stranger> = None;
        for exit in planned.into_iter().chain(others) {
            let device = fabric.head(exit).device;
            let may_be_it = match owner {
                Some(owner) => owner == device,
                None => !self.health.has_tag(device) && self.answers_to(device, id),
            };
            // The tables may use a link that the plan avoids. That is no fault of a cable.
            let is_avoided = self.health.left_out.cuts(exit) && self.health.has_trained(exit);
            let is_possible = !self.health.is_obstructed(exit) || is_avoided && owner.is_some();
            if !is_possible || !(may_be_it || Some(exit) == planned) {
                continue;
            }
            let stranger = self.find_stranger(exit, target, tag);
            match self.unless_lost(stranger)? {
                None if is_avoided => return Some(exit),
                None => {
                    self.is_asked[exit.index()] = true;
                    return self.arrive(exit, target, tag).then_some(exit);
                }
                stranger if Some(exit) == planned => at_planned_exit = stranger,
                Some(_) => {}
            }
        }
        if let (Some(exit), Some(stranger), true) = (planned, at_planned_exit, is_sure) {
            self.note(exit, Crossing::Miswired(stranger));
        }
        None
    }
}
