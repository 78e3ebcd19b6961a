//! How well the chips can hold the IDs of some routes. The router compares candidates by this.

use std::collections::BTreeSet;

use super::encode::Misfit;
use super::loops::break_loops;
use super::{Chip, Image, Network};
use crate::fabric::{Device, Fabric, Outage};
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
    /// Judges routes that keep off `outage`.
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
