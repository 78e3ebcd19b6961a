//! The searches against trying every cut, on small random fabrics.

use super::{Graph, Sets, bisect, link_connectivity, switch_connectivity};
use crate::fabric::FabricBuilder;

/// Connected, with parallel links, bare switches, and `twice_linked` endpoints on two switches.
fn random_graph(seed: u64, twice_linked: u32) -> Graph {
    let mut random = fastrand::Rng::with_seed(seed);
    let (switches, endpoints) = (random.u32(2..9), random.u32(2..10));
    let switch = |number: u32| format!("s{number}");
    let mut pairs = Vec::from_iter((1..switches).map(|it| [it, random.u32(..it)].map(switch)));
    for _ in 0..random.u32(..3 * switches) {
        let one = random.u32(..switches);
        pairs.push([one, (one + random.u32(1..switches)) % switches].map(switch));
    }
    for endpoint in (0..endpoints).chain(0..twice_linked) {
        pairs.push([format!("e{endpoint}"), switch(random.u32(..switches))]);
    }
    let mut fabric = FabricBuilder::new("e0");
    for ([one, other], port) in pairs.iter().zip(0..) {
        fabric.link((one, port), (other, port));
    }
    for number in 0..switches {
        fabric.switch(&switch(number), "generic-a").ports(64);
    }
    for number in 0..endpoints {
        fabric.endpoint(&format!("e{number}"));
    }
    Graph::new(&fabric.build().unwrap())
}

/// `RIOROUTE_TEST_SEEDS` multiplies the seeds, for a longer search.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("RIOROUTE_TEST_SEEDS").map_or(1, |factor| factor.parse().unwrap())
}

fn has(set: u32, node: usize) -> bool {
    set >> node & 1 == 1
}

fn subsets(graph: &Graph) -> std::ops::Range<u32> {
    0..1 << graph.nodes().len()
}

fn cut_size(graph: &Graph, set: u32) -> usize {
    graph.links.iter().filter(|&&(_, [a, b])| has(set, a) != has(set, b)).count()
}

fn terminal_pairs(graph: &Graph) -> Vec<[usize; 2]> {
    let terminals = graph.terminals();
    let pairs = terminals.iter().flat_map(|&a| terminals.iter().map(move |&b| [a, b]));
    pairs.filter(|[a, b]| a < b).collect()
}

/// The links that a path between two terminals may use: those of no third endpoint.
fn usable_links(graph: &Graph, pair: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    let forwards = move |node: &usize| graph.is_switch(*node) || pair.contains(node);
    graph.links.iter().map(|&(_, ends)| ends).filter(move |ends| ends.iter().all(forwards))
}

#[test]
fn the_bisection_is_the_smallest_of_the_most_even_cuts() {
    for seed in seeds(150) {
        let graph = random_graph(seed, seed as u32 % 3);
        let total: usize = graph.weights.iter().sum();
        let score = |set| {
            let inside = graph.nodes().filter(|&it| has(set, it)).map(|it| graph.weights[it]);
            ((2 * inside.sum::<usize>()).abs_diff(total), cut_size(&graph, set))
        };
        let best = subsets(&graph).map(score).min().filter(|&(uneven, _)| uneven < total);
        let found = bisect(&graph);
        assert_eq!(
            found.as_ref().map(|it| (it.sides[1] - it.sides[0], it.links.len())),
            best,
            "seed {seed}"
        );
        assert_eq!(found.map(|it| it.lower_bound), best.map(|(_, size)| size), "seed {seed}");
    }
}

#[test]
fn link_connectivity_is_the_fewest_links_that_part_two_endpoints() {
    for seed in seeds(100) {
        let graph = random_graph(seed, seed as u32 % 3);
        let fewest = |pair @ [a, b]: [usize; 2]| {
            let size = |set| {
                usable_links(&graph, pair).filter(|&[x, y]| has(set, x) != has(set, y)).count()
            };
            subsets(&graph).filter(|&set| has(set, a) && !has(set, b)).map(size).min().unwrap()
        };
        let expected = terminal_pairs(&graph).into_iter().map(fewest).min();
        assert_eq!(link_connectivity(&graph), expected, "seed {seed}");
    }
}

#[test]
fn switch_connectivity_is_the_fewest_switches_that_part_two_endpoints() {
    for seed in seeds(100) {
        let graph = random_graph(seed, seed as u32 % 3);
        let fewest = |pair @ [a, b]: [usize; 2]| {
            let is_direct = |ends: &[usize; 2]| ends.iter().all(|end| pair.contains(end));
            let parts_them = |&lost: &u32| {
                let mut parts = Sets::new(graph.nodes().len());
                usable_links(&graph, pair)
                    .filter(|ends| !is_direct(ends) && !ends.iter().any(|&end| has(lost, end)))
                    .for_each(|[x, y]| parts.join(x, y));
                let parts = parts.numbered();
                parts[a] != parts[b]
            };
            let between = subsets(&graph).filter(|&lost| !has(lost, a) && !has(lost, b));
            let lost = between.filter(parts_them).map(u32::count_ones).min().unwrap();
            lost as usize + usize::from(usable_links(&graph, pair).any(|it| is_direct(&it)))
        };
        let expected = terminal_pairs(&graph).into_iter().map(fewest).min();
        assert_eq!(switch_connectivity(&graph), expected, "seed {seed}");
    }
}
