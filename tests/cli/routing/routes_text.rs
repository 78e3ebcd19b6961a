//! Seeded random fabrics, and routes files as plain text.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;
use rioroute::{Fabric, Routes};

/// What a random fabric may have besides loops and parallel links.
#[derive(Clone, Copy, Default)]
pub struct Features {
    pub dual_ports: bool,
    pub groups: bool,
    pub flows: bool,
}

pub const EVERYTHING: Features = Features { dual_ports: true, groups: true, flows: true };

pub struct RandomFabric {
    pub text: String,
    /// One end of each link between switches.
    pub links: Vec<String>,
}

/// Each switch is one of `models`.
pub fn fabric(seed: u64, models: &[&str], features: Features) -> RandomFabric {
    let mut rng = Rng::with_seed(seed);
    let (switches, endpoints) = (rng.u32(1..12), rng.u32(2..16));
    let mut ports: BTreeMap<String, u32> = BTreeMap::new();
    let mut end = |device: String| {
        let port = ports.entry(device.clone()).or_default();
        *port += 1;
        format!("{device}:{}", *port - 1)
    };
    let mut pairs: Vec<(u32, u32)> = (1..switches).map(|it| (it, rng.u32(..it))).collect();
    let extra = rng.u32(..=2 * switches);
    pairs.extend((0..extra).map(|_| (rng.u32(..switches), rng.u32(..switches))));
    let mut text = "host = \"e0\"\nlinks = [\n".to_owned();
    let mut links = Vec::new();
    for (one, other) in pairs.into_iter().filter(|(one, other)| one != other) {
        let (one, other) = (end(format!("s{one}")), end(format!("s{other}")));
        writeln!(text, "[\"{one}\", \"{other}\"],").unwrap();
        links.push(one);
    }
    for endpoint in 0..endpoints {
        for _ in 0..1 + u32::from(features.dual_ports && rng.u32(..4) == 0) {
            let (own, far) =
                (end(format!("e{endpoint}")), end(format!("s{}", rng.u32(..switches))));
            writeln!(text, "[\"{own}\", \"{far}\"],").unwrap();
        }
    }
    text += "]\n[switches]\n";
    for switch in 0..switches {
        let model = models[rng.u32(..1 << 16) as usize % models.len()];
        writeln!(text, "s{switch} = {{ model = \"{model}\", ports = 64 }}").unwrap();
    }
    text += "[endpoints]\n";
    (0..endpoints).for_each(|it| writeln!(text, "e{it} = {{ id = {it} }}").unwrap());
    for id in 0x80..0x80 + u32::from(features.groups) * rng.u32(..4) {
        let mut some = |most: u32| -> Vec<String> {
            (0..rng.u32(1..=most)).map(|_| format!("e{}", rng.u32(..endpoints))).collect()
        };
        writeln!(text, "[[multicast]]\nid = {id}\nfrom = {:?}\nto = {:?}", some(4), some(8))
            .unwrap();
    }
    for _ in 0..u32::from(features.flows && rng.bool()) * rng.u32(..8) {
        let from = rng.u32(..endpoints);
        let (to, load) = ((from + rng.u32(1..endpoints)) % endpoints, rng.u32(1..10));
        writeln!(text, "[[flows]]\nfrom = \"e{from}\"\nto = \"e{to}\"\nload = {load}").unwrap();
    }
    RandomFabric { text, links }
}

impl RandomFabric {
    pub fn parsed(&self) -> Fabric {
        Fabric::parse("random.toml", &self.text).unwrap()
    }
}

pub fn text_of(fabric: &Fabric, routes: &Routes) -> String {
    let mut text = Vec::new();
    routes.write(fabric, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// By `a -> b`: the route's channels.
pub fn paths(text: &str) -> BTreeMap<&str, Vec<&str>> {
    let routes = text.lines().filter(|line| !line.starts_with('#'));
    let parts = routes.map(|line| line.split_once(':').unwrap());
    parts.map(|(pair, channels)| (pair, channels.split_whitespace().collect())).collect()
}
