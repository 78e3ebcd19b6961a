//! Holds the mock to the register writes that IDT's library makes for a known intent.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rioroute::{Fabric, Maintenance, Mock, Target};
use serde::Deserialize;

use super::{Tally, read_json};

const TRACES: usize = 23;
const SWITCH: Target = Target::Remote { id: 0xff, hops: 0 };

/// By ID, in hexadecimal.
type ById<T> = BTreeMap<Hex, T>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Hex(pub u32);

impl TryFrom<String> for Hex {
    type Error = std::num::ParseIntError;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        u32::from_str_radix(word.trim_start_matches("0x"), 16).map(Self)
    }
}

#[derive(Deserialize)]
struct Trace {
    chip: String,
    intent: Intent,
    #[serde(default)]
    also_routed: ById<u8>,
    after: Option<String>,
    writes: Vec<Writes>,
    write_count: usize,
}

#[derive(Deserialize)]
struct Intent {
    id_bits: u32,
    /// A port, or "drop".
    default: serde_json::Value,
    global: ById<u8>,
    per_port: BTreeMap<u8, ById<u8>>,
    multicast: ById<Vec<u8>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Writes {
    One(Hex, Hex),
    Repeated { repeat: u32, stride: Hex, writes: Vec<(Hex, Hex)> },
}

impl Trace {
    fn replay(&self, folder: &Path, mock: &mut Mock) -> Result<()> {
        if let Some(earlier) = &self.after {
            read_json::<Self>(&folder.join(earlier))?.replay(folder, mock)?;
        }
        let before = mock.writes();
        for item in &self.writes {
            match item {
                Writes::One(offset, value) => mock.write(SWITCH, offset.0, value.0)?,
                Writes::Repeated { repeat, stride, writes } => {
                    for shift in (0..*repeat).map(|turn| turn * stride.0) {
                        for (offset, value) in writes {
                            mock.write(SWITCH, offset.0 + shift, value.0)?;
                        }
                    }
                }
            }
        }
        ensure!(mock.writes() - before == self.write_count as u64, "the count of writes is off");
        Ok(())
    }

    fn outputs(&self, input: u8, id: u16) -> Vec<u8> {
        let (intent, id) = (&self.intent, Hex(id.into()));
        if let Some(ports) = intent.multicast.get(&id) {
            return ports.iter().copied().filter(|&port| port != input).collect();
        }
        let tables =
            intent.per_port.get(&input).into_iter().chain([&intent.global, &self.also_routed]);
        let entry = tables.filter_map(|table| table.get(&id).copied()).next();
        entry.or(intent.default.as_u64().map(|port| port as u8)).into_iter().collect()
    }
}

pub fn check(tally: &mut Tally, folder: &Path) -> Result<()> {
    let entries = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    ensure!(paths.len() >= TRACES, "{} holds fewer than {TRACES} traces", folder.display());
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        tally.check(&format!("trace {name}"), || check_trace(&read_json(&path)?, folder));
    }
    Ok(())
}

fn check_trace(trace: &Trace, folder: &Path) -> Result<String> {
    // The traces assume hierarchical mode, and never select it.
    let (ports, hierarchical) = match trace.chip.to_lowercase().as_str() {
        "cps1848" => (18, None),
        "rxs2448" => (24, Some((0x5020, 0x8000_0000))),
        "tsi578" => (16, Some((0x1_0004, 0))),
        other => bail!("unknown chip {other}"),
    };
    let fabric = star(&trace.chip, ports, trace.intent.id_bits)?;
    let outcome = |mut mock: Mock, mode: Option<(u32, u32)>| {
        mock.set_up_ports();
        if let Some((offset, value)) = mode {
            mock.write(SWITCH, offset, value)?;
        }
        trace.replay(folder, &mut mock)?;
        meets_intent(trace, &mock, ports)
    };
    let packets = outcome(Mock::with_garbage(&fabric, 1), hierarchical)?;
    // A Tsi578 resets to flat mode, in which its 16-bit traces go wrong.
    let should_hold = !trace.chip.eq_ignore_ascii_case("tsi578") || trace.intent.id_bits == 8;
    match (outcome(Mock::new(&fabric), None), should_hold) {
        (Err(fault), true) => Err(fault.context("from reset")),
        (Ok(_), false) => bail!("it holds in flat mode too"),
        _ => Ok(format!("{} writes, {packets} packets as intended", trace.write_count)),
    }
}

/// One switch, with the endpoint `eN` on each port N.
fn star(chip: &str, ports: u8, id_bits: u32) -> Result<Fabric> {
    let links: String = (0..ports).map(|port| format!("['e{port}:0', 'sw:{port}'], ")).collect();
    let endpoints: String = (0..ports).map(|port| format!("e{port}.id = {port}\n")).collect();
    let text = format!(
        "host = 'e0'\nid_bits = {id_bits}\nlinks = [{links}]\nswitches.sw.model = '{chip}'\n\
         [endpoints]\n{endpoints}"
    );
    Ok(Fabric::parse("star", &text)?)
}

/// Sends every ID into every port, and counts the packets.
fn meets_intent(trace: &Trace, mock: &Mock, ports: u8) -> Result<usize> {
    let ids = 0..=mock.fabric().id_width().all_ones();
    let names: Vec<String> = (0..ports).map(|port| format!("e{port}")).collect();
    for (input, sender) in (0..).zip(&names) {
        for id in ids.clone() {
            let (delivery, outputs) = (mock.send(sender, id)?, trace.outputs(input, id));
            let is_right = match outputs[..] {
                [] => delivery.is_dropped(),
                _ => {
                    let due = outputs.iter().map(|&port| (names[usize::from(port)].as_str(), 1));
                    delivery.receivers().into_iter().eq(due)
                }
            };
            ensure!(
                is_right,
                "ID {id:#x} at input {input} is for ports {outputs:?}, but {delivery}"
            );
        }
    }
    Ok(names.len() * ids.len())
}
