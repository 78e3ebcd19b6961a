//! The packet counters of a port: which registers hold them, and what switches them on.
//!
//! The sequences are those of IDT's `CPS_SC.c`, `RXS_SC.c` and `Tsi57x_SC.c`. An RXS and a Tsi57x
//! have a few counters that can each be set to count anything. One that other software has set to
//! count something else is left to it.

use crate::device::Registers;
use crate::error::Result;
use crate::fabric::{Device, Fabric, Family, Port};
use crate::regs::{cps, rxs, tsi};

/// What a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantity {
    Packets,
    /// Packet-retry control symbols, by which a receiver says that it has no room.
    Retries,
    Drops,
    /// Packet-not-accepted control symbols, by which a receiver reports an error.
    Errors,
}

/// What a counter counts, and whether it is what the port sends rather than what it receives.
pub(crate) type Subject = (Quantity, bool);

const RECEIVED: bool = false;
const SENT: bool = true;

/// The counters of one port, as its registers stand.
#[derive(Debug, Default)]
pub(crate) struct PortCounters {
    /// The offset of each counter. Those of one subject add up.
    pub counters: Vec<(Subject, u32)>,
    /// The subjects that no counter was free for.
    pub unserved: Vec<Subject>,
    /// What has to be done before all the counters count, in order.
    pub set_up: Vec<SetUpStep>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum SetUpStep {
    Write {
        offset: u32,
        value: u32,
    },
    /// Reads a counter, to clear what it has counted so far.
    Clear {
        offset: u32,
    },
}

/// How the chips of one family count.
pub(crate) struct CounterDriver {
    /// Whether a read clears a counter. Otherwise it wraps round.
    pub clears_on_read: bool,
    /// Reads how a port's counters are set. The flag lets it take those that count something else.
    pub examine: fn(&mut dyn Registers, Port, bool) -> Result<PortCounters>,
}

/// How a switch counts, or none if no source describes its counters.
pub(crate) fn counter_driver(fabric: &Fabric, switch: Device) -> Option<CounterDriver> {
    match fabric.switch(switch).model.family {
        Family::CpsGen2 => Some(CounterDriver { clears_on_read: true, examine: examine_cps }),
        Family::Rxs => Some(CounterDriver { clears_on_read: false, examine: examine_rxs }),
        Family::Tsi57x => Some(CounterDriver { clears_on_read: true, examine: examine_tsi }),
        Family::GenericA | Family::GenericB | Family::CpsGen1 | Family::Tsi568 => None,
    }
}

fn examine_cps(registers: &mut dyn Registers, port: Port, _: bool) -> Result<PortCounters> {
    let counters = vec![
        ((Quantity::Packets, RECEIVED), cps::PacketsReceived::offset(port)),
        ((Quantity::Packets, SENT), cps::PacketsSent::offset(port)),
        ((Quantity::Retries, RECEIVED), cps::RetriesReceived::offset(port)),
        ((Quantity::Retries, SENT), cps::RetriesSent::offset(port)),
        ((Quantity::Drops, RECEIVED), cps::InputDrops::offset(port)),
        ((Quantity::Drops, SENT), cps::OutputDrops::offset(port)),
        ((Quantity::Drops, SENT), cps::TimeToLiveDrops::offset(port)),
        ((Quantity::Drops, SENT), cps::CrcLimitDrops::offset(port)),
        ((Quantity::Errors, RECEIVED), cps::RefusalsReceived::offset(port)),
        ((Quantity::Errors, SENT), cps::RefusalsSent::offset(port)),
    ];
    let offset = cps::PortOperations::offset(port);
    let operations = cps::PortOperations(registers.read(offset)?);
    let mut set_up = Vec::new();
    if !operations.counters() {
        set_up.push(SetUpStep::Write { offset, value: operations.with_counters(true).0 });
        set_up.extend(counters.iter().map(|&(_, offset)| SetUpStep::Clear { offset }));
    }
    Ok(PortCounters { counters, unserved: Vec::new(), set_up })
}

/// Gives each wanted setting a counter: one that has it already, or else one that `is_free`.
/// Returns the number of each one's counter.
fn allot(settings: &[u32], wanted: &[u32], is_free: &dyn Fn(u32) -> bool) -> Vec<Option<usize>> {
    let holder = |setting: u32| settings.iter().position(|&it| it == setting);
    let is_ours = |at: usize| wanted.contains(&settings[at]) && holder(settings[at]) == Some(at);
    let mut free = (0..settings.len()).filter(|&at| !is_ours(at) && is_free(settings[at]));
    wanted.iter().map(|&setting| holder(setting).or_else(|| free.next())).collect()
}

fn examine_rxs(registers: &mut dyn Registers, port: Port, takes_all: bool) -> Result<PortCounters> {
    const OFF: u8 = 0x7f;
    let kinds = [
        (Quantity::Packets, 0),
        (Quantity::Drops, 0xa),
        (Quantity::Retries, 8),
        (Quantity::Errors, 9),
    ];
    let (subjects, wanted): (Vec<Subject>, Vec<u32>) = (kinds.into_iter())
        .flat_map(|(quantity, kind)| {
            let select = rxs::CounterSelect(0).with_priorities(0xff).with_kind(kind);
            [RECEIVED, SENT].map(|is_sent| ((quantity, is_sent), select.with_transmit(is_sent).0))
        })
        .unzip();
    let enable = rxs::CounterEnable(registers.read(rxs::CounterEnable::offset(port))?);
    let mut settings = [0; 8];
    registers.read_adjacent(rxs::CounterSelect::offset(port, 0_u32), &mut settings)?;
    let is_free = |setting: u32| {
        takes_all || !enable.enable() || setting == 0 || rxs::CounterSelect(setting).kind() == OFF
    };
    let mut found = PortCounters::default();
    if !enable.enable() {
        let (offset, value) = (rxs::CounterEnable::offset(port), enable.with_enable(true).0);
        found.set_up.push(SetUpStep::Write { offset, value });
    }
    let numbers = allot(&settings, &wanted, &is_free);
    for ((subject, value), number) in subjects.into_iter().zip(wanted).zip(numbers) {
        let Some(number) = number else {
            found.unserved.push(subject);
            continue;
        };
        let counter = rxs::CounterValue::offset(port, number as u32);
        found.counters.push((subject, counter));
        if settings[number] != value || !enable.enable() {
            let offset = rxs::CounterSelect::offset(port, number as u32);
            found.set_up.push(SetUpStep::Write { offset, value });
            found.set_up.push(SetUpStep::Write { offset: counter, value: 0 });
        }
    }
    Ok(found)
}

/// A Tsi57x counts neither drops nor errors, and counts unicast and multicast packets apart.
fn examine_tsi(registers: &mut dyn Registers, port: Port, takes_all: bool) -> Result<PortCounters> {
    use tsi::CounterSelect;
    const FIELDS: u32 =
        CounterSelect::ODD_PRIORITIES | CounterSelect::ODD_TRANSMIT | CounterSelect::ODD_KIND;
    // An even counter has the fields of an odd one, in the upper half of their register.
    let shift = |number: usize| if number.is_multiple_of(2) { 16 } else { 0 };
    let kinds = [(Quantity::Packets, 1), (Quantity::Packets, 5), (Quantity::Retries, 2)];
    let (subjects, wanted): (Vec<Subject>, Vec<u32>) = (kinds.into_iter())
        .flat_map(|(quantity, kind)| {
            let select = CounterSelect(0).with_odd_priorities(0xf).with_odd_kind(kind);
            [RECEIVED, SENT]
                .map(|is_sent| ((quantity, is_sent), select.with_odd_transmit(is_sent).0))
        })
        .unzip();
    let mut pairs = [0; 3];
    registers.read_adjacent(CounterSelect::offset(port, 0_u32), &mut pairs)?;
    let settings: [u32; 6] =
        std::array::from_fn(|number| pairs[number / 2] >> shift(number) & FIELDS);
    let is_free = |setting: u32| takes_all || CounterSelect(setting).odd_priorities() == 0;
    let mut found = PortCounters::default();
    let numbers = allot(&settings, &wanted, &is_free);
    for ((subject, setting), number) in subjects.into_iter().zip(wanted).zip(numbers) {
        let Some(number) = number else {
            found.unserved.push(subject);
            continue;
        };
        let counter = tsi::CounterValue::offset(port, number as u32);
        found.counters.push((subject, counter));
        if settings[number] != setting {
            let pair = &mut pairs[number / 2];
            *pair = *pair & !(FIELDS << shift(number)) | setting << shift(number);
            let offset = CounterSelect::offset(port, number as u32 / 2);
            found.set_up.push(SetUpStep::Write { offset, value: *pair });
            found.set_up.push(SetUpStep::Clear { offset: counter });
        }
    }
    Ok(found)
}
