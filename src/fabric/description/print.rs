//! A description as the text of a fabric file.

use std::fmt;

use toml_writer::{ToTomlKey, ToTomlValue};

use super::{Description, EndpointEntry, FlowTable, GroupTable, SwitchEntry};
use crate::fabric::IdWidth;
use crate::fabric::placed::{Number, Placed, Word};

impl fmt::Display for Description {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.id_bits.as_ref().map_or(IdWidth::default().bits().into(), |it| it.value);
        let id_digits = if bits > 8 { 4 } else { 2 };
        if self.has_host() {
            writeln!(out, "host = {}", quoted(&self.host))?;
        }
        if !self.standby_hosts.is_empty() {
            writeln!(out, "standby_hosts = {}", list(&self.standby_hosts))?;
        }
        writeln!(out, "id_bits = {bits}")?;
        if let Some(rate) = &self.link_rate {
            writeln!(out, "link_rate = {}", quoted(rate))?;
        }
        if !self.chips.is_empty() {
            writeln!(out, "chips = {}", list(&self.chips))?;
        }
        writeln!(out, "links = [")?;
        for link in &self.links {
            writeln!(out, "  {},", list(&link.words.value))?;
        }
        writeln!(out, "]")?;
        if !self.shut.is_empty() {
            writeln!(out, "shut = {}", list(&self.shut))?;
        }
        for model in &self.models {
            write!(out, "\n{}", model.value.to_toml())?;
        }
        writeln!(out, "\n[switches]")?;
        for switch in &self.switches {
            write_switch(out, switch)?;
        }
        writeln!(out, "\n[endpoints]")?;
        for endpoint in &self.endpoints {
            write_endpoint(out, endpoint, id_digits)?;
        }
        for GroupTable { id, name, from, to, rate, payload_bytes } in &self.multicast {
            writeln!(out, "\n[[multicast]]\nid = 0x{:0id_digits$x}", id.value)?;
            write_lines(out, [text("name", name)])?;
            writeln!(out, "from = {}\nto = {}", list(&from.value), list(&to.value))?;
            write_lines(out, [text("rate", rate), decimal("payload_bytes", payload_bytes)])?;
        }
        self.flows.iter().try_for_each(|flow| write_flow(out, flow))
    }
}

fn write_switch(out: &mut fmt::Formatter<'_>, switch: &SwitchEntry) -> fmt::Result {
    let keys = [
        Some(format!("model = {}", quoted(&switch.model))),
        decimal("ports", &switch.ports),
        text("tables", &switch.tables),
        switch.optional.then(|| "optional = true".to_owned()),
        hex("tag", &switch.tag),
        hex("lp_serial", &switch.lp_serial),
        decimal("register_map", &switch.register_map),
        decimal("i2c_bus", &switch.i2c_bus),
        hex("i2c_address", &switch.i2c_address),
        switch.layout.map(|layout| format!("layout = {}", layout.to_toml())),
    ];
    write_entry(out, &switch.name, keys)
}

fn write_endpoint(
    out: &mut fmt::Formatter<'_>,
    endpoint: &EndpointEntry,
    id_digits: usize,
) -> fmt::Result {
    let show = |id: &Number| format!("0x{:0id_digits$x}", id.value);
    let more_ids = Vec::from_iter(endpoint.more_ids.iter().map(show));
    let keys = [
        endpoint.id.as_ref().map(|id| format!("id = {}", show(id))),
        (!more_ids.is_empty()).then(|| format!("more_ids = [{}]", more_ids.join(", "))),
        text("model", &endpoint.model),
        endpoint.forwards.then(|| "forwards = true".to_owned()),
        text("kind", &endpoint.kind),
        real("cost", &endpoint.cost),
        decimal("ports", &endpoint.ports),
        endpoint.optional.then(|| "optional = true".to_owned()),
        (endpoint.configure == Some(false)).then(|| "configure = false".to_owned()),
        endpoint.identity.map(|identity| format!("identity = {identity:#x}")),
        hex("tag", &endpoint.tag),
        hex("lp_serial", &endpoint.lp_serial),
        decimal("register_map", &endpoint.register_map),
    ];
    write_entry(out, &endpoint.name, keys)
}

fn write_flow(out: &mut fmt::Formatter<'_>, flow: &FlowTable) -> fmt::Result {
    writeln!(out, "\n[[flows]]\nfrom = {}\nto = {}", quoted(&flow.from), quoted(&flow.to))?;
    let payload_bytes = decimal("payload_bytes", &flow.payload_bytes);
    write_lines(out, [real("load", &flow.load), text("rate", &flow.rate), payload_bytes])?;
    write_lines(
        out,
        [
            text("kind", &flow.kind),
            decimal("priority", &flow.priority),
            decimal("latency_budget_ns", &flow.latency_budget_ns),
            decimal("pdu_bytes", &flow.pdu_bytes),
            decimal("class", &flow.class),
            decimal("weight", &flow.weight),
        ],
    )
}

fn write_lines(
    out: &mut fmt::Formatter<'_>,
    keys: impl IntoIterator<Item = Option<String>>,
) -> fmt::Result {
    keys.into_iter().flatten().try_for_each(|key| writeln!(out, "{key}"))
}

fn write_entry(
    out: &mut fmt::Formatter<'_>,
    name: &Word,
    keys: impl IntoIterator<Item = Option<String>>,
) -> fmt::Result {
    let keys: Vec<String> = keys.into_iter().flatten().collect();
    let padding = if keys.is_empty() { "" } else { " " };
    writeln!(out, "{} = {{{padding}{}{padding}}}", name.value.to_toml_key(), keys.join(", "))
}

fn quoted(word: &Word) -> String {
    word.value.to_toml_value()
}

fn list(words: &[Word]) -> String {
    format!("[{}]", words.iter().map(quoted).collect::<Vec<_>>().join(", "))
}

fn text(key: &str, word: &Option<Word>) -> Option<String> {
    word.as_ref().map(|word| format!("{key} = {}", quoted(word)))
}

fn real(key: &str, number: &Option<Placed<f64>>) -> Option<String> {
    // Rust prints `NaN`, and TOML reads only `nan`.
    number.as_ref().map(|number| format!("{key} = {:?}", number.value).to_lowercase())
}

fn decimal(key: &str, number: &Option<Number>) -> Option<String> {
    number.as_ref().map(|number| format!("{key} = {number}"))
}

fn hex(key: &str, number: &Option<Number>) -> Option<String> {
    number.as_ref().map(|number| format!("{key} = {:#x}", number.value))
}
