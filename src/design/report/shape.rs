//! The figures that hold whatever the routes are.

use serde::Serialize;

use crate::design::table::{Table, decimal};
use crate::fabric::Fabric;
use crate::graph::{Graph, bisect, distances, link_connectivity, switch_connectivity};
use crate::text::counted;

/// The size, distances and cuts of a fabric. What is optional has no value when all endpoints hang
/// off one switch.
#[derive(Debug, Serialize)]
pub(super) struct Shape {
    switches: usize,
    endpoints: usize,
    links: usize,
    switch_links: usize,
    degree: Degree,
    pub diameter: u64,
    pub mean_distance: f64,
    diameter_all_links: u64,
    mean_distance_all_links: f64,
    pairs_without_path: u64,
    /// The size of the best cut found.
    pub bisection: Option<usize>,
    bisection_lower_bound: Option<usize>,
    bisection_is_exact: Option<bool>,
    bisection_sides: Option<[usize; 2]>,
    bisection_cut: Vec<String>,
    /// In link rates for each endpoint.
    uniform_traffic_limit: Option<f64>,
    pub link_connectivity: Option<usize>,
    pub switch_connectivity: Option<usize>,
}

/// A switch's links to other switches.
#[derive(Debug, Serialize)]
struct Degree {
    min: usize,
    mean: f64,
    max: usize,
}

impl Shape {
    pub fn of(fabric: &Fabric, graph: &Graph) -> Self {
        let degrees = (fabric.switches())
            .map(|switch| fabric.outputs(switch).filter(|&it| fabric.joins_switches(it)).count());
        let switch_links = degrees.clone().sum::<usize>() / 2;
        let distances = distances(graph, fabric.switch_count());
        let bisection = bisect(graph);
        let cut = bisection.as_ref();
        // Of all that an endpoint on one side sends, the other side's share has to cross.
        let limit =
            |links: usize, [a, b]: [usize; 2]| links as f64 * (a + b) as f64 / (a * b) as f64;
        Self {
            switches: fabric.switch_count(),
            endpoints: fabric.endpoint_count(),
            links: fabric.link_count(),
            switch_links,
            degree: Degree {
                min: degrees.clone().min().unwrap_or(0),
                mean: 2.0 * switch_links as f64 / fabric.switch_count().max(1) as f64,
                max: degrees.max().unwrap_or(0),
            },
            diameter: distances.switch_links.max,
            mean_distance: distances.switch_links.mean(),
            diameter_all_links: distances.all_links.max,
            mean_distance_all_links: distances.all_links.mean(),
            pairs_without_path: distances.pairs_without_path,
            bisection: cut.map(|cut| cut.links.len()),
            bisection_lower_bound: cut.map(|cut| cut.lower_bound),
            bisection_is_exact: cut.map(|cut| cut.lower_bound == cut.links.len()),
            bisection_sides: cut.map(|cut| cut.sides),
            bisection_cut: (cut.iter().flat_map(|cut| &cut.links))
                .map(|&link| fabric.channel_name(link))
                .collect(),
            uniform_traffic_limit: cut.map(|cut| limit(cut.links.len(), cut.sides)),
            link_connectivity: link_connectivity(graph),
            switch_connectivity: switch_connectivity(graph),
        }
    }

    pub fn table(&self) -> Table {
        let mut table = Table::new("Fabric", &[]);
        table.fact("switches", self.switches);
        table.fact("endpoints", self.endpoints);
        table.fact("links", format!("{} ({} between switches)", self.links, self.switch_links));
        let Degree { min, mean, max } = self.degree;
        let range = format!("{min} to {max}, mean {}", decimal(mean));
        table.fact("degree", if min == max { min.to_string() } else { range });
        let lengths = |between: f64, all: f64| {
            format!(
                "{} between switches, {} with the endpoints' links",
                decimal(between),
                decimal(all)
            )
        };
        table.fact("diameter", lengths(self.diameter as f64, self.diameter_all_links as f64));
        table.fact("mean distance", lengths(self.mean_distance, self.mean_distance_all_links));
        if self.pairs_without_path > 0 {
            table.fact("pairs without a path", self.pairs_without_path);
        }
        table.fact("bisection", self.bisection_in_words());
        if let Some(limit) = self.uniform_traffic_limit {
            let limit = decimal(limit);
            table.fact(
                "bisection limit",
                format!(
                    "in uniform traffic, each endpoint can send {limit} times the rate of one link"
                ),
            );
        }
        for (what, paths) in
            [("link", self.link_connectivity), ("switch", self.switch_connectivity)]
        {
            if let Some(paths) = paths {
                table.fact(&format!("{what} connectivity"), paths);
            }
        }
        table
    }

    fn bisection_in_words(&self) -> String {
        let (Some(found), Some(bound), Some([a, b])) =
            (self.bisection, self.bisection_lower_bound, self.bisection_sides)
        else {
            return "none: all endpoints are on one switch".to_owned();
        };
        let size = if found == bound {
            format!("{} (exact)", counted(found, "link"))
        } else {
            format!("{bound} to {found} links (a proved lower bound, and the best cut found)")
        };
        format!("{size}, between {a} and {b} endpoints")
    }
}
