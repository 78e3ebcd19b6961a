//! Auditing tables that were found, and not computed: what do they do with every ID?

mod flaw;
mod parts;
mod streams;
mod waits;

use std::collections::{BTreeMap, BTreeSet};

use self::waits::Waits;
use crate::error::Diagnostic;
use crate::fabric::{Device, Fabric};
use crate::limits;
use crate::progress::Progress;
use crate::scheme::{Admissible, Routes, highest_between_switches};
use crate::snapshot::Snapshot;

/// One problem or warning of an [`Audit`], with what a program needs to act on it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The cause and the remedy, and whether it is only a warning.
    pub diagnostic: Diagnostic,
    /// The endpoints whose packets are affected.
    pub sources: Vec<String>,
    /// The first and last destination ID.
    pub ids: Option<[u16; 2]>,
    /// The channels of a loop or a deadlock.
    pub cycle: Vec<String>,
}

impl Finding {
    fn plain(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, sources: Vec::new(), ids: None, cycle: Vec::new() }
    }
}

/// What [`Snapshot::audit`] found. Of each kind of problem it keeps the first 50.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    problems: Vec<Finding>,
    warnings: Vec<Finding>,
    /// By code: how many problems there are, kept or not.
    counts: BTreeMap<String, usize>,
    warning_counts: BTreeMap<String, usize>,
    delivered_pairs: u64,
    undelivered_pairs: u64,
    unknown_pairs: u64,
    max_load: u64,
    can_deadlock: bool,
    hidden_switches: Vec<String>,
}

impl Audit {
    /// The problems, of which there are none if the tables are sound. Whatever was not read is one,
    /// with the code `incomplete`.
    pub fn problems(&self) -> Vec<&Diagnostic> {
        self.problems.iter().map(|it| &it.diagnostic).collect()
    }

    /// The findings that do no harm to the described traffic.
    pub fn warnings(&self) -> Vec<&Diagnostic> {
        self.warnings.iter().map(|it| &it.diagnostic).collect()
    }

    /// The problems and then the warnings, with their sources, IDs and cycles.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.problems.iter().chain(&self.warnings)
    }

    /// How many problems there are, including those that were not kept.
    pub fn problem_count(&self) -> usize {
        self.counts.values().sum()
    }

    /// The same count for each diagnostic code, in alphabetical order.
    pub fn problem_counts(&self) -> impl Iterator<Item = (&str, usize)> {
        self.counts.iter().map(|(code, &count)| (code.as_str(), count))
    }

    /// How many pairs of endpoints are delivered.
    pub fn delivered_pairs(&self) -> u64 {
        self.delivered_pairs
    }

    /// How many pairs should be delivered, and are not.
    pub fn undelivered_pairs(&self) -> u64 {
        self.undelivered_pairs
    }

    /// How many pairs depend on something that was not read.
    pub fn unknown_pairs(&self) -> u64 {
        self.unknown_pairs
    }

    /// The most delivered pairs on one channel between switches.
    pub fn max_load(&self) -> u64 {
        self.max_load
    }

    /// Whether the delivered traffic can deadlock, even if that has been accepted.
    pub fn can_deadlock(&self) -> bool {
        self.can_deadlock
    }

    /// The switches that no ID leads to from the host, so that it needs a borrowed entry.
    pub fn hidden_switches(&self) -> &[String] {
        &self.hidden_switches
    }

    /// Turns the deadlocks into warnings.
    pub fn accept_deadlock(&mut self) {
        self.counts.remove("deadlock");
        let deadlocks = self.problems.extract_if(.., |it| it.diagnostic.code() == "deadlock");
        self.warnings
            .extend(deadlocks.map(|it| Finding { diagnostic: it.diagnostic.into_warning(), ..it }));
    }

    /// Counts a problem or a warning. `finding` is called only if it is kept.
    fn add(&mut self, code: &str, is_problem: bool, finding: impl FnOnce() -> Finding) {
        let (counts, list) = match is_problem {
            true => (&mut self.counts, &mut self.problems),
            false => (&mut self.warning_counts, &mut self.warnings),
        };
        let count = counts.entry(code.to_owned()).or_default();
        *count += 1;
        if *count <= limits::FAULTS_SHOWN {
            let Finding { diagnostic, sources, ids, cycle } = finding();
            let diagnostic = if is_problem { diagnostic } else { diagnostic.into_warning() };
            list.push(Finding { diagnostic, sources, ids, cycle });
        }
    }

    fn report(&mut self, is_problem: bool, diagnostic: Diagnostic) {
        self.add(diagnostic.code(), is_problem, || Finding::plain(diagnostic));
    }
}

/// An audit in progress.
struct Judge<'s> {
    snapshot: &'s Snapshot,
    /// The traffic that has to arrive, if not all pairs.
    routes: Option<&'s Routes>,
    /// The endpoints that are not known to be absent.
    endpoints: Vec<Device>,
    audit: Audit,
    waits: Waits<'s>,
    /// By channel.
    loads: Vec<u64>,
    /// The switches that some ID leads to from the host.
    reached: BTreeSet<Device>,
    /// The switches at which described traffic takes an entry that may be a parity drop.
    may_drop: BTreeSet<Device>,
    /// Whether some described traffic meets a setting that is not known.
    has_unknowns: bool,
}

impl Snapshot {
    /// Sends every ID from every endpoint through the tables. Every pair has to arrive, or with a
    /// `scheme` of this snapshot's fabric, every pair that has a route in it.
    ///
    /// # Panics
    /// If the scheme is of a fabric with other devices or links.
    pub fn audit(&self, scheme: Option<&Admissible<'_>>) -> Audit {
        let fabric = &self.fabric;
        let is_same = |it: &Admissible<'_>| {
            let ends =
                |fabric: &Fabric| Vec::from_iter(fabric.channels().map(|it| fabric.tail(it)));
            ends(it.fabric()) == ends(fabric)
        };
        assert!(scheme.is_none_or(is_same), "the scheme is of another fabric");
        let mut judge = Judge {
            snapshot: self,
            routes: scheme.map(Admissible::routes),
            endpoints: fabric.endpoints().filter(|&it| !self.lacks(it)).collect(),
            audit: Audit::default(),
            waits: Waits::new(fabric),
            loads: vec![0; fabric.channel_count()],
            reached: BTreeSet::new(),
            may_drop: BTreeSet::new(),
            has_unknowns: false,
        };
        judge.check_parts();
        let classes = self.id_classes();
        let progress = Progress::new("following IDs", classes.len());
        let mut strays = streams::Strays::default();
        for ids in classes {
            judge.check_ids(ids, &mut strays);
            progress.advance(1);
        }
        judge.report_strays(strays);
        if self.fabric.has_host() {
            judge.check_host_paths();
        }
        judge.report_unknowns();
        let Judge { mut audit, waits, loads, .. } = judge;
        waits.report(&mut audit);
        audit.max_load = highest_between_switches(fabric, &loads);
        audit
    }

    /// All IDs, in runs that every switch treats alike. An assigned ID is a run of its own.
    fn id_classes(&self) -> Vec<[u16; 2]> {
        let (fabric, last) = (&self.fabric, self.fabric.width.all_ones());
        let mut edges: BTreeSet<u16> = (0..=last).step_by(0x100).collect();
        edges.extend(fabric.assigned_ids().flat_map(|id| [id, id + 1]));
        for (chip, image) in self.chips.iter().zip(&self.images) {
            chip.add_edges(image, &mut edges);
        }
        let firsts = edges.range(..=last).copied();
        let lasts = firsts.clone().skip(1).map(|next| next - 1).chain([last]);
        firsts.zip(lasts).map(|(first, last)| [first, last]).collect()
    }
}
