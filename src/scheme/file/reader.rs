//! Goes through a routes file once, and judges each route as it comes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;
use std::sync::Arc;

use super::NO_ROUTES;
use super::claims::{Claim, Ledger};
use super::routes_file::RoutesFile;
use super::syntax::{self, Statement};
use super::table::Table;
use super::vocabulary::Vocabulary;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Channel, Device, Fabric};
use crate::limits;
use crate::scheme::fault::{Cause, Conflict, Origin, RouteFault};
use crate::scheme::offer::offer;
use crate::scheme::rules::{Pair, Rules};
use crate::scheme::slots::{Slot, Slots};
use crate::scheme::{MulticastTree, multicast};
use crate::text::{EndMarks, Line, Lines, counted};

/// The limit on faulty routes, each of which is held in memory until the end.
const MOST_FAULTY_ROUTES: usize = 2_000_000;

/// A harmless slip that a file may make on every line, so it is told once.
#[derive(Default)]
struct Repeats {
    first: Option<Diagnostic>,
    count: u64,
}

impl Repeats {
    fn add(&mut self, line: Line, warning: impl FnOnce() -> Diagnostic) {
        self.first.get_or_insert_with(|| warning().at(line.excerpt(line.code().trim()), ""));
        self.count += 1;
    }

    fn warning(self) -> Option<Diagnostic> {
        let more = (self.count > 1).then(|| counted(self.count - 1, "more line"));
        Some(more.iter().fold(self.first?, |it, more| it.note(format!("the same goes for {more}"))))
    }
}

pub(super) struct Reader<'f, 'c> {
    file: RoutesFile<'f>,
    name: Arc<str>,
    rules: Rules<'f>,
    input_errors: Vec<Diagnostic>,
    /// For a file of an earlier fabric: how many routes no longer fit, and are only counted.
    outdated: Option<&'c mut u64>,
    repeated_routes: Repeats,
    repeated_channels: Repeats,
    /// By group and sender. A tree too large for one line goes on in another.
    trees: BTreeMap<(usize, Device), BTreeSet<Channel>>,
    /// A warning for each group with a tree that could not be read; none is any unknown group.
    stale_groups: BTreeMap<Option<usize>, Diagnostic>,
}

impl<'f, 'c> Reader<'f, 'c> {
    pub fn new(fabric: &'f Fabric, name: &str, outdated: Option<&'c mut u64>) -> Self {
        let slots = Slots::new(fabric);
        let ledger = Ledger::new(fabric.endpoint_count(), slots.count());
        let (faults, trees, left_out, warnings) = Default::default();
        Self {
            file: RoutesFile { fabric, slots, ledger, faults, trees, left_out, warnings },
            name: name.into(),
            rules: Rules::new(fabric),
            input_errors: Vec::new(),
            outdated,
            repeated_routes: Repeats::default(),
            repeated_channels: Repeats::default(),
            trees: BTreeMap::new(),
            stale_groups: BTreeMap::new(),
        }
    }

    pub fn read(mut self, text: impl BufRead) -> Result<RoutesFile<'f>> {
        let mut vocabulary = Vocabulary::new(self.file.fabric);
        let mut lines = Lines::new(&*self.name, text);
        let mut channels = Vec::new();
        let (mut end_marks, mut is_empty) = (EndMarks::default(), true);
        while self.input_errors.len() < limits::FAULTS_SHOWN
            && let Some(line) = lines.next_line()?
        {
            if line.number as u64 > limits::ROUTES {
                return Err(self.over_limit(limits::ROUTES, "line"));
            }
            is_empty = is_empty && line.code().trim().is_empty() && !line.is_directive(NO_ROUTES);
            if let Some(pair) = vocabulary.route(line.text, &mut channels) {
                self.add_route(line, pair, &mut channels)?;
            } else {
                end_marks.look_at(line);
                self.add_statement(line, &mut channels)?;
            }
        }
        // Half a line at the end is only a symptom of the cut.
        if self.input_errors.len() <= 1 {
            end_marks.require_all(&self.name)?;
        }
        Error::unless_empty(ErrorKind::Input, std::mem::take(&mut self.input_errors))?;
        // What a failed command leaves behind must not take a running fabric's routes away.
        if is_empty && self.file.fabric.endpoint_count() > 1 {
            return Err(Diagnostic::error("empty", format!("{} holds no route", self.name))
                .help(format!(
                    "check what wrote it; if no route is meant, add the line `#! {NO_ROUTES}`"
                ))
                .into_input_error());
        }
        self.make_offers()?;
        self.keep_fitting_trees();
        let repeats = [self.repeated_routes, self.repeated_channels];
        self.file.warnings.extend(repeats.into_iter().filter_map(Repeats::warning));
        Ok(self.file)
    }

    fn add_statement(&mut self, line: Line, channels: &mut Vec<Channel>) -> Result<()> {
        match syntax::statement(self.file.fabric, line, channels) {
            Ok(Statement::Nothing) => {}
            Ok(Statement::Route(pair)) => self.add_route(line, pair, channels)?,
            Ok(Statement::Tree(MulticastTree { group, sender, channels })) => {
                self.trees.entry((group, sender)).or_default().extend(channels);
            }
            Ok(Statement::LeftOut(endpoint, warning)) => {
                if let Err(at) = self.file.left_out.binary_search(&endpoint) {
                    self.file.left_out.insert(at, endpoint);
                    self.file.warnings.push(warning);
                }
            }
            Ok(Statement::StaleTree(group, warning)) => {
                self.stale_groups.entry(group).or_insert(warning);
            }
            Err(fault) if fault.code() == "format" => return Err(fault.into_input_error()),
            Err(fault) => match (&mut self.outdated, fault.code()) {
                (Some(count), "unknown-name" | "not-an-endpoint" | "unlinked-port") => **count += 1,
                _ => self.input_errors.push(fault),
            },
        }
        Ok(())
    }

    fn add_route(&mut self, line: Line, pair: Pair, path: &mut Vec<Channel>) -> Result<()> {
        let fabric = self.file.fabric;
        let listed = path.len();
        if let Err(breach) = self.rules.arrange(pair, path) {
            return self.add_fault(line, pair, Cause::Breach(breach));
        }
        if path.len() < listed {
            self.repeated_channels.add(line, || {
                let message = format!("the route {} lists a channel twice", pair.name(fabric));
                Diagnostic::warning("repeated-channel", message)
                    .help("this is no fault, as it counts only once; remove the repetition")
            });
        }
        let claims = self.file.ledger.open(fabric.endpoint_index(pair.destination))?;
        let mut table = Table { fabric, slots: &self.file.slots, claims };
        let earlier = table.claims.get(Slot::of_source(pair.source));
        if let Err(conflict) = table.claim(pair, path, line.number) {
            return self.add_fault(line, pair, Cause::Conflict(conflict));
        }
        if let Some(Claim { line: earlier, .. }) = earlier {
            self.repeated_routes.add(line, || {
                let message = format!("the route {} is on line {earlier} too", pair.name(fabric));
                Diagnostic::warning("repeated-route", message)
                    .help("this is no fault, as it counts only once; remove the repetition")
            });
        }
        Ok(())
    }

    fn add_fault(&mut self, line: Line, pair: Pair, cause: Cause) -> Result<()> {
        if let Some(count) = &mut self.outdated {
            **count += 1;
            return Ok(());
        }
        let count = self.file.faults.len();
        if count == MOST_FAULTY_ROUTES {
            let first = self.file.faults[0].diagnostic(self.file.fabric);
            return Err(self.over_limit(count as u64, "faulty route").and(first));
        }
        let text = (count < limits::FAULTS_SHOWN).then(|| line.text.into());
        let origin = Some(Origin { file: self.name.clone(), line: line.number, text });
        self.file.faults.push(RouteFault { pair, origin, cause });
        Ok(())
    }

    fn over_limit(&self, limit: u64, noun: &str) -> Error {
        let message = format!("{} has more than the limit of {}", self.name, counted(limit, noun));
        Diagnostic::error("limit", message)
            .help("check that this is the right file for the fabric")
            .into_input_error()
    }

    /// Finds a replacement for each route that conflicts. This waits for the end, and claims each
    /// offer for a while, so that all the offers fit with all the sound routes and with each other.
    fn make_offers(&mut self) -> Result<()> {
        let RoutesFile { fabric, slots, ledger, faults, .. } = &mut self.file;
        let mut conflicts: Vec<(Pair, &mut Conflict)> = (faults.iter_mut())
            .filter_map(|fault| match &mut fault.cause {
                Cause::Conflict(conflict) => Some((fault.pair, &mut **conflict)),
                Cause::Breach(_) => None,
            })
            .collect();
        conflicts.sort_by_key(|(pair, _)| pair.destination);
        for group in
            conflicts.chunk_by_mut(|(one, _), (next, _)| one.destination == next.destination)
        {
            let destination = fabric.endpoint_index(group[0].0.destination);
            let Some(claims) = ledger.visit(destination)? else { continue };
            let settled = claims.len();
            let mut table = Table { fabric, slots, claims };
            for (pair, conflict) in group {
                if table.claims.get(Slot::of_source(pair.source)).is_none() {
                    conflict.offer = offer(fabric, *pair, &conflict.path, |it| table.next(it))
                        .filter(|path| table.claim(*pair, path, 1).is_ok());
                }
            }
            table.claims.truncate(settled);
        }
        Ok(())
    }

    /// Keeps the saved trees that still serve their groups. A group's trees share masks, so they
    /// are kept or dropped together.
    fn keep_fitting_trees(&mut self) {
        let RoutesFile { fabric, trees, left_out, warnings, .. } = &mut self.file;
        for ((group, sender), channels) in std::mem::take(&mut self.trees) {
            let mut tree = MulticastTree { group, sender, channels: Vec::from_iter(channels) };
            tree.arrange(fabric);
            trees.push(tree);
        }
        trees.retain(|tree| !left_out.contains(&tree.sender));
        for saved in trees.chunk_by(|one, next| one.group == next.group) {
            let group = &fabric.groups[saved[0].group].without(left_out);
            if let Err(cause) = multicast::check_group(fabric, group, saved) {
                self.stale_groups.entry(Some(saved[0].group)).or_insert_with(|| {
                    syntax::stale_trees(fabric, group.id, &cause)
                        .at(fabric.group_declaration(group), "")
                });
            }
        }
        trees.retain(|tree| !self.stale_groups.contains_key(&Some(tree.group)));
        warnings.extend(std::mem::take(&mut self.stale_groups).into_values());
    }
}
