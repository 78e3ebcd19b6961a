//! The menus above the drawing, which pick a pair, a multicast group or a failed part.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};

use super::route_data::route_data;
use super::study::Study;
use super::{Highlight, Picture, plain};
use crate::scheme::{MulticastTree, Routes};

/// An entry in the menu of multicast trees and deadlock cycles.
struct Choice {
    key: String,
    highlight: Highlight,
    /// The trees that it stands for. The script looks them up, since a failure can change them.
    trees: Range<usize>,
}

impl Picture<'_> {
    /// The menus, the caption and the script's data. `unicast` is None if the page has no room for
    /// the routes of all pairs.
    pub(super) fn controls(&self, unicast: Option<&Routes>, study: Option<&Study>) -> Markup {
        let (fabric, highlight) = (self.fabric, self.highlight());
        let pair = unicast.and(highlight.as_ref()).and_then(|it| it.pair);
        let endpoints = |end: usize| {
            html! {
                option value="" {}
                @for (index, it) in fabric.endpoints().enumerate() {
                    option value=(index) selected[pair.is_some_and(|pair| pair[end] == it)] { (plain(fabric.name(it))) }
                }
            }
        };
        let trees = self.routes().map_or(&[][..], |routes| &routes.trees[..]);
        let mut choices = self.choices(trees);
        if let Some(chosen) = &highlight
            && chosen.pair.is_some()
            && unicast.is_none()
        {
            choices.insert(
                0,
                Choice { key: "route".to_owned(), highlight: chosen.clone(), trees: 0..0 },
            );
        }
        let cases = study.map_or(&[][..], |study| &study.cases[..]);
        let changes = Vec::from_iter(cases.iter().map(|case| &case.1));
        let funnels = unicast.map_or(&[][..], |routes| &routes.funnels[..]);
        html! {
            form autocomplete="off" {
                span hidden[unicast.is_none()] {
                    label { "Route from " select #from { @if unicast.is_some() { (endpoints(0)) } } }
                    label { " to " select #to { @if unicast.is_some() { (endpoints(1)) } } }
                }
                label hidden[choices.is_empty()] {
                    @if self.cycles().is_empty() { "Multicast " } @else { "Multicast or deadlock " }
                    select #others {
                        option value="" {}
                        @for it in &choices {
                            option value=(it.key) selected[Some(&it.highlight) == highlight.as_ref()]
                                data-trees=(numbers(it.trees.clone()))
                                data-channels=(numbers(it.fixed_channels())) { (it.highlight.name) }
                        }
                    }
                }
                label hidden[cases.is_empty()] {
                    "Failed part "
                    select #failed {
                        option value="" {}
                        @for (index, case) in cases.iter().enumerate() {
                            option value=(index) { (plain(&case.0.casualty.to_string())) }
                        }
                    }
                }
                label { input #fit type="checkbox" checked; " Fit to the window" }
                button #clear type="button" { "Clear" }
            }
            output #caption { @if let Some(it) = &highlight { (it.name) } }
            script #routes type="application/json" { (PreEscaped(route_data(fabric, funnels, trees, &changes))) }
        }
    }

    /// The cycles, and then each group followed by the trees of its senders.
    fn choices(&self, trees: &[MulticastTree]) -> Vec<Choice> {
        let (fabric, mut choices) = (self.fabric, Vec::new());
        for (index, cycle) in self.cycles().iter().enumerate() {
            let highlight = Highlight::cycle(fabric, cycle);
            choices.push(Choice { key: format!("cycle{index}"), highlight, trees: 0..0 });
        }
        let mut first = 0;
        for of_group in trees.chunk_by(|one, other| one.group == other.group) {
            let group = of_group[0].group;
            let mut highlight = Highlight::of_tree(fabric, &of_group[0]);
            let places = first..first + of_group.len();
            first = places.end;
            if of_group.len() > 1 {
                let id = fabric.width.show(fabric.groups[group].id);
                highlight.name = format!("multicast {id} from all senders");
            }
            choices.push(Choice { key: format!("group{group}"), highlight, trees: places.clone() });
            if of_group.len() > 1 {
                choices.extend(places.map(|place| Choice {
                    key: format!("tree{place}"),
                    highlight: Highlight::of_tree(fabric, &trees[place]),
                    trees: place..place + 1,
                }));
            }
        }
        choices
    }
}

impl Choice {
    fn fixed_channels(&self) -> impl Iterator<Item = usize> {
        let channels = if self.trees.is_empty() { &self.highlight.channels[..] } else { &[] };
        channels.iter().map(|channel| channel.index())
    }
}

fn numbers(numbers: impl Iterator<Item = usize>) -> String {
    Vec::from_iter(numbers.map(|it| it.to_string())).join(" ")
}
