//! The Tsi57x and Tsi568 (IDT `Tsi57x_RT.c`; kernel-rapidio `tsi57x.c` and `tsi568.c`).

use super::recovery::Tsi57xRecovery;
use crate::chip::domains::Division;
use crate::chip::driver::TableDriver;
use crate::chip::load::{EntryWrites, entry_number};
use crate::chip::lookup::{FLAT_IDS, Known, known};
use crate::chip::place::{Place, Word};
use crate::chip::{Cell, Chip, Image, Lookup, Replay, Setting, Value};
use crate::device::repair::{Recovery, StandardRecovery};
use crate::device::{Op, PortDriver, Register, register};
use crate::fabric::{IdWidth, Port, PortSet};
use crate::regs::standard::DefaultPort;
use crate::regs::tsi::{
    LookupBase, LookupEntry, LookupSelect, MacControl, MulticastId, MulticastPorts, PortLookupBase,
    PortLookupEntry, PortLookupSelect, PortMode,
};

/// The port that means "use the default port" in an entry, and a drop as the default port.
const UNMAPPED: u32 = 0xff;

/// The two generations. A Tsi568 is like a Tsi57x that is always in flat mode, and has no masks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tsi {
    Tsi568,
    Tsi57x,
}

impl Tsi {
    fn has_modes(self) -> bool {
        self == Self::Tsi57x
    }
}

impl TableDriver for Tsi {
    fn controls(&self) -> &'static [Setting] {
        if self.has_modes() { &[Setting::Mode, Setting::LocalDomain] } else { &[] }
    }

    fn place(&self, chip: &Chip, image: &Image, setting: Setting, copy: Option<Port>) -> Place {
        Place::Word(word(chip, image, setting, copy))
    }

    fn encode_value(&self, chip: &Chip, setting: Setting, value: Value) -> u32 {
        match (setting, value) {
            (_, Value::Flat) => PortMode::FLAT,
            (_, Value::Domain(base)) => LookupBase(0).with_domain(base).0,
            (_, Value::Ports(ports)) => encode_ports(ports),
            (_, Value::Id(id)) => {
                MulticastId(0)
                    .with_enable(true)
                    .with_dev16(chip.width == IdWidth::Dev16)
                    .with_id(id)
                    .0
            }
            (Setting::Mode | Setting::GroupId(_), _) => 0,
            _ => UNMAPPED,
        }
    }

    fn decode_value(&self, chip: &Chip, setting: Setting, raw: u32) -> Option<Value> {
        let group = MulticastId(raw);
        Some(match (setting, raw) {
            (Setting::Mode, 0) => Value::Hierarchical,
            (Setting::Mode, _) => Value::Flat,
            (Setting::LocalDomain, _) => Value::Domain(LookupBase(raw).domain()),
            (Setting::Mask(_), _) => {
                Value::Ports(PortSet::from_word(MulticastPorts(raw).ports().into()))
            }
            (Setting::GroupId(_), _) if !group.enable() => Value::Off,
            (Setting::GroupId(_), _) if group.dev16() == (chip.width == IdWidth::Dev16) => {
                Value::Id(group.id() & chip.width.all_ones())
            }
            (Setting::Default, UNMAPPED) => Value::Drop,
            (Setting::Entry(_) | Setting::Domain(_), UNMAPPED) => Value::Default,
            _ => return None,
        })
    }

    fn entry_for(&self, chip: &Chip, image: &Image, input: Port, id: u16) -> Known<Setting> {
        if !self.has_modes() || known(image, Setting::Mode, input)? == Value::Flat {
            return Ok(if id < FLAT_IDS { Setting::Entry(id) } else { Setting::Default });
        }
        let [high, low] = id.to_be_bytes();
        let is_local = known(image, Setting::LocalDomain, input)? == Value::Domain(high)
            || chip.width == IdWidth::Dev8;
        Ok(if is_local { Setting::Entry(low.into()) } else { Setting::Domain(high) })
    }

    fn has_wide_entry(&self, _: &Chip, image: &Image, input: Port, setting: Setting) -> bool {
        let has_levels =
            self.has_modes() && image.get(Setting::Mode, input) == Some(Value::Hierarchical);
        match setting {
            Setting::Domain(high) => {
                has_levels && image.get(Setting::LocalDomain, input) != Some(Value::Domain(high))
            }
            Setting::Entry(at) if has_levels => at <= 0xff,
            _ => matches!(setting, Setting::Entry(..FLAT_IDS)),
        }
    }

    fn show_entry(&self, at: u16) -> String {
        format!("entry {at:#04x}")
    }

    fn uses_flat_table(&self, chip: &Chip, kept: Option<Lookup>) -> bool {
        !self.has_modes()
            || kept.map_or(chip.highest_id < FLAT_IDS, |lookup| lookup == Lookup::Flat)
    }

    /// Each input's local domain is the one that needs the table of low bytes, or else an unused
    /// one.
    fn place_local_domain(&self, chip: &Chip, divisions: &[Division], image: &mut Image) {
        let unused = chip.spare_domain();
        let base = |it: &Division| it.tables.keys().next().copied().unwrap_or(unused);
        let bases = divisions.iter().flat_map(|division| {
            division.inputs.iter().map(|input| (Some(input), Value::Domain(base(division))))
        });
        let local = Cell::of(&bases.collect::<Vec<_>>());
        // Selecting the local domain's own entry would reach the table of low bytes.
        for high in divisions.iter().map(base) {
            let (setting, as_local) = (Setting::Domain(high), Some(Value::Domain(high)));
            let cell = image.cell(setting);
            image.set(setting, None, if local.common == as_local { None } else { cell.common });
            for input in chip.ports.iter() {
                let value = if local.get(input) == as_local { None } else { cell.get(input) };
                image.set(setting, Some(input), value);
            }
        }
        image.cells.insert(Setting::LocalDomain, local);
    }

    /// No entry can drop. An unused one names the default port, which drops.
    fn blank_entry(&self) -> Value {
        Value::Default
    }

    fn domain_entry_can_name_table(&self) -> bool {
        false
    }

    /// A Tsi57x spreads one memory over its tables differently in each mode.
    fn entries_move_with_mode(&self) -> bool {
        self.has_modes()
    }

    /// The broadcast register would copy one port's other bits to all.
    fn can_broadcast_mode(&self) -> bool {
        false
    }

    /// IDT's library drops an ID by an entry of inverted parity, and that bit cannot be read.
    fn default_entry_may_drop(&self) -> bool {
        *self == Self::Tsi57x
    }

    /// IDT's `riocp_pe_lock` warns of this.
    fn lock_may_jam(&self) -> bool {
        *self == Self::Tsi57x
    }

    fn port_0_power(&self) -> Option<(Register, u32)> {
        (*self == Self::Tsi57x).then(|| (register!(MacControl, 0_u32), MacControl::EVEN_IS_DOWN))
    }

    fn has_side_effect(&self, setting: Setting) -> bool {
        setting == Setting::LocalDomain
    }

    fn side_effect(&self, setting: Setting, value: Option<Value>) -> Option<Setting> {
        match (setting, value) {
            (Setting::LocalDomain, Some(Value::Domain(base))) => Some(Setting::Domain(base)),
            _ => None,
        }
    }

    fn replay_selected(&self, replay: &mut Replay<'_>, offset: u32, value: u32) {
        let chip = replay.chip;
        for copy in [None].into_iter().chain(chip.linked.iter().map(Some)) {
            let entry = word(chip, &replay.image, Setting::Entry(0), copy);
            let selector = entry.select.map(|(selector, _)| selector.offset);
            let selection = selector.and_then(|it| replay.registers.get_mut(&it));
            let (true, Some(selection)) = (entry.register.offset == offset, selection) else {
                continue;
            };
            let (select, input) = (LookupSelect(*selection), copy.unwrap_or(chip.first_input()));
            if select.auto_increment() {
                *selection = select.with_id(select.id().wrapping_add(1)).0;
            }
            if let Ok(setting @ (Setting::Entry(_) | Setting::Domain(_))) =
                self.entry_for(chip, &replay.image, input, select.id())
            {
                replay.set_raw(setting, copy, value & entry.mask);
            }
        }
    }

    fn write_entries(&self, writes: &mut EntryWrites<'_>, entries: &[(Setting, Value)]) {
        for run in entries.chunk_by(|one, next| entry_number(one.0) + 1 == entry_number(next.0)) {
            if run.len() == 1 {
                writes.singly(run);
                continue;
            }
            let (copy, first) = (writes.copy, entry_number(run[0].0));
            let values: Vec<Value> = run.iter().map(|&(_, value)| value).collect();
            writes.ops.extend(run_writes(writes.chip, writes.now, copy, first, &values));
            run.iter().for_each(|&(setting, value)| writes.now.set(setting, copy, Some(value)));
        }
    }
}

impl PortDriver for Tsi {
    /// No source gives the Tsi568's.
    fn error_management_block(&self) -> Option<u32> {
        (*self == Self::Tsi57x).then_some(super::ERROR_MANAGEMENT)
    }

    fn recovery(&self) -> &'static dyn Recovery {
        if *self == Self::Tsi57x { &Tsi57xRecovery } else { &StandardRecovery }
    }
}

fn word(chip: &Chip, image: &Image, setting: Setting, copy: Option<Port>) -> Word {
    let entry = |id: u16| {
        let (selector, entry) = match copy {
            Some(port) => (register!(PortLookupSelect, port), register!(PortLookupEntry, port)),
            None => (register!(LookupSelect), register!(LookupEntry)),
        };
        Word::whole(entry, LookupEntry::PORT).behind(selector, LookupSelect(0).with_id(id).0)
    };
    let input = copy.unwrap_or(chip.first_input());
    match (setting, copy) {
        (Setting::Entry(id), _) => {
            match (image.get(Setting::Mode, input), image.get(Setting::LocalDomain, input)) {
                (Some(Value::Hierarchical), Some(Value::Domain(base))) => {
                    entry(u16::from(base) << 8 | id)
                }
                _ => entry(id),
            }
        }
        (Setting::Domain(high), _) => entry(u16::from(high) << 8),
        (Setting::LocalDomain, None) => Word::whole(register!(LookupBase), LookupBase::DOMAIN),
        (Setting::LocalDomain, Some(port)) => {
            Word::whole(register!(PortLookupBase, port), LookupBase::DOMAIN)
        }
        (Setting::Mode, _) => Word::part(register!(PortMode, input), PortMode::FLAT),
        (Setting::Mask(mask), _) => {
            Word::whole(register!(MulticastPorts, mask), encode_ports(chip.ports))
        }
        (Setting::GroupId(mask), _) => {
            let fields = MulticastId::ENABLE | MulticastId::DEV16 | MulticastId::ID;
            Word::whole(register!(MulticastId, mask), fields)
        }
        _ => Word::whole(register!(DefaultPort), DefaultPort::PORT),
    }
}

fn encode_ports(ports: PortSet) -> u32 {
    MulticastPorts(0).with_ports(ports.0[0] as u16).0
}

/// Writes adjacent entries from `first`, behind one auto-incrementing selection.
fn run_writes(
    chip: &Chip,
    image: &Image,
    copy: Option<Port>,
    first: u16,
    values: &[Value],
) -> Vec<Op> {
    let word = word(chip, image, Setting::Entry(first), copy);
    let select = word.select.map(|(selector, id)| {
        let meaning = format!("select {first:#04x}, and move on after each entry");
        selector.write(LookupSelect(id).with_auto_increment(true).0, meaning)
    });
    let entries = (first..).map(Setting::Entry).zip(values).map(|(setting, &value)| {
        word.register
            .write(chip.encode_value(setting, value), chip.assignment(setting, copy, value))
    });
    select.into_iter().chain(entries).collect()
}
