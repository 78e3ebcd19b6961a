//! Naming the causes of what is wrong with a fabric, what they cost, and what mends them.

mod cabling;
mod devices;
mod links;
mod report;
mod tables;

use super::traffic::{Tables, Traffic};
use super::{Health, LinkState};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::scheme::{Loss, Routes};
use crate::text::listed;

pub(super) use links::slow_links;

/// Why a fabric is not as described. It prints as a few lines for each cause, and then the cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The events behind all that is wrong, the gravest first. It is empty if all is well.
    pub causes: Vec<Cause>,
    /// The traffic that was not seen to arrive. It is none if all is well, or if no switch could
    /// be read.
    pub loss: Option<Loss>,
    /// How many of the pairs in `loss` may still arrive, because their entries were not read.
    pub unsure_pairs: u64,
    /// The IDs of the groups in `loss` of which the same is true.
    pub unsure_groups: Vec<u16>,
    /// The devices that should be there, but did not answer.
    pub unread: Vec<String>,
    detour: Detour,
}

/// One event, such as a reset or a pulled cable. It prints as its `message`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause {
    /// A word such as `reset`, `link-down` or `swapped`. `docs/status.md` lists them.
    pub kind: &'static str,
    /// The cause in one line, such as `b0 was reset`.
    pub message: String,
    /// Sentences that give the evidence, and say what to check.
    pub details: Vec<String>,
    /// The devices that it is about.
    pub devices: Vec<String>,
    /// The links that it is about, each by its two ends.
    pub links: Vec<[String; 2]>,
    remedy: Remedy,
}

/// What mends a cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Remedy {
    /// No command helps, and none is needed after the hardware is mended.
    None,
    /// Someone has to mend the hardware, and then run `apply`.
    ByHand,
    Apply,
    Repair,
}

/// Whether the routes go round the parts that are dead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Detour {
    #[default]
    NotNeeded,
    Missing,
    InPlace,
    /// None of the entries that would tell could be read.
    Unknown,
}

impl Cause {
    fn new(kind: &'static str, remedy: Remedy, message: String) -> Self {
        Self { kind, message, details: Vec::new(), devices: Vec::new(), links: Vec::new(), remedy }
    }

    /// A cause that concerns one device, and that `apply` mends.
    pub(crate) fn plain(kind: &'static str, device: &str, message: String) -> Self {
        Self { devices: vec![device.to_owned()], ..Self::new(kind, Remedy::Apply, message) }
    }

    fn detail(mut self, sentence: impl Into<String>) -> Self {
        self.details.push(sentence.into());
        self
    }

    fn about(mut self, fabric: &Fabric, devices: &[Device], links: &[Channel]) -> Self {
        self.devices.extend(devices.iter().map(|&it| fabric.name(it).to_owned()));
        self.links.extend(links.iter().map(|&it| fabric.end_names(it)));
        self
    }
}

pub(super) fn device_names(fabric: &Fabric, devices: &[Device]) -> String {
    listed(&Vec::from_iter(devices.iter().map(|&it| fabric.name(it))))
}

/// A card, or a single device.
struct Unit {
    /// `the card in s3`, or the device's name.
    name: String,
    /// Sorted.
    devices: Vec<Device>,
    is_card: bool,
}

/// Every card, and then every device by itself.
fn units(fabric: &Fabric) -> Vec<Unit> {
    let cards = fabric.slots().into_iter().map(|slot| Unit {
        name: format!("the card in {}", slot.name),
        devices: slot.devices,
        is_card: true,
    });
    let single = |it| Unit { name: fabric.name(it).to_owned(), devices: vec![it], is_card: false };
    cards.chain(fabric.devices().map(single)).collect()
}

/// The parts that carry no data, and the causes that lie outside the route tables.
pub(super) struct Damage {
    /// The parts whose absence is no fault.
    pub excused: Outage,
    /// The `excused` parts, and every part that has failed.
    pub blocked: Outage,
    /// The `blocked` parts, and whatever they cut off from the host.
    pub cut_off: Outage,
    causes: Vec<Cause>,
}

/// Finds the causes one kind after another. Each takes the parts that it explains out of the search.
struct Examiner<'h, 'f> {
    fabric: &'f Fabric,
    health: &'h Health<'f>,
    explained: Outage,
    blocked: Outage,
    causes: Vec<Cause>,
}

impl Examiner<'_, '_> {
    /// Notes a cause that takes these devices and links out of service. It explains the links of
    /// those devices too.
    fn blame(&mut self, cause: Cause, devices: &[Device], links: &[Channel]) {
        self.causes.push(cause.about(self.fabric, devices, links));
        for outage in [&mut self.explained, &mut self.blocked] {
            devices.iter().for_each(|&it| outage.add_device(self.fabric, it));
            links.iter().for_each(|&it| outage.add_link(it));
        }
    }

    /// Whether all of these devices are silent, and no cause explains that yet.
    fn are_unseen(&self, devices: &[Device]) -> bool {
        devices.iter().all(|&it| self.health.device(it).is_none() && !self.explained.lacks(it))
    }
}

impl Damage {
    pub fn of(health: &Health<'_>) -> Self {
        let fabric = health.fabric;
        let mut excused = health.empty_slots();
        let mut explained = excused.clone();
        for link in fabric.links().filter(|&it| health.left_out.cuts(it)) {
            explained.add_link(link);
            if health.port_state(link) != LinkState::Up {
                excused.add_link(link);
            }
        }
        for device in fabric.devices().filter(|&it| health.left_out.lacks(it)) {
            explained.add_device(fabric, device);
        }
        let blocked = excused.clone();
        let mut examiner = Examiner { fabric, health, explained, blocked, causes: Vec::new() };
        examiner.examine_host();
        examiner.examine_cabling();
        examiner.examine_lost_units();
        examiner.examine_resets();
        examiner.examine_links();
        examiner.examine_settings();
        let Examiner { blocked, causes, .. } = examiner;
        Self { excused, cut_off: blocked.clone().with_what_is_cut_off(fabric), blocked, causes }
    }
}

impl Health<'_> {
    /// The causes that lie outside the route tables.
    pub fn causes(&self) -> Vec<Cause> {
        Damage::of(self).causes
    }
}

/// Explains what has been seen. Without `routes`, any tables will do that deliver every pair.
pub(crate) fn diagnose(
    health: &Health<'_>,
    routes: Option<&Routes>,
    tables: &dyn Tables,
) -> Diagnosis {
    let (fabric, mut damage) = (health.fabric, Damage::of(health));
    let is_unread = |&it: &Device| {
        health.device(it).is_none()
            && !health.is_never_asked[it.index()]
            && !damage.excused.lacks(it)
            && !health.left_out.lacks(it)
    };
    let unread: Vec<Device> = fabric.devices().filter(is_unread).collect();
    let mut diagnosis = Diagnosis {
        causes: std::mem::take(&mut damage.causes),
        unread: unread.iter().map(|&it| fabric.name(it).to_owned()).collect(),
        ..Diagnosis::default()
    };
    let sees_switches = fabric.switches().any(|it| health.device(it).is_some());
    let traffic = sees_switches.then(|| Traffic::follow(fabric, routes, tables, &damage));
    if let Some(traffic) = &traffic {
        let has_other_causes = !diagnosis.causes.is_empty();
        diagnosis.causes.extend(tables::causes(fabric, tables, traffic, has_other_causes));
    }
    if diagnosis.causes.is_empty() {
        diagnosis.causes.extend(tables::out_of_reach(health, &unread));
    }
    if let Some(traffic) = traffic
        && !diagnosis.causes.is_empty()
    {
        diagnosis.detour = match traffic {
            Traffic { lacks_detour: true, .. } => Detour::Missing,
            Traffic { may_lack_detour: true, .. } => Detour::Unknown,
            Traffic { needs_detour: true, .. } => Detour::InPlace,
            _ => Detour::NotNeeded,
        };
        diagnosis.loss = Some(traffic.loss);
        diagnosis.unsure_pairs = traffic.unsure_pairs;
        diagnosis.unsure_groups = traffic.unsure_groups;
    }
    diagnosis
}
