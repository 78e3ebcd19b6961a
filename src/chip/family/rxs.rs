//! IDT's RXS switches: the standard routing table block, and a filter of each input's outputs.

use super::generic_b::GenericB;
use super::recovery::RxsRecovery;
use crate::chip::driver::TableDriver;
use crate::chip::lookup::{Known, entry_by_domain, known};
use crate::chip::place::{Place, Word};
use crate::chip::{Chip, Image, Setting, Value};
use crate::device::repair::Recovery;
use crate::device::{Op, PortDriver, Register, register};
use crate::fabric::{IdWidth, Port, PortSet};
use crate::regs::rxs::{MaintenanceRouteEnable, PortWriteRoute, RouteEnable};

#[derive(Debug)]
pub(super) struct Rxs;

impl TableDriver for Rxs {
    fn controls(&self) -> &'static [Setting] {
        &[Setting::Mode, Setting::Filter]
    }

    fn place(&self, chip: &Chip, image: &Image, setting: Setting, copy: Option<Port>) -> Place {
        match (setting, copy) {
            (Setting::Filter, Some(port)) => {
                Place::Word(Word::part(register!(RouteEnable, port), chip.ports.0[0]))
            }
            _ => GenericB.place(chip, image, setting, copy),
        }
    }

    fn encode_value(&self, chip: &Chip, setting: Setting, value: Value) -> u32 {
        GenericB.encode_value(chip, setting, value)
    }

    fn decode_value(&self, chip: &Chip, setting: Setting, raw: u32) -> Option<Value> {
        match setting {
            Setting::Filter => Some(Value::Ports(PortSet::from_word(raw))),
            _ => GenericB.decode_value(chip, setting, raw),
        }
    }

    fn entry_for(&self, chip: &Chip, image: &Image, input: Port, id: u16) -> Known<Setting> {
        // Linux's `idt_gen3.c` routes 8-bit IDs through the same table in flat mode.
        if known(image, Setting::Mode, input)? == Value::Flat && chip.width == IdWidth::Dev16 {
            return Ok(Setting::Mode);
        }
        entry_by_domain(chip, image, input, id)
    }

    fn has_wide_entry(&self, chip: &Chip, image: &Image, input: Port, setting: Setting) -> bool {
        GenericB.has_wide_entry(chip, image, input, setting)
    }

    fn has_every_domain_entry(&self, image: &Image, input: Port) -> bool {
        GenericB.has_every_domain_entry(image, input)
    }

    fn show_entry(&self, at: u16) -> String {
        GenericB.show_entry(at)
    }

    fn flat_mode_is_unconfirmed(&self) -> bool {
        true
    }
}

impl PortDriver for Rxs {
    fn error_management_block(&self) -> Option<u32> {
        Some(super::ERROR_MANAGEMENT)
    }

    /// IDT's library clears it while it changes a port (`rxs_pc_set_cfg_halt_traffic`).
    fn maintenance_enable(&self, port: Port) -> Option<(Register, u32)> {
        Some((register!(MaintenanceRouteEnable, port), MaintenanceRouteEnable::ENABLE))
    }

    fn recovery(&self) -> &'static dyn Recovery {
        &RxsRecovery
    }

    fn route_port_writes(&self, ports: PortSet, exit: Port) -> Option<Op> {
        Some(register!(PortWriteRoute).modify(1 << exit, ports.0[0], format!("by port {exit}")))
    }
}
