//! Data packets, unicast and multicast.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashMap;

use super::Mock;
use super::links::Packet;
use super::loss::{Cause, Loss, port_name};
use super::switch::{Address, Decision};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Device, End, Fabric, IdWidth};
use crate::text::parse_number;

/// Copies can double at every switch, so only this many are followed over one channel.
const MOST_COPIES: u32 = 8;

/// What became of one data packet and its copies. `Display` tells it in a line for each.
#[derive(Clone, Debug)]
pub struct Delivery<'m> {
    fabric: &'m Fabric,
    pub(super) copies: BTreeMap<Device, u32>,
    /// The ports that copies left by, each after the one that fed it.
    pub(super) exits: Vec<End>,
    pub(super) losses: Vec<Loss>,
}

impl<'m> Delivery<'m> {
    /// Each endpoint that the packet reached, with its number of copies, sorted by name.
    /// One that discards the packet, because it holds another ID, is among the
    /// [`losses`](Self::losses) too.
    pub fn receivers(&self) -> Vec<(&'m str, u32)> {
        self.copies.iter().map(|(&device, &count)| (self.fabric.name(device), count)).collect()
    }

    /// The channels crossed, named as in a routes file, each after the one that fed it.
    pub fn channels(&self) -> Vec<String> {
        self.exits.iter().map(|&exit| port_name(self.fabric, exit)).collect()
    }

    /// Where and why each copy that no endpoint took went no further.
    pub fn losses(&self) -> Vec<String> {
        self.losses.iter().map(|loss| loss.describe(self.fabric)).collect()
    }

    /// Whether it would circle for ever.
    pub fn loops(&self) -> bool {
        self.losses.iter().any(|loss| loss.cause == Cause::Loop)
    }

    /// Whether it reached nobody, and only because tables say to drop it.
    pub fn is_dropped(&self) -> bool {
        self.copies.is_empty() && self.loses_only_by_drops()
    }

    /// Fails, with the code `undelivered`, if it reached nobody, or if a copy is stuck, is
    /// discarded or arrived twice.
    pub fn require_delivered(&self) -> Result<()> {
        let cause = if self.copies.is_empty() {
            "the packet reaches nobody"
        } else if self.losses.iter().any(|loss| matches!(loss.cause, Cause::WrongId(_))) {
            "the packet reaches an endpoint that holds another ID"
        } else if !self.reaches_exactly(self.copies.keys().copied()) {
            "a copy of the packet is stuck or arrives twice"
        } else {
            return Ok(());
        };
        let remedy = "`rioroute verify` with this mock as its target names the cause";
        Err(Diagnostic::error("undelivered", cause).help(remedy).into_verdict())
    }

    /// Whether each of `receivers` got one copy, nobody else got any, and no copy is stuck.
    pub(super) fn reaches_exactly(&self, receivers: impl IntoIterator<Item = Device>) -> bool {
        let due: BTreeMap<Device, u32> = receivers.into_iter().map(|device| (device, 1)).collect();
        self.copies == due && self.loses_only_by_drops()
    }

    fn loses_only_by_drops(&self) -> bool {
        self.losses.iter().all(|loss| loss.is_drop())
    }
}

impl fmt::Display for Delivery<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path =
            (!self.exits.is_empty()).then(|| format!("crosses {}", self.channels().join(" ")));
        let arrivals = self.receivers().into_iter().map(|(name, copies)| match copies {
            1 => format!("reaches {name}"),
            _ => format!("reaches {name} {copies} times"),
        });
        let losses = self.losses().into_iter().map(|loss| format!("lost: {loss}"));
        out.write_str(
            &path.into_iter().chain(arrivals).chain(losses).collect::<Vec<_>>().join("\n"),
        )
    }
}

#[derive(Default)]
struct Crossings {
    count: u32,
    is_upstream: bool,
}

enum Step {
    Leave(End),
    /// All that follows from this exit has been seen.
    Finish(End),
}

impl Mock {
    /// Sends a data packet from an endpoint, and changes no register. It uses the lowest port from
    /// which the packet is delivered. Failing that, it prefers one from which it reaches an endpoint.
    pub fn send(&self, from: &str, id: u16) -> Result<Delivery<'_>> {
        let mut best: Option<Delivery<'_>> = None;
        for port in self.ports_of(self.sender(from, id)?) {
            let delivery = self.deliver(port, id);
            if delivery.require_delivered().is_ok() {
                return Ok(delivery);
            }
            if best.as_ref().is_none_or(|it| it.copies.is_empty() && !delivery.copies.is_empty()) {
                best = Some(delivery);
            }
        }
        Ok(best.expect("every endpoint of a fabric has a link"))
    }

    /// As [`send`](Self::send), by one port.
    pub fn send_from(&self, from: &str, port: u8, id: u16) -> Result<Delivery<'_>> {
        Ok(self.deliver(End { device: self.sender(from, id)?, port }, id))
    }

    /// As [`send`](Self::send), in the words of `rioroute mock send`. `from` is an endpoint or
    /// `ENDPOINT:PORT`, and `to` is an endpoint or any ID.
    pub fn send_named(&self, from: &str, to: &str) -> Result<Delivery<'_>> {
        let id = self.destination(to).map_err(Diagnostic::into_input_error)?;
        if !from.contains(':') {
            return self.send(from, id);
        }
        let End { device, port } = self.port_named(from)?;
        self.send_from(self.fabric.name(device), port, id)
    }

    pub(super) fn destination(&self, word: &str) -> std::result::Result<u16, Diagnostic> {
        match (self.fabric.endpoint_named(word), parse_number::<u64>(word)) {
            (Ok(endpoint), _) => Ok(self.fabric.id(endpoint)),
            (Err(unknown), None) => Err(unknown),
            (Err(_), Some(id)) => u16::try_from(id).map_err(|_| {
                Diagnostic::error("wide-id", format!("ID {id:#x} does not fit 16 bits"))
                    .help("give an endpoint's name, or an ID up to 0xffff")
            }),
        }
    }

    fn sender(&self, name: &str, id: u16) -> Result<Device> {
        self.fabric.endpoint_named(name).map_err(Diagnostic::into_input_error)?;
        if id > self.fabric.width.all_ones() {
            return Err(Diagnostic::error("wide-id", format!("ID {id:#x} does not fit 8 bits"))
                .help("this fabric's packets carry IDs up to 0xff")
                .into_input_error());
        }
        self.present_device(name)
    }

    pub(super) fn data_address(&self, id: u16) -> Address {
        Address { id, is_wide: self.fabric.width == IdWidth::Dev16 }
    }

    pub(super) fn may_send(&self, from: End) -> std::result::Result<(), Loss> {
        let is_master = self.chip(from.device).is_some_and(|chip| chip.may_send_requests());
        if is_master { Ok(()) } else { Err(Loss { at: from, cause: Cause::NotMaster }) }
    }

    /// Follows a packet from an endpoint's port, depth first. The ID fits the fabric's width.
    pub(crate) fn deliver(&self, from: End, id: u16) -> Delivery<'_> {
        let (copies, exits, losses) = Default::default();
        let mut delivery = Delivery { fabric: &self.fabric, copies, exits, losses };
        let mut crossings: FxHashMap<End, Crossings> = FxHashMap::default();
        let mut steps = Vec::new();
        // An endpoint's software is taken to accept the ID of any group.
        let mut is_multicast = self.fabric.groups.binary_search_by_key(&id, |it| it.id).is_ok();
        match self.may_send(from) {
            Ok(()) => steps.push(Step::Leave(from)),
            Err(loss) => delivery.losses.push(loss),
        }
        while let Some(step) = steps.pop() {
            let (Step::Leave(exit) | Step::Finish(exit)) = step;
            let crossed = crossings.entry(exit).or_default();
            let outcome = match step {
                Step::Finish(_) => {
                    crossed.is_upstream = false;
                    continue;
                }
                _ if crossed.is_upstream => Err(Loss { at: exit, cause: Cause::Loop }),
                _ if crossed.count == MOST_COPIES => continue,
                _ => self.cross(exit, Packet::Data).and_then(|input| {
                    *crossed = Crossings { count: crossed.count + 1, is_upstream: true };
                    delivery.exits.push(exit);
                    steps.push(Step::Finish(exit));
                    let address = self.data_address(id);
                    let decision =
                        self.router(input.device).map(|it| it.decide(input.port, address));
                    let Some(decision) =
                        decision.or_else(|| self.forwarding_decision(input.device, address))
                    else {
                        *delivery.copies.entry(input.device).or_default() += 1;
                        return if is_multicast { Ok(()) } else { self.take(input, address) };
                    };
                    is_multicast |= matches!(decision, Decision::Replicate(_));
                    push_exits(input, decision, &mut steps)
                }),
            };
            if let Some(loss) = outcome.err().filter(|loss| !delivery.losses.contains(loss)) {
                delivery.losses.push(loss);
            }
        }
        delivery
    }

    pub(super) fn accepts(&self, device: Device, address: Address) -> bool {
        self.take(End { device, port: 0 }, address).is_ok()
    }

    /// An endpoint takes a packet by the ID that it holds at that width. Its software is taken to
    /// accept its `more_ids` as well.
    pub(super) fn take(&self, at: End, address: Address) -> std::result::Result<(), Loss> {
        match self.chip(at.device).map(|chip| chip.id(address.is_wide)) {
            _ if self.fabric.endpoint(at.device).more_ids.contains(&address.id) => Ok(()),
            Some(held) if held != address.id => Err(Loss { at, cause: Cause::WrongId(held) }),
            _ => Ok(()),
        }
    }
}

fn push_exits(
    input: End,
    decision: Decision,
    steps: &mut Vec<Step>,
) -> std::result::Result<(), Loss> {
    let first = steps.len();
    match decision {
        Decision::Replicate(ports) if ports.is_empty() => {
            return Err(Loss { at: input, cause: Cause::Dropped });
        }
        Decision::Replicate(ports) => {
            steps.extend(ports.iter().map(|port| Step::Leave(End { port, ..input })));
        }
        decision => steps.push(Step::Leave(decision.exit(input)?)),
    }
    steps[first..].reverse();
    Ok(())
}
