//! What a monitor costs, in transactions and in memory.

use std::fmt::Write;

use rioroute::{Fabric, PlanOptions};

use super::{Bench, repairing, ring, scheme_of};

/// A rack of 32 nodes on six leaves, each of which has a link to each of six spines.
fn rack() -> Fabric {
    let (mut links, mut devices) = (String::new(), String::new());
    for leaf in 0..6 {
        writeln!(devices, "switches.leaf{leaf}.model = 'cps1848'").unwrap();
        writeln!(devices, "switches.spine{leaf}.model = 'cps1432'").unwrap();
        (0..6).for_each(|it| write!(links, "['leaf{leaf}:{it}', 'spine{it}:{leaf}'],").unwrap());
    }
    for node in 0..32 {
        write!(links, "['node{node}:0', 'leaf{}:{}'],", node % 6, 6 + node / 6).unwrap();
        writeln!(devices, "endpoints.node{node}.id = {node}").unwrap();
    }
    Fabric::parse("rack.toml", &format!("host = 'node0'\nlinks = [{links}]\n{devices}")).unwrap()
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_rack_fails_over_within_its_budgets() {
    let fabric = rack();
    let scheme = scheme_of(&fabric);
    let mut bench = Bench::new(&scheme, repairing());
    let unarmed = bench.mock.clone();
    bench.round();
    let before = bench.mock.reads();
    rioroute::status(&scheme, &mut bench.mock, &PlanOptions::default()).unwrap();
    let (status, writes) = (bench.mock.reads() - before, bench.mock.writes());
    assert!((0..10).all(|_| bench.cost_of_round() <= status));
    assert_eq!(bench.mock.writes(), writes);

    for link in ["leaf0:0", "leaf3:2"] {
        bench.mock.cut(link).unwrap();
        let cost = bench.cost_of_round();
        assert!(cost <= 500, "{link} took {cost} transactions");
        bench.mock.audit().unwrap();
        assert!(bench.cost_of_round() <= status);
    }

    let mut once = Bench { mock: unarmed, ..Bench::new(&scheme, repairing()) };
    once.mock.cut("leaf0:0").unwrap();
    let cost = once.cost_of_round();
    assert!(cost <= 8000, "a first round took {cost} transactions");
    once.mock.audit().unwrap();
}

/// The kilobytes of this process that are in memory.
fn resident_kilobytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|it| it.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

#[test]
#[ignore = "takes a minute, and needs the process to itself"]
fn memory_stays_flat_over_100_000_rounds() {
    let fabric = ring("cps1848");
    let scheme = scheme_of(&fabric);
    let (mut bench, mut early) = (Bench::running(&scheme), 0);
    bench.monitor.start(&mut bench.mock, &mut drop).unwrap();
    for round in 0..100_000 {
        match round % 200 {
            50 => bench.mock.cut("a:2").unwrap(),
            100 => bench.mock.mend("a:2").unwrap(),
            150 => bench.mock.reboot("ec").unwrap(),
            _ => {}
        }
        bench.round();
        if round == 5000 {
            early = resident_kilobytes();
        }
    }
    let late = resident_kilobytes();
    println!("{early} kB after 5,000 rounds, and {late} kB after 100,000");
    // The allocator's caches add a few hundred kilobytes, while the heap in use stays the same.
    assert!(late <= early + 1024);
}
