//! Regular fabrics, whatever their devices are called.

use fastrand::Rng;

use super::route;
use crate::random::seeds_on_any_processor;
use crate::support::Folder;

/// Gives each numbered device a random name, which also changes their order.
fn renamed(text: &str, seed: u64) -> String {
    let words = text.split_inclusive(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let rename = |word: &str| {
        let name = word.trim_end_matches(|it: char| !it.is_ascii_alphanumeric());
        if !name.starts_with(char::is_alphabetic) || !name.ends_with(char::is_numeric) {
            return word.to_owned();
        }
        let seed = name.bytes().fold(seed, |seed: u64, byte| seed.rotate_left(7) ^ u64::from(byte));
        format!("n{}{word}", Rng::with_seed(seed).u32(..))
    };
    words.map(rename).collect()
}

#[test]
fn regular_shapes_meet_the_lower_bound_under_any_names() {
    for (shape, load) in [
        ("mesh 4x4 --endpoints 2", 64),
        ("mesh 2x3x4", 24),
        ("torus 4x4 --endpoints 2", 32),
        ("hypercube 5 --endpoints 2", 64),
        ("hypercube 3 --endpoints 2 --links 2", 8),
        ("dual-star 8 --endpoints 4 --links 2", 28),
        ("fat-tree 8x2", 28),
        ("fat-tree 6x3", 51),
        ("tree 3x4", 27 * 54),
    ] {
        let text = Folder::new().run(&format!("generate {shape}")).exits(0).stdout;
        let others = Vec::from_iter(seeds_on_any_processor(1).map(|seed| renamed(&text, seed)));
        assert!(!others.contains(&text));
        for text in [text].into_iter().chain(others) {
            route(&text, "").exits(0).says(&format!("max load {load} (lower bound {load})"));
        }
    }
}

/// The figure is the same on every processor, and with or without the `parallel` feature. It
/// may change when the router does.
#[test]
fn every_machine_finds_the_same_routes() {
    let text = Folder::new().run("generate torus 5x5 --model generic-b").exits(0).stdout;
    let routes = route(&text, "").exits(0).stdout;
    let routes: String =
        routes.split_inclusive('\n').filter(|it| !it.contains("end mark")).collect();
    let digest =
        routes.bytes().fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    assert_eq!(digest, 3_102_018_371);
}
