//! The contents of route tables, with runs of one value counted. A table's writes and its checks
//! share one list, and so do switches whose tables are the same.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::steps::Step;
use crate::chip::PortField;
use crate::emit::printable::c_comment;

/// The most items under one count, which has seven bits.
const MOST_ITEMS: usize = 128;
/// A shorter run of one value costs less among the items around it.
const FEWEST_SAME: usize = 3;

#[derive(Default)]
pub(super) struct Lists {
    /// The lines of the C array.
    pub text: String,
    pub bytes: usize,
    positions: FxHashMap<Vec<u16>, u32>,
    /// The device whose steps are being folded.
    pub owner: String,
}

impl Lists {
    /// Returns the position of the list of these route entries, and its bytes for each of them.
    pub fn add(&mut self, steps: &[&Step]) -> (u32, u8) {
        let is_block = matches!(steps[0].shape.ports, Some(PortField::Entries { per_word: 4, .. }));
        let items: Vec<u16> = match is_block {
            true => steps.iter().flat_map(|it| it.value.to_le_bytes()).map(u16::from).collect(),
            false => steps.iter().map(|it| it.value as u16).collect(),
        };
        let size = if items.iter().all(|&item| item <= 0xff) { 1 } else { 2 };
        let position = self.positions.get(&items).copied().unwrap_or_else(|| {
            let position = self.bytes as u32;
            self.append(&items, size, steps);
            self.positions.insert(items, position);
            position
        });
        (position, if is_block { 4 } else { size })
    }

    fn append(&mut self, items: &[u16], size: u8, steps: &[&Step]) {
        let (per_step, text) = (items.len() / steps.len(), &mut self.text);
        let _ = writeln!(text, "\n    /* {}: for {} */", self.bytes, c_comment(&self.owner));
        let same_from = |at: usize| {
            items[at..].iter().take(MOST_ITEMS).take_while(|&&item| item == items[at]).count()
        };
        let show = |item: u16| match size {
            1 => format!("{item:#04x},"),
            _ => format!("RR_2({item:#05x}),"),
        };
        let mut at = 0;
        while at < items.len() {
            let is_different = |&index: &usize| same_from(index) < FEWEST_SAME;
            let different = (at..items.len()).take(MOST_ITEMS).take_while(is_different).count();
            if different == 0 {
                let (count, item) = (same_from(at), show(items[at]));
                let range = format!("entries {at:#04x} to {:#04x} of the list", at + count - 1);
                let _ = writeln!(text, "    RR_SAME({count}), {item} /* {range} */");
                (at, self.bytes) = (at + count, self.bytes + 1 + usize::from(size));
                continue;
            }
            let _ = write!(text, "    RR_DIFFERENT({different}),");
            for index in at..at + different {
                let starts_line = index == at || index % per_step == 0;
                *text += if starts_line { "\n        " } else { " " };
                *text += &show(items[index]);
                if index + 1 == at + different || (index + 1) % per_step == 0 {
                    let _ = write!(text, " /* {} */", c_comment(&steps[index / per_step].meaning));
                }
            }
            text.push('\n');
            (at, self.bytes) = (at + different, self.bytes + 1 + different * usize::from(size));
        }
    }
}
