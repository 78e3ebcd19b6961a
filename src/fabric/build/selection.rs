//! The endpoints that a word of a group or a flow stands for.

use std::collections::HashMap;
use std::rc::Rc;

use super::Assembler;
use crate::error::Diagnostic;
use crate::fabric::pattern::{PATTERN_CHARACTERS, Pattern};
use crate::fabric::{Device, Fabric, Word};
use crate::limits;

/// The endpoints of one word.
pub(super) enum Selection {
    /// The word is this endpoint's name.
    Named(Device),
    /// The word is a pattern or a slot's name. There is at least one endpoint.
    Matched(Rc<[Device]>),
}

impl Selection {
    pub fn endpoints(&self) -> &[Device] {
        match self {
            Self::Named(endpoint) => std::slice::from_ref(endpoint),
            Self::Matched(endpoints) => endpoints,
        }
    }
}

/// Looks words up, and bounds the work that their patterns cause.
pub(super) struct Selector {
    /// The endpoints of the whole fabric under `None`, and those that each slot has placed.
    scopes: HashMap<Option<u32>, Vec<Device>>,
    known: HashMap<(Option<u32>, String), Rc<[Device]>>,
    comparisons: usize,
}

impl Selector {
    pub fn new(fabric: &Fabric) -> Self {
        let mut scopes = HashMap::from([(None, Vec::from_iter(fabric.endpoints()))]);
        for endpoint in fabric.endpoints() {
            if let Some(slot) = fabric.node(endpoint).place.slot {
                scopes.entry(Some(slot)).or_default().push(endpoint);
            }
        }
        Self { scopes, known: HashMap::new(), comparisons: 0 }
    }

    /// A word on a card can only stand for endpoints of the same card.
    fn select(
        &mut self,
        fabric: &Fabric,
        word: &str,
        slot: Option<u32>,
    ) -> Result<Selection, Diagnostic> {
        if fabric.find(word).is_some() {
            return fabric.endpoint_named(word).map(Selection::Named);
        }
        let key = (slot, word.to_owned());
        if let Some(endpoints) = self.known.get(&key) {
            return Ok(Selection::Matched(endpoints.clone()));
        }
        let scope = self.scopes.get(&slot).map_or(&[][..], Vec::as_slice);
        self.comparisons = self.comparisons.saturating_add(scope.len());
        if self.comparisons > limits::PATTERN_COMPARISONS {
            let limit = limits::PATTERN_COMPARISONS;
            let cause = format!("the patterns need more than the limit of {limit} comparisons");
            return Err(Diagnostic::error("limit", cause)
                .note("each different pattern is compared with the name of each endpoint")
                .help("use fewer patterns, or move those of one card into its own table"));
        }
        let endpoints: Rc<[Device]> = if word.contains(PATTERN_CHARACTERS) {
            matching(fabric, scope, word)?.into()
        } else if let Some(slot) = fabric.find_slot(word) {
            let endpoints = slot.devices.into_iter().filter(|&it| !fabric.is_switch(it));
            Vec::from_iter(endpoints).into()
        } else {
            return fabric.endpoint_named(word).map(Selection::Named);
        };
        if endpoints.is_empty() {
            return Err(Diagnostic::error("no-match", format!("no endpoint matches `{word}`"))
                .help(
                    "a pattern has to match a whole name, such as `s1.dsp0`, or else remove it",
                ));
        }
        self.known.insert(key, endpoints.clone());
        Ok(Selection::Matched(endpoints))
    }
}

/// As with a name, letter case is ignored unless it picks out something.
fn matching(fabric: &Fabric, scope: &[Device], word: &str) -> Result<Vec<Device>, Diagnostic> {
    let pattern = Pattern::parse(word)?;
    let mut endpoints = scope.to_vec();
    endpoints.retain(|&it| pattern.matches(fabric.name(it)));
    if endpoints.is_empty() {
        let pattern = Pattern::parse(&word.to_lowercase())?;
        endpoints
            .extend(scope.iter().filter(|&&it| pattern.matches(&fabric.name(it).to_lowercase())));
    }
    Ok(endpoints)
}

impl Assembler {
    /// Reports a word that stands for no endpoint.
    pub(super) fn select(&mut self, selector: &mut Selector, word: &Word) -> Option<Selection> {
        if selector.comparisons > limits::PATTERN_COMPARISONS {
            return None;
        }
        self.resolve(word, |fabric, text| selector.select(fabric, text, word.place().slot))
    }
}
