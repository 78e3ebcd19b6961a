//! Two monitors that repair one fabric.

use std::time::{Duration, Instant};

use rioroute::{
    Admissible, EventKind, Fabric, IdWidth, Maintenance, Mock, Monitor, Target, TransportError,
    TransportErrorKind,
};

use super::{Bench, kinds, repairing, ring, ring_text, scheme_of};

type Access<T> = Result<T, TransportError>;

/// The ring with two more links across it, as `cpu` and the standby host `eb` see it.
fn seen_from_both_hosts(model: &str) -> [Fabric; 2] {
    let text = ring_text(model)
        .replace("links = [", "standby_hosts = ['eb']\nlinks = [['a:6', 'c:6'], ['b:6', 'd:6'],");
    let fabric = Fabric::parse("ring.toml", &text).unwrap();
    [fabric.with_host("cpu").unwrap(), fabric.with_host("eb").unwrap()]
}

/// The fabric as the monitor on `cpu` reaches it. The one on `eb` makes a round before one access.
struct Contested<'a, 'f> {
    mock: &'a mut Mock,
    standby: &'a mut Monitor<'f>,
    now: Instant,
    accesses: u32,
    standby_comes_at: u32,
}

impl Contested<'_, '_> {
    fn standby_round(&mut self) {
        self.mock.send_requests_from("eb").unwrap();
        self.standby.round(self.mock, self.now, &mut |it| println!("eb: {it}")).unwrap();
        self.mock.send_requests_from("cpu").unwrap();
    }

    fn before_access(&mut self) {
        self.accesses += 1;
        if self.accesses == self.standby_comes_at {
            self.standby_round();
        }
    }
}

impl Maintenance for Contested<'_, '_> {
    fn set_id_width(&mut self, width: IdWidth) -> Access<()> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Access<u32> {
        self.before_access();
        self.mock.read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Access<()> {
        self.before_access();
        let outcome = self.mock.write(target, offset, value);
        // No event of these tests touches the link between these two.
        self.mock.send_named("ec", "ed").unwrap().require_delivered().unwrap();
        outcome
    }
}

/// Lets two monitors face a cut and its return. Returns how many accesses the first one made for
/// whichever of the two took more.
fn contest(schemes: &[Admissible<'_>; 2], standby_avoids: &[&str], standby_comes_at: u32) -> u32 {
    let Bench { mut monitor, mut mock, now } = Bench::running(&schemes[0]);
    let mut options = repairing();
    options.live.plan.avoided = standby_avoids.iter().map(|&it| it.to_owned()).collect();
    let standby = &mut Monitor::new(&schemes[1], options).unwrap();
    let mut fabric = Contested { mock: &mut mock, standby, now, accesses: 0, standby_comes_at };
    fabric.standby_round();
    let mut most_accesses = 0;
    for event in [Mock::cut, Mock::mend] {
        event(fabric.mock, "a:2").unwrap();
        (fabric.accesses, fabric.standby_comes_at) = (0, standby_comes_at);
        let (mut digests, mut paths) = (Vec::new(), Vec::new());
        for round in 0..5 {
            fabric.now += Duration::from_secs(1);
            let now = fabric.now;
            monitor.round(&mut fabric, now, &mut |it| println!("cpu: {it}")).unwrap();
            if round == 0 {
                (most_accesses, fabric.standby_comes_at) = (most_accesses.max(fabric.accesses), 0);
            }
            digests.push(fabric.mock.routing_digest());
            let path = |(from, to)| fabric.mock.send_named(from, to).unwrap().channels();
            paths.push([("cpu", "eb"), ("eb", "cpu")].map(path));
            fabric.standby_round();
            digests.push(fabric.mock.routing_digest());
        }
        assert!(digests[5..].iter().all(|&it| it == digests[4]), "no rest from {standby_comes_at}");
        if standby_avoids.is_empty() {
            assert!(paths.iter().all(|it| *it == paths[0]), "{standby_comes_at}: {paths:?}");
        }
        assert_eq!(fabric.mock.locked_devices(), [""; 0]);
        fabric.mock.audit().unwrap();
    }
    most_accesses
}

#[test]
fn two_hosts_come_to_rest_whenever_one_interrupts_the_other() {
    for model in ["cps1848", "tsi578"] {
        let fabrics = seen_from_both_hosts(model);
        let schemes = fabrics.each_ref().map(scheme_of);
        let accesses = contest(&schemes, &[], 0);
        // A failover from memory is short, so the early accesses are tried more densely.
        for at in (0..12).map(|step| 1 + step * step * accesses / 144) {
            contest(&schemes, &[], at);
        }
    }
}

#[test]
fn two_hosts_with_different_plans_do_not_keep_undoing_each_other() {
    let avoid = ["a:6", "b:6"];
    for model in ["cps1848", "tsi578"] {
        let [first, second] = &seen_from_both_hosts(model);
        let mut options = rioroute::RouteOptions::default();
        avoid.iter().for_each(|it| options.avoid(second, it).unwrap());
        let routes = rioroute::route(second, &options).unwrap();
        contest(&[scheme_of(first), rioroute::check(second, routes).accept().unwrap()], &avoid, 0);
    }
}

/// A transport that another program has for the next few tries.
struct Taken<'a>(&'a mut Mock, u32);

impl Maintenance for Taken<'_> {
    fn set_id_width(&mut self, width: IdWidth) -> Access<()> {
        self.0.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Access<u32> {
        self.0.read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Access<()> {
        self.0.write(target, offset, value)
    }

    fn set_idle(&mut self, _: bool) -> Access<()> {
        self.1 = self.1.saturating_sub(1);
        let in_use = TransportError::new(TransportErrorKind::Refused, "it is in use");
        if self.1 == 0 { Ok(()) } else { Err(in_use) }
    }
}

#[test]
fn a_monitor_that_stops_waits_for_the_target_to_turn_port_writes_off() {
    let fabric = ring("cps1848");
    let scheme = scheme_of(&fabric);
    for (seconds, told, is_off) in [(60, &[][..], true), (0, &[EventKind::Warning], false)] {
        let mut options = repairing();
        options.live.lock_wait = Duration::from_secs(seconds);
        let (mut bench, mut events) = (Bench::new(&scheme, options), Vec::new());
        bench.monitor.start(&mut bench.mock, &mut drop).unwrap();
        bench.round();
        bench.monitor.stop(&mut Taken(&mut bench.mock, 3), &mut |it| events.push(it)).unwrap();
        assert_eq!(kinds(&events), told);
        assert_eq!(bench.mock.peek("c", 0xf4_0004).unwrap() == 0, is_off);
    }
}
