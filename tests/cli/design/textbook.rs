//! The tables that courses on the networks of parallel computers print.

use super::{generated, report};

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn distances_in_networks_of_4096_nodes() {
    for (shape, links, diameter, mean) in [
        ("mesh 64x64", "", 126, "42.7"),
        ("torus 64x64", "", 64, "32.0"),
        ("mesh 16x16x16", "", 45, "15.9"),
        ("torus 16x16x16", "", 24, "12.0"),
        ("hypercube 12", "", 12, "6.0"),
        ("tree 4x6", "_all_links", 12, "11.3"),
    ] {
        let figures = report(&generated(shape), "--no-routes");
        assert_eq!(figures["endpoints"], 4096, "{shape}");
        assert_eq!(figures[format!("diameter{links}")], diameter, "{shape}");
        let found = figures[format!("mean_distance{links}")].as_f64().unwrap();
        assert_eq!(format!("{found:.1}"), mean, "{shape}");
    }
}

#[test]
fn bisection_of_networks_of_256_nodes() {
    for (shape, links, limit) in
        [("mesh 16x16", 16, 0.25), ("torus 16x16", 32, 0.5), ("hypercube 8", 128, 2.0)]
    {
        let figures = report(&generated(shape), "--no-routes");
        assert_eq!(figures["bisection"], links, "{shape}");
        assert_eq!(figures["bisection_is_exact"], true, "{shape}");
        assert_eq!(figures["uniform_traffic_limit"], limit, "{shape}");
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn latency_of_the_worst_pair_of_1024_nodes() {
    // One lane at 1.25 Gbaud carries a byte in 8 ns, which makes that the cycle.
    const CYCLE_NS: u64 = 8;
    let along = |stride: usize, steps: usize| std::iter::repeat_n(stride, steps);
    let cube: Vec<usize> = (0..10).map(|bit| 1 << bit).collect();
    for (shape, strides, store_and_forward, cut_through) in [
        ("hypercube 10", cube, 2570, 275),
        ("torus 32x32", along(1, 16).chain(along(32, 16)).collect(), 8224, 319),
        ("mesh 32x32", along(1, 31).chain(along(32, 31)).collect(), 15934, 379),
    ] {
        let folder = generated(&format!("{shape} --rate '1x 1.25 Gbaud'"));
        folder.write("worst.routes", route_from_e0(&folder.read("fabric.toml"), &strides));
        let figures = report(&folder, &format!("--routes worst.routes --switch-delay {CYCLE_NS}"));
        assert_eq!(figures["route_lengths"]["max"], figures["diameter"], "{shape}");
        let times = &figures["latency"]["between_switches"];
        assert_eq!(times["store_and_forward"]["max_ns"], store_and_forward * CYCLE_NS, "{shape}");
        assert_eq!(times["cut_through"]["max_ns"], cut_through * CYCLE_NS, "{shape}");
    }
}

/// Each stride leads to the switch whose number is that much higher.
fn route_from_e0(fabric: &str, strides: &[usize]) -> String {
    let (mut at, mut channels) = (0, String::new());
    for stride in strides {
        let (from, to) = (format!("[\"sw{at}:"), format!(" \"sw{}:", at + stride));
        let link = fabric.lines().find(|line| line.contains(&from) && line.contains(&to)).unwrap();
        channels += &format!("{} ", link.split('"').nth(1).unwrap());
        at += stride;
    }
    format!("e0 -> e{at}: e0:0 {channels} sw{at}:0\n")
}
