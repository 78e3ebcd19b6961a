//! The five checks that open the page. What was not checked in full is never shown as passed.

use maud::{Markup, html};

use super::study::Study;
use super::{Picture, plain};
use crate::design::failures::first_cause;
use crate::routing::check_fit;
use crate::scheme::Admissible;
use crate::text::counted;
use crate::traffic::{ChannelUse, has_rates, in_hundredths};

const CHECKS: [&str; 5] = ["Routes", "Deadlock", "Fit", "Headroom", "Survival"];

#[derive(Clone, Copy, PartialEq)]
enum Grade {
    Pass,
    /// It was not checked, or only in part.
    Open,
    Fail,
}

impl Grade {
    fn word(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Open => "open",
            Self::Fail => "fail",
        }
    }
}

/// A grade, and the sentences that give its reason.
type Finding = (Grade, String);

impl Picture<'_> {
    pub(super) fn verdict(&self, study: Option<&Study>) -> Markup {
        let findings = match self.scheme {
            Some(scheme) => [
                routes(scheme, self.report.route_count().unwrap_or(0)),
                deadlock(scheme),
                fit(scheme),
                headroom(scheme),
                study.map_or_else(|| (Grade::Open, "No failure was studied.".to_owned()), survival),
            ],
            None => CHECKS
                .map(|_| (Grade::Open, "Not checked, as this report has no routes.".to_owned())),
        };
        let checks = |grade: Grade| {
            let graded = CHECKS.iter().zip(&findings).filter(|it| it.1.0 == grade);
            let names = Vec::from_iter(graded.map(|it| it.0.to_lowercase()));
            (names.len(), names.join(", "))
        };
        let ((failed, failed_names), (open, open_names)) =
            (checks(Grade::Fail), checks(Grade::Open));
        let fails = format!("The design fails {failed} of the five checks: {failed_names}.");
        let leaves = format!("leaves {open} of the five open: {open_names}.");
        let (grade, summary) = match (failed, open) {
            (0, 0) => (Grade::Pass, "The design passes all five checks.".to_owned()),
            (0, _) => (Grade::Open, format!("No check fails, but the report {leaves}")),
            (_, 0) => (Grade::Fail, fails),
            _ => (Grade::Fail, format!("{fails} The report {leaves}")),
        };
        html! {
            section #verdict {
                h2 { "Verdict" }
                p class={"summary " (grade.word())} { (summary) }
                table {
                    @for (name, (grade, reason)) in CHECKS.iter().zip(&findings) {
                        tr {
                            th { (name) }
                            td { span class={"grade " (grade.word())} { (grade.word()) } }
                            td { (plain(&reason.replace('`', ""))) }
                        }
                        "\n"
                    }
                }
                @if open > 0 { p.note { "A check is open if it was not made, or was made only in part." } }
            }
        }
    }
}

fn routes(scheme: &Admissible<'_>, routed: u64) -> Finding {
    let (fabric, routes) = (scheme.fabric(), scheme.routes());
    let endpoints = fabric.endpoint_count() as u64;
    let pairs = endpoints * endpoints.saturating_sub(1);
    let (mut grade, mut reason) = if routed == pairs {
        (Grade::Pass, format!("All {pairs} pairs of endpoints have a valid route."))
    } else {
        (
            Grade::Open,
            format!("The routes connect only {routed} of the {pairs} pairs of endpoints."),
        )
    };
    if !routes.left_out.is_empty() {
        grade = Grade::Open;
        reason +=
            &format!(" The multicast trees leave out {}.", fabric.some_names(&routes.left_out));
    } else if !fabric.groups.is_empty() {
        let (trees, groups) =
            (counted(routes.trees.len(), "tree"), counted(fabric.groups.len(), "group"));
        reason += &format!(" Each multicast sender has a valid tree ({trees} for {groups}).");
    }
    let unrouted = fabric.flows.iter().filter(|it| !routes.has_route(fabric, it.from, it.to));
    if let count @ 1.. = unrouted.count() {
        grade = Grade::Fail;
        reason += &format!(" No route carries {} of the fabric file.", counted(count, "flow"));
    }
    (grade, reason)
}

fn deadlock(scheme: &Admissible<'_>) -> Finding {
    let Some(cycle) = scheme.deadlock_cycles().first() else {
        let reason = "The routes cannot deadlock: no channels can wait for each other in a cycle.";
        return (Grade::Pass, reason.to_owned());
    };
    let cycle = scheme.fabric().show_cycle(cycle);
    (Grade::Fail, format!("The routes can deadlock in the cycle {cycle}."))
}

fn fit(scheme: &Admissible<'_>) -> Finding {
    match check_fit(scheme) {
        Ok(()) => (
            Grade::Pass,
            "Every switch can hold its routing tables and multicast masks.".to_owned(),
        ),
        Err(it) => (Grade::Fail, format!("The routes do not fit the chips: {}.", first_cause(&it))),
    }
}

fn headroom(scheme: &Admissible<'_>) -> Finding {
    let fabric = scheme.fabric();
    if !has_rates(fabric) {
        return (
            Grade::Open,
            "Not checked, as the fabric file gives no flow or multicast group a rate.".to_owned(),
        );
    }
    let rates = ChannelUse::of(fabric, scheme.routes());
    if let overloaded @ [worst, ..] = &rates.overloaded()[..] {
        let (count, worst) =
            (counted(overloaded.len(), "channel"), rates.describe_overload(fabric, *worst));
        return (Grade::Fail, format!("The rates overload {count}. At worst, {worst}."));
    }
    let mut gaps = Vec::from_iter(rates.doubts(fabric).iter().map(|it| it.message().to_owned()));
    let flows = fabric.flows.iter().filter(|it| it.rate.is_none()).count();
    let groups = fabric.groups.iter().filter(|it| it.rate.is_none()).count();
    for (count, noun) in [(flows, "flow"), (groups, "multicast group")] {
        gaps.extend((count > 0).then(|| format!("no rate is given for {}", counted(count, noun))));
    }
    let headroom = rates.describe_headroom(fabric).map(|it| format!("The fabric can carry {it}. "));
    match headroom {
        Some(headroom) if gaps.is_empty() => (Grade::Pass, headroom.trim_end().to_owned()),
        _ => {
            let (headroom, gaps) = (headroom.unwrap_or_default(), gaps.join("; "));
            (Grade::Open, format!("{headroom}The check is incomplete: {gaps}."))
        }
    }
}

fn survival(study: &Study) -> Finding {
    let (studied, all) = (study.cases.len(), study.part_count);
    let failures = counted(studied, "single failure");
    let gap = match studied < all {
        true => format!(
            " The study covers only {studied} of the {all} parts, and nothing is known of the others."
        ),
        false => String::new(),
    };
    let fatal = study.outcomes().filter(|it| !it.causes.is_empty()).count();
    match study.outcomes().next() {
        Some(worst) if fatal > 0 => {
            let (part, cause) = (&worst.casualty, &worst.causes[0]);
            let reason = format!(
                "The fabric does not survive {fatal} of {failures}. The worst is the loss of {part}: {cause}.{gap}"
            );
            (Grade::Fail, reason)
        }
        _ if !study.works_when_whole => (
            Grade::Fail,
            "The tables or the rates do not fit even while every part works.".to_owned(),
        ),
        None => (Grade::Open, "No failure was studied, as the fabric is large.".to_owned()),
        Some(_) if studied < all => {
            (Grade::Open, format!("The fabric survives {studied} of {failures}.{gap}"))
        }
        Some(tightest) => {
            let least = tightest.headroom.map(|it| {
                let (headroom, part) = (in_hundredths(it), &tightest.casualty);
                format!(" The least headroom is then {headroom} times the rates, without {part}.")
            });
            (
                Grade::Pass,
                format!(
                    "The fabric survives the loss of any one link, switch or card ({failures}).{}",
                    least.unwrap_or_default()
                ),
            )
        }
    }
}
