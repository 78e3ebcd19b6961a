//! Unassigned 16-bit IDs that a chip cannot drop, as they share an entry with assigned ones.

use std::collections::BTreeSet;

use super::encode::Misfit;
use super::{Chip, Image, Network, Setting, Value};
use crate::fabric::{Channel, Fabric};
use crate::scheme::Routes;
use crate::tables::{Action, Tables};

/// How well the IDs of some routes fit the switches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct IdFit {
    /// How many switches cannot hold the IDs.
    pub collisions: usize,
    /// How many let unassigned IDs through.
    pub strays: usize,
}

pub(crate) fn id_fit(fabric: &Fabric, routes: &Routes) -> IdFit {
    let chips = Chip::all(fabric);
    if chips.iter().all(Chip::holds_any_unicast) {
        return IdFit::default();
    }
    let (tables, mut fit) = (Tables::new(fabric, routes), IdFit::default());
    for (switch, chip) in fabric.switches().zip(&chips).filter(|it| !it.1.holds_any_unicast()) {
        match chip.encode(&tables.rows(switch), None) {
            Ok(image) if chip.shares_tables(&image) || chip.stray_id(&image).is_some() => {
                fit.strays += 1
            }
            Ok(_) | Err(Misfit::Masks { .. }) => {}
            Err(_) => fit.collisions += 1,
        }
    }
    fit
}

impl Network<'_> {
    /// An unassigned ID that circles for ever from some endpoint's channel. Its high byte sends
    /// it one way, and at a switch where domains share a table its low byte sends it back.
    pub fn looping_id(self) -> Option<(Channel, u16)> {
        let shares = |(chip, image): &(&Chip, &Image)| chip.shares_tables(image);
        let (chip, _) = self.chips.iter().zip(self.images).find(shares)?;
        let highs: BTreeSet<u16> = chip.assigned_ids().map(|id| id & 0xff00).collect();
        let lows: BTreeSet<u16> = chip.assigned_ids().map(|id| id & 0xff).collect();
        let ids = highs.iter().flat_map(|high| lows.iter().map(move |low| high | low));
        let starts = self
            .fabric
            .channels()
            .filter(|&it| !self.fabric.is_switch(self.fabric.tail(it).device));
        let mut packets = ids
            .filter(|&id| !chip.is_assigned(id))
            .flat_map(|id| starts.clone().map(move |it| (it, id)));
        packets.find(|&(first, id)| self.spread(first, id, |_| true).has_loop())
    }
}

impl Chip {
    fn shares_tables(&self, image: &Image) -> bool {
        let domains =
            image.cells.range(Setting::Domain(0)..=Setting::Domain(u8::MAX)).map(|(_, cell)| cell);
        let pointers = |input| {
            domains
                .clone()
                .filter_map(move |cell| cell.get(input).filter(|it| matches!(it, Value::Table(_))))
        };
        self.linked.iter().any(|input| {
            pointers(input).count() > pointers(input).collect::<BTreeSet<Value>>().len()
        })
    }

    /// An unassigned ID that reaches an endpoint, as it shares an assigned one's entry.
    pub fn stray_id(&self, image: &Image) -> Option<u16> {
        if self.holds_any_unicast() {
            return None;
        }
        let is_open = |&high: &u8| {
            image.get(Setting::LocalDomain, self.first_input()) == Some(Value::Domain(high))
                || image
                    .cells
                    .get(&Setting::Domain(high))
                    .is_some_and(|it| it.common != Some(self.driver.blank_entry()))
        };
        let is_delivered = |id: u16| {
            let actions = self.linked.iter().filter_map(|it| self.lookup(image, it, id).ok());
            actions
                .map(|it| it.action)
                .any(|action: Action| !action.outputs().intersection(self.edge).is_empty())
        };
        let domains = (0..=u8::MAX).filter(is_open);
        let ids =
            domains.flat_map(|high| (0..=u8::MAX).map(move |low| u16::from_be_bytes([high, low])));
        ids.filter(|id| !self.is_assigned(*id)).find(|&id| is_delivered(id))
    }
}
