//! The three stages of a procedure: set each region up, check the links between the units, and let
//! the endpoints send.
//!
//! Each visit to a region starts and ends with no entry borrowed, and its requests and responses
//! keep to the units of its way. So it works whichever other visits have been left out.

use super::units::Units;
use super::{LinkTest, Part};
use crate::chip::Image;
use crate::device::{Access, expect_identity, expect_tag};
use crate::error::Result;
use crate::fabric::{Channel, Device};
use crate::plan::walk::{Scope, Walk};
use crate::plan::{Goal, Job, Plan, PlanOptions};
use crate::reach::{Address, Bus, Navigator};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    SetUp,
    CheckLinks,
    Release,
}

struct Planner<'a> {
    goal: &'a Goal<'a>,
    units: &'a Units,
    options: &'a PlanOptions,
    job: Job,
    /// The links that no walk checks, each as the channel from the end that it is checked from.
    cross_links: Vec<Channel>,
}

/// The work on one region by one of its ways.
struct Visit<'a> {
    nav: Navigator<'a, Plan>,
    scope: Scope,
    parts: Vec<Part>,
}

pub(super) fn parts(goal: &Goal<'_>, units: &Units, options: &PlanOptions) -> Result<Vec<Part>> {
    let (job, cross_links) = (Job::bring_up(goal, options), cross_links(goal, units));
    let planner = Planner { goal, units, options, job, cross_links };
    let mut parts = Vec::new();
    for stage in [Stage::SetUp, Stage::CheckLinks] {
        parts.extend(planner.visit(stage, 0)?);
        parts.extend(planner.visit_other_regions(stage)?);
    }
    parts.push(Part::Checkpoint);
    parts.extend(planner.visit_other_regions(Stage::Release)?);
    parts.extend(planner.visit(Stage::Release, 0)?);
    parts.push(Part::Checkpoint);
    Ok(parts)
}

fn cross_links(goal: &Goal<'_>, units: &Units) -> Vec<Channel> {
    let fabric = goal.fabric;
    let unit = |channel: Channel| &units.list[units.of(fabric.tail(channel).device)];
    let is_only_entrance = |channel: Channel| {
        let entered = unit(channel.reverse());
        entered.parent.is_some() && units.ways[entered.ways[0]].tree[0] == channel
    };
    let can_ask = |&channel: &Channel| {
        goal.manages(fabric.tail(channel).device) && !unit(channel).ways.is_empty()
    };
    // The check is repeated for each way to the near end, and only a switch can look across.
    let cost = |&channel: &Channel| {
        (units.list[unit(channel).root].ways.len(), !fabric.is_switch(fabric.tail(channel).device))
    };
    let is_cross_link = |&link: &Channel| {
        !goal.outage.cuts(link)
            && !units.is_within_unit(fabric, link)
            && !is_only_entrance(link)
            && !is_only_entrance(link.reverse())
    };
    let from_better_end =
        |link: Channel| [link, link.reverse()].into_iter().filter(can_ask).min_by_key(cost);
    fabric.links().filter(is_cross_link).filter_map(from_better_end).collect()
}

impl<'a> Planner<'a> {
    /// Shorter ways come first, so the regions that a way crosses have had their turn before it.
    fn visit_other_regions(&self, stage: Stage) -> Result<Vec<Part>> {
        let units = self.units;
        let (mut awaits, mut visits, mut settles) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_awaited = vec![false; units.list.len()];
        let deepest = units.ways.iter().map(|way| way.depth).max().unwrap_or(0);
        for depth in 1..=deepest {
            for (number, way) in units.ways.iter().enumerate() {
                if way.depth != depth || units.list[way.unit].root != way.unit {
                    continue;
                }
                let (to, mut parts) = (units.leader(way.unit), self.visit(stage, number)?);
                if parts.is_empty() && stage != Stage::SetUp {
                    continue;
                }
                if !std::mem::replace(&mut is_awaited[way.unit], true) {
                    awaits.push(Part::Await(to));
                    settles.push(Part::Settle(to));
                }
                let crossed = units.path(number).skip(1).map(|way| way.unit);
                let through = crossed.filter(|&it| units.can_fail(it)).map(|it| units.leader(it));
                visits.push(Part::Way { to, through: through.collect() });
                visits.append(&mut parts);
                visits.push(Part::EndOfWay);
            }
        }
        Ok(awaits.into_iter().chain(visits).chain(settles).collect())
    }

    /// The accesses of one stage for the region at the end of a way.
    fn visit(&self, stage: Stage, way: usize) -> Result<Vec<Part>> {
        let (fabric, mut visit) = (self.goal.fabric, self.begin(stage, way));
        let walk = Walk::new(&self.job, &mut visit.nav, self.goal, self.options);
        match stage {
            Stage::SetUp => walk.within(&visit.scope).set_up_scope()?,
            Stage::Release => walk.within(&visit.scope).release_scope()?,
            Stage::CheckLinks => {
                visit.nav.begin("Check the other links of the parts that may be missing");
                for &link in &self.cross_links {
                    if visit.scope.devices[fabric.tail(link).device.index()] {
                        self.check_link(&mut visit, link)?;
                    }
                }
                visit.nav.return_loans()?;
            }
        }
        self.collect(&mut visit, None);
        Ok(visit.parts)
    }

    /// A navigator that knows only the region and the way to it, as the earlier stages leave them.
    fn begin(&self, stage: Stage, way: usize) -> Visit<'a> {
        let (fabric, units, goal) = (self.goal.fabric, self.units, self.goal);
        let root = units.ways[way].unit;
        let attached = units.list.iter().filter(|unit| unit.root == root && unit.parent.is_some());
        let ways = units.path(way).chain(attached.map(|unit| &units.ways[unit.ways[0]]));
        let devices = fabric.devices().map(|it| units.list[units.of(it)].root == root).collect();
        let mut scope = Scope { devices, links: vec![false; fabric.link_count()] };
        let plan = Plan::new(fabric.width, self.options);
        let mut nav = Navigator::for_script(fabric, plan, vec![None; fabric.device_count()]);
        let mut images = vec![Image::default(); fabric.switch_count()];
        for &entrance in ways.flat_map(|way| &way.tree) {
            let device = fabric.head(entrance).device;
            let is_own = scope.devices[device.index()];
            let is_inner =
                |&it: &Channel| units.is_within_unit(fabric, it) && !goal.outage.cuts(it);
            nav.set_parent(entrance);
            for link in fabric.outputs(device).filter(is_inner).chain([entrance]) {
                scope.links[link.link()] = is_own;
                if !is_own || stage != Stage::SetUp {
                    nav.open(link);
                }
            }
            if is_own && stage == Stage::SetUp {
                continue;
            }
            match images.get_mut(device.index()) {
                Some(image) => image.clone_from(&goal.images[device.index()]),
                None => nav.assume_address(device, Address::own(fabric.id(device))),
            }
        }
        for (switch, image) in fabric.switches().zip(images) {
            *nav.image_mut(switch) = image;
        }
        Visit { nav, scope, parts: Vec::new() }
    }

    /// Checks that a link works, and that it leads where it should.
    fn check_link(&self, visit: &mut Visit<'_>, channel: Channel) -> Result<()> {
        let (fabric, goal, wait) = (self.goal.fabric, self.goal, self.options.link_wait);
        let (near, far) = (fabric.tail(channel), fabric.head(channel));
        if self.options.tables_only && !goal.links_in_use[channel.link()] {
            return Ok(());
        }
        let blamed = self.blamed_for(channel).index();
        let test = |other_end: Device| Some(LinkTest { other_end: other_end.index(), blamed });
        let site = visit.nav.reach(near.device)?;
        self.collect(visit, None);
        let poll =
            visit.nav.serial(near.device).await_link(near.port, fabric.name(far.device), wait);
        visit.nav.bus_mut().perform(site, vec![poll])?;
        self.collect(visit, test(far.device));

        let can_look_across = fabric.is_switch(near.device)
            && goal.manages(far.device)
            && visit.nav.borrowed_path_over(channel).is_some();
        if self.options.tables_only || !can_look_across {
            return Ok(());
        }
        if !fabric.is_switch(far.device) {
            visit.nav.assume_address(far.device, Address::own(fabric.id(far.device)));
        }
        if let Some(site) = visit.nav.reach_over(channel)? {
            self.collect(visit, None);
            let mut checks = expect_identity(fabric, far);
            checks.push(expect_tag(fabric, far.device, visit.nav.hides_tag(far.device)));
            let back = visit.nav.serial(far.device);
            checks.push(back.await_link(far.port, fabric.name(near.device), wait));
            visit.nav.bus_mut().perform(site, checks)?;
            self.collect(visit, test(near.device));
        }
        visit.nav.close(channel);
        Ok(())
    }

    /// The end of a failed link that the fabric can better do without: an optional one, and of two
    /// such the one with fewer neighbours that are switches.
    fn blamed_for(&self, link: Channel) -> Device {
        let (fabric, units) = (self.goal.fabric, self.units);
        let weight = |&device: &Device| {
            let unit = &units.list[units.of(device)];
            let links = unit.devices.iter().flat_map(|&it| fabric.outputs(it));
            (!unit.is_optional, links.filter(|&it| fabric.joins_switches(it)).count())
        };
        std::cmp::min_by_key(fabric.tail(link).device, fabric.head(link).device, weight)
    }

    /// Moves the accesses that have been planned into the visit's parts. They all depend on `link`,
    /// if one is given. Otherwise a poll for a doubtful device further down the tree depends on that.
    fn collect(&self, visit: &mut Visit<'_>, link: Option<LinkTest>) {
        let fabric = self.goal.fabric;
        let sections = std::mem::take(&mut visit.nav.bus_mut().sections);
        for section in sections.into_iter().flat_map(|section| section.split_at_polls()) {
            let device = fabric.find(&section.device).expect("a plan names devices of its fabric");
            let child = |offset: u32| {
                let serial = visit.nav.serial(device);
                let is_polled =
                    |&it: &Channel| serial.status(fabric.tail(it).port).offset == offset;
                let channel = fabric.outputs(device).find(is_polled)?;
                let child = fabric.head(channel).device;
                let is_tested = visit.nav.parent(child) == Some(channel)
                    && !self.units.is_within_unit(fabric, channel)
                    && self.units.can_fail(self.units.of(child));
                is_tested.then_some(LinkTest { other_end: child.index(), blamed: child.index() })
            };
            let link = match section.first_access() {
                Some(Access::Poll { offset, .. }) => link.or_else(|| child(offset)),
                _ => link,
            };
            visit.parts.push(Part::Accesses { device: device.index(), link, section });
        }
    }
}
