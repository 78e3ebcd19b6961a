//! The counters in Prometheus's text format.
//!
//! A Prometheus counter must never fall, but the chips clear a counter when it is read. So each run
//! carries on from the totals in the file that the last run wrote.

use std::io::{self, Write};
use std::time::UNIX_EPOCH;

use rustc_hash::FxHashMap;

use super::{Counters, DIRECTIONS, QUANTITIES, place};
use crate::chip::{Quantity, counter_driver};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric};
use crate::health::LinkState;
use crate::text::{newer_format, parse_number, without_byte_order_mark};

const FORMAT: u32 = 1;
const MAGIC: &str = "# rioroute-counters";
/// Starts a comment that holds the last value of a counter which reading does not clear.
const LAST_VALUE: &str = "# last-value";
/// Starts a comment that names a series whose total may be too low.
const AT_LEAST: &str = "# at-least";
const LOST_READS: &str = "rioroute_lost_reads_total";

fn help(quantity: Quantity) -> &'static str {
    match quantity {
        Quantity::Packets => "Packets that a switch port has received or sent.",
        Quantity::Retries => "Retry symbols. A port sends one when it has no room for a packet.",
        Quantity::Drops => "Packets that a switch has dropped on their way in or out by a port.",
        Quantity::Errors => {
            "Packet-not-accepted symbols. A port sends one when it detects an error."
        }
    }
}

/// `name="value"`, with the escapes that the format has.
fn label(name: &str, value: &str) -> String {
    let value = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("{name}=\"{value}\"")
}

fn link_label(fabric: &Fabric, link: Channel) -> String {
    label("link", &fabric.link_name(link))
}

fn switch_series(fabric: &Fabric, metric: &str, switch: Device) -> String {
    format!("{metric}{{{}}}", label("switch", fabric.name(switch)))
}

fn port_series(fabric: &Fabric, word: &str, channel: Channel, direction: &str) -> String {
    let end = fabric.tail(channel);
    let (link, switch) = (link_label(fabric, channel), label("switch", fabric.name(end.device)));
    format!(
        "rioroute_{word}_total{{{link},{switch},port=\"{}\",direction=\"{direction}\"}}",
        end.port
    )
}

fn write_head(out: &mut dyn Write, metric: &str, kind: &str, help: &str) -> io::Result<()> {
    writeln!(out, "# HELP {metric} {help}\n# TYPE {metric} {kind}")
}

impl Counters<'_> {
    /// Writes the totals, and the state of the links at the last reading, in Prometheus's text
    /// format. `docs/counters.md` lists the metrics.
    pub fn write_prometheus(&self, out: &mut dyn Write) -> io::Result<()> {
        let fabric = self.fabric;
        writeln!(out, "{MAGIC} {FORMAT}")?;
        for (quantity, word) in QUANTITIES {
            write_head(out, &format!("rioroute_{word}_total"), "counter", help(quantity))?;
            for channel in fabric.channels() {
                for (is_sent, direction) in DIRECTIONS {
                    let Some(count) = self.count(channel, (quantity, is_sent)) else { continue };
                    let series = port_series(fabric, word, channel, direction);
                    writeln!(out, "{series} {}", count.total)?;
                    if count.is_lower_bound {
                        writeln!(out, "{AT_LEAST} {series} 1")?;
                    }
                }
            }
        }
        let help = "Reads of a counter that got no answer, and may have lost counts.";
        write_head(out, LOST_READS, "counter", help)?;
        self.write_switches(out, LOST_READS, &|switch| self.lost_reads[switch.index()])?;
        if let Some(reading) = &self.last {
            let metric = "rioroute_switch_unread";
            let help = "1 if the counters of a switch that should be there could not all be read.";
            write_head(out, metric, "gauge", help)?;
            self.write_switches(out, metric, &|switch| reading.unread.contains(&switch).into())?;
            let states = reading.health.link_states();
            let is_up = |link: Channel| match states[link.link()] {
                LinkState::Up => Some(1),
                LinkState::Down | LinkState::Error => Some(0),
                LinkState::Empty | LinkState::Shut | LinkState::Unknown => None,
            };
            let help = "1 if a link is up, and 0 if it is down or stopped.";
            self.write_links(out, "rioroute_link_up", help, &is_up)?;
            let help = "The lanes that a link has trained to.";
            self.write_links(out, "rioroute_link_lanes", help, &|link| reading.health.lanes(link))?;
            let metric = "rioroute_counters_timestamp_seconds";
            write_head(out, metric, "gauge", "When the counters were last read.")?;
            writeln!(
                out,
                "{metric} {}",
                reading.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
            )?;
        }
        let mut last_values: Vec<u64> = (self.last_values.keys())
            .map(|&(switch, offset)| u64::from(switch.0) << 32 | u64::from(offset))
            .collect();
        last_values.sort_unstable();
        for (switch, offset) in
            last_values.into_iter().map(|it| (Device((it >> 32) as u32), it as u32))
        {
            writeln!(
                out,
                "{LAST_VALUE} {} {offset:#x} {}",
                fabric.name(switch),
                self.last_values[&(switch, offset)]
            )?;
        }
        Ok(())
    }

    fn write_switches(
        &self,
        out: &mut dyn Write,
        metric: &str,
        value: &dyn Fn(Device) -> u64,
    ) -> io::Result<()> {
        let fabric = self.fabric;
        let mut switches = fabric.switches().filter(|&it| counter_driver(fabric, it).is_some());
        switches
            .try_for_each(|it| writeln!(out, "{} {}", switch_series(fabric, metric, it), value(it)))
    }

    /// Writes a gauge, with a series for each link that has a value.
    fn write_links(
        &self,
        out: &mut dyn Write,
        metric: &str,
        help: &str,
        value: &dyn Fn(Channel) -> Option<u32>,
    ) -> io::Result<()> {
        write_head(out, metric, "gauge", help)?;
        for link in self.fabric.links() {
            if let Some(value) = value(link) {
                writeln!(out, "{metric}{{{}}} {value}", link_label(self.fabric, link))?;
            }
        }
        Ok(())
    }

    /// Starts from the totals in a text that [`write_prometheus`](Self::write_prometheus) wrote.
    /// An empty text holds none, and any other is refused. Diagnostics call it `name`.
    pub fn carry_on_from(&mut self, name: &str, text: &str) -> Result<()> {
        let fabric = self.fabric;
        let lines = (1..).zip(without_byte_order_mark(text).lines().map(str::trim));
        let mut lines = lines.filter(|(_, line)| !line.is_empty());
        let Some((_, first)) = lines.next() else { return Ok(()) };
        match first.strip_prefix(MAGIC).and_then(|format| parse_number(format.trim())) {
            Some(FORMAT) => {}
            Some(other) => {
                return Err(newer_format("counters file", other, FORMAT).into_input_error());
            }
            None => {
                return Err(Diagnostic::error(
                    "exists",
                    format!("{name} exists, but does not hold the counters of an earlier run"),
                )
                .help("name another file, or remove this one")
                .into_input_error());
            }
        }
        let mut values: FxHashMap<&str, u64> = FxHashMap::default();
        let is_data = |line: &str| {
            !line.starts_with('#') || line.starts_with(LAST_VALUE) || line.starts_with(AT_LEAST)
        };
        for (number, line) in lines.filter(|(_, line)| is_data(line)) {
            let parts = line
                .rsplit_once(' ')
                .and_then(|(key, value)| Some((key.trim(), value.parse().ok()?)));
            let Some((key, value)) = parts else {
                return Err(Diagnostic::error(
                    "damaged-counters",
                    format!("line {number} of {name} does not end in a whole number"),
                )
                .help("remove the file; the totals then start again")
                .into_input_error());
            };
            values.insert(key, value);
            if let Some((switch, offset)) =
                key.strip_prefix(LAST_VALUE).and_then(|it| it.trim().split_once(' '))
                && let (Ok(switch), Some(offset)) =
                    (fabric.switch_named(switch), parse_number(offset))
            {
                self.last_values.insert((switch, offset), value as u32);
            }
        }
        for switch in fabric.switches() {
            let series = switch_series(fabric, LOST_READS, switch);
            self.lost_reads[switch.index()] = values.get(&*series).copied().unwrap_or(0);
            for channel in fabric.outputs(switch) {
                for ((quantity, word), (is_sent, direction)) in
                    QUANTITIES.into_iter().flat_map(|it| DIRECTIONS.map(|way| (it, way)))
                {
                    let series = port_series(fabric, word, channel, direction);
                    let Some(&total) = values.get(&*series) else { continue };
                    let count = &mut self.tallies[channel.index()][place((quantity, is_sent))]
                        .get_or_insert_default()
                        .count;
                    (count.total, count.is_lower_bound) =
                        (total, values.contains_key(&*format!("{AT_LEAST} {series}")));
                }
            }
        }
        Ok(())
    }
}
