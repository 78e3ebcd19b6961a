//! How much longer the routes are than the shortest paths.

use serde::Serialize;

use super::along::Sums;
use crate::design::table::{Table, decimal};
use crate::fabric::{Channel, Device, Fabric};
use crate::graph::{Graph, Tally};
use crate::scheme::Routes;
use crate::text::counted;
use crate::threads::in_shares;

/// The lengths of the routes, in links between switches.
#[derive(Debug, Serialize)]
pub(super) struct Lengths {
    #[serde(skip)]
    pub routes: u64,
    mean: f64,
    max: u64,
    /// All routes' length over that of their shortest paths. None if only the latter is zero.
    stretch: Option<f64>,
    /// Routes that are longer than a shortest path.
    detours: u64,
    worst_detour: Option<Detour<String>>,
}

#[derive(Clone, Copy, Debug, Serialize)]
struct Detour<Name> {
    from: Name,
    to: Name,
    length: u32,
    shortest: u32,
}

#[derive(Default)]
struct Measured {
    lengths: Tally,
    extra_links: Tally,
    worst: Option<Detour<Device>>,
}

impl Lengths {
    pub fn of(fabric: &Fabric, graph: &Graph, routes: &Routes) -> Self {
        let (terminals, residents) = (graph.terminals(), graph.residents(fabric));
        let mut all = Measured::default();
        for part in in_shares(&terminals, |homes| measure(fabric, graph, routes, homes, &residents))
        {
            if part.extra_links.max > all.extra_links.max {
                all.worst = part.worst;
            }
            all.lengths.merge(part.lengths);
            all.extra_links.merge(part.extra_links);
        }
        let (length, extra) = (all.lengths.sum, all.extra_links.sum);
        let stretch = if extra == 0 { 1.0 } else { length as f64 / (length - extra) as f64 };
        let name = |device| fabric.name(device).to_owned();
        Self {
            routes: all.lengths.count,
            mean: all.lengths.mean(),
            max: all.lengths.max,
            stretch: stretch.is_finite().then_some(stretch),
            detours: all.extra_links.count,
            worst_detour: all.worst.map(|Detour { from, to, length, shortest }| Detour {
                from: name(from),
                to: name(to),
                length,
                shortest,
            }),
        }
    }

    pub fn describe(&self, table: &mut Table) {
        let longest = counted(self.max, "link");
        table.fact(
            "length",
            format!("mean {}, longest {longest} between switches", decimal(self.mean)),
        );
        let Some(Detour { from, to, length, shortest }) = &self.worst_detour else {
            return table.fact("stretch", "1: every route is a shortest path");
        };
        let stretch = self.stretch.map_or("unbounded".to_owned(), |it| format!("{it:.3}"));
        table.fact(
            "stretch",
            format!("{stretch}, with a detour on {}", counted(self.detours, "route")),
        );
        let length = counted(*length, "link");
        table.fact("worst detour", format!("{from} -> {to}: {length}, where {shortest} would do"));
    }
}

/// The routes to the endpoints at `homes`.
fn measure(
    fabric: &Fabric,
    graph: &Graph,
    routes: &Routes,
    homes: &[usize],
    residents: &[Vec<Device>],
) -> Measured {
    let mut measured = Measured::default();
    // An endpoint that forwards counts as a switch, as it does in the shortest paths.
    let is_inner = |it: Channel| {
        [fabric.tail(it), fabric.head(it)].iter().all(|end| fabric.relays(end.device))
    };
    let inner = Vec::from_iter(fabric.channels().map(|it| u32::from(is_inner(it))));
    let mut channels = Sums::new(fabric, |it: Channel, rest: u32| rest + inner[it.index()]);
    for &home in homes {
        let hops = graph.packet_hops(home);
        for &to in &residents[home] {
            let funnel = routes.to(fabric, to);
            channels.forget();
            for from in fabric.endpoints() {
                let Some(first) = funnel.first(fabric, from) else { continue };
                let length = channels.from(funnel, first);
                let start = graph.homes[from.index()];
                let shortest = graph.switch_hops([start, home], hops[start]);
                measured.lengths.add(length.into(), 1);
                if length > shortest {
                    let extra = u64::from(length - shortest);
                    if extra > measured.extra_links.max {
                        measured.worst = Some(Detour { from, to, length, shortest });
                    }
                    measured.extra_links.add(extra, 1);
                }
            }
        }
    }
    measured
}
