//! Firmware that reaches every switch out of band, and does without the optional devices.

use super::{LinkTest, Member, Part, Procedure};
use crate::device::Serial;
use crate::error::Result;
use crate::fabric::{self, Channel, Device};
use crate::plan::{Goal, Plan, PlanOptions, Section};
use crate::reach::{Bus, Site};
use crate::scheme::Admissible;
use crate::transport::Target;

impl Procedure {
    /// Lets an out-of-band plan skip an optional switch that does not answer, and an optional
    /// endpoint whose link stays down.
    pub(super) fn skipping_out_of_band(
        scheme: &Admissible<'_>,
        plan: &Plan,
        options: &PlanOptions,
    ) -> Result<Self> {
        let (fabric, goal) = (scheme.fabric(), Goal::new(scheme, options)?);
        let members = fabric.devices().map(|device| member(scheme, &goal, device)).collect();
        let mut parts = Vec::new();
        let is_table = |stage: &str| plan.sections.last().is_some_and(|last| last.stage == stage);
        let (set_up, tables) =
            plan.sections.split_at(plan.sections.partition_point(|it| !is_table(it.stage)));
        let accesses = |section: &Section| {
            let device = fabric.find(&section.device).expect("the plan is of this fabric").index();
            Part::Accesses { device, link: None, section: section.clone() }
        };
        parts.extend(set_up.iter().map(accesses));
        for link in fabric.switches().flat_map(|switch| fabric.outputs(switch)) {
            let (from, to) = (fabric.tail(link), fabric.head(link).device);
            if fabric.is_switch(to) || !fabric.node(to).optional || goal.outage.cuts(link) {
                continue;
            }
            let mut poll = Plan::new(fabric.width, options);
            let op = Serial::of(fabric, from.device).await_link(
                from.port,
                fabric.name(to),
                options.link_wait,
            );
            poll.begin("See which optional endpoints are there");
            poll.perform(Site { name: fabric.name(from.device), target: Target::Local }, vec![op])?;
            let (device, link) =
                (from.device.index(), Some(LinkTest { other_end: to.index(), blamed: to.index() }));
            parts.extend(poll.sections.into_iter().map(|section| Part::Accesses {
                device,
                link,
                section,
            }));
        }
        parts.extend(tables.iter().map(accesses).chain([Part::Checkpoint]));
        Ok(Self { members, parts, ..Self::of_plan(plan) })
    }
}

fn member(scheme: &Admissible<'_>, goal: &Goal<'_>, device: Device) -> Member {
    let fabric = goal.fabric;
    let (is_optional, is_switch) = (fabric.node(device).optional, fabric.is_switch(device));
    let far_end = |link: Channel| fabric.head(link).device;
    let links = || fabric.outputs(device).filter(|&link| !goal.outage.cuts(link));
    let hangs_on = |&switch: &Device| {
        !is_switch
            && fabric.is_switch(switch)
            && fabric.node(switch).optional
            && links().all(|link| far_end(link) == switch)
    };
    let carries_routes = || {
        let outage = goal.outage.clone().with(fabric, [fabric::Part::Device(device)]);
        !scheme.works_despite(&outage.with_all_but_largest_part(fabric))
    };
    let doubtful = links().filter(|&link| is_switch && fabric.node(far_end(link)).optional);
    Member {
        name: fabric.name(device).to_owned(),
        chip: goal.chips.get(device.index()).cloned(),
        i2c: if is_switch { fabric.switch(device).i2c } else { None },
        behind: links().next().map(far_end).filter(hangs_on).map(Device::index),
        shares_fate: false,
        is_optional,
        is_needed: !is_optional || (is_switch && carries_routes()),
        doubtful_ports: doubtful
            .map(|link| (fabric.tail(link).port, far_end(link).index()))
            .collect(),
    }
}
