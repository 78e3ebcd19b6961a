//! The monitor: what it tells, what it mends, and what that costs.

mod command;
mod costs;
mod events;
mod mending;
mod rivals;
mod soak;
mod world;

use std::time::{Duration, Instant};

use rioroute::{
    Admissible, Event, EventKind, Fabric, LiveOptions, Mock, Monitor, MonitorOptions, RouteOptions,
};

/// Four switches in a ring, with an endpoint on each.
fn ring_text(model: &str) -> String {
    let ports = if model.starts_with("generic") { ", ports = 8" } else { "" };
    let switches = ["a", "b", "c", "d"].map(|it| format!("{it} = {{ model = '{model}'{ports} }}"));
    format!(
        "host = 'cpu'
        links = [
            ['cpu:0', 'a:0'], ['eb:0', 'b:0'], ['ec:0', 'c:0'], ['ed:0', 'd:0'],
            ['a:2', 'b:4'], ['b:2', 'c:4'], ['c:2', 'd:4'], ['d:2', 'a:4'],
        ]
        endpoints = {{ cpu.id = 0, eb.id = 1, ec.id = 2, ed = {{ id = 3, optional = true }} }}
        [switches]
        {}",
        switches.join("\n")
    )
}

fn ring(model: &str) -> Fabric {
    Fabric::parse("ring.toml", &ring_text(model)).unwrap()
}

fn scheme_of(fabric: &Fabric) -> Admissible<'_> {
    let routes = rioroute::route(fabric, &RouteOptions::default()).unwrap();
    rioroute::check(fabric, routes).accept().unwrap()
}

fn repairing() -> MonitorOptions {
    let mut options = MonitorOptions::default();
    (options.repair, options.live.lock_wait) = (true, Duration::ZERO);
    options
}

/// A monitor of a mock that has been programmed, with a clock that only the test moves.
struct Bench<'f> {
    monitor: Monitor<'f>,
    mock: Mock,
    now: Instant,
}

impl<'f> Bench<'f> {
    fn new(scheme: &'f Admissible<'f>, options: MonitorOptions) -> Self {
        let mut mock = Mock::new(scheme.fabric());
        rioroute::apply(scheme, &mut mock, &LiveOptions::default()).unwrap();
        Self { monitor: Monitor::new(scheme, options).unwrap(), mock, now: Instant::now() }
    }

    /// A monitor that repairs, after its first round.
    fn running(scheme: &'f Admissible<'f>) -> Self {
        let mut bench = Self::new(scheme, repairing());
        bench.round();
        bench
    }

    fn round(&mut self) -> Vec<Event> {
        self.round_after(0.25)
    }

    fn round_after(&mut self, seconds: f64) -> Vec<Event> {
        self.now += Duration::from_secs_f64(seconds);
        let mut events = Vec::new();
        self.monitor.round(&mut self.mock, self.now, &mut |it| events.push(it)).unwrap();
        assert_eq!(self.mock.locked_devices(), [""; 0]);
        events
    }

    /// The transactions of one round.
    fn cost_of_round(&mut self) -> u64 {
        let before = self.mock.reads() + self.mock.writes();
        self.round();
        self.mock.reads() + self.mock.writes() - before
    }
}

fn kinds(events: &[Event]) -> Vec<EventKind> {
    events.iter().map(|it| it.kind).collect()
}
