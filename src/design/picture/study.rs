//! The single failures that a page shows, judged as `failures --must-survive` judges them.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::plain;
use super::route_data::Changes;
use crate::design::failures::{Casualty, FailureTrial, Outcome, reroute_for_each};
use crate::design::markup::heading;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Outage, Part};
use crate::routing::RouteOptions;
use crate::scheme::{Admissible, channel_loads};
use crate::traffic::in_hundredths;

/// The default limit on failures times endpoints times switches. It is enough for a full shelf of
/// 25 switches and 200 endpoints.
pub(super) const USUAL_WORK: usize = 2_000_000;
/// A partial study can only find faults, so it is not worth much time.
const MOST_IN_PARTIAL_STUDY: usize = 12;

pub(super) struct Study {
    /// How many parts could fail, whether they were studied or not.
    pub part_count: usize,
    /// Whether the tables and the rates fit while every part works.
    pub works_when_whole: bool,
    /// Each failure that was studied and its effect on the routes, the worst first.
    pub cases: Vec<(Outcome, Changes)>,
}

impl Study {
    /// Lets each part fail, or only the most important if all would take more than `most_work`.
    pub fn new(scheme: &Admissible<'_>, avoided: &[String], most_work: usize) -> Result<Self> {
        let (fabric, routes) = (scheme.fabric(), scheme.routes());
        let mut casualties = Casualty::list(fabric, &[])?;
        let part_count = casualties.len();
        let affordable = most_work / fabric.endpoint_count().max(1) / fabric.switch_count().max(1);
        if affordable < part_count {
            casualties = most_important(scheme, &casualties, affordable.min(MOST_IN_PARTIAL_STUDY));
        }
        let options = RouteOptions { avoided: avoided.to_vec(), ..RouteOptions::default() };
        let trial = FailureTrial::new(scheme, &options)?;
        let mut cases = reroute_for_each(&casualties, |casualty| {
            let (outcome, rerouted) = trial.outcome_of(casualty);
            let after = rerouted.as_ref().map_or(routes, Admissible::routes);
            let failed = casualty.added_to(fabric, &Outage::none(fabric));
            (outcome, Changes::between(fabric, routes, after, &failed))
        });
        cases.sort_by(|one, other| one.0.worst_first(&other.0));
        let works_when_whole = trial.problems_of_whole_fabric().is_empty();
        Ok(Self { part_count, works_when_whole, cases })
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.cases.iter().map(|case| &case.0)
    }

    /// The warning that only some parts were studied, if that is so.
    pub fn warning(&self) -> Option<Diagnostic> {
        let (studied, all) = (self.cases.len(), self.part_count);
        let cause = format!(
            "the study of single failures covers only {studied} of the {all} parts, as the fabric is large"
        );
        let remedy = "this is no fault, but the fabric may not survive the loss of another part; \
                      for the full answer, which can take minutes, run \
                      `rioroute report FABRIC --html --all-failures` or `rioroute failures FABRIC --must-survive`";
        (studied < all).then(|| Diagnostic::warning("limit", cause).help(remedy))
    }

    /// The table of the failures. With `has_drawing`, each part is a button that shows it there.
    pub fn table(&self, has_drawing: bool) -> Markup {
        html! {
            table {
                (heading(&["failed part", "survived", "pairs lost", "headroom", "remarks"]))
                @for (index, it) in self.outcomes().enumerate() {
                    @let name = plain(&it.casualty.to_string());
                    tr id={"failure" (index)} {
                        td { @if has_drawing { button data-menu="failed" value=(index) { (name) } } @else { (name) } }
                        @if it.causes.is_empty() { td { "yes" } } @else { td.fail { "no" } }
                        td { (it.pairs_lost) }
                        td { (it.headroom.map_or("-".to_owned(), in_hundredths)) }
                        td { (plain(&remarks(it))) }
                    }
                    "\n"
                }
            }
        }
    }
}

fn remarks(outcome: &Outcome) -> String {
    let mut remarks = outcome.causes.clone();
    if outcome.needs_other_host {
        remarks.extend(outcome.host.iter().map(|host| format!("reprogram with --host {host}")));
    }
    remarks.join("; ").replace('`', "")
}

/// The parts on the host's way into the fabric, and then by turns the card, the switch and the link
/// that carry the most routes.
fn most_important(scheme: &Admissible<'_>, all: &[Casualty], count: usize) -> Vec<Casualty> {
    let fabric = scheme.fabric();
    let (loads, way_in) = (channel_loads(fabric, scheme.routes()), fabric.host_channel());
    let load = |part: &Part| match *part {
        Part::Link(link) => loads[link.index()] + loads[link.reverse().index()],
        Part::Device(device) => fabric.outputs(device).map(|it| loads[it.index()]).sum(),
    };
    let is_way_in = |part: &Part| match *part {
        Part::Link(link) => link.link() == way_in.link(),
        Part::Device(device) => device == fabric.head(way_in).device,
    };
    let mut ranked = Vec::new();
    for kind in all.chunk_by(|one, other| one.kind == other.kind) {
        let mut kind = Vec::from_iter(kind);
        kind.sort_by_cached_key(|it| {
            Reverse((it.parts.iter().any(is_way_in), it.parts.iter().map(load).sum::<u64>()))
        });
        ranked.extend(kind.into_iter().enumerate());
    }
    ranked.sort_by_key(|it| it.0);
    ranked.into_iter().take(count).map(|it| it.1.clone()).collect()
}

#[cfg(test)]
mod tests {
    use crate::design::{Picture, ReportOptions};
    use crate::fabric::Fabric;

    /// The verdict on survival when there is time for two failures, and the warnings' codes.
    fn after_two_failures(fabric: &Fabric) -> (String, Vec<String>) {
        let routes = crate::routing::route(fabric, &Default::default()).unwrap();
        let scheme = crate::scheme::check(fabric, routes).accept().unwrap();
        let mut picture = Picture::new(&scheme, &ReportOptions::default()).unwrap();
        picture.most_work = 2 * fabric.endpoint_count() * fabric.switch_count();
        let (page, warnings) = picture.html("");
        assert!(page.contains("<code>rioroute report FABRIC --html --all-failures</code>"));
        let row = page.split_once("<th>Survival</th>").unwrap().1.lines().next().unwrap();
        (row.to_owned(), warnings.iter().map(|it| it.code().to_owned()).collect())
    }

    fn dual_star(more_links: &str) -> Fabric {
        let text = format!(
            "host = 'z'
            links = [['a:0', 'x:0'], ['a:1', 'y:0'], ['b:0', 'x:1'], ['b:1', 'y:1'], ['z:0', 'y:2'], {more_links}]
            switches = {{ x.model = 'cps1848', y.model = 'cps1848' }}
            endpoints = {{ a.id = 1, b.id = 2, z.id = 3 }}"
        );
        Fabric::parse("fabric.toml", &text).unwrap()
    }

    #[test]
    fn a_partial_study_leaves_survival_open() {
        let (row, warnings) = after_two_failures(&dual_star("['z:1', 'x:2']"));
        assert!(row.contains("grade open") && row.contains("covers only 2 of the 8"), "{row}");
        assert_eq!(warnings, ["limit"]);
    }

    #[test]
    fn a_partial_study_finds_that_the_host_has_one_way_in() {
        let (row, _) = after_two_failures(&dual_star("['x:2', 'y:3']"));
        assert!(row.contains("grade fail") && row.contains("not survive 2 of 2 single"), "{row}");
    }
}
