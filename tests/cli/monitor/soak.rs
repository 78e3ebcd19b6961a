//! Random events, thrown at a running monitor.
//!
//! `cargo test` runs a slice. The whole soak is the ignored test, which
//! `cargo test --test cli -- --ignored monitor::soak` runs.

use std::time::{Duration, Instant};

use rioroute::{Admissible, LiveOptions, Mock, Monitor};

use super::world::{Mishap, World};
use super::{repairing, ring, scheme_of};
use crate::random::{Design, FAMILIES, Numbering, Recipe, WIDE_FAMILIES, scheme_that_fits, seeds};

/// The most rounds that a monitor may need after the last event.
const MOST_ROUNDS: usize = 6;
/// The models whose tables a glance can read, and those that can be armed to discard.
const DIRECT: [&str; 3] = ["cps1848", "cps1432", "rxs1632"];
const ARMED: [&str; 3] = ["cps1848", "rxs1632", "tsi578"];

struct Soak<'f> {
    scheme: &'f Admissible<'f>,
    monitor: Monitor<'f>,
    world: World,
    now: Instant,
    has_port_writes: bool,
    can_discard: bool,
}

impl Soak<'_> {
    fn start_monitor(&mut self) {
        self.monitor = Monitor::new(self.scheme, repairing()).unwrap();
        if self.has_port_writes {
            self.monitor.start(&mut self.world, &mut drop).unwrap();
        }
    }

    fn round(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
        let mut events = Vec::new();
        let outcome = self.monitor.round(&mut self.world, self.now, &mut |it| events.push(it));
        self.world.log.extend(events.iter().map(|it| format!("    {it}")));
        match (outcome, self.world.killed_in.take()) {
            (_, Some(0)) => {
                self.world.log.push("the monitor is killed, and a new one starts".to_owned());
                self.start_monitor();
            }
            (Err(error), _) => self.world.fail(&error.to_string()),
            (Ok(()), _) => {}
        }
    }

    /// Makes rounds until every connected pair and group is delivered, and no lock is left.
    fn settle(&mut self) {
        self.round(1);
        self.world.mishap_in = None;
        let mut shortfall = None;
        for _ in 0..MOST_ROUNDS {
            self.round(1);
            let connected = self.world.connected();
            let locked =
                self.world.mock.locked_devices().into_iter().find(|it| connected.contains(it));
            shortfall = self.world.shortfall().or(locked.map(|it| format!("{it} is locked")));
            if shortfall.is_none() {
                return;
            }
        }
        self.world.fail(&format!("it has not settled: {}", shortfall.unwrap_or_default()));
    }

    /// One to three events at once, and perhaps another, or a kill, during the repair.
    fn episode(&mut self) {
        let world = &mut self.world;
        world.watch_pairs();
        let was_whole = world.returns().is_empty();
        let mishap = world.draw();
        world.inflict(&mishap);
        match world.rng.u32(..10) {
            0..2 => (0..world.rng.u32(1..3)).for_each(|_| {
                let mishap = world.draw();
                world.inflict(&mishap);
            }),
            turn @ 2..5 => {
                let most = 50 << world.rng.u32(..6);
                let accesses = Some(world.rng.u32(..most));
                *if turn == 4 { &mut world.killed_in } else { &mut world.mishap_in } = accesses;
            }
            _ => {
                world.forbids_stalls =
                    self.can_discard && was_whole && matches!(mishap, Mishap::Cut(_))
            }
        }
        world.require_no_stall();
        self.settle();
        self.world.forbids_stalls = false;
    }

    /// Brings every part back, and waits out every hold-down.
    fn return_to_plan(&mut self) {
        self.world.watch_pairs();
        self.world.returns().iter().for_each(|it| self.world.inflict(it));
        self.settle();
        self.round(3600);
        self.round(3600);
        if let Err(error) = self.world.mock.audit_allowing_strays(Some(self.scheme.routes())) {
            self.world.fail(&format!("the planned routes are not back: {error}"));
        }
        if !self.monitor.is_healthy() {
            self.world.fail("the monitor does not find the fabric healthy");
        }
    }
}

/// Returns how many events there were, and how many of them came during a round.
fn soak(seed: u64, episodes: usize) -> (u64, u64) {
    let (models, numbering): (&[&str], _) = match seed % 8 {
        0 | 3 | 5 => (&DIRECT, Numbering::Narrow),
        1 | 6 => (&ARMED, Numbering::Narrow),
        2 | 4 => (&FAMILIES, Numbering::Narrow),
        _ => (&WIDE_FAMILIES, Numbering::DomainPerSwitch),
    };
    let recipe = Recipe {
        switches: 3..7,
        spare_links: 2,
        endpoints: 3..8,
        ..Recipe::to_program(models, numbering)
    };
    let design = Design::of(seed, recipe);
    let fabric = design.fabric();
    let Some(scheme) = scheme_that_fits(&design, &fabric) else { return (0, 0) };
    let mut soak = Soak {
        scheme: &scheme,
        monitor: Monitor::new(&scheme, repairing()).unwrap(),
        world: World::new(Mock::new(&fabric), seed),
        now: Instant::now(),
        has_port_writes: !seed.is_multiple_of(3),
        can_discard: models.iter().all(|it| !it.starts_with("generic")),
    };
    soak.world.log[0] += &format!(" {:?}", design.switches);
    soak.start_monitor();
    soak.settle();
    for episode in 1..=episodes {
        soak.episode();
        if episode % 10 == 0 || episode == episodes {
            soak.return_to_plan();
        }
    }
    soak.monitor.stop(&mut soak.world, &mut drop).unwrap();
    (soak.world.mishaps, soak.world.mishaps_midway)
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_few_random_events_are_mended_without_loss() {
    let events: u64 = seeds(3).map(|seed| soak(seed, 8).0).sum();
    assert!(events >= 24, "only {events} events");
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_link_that_dies_during_a_survey_costs_no_other_pair_its_route() {
    let fabric = ring("cps1848");
    let scheme = scheme_of(&fabric);
    let mut mock = Mock::new(&fabric);
    rioroute::apply(&scheme, &mut mock, &LiveOptions::default()).unwrap();
    for accesses in (100..500).step_by(9) {
        let mut soak = Soak {
            scheme: &scheme,
            monitor: Monitor::new(&scheme, repairing()).unwrap(),
            world: World::new(mock.clone(), accesses.into()),
            now: Instant::now(),
            has_port_writes: false,
            can_discard: true,
        };
        soak.world.watch_pairs();
        (soak.world.mishap_in, soak.world.planned) =
            (Some(accesses), Some(Mishap::Cut("a:2".into())));
        soak.settle();
        assert_eq!(soak.world.mishaps_midway, 1);
    }
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_random_events_are_mended_without_loss() {
    // `RIOROUTE_SOAK_SEED` runs one seed alone, to look into its failure.
    if let Ok(seed) = std::env::var("RIOROUTE_SOAK_SEED") {
        return println!("{:?}", soak(seed.parse().unwrap(), 20));
    }
    let (mut events, mut midway, mut failed) = (0, 0, Vec::new());
    for seed in seeds(40) {
        match std::panic::catch_unwind(|| soak(seed, 20)) {
            Ok(counts) => (events, midway) = (events + counts.0, midway + counts.1),
            Err(_) => failed.push(seed),
        }
    }
    println!("{events} events, {midway} of them during a round");
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    assert!(events >= 1000 && midway >= 50);
}
