//! One seed's mock and history, and what is demanded after every command.

use std::collections::BTreeSet;

use fastrand::Rng;
use rioroute::{Error, IdWidth, Maintenance, Mock, Snapshot, Target, TransportError};

use super::faults::Faults;
use super::oracle::{self, CIRCLES, MISDELIVERED, NOT_DROPPED, Stream, Streams};
use super::setup::Setup;
use super::site::Site;
use super::{Verdict, Violation, violation};
use crate::random::Design;

pub struct Lab {
    pub rng: Rng,
    pub site: Site,
    pub mock: Mock,
    pub faults: Faults,
    /// The fabric file as it is being edited.
    pub design: Design,
    /// What the last command that changed the fabric, and ended with status 0, has set up.
    pub running: Option<Setup>,
    /// Nothing has disturbed the fabric since a full `apply` of `running`.
    pub is_untouched: bool,
    /// The traffic that some status 0 has vouched for.
    pub established: Streams,
    pub snapshot: Option<(Snapshot, Setup, Streams)>,
    pub ever_used: BTreeSet<u16>,
    /// Each command, and whether it ended with status 0.
    pub outcomes: Vec<(&'static str, bool)>,
    log: Vec<String>,
}

/// What was true when a command began.
pub struct Before {
    pub mock: Mock,
    /// The established streams whose endpoints reached each other both ways.
    pub working: Streams,
}

impl Lab {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let site = Site::draw(&mut rng);
        let hardware = rioroute::Fabric::parse("hardware.toml", &site.hardware_text()).unwrap();
        let (mock, start) = match rng.bool() {
            true => (Mock::new(&hardware), "reset"),
            false => (Mock::with_garbage(&hardware, seed), "garbage"),
        };
        let files = if site.names_models { "name" } else { "do not name" };
        Self {
            log: vec![format!("seed {seed}, from {start}; the files {files} the models")],
            design: site.design.clone(),
            ever_used: site.design.ids().collect(),
            rng,
            site,
            mock,
            faults: Faults::default(),
            running: None,
            is_untouched: false,
            established: Streams::new(),
            snapshot: None,
            outcomes: Vec::new(),
        }
    }

    pub fn run(&mut self, steps: u32) -> Verdict {
        for _ in 0..steps {
            if self.running.is_some() && self.one_in(3) {
                self.cause_fault();
            }
            if !self.faults.is_empty() && self.one_in(3) {
                self.mend_faults();
            }
            match self.rng.u32(..if self.running.is_some() { 20 } else { 8 }) {
                0..=5 => self.apply(),
                6 => self.run_cold_script(),
                7 => self.discover(),
                8 | 9 => self.apply_to_one_switch(),
                10..=12 => self.run_change_script(),
                13 => self.run_failover_script(),
                14 | 15 => self.verify(),
                16 | 17 => self.check_target(),
                _ => self.dump_or_restore(),
            }?;
        }
        self.mend_faults();
        self.bring_everything_back()
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn note(&mut self, line: impl Into<String>) {
        self.log.push(line.into());
    }

    pub fn history(&self) -> String {
        format!("{}\n{}", self.site.hardware_text(), self.log.join("\n"))
    }

    pub fn before(&self) -> Before {
        let works = |from: &String, to: &String| {
            Stream { from: from.clone(), to: to.clone(), group: None }.works(&self.mock)
        };
        let is_working = |it: &&Stream| {
            it.works(&self.mock) && works(&it.from, &it.to) && works(&it.to, &it.from)
        };
        let working = self.established.iter().filter(is_working).cloned().collect();
        Before { mock: self.mock.clone(), working }
    }

    /// The mock, which for one command in five loses a request or a response.
    pub fn transport(&mut self) -> Lossy<'_> {
        let loss = self.one_in(5).then(|| {
            let bits = self.rng.u32(1..13);
            (self.rng.u64(..1 << bits), self.rng.bool())
        });
        if let Some((later, is_response)) = loss {
            let what = if is_response { "response" } else { "request" };
            self.note(format!("  the {what} after {later} requests will be lost"));
            self.is_untouched = false;
        }
        let loss = loss.map(|(later, is_response)| (self.mock.requests() + later, is_response));
        Lossy { mock: &mut self.mock, loss }
    }

    /// Records how a command ended. Whatever that was, no lock may be left.
    pub fn ended(
        &mut self,
        command: &'static str,
        status: Result<(), String>,
    ) -> Result<bool, Violation> {
        self.outcomes.push((command, status.is_ok()));
        self.note(format!("  -> {}", status.as_ref().err().map_or("status 0", String::as_str)));
        match self.mock.locked_devices()[..] {
            [] => Ok(status.is_ok()),
            ref locked => violation("a lock is left", format!("{locked:?}")).map(|()| false),
        }
    }

    /// The streams of a setup, less those of endpoints that it gives up or whose slots are empty.
    pub fn promised(&self, setup: &Setup) -> Streams {
        let lacks_a_switch = setup.without.iter().any(|it| it.starts_with('s'));
        let is_excused = |name: &str| {
            // A switch that is declared absent takes along what lies behind it.
            let may_be_missing = lacks_a_switch || self.site.optional.contains(name);
            setup.gives_up(name) || may_be_missing && self.is_cut_off_in(&setup.fabric, name)
        };
        let mut streams = oracle::streams_of(setup);
        streams.retain(|it| !is_excused(&it.from) && !is_excused(&it.to));
        streams
    }

    pub fn require_ids(&self, setup: &Setup, streams: &Streams, knows_models: bool) -> Verdict {
        let ids = setup.fabric.endpoint_ids().filter(|it| streams.iter().any(|s| s.to == it.0));
        ids.into_iter()
            .try_for_each(|(name, id)| oracle::require_id(&self.mock, name, id, knows_models))
    }

    /// No ID goes astray in one of these `ways`, unless it already did in `earlier`.
    pub fn require_no_strays(
        &self,
        setup: &Setup,
        ways: &[&str],
        earlier: Option<&Mock>,
    ) -> Verdict {
        let ids = oracle::telling_ids(setup.fabric.id_width(), &self.ever_used);
        let mut strays = oracle::strays(&self.mock, setup, &ids);
        // What lies behind an empty slot or a dead link is out of any command's reach.
        strays.retain(|((from, ..), way)| ways.contains(way) && !self.is_cut_off(from));
        if let (Some(earlier), false) = (earlier, strays.is_empty()) {
            let old = BTreeSet::from_iter(oracle::strays(earlier, setup, &ids));
            strays.retain(|stray| !old.contains(stray));
        }
        let Some(((from, port, id), cause)) = strays.first() else { return Ok(()) };
        let delivery = self.mock.send_from(from, *port, *id).unwrap();
        violation(*cause, format!("from {from}:{port} to {id:#x}\n{delivery}"))
    }

    /// All that a command which vouches for a whole setup has promised.
    pub fn require_whole(&mut self, setup: &Setup, knows_models: bool) -> Verdict {
        let streams = self.promised(setup);
        self.require_ids(setup, &streams, knows_models)?;
        oracle::require_routes(&self.mock, setup, &streams)?;
        self.require_no_strays(setup, &[CIRCLES, MISDELIVERED, NOT_DROPPED], None)?;
        self.established = streams;
        Ok(())
    }

    pub fn require_still_working<'s>(
        &self,
        streams: impl IntoIterator<Item = &'s Stream>,
    ) -> Verdict {
        streams.into_iter().try_for_each(|it| it.require_working(&self.mock, "that worked is lost"))
    }
}

/// An error as one line of a history.
pub fn refusal(error: &Error) -> String {
    let lines =
        error.diagnostics().iter().take(4).map(|it| format!("[{}] {}", it.code(), it.message()));
    format!("{:?}: {}", error.kind(), Vec::from_iter(lines).join("; "))
}

/// Says which command has broken a promise, and how it had ended.
pub fn blame(command: &str, succeeded: bool, verdict: Verdict) -> Verdict {
    let ending = if succeeded { "status 0" } else { "a failure" };
    verdict.or_else(|it| violation(format!("{command}, {ending}: {}", it.cause), it.detail))
}

/// Loses one packet, if the command sends that many. The next command is not affected.
pub struct Lossy<'m> {
    mock: &'m mut Mock,
    /// The number of the request, and whether only its response is lost.
    loss: Option<(u64, bool)>,
}

impl Lossy<'_> {
    fn arm(&mut self, target: Target) -> &mut Mock {
        let is_due =
            |loss: &mut (u64, bool)| target != Target::Local && loss.0 == self.mock.requests();
        match self.loss.take_if(is_due) {
            Some((_, true)) => self.mock.lose_response(0),
            Some((_, false)) => self.mock.lose_request(0),
            None => {}
        }
        self.mock
    }
}

impl Maintenance for Lossy<'_> {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.arm(target).read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.arm(target).write(target, offset, value)
    }

    fn host_port(&self) -> Option<u8> {
        self.mock.host_port()
    }
}
