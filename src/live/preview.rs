//! Finding out what `apply` would do, without doing it.

use super::apply::apply_noting_moves;
use super::{Applied, LiveOptions, MovedFlow, Session};
use crate::chip::Value;
use crate::error::Result;
use crate::fabric::{Channel, Device};
use crate::plan::{Change, Goal, Job};
use crate::scheme::Admissible;
use crate::transport::Maintenance;

/// What [`apply`](super::apply) would do to a fabric as it is now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preview<'f> {
    /// What `apply` would return.
    pub outcome: Applied,
    /// The changes, in the order that they would be made in.
    pub writes: Vec<PreviewedWrite>,
    /// The working flows that would take other links.
    pub moves: Vec<MovedFlow<'f>>,
}

/// One change in a [`Preview`]. It may take several register writes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PreviewedWrite {
    /// The switch or endpoint that is written. There is none for a pause between two stages.
    pub device: Option<String>,
    /// The change in words, such as `0x10 (dsp0) from input 2: port 4, in place of port 5`.
    pub change: String,
}

/// How a preview names the writes to a switch that is written whole.
pub(super) const WHOLE_SWITCH: &str = "all tables, as no traffic crosses it";

/// How a preview names a pause between two stages.
pub(super) fn pause_in_words(micros: u32) -> String {
    format!("wait {} ms for the packets on the routes so far to arrive", micros / 1000)
}

impl<'f> Preview<'f> {
    pub(super) fn new(mut outcome: Applied, moves: Vec<MovedFlow<'f>>) -> Self {
        Self { writes: std::mem::take(&mut outcome.previewed), outcome, moves }
    }
}

/// Reads a fabric and plans the change as [`apply`](super::apply) does, and fails where that would.
/// Like [`verify`](super::verify) it takes the locks and may borrow entries of the spare ID, but it
/// changes no route and repairs no link.
pub fn preview<'f>(
    scheme: &Admissible<'f>,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Preview<'f>> {
    let options =
        LiveOptions { is_preview: true, repair: false, read_only: false, ..options.clone() };
    let mut moves = Vec::new();
    let outcome = apply_noting_moves(scheme, transport, &options, &mut |it| moves.push(it))?;
    Ok(Preview::new(outcome, moves))
}

impl Session<'_, '_> {
    /// What a job would change, in words.
    pub(super) fn describe(&self, job: &Job, goal: &Goal<'_>) -> Vec<PreviewedWrite> {
        let (fabric, mut writes) = (goal.fabric, Vec::new());
        let mut add = |device: Option<Device>, change: String| {
            writes.push(PreviewedWrite {
                device: device.map(|it| fabric.name(it).to_owned()),
                change,
            });
        };
        for device in fabric.devices().filter(|&it| job.sets_up[it.index()] && goal.manages(it)) {
            self.set_up_of(device, job).into_iter().for_each(|it| add(Some(device), it));
        }
        let mut images = self.nav.images().to_vec();
        for &change in &job.changes {
            match change {
                Change::Write { switch, setting, copy, value } => {
                    let (chip, image) = (&goal.chips[switch.index()], &mut images[switch.index()]);
                    let mut old: Vec<Value> = Vec::new();
                    for found in
                        chip.copies_in_use(setting, copy).filter_map(|it| image.get(setting, it))
                    {
                        old.extend((found != value && !old.contains(&found)).then_some(found));
                    }
                    let mut words = chip.assignment(setting, copy, value);
                    for (index, old) in old.iter().enumerate() {
                        words +=
                            &format!("{} {old}", if index == 0 { ", in place of" } else { " or" });
                    }
                    chip.record(image, setting, copy, Some(value));
                    add(Some(switch), words);
                }
                Change::Renumber(endpoint) => add(Some(endpoint), self.new_id(endpoint)),
                Change::Pause { micros } => add(None, pause_in_words(micros)),
            }
        }
        writes
    }

    /// The changes to a device other than those that are ordered under traffic.
    fn set_up_of(&self, device: Device, job: &Job) -> Vec<String> {
        let (fabric, mut changes) = (self.nav.fabric(), Vec::new());
        let Some(found) = self.observed.device(device) else { return changes };
        if found.tag != fabric.node(device).tag && !found.hides_tag {
            changes.push(format!("component tag {:#010x}", fabric.node(device).tag));
        }
        if fabric.is_switch(device) {
            changes.extend(job.loads[device.index()].then(|| WHOLE_SWITCH.to_owned()));
        } else {
            if found.id != fabric.id(device) && !job.changes.contains(&Change::Renumber(device)) {
                changes.push(self.new_id(device));
            }
            changes.extend((!found.has_master_enable).then(|| "allow it to send".to_owned()));
        }
        let is_opened =
            |&link: &Channel| job.opens[link.link()] && !self.observed.is_open_for_data(link);
        for link in fabric.outputs(device).filter(is_opened) {
            changes.push(format!("open port {} for data", fabric.tail(link).port));
        }
        changes
    }

    fn new_id(&self, endpoint: Device) -> String {
        let fabric = self.nav.fabric();
        let old = self
            .observed
            .device(endpoint)
            .map(|it| format!(", in place of {}", fabric.width.show(it.id)));
        format!("ID {}{}", fabric.width.show(fabric.id(endpoint)), old.unwrap_or_default())
    }
}
