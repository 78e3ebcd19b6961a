//! One destination's claims, in terms of channels.

use super::claims::{Claim, Claims};
use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::fault::Conflict;
use crate::scheme::rules::Pair;
use crate::scheme::slots::{Slot, Slots};

pub(super) struct Table<'a> {
    pub fabric: &'a Fabric,
    pub slots: &'a Slots<'a>,
    pub claims: &'a mut Claims,
}

impl Table<'_> {
    /// Claims every exit of a path, or none.
    pub fn claim(
        &mut self,
        pair: Pair,
        path: &[Channel],
        line: usize,
    ) -> Result<(), Box<Conflict>> {
        let before = self.claims.len();
        let (source, line) = (self.fabric.endpoint_index(pair.source) as u16, line as u32);
        for (slot, exit) in self.slots.along(pair.source, path) {
            let port = self.fabric.tail(exit).port;
            match self.claims.get(slot) {
                None => self.claims.insert(slot, Claim { port, source, line }),
                Some(earlier) if earlier.port == port => {}
                Some(earlier) => {
                    self.claims.truncate(before);
                    return Err(self.conflict(pair, path, exit, earlier));
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn conflict(&self, pair: Pair, path: &[Channel], exit: Channel, other: Claim) -> Box<Conflict> {
        let fabric = self.fabric;
        // Where the pair has a route already, that is the one to show.
        let other = self.claims.get(Slot::of_source(pair.source)).unwrap_or(other);
        let source = Device(fabric.switch_count() as u32 + u32::from(other.source));
        let first = self.exit(source, Slot::of_source(source));
        let other_path = std::iter::successors(first, |&it| self.next(it)).collect();
        let conflict = Conflict::new(fabric, path, exit, Pair { source, ..pair }, other_path);
        Box::new(Conflict { other_line: Some(other.line as usize), ..conflict })
    }

    pub fn next(&self, input: Channel) -> Option<Channel> {
        self.exit(self.fabric.head(input).device, self.slots.at_switch_after(input)?)
    }

    fn exit(&self, device: Device, slot: Slot) -> Option<Channel> {
        self.fabric.channel_from(device, self.claims.get(slot)?.port)
    }
}
