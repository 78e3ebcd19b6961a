//! Holds `counters`, and the speeds that `status` reads, to the accesses of IDT's library.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rioroute::{
    Admissible, Counters, Fabric, IdWidth, LiveOptions, Maintenance, Mock, PlanOptions,
    RouteOptions, Target, TransportError,
};
use serde_json::Value;

use super::{Tally, read};

const CHIPS: [&str; 3] = ["cps1848", "rxs2448", "tsi578"];

/// An access to the switch: whether it is a write, its offset, and its value.
type Access = (bool, u32, u32);

pub fn check(tally: &mut Tally, folder: &Path) {
    type Check = fn(&Value) -> Result<String>;
    for (scenario, check) in [("counters", counts_alike as Check), ("speed", reads_speed_alike)] {
        for chip in CHIPS {
            tally.check(&format!("health {chip}-{scenario}"), || {
                let path = folder.join(format!("{chip}-{scenario}.json"));
                check(
                    &serde_json::from_str(&read(&path)?)
                        .with_context(|| path.display().to_string())?,
                )
            });
        }
    }
}

fn accesses(call: &Value) -> Vec<Access> {
    let number = |word: &Value| u32::from_str_radix(word.as_str()?.strip_prefix("0x")?, 16).ok();
    let access = |item: &Value| {
        let is_write = ["r", "w"].iter().position(|&kind| item[0] == kind)? == 1;
        Some((is_write, number(&item[1])?, number(&item[2])?))
    };
    call["accesses"].as_array().into_iter().flatten().filter_map(access).collect()
}

/// A switch of the trace's kind, with an endpoint on the trace's port.
fn fabric_of(trace: &Value) -> Result<(Fabric, String)> {
    let (chip, port) = (&trace["chip"], format!("sw:{}", trace["intent"]["port"]));
    let text = format!(
        "host = 'h'\nlinks = [['h:0', 'sw:2'], ['{port}', 'e:0']]\n\
         switches.sw.model = {chip}\nendpoints = {{ h.id = 0, e.id = 1 }}"
    );
    Ok((Fabric::parse("pair", &text)?, port))
}

/// A mock whose switch answers some reads as a trace did, and whose accesses are kept.
struct Replay {
    mock: Mock,
    answers: HashMap<u32, u32>,
    accesses: Vec<Access>,
}

impl Replay {
    fn of(fabric: &Fabric) -> Result<(Admissible<'_>, Self)> {
        let scheme =
            rioroute::check(fabric, rioroute::route(fabric, &RouteOptions::default())?).accept()?;
        let mut mock = Mock::new(fabric);
        rioroute::apply(&scheme, &mut mock, &LiveOptions::default())?;
        Ok((scheme, Self { mock, answers: HashMap::new(), accesses: Vec::new() }))
    }
}

impl Maintenance for Replay {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        let value = self.mock.read(target, offset)?;
        if !matches!(target, Target::Remote { hops: 0, .. }) {
            return Ok(value);
        }
        let value = self.answers.get(&offset).copied().unwrap_or(value);
        self.accesses.push((false, offset, value));
        Ok(value)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.accesses.push((true, offset, value));
        self.mock.write(target, offset, value)
    }
}

/// The trace's writes must occur among ours in their order, and its readings give the same totals.
fn counts_alike(trace: &Value) -> Result<String> {
    let (fabric, port) = fabric_of(trace)?;
    let (mut replay, mut counters) = (Replay::of(&fabric)?.1, Counters::new(&fabric)?);
    let calls = trace["calls"].as_array().context("the trace has no calls")?;
    let (readings, set_up): (Vec<&Value>, Vec<&Value>) =
        calls.iter().partition(|it| it["totals"].is_object());
    let set_up: Vec<Access> = set_up.into_iter().flat_map(accesses).collect();
    for &(_, offset, value) in set_up.iter().rev().filter(|it| !it.0) {
        replay.mock.poke("sw", offset, value)?;
    }
    counters.read(&mut replay)?;
    let mut writes: Vec<Access> = Vec::new();
    for &write in set_up.iter().filter(|it| it.0) {
        // IDT's library enables an RXS's counters again for each one that it sets.
        if !writes.contains(&write) {
            writes.push(write);
        }
    }
    let mut ours = replay.accesses.iter();
    for write in &writes {
        ensure!(
            ours.any(|it| it == write),
            "we lack the write of {:#x} to {:#x}",
            write.2,
            write.1
        );
    }
    let mut counters = Counters::new(&fabric)?;
    for reading in &readings {
        replay.answers =
            accesses(reading).into_iter().map(|(_, offset, value)| (offset, value)).collect();
        replay.accesses.clear();
        counters.read(&mut replay)?;
        ensure!(replay.accesses.iter().all(|it| !it.0), "a reading writes");
        for (direction, key) in [("received", "rx"), ("sent", "tx")] {
            let counts = counters.counts();
            let counts = counts.iter().find(|it| it.port == port && it.direction == direction);
            let (ours, theirs) =
                (counts.and_then(|it| Some(it.packets?.total)), &reading["totals"][key]);
            ensure!(
                ours == theirs.as_u64(),
                "{ours:?} packets {direction}, but IDT counts {theirs}"
            );
        }
        for (&offset, _) in replay.answers.iter().filter(|(_, value)| **value != 0) {
            let count = replay.accesses.iter().filter(|it| it.1 == offset).count();
            ensure!(count == 1, "{offset:#x} is read {count} times in one reading");
        }
    }
    ensure!(!writes.is_empty() && !readings.is_empty(), "the trace sets or reads no counter");
    Ok(format!("{} writes in order, {} readings with equal totals", writes.len(), readings.len()))
}

/// With the registers as the trace found them, and as it left them, `status` must give the speeds
/// of its intent.
fn reads_speed_alike(trace: &Value) -> Result<String> {
    let (fabric, port) = fabric_of(trace)?;
    let (scheme, mut replay) = Replay::of(&fabric)?;
    let all: Vec<Access> =
        trace["calls"].as_array().into_iter().flatten().flat_map(accesses).collect();
    // The lanes and clocks of a CPS, the clock of a Tsi57x's port 4, and Control 2 of an RXS's.
    let tells_speed = |it: &&Access| matches!(it.1, 0xff_0000..=0xff_ffff | 0x1_34c8 | 0x254);
    let values = || all.iter().filter(tells_speed).map(|&(_, offset, value)| (offset, value));
    let states = [values().rev().collect(), values().collect()];
    let mut found = Vec::new();
    for (answers, gigabaud) in
        states.into_iter().zip(trace["intent"]["gbaud"].as_array().context("no speeds")?)
    {
        replay.answers = answers;
        let status = rioroute::status(&scheme, &mut replay, &PlanOptions::default())?;
        let ours =
            status.links.iter().find(|it| it.ends.contains(&port)).and_then(|it| it.megabaud);
        let ours = ours.map(|megabaud| f64::from(megabaud) / 1000.0);
        ensure!(ours == gigabaud.as_f64(), "we read {ours:?} Gbaud, but IDT has {gigabaud}");
        found.push(gigabaud.to_string());
    }
    Ok(format!("{} Gbaud", found.join(" and then ")))
}
