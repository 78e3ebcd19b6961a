//! What it costs a fabric to run without its dead parts.

use super::damage::Damage;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device, Fabric, Part};
use crate::scheme::{Admissible, Loss, Routes};
use crate::text::counted;
use crate::traffic::{ChannelUse, Receiver, Stream};

/// How many endpoints, flows or ports a line of the summary names.
const MOST_NAMED: usize = 5;

/// How a fabric that [`apply`](super::apply) has programmed falls short of its plan.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Degradation {
    /// The slots, devices (`NAME`) and links (`NAME:PORT`) that are dead or wrong. What only lies
    /// behind them is not listed. It is empty if routes only go round an empty optional slot.
    pub dead_parts: Vec<String>,
    /// The pairs and groups that are not served.
    pub loss: Loss,
    /// The flows and multicast senders with a `rate` that have lost a receiver, each with its rate.
    pub lost_rates: Vec<String>,
    /// One sentence for each channel that cannot carry its rates now, the fullest first.
    pub overloads: Vec<String>,
    /// How many pairs are served by another route than the planned one.
    pub moved_routes: u64,
    /// The ports (`NAME:PORT`) that an endpoint's own software has to send by for some destination,
    /// in place of the planned port.
    pub sender_ports: Vec<String>,
}

impl Degradation {
    /// None if the routes `now` are the planned ones, and nothing is dead.
    pub(super) fn of(planned: &Admissible<'_>, now: &Routes, damage: &Damage) -> Option<Self> {
        let (fabric, plan) = (planned.fabric(), planned.routes());
        if damage.dead_parts.is_empty() && planned.works_despite(&damage.outage) {
            return None;
        }
        let gone =
            damage.outage.clone().with(fabric, damage.late.iter().copied().map(Part::Device));
        let loss = Loss::between(fabric, plan, now, &gone, &damage.excused);
        let is_lost = |stream: &&Stream| match stream.to {
            Receiver::Endpoint(to) => {
                let is_routed =
                    |routes: &Routes| routes.to(fabric, to).first(fabric, stream.from).is_some();
                is_routed(plan) && (gone.lacks(stream.from) || gone.lacks(to) || !is_routed(now))
            }
            Receiver::Group(group) => {
                let is_missed = |&it: &Device| gone.lacks(it) && !damage.excused.lacks(it);
                gone.lacks(stream.from) || fabric.groups[group].members.iter().any(is_missed)
            }
        };
        let (before, after) = (
            ChannelUse::despite(fabric, plan, &damage.excused),
            ChannelUse::despite(fabric, now, &gone),
        );
        let lost = before.streams().iter().filter(is_lost);
        let overloads =
            after.overloaded().into_iter().map(|it| after.describe_overload(fabric, it));
        let (moved_routes, sender_ports) = moves(fabric, plan, now);
        Some(Self {
            dead_parts: damage.dead_parts.clone(),
            loss,
            lost_rates: lost.map(|it| format!("{} ({})", it.name(fabric), it.rate)).collect(),
            overloads: overloads.collect(),
            moved_routes,
            sender_ports: sender_ports.into_iter().map(|it| fabric.channel_name(it)).collect(),
        })
    }

    /// A warning that sums up the loss and the moved routes in a few lines.
    pub fn summary(&self) -> Diagnostic {
        let moved = match self.moved_routes {
            0 => "no route".to_owned(),
            count => counted(count, "route"),
        };
        let mut summary = match self.dead_parts.is_empty() {
            true => Diagnostic::warning(
                "rerouted",
                format!(
                    "the planned routes need an absent optional part, so {moved} went round it"
                ),
            ),
            false => Diagnostic::warning(
                "degraded",
                format!("the rest of the fabric is programmed, and {moved} had to move"),
            ),
        };
        summary = summary.note(match self.loss.is_empty() {
            true => "no pair or group is lost".to_owned(),
            false => format!("lost: {}", self.loss),
        });
        let lists = [
            ("out of service", &self.loss.endpoints),
            ("lost rates", &self.lost_rates),
            ("for some destinations, endpoints must now send by these ports", &self.sender_ports),
        ];
        for (what, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            let more = list.len().saturating_sub(MOST_NAMED);
            let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
            summary =
                summary.note(format!("{what}: {}{rest}", list[..list.len() - more].join(", ")));
        }
        if let Some(worst) = self.overloads.first() {
            let channels = counted(self.overloads.len(), "channel");
            summary = summary.note(format!("the rates do not fit on {channels}; {worst}"));
        }
        summary.help(match self.dead_parts.is_empty() {
            true => "this is no fault; once the part is in, the same command restores the planned routes",
            false => "this is a fault; once the parts above are mended, the same command restores the planned routes",
        })
    }
}

/// How many pairs take another route than planned, and the channels on which a route or a tree
/// starts in place of the planned one.
fn moves(fabric: &Fabric, plan: &Routes, now: &Routes) -> (u64, Vec<Channel>) {
    let (mut moved, mut is_new_start) = (0, vec![false; fabric.channel_count()]);
    for (old, new) in plan.funnels.iter().zip(&now.funnels).filter(|(old, new)| old != new) {
        for source in fabric.endpoints() {
            let Some((was, is)) = old.first(fabric, source).zip(new.first(fabric, source)) else {
                continue;
            };
            moved += u64::from(old.path(fabric, source).ne(new.path(fabric, source)));
            is_new_start[is.index()] |= was != is;
        }
    }
    for tree in &now.trees {
        let old = plan.tree(fabric, fabric.groups[tree.group].id, tree.sender);
        if let Some((was, is)) = old.and_then(|it| it.channels.first()).zip(tree.channels.first()) {
            is_new_start[is.index()] |= was != is;
        }
    }
    (moved, fabric.channels().filter(|it| is_new_start[it.index()]).collect())
}
