//! 16-bit IDs on chips that cannot route each of them by itself.

use crate::random::{Design, Numbering, Recipe, seeds_on_any_processor};
use crate::support::Folder;

#[track_caller]
fn assert_fits(text: &str, flags: &str) {
    let outcome =
        Folder::new().with("fabric.toml", text).run(&format!("check fabric.toml {flags}"));
    assert_eq!(outcome.status, Some(0), "{text}\n{}", outcome.stderr);
}

#[test]
fn one_domain_for_each_switch_always_fits() {
    // The Tsi578 has the least room, and so comes most often.
    let models = [&["tsi578"; 4][..], &["cps1848"; 2], &["rxs2448"; 2], &["generic-a"]].concat();
    for seed in seeds_on_any_processor(40) {
        let mut recipe = Recipe::to_route(&models);
        (recipe.numbering, recipe.most_groups, recipe.most_flows) =
            (Numbering::DomainPerSwitch, 0, 0);
        if seed % 2 == 1 {
            recipe.second_port_one_in = None;
        }
        assert_fits(&Design::of(seed, recipe).text(), "--effort fast");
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

#[test]
fn a_numbering_that_raises_the_load_is_named_with_a_better_one() {
    let folder = Folder::new();
    let generate = "generate dual-star 4 --links 2 --endpoints 4 --model cps1848 --id-bits 16";
    let text = folder.run(generate).exits(0).stdout;
    assert_eq!(folder.run_with_input("check -", &text).exits(0).stderr, "");
    let (wiring, _) = text.split_once("[endpoints]").unwrap();
    let ids = (0..16).map(|it| format!("e{it} = {{ id = {} }}\n", (1 + it / 4) << 8 | (it % 4)));
    folder.write("fabric.toml", format!("{wiring}[endpoints]\n{}", String::from_iter(ids)));
    for command in ["check", "route", "report"] {
        folder
            .run(&format!("{command} fabric.toml"))
            .exits(0)
            .says("warning[id-numbering]: the numbering of the 16-bit IDs raises the max load from 12")
            .says("one domain for all fits the chips, and gives a max load of 12")
            .says("e15 = 0x000f");
    }
}
