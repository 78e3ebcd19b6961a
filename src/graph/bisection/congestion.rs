//! Lower bounds from flows: if much must cross every even cut, and no link carries more than a
//! little, then every such cut has many links. Any flow proves something; a level one proves most.

use crate::graph::{Arc, Graph, UNREACHED, link_dimensions};
use crate::threads::in_shares;

pub(super) struct Congestion {
    pub lower_bound: usize,
    pub busiest_link: usize,
}

/// Every endpoint sends one unit to every other. This settles meshes, tori and hypercubes.
pub(super) fn between_all_pairs(graph: &Graph, [a, b]: [usize; 2]) -> Option<Congestion> {
    let sources: Vec<(usize, f64)> =
        graph.terminals().into_iter().map(|node| (node, graph.weights[node] as f64)).collect();
    bound(2.0 * a as f64 * b as f64, &link_loads(graph, &sources, &link_dimensions(graph)))
}

/// Every endpoint gets one unit, in equal shares from the switches farthest from any endpoint.
/// Whichever side those are on, at least the lighter side's worth crosses. This settles trees.
pub(super) fn through_hubs(graph: &Graph, [lighter, _]: [usize; 2]) -> Option<Congestion> {
    let heights = graph.hops(&graph.terminals());
    let top = *heights.iter().max().filter(|&&top| top > 0)?;
    let hubs: Vec<usize> = graph.nodes().filter(|&node| heights[node] == top).collect();
    let sources: Vec<(usize, f64)> =
        hubs.iter().map(|&hub| (hub, 1.0 / hubs.len() as f64)).collect();
    bound(lighter as f64, &link_loads(graph, &sources, &vec![0; graph.links.len()]))
}

fn bound(crossing: f64, loads: &[f64]) -> Option<Congestion> {
    // Rounding errors must not lift a whole number to the next one.
    const MARGIN: f64 = 1.0 - 1e-9;
    let (busiest_link, most) = loads.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
    Some(Congestion { lower_bound: (crossing / most * MARGIN).ceil() as usize, busiest_link })
}

/// By link: both directions' load when each source sends its amount to every endpoint.
fn link_loads(graph: &Graph, sources: &[(usize, f64)], dimensions: &[usize]) -> Vec<f64> {
    let loads_of = |part: &[(usize, f64)]| {
        let mut loads = vec![0.0; graph.links.len()];
        part.iter().for_each(|&(node, amount)| spread(graph, node, amount, dimensions, &mut loads));
        loads
    };
    let mut total = vec![0.0; graph.links.len()];
    for loads in in_shares(sources, loads_of) {
        total.iter_mut().zip(loads).for_each(|(total, load)| *total += load);
    }
    total
}

/// The ways into a node that the flow takes: the shortest, and of those the lowest dimension.
#[derive(Clone, Copy)]
struct Inflow {
    hops: u32,
    dimension: usize,
    ways: u32,
}

fn spread(graph: &Graph, source: usize, amount: f64, dimensions: &[usize], loads: &mut [f64]) {
    let mut inflows = vec![Inflow { hops: UNREACHED, dimension: 0, ways: 0 }; graph.nodes().len()];
    inflows[source].hops = 0;
    let mut order = Vec::with_capacity(inflows.len());
    order.push(source);
    let mut steps: Vec<(usize, Arc)> = Vec::with_capacity(graph.links.len());
    let mut visited = 0;
    while let Some(&node) = order.get(visited) {
        visited += 1;
        let hops = inflows[node].hops + 1;
        for &arc in graph.arcs(node) {
            let inflow = &mut inflows[arc.to()];
            if inflow.hops < hops {
                continue;
            }
            let dimension = dimensions[arc.link()];
            if inflow.hops == UNREACHED {
                order.push(arc.to());
            }
            if inflow.hops == UNREACHED || dimension < inflow.dimension {
                *inflow = Inflow { hops, dimension, ways: 0 };
            }
            if dimension == inflow.dimension {
                inflow.ways += 1;
                steps.push((node, arc));
            }
        }
    }
    let mut flows: Vec<f64> = graph.weights.iter().map(|&weight| weight as f64 * amount).collect();
    for (from, arc) in steps.into_iter().rev() {
        let inflow = inflows[arc.to()];
        if dimensions[arc.link()] == inflow.dimension {
            let share = flows[arc.to()] / f64::from(inflow.ways);
            loads[arc.link()] += share;
            flows[from] += share;
        }
    }
}
