//! Unassigned 16-bit IDs that a chip cannot drop, as they share an entry with assigned ones.

use std::collections::BTreeSet;

use super::encode::Misfit;
use super::loops::break_loops;
use super::{Chip, Image, Network, Setting, Value};
use crate::fabric::{Device, Fabric, Outage, Port};
use crate::scheme::Routes;
use crate::tables::{Response, Tables};

/// How well some routes suit the switches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct IdFit {
    /// How many switches cannot hold the IDs.
    pub collisions: usize,
    /// Whether some ID circles, however the tables are chosen.
    pub circles: bool,
    /// The endpoints that cannot answer by every port that they are asked on.
    pub silent: BTreeSet<Device>,
    /// How many switches let unassigned IDs through, where other routes might not.
    pub strays: usize,
}

impl IdFit {
    /// Of routes that keep off `outage`.
    pub fn of(fabric: &Fabric, routes: &Routes, outage: &Outage) -> Self {
        let chips = Chip::all(fabric);
        let has_room = chips.iter().all(Chip::holds_any_unicast);
        if has_room && fabric.endpoints_with_several_ports().next().is_none() {
            return Self::default();
        }
        let (tables, mut fit) = (Tables::despite(fabric, routes, outage), Self::default());
        let mut lost = tables.responses_without_way().to_vec();
        if !has_room && let Some(mut images) = fit.encode(&tables, &chips) {
            fit.circles = break_loops(&tables, &chips, &[], &mut images).is_err();
            let network = Network { fabric, chips: &chips, images: &images };
            lost = tables.unanswered(|input, id| network.next(input, id));
        }
        fit.silent = lost.iter().map(|it: &Response| fabric.tail(it.start).device).collect();
        fit
    }

    /// Counts the collisions and strays, and gives the images if every switch has one.
    fn encode(&mut self, tables: &Tables<'_>, chips: &[Chip]) -> Option<Vec<Image>> {
        let mut images = Vec::new();
        for (switch, chip) in tables.fabric.switches().zip(chips) {
            match chip.encode(&tables.rows(switch)) {
                Ok(image) => {
                    let has_strays = chip.shares_tables(&image) || chip.stray_id(&image).is_some();
                    self.strays += usize::from(has_strays);
                    images.push(image);
                }
                Err(Misfit::Masks { .. }) => {}
                Err(_) => self.collisions += 1,
            }
        }
        (images.len() == chips.len()).then_some(images)
    }

    /// What is wrong, the worst first. Less is better.
    pub fn faults(&self) -> (usize, bool, usize) {
        (self.collisions, self.circles, self.silent.len())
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
                    .get(Setting::Domain(high))
                    .is_some_and(|it| it.common != Some(self.driver.blank_entry()))
        };
        (0..=u8::MAX).filter(is_open).find_map(|high| self.stray_in(image, high))
    }

    /// As `stray_id`, for one that gets through only because the chip may take domain 0 to be
    /// local. No choice of routes prevents that.
    pub fn stray_in_domain_zero(&self, image: &Image) -> Option<u16> {
        let may_stray = self.facts.domain_zero_may_be_local && !self.holds_any_unicast();
        may_stray.then(|| self.stray_in(image, 0))?
    }

    fn stray_in(&self, image: &Image, high: u8) -> Option<u16> {
        let is_delivered = |input: Port, id: u16| {
            let outputs = self.lookup(image, input, id).map(|it| it.action.outputs());
            outputs.is_ok_and(|outputs| !outputs.intersection(self.edge).is_empty())
        };
        let ids = (0..=u8::MAX).map(|low| u16::from_be_bytes([high, low]));
        let mut ids = ids.filter(|id| !self.edge.is_empty() && !self.is_assigned(*id)).peekable();
        let first = *ids.peek()?;
        // Where the domain is routed whole, one of its IDs stands for all.
        let may_deliver = |&input: &Port| {
            matches!(self.entry_for(image, input, first), Ok(Setting::Entry(_)))
                || is_delivered(input, first)
        };
        let inputs: Vec<Port> = self.linked.iter().filter(may_deliver).collect();
        inputs.first()?;
        ids.find(|&id| inputs.iter().any(|&input| is_delivered(input, id)))
    }
}
