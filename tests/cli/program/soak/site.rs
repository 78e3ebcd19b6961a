//! The hardware of one seed, and the fabric files that people write for it.

use std::collections::BTreeSet;

use fastrand::Rng;
use rioroute::{Fabric, PlanOptions, compile};

use super::pick;
use crate::program::support::scheme;
use crate::random::{Design, EVERY_KIND, Numbering, WIDE_FAMILIES};

const ENDPOINT_MODELS: [&str; 4] = ["tsi721", "keystone", "qoriq", "generic"];
const MOST_GROUPS: usize = 3;

pub struct Site {
    /// Every device and cable that exists.
    pub design: Design,
    /// By endpoint.
    models: Vec<&'static str>,
    /// Whether fabric files name the models, and so give scripts of format 2.
    pub names_models: bool,
    pub optional: BTreeSet<String>,
}

impl Site {
    /// Draws until the IDs fit the chips.
    pub fn draw(rng: &mut Rng) -> Self {
        let (switches, numbering): (&[&str], _) = match rng.u32(..8) {
            0 => (&WIDE_FAMILIES, Numbering::DomainPerSwitch),
            1 => (&WIDE_FAMILIES, Numbering::Crowded),
            _ => (&EVERY_KIND, Numbering::Narrow),
        };
        let fits = |design: &Design| {
            scheme(&design.fabric()).and_then(|it| compile(&it, &PlanOptions::default())).is_ok()
        };
        let mut designs = (0..100).map(|_| Design::random(rng.u64(..), switches, numbering));
        let design = designs.find(fits).expect("one of a hundred fabrics fits");
        let models =
            design.endpoints.iter().map(|_| pick(&ENDPOINT_MODELS, rng).unwrap()).collect();
        let optional = optional_devices(&design, rng);
        Self { design, models, names_models: rng.bool(), optional }
    }

    pub fn hardware_text(&self) -> String {
        self.text(&self.design, true)
    }

    pub fn describe(&self, design: &Design) -> Fabric {
        Fabric::parse("soak.toml", &self.text(design, self.names_models)).unwrap()
    }

    fn text(&self, design: &Design, names_models: bool) -> String {
        let with_key = |text: String, name: &str, key: &str| {
            text.replace(&format!("\n{name} = {{ "), &format!("\n{name} = {{ {key}, "))
        };
        let mut text = design.text();
        if names_models {
            for ((name, ..), model) in design.endpoints.iter().zip(&self.models) {
                text = with_key(text, name, &format!("model = \"{model}\""));
            }
        }
        self.optional.iter().fold(text, |text, name| with_key(text, name, "optional = true"))
    }

    /// Edits a description of this site, and says how.
    pub fn edit(&self, design: &mut Design, rng: &mut Rng) -> String {
        match rng.u32(..5) {
            0 if design.has_spare_link() => {
                format!("leave out link {:?}", design.links.pop().unwrap())
            }
            0 | 1 if design.links.len() < self.design.links.len() => {
                design.links.clone_from(&self.design.links);
                "describe every link".to_owned()
            }
            2 if !design.groups.is_empty() => {
                format!("drop group {:#x}", design.groups.remove(0).0)
            }
            1..=3 if design.has_masks() && design.groups.len() < MOST_GROUPS => {
                design.add_group(rng);
                format!("add group {:x?}", design.groups.last().unwrap())
            }
            _ => {
                let at = rng.u32(..design.endpoints.len() as u32) as usize;
                let id = design.free_id(design.endpoints[at].2[0].0, rng);
                design.endpoints[at].1 = id;
                format!("give {} ID {id:#x}", design.endpoints[at].0)
            }
        }
    }
}

/// Some endpoints, and some cards: a switch at the edge of the fabric, with its endpoints.
fn optional_devices(design: &Design, rng: &mut Rng) -> BTreeSet<String> {
    let others = design.endpoints[1..].iter().map(|it| it.0.clone());
    let mut optional: BTreeSet<String> = others.filter(|_| rng.u32(..4) == 0).collect();
    for switch in 0..design.switch_count() {
        let is_on_card = |ports: &[(u32, u32)]| ports.iter().any(|it| it.0 == switch);
        let links = design.links.iter().filter(|ends| is_on_card(&ends[..])).count();
        let endpoints = design.endpoints.iter().filter(|it| is_on_card(&it.2));
        let is_card = links == 1 && endpoints.clone().all(|it| it.0 != "e0" && it.2.len() == 1);
        if is_card && rng.bool() {
            optional.extend(endpoints.map(|it| it.0.clone()).chain([format!("s{switch}")]));
        }
    }
    optional
}
