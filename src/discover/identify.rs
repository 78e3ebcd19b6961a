//! Which model a switch is, and where it keeps its tables.

use super::Explorer;
use super::device_info::DeviceInfo;
use super::map::Place;
use super::switch::Switch;
use crate::chip::Chip;
use crate::device::{Register, Registers, read_layout};
use crate::error::Result;
use crate::fabric::{Catalog, Model, Port, TableLayout, generic_model_name};
use crate::reach::Undo;
use crate::regs::standard::{LevelInfo, TableControl};

impl Explorer<'_> {
    /// Works out which model a switch is. The inner error says why it cannot be described.
    pub(super) fn identify_switch(
        &mut self,
        place: Place,
        seen: &DeviceInfo,
    ) -> Result<std::result::Result<Switch, String>> {
        let strange =
            |why: &str| format!("a switch with the identity {:#010x} {why}", seen.identity);
        let Some(model) = self.model_of(seen).cloned() else {
            return Ok(Err(strange("that has no standard route registers")));
        };
        let count = model.ports.or(seen.port_count).unwrap_or_default();
        let ports = model.port_set(count);
        if !(2..=model.most_ports()).contains(&count) || !ports.contains(seen.entrance.port) {
            return Ok(Err(strange(&format!(
                "that reports {count} ports and was entered by port {}",
                seen.entrance.port
            ))));
        }
        let is_reported = model.facts().reports_its_layout();
        let mut layout = if is_reported { model.layout } else { model.usual_layout(count) };
        let mut was_flat = false;
        if is_reported && let Some(block) = seen.blocks.routing_table {
            let kept = self.journal.entries().len();
            was_flat = self.borrow_levels(place, block, count)?;
            layout = read_layout(&mut self.at(place.approach)?, block, count)?;
            self.undo_all_but(kept)?;
        }
        if model.facts().has_table_block() && layout.is_none() {
            return Ok(Err(strange("whose routing tables are missing or unevenly spaced")));
        }
        let mut chip = Chip::new(&model, ports, layout, self.map.width);
        chip.hides_shared_registers = seen.scratch.is_some();
        let mut switch = Switch::new(model, chip);
        switch.was_disturbed = was_flat;
        Ok(Ok(switch))
    }

    fn model_of(&self, seen: &DeviceInfo) -> Option<&Model> {
        let has_table_block = seen.features.dev32();
        let is_standard = has_table_block || seen.features.standard_route();
        let name = generic_model_name(has_table_block);
        let generic = || if is_standard { Catalog::built_in().find(name) } else { None };
        self.catalog.with_identity(seen.identity).or_else(generic)
    }

    /// Puts a switch in three-level mode for a moment, since its Info registers give the layout
    /// only then (Part 3, §3.6). Returns whether some port was in flat mode.
    fn borrow_levels(&mut self, place: Place, block: u32, ports: Port) -> Result<bool> {
        let control =
            |set: u32| Register::new(TableControl::NAME, block + TableControl::offset(set));
        let (levels, mut bus) = (TableControl::THREE_LEVELS, self.at(place.approach)?);
        // The broadcast control cannot be read, but in flat mode it has no level 2.
        let is_broadcast_flat = bus.read(block + LevelInfo::offset(0_u32, 2_u32))? == 0;
        let sets = 1..=u32::from(ports);
        let modes: Vec<u32> =
            sets.clone().map(|it| bus.read(control(it).offset)).collect::<Result<_>>()?;
        if is_broadcast_flat {
            for (set, &old) in sets.zip(&modes) {
                let meaning =
                    format!("port {}'s {} should be {old:#010x}", set - 1, TableControl::NAME);
                self.journal.push(place, Undo::Register(control(set).write(old, meaning)));
            }
            self.journal.push(
                place,
                Undo::Register(control(0).write(0, "its broadcast mode should be flat")),
            );
            self.at(place.approach)?.write(control(0).offset, levels)?;
        } else {
            sets.into_iter()
                .try_for_each(|set| self.borrow_bits(place, control(set), levels, levels))?;
        }
        Ok(is_broadcast_flat || modes.iter().any(|mode| mode & levels == 0))
    }
}

/// The layout that a switch's entry need not give.
pub(super) fn usual_layout(model: &Model, ports: Port) -> Option<TableLayout> {
    model.layout.or(model.facts().reports_its_layout().then(|| TableLayout::generic(ports)))
}
