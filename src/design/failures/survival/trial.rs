//! Lets one part fail, and does on paper what a degraded `apply` would do from each host.

use super::Outcome;
use crate::design::failures::{Casualty, first_cause};
use crate::error::Result;
use crate::fabric::{Device, Fabric, Outage};
use crate::routing::{RouteOptions, check_fit, routes_despite};
use crate::scheme::{Admissible, Loss};
use crate::text::counted;
use crate::traffic::ChannelUse;

pub(in crate::design) struct FailureTrial<'a> {
    planned: &'a Admissible<'a>,
    /// The parts that the plan does without.
    avoided: Outage,
    /// The fabric as each port of each host sees it, the described port first.
    views: Vec<Fabric>,
}

impl<'a> FailureTrial<'a> {
    pub fn new(planned: &'a Admissible<'a>, options: &RouteOptions) -> Result<Self> {
        let fabric = planned.fabric();
        let avoided = Outage::none(fabric).with_named(fabric, &options.avoided)?;
        let views = fabric.host_ports().into_iter().map(|port| fabric.seen_from(port)).collect();
        Ok(Self { planned, avoided, views })
    }

    /// What does not fit while every part works. A fabric with such a problem has survived nothing.
    pub fn problems_of_whole_fabric(&self) -> Vec<String> {
        let fabric = self.planned.fabric();
        let misfit = check_fit(self.planned).err().map(|error| first_cause(&error));
        let rates = ChannelUse::of(fabric, self.planned.routes());
        misfit.into_iter().chain(worst_overload(fabric, &rates)).collect()
    }

    /// The outcome with the first host that survives, or else with the one that loses least.
    /// It comes with the new routes, if that host can write any.
    pub fn outcome_of(&self, casualty: &Casualty) -> (Outcome, Option<Admissible<'a>>) {
        let fabric = self.planned.fabric();
        let failed = casualty.added_to(fabric, &self.avoided);
        let mut attempts: Vec<(&Fabric, Outage)> = Vec::new();
        for view in
            self.views.iter().filter(|view| !view.has_host() || !failed.cuts(view.host_channel()))
        {
            let dead = failed.clone().with_what_is_cut_off(view);
            // The routes depend on the outage alone, so another host with the same one does no better.
            if attempts.iter().all(|(_, known)| *known != dead) {
                attempts.push((view, dead));
            }
        }
        let (mut best, mut best_routes) = (self.without_host(casualty, &failed), None);
        for (view, dead) in attempts {
            let (outcome, routes) = self.with_host(casualty, view, &failed, &dead);
            if outcome.rank() > best.rank() {
                (best, best_routes) = (outcome, routes);
            }
            if best.causes.is_empty() {
                break;
            }
        }
        (best, best_routes)
    }

    /// The outcome if no host is left. Nothing can be rerouted, so every route that crosses the
    /// part is lost.
    fn without_host(&self, casualty: &Casualty, failed: &Outage) -> Outcome {
        let loss = self.loss_without_rerouting(failed);
        Outcome {
            casualty: casualty.clone(),
            host: None,
            needs_other_host: false,
            pairs_lost: loss.pairs,
            groups_lost: loss.groups,
            headroom: None,
            overloaded_channels: 0,
            causes: vec!["no host is left that can reprogram the fabric".to_owned()],
        }
    }

    fn loss_without_rerouting(&self, failed: &Outage) -> Loss {
        let (fabric, planned) = (self.planned.fabric(), self.planned.routes());
        let mut left = planned.without(fabric, failed);
        left.remove_pairs(fabric, |funnel, from, _| {
            funnel.path(fabric, from).any(|it| failed.cuts(it))
        });
        left.trees.retain(|tree| tree.channels.iter().all(|&channel| !failed.cuts(channel)));
        Loss::between(fabric, planned, &left, failed, failed)
    }

    /// The outcome if the host of `view` reprograms the fabric. `dead` is `failed` together with
    /// all that it cuts off from that host.
    fn with_host(
        &self,
        casualty: &Casualty,
        view: &Fabric,
        failed: &Outage,
        dead: &Outage,
    ) -> (Outcome, Option<Admissible<'a>>) {
        let (fabric, planned) = (self.planned.fabric(), self.planned.routes());
        let host = view.channel_name(view.host_channel());
        let (mut causes, mut rates) = (Vec::new(), None);
        let is_cut_off = |&it: &Device| dead.lacks(it) && !failed.lacks(it);
        let cut_off = Vec::from_iter(fabric.endpoints().filter(is_cut_off));
        if !cut_off.is_empty() {
            let (count, names) = (counted(cut_off.len(), "endpoint"), fabric.some_names(&cut_off));
            causes.push(format!("the host at `{host}` cannot reach {count}: {names}"));
        }
        let rerouted = routes_despite(self.planned, dead, &RouteOptions::default());
        let loss = match &rerouted {
            Ok(scheme) => {
                rates = Some(ChannelUse::despite(fabric, scheme.routes(), dead));
                Loss::between(fabric, planned, scheme.routes(), dead, failed)
            }
            Err(error) => {
                causes.push(format!("rerouting fails: {}", first_cause(error)));
                self.loss_without_rerouting(failed)
            }
        };
        if !loss.is_empty() {
            causes.push(format!("the fabric loses {loss}"));
        }
        causes.extend(rates.as_ref().and_then(|rates| worst_overload(fabric, rates)));
        let outcome = Outcome {
            casualty: casualty.clone(),
            host: Some(host),
            needs_other_host: view.host_channel() != self.views[0].host_channel(),
            pairs_lost: loss.pairs,
            groups_lost: loss.groups,
            headroom: rates.as_ref().and_then(ChannelUse::headroom),
            overloaded_channels: rates.map_or(0, |rates| rates.overloaded().len()),
            causes,
        };
        (outcome, rerouted.ok())
    }
}

fn worst_overload(fabric: &Fabric, rates: &ChannelUse) -> Option<String> {
    let worst = *rates.overloaded().first()?;
    Some(format!("overload: {}", rates.describe_overload(fabric, worst)))
}
