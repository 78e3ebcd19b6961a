//! Holds `--set-links` to the accesses by which IDT's library changes a CPS-1848's speed and width.
//!
//! A mock gets the values that the trace has read. Our writes to the mode, PLL, lane, reset and port
//! registers must then be the trace's first ones, in their order, and must leave the same state. The
//! rest of the trace repeats writes, or inverts lanes through registers that no header defines.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rioroute::{Fabric, I2cAddress, I2cMaster, LiveOptions, Mock, TransportError};
use serde_json::Value;

use super::steps::{Kind, Trace, values_of};
use super::{Tally, routed};

const RESET: u32 = 0xf2_0300;

pub fn check(tally: &mut Tally, folder: &Path) {
    for scenario in ["speed", "width"] {
        let name = format!("cps1848-{scenario}");
        tally.check(&format!("links {name}"), || compare(&Trace::load(folder, &name)?));
    }
}

/// The bits of a register that decide a link's rate. It is none for other registers.
fn essential_bits(offset: u32) -> Option<u32> {
    match offset {
        0xf2_0200 | RESET | 0xff_0000..=0xff_00b0 | 0xff_8000..=0xff_af00 => Some(u32::MAX),
        // The width override, Port Disable and the enables.
        0x15c..=0x37c if offset % 0x20 == 0x1c => Some(0x07e0_0000),
        _ => None,
    }
}

/// The trace's reads or writes of those registers.
fn accesses(trace: &Trace, kind: Kind) -> Vec<(u32, u32)> {
    let essential = |(offset, value): (u32, u32)| Some((offset, value & essential_bits(offset)?));
    values_of(&trace.steps(), kind).into_iter().filter_map(essential).collect()
}

/// The board that the intent asks for. The ports that it does not name stay at 4x 6.25 Gbaud.
fn board(intent: &Value) -> Result<Fabric> {
    let mut rates = Vec::from_iter((0..12).map(|port| (port, "4x 6.25".to_owned())));
    let changed: Vec<(u64, String)> = match (intent["port"].as_u64(), intent["to"].as_object()) {
        (Some(port), _) => vec![(port, format!("4x {}", intent["gbaud"][1]))],
        (None, widths) => (widths.context("the intent names no port")?.iter())
            .map(|(port, width)| {
                Ok((port.parse()?, format!("{} 6.25", width.as_str().unwrap_or_default())))
            })
            .collect::<Result<_>>()?,
    };
    rates.retain(|old| changed.iter().all(|new| new.0 != old.0));
    let (mut links, mut endpoints) = (String::new(), String::new());
    for (port, rate) in rates.into_iter().chain(changed) {
        links += &format!("['e{port}:0', 'sw:{port}', '{rate} Gbaud'],");
        endpoints += &format!("endpoints.e{port}.id = {port}\n");
    }
    let switch = "switches.sw = { model = 'cps1848', i2c_bus = 0, i2c_address = 2 }";
    Ok(Fabric::parse("board", &format!("links = [{links}]\n{endpoints}{switch}"))?)
}

fn compare(trace: &Trace) -> Result<String> {
    let fabric = board(&trace.intent)?;
    let (reads, writes) = (accesses(trace, Kind::Read), accesses(trace, Kind::Write));
    let mut theirs = Mock::new(&fabric);
    // Backwards, so that each register ends with the value that was read first.
    reads.iter().rev().try_for_each(|&(offset, value)| theirs.poke("sw", offset, value))?;
    let mut ours = Recorder { mock: theirs.clone(), writes: Vec::new() };
    writes.iter().try_for_each(|&(offset, value)| theirs.poke("sw", offset, value))?;

    let mut options = LiveOptions::default();
    options.plan.set_links = true;
    rioroute::apply_over_i2c(&routed(&fabric)?, &mut ours, &options)?;
    ensure!(ours.writes.iter().any(|it| it.0 == RESET), "no port was reset");
    ensure!(writes.starts_with(&ours.writes), "we wrote {:x?}, and IDT {writes:x?}", ours.writes);
    for &(offset, _) in reads.iter().chain(&writes) {
        let (found, reference) = (ours.mock.peek("sw", offset)?, theirs.peek("sw", offset)?);
        ensure!(
            found == reference,
            "register {offset:#x} is left at {found:#x}, not {reference:#x}"
        );
    }
    Ok(format!("our {} writes are IDT's first, and leave the same state", ours.writes.len()))
}

struct Recorder {
    mock: Mock,
    writes: Vec<(u32, u32)>,
}

impl I2cMaster for Recorder {
    fn transfer(
        &mut self,
        slave: I2cAddress,
        write: &[u8],
        read: &mut [u8],
    ) -> Result<(), TransportError> {
        if let [high, middle, low, first, second, third, fourth] = *write {
            let offset = 4 * u32::from_be_bytes([0, high, middle, low]);
            let value = u32::from_be_bytes([first, second, third, fourth]);
            self.writes.extend(essential_bits(offset).map(|bits| (offset, value & bits)));
        }
        self.mock.transfer(slave, write, read)
    }
}
