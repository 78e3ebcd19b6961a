//! What a snapshot does not know: the devices that were not read, and the settings that cannot be.

use crate::chip::{Setting, show_inputs};
use crate::device::Condition;
use crate::error::Diagnostic;
use crate::fabric::{Device, End, PortSet};
use crate::live::Gap;
use crate::snapshot::Snapshot;
use crate::snapshot::forward::Loss;

/// Whether a port has failed: its link has trained and nobody has shut it, but packets do not pass.
pub(super) fn has_failed(condition: Condition) -> bool {
    matches!(condition, Condition::ErrorStopped | Condition::PortError | Condition::Silent)
}

impl Snapshot {
    /// The switches whose tables it lacks, apart from those whose optional slots are empty.
    pub fn missing_switches(&self) -> Vec<&str> {
        let is_missed = |&it: &Device| self.is_unread(it) || self.is_missing(it);
        self.fabric.switches().filter(is_missed).map(|it| self.fabric.name(it)).collect()
    }

    /// Whether a switch is missing for a fault, and not only because no route leads to it.
    pub(crate) fn has_lost_a_switch(&self) -> bool {
        let has_failed_port = self.inventory.ports.values().any(|&it| has_failed(it));
        self.fabric
            .switches()
            .any(|it| self.is_missing(it) || has_failed_port && self.is_unread(it))
    }

    pub(super) fn lacks(&self, device: Device) -> bool {
        self.inventory.gaps.get(&device) == Some(&Gap::Absent)
    }

    /// Whether a device is absent although it is not optional.
    pub(super) fn is_missing(&self, device: Device) -> bool {
        self.lacks(device) && !self.fabric.node(device).optional
    }

    pub(super) fn is_unread(&self, device: Device) -> bool {
        self.inventory.gaps.contains_key(&device) && !self.lacks(device)
    }

    pub(super) fn has_no_tables(&self) -> bool {
        let mut switches = self.fabric.switches();
        self.fabric.switch_count() > 0 && switches.all(|it| self.inventory.gaps.contains_key(&it))
    }

    /// Each port that is out of order, with a sentence that says how.
    pub(super) fn port_faults(&self) -> impl Iterator<Item = (End, Condition, String)> {
        let explained = |(&end, &it)| (end, it, self.explain(Loss::Barred(end, it), ""));
        self.inventory.ports.iter().map(explained)
    }

    /// Makes each gap either `Absent` or `Unread`. A device behind a failed port is `Unread`,
    /// because it may well be there.
    pub(super) fn tell_absent_from_unread(&mut self) {
        let (fabric, inventory) = (&self.fabric, &mut self.inventory);
        inventory
            .gaps
            .values_mut()
            .filter(|it| **it != Gap::Absent)
            .for_each(|it| *it = Gap::Unread);
        let failed = inventory.ports.iter().filter(|(_, condition)| has_failed(**condition));
        let mut pending: Vec<_> =
            failed.filter_map(|(end, _)| fabric.channel_from(end.device, end.port)).collect();
        while let Some(channel) = pending.pop() {
            let device = fabric.head(channel).device;
            if let Some(gap @ Gap::Absent) = inventory.gaps.get_mut(&device) {
                *gap = Gap::Unread;
                // A link that was seen to be down still shows that nothing is behind it.
                let is_unseen = |it: &_| !inventory.ports.contains_key(&fabric.tail(*it));
                pending.extend(fabric.onward(device).filter(is_unseen));
            }
        }
    }

    /// A problem for each part of a switch's routing state that could not be read.
    pub(super) fn unread_settings(&self) -> Vec<Diagnostic> {
        let read = self.fabric.switches().filter(|it| !self.inventory.gaps.contains_key(it));
        read.flat_map(|switch| self.unread_settings_of(switch)).collect()
    }

    pub(super) fn unread_settings_of(&self, switch: Device) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        let (chip, image) = (&self.chips[switch.index()], &self.images[switch.index()]);
        let mut add = |what: String, why: &str, remedy: &str| {
            let cause = format!("{what} of `{}` could not be read", self.fabric.name(switch));
            problems.push(Diagnostic::error("incomplete", cause).note(why).help(remedy));
        };
        let is_flat = |&input: &u8| chip.entry_for(image, input, 0) == Ok(Setting::Mode);
        let flat: PortSet = chip.linked.iter().filter(is_flat).collect();
        if !flat.is_empty() {
            add(
                format!("the tables for {}", show_inputs(flat)),
                "they are in flat mode",
                "`rioroute apply` puts the switch in hierarchical mode",
            );
        }
        let unconfirmed = self.unconfirmed_inputs[switch.index()];
        if !unconfirmed.is_empty() {
            add(
                format!("the tables for {}", show_inputs(unconfirmed)),
                "the registers that should show them differ from the global table, so they cannot be trusted",
                "write every entry anew, with `rioroute compile` and `rioroute run`",
            );
        }
        if chip.hides_shared_registers {
            add(
                "the default port and the multicast registers".to_owned(),
                "they read as 0 while port 0 is powered down",
                "power port 0 up to have them audited",
            );
        }
        let has_all_entries =
            image.table_settings().count() > 0xff || image.defaults.entries.is_some();
        if chip.has_associations() && image.defaults.associations.is_none() && has_all_entries {
            add(
                "the multicast associations of the unassigned IDs".to_owned(),
                "each mask that is in use would have to be asked about every ID, and too many are in use",
                "empty the masks that no group uses",
            );
        }
        problems
    }
}
