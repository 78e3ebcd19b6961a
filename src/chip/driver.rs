//! What a family of switches has to say about its route tables.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;

use super::domains::Division;
use super::image::Defaults;
use super::load::EntryWrites;
use super::lookup::Known;
use super::place::Place;
use super::{Chip, Image, Lookup, Replay, Setting, Value};
use crate::device::Register;
use crate::fabric::Port;

/// How one family keeps its routing state in registers, and looks IDs up in it. The defaults
/// describe a chip with no quirks. Facts that need no code are in `FamilyFacts`.
pub(super) trait TableDriver: Debug + Sync + RefUnwindSafe {
    /// The settings that the chip has besides its entries, its masks and its default port.
    fn controls(&self) -> &'static [Setting] {
        &[]
    }

    /// Where one input's copy of a setting is; for `None`, the broadcast or only copy.
    fn place(&self, chip: &Chip, image: &Image, setting: Setting, copy: Option<Port>) -> Place;

    /// The register contents for a value that is not a port.
    fn encode_value(&self, chip: &Chip, setting: Setting, value: Value) -> u32;

    /// The value that register contents stand for; none if they are a port, or mean nothing.
    fn decode_value(&self, chip: &Chip, setting: Setting, raw: u32) -> Option<Value>;

    /// The entry that an ID selects at one input. `Setting::Default` stands for an ID that has no
    /// entry, and `Setting::Mode` for a mode in which the tables' place is unconfirmed.
    fn entry_for(&self, chip: &Chip, image: &Image, input: Port, id: u16) -> Known<Setting>;

    /// Whether an `Entry` or a `Domain` exists at one input when IDs have 16 bits.
    fn has_wide_entry(&self, chip: &Chip, image: &Image, input: Port, setting: Setting) -> bool;

    /// Whether the entries of all 256 domains exist at one input, as far as `image` shows.
    fn has_every_domain_entry(&self, _image: &Image, _input: Port) -> bool {
        false
    }

    /// The name of an `Entry` whose number is not a whole ID.
    fn show_entry(&self, low: u16) -> String {
        format!("low byte {low:#04x}")
    }

    /// Whether to put all IDs in one flat table. `kept` is the lookup that is to stay, if any.
    fn uses_flat_table(&self, _chip: &Chip, _kept: Option<Lookup>) -> bool {
        false
    }

    /// Chooses the local domain of a chip that has one.
    fn place_local_domain(&self, _chip: &Chip, _divisions: &[Division], _image: &mut Image) {}

    /// The value of an entry that no ID needs.
    fn blank_entry(&self) -> Value {
        Value::Drop
    }

    /// Whether a domain's entry can point at a table of low bytes. If it cannot, only the local
    /// domain has such a table.
    fn domain_entry_can_name_table(&self) -> bool {
        true
    }

    fn domain_entry_can_name_mask(&self) -> bool {
        true
    }

    /// Whether each input has a mode and a local domain of its own, on which the registers of its
    /// entries depend. A new mode then leaves the entries undefined.
    fn entries_move_with_mode(&self) -> bool {
        false
    }

    /// Whether one write can set the mode of every input.
    fn can_broadcast_mode(&self) -> bool {
        true
    }

    /// Whether flat mode seems to work for 8-bit IDs, but no document confirms it.
    fn flat_mode_is_unconfirmed(&self) -> bool {
        false
    }

    /// Whether an entry that reads as "use the default port" may drop instead.
    fn default_entry_may_drop(&self) -> bool {
        false
    }

    /// Whether a write of 0xFFFF can take the host lock, which then reads as free.
    fn lock_may_jam(&self) -> bool {
        false
    }

    /// The register and the bit that show port 0 to be powered down, on a chip that then hides its
    /// chip-wide registers.
    fn port_0_power(&self) -> Option<(Register, u32)> {
        None
    }

    /// Whether `side_effect` gives something for any value of a setting.
    fn has_side_effect(&self, _setting: Setting) -> bool {
        false
    }

    /// The other setting that a write leaves unknown. `value` is none if the write may have failed.
    fn side_effect(&self, _setting: Setting, _value: Option<Value>) -> Option<Setting> {
        None
    }

    /// Writes many entries of one table in the fewest accesses. They are in rising order.
    fn write_entries(&self, writes: &mut EntryWrites<'_>, entries: &[(Setting, Value)]) {
        writes.singly(entries);
    }

    /// Follows a write to a register that reaches entries by a selector. It is the reverse of
    /// `place` and `write_entries`, and ignores any other register.
    fn replay_selected(&self, _replay: &mut Replay<'_>, _offset: u32, _value: u32) {}

    /// As much of the state after a reset as a source confirms.
    fn after_reset(&self) -> Defaults {
        Defaults::default()
    }
}
