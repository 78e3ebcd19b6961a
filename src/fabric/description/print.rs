//! A description as the text of a fabric file.

use std::fmt;

use toml_writer::{ToTomlKey, ToTomlValue};

use super::{Description, EndpointEntry, FlowTable, GroupTable, SwitchEntry};
use crate::fabric::IdWidth;
use crate::fabric::placed::{Number, Word};

impl fmt::Display for Description {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.id_bits.as_ref().map_or(IdWidth::default().bits().into(), |it| it.value);
        let id_digits = if bits > 8 { 4 } else { 2 };
        writeln!(out, "host = {}\nid_bits = {bits}", quoted(&self.host))?;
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
        for GroupTable { id, from, to } in &self.multicast {
            writeln!(out, "\n[[multicast]]\nid = 0x{:0id_digits$x}", id.value)?;
            writeln!(out, "from = {}\nto = {}", list(&from.value), list(&to.value))?;
        }
        self.flows.iter().try_for_each(|flow| write_flow(out, flow))
    }
}

fn write_switch(out: &mut fmt::Formatter<'_>, switch: &SwitchEntry) -> fmt::Result {
    let keys = [
        Some(format!("model = {}", quoted(&switch.model))),
        decimal("ports", &switch.ports),
        switch.tables.as_ref().map(|tables| format!("tables = {}", quoted(tables))),
        switch.optional.then(|| "optional = true".to_owned()),
        hex("tag", &switch.tag),
        hex("lp_serial", &switch.lp_serial),
        decimal("register_map", &switch.register_map),
        switch.layout.map(|layout| format!("layout = {}", layout.to_toml())),
    ];
    write_entry(out, &switch.name, keys)
}

fn write_endpoint(
    out: &mut fmt::Formatter<'_>,
    endpoint: &EndpointEntry,
    id_digits: usize,
) -> fmt::Result {
    let keys = [
        endpoint.id.as_ref().map(|id| format!("id = 0x{:0id_digits$x}", id.value)),
        endpoint.model.as_ref().map(|model| format!("model = {}", quoted(model))),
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
    match &flow.load {
        // Rust prints `NaN`, which TOML cannot read.
        Some(load) if load.value.is_nan() => writeln!(out, "load = nan"),
        Some(load) => writeln!(out, "load = {:?}", load.value),
        None => Ok(()),
    }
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

fn decimal(key: &str, number: &Option<Number>) -> Option<String> {
    number.as_ref().map(|number| format!("{key} = {number}"))
}

fn hex(key: &str, number: &Option<Number>) -> Option<String> {
    number.as_ref().map(|number| format!("{key} = {:#x}", number.value))
}
