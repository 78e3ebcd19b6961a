//! The ports that have a name of the form `SLOT:CONNECTOR`.

use std::collections::HashMap;

use super::End;
use crate::error::{Diagnostic, suggest};

#[derive(Clone, Debug, Default)]
pub(super) struct Connectors {
    /// Each `SLOT:CONNECTOR`, and its port.
    list: Vec<(String, End)>,
    /// Places in `list`, by the name as it is written and by the name in lower case.
    places: HashMap<String, usize>,
}

impl Connectors {
    pub fn add(&mut self, name: String, end: End) {
        self.places.entry(name.to_lowercase()).or_insert(self.list.len());
        self.places.insert(name.clone(), self.list.len());
        self.list.push((name, end));
    }

    pub fn find(&self, slot: &str, connector: &str) -> Option<End> {
        if self.list.is_empty() {
            return None;
        }
        let name = format!("{slot}:{connector}");
        let place = self.places.get(&name).or_else(|| self.places.get(&name.to_lowercase()))?;
        Some(self.list[*place].1)
    }

    /// The fault of naming a connector that the card in `slot` does not have.
    pub fn unknown(&self, slot: &str, connector: &str) -> Diagnostic {
        let names = self.list.iter().filter_map(|(name, _)| name.split_once(':'));
        let names = Vec::from_iter(names.filter(|name| name.0 == slot).map(|name| name.1));
        let otherwise = match names.is_empty() {
            true => format!("name a port of one of its devices, as `{slot}.DEVICE:PORT`"),
            false => format!("its connectors are: {}", names.join(", ")),
        };
        let cause = format!("the card in slot `{slot}` has no connector `{connector}`");
        Diagnostic::error("unknown-connector", cause).help(suggest(connector, names, &otherwise))
    }
}
