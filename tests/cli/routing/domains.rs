//! 16-bit IDs on chips that cannot route each of them by itself.

use fastrand::Rng;

use super::properties::seeds;
use super::random::{self, Features};
use crate::support::Folder;

/// A random fabric of mixed chips. `domain_of` gives the domain of a switch's endpoints.
fn mixed_chips(seed: u64, dual_ports: bool, domain_of: impl Fn(u32) -> u32) -> String {
    let random =
        random::fabric(seed, &["generic-a"], Features { dual_ports, ..Features::default() });
    let mut rng = Rng::with_seed(seed);
    let mut counts = [0; 256];
    let renumbered = |line: &str| match line.split_once(" = {") {
        Some((name, _)) if name.starts_with('s') => {
            let model = ["tsi578", "tsi578", "cps1848", "rxs2448"][rng.u8(..4) as usize];
            let is_small = random.text.matches(&format!("\"{name}:")).count() <= 16;
            if is_small {
                format!("{name} = {{ model = \"{model}\" }}\n")
            } else {
                format!("{line}\n")
            }
        }
        Some((name, _)) => {
            let (_, link) = random.text.split_once(&format!("\"{name}:0\", \"s")).unwrap();
            let domain = domain_of(link.split_once(':').unwrap().0.parse().unwrap());
            counts[domain as usize] += 1;
            format!("{name} = {{ id = {} }}\n", domain << 8 | counts[domain as usize])
        }
        None => format!("{line}\n"),
    };
    ["id_bits = 16\n".to_owned()].into_iter().chain(random.text.lines().map(renumbered)).collect()
}

#[track_caller]
fn assert_fits(text: &str, flags: &str) {
    let outcome =
        Folder::new().with("fabric.toml", text).run(&format!("check fabric.toml {flags}"));
    assert_eq!(outcome.status, Some(0), "{text}\n{}", outcome.stderr);
}

#[test]
fn one_domain_for_each_switch_always_fits() {
    for seed in seeds() {
        assert_fits(&mixed_chips(seed, seed % 2 == 0, |switch| 2 + switch), "--effort fast");
    }
}

#[test]
fn one_domain_for_each_row_of_a_torus_fits() {
    let generate = "generate torus 4x5 --endpoints 2 --model tsi578 --id-bits 16";
    let text = Folder::new().run(generate).exits(0).stdout;
    let (wiring, _) = text.split_once("[endpoints]").unwrap();
    let ids = (0..40).map(|it| format!("e{it} = {{ id = {} }}\n", (2 + it / 10) << 8 | (it % 10)));
    assert_fits(&format!("{wiring}[endpoints]\n{}", String::from_iter(ids)), "");
}

#[test]
fn ids_that_fit_anyway_cost_no_balance() {
    let folder = Folder::new();
    folder.run("generate fat-tree 8x2 --model tsi578 -o narrow.toml").exits(0);
    folder.write("wide.toml", folder.read("narrow.toml").replace("id_bits = 8", "id_bits = 16"));
    folder.run("check wide.toml").exits(0).prints("max load 28 (lower bound 28)");
}

#[test]
fn rerouting_keeps_a_domain_together() {
    let folder = Folder::new();
    folder.run("generate torus 3x4 --endpoints 3 --model tsi578 -o narrow.toml").exits(0);
    let text = folder.read("narrow.toml").replace("id_bits = 8", "id_bits = 16");
    let (wiring, _) = text.split_once("[endpoints]").unwrap();
    let ids = (0..36).map(|it| format!("e{it} = {{ id = {} }}\n", (2 + it / 3) << 8 | (it % 3)));
    let text = format!("{wiring}[endpoints]\n{}", String::from_iter(ids));
    folder.write("fabric.toml", &text);
    folder.run("route fabric.toml -o before.routes").exits(0);
    let before = folder.path("before.routes");
    assert_fits(&text, &format!("--reroute-from {before:?} --avoid sw0:6"));
}
