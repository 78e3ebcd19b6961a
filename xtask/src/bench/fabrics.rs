//! The benchmark fabrics.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Context, Result};
use fastrand::Rng;

use super::Bench;
use crate::workspace;

pub struct Benchmark {
    pub name: &'static str,
    source: Source,
    /// The highest load allowed. For a random fabric it holds for the reference instance.
    pub goal: u64,
}

#[derive(Clone, Copy)]
enum Source {
    /// Arguments of `rioroute generate`.
    Shape(&'static str),
    /// The same, less 5% of the links between switches.
    Degraded(&'static str),
    Random {
        switches: usize,
        degree: usize,
        endpoints: usize,
    },
}

const fn shape(name: &'static str, arguments: &'static str, goal: u64) -> Benchmark {
    Benchmark { name, source: Source::Shape(arguments), goal }
}

const fn random(name: &'static str, sizes: [usize; 3], goal: u64) -> Benchmark {
    let [switches, degree, endpoints] = sizes;
    Benchmark { name, source: Source::Random { switches, degree, endpoints }, goal }
}

pub const FAT_TREE: Benchmark = shape("fattree-3level", "fat-tree 16x3", 1016);
pub const LARGEST_RANDOM: Benchmark = random("random-512", [512, 8, 8], 24_000);

pub const ALL: [Benchmark; 13] = [
    shape("ring-8", "ring 8 --endpoints 2", 48),
    shape("mesh-4x4", "mesh 4x4 --endpoints 2", 64),
    shape("torus-4x4", "torus 4x4 --endpoints 2", 42),
    shape("torus-8x8", "torus 8x8 --endpoints 2", 420),
    shape("torus-4x4x4", "torus 4x4x4 --endpoints 2", 175),
    shape("hypercube-5", "hypercube 5 --endpoints 2", 64),
    shape("dual-star", "dual-star 8 --links 2 --endpoints 4", 28),
    shape("fattree-2level", "fat-tree 24x2", 276),
    FAT_TREE,
    Benchmark {
        name: "fattree-3level-degraded",
        source: Source::Degraded("fat-tree 16x3"),
        goal: 1650,
    },
    random("random-32", [32, 4, 4], 520),
    random("random-128", [128, 6, 4], 1500),
    LARGEST_RANDOM,
];

impl Benchmark {
    pub fn wiring(&self, bench: &Bench, seed: u64) -> Result<Wiring> {
        let generated = |arguments: &str| {
            Wiring::parse(&workspace::output_of(
                &mut bench.rioroute(&format!("generate {arguments}")),
            )?)
        };
        let mut rng = Rng::with_seed(seed);
        match self.source {
            Source::Shape(arguments) => generated(arguments),
            Source::Degraded(arguments) => {
                let mut wiring = generated(arguments)?;
                rng.shuffle(&mut wiring.links);
                wiring.links.drain(..wiring.links.len() / 20);
                Ok(wiring)
            }
            Source::Random { switches, degree, endpoints } => loop {
                if let Some(wiring) = Wiring::random(switches, degree, endpoints, &mut rng) {
                    break Ok(wiring);
                }
            },
        }
    }

    /// For a fabric that depends on the seed: the share of OpenSM's best load to stay within.
    pub fn share_of_opensm(&self) -> Option<f64> {
        match self.source {
            Source::Shape(_) => None,
            Source::Degraded(_) => Some(1.0),
            Source::Random { .. } => Some(0.75),
        }
    }
}

/// A switch's number, and a port.
pub type End = (usize, usize);

/// Endpoint 0 is the host. Every endpoint has one link, on its port 0.
#[derive(Clone)]
pub struct Wiring {
    pub switches: usize,
    pub endpoints: Vec<End>,
    pub links: Vec<[End; 2]>,
}

impl Wiring {
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct File {
            links: Vec<[String; 2]>,
            switches: BTreeMap<String, serde::de::IgnoredAny>,
        }
        let file: File = toml::from_str(text)?;
        // `s9` comes before `s10`: OpenSM does best on a regular fabric in its natural order.
        let mut names: Vec<&str> = file.switches.keys().map(String::as_str).collect();
        names.sort_by_key(|name| name.len());
        let end = |word: &String| {
            let (name, port) = word.split_once(':')?;
            Some((names.iter().position(|&it| it == name)?, port.parse().ok()?))
        };
        let mut wiring = Self { switches: names.len(), endpoints: Vec::new(), links: Vec::new() };
        for link in &file.links {
            match link.each_ref().map(end) {
                [Some(one), Some(other)] => wiring.links.push([one, other]),
                [one, other] => {
                    wiring.endpoints.push(one.or(other).context("a link without a switch")?)
                }
            }
        }
        Ok(wiring)
    }

    /// Joins free ports at random, but no two switches twice. None if that gets stuck.
    fn random(switches: usize, degree: usize, local: usize, rng: &mut Rng) -> Option<Self> {
        let ends = |ports: std::ops::Range<usize>| -> Vec<End> {
            (0..switches).flat_map(|it| ports.clone().map(move |port| (it, port))).collect()
        };
        let mut free = ends(local..local + degree);
        rng.shuffle(&mut free);
        let (mut joined, mut links) = (BTreeSet::new(), Vec::new());
        while let Some(one) = free.pop() {
            let is_new =
                |it: &End| it.0 != one.0 && joined.insert((it.0.min(one.0), it.0.max(one.0)));
            links.push([one, free.swap_remove(free.iter().position(is_new)?)]);
        }
        Some(Self { switches, endpoints: ends(0..local), links })
    }

    /// The same graph with other names and other port numbers, in another order.
    pub fn shuffled(&self, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut permutation = |count: usize| {
            let mut numbers: Vec<usize> = (0..count).collect();
            rng.shuffle(&mut numbers);
            numbers
        };
        let numbers = permutation(self.switches);
        let ports: Vec<Vec<usize>> = numbers.iter().map(|_| permutation(self.ports())).collect();
        let moved = |(switch, port): End| (numbers[switch], ports[switch][port]);
        let endpoints = permutation(self.endpoints.len());
        let links = permutation(self.links.len());
        Self {
            switches: self.switches,
            endpoints: endpoints.into_iter().map(|it| moved(self.endpoints[it])).collect(),
            links: links.into_iter().map(|it| self.links[it].map(moved)).collect(),
        }
    }

    /// Enough for every switch.
    pub fn ports(&self) -> usize {
        self.links.iter().flatten().chain(&self.endpoints).map(|end| end.1 + 1).max().unwrap_or(0)
    }

    pub fn to_toml(&self, model: &str) -> Result<String> {
        let mut text = "host = \"e0\"\nid_bits = 16\nlinks = [\n".to_owned();
        for (endpoint, (switch, port)) in self.endpoints.iter().enumerate() {
            writeln!(text, "[\"e{endpoint}:0\", \"s{switch}:{port}\"],")?;
        }
        for [one, other] in &self.links {
            writeln!(text, "[\"s{}:{}\", \"s{}:{}\"],", one.0, one.1, other.0, other.1)?;
        }
        text += "]\n[switches]\n";
        let ports = self.ports();
        for switch in 0..self.switches {
            writeln!(text, "s{switch} = {{ model = \"{model}\", ports = {ports} }}")?;
        }
        text += "[endpoints]\n";
        for endpoint in 0..self.endpoints.len() {
            writeln!(text, "e{endpoint} = {{ id = {endpoint} }}")?;
        }
        Ok(text)
    }
}
