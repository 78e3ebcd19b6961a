//! A faulty route, and how it is told.

use std::sync::Arc;

use super::rules::{Breach, MOST_CHANNELS, Pair};
use super::words::channel_words;
use crate::error::{Diagnostic, Excerpt};
use crate::fabric::{Channel, Device, Fabric};
use crate::text::Line;

/// A route's line in its file.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub file: Arc<str>,
    pub line: usize,
    /// Kept only for the faults that are shown in full.
    pub text: Option<Box<str>>,
}

/// A route that breaks a rule or conflicts. It is kept in this small form until it is printed,
/// because one slip can spoil a million routes.
#[derive(Clone, Debug)]
pub(crate) struct RouteFault {
    pub pair: Pair,
    pub origin: Option<Origin>,
    pub cause: Cause,
}

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Breach(Breach),
    Conflict(Box<Conflict>),
}

/// A route that leaves a device by another channel than an earlier one, on which it depends.
#[derive(Clone, Debug)]
pub(crate) struct Conflict {
    pub path: Vec<Channel>,
    pub exit: Channel,
    pub other: Pair,
    pub other_path: Vec<Channel>,
    pub other_exit: Channel,
    pub other_line: Option<usize>,
    /// An admissible route for the same pair.
    pub offer: Option<Vec<Channel>>,
}

impl RouteFault {
    pub fn conflict(&self) -> Option<&Conflict> {
        match &self.cause {
            Cause::Breach(_) => None,
            Cause::Conflict(conflict) => Some(conflict),
        }
    }

    /// The switch at which the route goes wrong, if it is one that arrives.
    pub fn switch_at_fault(&self, fabric: &Fabric) -> Option<Device> {
        match &self.cause {
            Cause::Breach(Breach::EntersTwice(input)) => Some(fabric.head(*input).device),
            Cause::Breach(Breach::LeavesTwice(exit)) => Some(fabric.tail(*exit).device),
            Cause::Breach(_) => None,
            Cause::Conflict(conflict) => Some(fabric.tail(conflict.exit).device),
        }
    }

    pub fn rule(&self, fabric: &Fabric) -> &'static str {
        match &self.cause {
            Cause::Breach(breach) => breach.rule(),
            Cause::Conflict(it) if fabric.tail(it.exit).device != self.pair.source => "conflict",
            Cause::Conflict(_) => "duplicate-pair",
        }
    }

    pub fn message(&self, fabric: &Fabric) -> String {
        let what = match &self.cause {
            Cause::Breach(breach) => describe(fabric, self.pair, *breach),
            Cause::Conflict(conflict) => conflict.describe(fabric),
        };
        format!("the route {} {what}", self.pair.name(fabric))
    }

    pub fn remedy(&self, fabric: &Fabric) -> String {
        let conflict = match &self.cause {
            Cause::Breach(breach) => return remedy(fabric, self.pair, *breach),
            Cause::Conflict(conflict) => conflict,
        };
        match &conflict.offer {
            Some(path) => format!("this fits in its place: {}", self.pair.route_text(fabric, path)),
            None if conflict.other == self.pair => "a pair has one route: remove one".to_owned(),
            None => "remove this route, or change the other to leave by the same port".to_owned(),
        }
    }

    pub fn diagnostic(&self, fabric: &Fabric) -> Diagnostic {
        let (rule, message) = (self.rule(fabric), self.message(fabric));
        match &self.origin {
            None => Diagnostic::error(rule, message).help(self.remedy(fabric)),
            Some(Origin { file, line, text: None }) => {
                let brief = Diagnostic::error(rule, format!("{file}:{line}: {message}"));
                if self.conflict().is_some() { brief.help(self.remedy(fabric)) } else { brief }
            }
            Some(Origin { file, line, text: Some(text) }) => {
                let line = Line { file, number: *line, text };
                self.pointing_at(fabric, line, Diagnostic::error(rule, message))
                    .help(self.remedy(fabric))
            }
        }
    }

    fn pointing_at(&self, fabric: &Fabric, line: Line, diagnostic: Diagnostic) -> Diagnostic {
        let conflict = match &self.cause {
            Cause::Breach(breach) => {
                return diagnostic.at(excerpt(fabric, line, breach.channel()), "");
            }
            Cause::Conflict(conflict) => conflict,
        };
        // The earlier line has gone by, so it is written out again from its route.
        let text = conflict.other.route_text(fabric, &conflict.other_path);
        let other = conflict.other_line.map(|number| Line { number, text: &text, ..line });
        let diagnostic =
            diagnostic.at(excerpt(fabric, line, Some(conflict.exit)), "this route leaves here").at(
                other.map(|other| excerpt(fabric, other, Some(conflict.other_exit))),
                "the earlier route leaves here",
            );
        conflict.reason(fabric).into_iter().fold(diagnostic, Diagnostic::note)
    }
}

impl Conflict {
    /// Both paths cross the device that `exit` leaves.
    pub(super) fn new(
        fabric: &Fabric,
        path: &[Channel],
        exit: Channel,
        other: Pair,
        other_path: Vec<Channel>,
    ) -> Self {
        let leaves_same_device = |it: &Channel| fabric.tail(*it).device == fabric.tail(exit).device;
        let other_exit = other_path.iter().copied().find(leaves_same_device).unwrap_or(exit);
        let path = path.to_vec();
        Self { path, exit, other, other_path, other_exit, other_line: None, offer: None }
    }

    fn describe(&self, fabric: &Fabric) -> String {
        let (exit, other_exit) = (fabric.tail(self.exit), fabric.tail(self.other_exit));
        format!(
            "leaves `{}` by port {}, but {}{} leaves it by port {}",
            fabric.name(exit.device),
            exit.port,
            self.other.name(fabric),
            self.other_line.map(|line| format!(" on line {line}")).unwrap_or_default(),
            other_exit.port
        )
    }

    /// Why the two routes have to agree at a switch.
    fn reason(&self, fabric: &Fabric) -> Option<String> {
        let switch = fabric.tail(self.exit).device;
        let input = self.path.iter().map(|&it| fabric.head(it)).find(|it| it.device == switch)?;
        let name = fabric.name(switch);
        Some(if fabric.is_forwarder(switch) {
            format!(
                "`{name}` forwards by the destination alone, whichever port a packet came in by"
            )
        } else if fabric.routes_by_input(switch) {
            format!(
                "both enter `{name}` by port {}, whose table has one entry for them",
                input.port
            )
        } else {
            format!("`{name}` has one table for all inputs, with one entry for each destination")
        })
    }
}

/// Points at the word for `channel`, or else at the whole route.
fn excerpt(fabric: &Fabric, line: Line, channel: Option<Channel>) -> Excerpt {
    let route = line.code().trim();
    let channels = route.split_once(':').unwrap_or_default().1;
    let word = channel_words(channels).find(|word| fabric.channel_named(word).ok() == channel);
    line.excerpt(word.unwrap_or(route))
}

fn describe(fabric: &Fabric, pair: Pair, breach: Breach) -> String {
    let (source, destination) = (fabric.name(pair.source), fabric.name(pair.destination));
    let left = |channel| fabric.name(fabric.tail(channel).device);
    let entered = |channel| fabric.name(fabric.head(channel).device);
    match breach {
        Breach::NoStart => format!("never leaves `{source}`"),
        Breach::SecondStart(_) => format!("leaves `{source}` twice"),
        Breach::NoEnd => format!("never reaches `{destination}`"),
        Breach::SecondEnd(_) => format!("reaches `{destination}` twice"),
        Breach::EntersSource(_) => format!("comes back into `{source}`"),
        Breach::LeavesDestination(_) => format!("leaves `{destination}` again"),
        Breach::EntersTwice(it) => format!("enters the switch `{}` twice", entered(it)),
        Breach::LeavesTwice(it) => format!("leaves the switch `{}` twice", left(it)),
        Breach::NeverLeft(it) => format!("enters the switch `{}` and never leaves", entered(it)),
        Breach::NeverEntered(it) => format!("leaves the switch `{}` but never enters", left(it)),
        Breach::TouchesEndpoint(_, it) => format!("touches the endpoint `{}`", fabric.name(it)),
        Breach::TooLong(count) => format!("has {count} channels, and the limit is {MOST_CHANNELS}"),
        Breach::DetachedCycle(it) => format!("has a detached cycle through `{}`", left(it)),
    }
}

fn remedy(fabric: &Fabric, pair: Pair, breach: Breach) -> String {
    let name = |channel| format!("`{}`", fabric.channel_name(channel));
    let any_of = |channels: Vec<String>| channels.join(" or ");
    let starts = || any_of(fabric.outputs(pair.source).map(name).collect());
    let ends = || any_of(fabric.outputs(pair.destination).map(|it| name(it.reverse())).collect());
    match breach {
        Breach::NoStart => format!("add {}; a channel is named by the port it leaves", starts()),
        Breach::NoEnd => format!("end the route with {}", ends()),
        Breach::SecondStart(_) => format!("keep only one of {}", starts()),
        Breach::SecondEnd(_) => format!("keep only one of {}", ends()),
        Breach::EntersSource(it) | Breach::LeavesDestination(it) => {
            format!("remove {}; a channel is named by the port it leaves", name(it))
        }
        Breach::EntersTwice(_) | Breach::LeavesTwice(_) => {
            "a route crosses a switch once: leave out the detour".to_owned()
        }
        Breach::NeverLeft(it) => {
            format!("add the channel that follows {}, or correct that port", name(it))
        }
        Breach::NeverEntered(it) => format!("add the channel before {}, or remove it", name(it)),
        Breach::TouchesEndpoint(..) => "endpoints do not forward, except a KeyStone with `forwards = true`: go through switches".to_owned(),
        Breach::TooLong(_) => "take a shorter way; the limit comes from the 8 bits of the hop count".to_owned(),
        Breach::DetachedCycle(it) => format!("remove {} and the rest of its cycle", name(it)),
    }
}
