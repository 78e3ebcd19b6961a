//! Which pairs have a route.

use fixedbitset::FixedBitSet;

use super::rules::Pair;
use crate::error::Diagnostic;
use crate::fabric::{Device, Fabric};
use crate::text::counted;

const EXAMPLES: usize = 3;

/// The sources that reach one destination. The usual answers take no memory.
#[derive(Clone)]
enum Sources {
    None,
    /// By endpoint.
    Some(FixedBitSet),
    All,
}

pub(super) struct Pairs<'f> {
    fabric: &'f Fabric,
    /// By endpoint.
    sources: Vec<Sources>,
    count: u64,
}

impl<'f> Pairs<'f> {
    pub fn new(fabric: &'f Fabric) -> Self {
        Self { fabric, sources: vec![Sources::None; fabric.endpoint_count()], count: 0 }
    }

    /// Notes the sources that have a route to a destination. It takes each destination once.
    pub fn add(&mut self, destination: Device, sources: impl ExactSizeIterator<Item = Device>) {
        let fabric = self.fabric;
        self.count += sources.len() as u64;
        self.sources[fabric.endpoint_index(destination)] = match sources.len() {
            0 => Sources::None,
            count if count + 1 == fabric.endpoint_count() => Sources::All,
            _ => Sources::Some(sources.map(|source| fabric.endpoint_index(source)).collect()),
        };
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        for (ours, theirs) in self.sources.iter_mut().zip(other.sources) {
            if matches!(ours, Sources::None) {
                *ours = theirs;
            }
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// A warning of routed pairs whose responses have no route.
    pub fn missing_routes_back(&self) -> Option<Diagnostic> {
        if self.missing_count() == 0 {
            return None;
        }
        let back = |pair: Pair| Pair { source: pair.destination, destination: pair.source };
        let reached: Vec<Device> = (self.fabric.endpoints())
            .filter(|&endpoint| !matches!(self.sources_of(endpoint), Sources::None))
            .collect();
        let lacking = || self.missing_from(&reached).filter(|&pair| self.contains(back(pair)));
        let count = Some(lacking().count() as u64).filter(|&count| count > 0)?;
        let message = format!(
            "no route back for {}: missing {}",
            counted(count, "route"),
            self.examples(lacking(), count)
        );
        let remedy = "this is a fault unless these pairs use only writes without a response; `rioroute route --routes FILE` adds what is missing";
        Some(Diagnostic::warning("no-route-back", message).help(remedy))
    }

    /// A warning of pairs without a route.
    pub fn unrouted(&self) -> Option<Diagnostic> {
        let count = Some(self.missing_count()).filter(|&count| count > 0)?;
        let endpoints: Vec<Device> = self.fabric.endpoints().collect();
        let examples = self.examples(self.missing_from(&endpoints), count);
        let message = format!("no route for {}: {examples}", counted(count, "pair"));
        let remedy = "this is no fault if these pairs never talk; `rioroute route --routes FILE` completes a routes file";
        Some(Diagnostic::warning("unrouted", message).help(remedy))
    }

    pub fn missing_count(&self) -> u64 {
        let endpoints = self.fabric.endpoint_count() as u64;
        endpoints * endpoints.saturating_sub(1) - self.count
    }

    /// The pairs without a route that start at one of `sources`.
    fn missing_from<'a>(&'a self, sources: &'a [Device]) -> impl Iterator<Item = Pair> + 'a {
        (self.fabric.endpoints())
            .filter(|&destination| !matches!(self.sources_of(destination), Sources::All))
            .flat_map(|destination| sources.iter().map(move |&source| Pair { source, destination }))
            .filter(|&pair| pair.source != pair.destination && !self.contains(pair))
    }

    fn sources_of(&self, destination: Device) -> &Sources {
        &self.sources[self.fabric.endpoint_index(destination)]
    }

    fn contains(&self, pair: Pair) -> bool {
        match self.sources_of(pair.destination) {
            Sources::None => false,
            Sources::Some(sources) => sources.contains(self.fabric.endpoint_index(pair.source)),
            Sources::All => true,
        }
    }

    fn examples(&self, pairs: impl Iterator<Item = Pair>, count: u64) -> String {
        let names: Vec<String> = pairs.take(EXAMPLES).map(|pair| pair.name(self.fabric)).collect();
        match count - names.len() as u64 {
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }
}
