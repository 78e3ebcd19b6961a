//! Where a register's value names output ports. Firmware has to know that, to leave out the ports
//! of missing cards.

use super::associations::{self, MaskCommand};
use super::place::Place;
use super::{Chip, Image, Setting, Value};
use crate::device::{Access, Op};
use crate::fabric::{Port, PortSet};
use crate::regs::standard::{DefaultPort, MaskPort, RoutePort};

/// How the value of an access names output ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PortField {
    /// It is a route entry, or `per_word` entries of a byte each. The code `drop` can replace one.
    Entries { per_word: u8, drop: u32 },
    /// It is a multicast mask, in which port `p` has bit `p + first_bit`.
    Bits { first_bit: i16 },
    /// It adds the ports of its bits to a mask. A write to `clear` takes them out again.
    AddedBits { first_bit: i16, clear: u32 },
    /// It adds one port to a mask. Writing `removal` in its place takes the port out again.
    AddedPort { port: Port, removal: u32 },
    /// It asks whether a mask has this port. The next access reads the answer.
    Question { port: Port },
}

impl Chip {
    /// How the value of one of this chip's accesses names ports, if it does.
    pub fn port_field(&self, op: &Op) -> Option<PortField> {
        let offset = op.access.offset();
        if op.register == DefaultPort::NAME {
            return None;
        }
        if let (MaskPort::NAME, Access::Write { value, .. }) = (op.register, op.access) {
            return match associations::decode_mask_command(value)? {
                MaskCommand::Add { port, removal } => Some(PortField::AddedPort { port, removal }),
                MaskCommand::Ask { port } => Some(PortField::Question { port }),
            };
        }
        let (nothing, copies) = (Image::default(), [None, Some(self.first_input())]);
        let is_register_of = |setting: Setting| {
            copies.iter().any(|&copy| match self.place(&nothing, setting, copy) {
                Place::Word(word) => word.register.name == op.register,
                _ => false,
            })
        };
        let drop = self.encode_value(Setting::Entry(0), self.blank_entry());
        if is_register_of(Setting::Entry(0)) || is_register_of(Setting::Domain(0)) {
            return Some(PortField::Entries { per_word: 1, drop });
        }
        // A chip whose entries have registers of their own uses this one for four at a time.
        if op.register == RoutePort::NAME {
            return Some(PortField::Entries { per_word: 4, drop });
        }
        if is_register_of(Setting::Mask(0)) {
            let port_0 = self.encode_value(Setting::Mask(0), Value::Ports(PortSet::from_word(1)));
            return Some(PortField::Bits { first_bit: port_0.trailing_zeros() as i16 });
        }
        [None].into_iter().chain(self.ports.iter().map(Some)).find_map(|copy| {
            let Place::MaskWords(words) = self.place(&nothing, Setting::Mask(0), copy) else {
                return None;
            };
            let index = offset.checked_sub(words.start)? / 4;
            let (mask, word) = (index / (2 * words.words), index % (2 * words.words));
            if op.register != words.set(0).name || mask >= u32::from(self.mask_count) {
                return None;
            }
            let first_bit = -32 * word as i16;
            Some(match op.access.is_write() {
                true => PortField::AddedBits { first_bit, clear: offset + 4 * words.words },
                false => PortField::Bits { first_bit },
            })
        })
    }
}
