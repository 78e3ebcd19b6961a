//! Holds `counters`, and the speeds that `status` reads, to the accesses of IDT's library.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rioroute::{Counters, Fabric, PlanOptions};

use super::steps::Kind::{Read, Write};
use super::steps::{Call, Recorder, Trace, values_of};
use super::{Tally, brought_up};

const CHIPS: [&str; 3] = ["cps1848", "rxs2448", "tsi578"];

pub fn check(tally: &mut Tally, folder: &Path) {
    type Check = fn(&Trace) -> Result<String>;
    for (scenario, check) in [("counters", counts_alike as Check), ("speed", reads_speed_alike)] {
        for name in CHIPS.map(|chip| format!("{chip}-{scenario}")) {
            tally.check(&format!("health {name}"), || check(&Trace::load(folder, &name)?));
        }
    }
}

/// A switch of the trace's kind, with an endpoint on the trace's port.
fn fabric_of(trace: &Trace) -> Result<(Fabric, String)> {
    let (chip, port) = (&trace.chip, format!("sw:{}", trace.intent["port"]));
    let text = format!(
        "host = 'h'\nlinks = [['h:0', 'sw:2'], ['{port}', 'e:0']]\n\
         switches.sw.model = '{chip}'\nendpoints = {{ h.id = 0, e.id = 1 }}"
    );
    Ok((Fabric::parse("pair", &text)?, port))
}

/// The trace's writes must occur among ours in their order, and its readings give the same totals.
fn counts_alike(trace: &Trace) -> Result<String> {
    let (fabric, port) = fabric_of(trace)?;
    let mut ours = Recorder::new(brought_up(&fabric)?.1);
    let set_up = trace.calls.iter().filter(|call| call.totals.is_none());
    let set_up = Vec::from_iter(set_up.flat_map(Call::steps));
    for (offset, value) in values_of(&set_up, Read).into_iter().rev() {
        ours.mock.poke("sw", offset, value)?;
    }
    Counters::new(&fabric)?.read(&mut ours)?;
    let (mut writes, mut our_writes) = (Vec::new(), values_of(&ours.steps, Write).into_iter());
    for write @ (offset, value) in values_of(&set_up, Write) {
        // IDT's library enables an RXS's counters again for each one that it sets.
        if !writes.contains(&write) {
            ensure!(
                our_writes.any(|it| it == write),
                "we lack the write of {value:#x} to {offset:#x}"
            );
            writes.push(write);
        }
    }
    let (mut counters, mut readings) = (Counters::new(&fabric)?, 0);
    for call in &trace.calls {
        let Some(totals) = &call.totals else { continue };
        ours.answers = values_of(&call.steps(), Read).into_iter().collect();
        ours.steps.clear();
        let writes_before = ours.mock.writes();
        counters.read(&mut ours)?;
        ensure!(ours.mock.writes() == writes_before, "a reading writes");
        for (direction, key) in [("received", "rx"), ("sent", "tx")] {
            let counts = counters.counts();
            let counts = counts.iter().find(|it| it.port == port && it.direction == direction);
            let (found, theirs) = (counts.and_then(|it| Some(it.packets?.total)), &totals[key]);
            ensure!(
                found == theirs.as_u64(),
                "{found:?} packets {direction}, but IDT counts {theirs}"
            );
        }
        for (&offset, _) in ours.answers.iter().filter(|(_, value)| **value != 0) {
            let count = ours.steps.iter().filter(|it| (it.0, it.1) == (Read, offset)).count();
            ensure!(count == 1, "{offset:#x} is read {count} times in one reading");
        }
        readings += 1;
    }
    ensure!(!writes.is_empty() && readings > 0, "the trace sets or reads no counter");
    Ok(format!("{} writes in order, {readings} readings with equal totals", writes.len()))
}

/// With the registers as the trace found them, and as it left them, `status` must give the speeds
/// of its intent.
fn reads_speed_alike(trace: &Trace) -> Result<String> {
    let (fabric, port) = fabric_of(trace)?;
    let (scheme, mock) = brought_up(&fabric)?;
    let (mut ours, steps) = (Recorder::new(mock), trace.steps());
    // The lanes and clocks of a CPS, the clock of a Tsi57x's port 4, and Control 2 of an RXS's.
    let of_speed =
        steps.iter().filter(|it| matches!(it.1, 0xff_0000..=0xff_ffff | 0x1_34c8 | 0x254));
    let values = of_speed.filter_map(|&(_, offset, value)| Some((offset, value?)));
    let states = [values.clone().rev().collect(), values.collect()];
    let speeds = trace.intent["gbaud"].as_array().context("the trace has no speeds")?;
    let mut shown = Vec::new();
    for (answers, gigabaud) in states.into_iter().zip(speeds) {
        ours.answers = answers;
        let status = rioroute::status(&scheme, &mut ours, &PlanOptions::default())?;
        let found =
            status.links.iter().find(|it| it.ends.contains(&port)).and_then(|it| it.megabaud);
        let found = found.map(|megabaud| f64::from(megabaud) / 1000.0);
        ensure!(found == gigabaud.as_f64(), "we read {found:?} Gbaud, but IDT has {gigabaud}");
        shown.push(gigabaud.to_string());
    }
    Ok(format!("{} Gbaud", shown.join(" and then ")))
}
