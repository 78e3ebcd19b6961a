//! Seeded random fabrics of real chips, which can be edited.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use rioroute::Fabric;

pub const FAMILIES: [&str; 5] = ["cps1848", "rxs1632", "tsi578", "generic-a", "generic-b"];
pub const EVERY_KIND: [&str; 8] =
    ["cps1848", "cps1432", "rxs2448", "tsi578", "generic-a", "generic-b", "cps16", "tsi568"];
/// With 16-bit IDs a generic-a switch takes 330,000 writes.
pub const WIDE_FAMILIES: [&str; 4] = ["cps1848", "rxs1632", "tsi578", "generic-b"];

#[derive(Clone, Copy, PartialEq)]
pub enum Numbering {
    Narrow,
    DomainPerSwitch,
    /// 16-bit IDs from a few domains and a few low bytes, so that many collide.
    Crowded,
}

/// A switch, and one of its ports.
type Socket = (u32, u32);

#[derive(Clone)]
pub struct Design {
    numbering: Numbering,
    switches: Vec<String>,
    pub links: Vec<[Socket; 2]>,
    /// The name, the ID, and each link's switch and port. The first is the host.
    pub endpoints: Vec<(String, u16, Vec<Socket>)>,
    groups: Vec<(u16, Vec<String>, Vec<String>)>,
}

impl Design {
    /// It has loops, parallel links, dual-port endpoints and groups.
    pub fn random(seed: u64, models: &[&str], numbering: Numbering) -> Self {
        let mut rng = Rng::with_seed(seed);
        let count = rng.u32(1..7);
        let switch = |rng: &mut Rng| {
            let model = models[rng.u32(..models.len() as u32) as usize];
            let ports = if model.starts_with("generic") { ", ports = 16" } else { "" };
            let shared = if rng.u32(..5) == 0 { ", tables = \"shared\"" } else { "" };
            format!("model = \"{model}\"{ports}{shared}")
        };
        let switches = (0..count).map(|_| switch(&mut rng)).collect();
        let mut design = Self {
            numbering,
            switches,
            links: Vec::new(),
            endpoints: Vec::new(),
            groups: Vec::new(),
        };
        for switch in 1..count {
            design.link(switch, rng.u32(..switch), &mut rng);
        }
        for _ in 0..rng.u32(..=count) {
            design.link(rng.u32(..count), rng.u32(..count), &mut rng);
        }
        for index in 0..rng.u32(2..9) {
            design.add_endpoint(&format!("e{index}"), &mut rng);
        }
        let has_masks = design.switches.iter().all(|it| !it.contains("tsi568"));
        for _ in 0..rng.u32(..3) * u32::from(has_masks && numbering != Numbering::DomainPerSwitch) {
            design.add_group(&mut rng);
        }
        design
    }

    /// Ports 8 and 9 are left out, as the CPS-1432 lacks them.
    fn free_port(&self, switch: u32, rng: &mut Rng) -> Option<Socket> {
        let of_endpoints = self.endpoints.iter().flat_map(|it| &it.2);
        let used: BTreeSet<_> = self.links.iter().flatten().chain(of_endpoints).collect();
        let ports = (0..8).chain(10..16).map(|port| (switch, port));
        let free: Vec<Socket> = ports.filter(|it| !used.contains(it)).collect();
        (!free.is_empty()).then(|| free[rng.u32(..free.len() as u32) as usize])
    }

    pub fn link(&mut self, one: u32, other: u32, rng: &mut Rng) {
        if let (Some(a), Some(b)) = (self.free_port(one, rng), self.free_port(other, rng))
            && one != other
        {
            self.links.push([a, b]);
        }
    }

    pub fn free_id(&self, switch: u32, rng: &mut Rng) -> u16 {
        loop {
            let id = match self.numbering {
                Numbering::Narrow => rng.u16(..0xff),
                Numbering::DomainPerSwitch => (switch as u16 * 0x33) << 8 | rng.u16(..12),
                Numbering::Crowded => {
                    [0, 0x100, 0x200, 0x7700, 0xff00][rng.u32(..5) as usize]
                        | [0, 1, 2, 0xff][rng.u32(..4) as usize]
                }
            };
            let mut taken =
                self.endpoints.iter().map(|it| it.1).chain(self.groups.iter().map(|it| it.0));
            if id != 0xffff && !taken.any(|it| it == id) {
                return id;
            }
        }
    }

    pub fn switch_count(&self) -> u32 {
        self.switches.len() as u32
    }

    pub fn add_endpoint(&mut self, name: &str, rng: &mut Rng) {
        let Some(first) = self.free_port(rng.u32(..self.switch_count()), rng) else { return };
        self.endpoints.push((name.to_owned(), self.free_id(first.0, rng), vec![first]));
        let is_dual = self.numbering != Numbering::DomainPerSwitch && rng.u32(..6) == 0;
        let second = self.free_port(rng.u32(..self.switch_count()), rng).filter(|_| is_dual);
        self.endpoints.last_mut().unwrap().2.extend(second);
    }

    pub fn add_switch(&mut self, rng: &mut Rng) {
        self.switches.push(self.switches[0].clone());
        for _ in 0..2 {
            self.link(self.switch_count() - 1, rng.u32(..self.switch_count() - 1), rng);
        }
    }

    pub fn add_group(&mut self, rng: &mut Rng) {
        let mut some = |most: u32| -> Vec<String> {
            let count = self.endpoints.len() as u32;
            (0..rng.u32(1..=most))
                .map(|_| self.endpoints[rng.u32(..count) as usize].0.clone())
                .collect()
        };
        let (from, to) = (some(3), some(5));
        self.groups.push((self.free_id(0, rng), from, to));
    }

    pub fn text(&self) -> String {
        let bits = if self.numbering == Numbering::Narrow { 8 } else { 16 };
        let mut text = format!("host = \"e0\"\nid_bits = {bits}\nlinks = [\n");
        for [(a, p), (b, q)] in &self.links {
            writeln!(text, "[\"s{a}:{p}\", \"s{b}:{q}\"],").unwrap();
        }
        for (name, _, ports) in &self.endpoints {
            for (own, (switch, port)) in ports.iter().enumerate() {
                writeln!(text, "[\"{name}:{own}\", \"s{switch}:{port}\"],").unwrap();
            }
        }
        text += "]\n[switches]\n";
        for (index, entry) in self.switches.iter().enumerate() {
            writeln!(text, "s{index} = {{ {entry} }}").unwrap();
        }
        text += "[endpoints]\n";
        for (name, id, _) in &self.endpoints {
            writeln!(text, "{name} = {{ id = {id:#x} }}").unwrap();
        }
        for (id, from, to) in &self.groups {
            writeln!(text, "[[multicast]]\nid = {id:#x}\nfrom = {from:?}\nto = {to:?}").unwrap();
        }
        text
    }

    pub fn fabric(&self) -> Fabric {
        Fabric::parse("random.toml", &self.text()).unwrap()
    }
}

/// `RIOROUTE_TEST_SEEDS` multiplies the seeds, for a longer search.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let count = if cfg!(target_arch = "powerpc") { count.div_ceil(10) } else { count };
    0..count * std::env::var("RIOROUTE_TEST_SEEDS").map_or(1, |it| it.parse().unwrap())
}
