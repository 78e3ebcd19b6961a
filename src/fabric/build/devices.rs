//! The `[switches]` and `[endpoints]` tables.

use std::collections::HashMap;

use super::Assembler;
use crate::error::Diagnostic;
use crate::fabric::placed::Place;
use crate::fabric::{
    Catalog, Description, Device, Model, Node, Number, Port, Switch, SwitchEntry, TableLayout, Word,
};
use crate::limits;

/// The keys that switches and endpoints share.
struct CommonKeys<'a> {
    optional: bool,
    tag: Option<&'a Number>,
    lp_serial: Option<&'a Number>,
    register_map: Option<&'a Number>,
    usual_register_map: u32,
}

impl Assembler {
    pub(super) fn add_devices(&mut self, description: &Description, catalog: &Catalog) {
        for (name, entry) in in_natural_order(&description.switches, |it| &it.name) {
            let Some(switch) = self.switch(name, entry, catalog) else { continue };
            let keys = CommonKeys {
                optional: entry.optional,
                tag: entry.tag.as_ref(),
                lp_serial: entry.lp_serial.as_ref(),
                register_map: entry.register_map.as_ref(),
                usual_register_map: switch.model.facts().register_map,
            };
            self.add_node(name, &keys);
            self.fabric.switches.push(switch);
        }
        for (name, entry) in in_natural_order(&description.endpoints, |it| &it.name) {
            let keys = CommonKeys {
                optional: entry.optional,
                tag: entry.tag.as_ref(),
                lp_serial: entry.lp_serial.as_ref(),
                register_map: entry.register_map.as_ref(),
                usual_register_map: 1,
            };
            self.add_node(name, &keys);
            self.add_endpoint(entry);
        }
        self.refuse_duplicate_tags();
        self.index_lower_case_names();
    }

    fn add_node(&mut self, name: &Word, keys: &CommonKeys<'_>) {
        self.check_name(name);
        let device = Device(self.fabric.nodes.len() as u32);
        if let Some(first) = self.fabric.by_name.insert(name.value.clone(), device) {
            let first = self.fabric.node(first).place.clone();
            let cause = match first.slot == name.place().slot {
                true => format!("`{name}` is both a switch and an endpoint"),
                false => format!("`{name}` is the name of a device in a slot, and of another"),
            };
            let fault = Diagnostic::error("duplicate-name", cause).help("rename one of them");
            self.report_repeat(first, name.place(), fault);
        }
        let tag = self.number_in("tag", keys.tag, 1..=u32::MAX);
        let lp_serial =
            self.number_in("lp_serial", keys.lp_serial, 0x100..=0xfff8).unwrap_or(0x100);
        if !lp_serial.is_multiple_of(8) {
            let fault = Diagnostic::error(
                "out-of-range",
                format!("no register block can start at {lp_serial:#x}"),
            );
            self.report(name.place(), fault.help("make `lp_serial` a multiple of 8"));
        }
        let register_map = self.number_in("register_map", keys.register_map, 1..=2);
        self.fabric.nodes.push(Node {
            name: name.value.clone(),
            optional: keys.optional,
            tag: tag.unwrap_or_default(),
            tag_is_given: tag.is_some(),
            lp_serial,
            port_stride: 0x20 * register_map.unwrap_or(keys.usual_register_map),
            outputs: Vec::new(),
            place: name.place(),
        });
    }

    pub(super) fn check_name(&mut self, name: &Word) {
        if !is_usable_name(&name.value) {
            let fault = Diagnostic::error("bad-name", "a name has to be one word, and this is not")
                .help(format!(
                    "use 1 to {} bytes with no spaces, control characters, `:`, `#` or `->`",
                    limits::NAME_BYTES
                ));
            self.report(name.place(), fault);
        }
    }

    fn switch(&mut self, name: &Word, entry: &SwitchEntry, catalog: &Catalog) -> Option<Switch> {
        let model = self.resolve(&entry.model, |_, word| catalog.named(word).cloned())?;
        let ports = match (&entry.ports, model.ports) {
            (Some(ports), _) => {
                self.number_in("ports", Some(ports), 2..=model.most_ports().into())? as Port
            }
            (None, Some(ports)) => ports,
            (None, None) => {
                let fault =
                    Diagnostic::error("missing-key", format!("`{name}` needs a port count"));
                self.report(name.place(), fault.help("add `ports = N` to its entry"));
                return None;
            }
        };
        let per_port_tables = match &entry.tables {
            Some(word) => self.resolve(word, |_, word| wants_per_port_tables(&model, word))?,
            None => model.facts().has_per_port_tables,
        };
        let layout = self.layout(name.place(), &model, entry.layout, ports);
        Some(Switch {
            ports: model.port_set(ports),
            per_port_tables,
            layout,
            model,
            is_stand_in: false,
            i2c: None,
        })
    }

    fn layout(
        &mut self,
        place: Place,
        model: &Model,
        given: Option<TableLayout>,
        ports: Port,
    ) -> Option<TableLayout> {
        let layout = given.or(model.usual_layout(ports))?;
        let remedy = if !model.facts().has_table_block() {
            "remove it: only generic-b and RXS switches have the routing table block"
        } else if !layout.is_possible(ports) {
            "copy it from `rioroute discover`: tables start at multiples of 0x400 and end below 0x1000000"
        } else {
            return Some(layout);
        };
        self.report(
            place,
            Diagnostic::error("bad-layout", "this switch cannot have that `layout`").help(remedy),
        );
        None
    }

    fn refuse_duplicate_tags(&mut self) {
        let mut places: HashMap<u32, Place> = HashMap::new();
        for device in self.fabric.devices() {
            let Node { tag, tag_is_given: true, ref place, .. } = *self.fabric.node(device) else {
                continue;
            };
            let place = place.clone();
            if let Some(first) = places.insert(tag, place.clone()) {
                let remedy = match first.slot == place.slot {
                    true => {
                        "tags tell devices apart: change one, or leave it out to have one chosen"
                    }
                    false => "tags tell devices apart: give each slot a `base_tag` of its own",
                };
                let fault =
                    Diagnostic::error("duplicate-tag", format!("tag {tag:#x} is used twice"))
                        .help(remedy);
                self.report_repeat(first, place, fault);
            }
        }
    }

    fn index_lower_case_names(&mut self) {
        let mut unique: HashMap<String, Option<Device>> = HashMap::new();
        for device in self.fabric.devices() {
            unique
                .entry(self.fabric.name(device).to_lowercase())
                .and_modify(|it| *it = None)
                .or_insert(Some(device));
        }
        self.fabric
            .by_name
            .extend(unique.into_iter().filter_map(|(name, device)| Some((name, device?))));
    }
}

/// A name has to be one word of a routes file.
pub(super) fn is_usable_name(name: &str) -> bool {
    let separates =
        |c: char| c.is_whitespace() || c.is_control() || matches!(c, ':' | '#' | '\u{feff}');
    (1..=limits::NAME_BYTES).contains(&name.len())
        && !name.contains(separates)
        && !name.contains("->")
}

fn wants_per_port_tables(model: &Model, word: &str) -> Result<bool, Diagnostic> {
    match word.to_lowercase().as_str() {
        "shared" => Ok(false),
        "per-port" if model.facts().has_per_port_tables => Ok(true),
        "per-port" => Err(Diagnostic::error(
            "bad-tables",
            format!("a {} is programmed with one table for all ports", model.name),
        )
        .help("remove `tables`, or choose another model")),
        _ => Err(Diagnostic::error("unknown-value", format!("unknown value `{word}`"))
            .help("use \"shared\" or \"per-port\"")),
    }
}

/// Sorted so that `dsp2` comes before `dsp10`.
pub(super) fn in_natural_order<T>(entries: &[T], name_of: fn(&T) -> &Word) -> Vec<(&Word, &T)> {
    let mut entries: Vec<(&Word, &T)> = entries.iter().map(|it| (name_of(it), it)).collect();
    entries.sort_by_cached_key(|&(name, _)| crate::text::natural_key(&name.value));
    entries
}
