//! Any graph, with distances on the page near those in the graph (Zheng, Pawar and Goodman, 2018).

use std::collections::BTreeSet;

use crate::design::picture::geometry::{Point, point};
use crate::graph::Graph;

const ROUNDS: usize = 60;
/// Small graphs get several tries, since one may end in a twist.
const MOST_TRIES: usize = 12;
const PAIRS_IN_ALL_TRIES: usize = 20_000;
/// A drawing that must grow more than this to part two nodes is put on a lattice instead.
const MOST_GROWTH: f64 = 1.6;

type Pair = (usize, usize, f64);

/// By node: a place at least 1 from every other, across or down.
pub(super) fn cells(graph: &Graph) -> Vec<Point> {
    let mut pairs: Vec<Pair> = Vec::new();
    for a in graph.nodes() {
        pairs.extend(graph.hops(&[a]).into_iter().zip(0..a).map(|(hops, b)| (a, b, hops.into())));
    }
    let count = graph.nodes().len();
    let mut random = fastrand::Rng::with_seed(1);
    let tries = (PAIRS_IN_ALL_TRIES / pairs.len().max(1)).clamp(1, MOST_TRIES);
    let tries = (0..tries).map(|_| relax(count, &mut pairs, &mut random));
    let places = widest_way_across(tries.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1);
    let apart = |&(a, b, _): &Pair| (places[a] - places[b]).abs();
    let closest = pairs.iter().map(apart).map(|it| it.x.max(it.y)).fold(1.0, f64::min);
    if closest * MOST_GROWTH < 1.0 {
        return on_lattice(&places);
    }
    places.into_iter().map(|place| place * (1.0 / closest)).collect()
}

/// Moves nodes from random places towards their wanted distances. It gives the stress that is left,
/// and the places.
fn relax(count: usize, pairs: &mut [Pair], random: &mut fastrand::Rng) -> (f64, Vec<Point>) {
    let mut places: Vec<Point> = (0..count).map(|_| point(random.f64(), random.f64())).collect();
    let diameter = pairs.iter().map(|pair| pair.2).fold(1.0, f64::max);
    let mut step = diameter * diameter;
    for _ in 0..ROUNDS {
        // `Rng::shuffle` draws `usize`s, which differ between machines.
        (1..pairs.len()).for_each(|at| pairs.swap(at, random.u32(..=at as u32) as usize));
        for &(a, b, wanted) in &*pairs {
            let apart = places[a] - places[b];
            let share = (step / (wanted * wanted)).min(1.0);
            let shift = apart.direction() * ((apart.length() - wanted) / 2.0 * share);
            (places[a], places[b]) = (places[a] - shift, places[b] + shift);
        }
        step *= 0.8;
    }
    let errors =
        pairs.iter().map(|&(a, b, wanted)| (places[a] - places[b]).length() / wanted - 1.0);
    (errors.map(|error| error * error).sum(), places)
}

/// Turns the drawing to lie along its principal axis, as screens are wide.
fn widest_way_across(places: Vec<Point>) -> Vec<Point> {
    let sum = |points: &mut dyn Iterator<Item = Point>| points.fold(Point::default(), |a, b| a + b);
    let middle = sum(&mut places.iter().copied()) * (1.0 / places.len() as f64);
    let centred = || places.iter().map(|&place| place - middle);
    // With their angles doubled, opposite points add up.
    let doubled = sum(&mut centred().map(Point::squared));
    let axis = (doubled.direction() + point(1.0, 0.0)).direction();
    centred().map(|at| point(at.dot(axis), at.dot(axis.normal()))).collect()
}

/// From the middle outwards, each node takes the nearest free cell of a half-empty lattice.
fn on_lattice(places: &[Point]) -> Vec<Point> {
    let mean_square = places.iter().map(|at| at.dot(*at)).sum::<f64>() / places.len() as f64;
    let scale = (places.len() as f64 / 3.0 / mean_square).sqrt().max(MOST_GROWTH);
    let mut order: Vec<usize> = (0..places.len()).collect();
    order.sort_by(|&a, &b| places[a].length().total_cmp(&places[b].length()));
    let (mut cells, mut taken) = (places.to_vec(), BTreeSet::new());
    let centre = |(x, y): (i32, i32)| point(x.into(), y.into());
    for node in order {
        let wanted = places[node] * scale;
        let (x, y) = (wanted.x.round() as i32, wanted.y.round() as i32);
        let nearest_free = |reach: i32| {
            let square =
                (x - reach..=x + reach).flat_map(|x| (y - reach..=y + reach).map(move |y| (x, y)));
            let distance = |&cell: &(i32, i32)| (centre(cell) - wanted).length();
            square
                .filter(|cell| !taken.contains(cell))
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        let cell = (1..=places.len() as i32).find_map(nearest_free).unwrap_or((x, y));
        taken.insert(cell);
        cells[node] = centre(cell);
    }
    cells
}
