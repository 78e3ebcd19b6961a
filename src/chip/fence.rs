//! The tables that firmware leaves in a switch beside an empty slot.

use super::{Cell, Chip, Image, Setting, Value};
use crate::fabric::PortSet;

impl Chip {
    /// The image with a drop in place of each entry that names one of `ports`, and with those ports
    /// in no mask.
    pub fn fenced(&self, image: &Image, ports: PortSet) -> Image {
        let mut fenced = image.clone();
        for (setting, cell) in image.cells.iter() {
            let change = |value: Option<Value>| match (setting, value) {
                (_, Some(Value::Port(port))) if ports.contains(port) => Some(self.blank_entry()),
                (Setting::Mask(_), Some(Value::Ports(all))) => Some(Value::Ports(all.minus(ports))),
                _ => value,
            };
            let mut new = Cell::default();
            new.set(None, change(cell.common));
            cell.exceptions.iter().for_each(|&(input, value)| new.set(Some(input), change(value)));
            fenced.cells.insert(setting, new);
        }
        fenced
    }
}
