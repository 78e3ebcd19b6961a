//! A seeded random fabric, which can be edited.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use rioroute::Fabric;

use super::{Numbering, Recipe};

/// A switch, and one of its ports.
type SwitchPort = (u32, u32);

/// A fabric whose switches are named `s0`, `s1` and so on. The same seed gives the same fabric on
/// every processor.
#[derive(Clone)]
pub struct Design {
    recipe: Recipe,
    /// The model, and whether its tables are shared.
    pub switches: Vec<(&'static str, bool)>,
    /// The first ones form a spanning tree.
    pub links: Vec<[SwitchPort; 2]>,
    /// The name, the ID, and each link's switch and port. The first is the host.
    pub endpoints: Vec<(String, u16, Vec<SwitchPort>)>,
    /// The next free ports of the first two endpoints are cabled to each other.
    pub has_direct_link: bool,
    /// The ID, the senders and the members.
    pub groups: Vec<(u16, Vec<String>, Vec<String>)>,
    /// The source, the destination and the load.
    flows: Vec<(usize, usize, u32)>,
}

fn happens(one_in: Option<u32>, rng: &mut Rng) -> bool {
    one_in.is_some_and(|one_in| rng.u32(..one_in) == 0)
}

/// `Rng::usize` would draw other numbers on a 32-bit processor.
fn index_below(count: usize, rng: &mut Rng) -> usize {
    rng.u32(..count as u32) as usize
}

impl Design {
    /// One of [`Recipe::to_program`].
    pub fn random(seed: u64, models: &[&'static str], numbering: Numbering) -> Self {
        Self::of(seed, Recipe::to_program(models, numbering))
    }

    pub fn of(seed: u64, recipe: Recipe) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let count = rng.u32(recipe.switches.clone());
        let switch = |_| {
            let model = recipe.models[index_below(recipe.models.len(), rng)];
            (model, happens(recipe.shared_tables_one_in, rng))
        };
        let mut design = Self {
            recipe: recipe.clone(),
            switches: (0..count).map(switch).collect(),
            links: Vec::new(),
            endpoints: Vec::new(),
            has_direct_link: false,
            groups: Vec::new(),
            flows: Vec::new(),
        };
        for switch in 1..count {
            design.link(switch, rng.u32(..switch), rng);
        }
        for _ in 0..rng.u32(..=recipe.spare_links * count) {
            design.link(rng.u32(..count), rng.u32(..count), rng);
        }
        for index in 0..rng.u32(recipe.endpoints) {
            design.add_endpoint(&format!("e{index}"), rng);
        }
        if design.has_masks() {
            (0..rng.u32(..=recipe.most_groups)).for_each(|_| design.add_group(rng));
        }
        for _ in 0..rng.u32(..=recipe.further_endpoint_links) {
            let port = design.free_port(rng.u32(..count), rng);
            let endpoint = index_below(design.endpoints.len(), rng);
            design.endpoints[endpoint].2.extend(port);
        }
        design.has_direct_link = happens(recipe.direct_link_one_in, rng);
        if rng.bool() {
            (0..rng.u32(..=recipe.most_flows)).for_each(|_| design.add_flow(rng));
        }
        design
    }

    pub fn switch_count(&self) -> u32 {
        self.switches.len() as u32
    }

    pub fn has_masks(&self) -> bool {
        self.switches.iter().all(|&(model, _)| model != "tsi568")
    }

    /// Whether the last link is not part of the spanning tree.
    pub fn has_spare_link(&self) -> bool {
        self.links.len() >= self.switches.len()
    }

    /// Those of the endpoints, then those of the groups.
    pub fn ids(&self) -> impl Iterator<Item = u16> {
        self.endpoints.iter().map(|it| it.1).chain(self.groups.iter().map(|it| it.0))
    }

    /// Ports 8 and 9 are left out, as the CPS-1432 lacks them.
    fn free_port(&self, switch: u32, rng: &mut Rng) -> Option<SwitchPort> {
        let of_endpoints = self.endpoints.iter().flat_map(|it| &it.2);
        let used: BTreeSet<_> = self.links.iter().flatten().chain(of_endpoints).collect();
        let is_generic = self.switches[switch as usize].0.starts_with("generic");
        let count = if is_generic { self.recipe.generic_ports } else { 16 };
        let ports = (0..8).chain(10..count).map(|port| (switch, port));
        let free: Vec<SwitchPort> = ports.filter(|it| !used.contains(it)).collect();
        (!free.is_empty()).then(|| free[index_below(free.len(), rng)])
    }

    pub fn link(&mut self, one: u32, other: u32, rng: &mut Rng) {
        if let (Some(a), Some(b)) = (self.free_port(one, rng), self.free_port(other, rng))
            && one != other
        {
            self.links.push([a, b]);
        }
    }

    pub fn free_id(&self, switch: u32, rng: &mut Rng) -> u16 {
        // One switch may have every endpoint, and those that a test adds.
        let low_bytes = self.recipe.endpoints.end as u16 + 3;
        loop {
            let id = match self.recipe.numbering {
                Numbering::Narrow => rng.u16(..0xff),
                Numbering::DomainPerSwitch => {
                    (1 + switch as u16 * 0x17) << 8 | rng.u16(..low_bytes)
                }
                Numbering::Crowded => {
                    [0, 0x100, 0x200, 0x7700, 0xff00][index_below(5, rng)]
                        | [0, 1, 2, 0xff][index_below(4, rng)]
                }
            };
            if id != 0xffff && self.ids().all(|taken| taken != id) {
                return id;
            }
        }
    }

    pub fn add_endpoint(&mut self, name: &str, rng: &mut Rng) {
        let Some(first) = self.free_port(rng.u32(..self.switch_count()), rng) else { return };
        self.endpoints.push((name.to_owned(), self.free_id(first.0, rng), vec![first]));
        let is_dual = happens(self.recipe.second_port_one_in, rng);
        let second = self.free_port(rng.u32(..self.switch_count()), rng);
        if is_dual {
            self.endpoints.last_mut().unwrap().2.extend(second);
        }
    }

    pub fn add_switch(&mut self, rng: &mut Rng) {
        self.switches.push(self.switches[0]);
        for _ in 0..2 {
            self.link(self.switch_count() - 1, rng.u32(..self.switch_count() - 1), rng);
        }
    }

    pub fn add_group(&mut self, rng: &mut Rng) {
        let mut some = |most: u32| -> Vec<String> {
            (0..rng.u32(1..=most))
                .map(|_| self.endpoints[index_below(self.endpoints.len(), rng)].0.clone())
                .collect()
        };
        let (from, to) = (some(self.recipe.most_senders), some(self.recipe.most_members));
        self.groups.push((self.free_id(0, rng), from, to));
    }

    fn add_flow(&mut self, rng: &mut Rng) {
        let count = self.endpoints.len();
        let from = index_below(count, rng);
        self.flows.push((from, (from + 1 + index_below(count - 1, rng)) % count, rng.u32(1..10)));
    }

    /// Both ends of every link, as `NAME:PORT`.
    pub fn cables(&self) -> Vec<[String; 2]> {
        let of_switch = |(switch, port): SwitchPort| format!("s{switch}:{port}");
        let mut cables = Vec::from_iter(self.links.iter().map(|ends| ends.map(of_switch)));
        for (name, _, ports) in &self.endpoints {
            for (own, &port) in ports.iter().enumerate() {
                cables.push([format!("{name}:{own}"), of_switch(port)]);
            }
        }
        if self.has_direct_link {
            let ends = [&self.endpoints[0], &self.endpoints[1]];
            cables.push(ends.map(|(name, _, ports)| format!("{name}:{}", ports.len())));
        }
        cables
    }

    pub fn text(&self) -> String {
        let bits = if self.recipe.numbering == Numbering::Narrow { 8 } else { 16 };
        let mut text = format!("host = \"e0\"\nid_bits = {bits}\nlinks = [\n");
        for ends in self.cables() {
            writeln!(text, "{ends:?},").unwrap();
        }
        text += "]\n[switches]\n";
        for (index, &(model, is_shared)) in self.switches.iter().enumerate() {
            write!(text, "s{index} = {{ model = \"{model}\"").unwrap();
            if model.starts_with("generic") {
                write!(text, ", ports = {}", self.recipe.generic_ports).unwrap();
            }
            text += if is_shared { ", tables = \"shared\" }\n" } else { " }\n" };
        }
        text += "[endpoints]\n";
        for (name, id, _) in &self.endpoints {
            writeln!(text, "{name} = {{ id = {id:#x} }}").unwrap();
        }
        for (id, from, to) in &self.groups {
            writeln!(text, "[[multicast]]\nid = {id:#x}\nfrom = {from:?}\nto = {to:?}").unwrap();
        }
        for &(from, to, load) in &self.flows {
            let (from, to) = (&self.endpoints[from].0, &self.endpoints[to].0);
            writeln!(text, "[[flows]]\nfrom = {from:?}\nto = {to:?}\nload = {load}").unwrap();
        }
        text
    }

    pub fn fabric(&self) -> Fabric {
        Fabric::parse("random.toml", &self.text()).unwrap()
    }
}
