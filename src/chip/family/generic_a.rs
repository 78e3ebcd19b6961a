//! A switch with only the standard route registers (RapidIO 4.1 Part 3, §3.5).

use crate::chip::driver::TableDriver;
use crate::chip::image::Defaults;
use crate::chip::lookup::Known;
use crate::chip::place::{Place, Word};
use crate::chip::{Chip, Image, Lookup, Replay, Setting, Value};
use crate::device::register;
use crate::fabric::{Port, PortSet};
use crate::regs::standard::{DefaultPort, RoutePort, RouteSelect};

/// The port that stands for a drop. The specification has none; Linux's `rio_std_route_clr_table`
/// writes this one.
const NO_ROUTE: u32 = 0xff;

#[derive(Debug)]
pub(super) struct GenericA;

impl TableDriver for GenericA {
    fn place(&self, _: &Chip, _: &Image, setting: Setting, _: Option<Port>) -> Place {
        Place::Word(match setting {
            Setting::Entry(id) => Word::whole(register!(RoutePort), RoutePort::PORT)
                .behind(register!(RouteSelect), RouteSelect(0).with_id(id).0),
            _ => Word::whole(register!(DefaultPort), DefaultPort::PORT),
        })
    }

    fn encode_value(&self, _: &Chip, _: Setting, _: Value) -> u32 {
        NO_ROUTE
    }

    fn decode_value(&self, _: &Chip, _: Setting, raw: u32) -> Option<Value> {
        (raw == NO_ROUTE).then_some(Value::Drop)
    }

    fn entry_for(&self, _: &Chip, _: &Image, _: Port, id: u16) -> Known<Setting> {
        Ok(Setting::Entry(id))
    }

    fn has_wide_entry(&self, _: &Chip, _: &Image, _: Port, setting: Setting) -> bool {
        matches!(setting, Setting::Entry(_))
    }

    fn uses_flat_table(&self, _: &Chip, _: Option<Lookup>) -> bool {
        true
    }

    fn replay_selected(&self, replay: &mut Replay<'_>, offset: u32, value: u32) {
        if let (RoutePort::OFFSET, Some(&select)) =
            (offset, replay.registers.get(&RouteSelect::OFFSET))
        {
            replay.set_raw(Setting::Entry(RouteSelect(select).id()), None, value & RoutePort::PORT);
        }
    }

    /// Part 11, §4.3 gives the multicast registers' reset values; the entries have none.
    fn after_reset(&self) -> Defaults {
        let masks = Some(Value::Ports(PortSet::default()));
        Defaults { entries: None, masks, associations: Some(Value::Off) }
    }
}
