//! Giving multicast groups their masks.

use std::collections::BTreeMap;

use super::encode::{Misfit, Want, WantedRow};
use super::{Cell, Chip, Image, Setting, Value};
use crate::fabric::{Port, PortSet};
use crate::tables::{Action, Row};

/// By group ID and input: the number of the mask.
type Numbers = BTreeMap<(u16, Option<Port>), u16>;

/// Where one group's copies go, by input.
struct Fanout {
    id: u16,
    outputs: Vec<(Option<Port>, PortSet)>,
}

impl Chip {
    /// Puts the masks in `image`, and returns what is left for the route tables to hold.
    pub(super) fn place_masks(
        &self,
        rows: &[Row],
        image: &mut Image,
    ) -> Result<Vec<WantedRow>, Misfit> {
        // A copy to one port needs no mask (Part 11, §2.1), but then it takes room in the tables.
        let numbers = (self.number_masks(&fanouts(rows, 1), image))
            .or_else(|_| self.number_masks(&fanouts(rows, 2), image))?;
        let mut wanted = Vec::new();
        for row in rows {
            match numbers.get(&(row.id, None)) {
                Some(&mask) if self.has_group_ids() => {
                    image.set(Setting::GroupId(mask), None, Some(Value::Id(row.id)));
                }
                Some(&mask) if self.has_associations() => {
                    image.set(Setting::Association(row.id), None, Some(Value::Mask(mask)));
                }
                _ => wanted.push(self.wanted_row(row, &numbers)),
            }
        }
        if self.has_control(Setting::SelfMulticast) {
            for (&(_, copy), &mask) in &numbers {
                let ports = |input: Port| image.ports(Setting::Mask(mask), input);
                let inputs = self.linked.iter().filter(|&it| copy.is_none_or(|copy| copy == it));
                let echoing: Vec<Port> =
                    inputs.filter(|&it| ports(it).is_some_and(|mask| mask.contains(it))).collect();
                echoing
                    .into_iter()
                    .for_each(|it| image.set(Setting::SelfMulticast, Some(it), Some(Value::Off)));
            }
        }
        Ok(wanted)
    }

    /// Turns self-multicast off at each input that can reach a mask with its own port. That happens
    /// if the input's tables had no room to drop the group's ID.
    pub(super) fn forbid_stray_echoes(&self, image: &mut Image) {
        let has_masks =
            image.cells.range(Setting::Mask(0)..=Setting::Mask(u16::MAX)).next().is_some();
        if !has_masks || !self.has_control(Setting::SelfMulticast) {
            return;
        }
        for input in self.linked.iter() {
            let ports = |setting: Setting| match image.get(setting, input)? {
                Value::Mask(mask) => image.get(Setting::Mask(mask), input)?.ports(),
                _ => None,
            };
            if image.table_settings().filter_map(ports).any(|it| it.contains(input)) {
                image.set(Setting::SelfMulticast, Some(input), Some(Value::Off));
            }
        }
    }

    fn wanted_row(&self, row: &Row, numbers: &Numbers) -> WantedRow {
        let wants = row.entries.iter().map(|entry| {
            let value = match (entry.action, numbers.get(&(row.id, entry.input))) {
                (_, Some(&mask)) => Value::Mask(mask),
                (Action::Forward(port), None) => Value::Port(port),
                (action, None) => {
                    action.outputs().iter().next().map_or(self.driver.blank_entry(), Value::Port)
                }
            };
            Want { input: entry.input, value, need: entry.need }
        });
        WantedRow { id: row.id, wants: wants.collect() }
    }

    /// Gives each group a mask, with the same number at all inputs if that fits. It changes `image`
    /// only on success.
    fn number_masks(&self, fanouts: &[Fanout], image: &mut Image) -> Result<Numbers, Misfit> {
        // A mask with an ID register serves exactly one ID.
        let keys = fanouts
            .iter()
            .map(|it| (it.id, (whole_mask(it), self.has_group_ids().then_some(it.id))));
        match self.share(keys.collect()) {
            Ok(masks) => {
                let mut numbers = Numbers::new();
                for (fanout, mask) in fanouts.iter().zip(masks) {
                    image.cells.insert(Setting::Mask(mask), whole_mask(fanout));
                    numbers.extend(fanout.outputs.iter().map(|it| ((fanout.id, it.0), mask)));
                }
                Ok(numbers)
            }
            Err(_) if fanouts.iter().all(|it| it.outputs[0].0.is_some()) => {
                self.number_masks_by_input(fanouts, image)
            }
            Err(groups) => Err(Misfit::Masks { input: None, groups }),
        }
    }

    fn number_masks_by_input(
        &self,
        fanouts: &[Fanout],
        image: &mut Image,
    ) -> Result<Numbers, Misfit> {
        let mut numbers = Numbers::new();
        let mut values: BTreeMap<u16, Vec<(Option<Port>, Value)>> = BTreeMap::new();
        for input in self.linked.iter().map(Some) {
            let ports_of =
                |it: &Fanout| Some((it.id, it.outputs.iter().find(|it| it.0 == input)?.1));
            let keys: Vec<(u16, PortSet)> = fanouts.iter().filter_map(ports_of).collect();
            let masks =
                self.share(keys.clone()).map_err(|groups| Misfit::Masks { input, groups })?;
            for ((id, ports), mask) in keys.into_iter().zip(masks) {
                numbers.insert((id, input), mask);
                values.entry(mask).or_default().push((input, Value::Ports(ports)));
            }
        }
        image.cells.extend(values.iter().map(|(&mask, it)| (Setting::Mask(mask), Cell::of(it))));
        Ok(numbers)
    }

    /// A mask for each key, the same for equal keys. The search starts from the group's ID, so
    /// that adding a group seldom moves another. The error has an ID for each distinct key.
    fn share<K: PartialEq>(&self, keys: Vec<(u16, K)>) -> Result<Vec<u16>, Vec<u16>> {
        let mut distinct: Vec<(u16, K)> = Vec::new();
        let mut places = Vec::new();
        for (id, key) in keys {
            let place = distinct.iter().position(|(_, known)| *known == key);
            places.push(place.unwrap_or(distinct.len()));
            if place.is_none() {
                distinct.push((id, key));
            }
        }
        let mut is_taken = vec![false; self.mask_count.into()];
        let take = |&(id, _): &(u16, K)| {
            let first = id.checked_rem(self.mask_count)?;
            let mut masks = (first..self.mask_count).chain(0..first);
            masks.find(|&mask| !std::mem::replace(&mut is_taken[usize::from(mask)], true))
        };
        match distinct.iter().map(take).collect::<Option<Vec<u16>>>() {
            Some(masks) => Ok(places.into_iter().map(|place| masks[place]).collect()),
            None => Err(distinct.iter().map(|&(id, _)| id).collect()),
        }
    }
}

/// The groups, with only the inputs that have at least `fewest_ports` outputs.
fn fanouts(rows: &[Row], fewest_ports: usize) -> Vec<Fanout> {
    let fanout = |row: &Row| {
        let outputs = row.entries.iter().filter_map(|entry| match entry.action {
            Action::Replicate(ports) if ports.len() >= fewest_ports => Some((entry.input, ports)),
            _ => None,
        });
        Some(Fanout { id: row.id, outputs: outputs.collect() }).filter(|it| !it.outputs.is_empty())
    };
    rows.iter().filter_map(fanout).collect()
}

/// The cell of a group's mask. No copy leaves by its own input, so inputs can often share a value.
fn whole_mask(fanout: &Fanout) -> Cell {
    let all = fanout.outputs.iter().fold(PortSet::default(), |all, it| all.union(it.1));
    let value = |&(input, ports): &(Option<Port>, PortSet)| {
        let can_share = input.is_some_and(|input| all.without(input) == ports);
        (input, Value::Ports(if can_share { all } else { ports }))
    };
    Cell::of(&fanout.outputs.iter().map(value).collect::<Vec<_>>())
}
