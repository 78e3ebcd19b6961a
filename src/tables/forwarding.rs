//! The ID ranges by which KeyStone DSPs pass on packets that are not for them.
//!
//! The registers are `pkt_fwd_cntl` in TI's `keystone_rio.h`. No source says which of two
//! overlapping ranges wins, so none overlap.

use super::Tables;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Channel, Device, Fabric, IdWidth, Port};
use crate::limits;
use crate::scheme::Admissible;

const RANGES: usize = 8;
/// The two words of an entry that is off.
const OFF: [u32; 2] = [0xffff_ffff, 0x0003_ffff];

/// The IDs from `first` to `last`, which leave by `port`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IdRange {
    pub first: u16,
    pub last: u16,
    pub port: Port,
}

impl IdRange {
    /// `0x10 to 0x13 by port 1`
    pub fn show(self, width: IdWidth) -> String {
        let (first, last, port) = (width.show(self.first), width.show(self.last), self.port);
        match self.first == self.last {
            true => format!("{first} by port {port}"),
            false => format!("{first} to {last} by port {port}"),
        }
    }
}

/// The ranges of every forwarding endpoint of a fabric.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forwarding {
    /// By rising endpoint, each with at most eight ranges in rising order.
    ranges: Vec<(Device, Vec<IdRange>)>,
}

impl Forwarding {
    /// The ranges of an endpoint, if it forwards and they are known.
    pub fn of(&self, endpoint: Device) -> Option<&[IdRange]> {
        let place = self.ranges.binary_search_by_key(&endpoint, |it| it.0).ok()?;
        Some(&self.ranges[place].1)
    }

    /// The range of an endpoint that holds an ID, and the number of its entry.
    pub fn find(&self, endpoint: Device, id: u16) -> Option<(usize, IdRange)> {
        let mut entries = self.of(endpoint)?.iter().copied().enumerate();
        entries.find(|(_, range)| (range.first..=range.last).contains(&id))
    }

    /// The words from offset 0xE0 of the DSP's own registers. The half of an entry that is for the
    /// other width of IDs stays off.
    pub fn words(&self, endpoint: Device, width: IdWidth) -> [u32; 2 * RANGES] {
        let mut entries = [OFF; RANGES];
        for (entry, range) in entries.iter_mut().zip(self.of(endpoint).unwrap_or_default()) {
            let (first, last) = (u32::from(range.first), u32::from(range.last));
            let port = u32::from(range.port) << 16;
            *entry = match width {
                IdWidth::Dev8 => [OFF[0], port | last << 8 | first],
                IdWidth::Dev16 => [last << 16 | first, port | 0xffff],
            };
        }
        std::array::from_fn(|word| entries[word / 2][word % 2])
    }
}

impl Tables<'_> {
    /// The ranges that carry the routes and their responses. It fails, naming each endpoint that
    /// would need more than eight.
    pub fn forwarding(&self) -> Result<Forwarding> {
        let (mut forwarding, mut faults) = (Forwarding::default(), Vec::new());
        for endpoint in self.fabric.forwarders() {
            match fit(&self.forwarded_ids(endpoint)) {
                Ok(ranges) => forwarding.ranges.push((endpoint, ranges)),
                Err(_) if faults.len() == limits::FAULTS_SHOWN => break,
                Err(needed) => faults.push(too_many_ranges(self.fabric, endpoint, &needed)),
            }
        }
        Error::unless_empty(ErrorKind::Verdict, faults).map(|()| forwarding)
    }

    /// By rising ID: the port of each ID that the endpoint passes on, and `None` for each that it
    /// keeps. No packet for any other ID comes to it.
    fn forwarded_ids(&self, endpoint: Device) -> Vec<(u16, Option<Port>)> {
        let fabric = self.fabric;
        let groups = fabric.groups.iter().filter(|group| group.members.contains(&endpoint));
        let kept = fabric.ids(endpoint).chain(groups.map(|group| group.id));
        let mut ids = Vec::from_iter(kept.map(|id| (id, None)));
        for destination in fabric.endpoints().filter(|&it| it != endpoint) {
            let exit = |input: Channel| match self.carries(destination, input) {
                true => self.routes.to(fabric, destination).next(fabric, input),
                false => self.response_after(destination, input),
            };
            if let Some(exit) = fabric.inputs(endpoint).find_map(exit) {
                ids.extend(fabric.ids(destination).map(|id| (id, Some(fabric.tail(exit).port))));
            }
        }
        ids.sort_unstable();
        ids
    }
}

/// The ranges that hold the forwarded IDs, if eight are enough. The error has the fewest that would do.
///
/// A range spans IDs that need no forwarding only where eight are too few otherwise, and then
/// the narrowest gaps. A stray packet for such an ID cannot circle: both of its neighbours in the
/// range go on to the next DSP, so the gap that holds it only narrows until it is dropped.
fn fit(ids: &[(u16, Option<Port>)]) -> std::result::Result<Vec<IdRange>, Vec<IdRange>> {
    let can_join = |one: &(u16, Option<Port>), next: &(u16, Option<Port>)| {
        (one.1.is_some() && one.1 == next.1).then(|| next.0 - one.0)
    };
    let ranges = |widest_step: u16| {
        let runs =
            ids.chunk_by(|one, next| can_join(one, next).is_some_and(|it| it <= widest_step));
        let range = |run: &[(u16, Option<Port>)]| {
            Some(IdRange { first: run[0].0, last: run[run.len() - 1].0, port: run[0].1? })
        };
        Vec::from_iter(runs.filter_map(range))
    };
    let mut steps =
        Vec::from_iter(ids.array_windows().filter_map(|[one, next]| can_join(one, next)));
    steps.push(1);
    steps.sort_unstable();
    match steps.get(steps.partition_point(|&step| ranges(step).len() > RANGES)) {
        Some(&step) => Ok(ranges(step)),
        None => Err(ranges(u16::MAX)),
    }
}

fn too_many_ranges(fabric: &Fabric, endpoint: Device, needed: &[IdRange]) -> Diagnostic {
    const MOST_SHOWN: usize = 2 * RANGES;
    let (name, count) = (fabric.name(endpoint), needed.len());
    let shown = Vec::from_iter(needed.iter().take(MOST_SHOWN).map(|it| it.show(fabric.width)));
    let more = if count > MOST_SHOWN { " and more" } else { "" };
    let cause = format!("`{name}` needs {count} forwarding ranges, and a KeyStone has {RANGES}");
    Diagnostic::error("out-of-ranges", cause)
        .at(fabric.declaration(endpoint), "")
        .note(format!("it has to pass on {}{more}", shown.join(", ")))
        .note("a range cannot span an ID that leaves by another port, or one that the DSP keeps")
        .help("give the endpoints IDs that rise along each chain or ring")
}

impl Admissible<'_> {
    /// The 16 words that an endpoint with `forwards = true` has to write from offset 0xE0 of its
    /// own registers. It fails if these routes need more than eight ranges in any endpoint.
    pub fn forwarding_words(&self, endpoint: &str) -> Result<[u32; 16]> {
        let fabric = self.fabric();
        let device = fabric.endpoint_named(endpoint).map_err(Diagnostic::into_input_error)?;
        if !fabric.is_forwarder(device) {
            let cause = format!("`{endpoint}` does not forward packets");
            let remedy = "name an endpoint that has `forwards = true`";
            return Err(Diagnostic::error("cannot-forward", cause).help(remedy).into_input_error());
        }
        Ok(Tables::new(fabric, self.routes()).forwarding()?.words(device, fabric.width))
    }
}
