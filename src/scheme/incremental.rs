//! Checks a scheme one edit at a time.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::fault::{Cause, Conflict, RouteFault};
use super::file::parse_route;
use super::offer::offer;
use super::rules::{Pair, Rules};
use super::slots::{Slot, Slots};
use super::{Admissible, MulticastTree, Routes};
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Device, Fabric};
use crate::text::Line;

/// A scheme that stays admissible while routes come and go, for editors and routers.
///
/// Adding or removing a route takes time proportional to its length, however many there are.
/// Deadlock is a matter of the whole scheme: give [`routes`](Self::routes) to
/// [`check`](super::check) for that.
///
/// ```
/// use rioroute::{Checker, Fabric};
///
/// let fabric = Fabric::parse("fabric.toml", r#"
///     host = "a"
///     links = [["a:0", "x:0"], ["b:0", "x:1"], ["x:2", "y:2"], ["x:3", "y:3"], ["c:0", "y:0"]]
///     switches.x = { model = "generic-a", ports = 4 }
///     switches.y = { model = "generic-a", ports = 4 }
///     endpoints = { a = {}, b = {}, c = {} }
/// "#)?;
/// let mut checker = Checker::new(&fabric);
/// checker.add("a -> c: a:0 x:2 y:0")?;
///
/// // `x` has one table, which already sends packets for `c` out of port 2.
/// let wanted = "b -> c: b:0 x:3 y:0";
/// assert_eq!(checker.add(wanted).unwrap_err().diagnostics()[0].code(), "conflict");
/// assert_eq!(checker.offer(wanted)?.as_deref(), Some("b -> c: b:0 x:2 y:0"));
///
/// checker.remove("a", "c")?;
/// checker.add(wanted)?;
/// # Ok::<(), rioroute::Error>(())
/// ```
pub struct Checker<'f> {
    fabric: &'f Fabric,
    rules: Rules<'f>,
    slots: Slots<'f>,
    /// By endpoint.
    destinations: Vec<Usage>,
    trees: Vec<MulticastTree>,
    left_out: Vec<Device>,
    route_count: u64,
}

/// What the routes to one destination use.
#[derive(Clone, Default)]
struct Usage {
    exits: Tally<Slot, Channel>,
    channels: Tally<Channel, ()>,
}

/// A map whose entries last until all who added them have left.
#[derive(Clone)]
struct Tally<K, V>(FxHashMap<K, (V, u32)>);

impl<'f> Checker<'f> {
    /// A scheme with no routes.
    pub fn new(fabric: &'f Fabric) -> Self {
        Self {
            fabric,
            rules: Rules::new(fabric),
            slots: Slots::new(fabric),
            destinations: vec![Usage::default(); fabric.endpoint_count()],
            trees: Vec::new(),
            left_out: Vec::new(),
            route_count: 0,
        }
    }

    /// Starts from checked routes. Their multicast trees are kept as they are.
    pub fn starting_from(scheme: &Admissible<'f>) -> Self {
        let (fabric, routes) = (scheme.fabric(), scheme.routes());
        let (trees, left_out) = (routes.trees.clone(), routes.left_out.clone());
        let mut checker = Self { trees, left_out, ..Self::new(fabric) };
        for destination in fabric.endpoints() {
            for source in fabric.endpoints() {
                let path: Vec<Channel> =
                    routes.to(fabric, destination).path(fabric, source).collect();
                if !path.is_empty() {
                    checker.record(Pair { source, destination }, &path);
                }
            }
        }
        checker
    }

    /// Adds a route, written as a line of a routes file. One that breaks a rule or conflicts
    /// changes nothing, and gives an [`ErrorKind::Verdict`](crate::ErrorKind::Verdict).
    pub fn add(&mut self, route: &str) -> Result<()> {
        let (pair, channels) = self.parse(route)?;
        self.insert(pair, channels).map_err(|fault| fault.diagnostic(self.fabric).into_verdict())
    }

    /// Removes a pair's route, and says whether it had one.
    pub fn remove(&mut self, source: &str, destination: &str) -> Result<bool> {
        let pair = self.pair_named(source, destination)?;
        let path = self.path(pair);
        let usage = &mut self.destinations[self.fabric.endpoint_index(pair.destination)];
        for (slot, exit) in self.slots.along(pair.source, &path) {
            usage.exits.leave(slot);
            usage.channels.leave(exit);
        }
        self.route_count -= u64::from(!path.is_empty());
        Ok(!path.is_empty())
    }

    /// A route that [`add`](Self::add) would take, as close to `route` as the others allow:
    /// `route` itself if it fits. There is none if the pair has another route already, or if
    /// every way is too long. A `route` that breaks a rule is an error.
    pub fn offer(&mut self, route: &str) -> Result<Option<String>> {
        let (pair, mut path) = self.parse(route)?;
        let fitting = match self.judge(pair, &mut path) {
            Ok(()) => Some(path),
            Err(RouteFault { cause: Cause::Conflict(conflict), .. }) => conflict.offer,
            Err(fault) => return Err(fault.diagnostic(self.fabric).into_verdict()),
        };
        Ok(fitting.map(|path| pair.route_text(self.fabric, &path)))
    }

    /// A pair's route, as a line of a routes file with its channels in order.
    pub fn route(&self, source: &str, destination: &str) -> Result<Option<String>> {
        let pair = self.pair_named(source, destination)?;
        let path = self.path(pair);
        Ok((!path.is_empty()).then(|| pair.route_text(self.fabric, &path)))
    }

    /// How many pairs have a route.
    pub fn route_count(&self) -> u64 {
        self.route_count
    }

    /// The scheme as it stands, to check for deadlock, write or compile.
    pub fn routes(&self) -> Routes {
        let funnel = |usage: &Usage| {
            let exits = usage.exits.0.iter();
            self.slots.funnel(exits.map(|(&slot, &(exit, _))| (slot, self.fabric.tail(exit).port)))
        };
        Routes {
            remarks: Default::default(),
            funnels: self.destinations.iter().map(funnel).collect(),
            trees: self.trees.clone(),
            left_out: self.left_out.clone(),
        }
    }

    pub(crate) fn insert(
        &mut self,
        pair: Pair,
        mut channels: Vec<Channel>,
    ) -> std::result::Result<(), RouteFault> {
        self.judge(pair, &mut channels)?;
        if !self.has_route(pair) {
            self.record(pair, &channels);
        }
        Ok(())
    }

    fn judge(
        &mut self,
        pair: Pair,
        path: &mut Vec<Channel>,
    ) -> std::result::Result<(), RouteFault> {
        let fault = |cause| RouteFault { pair, origin: None, cause };
        self.rules.arrange(pair, path).map_err(|breach| fault(Cause::Breach(breach)))?;
        let usage = self.usage(pair.destination);
        let differs = |&(slot, exit): &_| usage.exits.get(slot).is_some_and(|taken| taken != exit);
        let Some((slot, exit)) = self.slots.along(pair.source, path).find(differs) else {
            return Ok(());
        };
        let is_routed = self.has_route(pair);
        let source = if is_routed { pair.source } else { self.user_of(usage, slot, exit) };
        let other = Pair { source, ..pair };
        let mut conflict = Conflict::new(self.fabric, path, exit, other, self.path(other));
        if !is_routed {
            conflict.offer = offer(self.fabric, pair, path, |input| self.next(usage, input));
        }
        Err(fault(Cause::Conflict(Box::new(conflict))))
    }

    fn record(&mut self, pair: Pair, path: &[Channel]) {
        let usage = &mut self.destinations[self.fabric.endpoint_index(pair.destination)];
        for (slot, exit) in self.slots.along(pair.source, path) {
            usage.exits.join(slot, exit);
            usage.channels.join(exit, ());
        }
        self.route_count += 1;
    }

    /// The source of a route that uses `slot`, which belongs to the switch that `exit` leaves.
    /// Going upstream spares keeping a list of routes for every slot.
    fn user_of(&self, usage: &Usage, slot: Slot, exit: Channel) -> Device {
        let fabric = self.fabric;
        let used_inputs = |before: Channel| {
            let switch = Some(fabric.tail(before).device).filter(|&it| fabric.relays(it));
            let inputs = switch.into_iter().flat_map(|it| fabric.inputs(it));
            inputs.filter(|&input| usage.channels.get(input).is_some())
        };
        let input = used_inputs(exit).find(|&input| self.slots.after(input) == slot);
        let feeder =
            |&fed: &Channel| used_inputs(fed).find(|&it| self.next(usage, it) == Some(fed));
        fabric.tail(std::iter::successors(input, feeder).last().unwrap_or(exit)).device
    }

    fn has_route(&self, pair: Pair) -> bool {
        self.usage(pair.destination).exits.get(Slot::of_source(pair.source)).is_some()
    }

    fn path(&self, pair: Pair) -> Vec<Channel> {
        let usage = self.usage(pair.destination);
        let first = usage.exits.get(Slot::of_source(pair.source));
        std::iter::successors(first, |&input| self.next(usage, input)).collect()
    }

    fn next(&self, usage: &Usage, input: Channel) -> Option<Channel> {
        usage.exits.get(self.slots.at_switch_after(input)?)
    }

    fn usage(&self, destination: Device) -> &Usage {
        &self.destinations[self.fabric.endpoint_index(destination)]
    }

    fn parse(&self, route: &str) -> Result<(Pair, Vec<Channel>)> {
        let mut channels = Vec::new();
        let line = Line { file: "<route>", number: 1, text: route.trim_end() };
        let pair = parse_route(self.fabric, line, &mut channels);
        Ok((pair.map_err(Diagnostic::into_input_error)?, channels))
    }

    fn pair_named(&self, source: &str, destination: &str) -> Result<Pair> {
        let endpoint =
            |name| self.fabric.endpoint_named(name).map_err(Diagnostic::into_input_error);
        Ok(Pair { source: endpoint(source)?, destination: endpoint(destination)? })
    }
}

impl<K, V> Default for Tally<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Eq + Hash, V: Copy> Tally<K, V> {
    fn get(&self, key: K) -> Option<V> {
        self.0.get(&key).map(|&(value, _)| value)
    }

    fn join(&mut self, key: K, value: V) {
        self.0.entry(key).or_insert((value, 0)).1 += 1;
    }

    fn leave(&mut self, key: K) {
        if let Entry::Occupied(mut entry) = self.0.entry(key) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
            }
        }
    }
}
