//! The copies of a packet that leaves by one port, and how they are printed.

use std::collections::BTreeSet;
use std::fmt;

use crate::chip::{Crossing, Setting, Value};
use crate::fabric::{Device, End, IdWidth};
use crate::snapshot::Snapshot;
use crate::snapshot::forward::{Loss, Spread};

/// What becomes of a packet that leaves by one port. `Display` prints a line for each link that a
/// copy crosses.
pub(super) struct Journey<'s> {
    pub snapshot: &'s Snapshot,
    pub id: u16,
    pub spread: &'s Spread,
}

impl Journey<'_> {
    /// Whether it reaches those that it should, once each, and nobody else. Any endpoint will do
    /// for an unassigned ID.
    pub fn is_sound(&self) -> bool {
        let (&Self { snapshot, id, spread }, fabric) = (self, &self.snapshot.fabric);
        let source = fabric.tail(spread.crossings[0].channel).device;
        let owner = fabric.owner_of(id);
        let is_due = |it: &Device| *it != source && !snapshot.lacks(*it);
        let due: BTreeSet<Device> = match (owner, fabric.groups.iter().find(|it| it.id == id)) {
            (Some(owner), _) => BTreeSet::from([owner]),
            (_, Some(group)) => group.members.iter().copied().filter(is_due).collect(),
            _ => spread.receivers().collect(),
        };
        let can_send = !snapshot.inventory.cannot_send.contains(&source) && !snapshot.lacks(source);
        can_send
            && !due.is_empty()
            && snapshot.flaws(spread, id, &due).is_empty()
            && snapshot.unsure_device(spread).is_none()
            && due.iter().all(|&it| self.other_id(it).is_none())
    }

    /// The ID that an endpoint holds, if the packet is for it and yet carries another.
    fn other_id(&self, endpoint: Device) -> Option<u16> {
        let held = *self.snapshot.inventory.ids.get(&endpoint)?;
        (self.snapshot.fabric.id(endpoint) == self.id).then_some(held)
    }

    /// Each setting that the switch at `input` consults, with its value and its register.
    fn lookups(&self, End { device, port }: End) -> Option<String> {
        if let Some((entry, range)) = self.snapshot.forwarding.find(device, self.id) {
            let (range, offset) = (range.show(self.snapshot.fabric.width), 0xe0 + 8 * entry);
            return Some(format!("forwards {range} [forwarding entry {entry} {offset:#x}]"));
        }
        let chip = self.snapshot.chips.get(device.index())?;
        let image = &self.snapshot.images[device.index()];
        let decision = chip.lookup(image, port, self.id).ok()?;
        if self.snapshot.unconfirmed_inputs[device.index()].contains(port) {
            return None;
        }
        let domain = Setting::Domain(self.id.to_be_bytes()[0]);
        let is_local =
            image.get(Setting::LocalDomain, port) == Some(Value::Domain(self.id.to_be_bytes()[0]));
        let came_by_domain = chip.width == IdWidth::Dev16
            && matches!(decision.entry, Setting::Entry(_))
            && matches!(image.get(domain, port), Some(Value::Table(_)))
            && !is_local;
        let mut settings = Vec::from_iter(came_by_domain.then_some(domain));
        let next = |&setting: &Setting| match image.get(setting, port)? {
            Value::Default => Some(Setting::Default),
            Value::Mask(mask) => Some(Setting::Mask(mask)),
            _ => None,
        };
        settings.extend(std::iter::successors(Some(decision.entry), next).take(3));
        settings.push(decision.decider);
        settings.dedup();
        settings.retain(|&setting| !chip.hides(setting));
        let show = |setting: Setting| {
            let (value, register) =
                (image.get(setting, port)?, chip.register_of(image, setting, port));
            Some(format!(
                "{} = {value} [{} {:#x}]",
                chip.show_setting(setting),
                register.name,
                register.offset
            ))
        };
        Some(settings.into_iter().filter_map(show).collect::<Vec<String>>().join(", then "))
    }

    fn write_crossing(
        &self,
        out: &mut fmt::Formatter<'_>,
        it: &Crossing<Loss>,
        indent: usize,
    ) -> fmt::Result {
        let (fabric, channel) = (&self.snapshot.fabric, it.channel);
        let (from, to) = (fabric.channel_name(channel), fabric.channel_name(channel.reverse()));
        let what = match self.lookups(fabric.head(channel)) {
            _ if self.snapshot.barrier(channel).is_some() => String::new(),
            _ if it.loops => "  again: it circles for ever".to_owned(),
            Some(lookups) => format!("  {lookups}"),
            None if !self.snapshot.keeps(fabric.head(channel).device, self.id) => String::new(),
            None => match self.other_id(fabric.head(channel).device) {
                Some(held) => format!("  not delivered: it holds ID {}", fabric.width.show(held)),
                None => "  delivered".to_owned(),
            },
        };
        writeln!(out, "{:indent$}{from} -> {to}{what}", "")?;
        let id = fabric.width.show(self.id);
        if it.losses.is_empty() && !it.loops && self.snapshot.reflects(channel, self.id) {
            let reflection = self.snapshot.explain(Loss::Reflected(fabric.head(channel)), &id);
            writeln!(out, "{:indent$}{reflection}", "")?;
        }
        it.losses.iter().try_for_each(|&loss| {
            let word = if matches!(loss, Loss::Unknown(_)) { "unknown" } else { "lost" };
            writeln!(out, "{:indent$}{word}: {}", "", self.snapshot.explain(loss, &id))
        })
    }
}

impl fmt::Display for Journey<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (fabric, crossings) = (&self.snapshot.fabric, &self.spread.crossings);
        let source = fabric.tail(crossings[0].channel).device;
        if self.snapshot.inventory.cannot_send.contains(&source) {
            writeln!(
                out,
                "`{}` cannot send, as its Master Enable is clear; if it could:",
                fabric.name(source)
            )?;
        }
        let mut branches = vec![0_usize; crossings.len()];
        crossings.iter().filter_map(|it| it.parent).for_each(|parent| branches[parent] += 1);
        let mut indents: Vec<usize> = Vec::new();
        for crossing in crossings {
            let indent =
                crossing.parent.map_or(0, |it| indents[it] + 2 * usize::from(branches[it] > 1));
            indents.push(indent);
            self.write_crossing(out, crossing, indent)?;
        }
        let is_cut_short = self.spread.losses().any(|it| matches!(it, Loss::Unknown(_)));
        if !is_cut_short && let Some(device) = self.snapshot.unsure_device(self.spread) {
            writeln!(out, "unknown: `{}` could not be read completely", fabric.name(device))?;
        }
        let copies = self.spread.copies.iter().filter(|(it, _)| self.other_id(**it).is_none());
        let receivers = copies.map(|(&device, &count)| {
            format!("{}{}", fabric.name(device), if count > 1 { " (more than once)" } else { "" })
        });
        match receivers.collect::<Vec<String>>().join(", ").as_str() {
            "" if is_cut_short => writeln!(out, "it is not known whether it reaches any endpoint"),
            "" => writeln!(out, "reaches nobody"),
            receivers => writeln!(out, "reaches {receivers}"),
        }
    }
}
